"""The call graph, as docs/call-graphs.md defines it."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NoReturn, Self

import attrs

from traceeval.common.textfiles import StrPath, read_text
from traceeval.errors import InputError
from traceeval.index import Edge as Edge
from traceeval.index import Node

if TYPE_CHECKING:
    import networkx


@attrs.frozen(init=False, repr=False)
class CallGraph:
    """The functions of a program, and which of them call which.

    Two graphs are equal when their nodes and edges are.
    """

    nodes: frozenset[str]
    edges: frozenset[Edge]
    language: str | None = attrs.field(eq=False)
    _aliases: tuple[tuple[str, str], ...] = attrs.field(eq=False)
    definitions: tuple[Node, ...] = attrs.field(eq=False)
    """The file and lines of each node. Only a recording's graph has them."""

    def __init__(
        self,
        edges: Iterable[Edge] = (),
        nodes: Iterable[str] = (),
        *,
        language: str | None = None,
        aliases: Mapping[str, str] | None = None,
        definitions: Iterable[Node] = (),
    ) -> None:
        """The ends of every edge are nodes too, so `nodes` need only add the uncalled ones."""
        pairs = edges if isinstance(edges, frozenset) else frozenset([(a, b) for a, b in edges])
        spellings = tuple((aliases or {}).items())
        self.__attrs_init__(frozenset(nodes).union(*pairs), pairs, language, spellings, tuple(definitions))

    @property
    def aliases(self) -> dict[str, str]:
        """Other names that a prediction may use, each with the node that it means.

        A node of the source that the graph leaves out stands here under its own name.
        """
        return dict(self._aliases)

    @classmethod
    def load(cls, path: StrPath, nodes: Iterable[Node] = ()) -> Self:
        """Reads a `callgraph.json`, Graphviz DOT, or the JSON of code2flow, Jelly or JCG.

        The last two are named after the program's `nodes`, such as `recording.nodes.values()`.
        """
        from traceeval import graph_formats

        return cls.from_dict(graph_formats.read(read_text(path), str(path), nodes), place=str(path))

    @classmethod
    def from_dict(cls, callees_by_caller: object, *, place: str = "The graph") -> Self:
        """Reads `{caller: [callee, ...]}`, ignoring spaces around names. `place` names it in errors."""
        if not isinstance(callees_by_caller, Mapping):
            raise InputError(f'{place} is not a call graph; write it as {{"caller": ["callee", ...]}}.')
        callers: set[str] = set()
        edges: list[Edge] = []
        for key, callees in callees_by_caller.items():
            caller = (isinstance(key, str) and key.strip()) or _no_name(key, f"{place} has a caller")
            if caller in callers:
                raise InputError(f"{place} has the key {caller!r} twice; merge the two entries.")
            callers.add(caller)
            if not isinstance(callees, (list, tuple, set, frozenset)):
                raise InputError(
                    f"{place} has {callees!r:.40} under {caller!r}, where a list of callees belongs; "
                    "write a list, empty if there are none."
                )
            for callee in callees:
                if not (isinstance(callee, str) and (name := callee.strip())):
                    _no_name(callee, f"{place} has a callee of {caller!r}")
                edges.append((caller, name))
        return cls(frozenset(edges), callers)

    def to_dict(self) -> dict[str, list[str]]:
        """The layout of `callgraph.json`: every node is a key, and everything is sorted."""
        callees: dict[str, list[str]] = {node: [] for node in sorted(self.nodes)}
        for caller, callee in self.edges:
            callees[caller].append(callee)
        for own in callees.values():
            own.sort()
        return callees

    def to_networkx(self) -> "networkx.DiGraph[str]":
        import networkx

        graph: networkx.DiGraph[str] = networkx.DiGraph()
        graph.add_nodes_from(sorted(self.nodes))
        graph.add_edges_from(sorted(self.edges))
        return graph

    def to_dot(self) -> str:
        from traceeval.graph_formats.writing import to_dot

        return to_dot(self.nodes, self.edges)

    def to_mermaid(self) -> str:
        from traceeval.graph_formats.writing import to_mermaid

        return to_mermaid(self.nodes, self.edges)

    def to_graphml(self) -> str:
        from traceeval.graph_formats.writing import to_graphml

        return to_graphml(self.nodes, self.edges)

    def _repr_html_(self) -> str:
        from traceeval.drawing.notebook import graph_html

        return graph_html(self.nodes, self.edges)

    def __repr__(self) -> str:
        return f"<CallGraph: {len(self.nodes)} nodes, {len(self.edges)} edges>"


def _no_name(value: object, where: str) -> NoReturn:
    raise InputError(f"{where} that is {value!r:.40}, which is no name; write each name as text.")
