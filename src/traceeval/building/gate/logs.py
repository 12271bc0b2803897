"""Takes a program's call log, and keeps it only if it is the same in every run."""

from traceeval.backend import Observation, Program, RunOptions
from traceeval.backend.conditions import FEWEST_SEEDS
from traceeval.backend.registry import installed
from traceeval.building.gate import machine
from traceeval.building.gate.gate import Rejection
from traceeval.call_log import CallLog
from traceeval.sandbox import Outcome, pool
from traceeval.tracing.result import Trace
from traceeval.tracing.settings import RunSettings
from traceeval.tracing.witness import witness_in_full

NOT_REPEATABLE = "its calls are not the same in every run"
NO_LOG = "its backend cannot log its calls"
RUN_FAILED = "its run failed"
_MOST_FOR_SECOND_ENGINE = 20_000


def steady_log(
    language: str, program: Program, settings: RunSettings, environment: str | None, length: int | None
) -> CallLog | Rejection:
    """The log, if it is the same under all the seeds that the gate would use, and under both engines.

    The second engine is spared a log that is too long for it. Where the gate has compared the probe's logs
    already, `length` is what it found, and they are not compared again.
    """
    engines = installed().tracer(language).engines

    def run(engine: str, seed: int) -> tuple[Trace, Observation]:
        options = RunOptions(engine=engine, seed=seed, environment=environment, logs_calls=True)
        with pool.borrow(settings.limits, confine=settings.confine) as sandbox:
            return witness_in_full(installed().tracer(language), program, options, sandbox)

    first, seen = run(engines[0], 1)
    if first.calls is None:
        return _failure(first)
    if length not in (None, len(first.calls)):
        return Rejection(NOT_REPEATABLE)
    second = engines[:2][-1] if len(first.calls) <= _MOST_FOR_SECOND_ENGINE else engines[0]
    seeds = range(2, max(seen.seeds, FEWEST_SEEDS)) if length is None else ()
    for engine, seed in [*((engines[0], seed) for seed in seeds), (second, 0)]:
        later, _ = run(engine, seed)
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
