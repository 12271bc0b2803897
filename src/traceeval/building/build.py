"""Turns sources into verified instances, for the `build` command and function."""

import contextlib
import os
import threading
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from datetime import date
from pathlib import Path

from traceeval.backend.registry import installed
from traceeval.backend.sources import open_source
from traceeval.building.options import BUILD_LIMITS, DEFAULT_REPAIRS, BuildOptions
from traceeval.building.source_build import SourceBuild
from traceeval.building.summary import BuildSummary
from traceeval.building.workers.side_by_side import WaitForEarlierVersions, side_by_side
from traceeval.building.workers.workers import Workers
from traceeval.common.progress import note
from traceeval.common.textfiles import StrPath
from traceeval.corpus.corpus import Corpus, load
from traceeval.corpus.layout import STATE
from traceeval.corpus.writer import Writer, writing
from traceeval.errors import InputError, TraceEvalError
from traceeval.models import Asker, Budget, ModelLike, ReplyStore, Settings, open_model
from traceeval.recording.running import SUITE_LIMITS
from traceeval.recording.selection import tests_pattern
from traceeval.sandbox import Limits, confinement
from traceeval.source.history import with_changes
from traceeval.tracing.settings import RunSettings


def build(
    source: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    in_place: bool = False,
    tests: str | Iterable[str] | None = None,
    test_command: str | None = None,
    limit: int | None = None,
    max_lines: int | None = None,
    min_edges: int | None = None,
    min_calls: int | None = None,
    since: date | str | None = None,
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
        in_place=in_place,
        tests=tests_pattern(tests),
        test_command=test_command,
        limit=limit,
        max_lines=max_lines,
        min_edges=min_edges,
        min_calls=min_calls,
        since=since,
        languages=(languages,) if isinstance(languages, str) else tuple(languages),
        repository=repository,
        settings=RunSettings.of(
            timeout, limits or (SUITE_LIMITS if in_place else BUILD_LIMITS), confine, environments
        ),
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
    """Builds several sources into one corpus. A source that fails is noted in the summary, and the rest go
    on.
    """
    if options.settings.confine:
        confinement.available()
    if options.log:
        options.log.touch()
    summary = BuildSummary()
    distinct = list(dict.fromkeys(specs))
    with contextlib.ExitStack() as stack:
        site = _Site(output, options, workers, stack)
        # A model's budget is spent in the order of the sources.
        for built in side_by_side(site.build, distinct, workers, one_at_a_time=options.model is not None):
            summary.include(built)
    return summary


class _Site:
    """The corpus that sources are built into. It opens late, so a mistyped source leaves no empty corpus."""

    def __init__(
        self, output: StrPath, options: BuildOptions, workers: Workers, stack: contextlib.ExitStack
    ) -> None:
        self._output, self._options, self._workers, self._stack = output, options, workers, stack
        self._opened: tuple[Writer, Asker | None] | None = None
        self._opening = threading.Lock()

    def build(self, spec: StrPath, wait_for_earlier_versions: WaitForEarlierVersions) -> BuildSummary:
        with contextlib.ExitStack() as fetched:
            try:
                source = fetched.enter_context(open_source(spec))
                if since := self._options.since:
                    suffixes = tuple(
                        each for tracer in installed().tracers.values() for each in tracer.suffixes
                    )
                    source = with_changes(source, str(spec), since, suffixes)
            except TraceEvalError as error:
                return BuildSummary(failures=[error])
            wait_for_earlier_versions(source.origin.name)
            writer, asker = self._open()
            return SourceBuild(source, self._options, writer, self._workers, asker).run()

    def _open(self) -> tuple[Writer, Asker | None]:
        with self._opening:
            if self._opened is None:
                writer = self._stack.enter_context(writing(self._output))
                self._opened = writer, _asker(self._options, writer, self._stack)
            return self._opened


def raise_failures(summary: BuildSummary) -> None:
    """Raises the failures in a build's summary as one error. A build without any source is an error too."""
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
