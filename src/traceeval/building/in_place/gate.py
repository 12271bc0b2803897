"""Decides whether a test in place may become an instance.

It must pass when run alone, and do the same under other seeds and a second engine.
"""

from collections.abc import Callable, Sequence

from traceeval.backend import Suite, SuiteTest, WitnessedTest
from traceeval.building.gate import reasons
from traceeval.building.gate.gate import Rejection, difference
from traceeval.building.in_place.reasons import FAILS_ALONE, OF_INFLUENCE, OF_VERDICT
from traceeval.common.parallel import ordered_map
from traceeval.graph import CallGraph
from traceeval.recording.running import Isolated, run_alone
from traceeval.tracing.settings import RunSettings

Screen = Callable[[Isolated], Rejection | None]


def trials(suite: Suite) -> list[tuple[str, int]]:
    """The engine and seed of each run that a label needs. The first gives the label."""
    probe, second = suite.engines[0], suite.engines[:2][-1]
    return [(probe, 0), (second, 1), *((probe, seed) for seed in range(2, max(suite.facts.seeds, 3)))]


def confirm_alone(
    suite: Suite, tests: Sequence[SuiteTest], screen: Screen, settings: RunSettings, jobs: int
) -> dict[SuiteTest, Isolated | Rejection]:
    """Gives each of these tests, which are of one file, its label or the reason why it has none.

    `screen` sees each test's first run, and spares the others by turning it away.
    """
    (probe, seed), *others = trials(suite)
    first = run_alone(suite, tests, settings, engine=probe, seed=seed)
    verdicts = {
        test: _objection(first[test].witnessed) or screen(first[test]) or first[test] for test in tests
    }

    def objections(trial: tuple[str, int], among: Sequence[SuiteTest]) -> dict[SuiteTest, Rejection]:
        # Odd seeds reverse the order, which exposes a test that depends on a file that another wrote.
        engine, seed = trial
        results = run_alone(suite, among[:: -1 if seed % 2 else 1], settings, engine=engine, seed=seed)
        found = {
            test: _disagreement(first[test].witnessed, later.witnessed, is_probe=engine == probe)
            for test, later in results.items()
        }
        rejected = {test: rejection for test, rejection in found.items() if rejection}
        # If the probe too differs under this seed, the second witness is not to blame.
        return rejected if engine == probe else rejected | objections((probe, seed), list(rejected))

    def of_those_left(trial: tuple[str, int]) -> dict[SuiteTest, Rejection]:
        return objections(trial, [test for test in tests if not isinstance(verdicts[test], Rejection)])

    for rejected in ordered_map(of_those_left, others, jobs):
        # The earliest trial's reason stands, so that it does not depend on how many ran at once.
        verdicts |= {test: why for test, why in rejected.items() if not isinstance(verdicts[test], Rejection)}
    return verdicts


def _objection(seen: WitnessedTest) -> Rejection | None:
    if seen.verdict in ("timeout", "untraced"):
        return Rejection(OF_VERDICT[seen.verdict], seen.detail, timed_out=seen.verdict == "timeout")
    if seen.verdict != "passed":
        return Rejection(FAILS_ALONE, seen.detail)
    return Rejection(OF_INFLUENCE[seen.influences[0]]) if seen.influences else None


def _disagreement(first: WitnessedTest, later: WitnessedTest, *, is_probe: bool) -> Rejection | None:
    if later.verdict != "passed":
        reason = reasons.UNSTABLE if is_probe else reasons.SECOND_ENGINE_FAILED
        return Rejection(reason, later.detail, timed_out=later.verdict == "timeout")
    if changes := changes_between(CallGraph(first.edges or (), first.entered), later):
        return Rejection(reasons.UNSTABLE if is_probe else reasons.ENGINES_DISAGREE, changes)
    if is_probe and (later.parameters, later.reads) != (first.parameters, first.reads):
        return Rejection(reasons.UNSTABLE, "Its parameters or data files differ.")
    return _objection(later)


def changes_between(expected: CallGraph, seen: WitnessedTest) -> str:
    """How a run differs from a graph whose nodes are those that ran. Empty if it does not."""
    if seen.edges is not None:
        return difference(expected, CallGraph(seen.edges, seen.entered))
    callees = {callee for _, callee in expected.edges}
    # Top-level code is never a callee, so an engine that sees only starts may or may not list it.
    optional = {caller for caller, _ in expected.edges} - callees
    return "; ".join(sorted((expected.nodes ^ set(seen.entered)) - optional)[:10])
