"""Takes one recorded suite through the gate, family by family, for as long as there is room."""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice

from traceeval.backend import SuiteTest, WitnessedTest
from traceeval.backend.reasons import TOO_LONG
from traceeval.building.gate import reasons
from traceeval.building.gate.gate import RejectedError, Rejection, library_signature, too_little
from traceeval.building.gate.picking import Novelty, families_first
from traceeval.building.in_place.gate import Screen
from traceeval.building.in_place.members import FamilyMaker, Labelled, Member
from traceeval.building.in_place.reasons import IN_LIBRARY, OF_INFLUENCE, OF_VERDICT
from traceeval.cutting import families
from traceeval.cutting.cut import TooLongError
from traceeval.cutting.runs import Run
from traceeval.graph import Edge
from traceeval.recording.log import SuiteLog, is_left_to_chance
from traceeval.recording.running import Isolated, by_file
from traceeval.source.changes import Changes

Confirm = Callable[[Sequence[SuiteTest], Screen], dict[SuiteTest, Isolated | Rejection]]


class Harvest:
    """Turns the tests of one recorded suite into families of instances.

    Families are drafted from the graphs that tests have within the suite, and cut from isolated ones.
    """

    def __init__(
        self,
        maker: FamilyMaker,
        log: SuiteLog,
        confirm: Confirm,
        reject: Callable[[SuiteTest, Rejection], None],
        changes: Changes | None = None,
        families_only: bool = False,
    ) -> None:
        self._maker, self._log, self._confirm, self._reject = maker, log, confirm, reject
        self._codebase = maker.scissors.codebase
        paths, code = maker.suite.source_paths, maker.suite.code.files
        self._library_files = {paths.get(path, path) for path in code.keys() - self._codebase.driver_files}
        library = (node for node in maker.suite.nodes if node.name in self._codebase.library)
        self._changed = changes.functions(code, library) if changes else None
        self._tests = {test.id: test for test in log.tests}
        self._novelty = Novelty(families_only=families_only)
        self._left_over: deque[Run] = deque()
        self._due: list[SuiteTest] = []
        """The members of the families that there is room for, if none of them fails."""
        self._verdicts: dict[SuiteTest, Isolated | Rejection] = {}

    def families(self, held: Collection[str], room: Callable[[], int]) -> Iterator[list[Member]]:
        """Each family, and then each lone instance. The corpus already has the tests whose ids are `held`.

        `room` says how many more instances are wanted. No family is larger.
        """
        groups = [list(self._worth_trying(tests)) for tests in by_file(self._log.tests)]
        for run in (run for group in groups for run in group if run.name in held):
            self._accept(run)
        fresh = [[run for run in group if run.name not in held] for group in groups]
        drafts = families.draft_families(fresh, self._maker.scissors, self._maker.budget)
        members = (self._tests[run.name] for draft in drafts for run in draft.members)
        self._due = list(islice(members, room()))
        yield from families_first(drafts, room, self._left_over, self._family, self._lone)

    def _lone(self, run: Run) -> list[Member]:
        if self._novelty.families_only:
            self._reject(self._tests[run.name], Rejection(reasons.NO_FAMILY))
        elif self._is_new(run, alone=True) and self._may_fit(run):
            for test in self._labelled([run]):
                if self._is_new(test.run, alone=True):
                    return self._cut([test])
        return []

    def _worth_trying(self, tests: list[SuiteTest]) -> Iterator[Run]:
        """The tests of one file that pass and reach the library, without those that repeat an earlier one."""
        loading, seen = self._loading_of(tests[0].file), set()
        for test in tests:
            witnessed = self._log.tests[test]
            if rejection := self._objection(witnessed):
                self._reject(test, rejection)
                continue
            edges = frozenset(witnessed.edges or ())
            run = Run(name=test.id, edges=edges, entered=frozenset(witnessed.entered), loading=loading)
            if (signature := library_signature(edges, self._codebase.library)) in seen:
                self._reject(test, Rejection(reasons.DUPLICATE))
            else:
                seen.add(signature)
                yield run

    def _objection(self, witnessed: WitnessedTest) -> Rejection | None:
        if witnessed.verdict != "passed":
            return Rejection(
                OF_VERDICT[witnessed.verdict], witnessed.detail, timed_out=witnessed.verdict == "timeout"
            )
        if witnessed.test.file in self._library_files:
            return Rejection(IN_LIBRARY)
        if is_left_to_chance(witnessed):
            return Rejection(OF_INFLUENCE["random data"])
        reason = too_little(witnessed.edges or (), self._codebase.library)
        ran = (name for edge in witnessed.edges or () for name in edge)
        if self._changed is not None and self._changed.isdisjoint(ran):
            reason = reason or reasons.NOTHING_NEW
        return Rejection(reason) if reason else None

    def _loading_of(self, file: str) -> frozenset[Edge]:
        """An estimate of what loading one test file does: all that is not started by another."""
        codebase, paths = self._codebase, self._maker.suite.source_paths

        def is_foreign(name: str) -> bool:
            shown = codebase.nodes[name].file
            return shown in codebase.driver_files and paths.get(shown, shown) != file

        return frozenset(edge for edge in self._log.loading_edges if not is_foreign(edge[0]))

    def _family(self, runs: Sequence[Run]) -> list[Member]:
        tests, signatures = [], set()
        for test in self._labelled([run for run in runs if self._is_new(run)]):
            if (signature := library_signature(test.run.edges, self._codebase.library)) in signatures:
                self._reject(self._tests[test.run.name], Rejection(reasons.DUPLICATE))
            elif self._is_new(test.run):
                signatures.add(signature)
                tests.append(test)
        while len(tests) > 1:
            try:
                return self._cut(tests)
            except TooLongError:
                self._left_over.append(tests.pop().run)
        self._left_over += (test.run for test in tests)
        return []

    def _labelled(self, runs: Sequence[Run]) -> Iterator[Labelled]:
        tests = [self._tests[run.name] for run in runs]
        if any(test not in self._verdicts for test in tests):
            # Most of the cost is starting the runner, so the file's later families come along.
            batch = dict.fromkeys([*tests, *(test for test in self._due if test.file == tests[0].file)])
            self._verdicts |= self._confirm([one for one in batch if one not in self._verdicts], self._screen)
        for test in tests:
            if isinstance(verdict := self._verdicts[test], Rejection):
                self._reject(test, verdict)
            else:
                yield self._maker.label(verdict)

    def _screen(self, isolated: Isolated) -> Rejection | None:
        try:
            test = self._maker.label(isolated)
        except RejectedError as error:
            return Rejection(error.reason, error.detail)
        if (lines := self._maker.fewest_lines(test)) > self._maker.budget:
            return Rejection(TOO_LONG, str(TooLongError(lines)))
        return self._objection(isolated.witnessed)

    def _cut(self, tests: Sequence[Labelled]) -> list[Member]:
        try:
            members = self._maker.make(tests)
        except TooLongError as error:
            if len(tests) > 1:
                raise
            rejection = Rejection(TOO_LONG, str(error))
        except RejectedError as error:
            rejection = Rejection(error.reason, error.detail)
        else:
            for test in tests:
                self._accept(test.run)
            return members
        for test in tests:
            self._reject(self._tests[test.run.name], rejection)
        return []

    def _may_fit(self, run: Run) -> bool:
        """Spares the isolated runs of a test whose functions alone are over the budget."""
        parts = {part for name in run.ran for part in self._codebase.parts_of[name]}
        if (lines := self._codebase.lines(parts) - len(parts)) > self._maker.budget:
            self._reject(self._tests[run.name], Rejection(TOO_LONG, str(TooLongError(lines))))
        return lines <= self._maker.budget

    def _is_new(self, run: Run, *, alone: bool = False) -> bool:
        if reason := self._novelty.objection(run, self._codebase.library, alone=alone):
            self._reject(self._tests[run.name], Rejection(reason))
        return not reason

    def _accept(self, run: Run) -> None:
        self._novelty.accept(run, self._codebase.library)
