"""Turns edges between a tool's own ids into edges between names."""

from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

Id = TypeVar("Id", bound=Hashable)


def by_caller(names: Mapping[Id, str], edges: Iterable[tuple[Id, Id]]) -> dict[str, list[str]]:
    """Each caller's callees, where every id has a name."""
    callees: dict[str, list[str]] = {name: [] for name in names.values()}
    for caller, callee in edges:
        callees[names[caller]].append(names[callee])
    return callees


def seen_through(names: Mapping[Id, str], edges: Iterable[tuple[Id, Id]]) -> dict[str, list[str]]:
    """Each caller's callees, where a function without a name is see-through, as it is to a tracer.

    So if `f` calls `forEach`, which is not the program's, and that calls `g`, then `f` calls `g`.
    """
    import networkx

    # Without the edges out of named functions, all that an id leads to is behind unnamed ones only.
    from_named = []
    hidden: networkx.DiGraph[Id] = networkx.DiGraph()
    for caller, callee in edges:
        hidden.add_node(callee)
        if caller in names:
            from_named.append((caller, callee))
        else:
            hidden.add_edge(caller, callee)
    cycles = networkx.condensation(hidden)
    reached: dict[int, set[Id]] = {}
    for cycle in reversed(list(networkx.topological_sort(cycles))):
        named = {id for id in cycles.nodes[cycle]["members"] if id in names}
        reached[cycle] = named.union(*(reached[later] for later in cycles.successors(cycle)))
    cycle_of = cycles.graph["mapping"]
    return by_caller(names, {(caller, end) for caller, id in from_named for end in reached[cycle_of[id]]})
