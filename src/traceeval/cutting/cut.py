"""Cuts one excerpt of the library for a whole family, and adds each member's own driver code."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from traceeval.backend import Part, count_lines
from traceeval.cutting.codebase import Codebase
from traceeval.cutting.decoys import choose_decoys
from traceeval.cutting.excerpt import Excerpt, write_excerpt
from traceeval.cutting.needs import Loading, Needs
from traceeval.cutting.runs import Run
from traceeval.graph import Edge


class TooLongError(Exception):
    """What ran does not fit in the budget, even without prose and decoys."""

    def __init__(self, lines: int) -> None:
        super().__init__(f"it needs {lines:,} lines")
        self.lines = lines


class Scissors:
    """Cuts one codebase. `witnessed` are the edges of all its runs, which suggest the best decoys."""

    def __init__(self, codebase: Codebase, witnessed: Iterable[Edge]) -> None:
        self.codebase = codebase
        self._called: defaultdict[str, set[str]] = defaultdict(set)
        self._loadings: dict[frozenset[Edge], Loading] = {}
        self.witness(witnessed)

    def witness(self, edges: Iterable[Edge]) -> None:
        """Takes note of more edges."""
        for caller, callee in edges:
            self._called[caller].add(callee)

    def needs(self, run: Run) -> frozenset[Part]:
        """The parts that a run's excerpt must have."""
        return frozenset(self._start(self._loading(run.loading)).add_run(run).parts)

    def fewest_lines(self, run: Run) -> int:
        """The length of a run's excerpt without prose, decoys or other members."""
        return count_lines(self._write(self.needs(run), False).files)

    def cut(self, family: Sequence[Run], budget: int, besides: int = 0) -> list[Excerpt]:
        """An excerpt for each member, which fits in `budget` with `besides` other lines.

        Their library files are the same. Raises `TooLongError`.
        """
        budget -= besides
        codebase = self.codebase
        needed = [self.needs(run) for run in family]
        drivers = [{part for part in parts if not codebase.is_library(part)} for parts in needed]

        def write(needs: Needs, with_prose: bool) -> list[Excerpt]:
            library = set(filter(codebase.is_library, needs.parts))
            return [self._write(library | own, with_prose) for own in drivers]

        together = self._start(self._loading(frozenset().union(*(run.loading for run in family))))
        together.add(part for parts in needed for part in parts)
        if (least := _longest(write(together, False))) > budget:
            raise TooLongError(least + besides)
        ran = {name for run in family for name in run.ran}
        steps = choose_decoys(codebase, together, ran, self._called, budget - least)
        if _longest(whole := write(steps[-1], True)) <= budget:
            return whole
        shortened = (write(needs, False) for needs in reversed(steps))
        return next(excerpts for excerpts in shortened if _longest(excerpts) <= budget)

    def _start(self, loading: Loading) -> Needs:
        return Needs(self.codebase, loading)

    def _write(self, parts: Collection[Part], with_prose: bool) -> Excerpt:
        return write_excerpt(self.codebase, parts, with_prose=with_prose)

    def _loading(self, edges: frozenset[Edge]) -> Loading:
        if edges not in self._loadings:
            self._loadings[edges] = Loading(self.codebase, edges)
        return self._loadings[edges]


def _longest(excerpts: Iterable[Excerpt]) -> int:
    return max(count_lines(excerpt.files) for excerpt in excerpts)
