"""Sets suites up and runs them to their end, starting the runner again after a test that stops it."""

import contextlib
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from traceeval.backend import (
    DataRead,
    Skipped,
    Source,
    Suite,
    SuiteFacts,
    SuiteOptions,
    SuiteReport,
    SuiteRequest,
    SuiteTest,
    WitnessedTest,
)
from traceeval.backend.registry import installed
from traceeval.common.progress import progress
from traceeval.errors import UnavailableError
from traceeval.graph import Edge
from traceeval.recording.log import SuiteLog, is_left_to_chance
from traceeval.sandbox import Limits, pool
from traceeval.tracing.settings import RunSettings

if TYPE_CHECKING:
    from traceeval.call_log import CallLog

SUITE_LIMITS = Limits(timeout=60.0, memory_mib=4096, processes=256, file_mib=1024)
"""The timeout is one test's. The others hold for the runner with all that it starts."""
RUNNER_FAILED = "the test runner failed"
KEEPS_HANGING = "the rest of a file whose tests keep timing out"


@attrs.frozen
class Isolated:
    """The result of running one test alone, and what the loading of its files did beforehand."""

    witnessed: WitnessedTest
    loading_edges: tuple[Edge, ...] = ()
    loading_reads: tuple[DataRead, ...] = ()


@contextlib.contextmanager
def suites_of(
    source: Source,
    language: str,
    settings: RunSettings,
    *,
    command: str | None = None,
    again: SuiteFacts | None = None,
) -> Iterator[Iterator[Suite | Skipped]]:
    """A source's suites in one language, each set up when it is reached, and usable until the block ends."""
    registry = installed()
    if language not in registry.recorders:
        registry.tracer(language)
        raise UnavailableError(f"The {language} backend cannot run tests in place; upgrade it if you can.")
    with (
        tempfile.TemporaryDirectory(prefix="traceeval-suites-", ignore_cleanup_errors=True) as scratch,
        pool.borrow(settings.limits, confine=settings.confine) as sandbox,
    ):
        options = SuiteOptions(
            scratch=Path(scratch).resolve(),
            environment=settings.environments.get(language),
            again=again,
            command=command,
        )
        yield registry.recorders[language].suites(source, options, sandbox)


def run_together(
    suite: Suite,
    pattern: str | None,
    settings: RunSettings,
    log: SuiteLog,
    *,
    most_hung: int | None = None,
    enough: int | None = None,
) -> None:
    """Runs the tests that the log lacks in the runner's own order, as a user would, and adds them to it.

    Once `most_hung` tests of a file have timed out, the rest of that file is passed over. Once `enough`
    tests have passed with edges, it stops before the next file, and the log stays incomplete.
    """
    files = {test.file for test in log.tests}
    useful = sum(map(_is_useful, log.tests.values()))
    unloadable: set[SuiteTest] = set()
    with progress(None, f"test {suite.facts.name}".strip(), unit="test") as bar:
        while not log.is_complete:
            done = frozenset(log.tests).union(unloadable)
            started_at = bar.n

            def add(witnessed: WitnessedTest) -> None:
                nonlocal useful
                if enough is not None and useful >= enough and witnessed.test.file not in files:
                    raise _EnoughError
                if report.expected is not None:  # noqa: B023
                    bar.total = started_at + report.expected  # noqa: B023
                if pattern is None or re.search(pattern, witnessed.test.id):
                    log.add(witnessed)
                    files.add(witnessed.test.file)
                    useful += _is_useful(witnessed)
                    bar.update()

            report = SuiteReport(suite.nodes, add)
            request = SuiteRequest(engine=suite.engines[0], pattern=pattern, done=done)
            try:
                _run(suite, request, settings, report)
            except _EnoughError:
                log.include(report)
                return
            unloadable |= report.unloadable
            hung = Counter(test.file for test, seen in log.tests.items() if seen.verdict == "timeout")
            for file in (file for file, count in hung.items() if most_hung and count >= most_hung):
                unloadable.add(SuiteTest(file, file))
                report.problems.append(Skipped(reason=KEEPS_HANGING, file=file))
            is_stuck = bool(report.cut_short) and done == unloadable.union(log.tests)
            if is_stuck:
                failure = Skipped(reason=RUNNER_FAILED, file=suite.facts.name, detail=report.cut_short or "")
                report.problems.append(failure)
            log.include(report)
            if is_stuck:
                return
            if not report.cut_short:
                log.complete()


class _EnoughError(Exception):
    """Stops a runner whose further tests are not needed."""


def _is_useful(witnessed: WitnessedTest) -> bool:
    return (
        witnessed.verdict == "passed" and len(witnessed.edges or ()) > 1 and not is_left_to_chance(witnessed)
    )


def run_alone(
    suite: Suite,
    tests: Sequence[SuiteTest],
    settings: RunSettings,
    *,
    engine: str,
    seed: int = 0,
    on_test: Callable[[WitnessedTest], None] = lambda _: None,
) -> dict[SuiteTest, Isolated]:
    """Runs each of these tests, which are of one file, as the only one."""
    results: dict[SuiteTest, Isolated] = {}
    while left := tuple(test for test in tests if test not in results):
        seen: dict[SuiteTest, WitnessedTest] = {}

        def add(witnessed: WitnessedTest) -> None:
            if witnessed.test in left:
                on_test(seen.setdefault(witnessed.test, witnessed))  # noqa: B023

        report = SuiteReport(suite.nodes, add)
        _run(suite, SuiteRequest(engine=engine, seed=seed, alone=left), settings, report)
        if not seen:
            why = report.cut_short or next((problem.detail for problem in report.problems), "")
            for test in left if report.cut_short or report.problems else left[:1]:
                add(
                    WitnessedTest(test=test, verdict="crashed", detail=f"It did not run alone. {why}".strip())
                )
        loading = tuple(report.loading_edges), tuple(report.loading_reads)
        results |= {test: Isolated(witnessed, *loading) for test, witnessed in seen.items()}
    return results


def log_alone(
    suite: Suite, tests: Sequence[SuiteTest], settings: RunSettings, *, engine: str, seed: int = 0
) -> "dict[SuiteTest, CallLog]":
    """The call log of each of these tests, which are of one file, when it is the only one run.

    A test has none if it did not pass, if it passed the limit on calls, or if its backend keeps no logs.
    """
    logs: dict[SuiteTest, CallLog] = {}
    left = tuple(tests)
    while left:
        seen: list[WitnessedTest] = []
        report = SuiteReport(suite.nodes, seen.append)
        _run(suite, SuiteRequest(engine=engine, seed=seed, alone=left, logs_calls=True), settings, report)
        passed = {one.test for one in seen if one.verdict == "passed"}
        logs |= {test: log for test, log in report.call_logs.items() if test in passed}
        done = {one.test for one in seen}.intersection(left) or set(left)
        left = tuple(test for test in left if test not in done)
    return logs


def by_file(tests: Iterable[SuiteTest]) -> list[list[SuiteTest]]:
    """The tests of each file, in their order."""
    files: dict[str, list[SuiteTest]] = {}
    for test in tests:
        files.setdefault(test.file, []).append(test)
    return list(files.values())


def _run(suite: Suite, request: SuiteRequest, settings: RunSettings, report: SuiteReport) -> None:
    with pool.borrow(settings.limits, confine=settings.confine) as sandbox:
        suite.run(request, sandbox, report)
