"""Reads the runs of a whole library's drivers, and cuts the library so that each driver behaves as before."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence

import attrs

from traceeval.backend import Candidate, Part, Program, ProgramCutter, count_lines
from traceeval.backend.reasons import TOO_LONG
from traceeval.backend.registry import installed
from traceeval.building.alone.edges import Calls, unnumbered, unnumbered_names
from traceeval.building.gate import reasons
from traceeval.building.gate.checker import Checker
from traceeval.building.gate.gate import Rejection, Scouted, Screened
from traceeval.cutting.cut import TooLongError
from traceeval.cutting.runnable import Breadth, DriverRun, ProgramScissors, WholeLibrary
from traceeval.cutting.runs import Run
from traceeval.cutting.uncut import NoCutter
from traceeval.errors import UnavailableError
from traceeval.source.changes import Changes

_MOST_HINTS = 3
"""How often a failure's message may suggest what to show next, before much more is shown."""
_ENOUGH_MEMBERS = 3
_STRAIGHT_EDGES = 2


@attrs.frozen(kw_only=True, eq=False, slots=False)
class Driver(DriverRun):
    """A driver, with what it did against the whole library."""

    candidate: Candidate
    calls: Calls
    likeness: Run
    """The edges that it led to, in names that are the same in any cut. Duplicates are found by this."""


Cut = tuple[Candidate, Screened]
"""A cut program that gives its driver's graph."""


class Library:
    """One uncut library, indexed and outlined once for all the candidates that use it."""

    def __init__(
        self, language: str, files: Program, checker: Checker, budget: int, changes: Changes | None
    ) -> None:
        cutter, indexer = installed().cutters.get(language), installed().indexers.get(language)
        if indexer is None:
            raise UnavailableError(f"The {language} backend offers whole libraries and has no indexer.")
        if not isinstance(cutter, ProgramCutter):
            cutter = NoCutter(language)
        nodes = (index := indexer.index(files)).nodes
        self._branching = {site.caller for site in index.call_sites if site.conditional}
        self.budget = budget
        self.changed = changes.functions(files.files, nodes) if changes else None
        """The functions of which a driver must run one, or None if any will do."""
        self._checker = checker
        self._outline = cutter.outline_library(files)
        self._whole = WholeLibrary(files, nodes, cutter, self._outline)
        self._top_level = frozenset(node.name for node in nodes if node.kind == "top_level")
        self.names = unnumbered_names(self._whole.library)
        """Its nodes, as a `Driver.likeness` has them."""
        self.scissors = ProgramScissors(self._whole)

    def read(self, candidate: Candidate, seen: Scouted, like: Driver | None = None) -> Driver:
        """Makes a `Driver` of a candidate and its run. `like` is one that differs only in its literals."""
        library = self._whole.library
        calls = Calls.of(seen.edges, self._top_level)
        inner = frozenset(edge for edge in calls.driven if library.issuperset(edge))
        self.scissors.witness(inner)
        return Driver(
            name=candidate.test,
            edges=calls.driven,
            entered=library.intersection(name for edge in calls.driven for name in edge),
            loading=frozenset(edge for edge in calls.loading if library.issuperset(edge)),
            uses=like.uses if like else self._outline.used_by(candidate.driver),
            candidate=candidate,
            calls=calls,
            likeness=Run(name=candidate.test, edges=unnumbered(calls.driven)),
        )

    def may_take_turns(self, driver: Driver) -> bool:
        """Says whether other inputs might change a run. Searching is wasted on a short run with no branch."""
        edges = driver.library_edges(self._whole.library)
        return len(edges) > _STRAIGHT_EDGES or not self._branching.isdisjoint(driver.ran)

    def may_fit(self, *family: Driver) -> bool:
        """Whether the least that these drivers need is within the budget."""
        return count_lines(self.scissors.least(family)) + _longest_driver(family) <= self.budget

    def cut(self, family: Sequence[Driver]) -> list[Cut | Rejection]:
        """For each driver, its program or why it has none. The programs show the same library code."""
        best: list[Cut | Rejection] = []
        try:
            for results in self._attempts(family):
                best = max(results, best, key=_successes)
        except TooLongError as error:
            failure = next((f"; with fewer, {one.detail}" for one in best if isinstance(one, Rejection)), "")
            too_long = Rejection(TOO_LONG, f"{error}{failure}")
            best = [
                too_long if isinstance(one, Rejection) else one for one in best or [too_long] * len(family)
            ]
        finally:
            self.scissors.breadth, self.scissors.more = Breadth.USED, frozenset()
        return best

    def _attempts(self, family: Sequence[Driver]) -> Iterator[list[Cut | Rejection]]:
        """Shows more each time: first what a failure's message names, and then whole kinds of code."""
        scissors, tried = self.scissors, []
        hinted: frozenset[Part] = frozenset()
        for breadth in Breadth:
            for _ in range(_MOST_HINTS if breadth is Breadth.LOADERS else 1):
                scissors.breadth, scissors.more = breadth, scissors.more | hinted
                if (candidates := self._write(family)) in tried:
                    break
                tried.append(candidates)
                screened = zip(family, self._checker.screen(candidates), strict=True)
                yield (results := [_compared(driver, *seen) for driver, seen in screened])
                broken = [
                    one for one in results if isinstance(one, Rejection) and one.reason == reasons.CUT_DIFFERS
                ]
                if not broken:
                    return
                hinted = self._whole.named_in(" ".join(map(_message, broken)))
            # With enough members, drop those that still fail rather than show much more code to all.
            if breadth is Breadth.LOADERS and _successes(results) >= _ENOUGH_MEMBERS:
                return

    def _write(self, family: Sequence[Driver]) -> list[Candidate]:
        """Cuts the programs of a family to fit the budget.

        Mending the imports changes the length a little, so a cut that is then too long is made again.
        """
        besides = _longest_driver(family)
        with contextlib.suppress(TooLongError):
            for _ in range(2):
                candidates = self._finish(family, self.scissors.cut(family, self.budget, besides)[0].files)
                if (excess := _longest(candidates) - self.budget) <= 0:
                    return candidates
                besides += excess
        candidates = self._finish(family, self.scissors.least(family))
        if (lines := _longest(candidates)) > self.budget:
            raise TooLongError(lines)
        return candidates

    def _finish(self, family: Sequence[Driver], shown: Mapping[str, bytes]) -> list[Candidate]:
        cut = [
            attrs.evolve(
                one,
                program=Program({**shown, **one.driver.files}),
                library_files=frozenset(shown),
                is_whole=False,
            )
            for one in (driver.candidate for driver in family)
        ]
        return list(self._outline.finish(cut))


def _longest(candidates: Sequence[Candidate]) -> int:
    return max(count_lines(one.program.files) for one in candidates)


def _longest_driver(family: Sequence[Driver]) -> int:
    return max(count_lines(one.candidate.driver.files) for one in family)


def _compared(driver: Driver, candidate: Candidate, seen: Screened | Rejection) -> Cut | Rejection:
    if isinstance(seen, Rejection):
        is_of_the_cut = seen.reason in reasons.OF_A_BROKEN_CUT
        return attrs.evolve(seen, reason=reasons.CUT_DIFFERS) if is_of_the_cut else seen
    if changes := driver.calls.differences(seen.edges):
        return Rejection(reasons.CUT_DIFFERS, "; ".join(changes[:10]))
    return candidate, seen


def _message(rejection: Rejection) -> str:
    """The lines of the evidence that say what is wrong. A stack and quoted source are indented."""
    return " ".join(line for line in rejection.detail.splitlines() if not line[:1].isspace())


def _successes(results: list[Cut | Rejection]) -> int:
    return sum(not isinstance(one, Rejection) for one in results)
