"""Which nodes a dotted name can mean: the rules for Python and JavaScript, and the default for others."""

import re
from collections.abc import Collection, Mapping, Set
from functools import cached_property

FEW_LOOKUPS = 64
"""Up to here, going through the nodes for each name is quicker than indexing them."""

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
        self._by_last: dict[str, list[str]] | None = None
        if lookups > FEW_LOOKUPS:
            self._by_ending: dict[str, set[str]] = {}
            self._by_last = {}
            for spelling in self._spellings:
                for form in self._forms(spelling):
                    self._by_last.setdefault(_last_segment(form), []).append(spelling)

    def _look_up(self, name: str, by_last: dict[str, list[str]]) -> Collection[str]:
        """Nodes are indexed by all their endings only once a name with their last segment comes up."""
        for spelling in by_last.pop(last := _last_segment(name), ()):
            for form in self._forms(spelling):
                if _last_segment(form) == last:
                    for start in (0, *(match.end() for match in _SEGMENT_START.finditer(form))):
                        self._by_ending.setdefault(form[start:], set()).add(self._node(spelling))
        return self._by_ending.get(name, ())

    @cached_property
    def _scopes(self) -> set[str]:
        return {segment for node in self._nodes for segment in node.split(".")[:-1]}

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
        if self._by_last is not None:
            return name, self._look_up(name, self._by_last)
        ending = name if name[0] == "[" else f".{name}"
        fitting = set()
        for spelling in self._spellings:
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
