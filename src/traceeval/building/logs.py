"""Takes a program's call log, and keeps it only if it is the same in every run."""

from traceeval.backend import Observation, Program, RunOptions
from traceeval.backend.conditions import FEWEST_SEEDS
from traceeval.backend.registry import installed
from traceeval.building import machine
from traceeval.building.gate import Rejection
from traceeval.call_log import CallLog
from traceeval.sandbox import Outcome, pool
from traceeval.tracing.result import Trace
from traceeval.tracing.settings import RunSettings
from traceeval.tracing.witness import witness_in_full

NOT_REPEATABLE = "its calls are not the same in every run"
RUN_FAILED = "its run failed"
_MOST_FOR_SECOND_ENGINE = 20_000


def steady_log(
    language: str, program: Program, settings: RunSettings, environment: str | None, length: int | None
) -> CallLog | Rejection:
    """The log, if it is the same under all the seeds that the gate would use.

    The last seed's run is the second engine's, unless the log is too long for that slow one. Where the
    gate has compared the logs already, `length` is what it found, and one run will do.
    """
    engines = installed().tracer(language).engines

    def run(engine: str, seed: int) -> tuple[Trace, Observation]:
        options = RunOptions(engine=engine, seed=seed, environment=environment, logs_calls=True)
        with pool.borrow(settings.limits, confine=settings.confine) as sandbox:
            return witness_in_full(installed().tracer(language), program, options, sandbox)

    first, seen = run(engines[0], 0)
    if first.calls is None:
        return _failure(first)
    if length is not None:
        return first.calls if len(first.calls) == length else Rejection(NOT_REPEATABLE)
    last = max(seen.seeds, FEWEST_SEEDS) - 1
    second = engines[:2][-1] if len(first.calls) <= _MOST_FOR_SECOND_ENGINE else engines[0]
    for seed in range(1, last + 1):
        later, _ = run(second if seed == last else engines[0], seed)
        if later.calls is None:
            return _failure(later)
        if later.calls != first.calls:
            return Rejection(NOT_REPEATABLE)
    return first.calls


def _failure(trace: Trace) -> Rejection:
    """A program that has passed the gate may well run the next time, so its failure is in doubt."""
    machine.require_room()
    is_final = trace.outcome is Outcome.TOO_MANY_CALLS
    return Rejection(RUN_FAILED, trace.describe(), "" if is_final else trace.outcome.value)
