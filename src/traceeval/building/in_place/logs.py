"""Takes the call logs of instances in place, by running their tests again."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from traceeval.backend import Skipped, Suite, SuiteTest
from traceeval.backend.registry import installed
from traceeval.backend.suites import LoggingRecorder
from traceeval.building.gate.gate import Rejection
from traceeval.building.gate.logs import NO_LOG, NOT_REPEATABLE, RUN_FAILED
from traceeval.building.in_place.gate import trials
from traceeval.building.in_place.projects import suite_again, with_suite_limits
from traceeval.call_log import CallLog
from traceeval.common.parallel import ordered_map
from traceeval.corpus.instance import Instance
from traceeval.corpus.record import InPlace
from traceeval.recording.running import by_file, log_alone
from traceeval.tracing.settings import RunSettings

Logs = dict[Instance, CallLog | Rejection]
ReadySuites = Mapping[tuple[str, str], Suite]
"""Suites that are set up already, by the paths of their stored project and facts."""

_NO_TEST_LOG = Rejection(RUN_FAILED, "Its test did not pass, or made more calls than --max-calls.", "a test")


def logs_in_place(
    root: Path,
    instances: Iterable[Instance],
    settings: RunSettings,
    jobs: int,
    *,
    compare: bool = True,
    ready: ReadySuites | None = None,
) -> Iterator[Logs]:
    """The logs of these instances of the corpus in `root`, in their own names, a test file at a time.

    With `compare`, a log must be the same in all the runs that the gate makes of a test.
    """
    settings = with_suite_limits(settings)
    suites: defaultdict[tuple[str, str, str], list[Instance]] = defaultdict(list)
    for instance in instances:
        suites[instance.language, _stored(instance).project, _stored(instance).suite].append(instance)
    for (language, project, facts), own in suites.items():
        recorder = installed().recorders.get(language)
        if not (isinstance(recorder, LoggingRecorder) and recorder.logs_calls):
            yield dict.fromkeys(own, Rejection(NO_LOG))
            continue
        with contextlib.ExitStack() as cleanup:
            suite: Suite | Skipped | None = (ready or {}).get((project, facts))
            if suite is None:
                suite, _ = cleanup.enter_context(suite_again(root, language, _stored(own[0]), settings))
            if isinstance(suite, Skipped):
                detail = f"Its suite cannot be set up: {suite.reason}. {suite.detail}".strip()
                yield dict.fromkeys(own, Rejection(RUN_FAILED, detail, "a suite was not set up"))
            else:
                yield from _of_suite(suite, own, trials(suite)[: None if compare else 1], settings, jobs)


def _of_suite(
    suite: Suite, instances: Sequence[Instance], runs: list[tuple[str, int]], settings: RunSettings, jobs: int
) -> Iterator[Logs]:
    of_test: defaultdict[SuiteTest, list[Instance]] = defaultdict(list)
    for instance in instances:
        assert instance.record is not None
        of_test[SuiteTest(instance.record.origin.test, instance.record.origin.file)].append(instance)

    def of_file(tests: list[SuiteTest]) -> Logs:
        found: dict[SuiteTest, CallLog | Rejection] = {}
        for engine, seed in runs:
            left = [test for test in tests if not isinstance(found.get(test), Rejection)]
            logs = log_alone(suite, left, settings, engine=engine, seed=seed)
            for test in left:
                if test not in logs:
                    found[test] = _NO_TEST_LOG
                elif found.setdefault(test, logs[test]) != logs[test]:
                    found[test] = Rejection(NOT_REPEATABLE)
        return {one: _in_names_of(one, found[test]) for test in tests for one in of_test[test]}

    return ordered_map(of_file, by_file(of_test), jobs)


def _in_names_of(instance: Instance, log: CallLog | Rejection) -> CallLog | Rejection:
    if isinstance(log, Rejection):
        return log
    names = _stored(instance).names
    return CallLog.of_columns([names.get(name, name) for name in log.names], log.nodes.copy(), log.parents)


def _stored(instance: Instance) -> InPlace:
    assert instance.record is not None
    assert instance.record.in_place is not None
    return instance.record.in_place
