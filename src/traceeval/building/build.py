"""`build`: from sources to verified instances."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from pathlib import Path

from traceeval.backend import Source
from traceeval.backend.registry import installed
from traceeval.building.options import BUILD_LIMITS, BuildOptions
from traceeval.building.source_build import SourceBuild, hash_source
from traceeval.building.summary import BuildSummary
from traceeval.building.workers import Workers
from traceeval.corpus.corpus import Corpus, load
from traceeval.corpus.writer import Writer, writing
from traceeval.errors import InputError, TraceEvalError, UnavailableError
from traceeval.languages import KNOWN_BACKENDS, canonical_language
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
    """
    options = BuildOptions(
        limit=limit,
        max_lines=max_lines,
        languages=(languages,) if isinstance(languages, str) else tuple(languages),
        repository=repository,
        settings=RunSettings.of(timeout, limits or BUILD_LIMITS, confine, environments),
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
        writer = None
        for spec in dict.fromkeys(specs):
            with contextlib.ExitStack() as fetched:
                try:
                    source = fetched.enter_context(open_source(spec))
                except TraceEvalError as error:
                    summary.failures.append(error)
                    continue
                # Only now, so that a mistyped source leaves no empty corpus behind.
                writer = writer or stack.enter_context(writing(output))
                build_source(source, writer, options, workers, summary)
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


def build_source(
    source: Source, writer: Writer, options: BuildOptions, workers: Workers, summary: BuildSummary
) -> None:
    registry = installed()
    languages = [canonical_language(language) for language in options.languages] or list(registry.tracers)
    source_hash = hash_source(source)
    built, failures = [], []
    for language in languages:
        before = writer.folders_added[language]
        try:
            if one := SourceBuild(source, source_hash, language, options).run(writer, workers):
                built.append(one)
        except UnavailableError as error:
            failures.append(error)
        summary.added += writer.folders_added[language] - before
    summary.sources += built
    summary.failures += failures
    lacking = [
        registry.missing(known.language)
        for known in KNOWN_BACKENDS
        if known.language not in registry.tracers and any(p.endswith(known.suffixes) for p in source.paths)
    ]
    if failures or any(one.ids for one in built):
        for error in lacking:
            note(f"Part of {source.origin.name} was not looked at. {error}")
    elif built:
        summary.failures.append(
            TraceEvalError(f"No program of {source.origin.name} was accepted; --log FILE gives the evidence.")
        )
    else:
        summary.failures.append(lacking[0] if lacking else _no_tests(source))


def _no_tests(source: Source) -> TraceEvalError:
    origin = source.origin
    fix = "give a folder that has some"
    if origin.kind not in ("folder", "git"):
        fix = f"try its repository, {origin.upstream}" if origin.upstream else "try its repository's git URL"
    return TraceEvalError(f"{origin.name} has no tests to make programs from; {fix}, or use --model.")
