"""Tells what a driver did from what loading the library did, and compares a cut program with the whole."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Self

import attrs

from traceeval.graph import Edge

_NUMBER = re.compile(r"(?<=[a-z])\d+(?=>)")


@attrs.frozen
class Calls:
    """A run's edges, divided into those that the driver led to and those that loading the library did.

    An edge that both may have led to is in both.
    """

    driven: frozenset[Edge]
    loading: frozenset[Edge]

    @classmethod
    def of(cls, edges: Collection[Edge], top_level: Collection[str]) -> Self:
        """Divides a run's edges. `top_level` has the nodes of the library's top-level code."""
        callees: defaultdict[str, list[str]] = defaultdict(list)
        for caller, callee in edges:
            callees[caller].append(callee)
        loading = _reached(callees, [caller for caller in callees if caller in top_level])
        driven = _reached(callees, [caller for caller in callees if caller not in loading])
        return cls(*(frozenset(edge for edge in edges if edge[0] in nodes) for nodes in (driven, loading)))

    def differences(self, cut: Iterable[Edge]) -> list[str]:
        """Lists the edges that a cut program lost or gained. Losing those of top-level code is allowed."""
        seen, loading = unnumbered(cut), unnumbered(self.loading)
        driven = unnumbered(self.driven)
        changes = [f"-{caller} -> {callee}" for caller, callee in sorted(driven - loading - seen)]
        return changes + [f"+{caller} -> {callee}" for caller, callee in sorted(seen - driven - loading)]


def unnumbered(edges: Iterable[Edge]) -> frozenset[Edge]:
    """Removes the numbers of unnamed functions from edges, since they change when others are left out."""
    return frozenset((_NUMBER.sub("", caller), _NUMBER.sub("", callee)) for caller, callee in edges)


def unnumbered_names(names: Iterable[str]) -> frozenset[str]:
    """Removes the numbers of unnamed functions from node names, as `unnumbered` does for edges."""
    return frozenset(_NUMBER.sub("", name) for name in names)


def _reached(callees: dict[str, list[str]], pending: list[str]) -> set[str]:
    reached = set(pending)
    while pending:
        fresh = set(callees.get(pending.pop(), ())) - reached
        reached |= fresh
        pending += fresh
    return reached
