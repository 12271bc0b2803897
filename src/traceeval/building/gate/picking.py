"""Decides the order in which runs become instances, and which are too like one that already has."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import TypeVar

from traceeval.building.gate import reasons
from traceeval.building.gate.gate import library_signature
from traceeval.cutting.families import NEAR_COPY, Draft
from traceeval.cutting.runs import Run, jaccard
from traceeval.graph import Edge

Made = TypeVar("Made")


class Novelty:
    """Remembers the library edges of the accepted instances of one source."""

    def __init__(self, *, families_only: bool = False) -> None:
        self.families_only = families_only
        self._signatures: set[str] = set()
        self._accepted: list[frozenset[Edge]] = []

    def objection(self, run: Run, library: Collection[str], *, alone: bool = False) -> str | None:
        """Says why a run adds nothing, or returns None. A near-copy is refused only if it is to stand
        `alone`.
        """
        if library_signature(run.edges, library) in self._signatures:
            return reasons.DUPLICATE
        edges = run.library_edges(library)
        if alone and any(jaccard(edges, other) > NEAR_COPY for other in self._accepted):
            return reasons.NEAR_COPY
        return None

    def accept(self, run: Run, library: Collection[str]) -> None:
        self._signatures.add(library_signature(run.edges, library))
        self._accepted.append(run.library_edges(library))


def families_first(
    drafts: Iterable[Draft],
    room: Callable[[], int],
    left_over: deque[Run],
    together: Callable[[Sequence[Run]], list[Made]],
    alone: Callable[[Run], list[Made]],
) -> Iterator[list[Made]]:
    """Yields the instances of each draft family, and then those of the runs that found no family.

    `together` makes the instances of a family, and `alone` that of a single run.
    """
    for draft in drafts:
        if members := family_of(draft.members, room(), left_over, together):
            yield members
    yield from one_by_one(left_over, alone)


def family_of(
    runs: Sequence[Run], room: int, left_over: deque[Run], together: Callable[[Sequence[Run]], list[Made]]
) -> list[Made]:
    """Makes a family of as many runs as there is `room` for, and adds the others to `left_over`."""
    size = min(len(runs), room)
    left_over += runs[size if size > 1 else 0 :]
    return together(runs[:size]) if size > 1 else []


def one_by_one(left_over: deque[Run], alone: Callable[[Run], list[Made]]) -> Iterator[list[Made]]:
    """Takes each run that found no family, and yields the instance that `alone` makes of it, if any."""
    while left_over:
        if members := alone(left_over.popleft()):
            yield members
