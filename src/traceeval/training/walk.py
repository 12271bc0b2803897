"""Reasoning that needs no teacher: the calls in the order in which a new run makes them."""

import itertools
from collections.abc import Generator

from traceeval.backend import RunOptions
from traceeval.backend.registry import installed
from traceeval.building.gate.gate import SEEDS, Rejection
from traceeval.building.in_place.logs import logs_in_place
from traceeval.building.workers.workers import Workers
from traceeval.common.progress import progress
from traceeval.corpus.corpus import Corpus
from traceeval.corpus.instance import Instance
from traceeval.errors import TraceEvalError
from traceeval.models.reasoning import REASONING_MARK
from traceeval.program import Program
from traceeval.questions.kind import Gold, QuestionKind, Witnessed
from traceeval.sandbox import pool
from traceeval.tracing.result import Trace
from traceeval.tracing.settings import RunSettings
from traceeval.tracing.witness import witness

_Task = tuple[str, Program, RunOptions, RunSettings]


def walks(
    corpus: Corpus, kind: QuestionKind, settings: RunSettings, jobs: int | None
) -> Generator[tuple[Instance, str], None, None]:
    """Traces each program again, since instances do not store the order of calls."""
    for language in corpus.languages:
        installed().tracer(language).runtime(settings.environments.get(language))
    instances, ahead = itertools.tee(corpus)
    with Workers(jobs) as workers:
        of_tests = _walks_in_place(corpus, kind, settings, workers.jobs) if kind.has_items else {}
        traces = workers.map(_trace, (_task(instance, kind, settings) for instance in ahead))
        for instance, trace in zip(instances, progress(traces, "walk", total=len(corpus)), strict=True):
            if trace is None:
                yield instance, of_tests.get(instance.key) or _walk(instance, kind, Witnessed())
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
            yield instance, _walk(instance, kind, Witnessed(trace.edges, trace.calls))


def _walks_in_place(corpus: Corpus, kind: QuestionKind, settings: RunSettings, jobs: int) -> dict[str, str]:
    """Makes the walks of all instances in place, by key. Doing so beforehand sets each suite up only once."""
    tests, found = (one for one in corpus if one.in_place), {}
    for logs in logs_in_place(corpus.layout.root, tests, settings, jobs, compare=False):
        for instance, log in logs.items():
            if isinstance(log, Rejection):
                raise TraceEvalError(f"{instance.key} has no walk, as {log.reason}. {log.detail}".strip())
            found[instance.key] = _walk(instance, kind, Witnessed(log=log))
    return found


def _walk(instance: Instance, kind: QuestionKind, run: Witnessed) -> str:
    try:
        return narrate(kind, kind.gold_of(instance), run)
    except TraceEvalError as error:
        raise TraceEvalError(f"{instance.key} has no walk. {error}") from None


def narrate(kind: QuestionKind, gold: Gold, run: Witnessed) -> str:
    """The kind's reasoning, as a reply can hold it."""
    # A JavaScript key can be any text, even a mark that opens reasoning and so would hide the answer.
    return REASONING_MARK.sub(lambda mark: f"{mark[0][0]} {mark[0][1:]}", kind.walk(gold, run))


def _task(instance: Instance, kind: QuestionKind, settings: RunSettings) -> _Task | None:
    if instance.in_place:
        return None
    needs_packages = not instance.record or instance.record.requirements
    options = RunOptions(
        engine=installed().tracer(instance.language).engines[0],
        seed=SEEDS[0],
        logs_calls=kind.has_items,
        environment=settings.environments.get(instance.language) if needs_packages else None,
    )
    return instance.language, instance.program, options, settings


def _trace(task: _Task | None) -> Trace | None:
    if task is None:
        return None
    language, program, options, settings = task
    with pool.borrow(settings.limits, confine=settings.confine) as sandbox:
        return witness(installed().tracer(language), program, options, sandbox)
