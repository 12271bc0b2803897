"""Decides whether a program may become an instance. It is the one gate for every language and generator.

It has two steps, so that a duplicate costs only one run.

`screen` and `confirm` take and return plain values, so they can run in any process on any machine.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TypeVar

import attrs

from traceeval.backend import Candidate, Observation, Program, RunOptions, Tracer
from traceeval.backend.conditions import FEWEST_SEEDS
from traceeval.backend.registry import installed
from traceeval.building.gate import machine, reasons
from traceeval.building.workers.readiness import Needs, shortfall
from traceeval.corpus.record import Witness
from traceeval.corpus.writer import short_hash
from traceeval.errors import TraceEvalError, UnavailableError
from traceeval.graph import CallGraph, Edge
from traceeval.index import ProgramIndex
from traceeval.sandbox import Limits, Outcome, Sandbox, pool
from traceeval.tracing.result import Trace
from traceeval.tracing.settings import RunSettings
from traceeval.tracing.witness import witness_in_full

SEEDS = tuple(range(FEWEST_SEEDS))
_SECOND_ENGINE_PATIENCE = 3
_MAY_COME_OF_A_LOG = (
    Outcome.TOO_MANY_CALLS,
    Outcome.TRACER_ERROR,
    Outcome.TIMEOUT,
    Outcome.OUT_OF_MEMORY,
    Outcome.TOO_MUCH_OUTPUT,
)
_OF_THE_GRAPH_ALONE = (
    reasons.TOO_FEW_EDGES,
    reasons.NO_EDGE_FROM_LIBRARY,
    reasons.UNDER_MIN_EDGES,
    reasons.UNDER_MIN_CALLS,
)


@attrs.frozen
class Least:
    """The fewest edges and calls that the user accepts in a program."""

    edges: int = 0
    calls: int = 0


@attrs.frozen
class Task:
    """One candidate, with all that a worker needs to check it."""

    language: str
    candidate: Candidate
    settings: RunSettings
    needs: Needs | None = None
    """Checked with every task, since a worker may join a cluster at any time."""
    least: Least = Least()
    requires_log: bool = False
    """Whether the second engine must log its calls too, and a run that cannot log them is a failure."""


@attrs.frozen
class Rejection:
    """Why a candidate was turned away: a reason that is counted, and the evidence for it."""

    reason: str
    detail: str = ""
    doubt: str = ""
    """Why the machine, and not the program, may be to blame. Such a verdict is never remembered."""
    timed_out: bool = False
    """Whether a run was stopped by the clock, so that a faster machine might have another verdict."""


@attrs.frozen
class Scouted:
    """What a driver did against the whole library. It guides the cut, and is never a label."""

    edges: tuple[Edge, ...]


@attrs.frozen
class Screened:
    """The graph that a candidate's first traced run gave, which the later runs must repeat."""

    nodes: tuple[str, ...]
    edges: tuple[Edge, ...]
    library_nodes: tuple[str, ...]
    seeds: int = FEWEST_SEEDS

    @property
    def graph(self) -> CallGraph:
        return CallGraph(self.edges, self.nodes)


@attrs.frozen
class Confirmed:
    """What the gate adds for a candidate that passed: the runs that agreed, its index and the baseline's
    guess.
    """

    witnesses: tuple[Witness, ...]
    index: ProgramIndex
    baseline: tuple[Edge, ...] | None
    log_lengths: tuple[int, ...] = ()
    """The length of each different call log that the logged runs had. Empty unless all kept one."""


Passed = TypeVar("Passed", Scouted, Screened, Confirmed)


class RejectedError(Exception):
    """Ends the checks of a program or test that is turned away."""

    def __init__(self, reason: str, detail: str = "", trace: Trace | None = None) -> None:
        self.reason, self.detail, self.trace = reason, detail, trace


def library_signature(edges: Iterable[Edge], library: Collection[str]) -> str:
    """Hashes the edges that touch library code, to find programs that are duplicates.

    All the driver's nodes count as one, since a different test name makes nothing new.
    """
    touching = {
        (caller if caller in library else "", callee if callee in library else "") for caller, callee in edges
    }
    return short_hash(sorted(touching - {("", "")}))


def scout(task: Task) -> Scouted | Rejection:
    """Traces a candidate once against its whole library, to learn what the cut must keep."""
    return _verdict(task, lambda: _scout(task))


def screen(task: Task) -> Screened | Rejection:
    """Takes the gate's first step: one traced run, and the checks that need no more than that."""
    return _verdict(task, lambda: _screen(task))


def confirm(screened_task: tuple[Task, Screened]) -> Confirmed | Rejection:
    """Takes the gate's second step: runs under other seeds, untraced and under the second engine.

    It stops at the first run that fails or gives another graph.
    """
    return _verdict(screened_task[0], lambda: _confirm(*screened_task))


def _verdict(task: Task, step: Callable[[], Passed], *, is_retry: bool = False) -> Passed | Rejection:
    try:
        return step()
    except RejectedError as error:
        return _rejection(task, error.reason, error.detail, error.trace)
    except (TraceEvalError, OSError, MemoryError):
        raise
    except Exception as error:
        # A fault that does not repeat says nothing of the program, and must not change the corpus.
        if is_retry:
            return _rejection(task, reasons.BACKEND_ERROR, repr(error), None)
        return _verdict(task, step, is_retry=True)


def _rejection(task: Task, reason: str, detail: str, trace: Trace | None) -> Rejection:
    if reason in _OF_THE_GRAPH_ALONE:
        return Rejection(reason, detail)
    return rejection_of_run(reason, detail, task.settings.limits, trace)


def rejection_of_run(reason: str, detail: str, limits: Limits, trace: Trace | None) -> Rejection:
    """Turns a program away, and says what part the machine may have had in that."""
    machine.require_room()
    timed_out = trace is not None and trace.outcome is Outcome.TIMEOUT
    return Rejection(reason, detail, machine.doubt(limits, trace), timed_out)


def _scout(task: Task) -> Scouted:
    tracer = installed().tracer(task.language)
    return Scouted(tuple(sorted(_run(task, tracer, tracer.engines[0], SEEDS[0])[0].edges)))


def _screen(task: Task) -> Screened:
    tracer = installed().tracer(task.language)
    trace, seen = _run(task, tracer, tracer.engines[0], SEEDS[0])
    assert trace.graph is not None
    node_files = seen.node_files or files_of_nodes(seen.index or _index(task))
    library = _library_nodes(task, trace.graph, node_files)
    if reason := too_little(trace.graph.edges, library):
        raise RejectedError(reason)
    if len(trace.graph.edges) < task.least.edges:
        raise RejectedError(reasons.UNDER_MIN_EDGES)
    return Screened(
        tuple(sorted(trace.graph.nodes)), tuple(sorted(trace.graph.edges)), tuple(sorted(library)), seen.seeds
    )


def _confirm(task: Task, screened: Screened) -> Confirmed:
    tracer = installed().tracer(task.language)
    probe = tracer.engines[0]
    runs: list[tuple[str | None, int]] = [
        (probe, seed) for seed in range(1, max(screened.seeds, FEWEST_SEEDS))
    ]
    runs += [(None, SEEDS[0]), *((second, SEEDS[0]) for second in tracer.engines[1:2])]
    index = None
    logs: dict[str, int] | None = {}
    for engine, seed in runs:
        is_logged = engine == probe or (engine is not None and task.requires_log)
        trace, seen = _run(task, tracer, engine, seed, tries_log=is_logged and logs is not None)
        if is_logged and logs is not None:
            logs = None if trace.calls is None else logs | {trace.calls.digest(): len(trace.calls)}
        index = index or seen.index
        if trace.graph is not None and trace.graph != screened.graph:
            reason = reasons.UNSTABLE if engine == probe else reasons.ENGINES_DISAGREE
            raise RejectedError(reason, difference(screened.graph, trace.graph))
    index = index or _index(task)
    library = _library_nodes(task, screened.graph, files_of_nodes(index))
    if disputed := library.symmetric_difference(screened.library_nodes):
        raise RejectedError(reasons.NOT_INDEXED, min(disputed))
    witnesses = tuple(
        Witness(engine=engine, seed=seed, runtime=str(trace.runtime), confinement=str(trace.confinement))
        for engine, seed in [(probe, SEEDS[0]), *runs]
    )
    baseline = static_guess(task.language, task.candidate.program)
    return Confirmed(witnesses, index, baseline, tuple((logs or {}).values()))


def static_guess(language: str, program: Program) -> tuple[Edge, ...] | None:
    """Returns the edges that the static baseline predicts, or None if there is none or it fails twice.

    The instance is kept either way, since its label was witnessed. It just has no hardness.
    """
    if baseline := installed().static_baselines.get(language):
        for _ in range(2):
            try:
                return tuple(sorted(baseline.predict(program).edges))
            except (UnavailableError, OSError, MemoryError):
                raise
            except Exception:
                machine.require_room()
    return None


def difference(first: CallGraph, second: CallGraph) -> str:
    """Describes the first few ways in which two graphs differ: in their edges, or else in their nodes."""
    changes = [f"-{caller} -> {callee}" for caller, callee in sorted(first.edges - second.edges)]
    changes += [f"+{caller} -> {callee}" for caller, callee in sorted(second.edges - first.edges)]
    return "; ".join((changes or sorted(first.nodes ^ second.nodes))[:10])


def _run(
    task: Task, tracer: Tracer, engine: str | None, seed: int, *, tries_log: bool = False
) -> tuple[Trace, Observation]:
    if task.needs and (lack := shortfall(task.needs)):
        raise TraceEvalError(f"A worker cannot run {task.language}. {lack}")
    limits = task.settings.limits
    is_second_engine = engine not in (None, tracer.engines[0])
    if is_second_engine:
        limits = attrs.evolve(limits, timeout=limits.timeout * _SECOND_ENGINE_PATIENCE)
    # Only a program that records requirements may see the user's packages.
    environment = task.settings.environments.get(task.language) if task.candidate.requirements else None
    counts_calls = bool(task.least.calls) and (engine, seed) == (tracer.engines[0], SEEDS[0])
    options = RunOptions(
        engine=engine,
        seed=seed,
        environment=environment,
        is_scouting=task.candidate.is_whole,
        library_files=task.candidate.library_files if task.candidate.is_whole else frozenset(),
        counts_calls=counts_calls,
        logs_calls=tries_log and task.requires_log,
    )
    with pool.borrow(limits, confine=task.settings.confine) as sandbox:
        logged = (
            tries_log
            and not task.requires_log
            and _with_log(tracer, task.candidate.program, options, sandbox)
        )
        trace, seen = logged or witness_in_full(tracer, task.candidate.program, options, sandbox)
        if trace.outcome is Outcome.TRACER_ERROR and trace.exit_code is None:
            # A warm worker was killed from outside, which says nothing about the program.
            trace, seen = witness_in_full(tracer, task.candidate.program, options, sandbox)
    if trace.started_process:
        raise RejectedError(reasons.STARTS_PROCESS)
    if trace.ok and counts_calls:
        if seen.calls is None:
            raise UnavailableError(f"The {task.language} backend cannot count calls; leave out --min-calls.")
        if seen.calls < task.least.calls:
            raise RejectedError(reasons.UNDER_MIN_CALLS)
    if trace.ok:
        return trace, seen
    if engine is None:
        raise RejectedError(reasons.FAILS_UNTRACED, trace.describe(), trace)
    if is_second_engine:
        raise RejectedError(reasons.SECOND_ENGINE_FAILED, trace.describe(), trace)
    reason = reasons.OF_OUTCOME[trace.outcome] if seed == SEEDS[0] else reasons.UNSTABLE
    raise RejectedError(reason, trace.describe(), trace)


def _with_log(
    tracer: Tracer, program: Program, options: RunOptions, sandbox: Sandbox
) -> tuple[Trace, Observation] | None:
    """Runs a program with a call log. Returns None if the log may be why the run failed.

    The caller then runs it without, so that logging never causes a rejection.
    """
    try:
        trace, seen = witness_in_full(tracer, program, attrs.evolve(options, logs_calls=True), sandbox)
    except UnavailableError:
        return None
    return None if trace.outcome in _MAY_COME_OF_A_LOG else (trace, seen)


def _index(task: Task) -> ProgramIndex:
    if indexer := installed().indexers.get(task.language):
        return indexer.index(task.candidate.program)
    raise TraceEvalError(
        f"The {task.language} backend does not say which file each node is in, so library code cannot be "
        "told from drivers; it needs an Indexer, or an index in each Observation."
    )


def files_of_nodes(index: ProgramIndex) -> dict[str, str]:
    """Maps the name of each node to the file that defines it."""
    return {node.name: node.file for node in index.nodes}


def _library_nodes(task: Task, graph: CallGraph, node_files: Mapping[str, str]) -> set[str]:
    if strangers := graph.nodes.difference(node_files):
        raise RejectedError(reasons.NOT_INDEXED, min(strangers))
    return {node for node, file in node_files.items() if file in task.candidate.library_files}


def too_little(edges: Iterable[Edge], library: Collection[str]) -> str | None:
    """Why a graph shows too little of the library to be worth asking about, if it does."""
    touching = [edge for edge in edges if edge[0] != edge[1] and (edge[0] in library or edge[1] in library)]
    if len(touching) < 2:
        return reasons.TOO_FEW_EDGES
    return None if any(caller in library for caller, _ in touching) else reasons.NO_EDGE_FROM_LIBRARY
