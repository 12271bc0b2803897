"""Reads the forms in which a graph can be handed to `score`."""

from collections.abc import Collection, Iterable, Mapping, Set
from itertools import chain, filterfalse
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from traceeval.common.textfiles import StrPath
from traceeval.errors import InputError
from traceeval.graph import CallGraph, Edge

if TYPE_CHECKING:
    import networkx


class HasGraph(Protocol):
    """A trace, a recording, one of its tests, or an instance."""

    @property
    def graph(self) -> CallGraph: ...


GraphLike: TypeAlias = (
    "CallGraph | HasGraph | Mapping[str, Iterable[str]] | Iterable[Edge] | networkx.DiGraph[str] | StrPath"
)

Lists: TypeAlias = dict[str, Collection[str]]
"""Each caller with its callees."""

_LISTS = (list, tuple, set, frozenset)
_LIST_TYPES: frozenset[type] = frozenset(_LISTS)
_FORMS = "give a CallGraph, a dict of caller to callees, pairs, a networkx graph or the path of a graph file"


def read_graph(graph: Any, role: str) -> tuple[Set[Edge], Set[str], bool]:
    """The edges and nodes as written, and whether the form can list nodes that no edge touches."""
    if isinstance(graph, CallGraph):
        return graph.edges, graph.nodes, True
    try:
        if isinstance(graph, (dict, Mapping)):
            _check_lists(graph, role)
            edges, listed = edges_of(graph), True
            # The keys lie in memory in their order, so going through them is quicker than through a set.
            unlisted = set(filterfalse(graph.__contains__, chain.from_iterable(graph.values())))
            nodes: Set[str] = unlisted.union(graph) if unlisted else graph.keys()
        elif hasattr(graph, "is_directed"):
            if not graph.is_directed():
                raise InputError(f"The {role} is undirected, so it does not say who calls; give a DiGraph.")
            edges, nodes, listed = set(graph.edges()), set(graph.nodes), True
        else:
            edges = _pairs(graph, role)
            nodes, listed = set().union(*edges), False
        "".join(nodes)  # The quickest check that every name is text.
    except TypeError:
        raise _not_text(role) from None
    return edges, nodes, listed


def edges_of(graph: Mapping[str, Collection[str]]) -> set[Edge]:
    return {(caller, callee) for caller, callees in graph.items() for callee in callees}


def strangers_in(graph: Lists, nodes: Set[str], role: str) -> set[str]:
    """The names that are none of these nodes. It checks the graph as `read_graph` does."""
    _check_lists(graph, role)
    try:
        strangers = set(filterfalse(nodes.__contains__, chain(graph, chain.from_iterable(graph.values()))))
        "".join(strangers)
    except TypeError:
        raise _not_text(role) from None
    return strangers


def _check_lists(graph: Mapping[Any, Any], role: str) -> None:
    if _LIST_TYPES.issuperset(map(type, graph.values())):
        return
    for caller, callees in graph.items():
        if not isinstance(callees, _LISTS):
            raise InputError(
                f"The {role} has {callees!r:.40} under {caller!r}, where a list of callees belongs; "
                "write a list, empty if there are none."
            )


def _not_text(role: str) -> InputError:
    return InputError(f"The {role} has a name that is not text; write each name as text.")


def _pairs(graph: object, role: str) -> set[Edge]:
    if not isinstance(graph, Iterable) or isinstance(graph, bytes):
        raise InputError(f"The {role} is {graph!r:.40}, which is no graph; {_FORMS}.")
    pairs = list(graph)
    if {*map(type, pairs)} <= {tuple} and {*map(len, pairs)} <= {2}:
        return set(pairs)
    for pair in pairs:
        if not isinstance(pair, (tuple, list)) or len(pair) != 2:
            raise InputError(f"The {role} holds {pair!r:.40}, which is no (caller, callee) pair; {_FORMS}.")
    return set(map(tuple, pairs))
