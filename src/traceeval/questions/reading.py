"""The run that a program's source suggests, from which the baselines answer items."""

from collections import defaultdict
from collections.abc import Collection

from traceeval.call_log import Call, CallLog
from traceeval.graph import Edge
from traceeval.index import ProgramIndex

_MOST_CALLS = 20_000
"""Past this, a function's body is followed only if it has not been yet."""


def imagined_run(index: ProgramIndex, edges: Collection[Edge], library: Collection[str]) -> CallLog:
    """The log of a run in which every written call is made once, in order, and no recursion goes deeper.

    `edges` is a guess at the graph, which says where each call leads. It starts at what has no caller.
    """
    bodies = _calls_in_order(index, edges)
    callees = {callee for caller, callee in edges if caller != callee}
    starts = sorted(bodies.keys() - callees, key=lambda node: (node not in library, node))
    log: list[Call] = []
    followed: set[str] = set()
    waiting: list[tuple[str, int | None, frozenset[str]]] = [
        (node, None, frozenset()) for node in starts[::-1]
    ]
    while waiting:
        node, parent, above = waiting.pop()
        log.append((node, parent))
        if node not in above and (len(log) < _MOST_CALLS or node not in followed):
            followed.add(node)
            chain = above | {node}
            waiting += ((callee, len(log) - 1, chain) for callee in reversed(bodies.get(node, ())))
    return CallLog(log)


def _calls_in_order(index: ProgramIndex, edges: Collection[Edge]) -> dict[str, list[str]]:
    """Each caller's callees: one for each call site that names one, and then those that none names."""
    callees = defaultdict(list)
    for caller, callee in sorted(edges):
        callees[caller].append(callee)
    called_as = {node.name: node.called_as for node in index.nodes}
    bodies: dict[str, list[str]] = {caller: [] for caller in callees}
    for site in sorted(index.call_sites, key=lambda site: site.line):
        named = (callee for callee in callees.get(site.caller, ()) if called_as.get(callee) == site.called_as)
        if callee := next(named, ""):
            bodies[site.caller].append(callee)
    return {
        caller: [*body, *(callee for callee in callees[caller] if callee not in body)]
        for caller, body in bodies.items()
    }
