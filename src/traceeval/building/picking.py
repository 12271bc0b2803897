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
    """What each draft makes `together`, and then what each of the runs that are left over makes `alone`.

    No family is larger than the `room` that there is for it. `together` may add to `left_over`.
    """
    for draft in drafts:
        size = min(len(draft.members), room())
        left_over += draft.members[size if size > 1 else 0 :]
        if size > 1 and (members := together(draft.members[:size])):
            yield members
    while left_over:
        if members := alone(left_over.popleft()):
            yield members
