"""`record`: runs a project's own tests in a private copy, and gives each one's call graph."""

import contextlib
import shutil
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import attrs
import filelock

from traceeval.backend import Skipped, Source, Suite, SuiteTest, WitnessedTest
from traceeval.backend.registry import installed
from traceeval.backend.sources import open_source
from traceeval.common.languages import KNOWN_BACKENDS, canonical_language
from traceeval.common.parallel import ordered_map
from traceeval.common.progress import progress
from traceeval.common.textfiles import StrPath
from traceeval.corpus.writer import short_hash
from traceeval.errors import InputError, TraceEvalError, UnavailableError
from traceeval.recording.log import SuiteLog
from traceeval.recording.merging import Merger
from traceeval.recording.recording import Recording
from traceeval.recording.running import SUITE_LIMITS, by_file, run_alone, run_together, suites_of
from traceeval.recording.selection import tests_pattern
from traceeval.recording.store import HEAD, UNFINISHED, write_recording
from traceeval.sandbox import Limits
from traceeval.source.copying import source_digest
from traceeval.tracing.settings import RunSettings
from traceeval.version import __version__


@attrs.frozen(kw_only=True)
class RecordOptions:
    """What the user chose for a recording."""

    isolate: bool = False
    pattern: str | None = None
    languages: tuple[str, ...] = ()
    command: str | None = None
    jobs: int | None = None
    settings: RunSettings


def record(
    source: StrPath,
    output: StrPath | None = None,
    *,
    isolate: bool = False,
    tests: str | Iterable[str] | None = None,
    languages: str | Iterable[str] = (),
    test_command: str | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    limits: Limits | None = None,
    confine: bool = True,
    environments: Mapping[str, StrPath] | None = None,
) -> Recording:
    """Runs a project's own test suite, and returns the call graph of each test and of them all.

    The arguments are those of `traceeval record`. A test that fails is recorded too. With an `output`
    folder the recording is stored, and one that was interrupted goes on.
    """
    options = RecordOptions(
        isolate=isolate,
        pattern=tests_pattern(tests),
        languages=(languages,) if isinstance(languages, str) else tuple(languages),
        command=test_command,
        jobs=jobs,
        settings=RunSettings.of(timeout, limits or SUITE_LIMITS, confine, environments),
    )
    return record_source(source, output, options)


def record_source(spec: StrPath, output: StrPath | None, options: RecordOptions) -> Recording:
    """Does the work of `record` once its options are gathered: runs each suite, and merges the results."""
    with open_source(spec) as source, _folder(output) as folder:
        source = _without(source, folder)
        merger, digest = Merger(), source_digest(source)
        for language in languages_to_record(options.languages, options.settings):
            try:
                with suites_of(source, language, options.settings, command=options.command) as suites:
                    for suite in suites:
                        if isinstance(suite, Skipped):
                            merger.problems.append(suite)
                        else:
                            _record_suite(language, suite, digest, folder / UNFINISHED, options, merger)
            except UnavailableError as error:
                if options.languages:
                    raise
                merger.problems.append(
                    Skipped(reason=f"{language} is unavailable", file="", detail=str(error))
                )
        recording = merger.recording(source.origin, is_isolated=options.isolate)
        if recording.tests:
            write_recording(recording, folder)
        shutil.rmtree(folder / UNFINISHED, ignore_errors=True)
        if not recording.tests:
            raise _nothing_ran(source, recording, options)
        return recording


def languages_to_record(chosen: Iterable[str], settings: RunSettings) -> list[str]:
    """Picks the languages that the user chose, else those with a given environment, else all possible."""
    return sorted(set(map(canonical_language, chosen)) or settings.environments or installed().recorders)


def log_name(suite: Suite, digest: str, settings: RunSettings, *choices: object) -> str:
    """Names the file of a suite's results. The name changes with anything that could change them."""
    return f"{short_hash(__version__, digest, suite.facts, settings, len(suite.nodes), choices)}.jsonl"


def _record_suite(
    language: str, suite: Suite, digest: str, logs: Path, options: RecordOptions, merger: Merger
) -> None:
    choices = (language, options.pattern, options.command)
    log = SuiteLog(logs / log_name(suite, digest, options.settings, *choices), suite.nodes)
    run_together(suite, options.pattern, options.settings, log)
    tests = log.tests
    if options.isolate:
        isolated = SuiteLog(logs / log_name(suite, digest, options.settings, *choices, "alone"), suite.nodes)
        _isolate(
            suite, [test for test, seen in tests.items() if seen.verdict != "skipped"], options, isolated
        )
        tests = tests | isolated.tests
    merger.problems += log.problems
    merger.add(language, suite, tests.values(), log.loading_edges)


def _isolate(suite: Suite, tests: list[SuiteTest], options: RecordOptions, log: SuiteLog) -> None:
    left, adding = [test for test in tests if test not in log.tests], threading.Lock()
    with progress(None, "isolate", total=len(left), unit="test") as bar:

        def add(witnessed: WitnessedTest) -> None:
            with adding:
                log.add(witnessed)
                bar.update()

        def run(of_one_file: list[SuiteTest]) -> None:
            run_alone(suite, of_one_file, options.settings, engine=suite.engines[0], on_test=add)

        list(ordered_map(run, by_file(left), options.jobs))


@contextlib.contextmanager
def _folder(output: StrPath | None) -> Iterator[Path]:
    """The folder to write to, held by this process alone."""
    if output is None:
        with tempfile.TemporaryDirectory(prefix="traceeval-recording-") as scratch:
            yield Path(scratch)
        return
    folder = Path(output).expanduser()
    is_ours = (folder / HEAD).exists() or (folder / UNFINISHED).exists()
    if folder.exists() and not is_ours and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use, and is not a recording; give a new or empty folder.")
    (folder / UNFINISHED).mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(folder / UNFINISHED / "lock", blocking=False):
            yield folder
    except filelock.Timeout:
        raise TraceEvalError(f"Another traceeval is recording to {folder}; wait for it to finish.") from None


def _without(source: Source, folder: Path) -> Source:
    """A recording may be kept inside the project that it is of, and is no part of it."""
    root, inner = source.root.resolve(), folder.resolve()
    if not inner.is_relative_to(root):
        return source
    prefix = f"{inner.relative_to(root).as_posix()}/"
    return attrs.evolve(source, paths=tuple(path for path in source.paths if not path.startswith(prefix)))


def _nothing_ran(source: Source, recording: Recording, options: RecordOptions) -> TraceEvalError:
    name = source.origin.name
    if problem := next(iter(recording.problems), None):
        return TraceEvalError(
            f"No test of {name} ran. {problem.file or name}: {problem.reason}. {problem.detail}"
        )
    if recording.suites and options.pattern:
        return InputError(f"No test of {name} fits --tests; give part of a test's id, such as its file.")
    for known in KNOWN_BACKENDS:
        if known.language not in installed().tracers and any(
            p.endswith(known.suffixes) for p in source.paths
        ):
            return installed().missing(known.language)
    fix = "give a folder that has some" if source.origin.kind in ("folder", "git") else "try its repository"
    return TraceEvalError(f"{name} has no tests that traceeval can find; {fix}.")
