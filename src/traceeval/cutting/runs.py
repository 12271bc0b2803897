"""Describes what one test or driver did, which is all that cutting goes by."""

from collections.abc import Collection
from functools import cached_property

import attrs

from traceeval.graph import Edge


@attrs.frozen(kw_only=True, eq=False, slots=False)
class Run:
    """One run of a test or driver against the whole code."""

    name: str
    edges: frozenset[Edge]
    entered: frozenset[str] = frozenset()
    """Nodes that started with no node beneath."""
    loading: frozenset[Edge] = frozenset()
    """The calls made while its files were loaded, where those are no part of its graph."""

    @cached_property
    def ran(self) -> frozenset[str]:
        return self.entered.union(*self.edges)

    def library_edges(self, library: Collection[str]) -> frozenset[Edge]:
        return frozenset(edge for edge in self.edges if edge[0] in library and edge[1] in library)


def jaccard(first: frozenset[object], second: frozenset[object]) -> float:
    """The share of their members that two sets have in common."""
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared or 1)
