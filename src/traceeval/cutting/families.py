"""Finds runs that go through the same code and take different turns in it."""

import enum
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import attrs

from traceeval.backend import Part
from traceeval.backend.turns import in_turns
from traceeval.cutting.cut import Scissors
from traceeval.cutting.runs import Run, jaccard
from traceeval.graph import Edge

MOST_MEMBERS = 8
NEAR_COPY = 0.9
"""Outside a family, a run whose library edges are more alike than this to an accepted one's is dropped."""

_ALIKE = 0.5
"""The least Jaccard index of the library functions that a member and its family's first member ran."""
_SHARE_FOR_WHAT_RAN = 0.9
"""Of the budget. The rest is kept for decoys and marks."""
_MANY_CONTESTED = 3


class Kinship(enum.IntEnum):
    """How much a family's members share, the closest first. The closer, the more the input alone decides."""

    SAME_OBJECTS = 0
    """They call the same library functions themselves, and construct objects of the same classes."""
    SAME_CALLS = 1
    ALIKE = 2


@attrs.frozen
class Draft:
    """A proposed family: runs that should contrast well. Its first few members alone would do too."""

    members: tuple[Run, ...]
    contested: int
    kinship: Kinship = Kinship.ALIKE


def draft_families(
    groups: Iterable[Sequence[Run]], scissors: Scissors, budget: int, most: int = MOST_MEMBERS
) -> list[Draft]:
    """Puts every run into one proposed family, and orders these for trying, with lone runs last.

    A family is drawn from one group, such as a test file. Those that differ only by input come first, then
    those with many contested edges. The groups take turns, so that the first few are spread over the project.
    """
    drafted = [sorted(_Group(group, scissors, budget).drafts(most), key=_merit) for group in groups]
    drafted = sorted(filter(None, drafted), key=lambda drafts: _merit(drafts[0]))
    return [
        draft
        for tier in range(len(Kinship) + 2)
        for draft in in_turns([[one for one in drafts if _tier(one) == tier] for drafts in drafted])
    ]


def family_around(
    first: Run, others: Sequence[Run], scissors: Scissors, budget: int, most: int
) -> tuple[Run, ...]:
    """Picks a family for `first`: those of `others` that contest the most edges and fit in the budget."""
    return _Group([first, *others], scissors, budget).grow(first, list(others), most)[0]


def _merit(draft: Draft) -> tuple[int, int]:
    return -draft.contested, -len(draft.members[0].edges)


def _tier(draft: Draft) -> int:
    return draft.kinship + (draft.contested < _MANY_CONTESTED) + (not draft.contested)


class _Group:
    """Sets of edges are the bits of a number here, since every run is tried in every family."""

    def __init__(self, runs: Sequence[Run], scissors: Scissors, budget: int) -> None:
        self._runs, self._scissors, self._budget = runs, scissors, budget
        library = scissors.codebase.library
        edges = {run: run.library_edges(library) for run in runs}
        bits: dict[Edge, int] = {}
        from_caller: defaultdict[str, int] = defaultdict(int)
        for edge in {edge for run in runs for edge in edges[run]}:
            bits[edge] = 1 << len(bits)
            from_caller[edge[0]] |= bits[edge]
        self._has = {run: sum(map(bits.__getitem__, edges[run])) for run in runs}
        self._lacks = {run: sum(map(from_caller.__getitem__, run.ran)) & ~self._has[run] for run in runs}
        self._functions = {run: run.ran & library for run in runs}
        self._enters = {
            run: {callee for caller, callee in run.edges if caller not in library and callee in library}
            for run in runs
        }
        nodes = scissors.codebase.nodes
        self._constructs = {
            run: {name for name in self._functions[run] if nodes[name].kind == "constructor"} for run in runs
        }
        self._needs: dict[Run, frozenset[Part]] = {}

    def drafts(self, most: int) -> Iterator[Draft]:
        alike = {
            run: [other for other in self._runs if other is not run and self._are_alike(run, other)]
            for run in self._runs
        }
        free = set(self._runs)
        for kinship in Kinship:
            kin = {
                run: [other for other in others if self._kinship(run, other) <= kinship]
                for run, others in alike.items()
            }
            for first in sorted(self._runs, key=lambda run: -len(kin[run])):
                if first in free:
                    members, contested = self.grow(first, [run for run in kin[first] if run in free], most)
                    if contested >= (1 if kinship is Kinship.ALIKE else _MANY_CONTESTED):
                        free.difference_update(members)
                        yield Draft(members, contested, kinship)
        yield from (Draft((run,), 0) for run in self._runs if run in free)

    def _kinship(self, first: Run, second: Run) -> Kinship:
        if self._enters[first] != self._enters[second]:
            return Kinship.ALIKE
        same = self._constructs[first] == self._constructs[second]
        return Kinship.SAME_OBJECTS if same else Kinship.SAME_CALLS

    def _are_alike(self, first: Run, second: Run) -> bool:
        return jaccard(self._functions[first], self._functions[second]) >= _ALIKE

    def grow(self, first: Run, others: list[Run], most: int) -> tuple[tuple[Run, ...], int]:
        """Adds, each time, the run that contests the most edges and still fits."""
        members, has, lacks = [first], self._has[first], self._lacks[first]
        parts = self._parts(first) if others else frozenset()

        def contested(run: Run) -> int:
            return ((has | self._has[run]) & (lacks | self._lacks[run])).bit_count()

        while others and len(members) < most:
            others.remove(best := max(others, key=contested))
            if contested(best) and self._fits(more := parts | self._parts(best), len(members)):
                members.append(best)
                parts, has, lacks = more, has | self._has[best], lacks | self._lacks[best]
        return tuple(members), (has & lacks).bit_count()

    def _parts(self, run: Run) -> frozenset[Part]:
        if run not in self._needs:
            self._needs[run] = self._scissors.needs(run)
        return self._needs[run]

    def _fits(self, parts: frozenset[Part], members: int) -> bool:
        """A pair may do with fewer decoys, since its members are each other's."""
        codebase = self._scissors.codebase
        share = 1 if members == 1 else _SHARE_FOR_WHAT_RAN
        return codebase.lines(filter(codebase.is_library, parts)) <= share * self._budget
