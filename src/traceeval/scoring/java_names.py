"""Which nodes a Java name can mean."""

import re
from collections.abc import Collection, Mapping, Set
from typing import NamedTuple

from traceeval.scoring.dotted_names import FEW_LOOKUPS

# A space between two words stays: `new Item` is not `newItem`.
_LOOSE_SPACE = re.compile(r"(?<![\w$]) | (?![\w$])")
_OUR_BRACKETS = re.compile(r"<(?:init|clinit|lambda\d+|anon\d+)>|[<>]")


class _Name(NamedTuple):
    path: str
    """Everything but the parameter list, with dots for all separators."""
    parameters: tuple[str, ...] | None
    after: str
    """What follows the parameter list: the lambdas."""


def _tidy(name: str) -> str:
    """Without spaces, generics and the difference between separators."""
    if " " in name or "\t" in name:
        name = _LOOSE_SPACE.sub("", " ".join(name.split()))
    if "<" in name and not (":<init>(" in name and name.count("<") == 1):
        name = _without_generics(name)
    return name.replace(":", ".").replace("$", ".")


def _without_generics(name: str) -> str:
    kept, depth, start = [], 0, 0
    for bracket in _OUR_BRACKETS.finditer(name):
        if bracket[0] == "<":
            if not depth:
                kept.append(name[start : bracket.start()])
            depth += 1
        elif bracket[0] == ">" and depth:
            depth -= 1
            start = bracket.end()
    return name if depth else "".join(kept) + name[start:]


def _parse(tidy: str) -> _Name:
    before, opening, rest = tidy.partition("(")
    inside, closing, after = rest.partition(")")
    if not (opening and closing) or after[:1] not in ("", "."):
        return _Name(tidy, None, "")
    return _Name(before + after, tuple(inside.split(",")) if inside else (), after)


def _ends_with(whole: str, ending: str) -> bool:
    return whole == ending or whole.endswith(f".{ending}")


def _endings(path: str) -> list[str]:
    segments = path.split(".")
    return [".".join(segments[start:]) for start in range(len(segments))]


def _paths(name: _Name) -> tuple[str, ...]:
    return (name.path, name.path.removesuffix(".<init>")) if name.path.endswith(".<init>") else (name.path,)


def _simple_types(name: _Name) -> tuple[str, ...] | None:
    return name.parameters and tuple(parameter.rpartition(".")[2] for parameter in name.parameters)


class JavaNames:
    def __init__(self, nodes: Set[str], aliases: Mapping[str, str], lookups: int) -> None:
        self._nodes = nodes
        self._aliases = {alias: node for alias, node in aliases.items() if node in nodes} if aliases else {}
        self._by_ending: dict[tuple[str, tuple[str, ...] | None], list[tuple[str, _Name]]] | None = None
        self._classes: set[str] | None = None
        if lookups > FEW_LOOKUPS:
            self._index()

    def _index(self) -> None:
        self._by_ending, self._classes = {}, set()
        for spelling in (*self._nodes, *self._aliases):
            candidate = _, known = self._candidate(spelling)
            types = _simple_types(known)
            for ending in {ending for path in _paths(known) for ending in _endings(path)}:
                self._by_ending.setdefault((ending, None), []).append(candidate)
                if types:
                    self._by_ending.setdefault((ending, types), []).append(candidate)
            self._classes.update(_owners(spelling))

    def _candidate(self, spelling: str) -> tuple[str, _Name]:
        return spelling if spelling in self._nodes else self._aliases[spelling], _parse(_tidy(spelling))

    def _candidates(self, wanted: _Name) -> list[tuple[str, _Name]]:
        """The nodes whose path ends as wanted. Some whose parameters cannot fit may be left out."""
        if self._by_ending is not None:
            return self._by_ending.get((wanted.path, _simple_types(wanted) or None), [])
        outer, _, last = wanted.path.rpartition(".")
        outer = outer.rpartition(".")[2]
        found = []
        for spelling in (*self._nodes, *self._aliases) if self._aliases else self._nodes:
            if last in spelling and outer in spelling:
                candidate = _, known = self._candidate(spelling)
                if _ends_with(known.path, wanted.path) or _ends_with(known.path, f"{wanted.path}.<init>"):
                    found.append(candidate)
        return found

    def fits(self, name: str) -> tuple[str, Collection[str]]:
        """The plain spelling of a name, and the nodes that it fits."""
        tidy = _tidy(name)
        if tidy.endswith("()") and "(" in tidy[:-2]:
            tidy = tidy[:-2]
        wanted, plain = _parse(tidy), tidy.removesuffix("()")
        if not wanted.path or not (candidates := self._candidates(wanted)):
            return plain, ()
        if (
            len(candidates) == 1
            and "$" not in (only := candidates[0])[0]
            and _parameters_fit(wanted, only[1])
        ):
            return plain, (only[0],)
        # `b` is no spelling of a method called `a$b`.
        candidates = [pair for pair in candidates if "$" not in pair[0] or _whole_member(pair[0], wanted)]
        fitting = {node for node, known in candidates if known == wanted}
        if not fitting:
            fitting = {node for node, known in candidates if _parameters_fit(wanted, known)}
        if not fitting and tidy.endswith("()"):
            fitting = {node for node, _ in candidates}
        return plain, fitting

    def defines(self, identifier: str) -> bool:
        """Whether a package or class of the program has this simple name."""
        identifier = identifier.partition("(")[0]
        if self._classes is not None:
            return identifier in self._classes
        return any(identifier in _owners(node) for node in self._nodes if identifier in node)


def _owners(node: str) -> list[str]:
    """The classes around a node, and the root of its package."""
    segments = node.partition(":")[0].replace("$", ".").split(".")
    return [segments[0], *(segment for segment in segments[1:-1] if not segment.islower()), segments[-1]]


def _whole_member(node: str, wanted: _Name) -> bool:
    member = node.partition(":")[2].partition("(")[0]
    return "$" not in member or member.replace("$", ".") in wanted.path or wanted.path.startswith("<")


def _parameters_fit(wanted: _Name, known: _Name) -> bool:
    if wanted.parameters is None or wanted[1:] == known[1:]:
        return True
    return (
        known.parameters is not None
        and wanted.after == known.after
        and len(wanted.parameters) == len(known.parameters)
        and all(map(_ends_with, known.parameters, wanted.parameters))
    )
