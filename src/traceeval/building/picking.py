"""The order in which runs become instances, and which are too like one that already has."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import TypeVar

from traceeval.building import reasons
from traceeval.building.gate import library_signature
from traceeval.cutting.families import NEAR_COPY, Draft
from traceeval.cutting.runs import Run, jaccard
from traceeval.graph import Edge

Made = TypeVar("Made")


class Novelty:
    """Remembers the library edges of the accepted instances of one source."""

    def __init__(self) -> None:
        self._signatures: set[str] = set()
        self._accepted: list[frozenset[Edge]] = []

    def objection(self, run: Run, library: Collection[str], *, alone: bool = False) -> str | None:
        """Why a run adds nothing, if so. In a family it may be a near-copy, and `alone` it may not."""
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
    """What each draft makes `together`, and then what each of the runs that are left over makes `alone`."""
    for draft in drafts:
        if members := family_of(draft.members, room(), left_over, together):
            yield members
    yield from one_by_one(left_over, alone)


def family_of(
    runs: Sequence[Run], room: int, left_over: deque[Run], together: Callable[[Sequence[Run]], list[Made]]
) -> list[Made]:
    """What as many runs as there is `room` for make `together`. The others are added to `left_over`."""
    size = min(len(runs), room)
    left_over += runs[size if size > 1 else 0 :]
    return together(runs[:size]) if size > 1 else []


def one_by_one(left_over: deque[Run], alone: Callable[[Run], list[Made]]) -> Iterator[list[Made]]:
    """What each of the runs that found no family makes `alone`."""
    while left_over:
        if members := alone(left_over.popleft()):
            yield members
