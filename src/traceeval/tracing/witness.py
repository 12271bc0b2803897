"""Turns what a tracer observed into a `Trace`, trusting neither it nor the program too far."""

import signal

from traceeval.backend import Observation, RunOptions, Tracer
from traceeval.errors import InputError, UnavailableError
from traceeval.graph import CallGraph
from traceeval.program import Program
from traceeval.sandbox import Limits, Outcome, Sandbox
from traceeval.tracing.result import Trace

_EVIDENCE_LINES = 12
_EVIDENCE_CHARACTERS = 2000


def witness(tracer: Tracer, program: Program, options: RunOptions, sandbox: Sandbox) -> Trace:
    """Runs a program once and judges the outcome. An untraced run has no graph even when it is `ok`."""
    return witness_in_full(tracer, program, options, sandbox)[0]


def witness_in_full(
    tracer: Tracer, program: Program, options: RunOptions, sandbox: Sandbox
) -> tuple[Trace, Observation]:
    """Runs a program as `witness` does, and also returns all that the tracer observed."""
    if options.engine is not None and options.engine not in tracer.engines:
        raise InputError(
            f"There is no engine {options.engine!r} for {tracer.language}; use {' or '.join(tracer.engines)}."
        )
    runtime = tracer.runtime(options.environment)
    try:
        tracer.entry(program)
    except InputError as error:
        invalid = Trace(outcome=Outcome.INVALID_PROGRAM, evidence=str(error), language=tracer.language)
        return invalid, Observation(execution=None)
    seen = tracer.run(program, options, sandbox)
    outcome, evidence = _judge(seen, sandbox.limits)
    graph = None
    if outcome is Outcome.OK and options.engine is not None:
        graph = CallGraph(seen.edges, seen.nodes, language=tracer.language, aliases=seen.aliases)
        if strangers := graph.nodes.difference(seen.nodes):
            outcome, graph = Outcome.TRACER_ERROR, None
            evidence = f"the tracer reported a call of {min(strangers)}, which is not in the source."
        elif options.logs_calls and (fault := _fault_of_log(seen, graph, tracer.language)):
            outcome, graph, evidence = Outcome.TRACER_ERROR, None, fault
    execution = seen.execution
    trace = Trace(
        outcome=outcome,
        evidence=evidence,
        graph=graph,
        edges=tuple(dict.fromkeys(seen.edges)) if graph else (),
        calls=seen.call_log if graph else None,
        stdout=execution.stdout if execution else "",
        stderr=execution.stderr if execution else "",
        exit_code=execution.exit_code if execution else None,
        started_process=seen.started_process or bool(execution and execution.started_process),
        language=tracer.language,
        engine=options.engine,
        runtime=runtime,
        confinement=execution.confinement if execution else sandbox.confinement,
    )
    return trace, seen


def _fault_of_log(seen: Observation, graph: CallGraph, language: str) -> str | None:
    if seen.call_log is None:
        raise UnavailableError(f"The {language} backend cannot log calls; it gives only the graph.")
    if not seen.call_log:
        return "its call log was damaged."
    if strangers := set(seen.call_log.names) - graph.nodes:
        return f"its call log has a call of {min(strangers)}, which is no node of its graph."
    if odd := seen.call_log.edges() ^ graph.edges:
        return f"its call log and its graph disagree about {' -> '.join(min(odd))}."
    return None


def _judge(seen: Observation, limits: Limits) -> tuple[Outcome, str]:
    execution, failure = seen.execution, seen.failure
    if execution is None:
        if failure is None:
            return Outcome.TRACER_ERROR, "the tracer did not run it, and gave no reason."
        return failure.outcome, failure.evidence
    if seen.call_log is not None and len(seen.call_log) > limits.calls:
        return Outcome.TOO_MANY_CALLS, f"it was stopped after {limits.calls:,}; --max-calls allows more."
    match execution.outcome:
        case Outcome.TIMEOUT:
            return Outcome.TIMEOUT, f"it was stopped after {limits.timeout:g} s; --timeout allows more."
        case Outcome.OUT_OF_MEMORY:
            return Outcome.OUT_OF_MEMORY, f"it passed {limits.memory_mib} MiB; --max-memory allows more."
        case Outcome.TOO_MUCH_OUTPUT if execution.exit_code == -signal.SIGXFSZ:
            return Outcome.TOO_MUCH_OUTPUT, f"a file passed {limits.file_mib} MiB; --max-file allows more."
        case Outcome.TOO_MUCH_OUTPUT:
            return Outcome.TOO_MUCH_OUTPUT, f"it printed {limits.output_mib} MiB; --max-output allows more."
        case Outcome.TRACER_ERROR:
            return Outcome.TRACER_ERROR, execution.stderr
        case Outcome.SIGNAL if failure is None or failure.outcome is Outcome.TRACER_ERROR:
            return Outcome.SIGNAL, f"{_signal_name(execution.exit_code)}.{_tail(execution.stderr)}"
    if failure is not None:
        return failure.outcome, failure.evidence
    if execution.outcome is Outcome.CRASH:
        return Outcome.CRASH, f"it exited with status {execution.exit_code}.{_tail(execution.stderr)}"
    return Outcome.OK, ""


def _signal_name(exit_code: int | None) -> str:
    number = -(exit_code or 0)
    return next((known.name for known in signal.Signals if known == number), f"signal {number}")


def _tail(stderr: str) -> str:
    lines = stderr.strip().splitlines()
    if len(lines) > _EVIDENCE_LINES:
        # Some runtimes put the message before the stack, and some after it.
        lines = [*lines[: _EVIDENCE_LINES // 2], "...", *lines[-_EVIDENCE_LINES // 2 :]]
    return "".join(f"\n{line[: _EVIDENCE_CHARACTERS // 4]}" for line in lines)[:_EVIDENCE_CHARACTERS]
