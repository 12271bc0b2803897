"""Runs the tests of instances in place again, in an environment set up from what the corpus stores."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import attrs

from traceeval.backend import Skipped, Suite, SuiteTest
from traceeval.building.gate.difference import Difference
from traceeval.building.in_place.projects import suite_again, with_suite_limits
from traceeval.common.parallel import ordered_map
from traceeval.corpus.instance import Instance
from traceeval.corpus.record import InPlace
from traceeval.errors import InputError
from traceeval.graph import CallGraph
from traceeval.recording.running import by_file, run_alone
from traceeval.tracing.settings import RunSettings


@attrs.frozen
class _Label:
    key: str
    test: SuiteTest
    gold: CallGraph
    names: dict[str, str]


def verify_in_place(
    root: Path, instances: Iterable[Instance], engine: str | None, settings: RunSettings, jobs: int, seed: int
) -> Iterator[Difference | None]:
    """One result for each instance of the corpus in `root`: None where its label holds."""
    settings = with_suite_limits(settings)
    suites: defaultdict[tuple[str, str, str], list[_Label]] = defaultdict(list)
    for instance in instances:
        assert instance.record is not None
        stored = instance.record.in_place
        assert stored is not None
        test = SuiteTest(instance.record.origin.test, instance.record.origin.file)
        try:
            label = _Label(instance.key, test, instance.graph, stored.names)
        except InputError as error:
            yield Difference(instance=instance.key, problem=str(error))
            continue
        suites[instance.language, stored.project, stored.suite].append(label)
    for (language, project, facts), labels in suites.items():
        with suite_again(root, language, InPlace(project=project, suite=facts), settings) as (
            suite,
            stored_suite,
        ):
            if isinstance(suite, Skipped):
                problem = f"Its suite cannot be set up: {suite.reason}. {suite.detail}".strip()
                yield from (Difference(instance=label.key, problem=problem) for label in labels)
                continue
            was, now = stored_suite.facts.runtime, suite.facts.runtime
            advice = "" if was == now else f" It was built on {was}, and this is {now}."
            yield from _compare(suite, labels, engine, settings, jobs, seed, advice)


def _compare(
    suite: Suite,
    labels: list[_Label],
    engine: str | None,
    settings: RunSettings,
    jobs: int,
    seed: int,
    advice: str,
) -> Iterator[Difference | None]:
    if engine not in (None, *suite.engines):
        raise InputError(
            f"There is no engine {engine!r} for tests in place; use {' or '.join(suite.engines)}."
        )
    of_test: defaultdict[SuiteTest, list[_Label]] = defaultdict(list)
    for label in labels:
        of_test[label.test].append(label)
    chosen = engine or suite.engines[0]
    for results in ordered_map(
        lambda tests: run_alone(suite, tests, settings, engine=chosen, seed=seed), by_file(of_test), jobs
    ):
        for test, isolated in results.items():
            seen = isolated.witnessed
            if seen.edges is None:
                raise InputError(f"The engine {chosen} cannot tell who called whom; use {suite.engines[0]}.")
            for label in of_test[test]:
                if seen.verdict != "passed":
                    problem = f"Its test did not pass ({seen.verdict}). {seen.detail}{advice}"
                    yield Difference(instance=label.key, problem=problem)
                    continue
                edges = {(label.names.get(a, a), label.names.get(b, b)) for a, b in seen.edges}
                yield Difference.of_edges(label.key, label.gold.edges, edges, advice.strip())
