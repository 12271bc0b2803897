"""Contrast: whether answers follow the edges that differ between the members of a family.

docs/call-graphs.md defines the terms. Members are known here by their position in the family.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction

from traceeval.graph import Edge

Sides = tuple[frozenset[int], frozenset[int]]
"""A contested edge's yes members, which have it, and no members, which lack it although its caller ran."""


def contested_edges(graphs: Sequence[Collection[Edge]], library: Collection[str]) -> dict[Edge, Sides]:
    """The edges between library nodes that have both yes and no members, in sorted order."""
    library = frozenset(library)
    ran_in: defaultdict[str, set[int]] = defaultdict(set)
    had_by: defaultdict[Edge, set[int]] = defaultdict(set)
    for member, edges in enumerate(graphs):
        for caller, callee in edges:
            ran_in[caller].add(member)
            ran_in[callee].add(member)
            if caller in library and callee in library:
                had_by[caller, callee].add(member)
    return {
        edge: (frozenset(yes), frozenset(no))
        for edge, yes in sorted(had_by.items())
        if (no := ran_in[edge[0]] - yes)
    }


def family_contrast(contested: Mapping[Edge, Sides], answers: Sequence[Collection[Edge]]) -> float:
    """The mean, over at least one contested edge, of the share of its yes members whose answer has it,
    less that share of its no members. The answers' names must already be matched with the gold's."""

    def share(edge: Edge, members: frozenset[int]) -> Fraction:
        return Fraction(sum(edge in answers[member] for member in members), len(members))

    return float(
        sum(share(edge, yes) - share(edge, no) for edge, (yes, no) in contested.items()) / len(contested)
    )
