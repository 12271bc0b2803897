"""Reasoning that needs no teacher: the calls in the order in which a new run makes them."""

import itertools
from collections.abc import Generator, Sequence

import networkx

from traceeval.backend import RunOptions
from traceeval.backend.registry import installed
from traceeval.building.gate import SEEDS
from traceeval.building.workers import Workers
from traceeval.corpus.corpus import Corpus
from traceeval.corpus.instance import Instance
from traceeval.errors import TraceEvalError
from traceeval.graph import CallGraph, Edge
from traceeval.models.reasoning import REASONING_MARK
from traceeval.program import Program
from traceeval.progress import progress
from traceeval.sandbox import pool
from traceeval.tracing.result import Trace
from traceeval.tracing.settings import RunSettings
from traceeval.tracing.witness import witness

_Task = tuple[str, Program, RunOptions, RunSettings]


def walks(
    corpus: Corpus, settings: RunSettings, jobs: int | None
) -> Generator[tuple[Instance, str], None, None]:
    """Traces each program again, since instances do not store the order of calls."""
    for language in corpus.languages:
        installed().tracer(language).runtime(settings.environments.get(language))
    instances, ahead = itertools.tee(corpus)
    with Workers(jobs) as workers:
        traces = workers.map(_trace, (_task(instance, settings) for instance in ahead))
        for instance, trace in zip(instances, progress(traces, "walk", total=len(corpus)), strict=True):
            if trace is None:
                yield instance, narrate(_from_the_test(instance.graph), "from the test downwards")
                continue
            if not trace.ok:
                raise TraceEvalError(
                    f"{instance.key} has no walk; `traceeval verify` lists all such. {trace.describe()}"
                )
            if set(trace.edges) != instance.graph.edges:
                raise TraceEvalError(
                    f"{instance.key} now makes other calls than its stored graph has, so a walk would "
                    "contradict the answer; `traceeval verify` shows which."
                )
            yield instance, narrate(trace.edges)


def narrate(edges: Sequence[Edge], order: str = "in the order in which each first happens") -> str:
    """Only what was witnessed: an edge is seen once, so nothing is said of returns or repeats."""
    if not edges:
        return "The run makes no call from one node to another."
    steps = (
        f"{number}. {caller} calls {'itself' if callee == caller else callee}"
        for number, (caller, callee) in enumerate(edges, 1)
    )
    text = "\n".join([f"The calls, {order}:", *steps])
    # A JavaScript key can be any text, even a mark that opens reasoning and so would hide the answer.
    return REASONING_MARK.sub(lambda mark: f"{mark[0][0]} {mark[0][1:]}", text)


def _from_the_test(graph: CallGraph) -> list[Edge]:
    """A recording has no order of calls, so each edge comes once its caller has been reached."""
    calls = graph.to_networkx()
    starts = sorted(calls, key=lambda node: calls.in_degree(node) > 0)
    return list(networkx.edge_dfs(calls, starts))


def _task(instance: Instance, settings: RunSettings) -> _Task | None:
    if instance.in_place:
        return None
    needs_packages = not instance.record or instance.record.requirements
    options = RunOptions(
        engine=installed().tracer(instance.language).engines[0],
        seed=SEEDS[0],
        environment=settings.environments.get(instance.language) if needs_packages else None,
    )
    return instance.language, instance.program, options, settings


def _trace(task: _Task | None) -> Trace | None:
    if task is None:
        return None
    language, program, options, settings = task
    with pool.borrow(settings.limits, confine=settings.confine) as sandbox:
        return witness(installed().tracer(language), program, options, sandbox)
