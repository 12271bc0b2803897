"""Which nodes a dotted name can mean: the rules for Python and JavaScript, and the default for others."""

import re
from collections.abc import Collection, Iterable, Mapping, Set
from functools import cached_property

from traceeval.scoring.shelves import FEW_LOOKUPS, FEW_NODES, Shelves

_SEGMENT_START = re.compile(r"\.|(?=\[)")


def _last_segment(name: str) -> str:
    return name.rpartition(".")[2].rpartition("[")[2]


class DottedNames:
    """Matches the dotted names in a prediction with the nodes of one gold graph."""

    def __init__(
        self, nodes: Set[str], aliases: Mapping[str, str], constructors: tuple[str, ...], lookups: int
    ) -> None:
        """`constructors` are the endings that make a class's name that of its constructor."""
        self._nodes = nodes
        self._aliases = {alias: node for alias, node in aliases.items() if node in nodes} if aliases else {}
        self._spellings = nodes | self._aliases.keys() if aliases else nodes
        self._constructors = constructors
        self._by_last = self._shelved() if lookups > FEW_LOOKUPS else None
        self._by_ending: dict[str, dict[str, set[str]]] = {}

    def _shelved(self) -> Shelves:
        spellings = list(self._spellings)
        keys = [_last_segment(each) if "[" in each else each.rpartition(".")[2] for each in spellings]
        constructors = [each for each in spellings if each.endswith(self._constructors)]
        keys += [_last_segment(each.rpartition(".")[0]) for each in constructors]
        return Shelves(keys, spellings + constructors)

    def _endings(self, last: str, shelf: Iterable[str]) -> dict[str, set[str]]:
        """Nodes are indexed by all their endings only once a name with their last segment comes up."""
        if last not in self._by_ending:
            found = self._by_ending[last] = {}
            for spelling in shelf:
                for form in self._forms(spelling):
                    if _last_segment(form) == last:
                        for start in (0, *(match.end() for match in _SEGMENT_START.finditer(form))):
                            found.setdefault(form[start:], set()).add(self._node(spelling))
        return self._by_ending[last]

    @cached_property
    def _scopes(self) -> set[str]:
        owners = {node.rpartition(".")[0] for node in self._nodes if "." in node}
        return set(".".join(owners).split(".")) if owners else set()

    def _forms(self, spelling: str) -> tuple[str, ...]:
        if spelling.endswith(self._constructors):
            return spelling, spelling.rpartition(".")[0]
        return (spelling,)

    def _node(self, spelling: str) -> str:
        return spelling if spelling in self._nodes else self._aliases[spelling]

    def fits(self, name: str) -> tuple[str, Collection[str]]:
        """The plain spelling of a name, and the nodes that it fits."""
        name = name.removesuffix("()")
        if "<locals>" in name:
            name = name.replace(".<locals>.", ".").removeprefix("<locals>.")
        if name in self._nodes:
            return name, (name,)
        # A dot inside a computed key starts no segment.
        if not name or ("]" in name and name.count("]") > name.count("[")):
            return name, ()
        spellings: Collection[str] = self._spellings
        if self._by_last is not None:
            spellings = self._by_last[last := _last_segment(name)]
            if len(spellings) > FEW_NODES:
                return name, self._endings(last, spellings).get(name, ())
        ending = name if name[0] == "[" else f".{name}"
        fitting = set()
        for spelling in spellings:
            if name in spelling:
                for form in self._forms(spelling):
                    if form.endswith(ending) or form == name:
                        fitting.add(self._node(spelling))
        return name, fitting

    def defines(self, identifier: str) -> bool:
        """Whether a module or class of the program has this simple name."""
        if identifier in self._nodes:
            return True
        if self._by_last is not None:
            return identifier in self._scopes
        return any(identifier in node.split(".")[:-1] for node in self._nodes if identifier in node)
