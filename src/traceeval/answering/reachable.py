"""`baseline:reachable`: matching calls by name, with three rules that need no types."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import takewhile
from operator import eq

from traceeval.graph import Edge
from traceeval.index import Node, ProgramIndex

_SEGMENT_END = re.compile(r"[.:]")


def follow_names(index: ProgramIndex, starts: Iterable[str], library: Collection[str]) -> set[Edge]:
    """The edges of what can be reached from `starts`. A call has one target, and a parent calls its lambdas.

    A function can be reached through any call of its name, and with the function that it is written in. A
    library's top-level code is not taken to call its lambdas, since it mostly keeps them in tables.
    """
    bearers: defaultdict[str, list[Node]] = defaultdict(list)
    callees: defaultdict[str, set[str]] = defaultdict(set)
    leads_to: defaultdict[str, set[str]] = defaultdict(set)
    nodes = {node.name: node for node in index.nodes}
    for node in index.nodes:
        if node.called_as:
            bearers[node.called_as].append(node)
        parent = _parent(node.name, nodes)
        is_unnamed = node.kind == "lambda" and not node.called_as
        if parent and (nodes[parent].kind != "top_level" or (is_unnamed and parent not in library)):
            leads_to[parent].add(node.name)
            callees[parent].update([node.name] * is_unnamed)
    names_called = defaultdict(set)
    for site in index.call_sites:
        if site.called_as in bearers and site.caller in nodes:
            names_called[site.caller].add(site.called_as)
    reached = set(starts)
    waiting = list(reached)
    while waiting:
        caller = waiting.pop()
        for name in names_called.get(caller, ()):
            callees[caller].add(_nearest(nodes[caller], bearers[name]))
            leads_to[caller].update([node.name for node in bearers[name]])
        new = leads_to[caller] - reached
        reached |= new
        waiting += new
    return {(caller, callee) for caller in reached for callee in callees[caller]}


def _parent(name: str, nodes: dict[str, Node]) -> str:
    """The nearest node whose name begins this one's. Empty if there is none."""
    while (name := name.rpartition(".")[0]) and name not in nodes:
        pass
    return name


def _nearest(caller: Node, bearers: list[Node]) -> str:
    """The bearer whose name shares most segments with the caller's, and of equals the first.

    The caller itself comes last: its own name more often means an overload, or another object's method.
    """
    if len(bearers) == 1:
        return bearers[0].name
    segments = _SEGMENT_END.split(caller.name)

    def nearness(node: Node) -> tuple[bool, int]:
        return node is not caller, sum(takewhile(bool, map(eq, _SEGMENT_END.split(node.name), segments)))

    return max(bearers, key=nearness).name
