"""The gate for tests in place: isolated runs that pass, and agree under other seeds and a second witness."""

from collections.abc import Sequence

from traceeval.backend import Suite, SuiteTest, WitnessedTest
from traceeval.building import reasons
from traceeval.building.gate import Rejection, difference
from traceeval.building.in_place.reasons import FAILS_ALONE, OF_INFLUENCE, OF_VERDICT
from traceeval.graph import CallGraph
from traceeval.parallel import ordered_map
from traceeval.recording.running import Isolated, run_alone
from traceeval.tracing.settings import RunSettings


def trials(suite: Suite) -> list[tuple[str, int]]:
    """The engine and seed of each run that a label needs. The first gives the label."""
    probe, second = suite.engines[0], suite.engines[:2][-1]
    return [(probe, 0), (second, 1), *((probe, seed) for seed in range(2, max(suite.facts.seeds, 3)))]


def confirm_alone(
    suite: Suite, tests: Sequence[SuiteTest], settings: RunSettings, jobs: int
) -> dict[SuiteTest, Isolated | Rejection]:
    """Gives each of these tests, which are of one file, its label or the reason why it has none."""
    (probe, seed), *others = trials(suite)
    first = run_alone(suite, tests, settings, engine=probe, seed=seed)
    verdicts = {test: _objection(first[test].witnessed) or first[test] for test in tests}

    def again(trial: tuple[str, int]) -> dict[SuiteTest, Isolated]:
        # In another order too, which shows up a test that hangs on a file that an earlier one wrote.
        left = [test for test in tests if not isinstance(verdicts[test], Rejection)]
        return run_alone(suite, left[:: -1 if trial[1] % 2 else 1], settings, engine=trial[0], seed=trial[1])

    disagreements = {}
    for (engine, _), results in zip(others, ordered_map(again, others, jobs), strict=True):
        for test, later in results.items():
            found = _disagreement(first[test].witnessed, later.witnessed, is_probe=engine == probe)
            # If the probe differs from itself, the second witness is not to blame.
            if found and (test not in disagreements or engine == probe):
                disagreements[test] = found
    return verdicts | disagreements


def _objection(seen: WitnessedTest) -> Rejection | None:
    if seen.verdict in ("timeout", "untraced"):
        return Rejection(OF_VERDICT[seen.verdict], seen.detail)
    if seen.verdict != "passed":
        return Rejection(FAILS_ALONE, seen.detail)
    return Rejection(OF_INFLUENCE[seen.influences[0]]) if seen.influences else None


def _disagreement(first: WitnessedTest, later: WitnessedTest, *, is_probe: bool) -> Rejection | None:
    if later.verdict != "passed":
        return Rejection(reasons.UNSTABLE if is_probe else reasons.SECOND_ENGINE_FAILED, later.detail)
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
    # Top-level code is a caller only, so a witness of starts may or may not list it.
    optional = {caller for caller, _ in expected.edges} - callees
    return "; ".join(sorted((expected.nodes ^ set(seen.entered)) - optional)[:10])
