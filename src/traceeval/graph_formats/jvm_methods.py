"""Finds the node of the source that a compiled Java method stands for."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import NamedTuple, Self

from traceeval.index import Node

_PRIMITIVES = {
    "B": "byte",
    "C": "char",
    "D": "double",
    "F": "float",
    "I": "int",
    "J": "long",
    "S": "short",
    "Z": "boolean",
}
_LAMBDA = re.compile(r"lambda\$(.+?)(?:\$[0-9a-f]+)?\$(\d+)")
"""The enclosing method, a hash if the lambda is serializable, and javac's count."""
_LOCAL_NUMBER = re.compile(r"\$\d+(?=[^\W\d])")
_ANONYMOUS = re.compile(r"\$(\d+)(?=\$|\Z)")
_NOT_THE_PROGRAMS = re.compile(r"(?:java|javax|jdk|sun|com\.sun|com\.ibm\.wala|wala)\.|.*\$\$?Lambda")
_ENUM_PARAMETERS = ("java.lang.String", "int")


class Method(NamedTuple):
    """A method of a class file. Types have dots between packages, and `$` between nested classes."""

    owner: str
    name: str
    parameters: tuple[str, ...]
    returns: str

    @classmethod
    def of(cls, owner: str, name: str, parameters: Iterable[str], returns: str) -> Self:
        """Makes a method from JVM descriptors such as `[Ljava/lang/String;`."""
        return cls(_type(owner), name.strip(), tuple(map(_type, parameters)), _type(returns))


def source_names(lines: Mapping[Method, Set[int]], nodes: Sequence[Node]) -> dict[Method, str]:
    """The name of each method that is written in the program, given the lines of its call sites.

    The JDK's methods and those that a compiler made up get none. One that could be several nodes keeps
    its compiled name, as do all if there are no `nodes`.
    """
    if not nodes:
        return {
            method: _compiled_name(method) for method in lines if not _NOT_THE_PROGRAMS.match(method.owner)
        }
    source = _Source(nodes)
    names = {}
    skipped: dict[str, int] = {}
    for method in sorted(lines, key=_lambda_number):
        fitting = _on_lines(source.candidates(method), lines[method])
        if len(fitting) > 1:
            fitting = source.numbered(fitting, method, skipped.get(method.owner, 0))
        if len(fitting) == 1 and fitting[0].name in source.lambda_numbers:
            # Some method references take a number too, which shifts those of the lambdas after them.
            skipped[method.owner] = _lambda_number(method) - source.lambda_numbers[fitting[0].name]
        if fitting:
            names[method] = fitting[0].name if len(fitting) == 1 else _compiled_name(method)
    return names


class _Source:
    """The program's nodes, by class."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self._members: defaultdict[str, list[Node]] = defaultdict(list)
        for node in nodes:
            self._members[node.name.partition(":")[0]].append(node)
        self._classes_meant: dict[str, list[str]] = {}
        self.lambda_numbers = {
            node.name: number
            for members in self._members.values()
            if all(member.spans for member in members)
            for number, node in enumerate(sorted(filter(_is_lambda, members), key=_finishing_order))
        }
        """Each lambda's place in javac's count within its class, where the lines are known."""

    def candidates(self, method: Method) -> list[Node]:
        """The nodes that have the method's class, name and parameters."""
        return [
            node
            for owner in self._classes(method.owner)
            for node in self._members[owner]
            if _fits(method, node)
        ]

    def numbered(self, candidates: list[Node], method: Method, skipped: int) -> list[Node]:
        """The candidates that have the number which javac gave the lambda or its class, or else all."""
        owner = _dotted(_ANONYMOUS.sub(r"$<anon\1>", method.owner))
        fitting = [node for node in candidates if node.name.startswith(f"{owner}:")] or candidates
        number = _lambda_number(method) - skipped
        return [node for node in fitting if self.lambda_numbers.get(node.name) == number] or fitting

    def _classes(self, compiled: str) -> list[str]:
        """Lists the source's classes that a compiled name may mean.

        `Outer$1` may be any anonymous class in `Outer`, or the body of one of its enum constants.
        """
        if compiled not in self._classes_meant:
            named_parts = _ANONYMOUS.split(compiled)[::2]
            pattern = re.compile(r"\.([^.]+)".join(re.escape(_dotted(part)) for part in named_parts))
            self._classes_meant[compiled] = [
                owner
                for owner in self._members
                if (found := pattern.fullmatch(owner.replace("$", ".")))
                and all(self._is_anonymous(owner[: found.end(at)]) for at in range(1, len(named_parts)))
            ]
        return self._classes_meant[compiled]

    def _is_anonymous(self, owner: str) -> bool:
        outer, _, last = owner.rpartition(".")
        if last.startswith("<anon") or last.isupper():
            return True
        # An enum's constants are part of its static initializer.
        lines = {span.first for node in self._members.get(owner, ()) for span in node.spans}
        return any(
            _count_within(node, lines) for node in self._members.get(outer, ()) if node.kind == "top_level"
        )


def _fits(method: Method, node: Node) -> bool:
    name, _, rest = node.name.partition(":")[2].partition("(")
    if found := _LAMBDA.fullmatch(method.name):
        in_initializer = found[1] in ("new", "static") and name.startswith(("<init>", "<lambda"))
        # Java 8 calls the method around a nested lambda `null`.
        return _is_lambda(node) and (found[1] in (name, "null") or in_initializer)
    if name != method.name or _is_lambda(node):
        return False
    declared = [each.replace("$", ".") for each in rest.removesuffix(")").split(",") if each]
    compiled = list(map(_dotted, method.parameters))
    if name != "<init>":
        return declared == compiled
    # A constructor also takes the outer instance or an enum constant's name and number, and in a local
    # class, after its own parameters, the variables that it captures.
    starts = [0]
    if method.parameters[:1] == (method.owner.rpartition("$")[0],):
        starts.append(1)
    if method.parameters[:2] == _ENUM_PARAMETERS:
        starts.append(2)
    is_local = _LOCAL_NUMBER.match(method.owner, max(method.owner.rfind("$"), 0))
    return any(declared == compiled[start : start + len(declared) if is_local else None] for start in starts)


def _on_lines(candidates: list[Node], lines: Set[int]) -> list[Node]:
    """The candidates that hold the most of these lines."""
    most = max((_count_within(node, lines) for node in candidates), default=0)
    return [node for node in candidates if _count_within(node, lines) == most]


def _count_within(node: Node, lines: Set[int]) -> int:
    return sum(any(span.first <= line <= span.last for span in node.spans) for line in lines)


def _is_lambda(node: Node) -> bool:
    return node.name.endswith(">")


def _finishing_order(node: Node) -> tuple[int, list[float]]:
    """javac numbers a lambda after those inside it."""
    return node.spans[0].last, [*map(int, re.findall(r"<lambda(\d+)>", node.name)), float("inf")]


def _lambda_number(method: Method) -> int:
    found = _LAMBDA.fullmatch(method.name)
    return int(found[2]) if found else -1


def _compiled_name(method: Method) -> str:
    owner = _dotted(_ANONYMOUS.sub(r"$<anon\1>", method.owner))
    return f"{owner}:{method.name}({','.join(map(_dotted, method.parameters))})"


def _dotted(compiled: str) -> str:
    """A class's name in the source, where a local class has no number."""
    return _LOCAL_NUMBER.sub("$", compiled).replace("$", ".")


def _type(descriptor: str) -> str:
    element = descriptor.lstrip("[")
    name = _PRIMITIVES.get(element) or element.removeprefix("L").removesuffix(";").replace("/", ".")
    return name + "[]" * (len(descriptor) - len(element))
