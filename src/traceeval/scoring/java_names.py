"""Which nodes a Java name can mean."""

import re
from collections.abc import Collection, Iterable, Mapping, Set
from functools import cached_property
from typing import NamedTuple

from traceeval.scoring.shelves import FEW_LOOKUPS, FEW_NODES, Shelves

# A space between two words stays: `new Item` is not `newItem`.
_LOOSE_SPACE = re.compile(r"(?<![\w$]) | (?![\w$])")
_OUR_BRACKETS = re.compile(r"<(?:init|clinit|lambda\d+|anon\d+)>|[<>]")
_PLAIN_METHOD = re.compile(r"[^:()<]*+:(\w++)\([^()<]*+\)")


class _Name(NamedTuple):
    path: str
    """Everything but the parameter list, with dots for all separators."""
    parameters: tuple[str, ...] | None
    after: str
    """What follows the parameter list: the lambdas."""


def _tidy(name: str) -> str:
    """Normalizes a name by dropping spaces and generics, and writing every separator as a dot."""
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


_ByEnding = dict[tuple[str, tuple[str, ...] | None], list[tuple[str, _Name]]]


class JavaNames:
    """Matches the Java names in a prediction with the nodes of one gold graph."""

    def __init__(self, nodes: Set[str], aliases: Mapping[str, str], lookups: int) -> None:
        self._nodes = nodes
        self._aliases = {alias: node for alias, node in aliases.items() if node in nodes} if aliases else {}
        self._spellings = nodes | self._aliases.keys() if aliases else nodes
        self._by_last = self._shelved() if lookups > FEW_LOOKUPS else None
        self._by_ending: dict[str, _ByEnding] = {}

    def _shelved(self) -> Shelves:
        keys, spellings = [], []
        for spelling in self._spellings:
            if plain := _PLAIN_METHOD.fullmatch(spelling):
                keys.append(plain[1])
                spellings.append(spelling)
                continue
            for path in _paths(_parse(_tidy(spelling))):
                keys.append(path.rpartition(".")[2])
                spellings.append(spelling)
        return Shelves(keys, spellings)

    def _endings(self, last: str, shelf: Iterable[str]) -> _ByEnding:
        """Nodes are indexed by all their endings only once a name with their last segment comes up."""
        if last not in self._by_ending:
            found = self._by_ending[last] = {}
            for spelling in shelf:
                candidate = _, known = self._candidate(spelling)
                types = _simple_types(known)
                for path in _paths(known):
                    for ending in _endings(path) if _ends_with(path, last) else ():
                        found.setdefault((ending, None), []).append(candidate)
                        if types:
                            found.setdefault((ending, types), []).append(candidate)
        return self._by_ending[last]

    @cached_property
    def _classes(self) -> set[str]:
        """`_owners` of all nodes. Most classes share their package, so each package is split only once."""
        parts = [
            owner.replace("$", ".").rpartition(".")
            for owner in {node.partition(":")[0] for node in self._nodes}
        ]
        names = {own for _, _, own in parts}
        for outer in {outer for outer, dot, _ in parts if dot}:
            names.update(_owners(f"{outer}.")[:-1])
        return names

    def _candidate(self, spelling: str) -> tuple[str, _Name]:
        return spelling if spelling in self._nodes else self._aliases[spelling], _parse(_tidy(spelling))

    def fits(self, name: str) -> tuple[str, Collection[str]]:
        """The plain spelling of a name, and the nodes that it fits."""
        tidy = _tidy(name)
        if tidy.endswith("()") and "(" in tidy[:-2]:
            tidy = tidy[:-2]
        if not (plain := tidy.removesuffix("()")):
            return plain, ()
        path, opening, rest = tidy.partition("(")
        spellings: Collection[str] = self._spellings
        if self._by_last is not None:
            is_simple = not opening or rest.find(")") == len(rest) - 1 >= 0
            last = (path if is_simple else _parse(tidy).path).rpartition(".")[2]
            if len(spellings := self._by_last[last]) > FEW_NODES:
                wanted = _parse(tidy)
                key = wanted.path, _simple_types(wanted) or None
                candidates = self._endings(last, spellings).get(key, [])
                return plain, _best_fits(wanted, candidates, any_parameters=tidy != plain)
        if not (spellings := _mentioning(path, spellings)):
            return plain, ()
        # The commonest case, a missing package, needs no parsing.
        if len(spellings) == 1 and opening and spellings[0].endswith(f".{name}") and not self._aliases:
            return plain, spellings
        wanted = _parse(tidy)
        candidates = [pair for pair in map(self._candidate, spellings) if _path_fits(wanted, pair[1])]
        return plain, _best_fits(wanted, candidates, any_parameters=tidy != plain)

    def defines(self, identifier: str) -> bool:
        """Whether a package or class of the program has this simple name."""
        identifier = identifier.partition("(")[0]
        if self._by_last is not None:
            return identifier in self._classes
        return any(identifier in _owners(node) for node in self._nodes if identifier in node)


def _mentioning(path: str, spellings: Iterable[str]) -> list[str]:
    """The spellings that have the last two segments of a path somewhere in them."""
    outer, _, last = path.rpartition(".")
    outer = outer.rpartition(".")[2]
    return [spelling for spelling in spellings if last in spelling and outer in spelling]


def _best_fits(wanted: _Name, candidates: list[tuple[str, _Name]], *, any_parameters: bool) -> set[str]:
    """The same name in another notation wins. A final `()` is ignored only if no overload has it."""
    # `b` is no spelling of a method called `a$b`.
    candidates = [pair for pair in candidates if "$" not in pair[0] or _whole_member(pair[0], wanted)]
    return (
        {node for node, known in candidates if known == wanted}
        or {node for node, known in candidates if _parameters_fit(wanted, known)}
        or {node for node, _ in candidates if any_parameters}
    )


def _path_fits(wanted: _Name, known: _Name) -> bool:
    return _ends_with(known.path, wanted.path) or _ends_with(known.path, f"{wanted.path}.<init>")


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
