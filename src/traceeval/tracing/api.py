"""Traces one program or many, for the public functions `trace` and `trace_many`."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import cast

from traceeval.backend import RunOptions
from traceeval.backend.registry import installed
from traceeval.common.languages import DEFAULT_SOURCE_LANGUAGE, canonical_language
from traceeval.common.parallel import ordered_map
from traceeval.common.textfiles import StrPath
from traceeval.errors import InputError, TraceEvalError, UnavailableError
from traceeval.program import Program
from traceeval.sandbox import Limits, Outcome, pool
from traceeval.source.folder import read_program
from traceeval.tracing.detect import tracer_for
from traceeval.tracing.result import OkTrace, Trace, TraceError
from traceeval.tracing.settings import RunSettings
from traceeval.tracing.witness import witness


def trace(
    program: StrPath | Program | None = None,
    *,
    source: str | None = None,
    files: Mapping[str, str | bytes] | None = None,
    language: str | None = None,
    engine: str | None = None,
    timeout: float | None = None,
    limits: Limits | None = None,
    confine: bool = True,
    environments: Mapping[str, StrPath] | None = None,
    calls: bool = False,
) -> OkTrace:
    """Runs a private copy of a program and witnesses its call graph. Raises `TraceError` unless it is ok.

    Give a folder, or the text of one file as `source` (Python unless `language` says otherwise), or
    `files` from relative path to content. `timeout` overrides that of `limits`. `environments` says,
    by language, where your own packages are: `{"python": ".venv/bin/python"}`. With `calls`, the
    trace's `calls` lists every call in order.
    """
    if sum(given is not None for given in (program, source, files)) != 1:
        raise InputError("Give trace() exactly one of a folder, source= and files=.")
    if source is not None:
        language = canonical_language(language or DEFAULT_SOURCE_LANGUAGE)
        files = {installed().tracer(language).default_entry: source}
    if files is not None:
        program = Program({path: _as_bytes(content) for path, content in files.items()})
    assert program is not None
    settings = RunSettings.of(timeout, limits, confine, environments)
    result = trace_one(program, language, engine, settings, calls=calls)
    pool.tidy_idle()
    if not result.ok:
        raise TraceError(result)
    return cast(OkTrace, result)


def trace_many(
    programs: Iterable[StrPath | Program],
    *,
    jobs: int | None = None,
    language: str | None = None,
    engine: str | None = None,
    timeout: float | None = None,
    limits: Limits | None = None,
    confine: bool = True,
    environments: Mapping[str, StrPath] | None = None,
    executor: Executor | None = None,
    calls: bool = False,
) -> Iterator[Trace]:
    """Yields one `Trace` for each folder, in order. A failed program is a `Trace` that is not ok."""
    if isinstance(programs, str):
        raise InputError("trace_many() takes a list of folders; for one folder, use trace().")
    settings = RunSettings.of(timeout, limits, confine, environments)
    with pool.borrow(settings.limits, confine=confine):
        pass  # Where nothing can be confined, refuse the batch, not each program.
    work = partial(_trace_in_batch, language=language, engine=engine, settings=settings, calls=calls)
    return _then_tidy(ordered_map(work, programs, jobs, executor))


def trace_one(
    program: StrPath | Program,
    language: str | None,
    engine: str | None,
    settings: RunSettings,
    *,
    calls: bool = False,
) -> Trace:
    """Traces a folder or a program under given settings. One that fails gives a `Trace` that is not ok."""
    try:
        if not isinstance(program, Program):
            program = read_program(program)
        tracer = installed().tracer(canonical_language(language)) if language else tracer_for(program)
    except InputError as error:
        return Trace(outcome=Outcome.INVALID_PROGRAM, evidence=str(error))
    options = RunOptions(
        engine=engine or tracer.engines[0],
        environment=settings.environments.get(tracer.language),
        logs_calls=calls,
    )
    with pool.borrow(settings.limits, confine=settings.confine) as sandbox:
        return witness(tracer, program, options, sandbox)


def _trace_in_batch(
    program: StrPath | Program, language: str | None, engine: str | None, settings: RunSettings, calls: bool
) -> Trace:
    try:
        return trace_one(program, language, engine, settings, calls=calls)
    except (InputError, UnavailableError) as error:
        return Trace(outcome=Outcome.INVALID_PROGRAM, evidence=str(error))
    except Exception as error:
        cause = str(error) if isinstance(error, TraceEvalError) else repr(error)
        return Trace(outcome=Outcome.TRACER_ERROR, evidence=cause)


def _then_tidy(traces: Iterator[Trace]) -> Iterator[Trace]:
    try:
        yield from traces
    finally:
        pool.close_idle(keep=1)


def _as_bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content
