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
    if "<" in name:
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


class JavaNames:
    def __init__(self, nodes: Set[str], aliases: Mapping[str, str], lookups: int) -> None:
        self._nodes = nodes
        self._aliases = {alias: node for alias, node in aliases.items() if node in nodes} if aliases else {}
        self._by_ending: dict[str, list[tuple[str, _Name]]] | None = None
        self._classes: set[str] | None = None
        if lookups > FEW_LOOKUPS:
            self._by_ending, self._classes = {}, set()
            for node, name in self._parsed(""):
                for ending in {ending for path in _paths(name) for ending in _endings(path)}:
                    self._by_ending.setdefault(ending, []).append((node, name))
                self._classes.update(_owners(node))

    def _parsed(self, part: str) -> list[tuple[str, _Name]]:
        found = [(node, _parse(_tidy(node))) for node in self._nodes if part in node]
        if self._aliases:
            found += [(node, _parse(_tidy(alias))) for alias, node in self._aliases.items() if part in alias]
        return found

    def fits(self, name: str) -> tuple[str, Collection[str]]:
        """The plain spelling of a name, and the nodes that it fits (of many, at least two)."""
        tidy = _tidy(name)
        if tidy.endswith("()") and "(" in tidy[:-2]:
            tidy = tidy[:-2]
        wanted = _parse(tidy)
        if self._by_ending is not None:
            candidates = self._by_ending.get(wanted.path, [])
        else:
            candidates = [
                (node, known)
                for node, known in self._parsed(wanted.path.rpartition(".")[2])
                if any(_ends_with(path, wanted.path) for path in _paths(known))
            ]
        plain = tidy.removesuffix("()")
        if not candidates or not wanted.path:
            return plain, ()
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
    if wanted.parameters is None:
        return True
    return (
        known.parameters is not None
        and wanted.after == known.after
        and len(wanted.parameters) == len(known.parameters)
        and all(map(_ends_with, known.parameters, wanted.parameters))
    )
