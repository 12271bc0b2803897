"""Builds one source in one language from its own test suites, one after another."""

import contextlib
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import attrs

from traceeval.backend import Candidate, Skipped, Source, Suite, SuiteTest
from traceeval.backend.registry import installed
from traceeval.building.gate import machine
from traceeval.building.gate.gate import Rejection
from traceeval.building.gate.journal import Journal
from traceeval.building.in_place.gate import Screen, confirm_alone
from traceeval.building.in_place.harvest import Harvest
from traceeval.building.in_place.inputs import Inputs
from traceeval.building.in_place.members import FamilyMaker, Member
from traceeval.building.in_place.projects import StoredSuite, store_project, without_secrets
from traceeval.building.options import BuildOptions
from traceeval.building.storage.rejections import Rejections
from traceeval.building.storage.stored_instances import StoredInstances
from traceeval.building.storage.storing import family_id, roles_of
from traceeval.building.summary import SourceSummary
from traceeval.building.workers.workers import Workers
from traceeval.common.progress import note, progress
from traceeval.common.shapes import plain, structured
from traceeval.corpus.record import Harness, InPlace, Role
from traceeval.corpus.writer import Writer, short_hash
from traceeval.cutting.codebase import Codebase
from traceeval.cutting.cut import Scissors
from traceeval.errors import UnavailableError
from traceeval.recording.log import SuiteLog, is_left_to_chance
from traceeval.recording.record import log_name
from traceeval.recording.running import Isolated, run_together, suites_of
from traceeval.sandbox import Access, pool
from traceeval.source.copying import source_digest

DEFAULT_MAX_LINES = 3000
GENERATOR = "in place"
_UNLIMITED = 1 << 30
_TESTS_PER_PLACE, _FEWEST_TESTS = 20, 300
_MOST_HUNG = 2
"""In one file. Its other tests are then likely to wait for the same thing, such as the network."""


class InPlaceLanguageBuild:
    """The build of one source in one language from its tests in place. It is used like `LanguageBuild`.

    A suite is set up only when there is room for its tests.
    """

    failed_requests: Sequence[str] = ()

    def __init__(
        self,
        source: Source,
        language: str,
        options: BuildOptions,
        workers: Workers,
        cleanup: contextlib.ExitStack,
    ) -> None:
        self.language = language
        self.is_exhausted = False
        self.suites_with_instances: dict[tuple[str, str], Suite] = {}
        """By the paths of their stored project and facts. They stay usable until `cleanup` closes."""
        self._source, self._options, self._jobs = without_secrets(source), options, workers.jobs
        self._rejections = Rejections(source.origin.name, options.log)
        self._logs: list[Path] = []
        self._limit = _UNLIMITED
        self._slow: set[str] = set()
        self._rejected: set[SuiteTest] = set()
        wanted = (
            suites_of(self._source, language, options.settings, command=options.test_command, again=facts)
            for facts in options.suites or (None,)
        )
        suites = self._set_up(chain.from_iterable(map(cleanup.enter_context, wanted)))
        first = next(suites, None)
        self._suites = chain([first], suites) if first else None
        if first and language not in installed().cutters:
            raise UnavailableError(
                f"The {language} backend can record tests, but not cut excerpts; upgrade it."
            )

    @property
    def has_candidates(self) -> bool:
        return self._suites is not None

    @property
    def has_verdicts(self) -> bool:
        return bool(self._rejections.counts)

    @property
    def doubts(self) -> Counter[str]:
        return self._rejections.doubts

    @property
    def count(self) -> int:
        return len(self._stored.ids)

    @property
    def added(self) -> int:
        return self._stored.added

    def open(self, writer: Writer, journal: Journal, fingerprint: str) -> None:
        self._writer, self._journal = writer, journal
        repository = self._options.repository
        self._stored = StoredInstances(
            writer, self._source, self.language, repository, journal, fingerprint, in_place=True
        )
        self._steps = self._work()
        self.is_exhausted = not self.has_candidates

    def fill(self, more: int | None) -> None:
        """Goes on until `more` instances are added, or there is nothing left to try."""
        self._limit = _UNLIMITED if more is None else self.count + more
        self.is_exhausted = not next(self._steps, False)

    def summarize(self, fingerprint: str) -> SourceSummary:
        self._steps.close()
        for log in self._logs:
            log.unlink(missing_ok=True)
        environment = self._options.settings.environments.get(self.language)
        runtime = installed().tracer(self.language).runtime(environment) if self.has_candidates else ""
        summary = self._stored.summarize(runtime, fingerprint, self._rejections.counts)
        return attrs.evolve(summary, slow=tuple(sorted(self._slow)))

    def _set_up(self, found: Iterator[Suite | Skipped]) -> Iterator[Suite]:
        for suite in found:
            if isinstance(suite, Skipped):
                note(f"{suite.file or self._source.origin.name}: {suite.reason}. {suite.detail}".strip())
                self._rejections.add(suite, Rejection(suite.reason, suite.detail, "a suite was not set up"))
            else:
                for lack in suite.facts.missing:
                    note(f"Going on without {lack}")
                yield suite

    def _work(self) -> Generator[bool, None, None]:
        """Pauses whenever the cap is reached."""
        while self._room() <= 0:
            yield True
        for suite, harvest in ((one, each) for one in self._suites or () for each in self._harvests(one)):
            stored = None
            with progress(None, self._source.origin.name, total=self._options.limit, unit="instance") as bar:
                for members in harvest.families(self._stored.tests, self._room):
                    facts = StoredSuite(
                        origin=self._source.origin, facts=suite.facts, command=self._options.test_command
                    )
                    stored = stored or store_project(self._writer, self._source, facts)
                    self.suites_with_instances[stored.project, stored.suite] = suite
                    self._store(members, stored)
                    bar.update(len(members))
                    while self._room() <= 0:
                        yield True

    def _room(self) -> int:
        return self._limit - self.count

    def _harvests(self, suite: Suite) -> Iterator[Harvest]:
        """Under a cap, a large suite's first files are tried before the rest is run."""
        options = self._options
        name = log_name(
            suite, source_digest(self._source), options.settings, options.tests, options.test_command
        )
        self._logs.append(self._writer.work / name)
        log = SuiteLog(self._logs[-1], suite.nodes)
        first = max(_TESTS_PER_PLACE * options.limit, _FEWEST_TESTS) if options.limit else None
        for enough in (first, None):
            known = set(log.tests), list(log.problems)
            run_together(suite, options.tests, options.settings, log, most_hung=_MOST_HUNG, enough=enough)
            for problem in log.problems:
                if problem not in known[1]:
                    self._reject_as(problem, Rejection(problem.reason, problem.detail))
            if enough == first or log.tests.keys() != known[0]:
                yield self._harvest(suite, log, name)
            if log.is_complete or enough is None:
                return

    def _harvest(self, suite: Suite, log: SuiteLog, name: str) -> Harvest:
        options, registry = self._options, installed()
        codebase = Codebase(suite.code, suite.nodes, suite.test_files, registry.cutters[self.language])
        with pool.borrow(options.settings.limits, confine=options.settings.confine) as sandbox:
            had = sandbox.confinement_for(Access.SUITE)
        steady = (test for test in log.tests.values() if not is_left_to_chance(test))
        maker = FamilyMaker(
            self.language,
            suite,
            Scissors(codebase, (edge for test in steady for edge in test.edges or ())),
            Inputs(self._source, suite, codebase, registry.tracer(self.language).suffixes),
            options.max_lines or DEFAULT_MAX_LINES,
            had,
        )
        confirm = partial(self._confirm, suite, name)
        return Harvest(maker, log, confirm, self._reject, self._source.changes, options.families_only)

    def _confirm(
        self, suite: Suite, conditions: str, tests: Sequence[SuiteTest], screen: Screen
    ) -> dict[SuiteTest, Isolated | Rejection]:
        """Labels are journalled. Rejections are not, since the machine may have caused them."""
        keys = {test: short_hash(conditions, test) for test in tests}
        known = {
            test: structured(recalled, Isolated, "The build's journal")
            for test, key in keys.items()
            if (recalled := self._journal.recall(key))
        }
        fresh = confirm_alone(
            suite, [test for test in tests if test not in known], screen, self._options.settings, self._jobs
        )
        for test, verdict in fresh.items():
            if isinstance(verdict, Isolated):
                self._journal.note(keys[test], plain(verdict))
        return {test: known.get(test) or fresh[test] for test in tests}

    def _store(self, members: list[Member], stored: InPlace) -> None:
        family = family_id(self._source.origin.name, members[0].candidate) if len(members) > 1 else None
        for member in members:
            in_place = attrs.evolve(stored, names=member.names)
            self._stored.add(
                member.candidate, member.seen, member.confirmed, _describe, family=family, in_place=in_place
            )

    def _reject(self, test: SuiteTest, rejection: Rejection) -> None:
        if test in self._rejected:
            return
        self._rejected.add(test)
        if rejection.timed_out:
            self._slow.add(test.id)
        self._reject_as(Skipped(reason=rejection.reason, file=test.file, test=test.id), rejection)

    def _reject_as(self, skipped: Skipped, rejection: Rejection) -> None:
        if rejection.detail:
            machine.require_room()
            doubt = machine.doubt(self._options.settings.limits, None, timed_out=rejection.timed_out)
            rejection = attrs.evolve(rejection, doubt=doubt)
        self._rejections.add(skipped, rejection)


def _describe(candidate: Candidate) -> tuple[Harness, dict[str, Role]]:
    return Harness(GENERATOR), roles_of(candidate)
