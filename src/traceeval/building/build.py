"""`build`: from sources to verified instances."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from pathlib import Path

from traceeval.building.options import BUILD_LIMITS, DEFAULT_REPAIRS, BuildOptions
from traceeval.building.source_build import SourceBuild
from traceeval.building.summary import BuildSummary
from traceeval.building.workers import Workers
from traceeval.corpus.corpus import Corpus, load
from traceeval.corpus.layout import STATE
from traceeval.corpus.writer import Writer, writing
from traceeval.errors import InputError, TraceEvalError
from traceeval.models import Asker, Budget, ModelLike, ReplyStore, Settings, open_model
from traceeval.progress import note
from traceeval.sandbox import Limits, confinement
from traceeval.source.opening import open_source
from traceeval.textfiles import StrPath
from traceeval.tracing.settings import RunSettings


def build(
    source: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    limit: int | None = None,
    max_lines: int | None = None,
    languages: str | Iterable[str] = (),
    repository: str | None = None,
    model: ModelLike | None = None,
    model_name: str | None = None,
    base_url: str | None = None,
    repairs: int = DEFAULT_REPAIRS,
    request_budget: int | None = None,
    token_budget: int | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    timeout: float | None = None,
    limits: Limits | None = None,
    confine: bool = True,
    environments: Mapping[str, StrPath] | None = None,
    log: StrPath | None = None,
) -> Corpus:
    """Adds verified instances of one source or several to the corpus `output`, and returns that corpus.

    The arguments are those of `traceeval build`. If a source fails or gives nothing, the others are
    built all the same, and then its error is raised.
    A callable's replies are reused only under a `model_name`.
    """
    options = BuildOptions(
        limit=limit,
        max_lines=max_lines,
        languages=(languages,) if isinstance(languages, str) else tuple(languages),
        repository=repository,
        settings=RunSettings.of(timeout, limits or BUILD_LIMITS, confine, environments),
        model=None if model is None else open_model(model, Settings(base_url=base_url), name=model_name),
        repairs=repairs,
        budget=Budget(tokens=token_budget, requests=request_budget),
        log=Path(log) if log else None,
    )
    sources = [source] if isinstance(source, str | os.PathLike) else list(source)
    with Workers(jobs, executor) as workers:
        summary = build_sources(sources, output, options, workers)
    if summary.sources:
        note(str(summary))
    raise_failures(summary)
    return load(output)


def build_sources(
    specs: Iterable[StrPath], output: StrPath, options: BuildOptions, workers: Workers
) -> BuildSummary:
    if options.settings.confine:
        confinement.available()
    if options.log:
        options.log.touch()
    summary = BuildSummary()
    with contextlib.ExitStack() as stack:
        writer, asker = None, None
        for spec in dict.fromkeys(specs):
            with contextlib.ExitStack() as fetched:
                try:
                    source = fetched.enter_context(open_source(spec))
                except TraceEvalError as error:
                    summary.failures.append(error)
                    continue
                if writer is None:  # Only now, so that a mistyped source leaves no empty corpus behind.
                    writer = stack.enter_context(writing(output))
                    asker = _asker(options, writer, stack)
                summary.include(SourceBuild(source, options, writer, workers, asker).run())
    return summary


def raise_failures(summary: BuildSummary) -> None:
    if len(summary.failures) == 1 and not summary.accepted:
        raise summary.failures[0]
    if summary.failures:
        all_bad_input = all(failure.exit_status == InputError.exit_status for failure in summary.failures)
        kind = InputError if all_bad_input and not summary.accepted else TraceEvalError
        raise kind("\n".join(map(str, summary.failures)))
    if not summary.sources:
        raise InputError("No source was given; give a folder, a git URL or a package.")


def _asker(options: BuildOptions, writer: Writer, stack: contextlib.ExitStack) -> Asker | None:
    if options.model is None:
        return None
    stack.callback(options.model.close)
    store = stack.enter_context(ReplyStore(writer.root / STATE / "replies.jsonl"))
    return Asker(options.model, store, jobs=options.concurrent_requests, budget=options.budget)
