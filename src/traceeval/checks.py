"""Checks that any backend can run on itself. docs/backends.md says how."""

import pickle
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from traceeval.backend import Candidate, HarnessGenerator, HarnessOptions, RunOptions, Skipped, Source, Tracer
from traceeval.backend.protocols import SplittableGenerator
from traceeval.backend.registry import installed
from traceeval.backend.sources import open_source
from traceeval.backend.turns import in_turns
from traceeval.building.gate import gate
from traceeval.common.languages import canonical_language
from traceeval.common.textfiles import StrPath
from traceeval.corpus.corpus import load
from traceeval.corpus.instance import Instance
from traceeval.errors import InputError, UnavailableError
from traceeval.program import Program
from traceeval.recording.checking import check_recorder
from traceeval.recording.running import SUITE_LIMITS
from traceeval.sandbox import Command, Execution, Fork, Limits, Outcome, Sandbox, Workspace, pool
from traceeval.tracing.settings import RunSettings
from traceeval.tracing.witness import witness, witness_in_full

__all__ = ["check_backend"]

_SECOND_ENGINE_SHARE = 0.9
_CANDIDATES_READ = 20
_TRIES = 3


class _WatchedSandbox(Sandbox):
    runs = 0

    def run(self, job: Command | Fork, workspace: Workspace, **options: Any) -> Execution:
        self.runs += 1
        return super().run(job, workspace, **options)


def check_backend(
    language: str,
    programs: StrPath,
    library: StrPath,
    *,
    limit: int | None = None,
    project: StrPath | None = None,
    environment: StrPath | None = None,
) -> list[str]:
    """What is wrong with an installed backend; an empty list if nothing is.

    `programs` is a corpus whose graphs you derived from the definition, and `library` a source with tests.
    `limit` checks only a seeded sample of the programs. With a `project`, whose tests must pass, the
    backend's `Recorder` and `Cutter` are checked too, in the `environment` given or in one that is set up.
    """
    registry, language = installed(), canonical_language(language)
    tracer = registry.tracer(language)
    registry.load_everything()
    corpus = load(programs).select(languages=language)
    cases = list(corpus if limit is None else corpus.sample(limit))
    problems = [f"The plug-in: {registry.problems[language]}"] if language in registry.problems else []
    sandbox = _WatchedSandbox()
    try:
        problems += _bad_programs(tracer, sandbox)
        for case in cases:
            problems += (f"{case.id}: {problem}" for problem in _one_program(tracer, case, sandbox))
        problems += _second_engine(tracer, cases, sandbox)
        problems += _call_logs(tracer, cases, sandbox)
    finally:
        sandbox.close()
    generators = [generator for generator in registry.generators if generator.language == language]
    if not generators:
        problems.append("It has no HarnessGenerator.")
    with open_source(library) as source:
        for generator in generators:
            problems += (
                f"Generator {generator.name}: {problem}" for problem in _generator(generator, source)
            )
    if project is not None:
        settings = RunSettings.of(None, SUITE_LIMITS, True, {language: environment} if environment else None)
        with open_source(project) as source:
            problems += (f"Recorder: {problem}" for problem in check_recorder(language, source, settings))
    return problems


def _bad_programs(tracer: Tracer, sandbox: Sandbox) -> Iterator[str]:
    try:
        tracer.entry(Program({}))
        yield "An empty program has an entry; raise InputError."
    except InputError:
        pass
    nonsense = Program({tracer.default_entry: b") ( } { \"'\n"})
    if witness(tracer, nonsense, RunOptions(engine=tracer.engines[0]), sandbox).ok:
        yield "A program that is nonsense counts as ok."


def _one_program(tracer: Tracer, case: Instance, sandbox: _WatchedSandbox) -> Iterator[str]:
    probe, runs_before = RunOptions(engine=tracer.engines[0]), sandbox.runs
    traced, seen = witness_in_full(tracer, case.program, probe, sandbox)
    if traced.graph is None:
        yield traced.describe()
        return
    if traced.graph != case.graph:
        yield f"the graph is wrong: {gate.difference(case.graph, traced.graph)}"
    if witness(tracer, case.program, probe, sandbox).graph != traced.graph:
        yield "a second run gives another graph."
    untraced = witness(tracer, case.program, RunOptions(engine=None), sandbox)
    if not untraced.ok or untraced.stdout != traced.stdout:
        yield "it does not do the same untraced."
    if sandbox.runs < runs_before + 3:
        yield "it was run outside the sandbox."
    if (index := seen.index) is None and (indexer := installed().indexers.get(tracer.language)):
        index = indexer.index(case.program)
    if index is None:
        yield "there is no index, so library code cannot be told from drivers."
        return
    names = {node.name for node in index.nodes}
    if missing := traced.graph.nodes - names:
        yield f"the index lacks {min(missing)}."
    if misplaced := [node.name for node in index.nodes if node.file not in case.program.files]:
        yield f"the index puts {misplaced[0]} in a file that the program does not have."
    if seen.node_files is not None and seen.node_files != gate.files_of_nodes(index):
        yield "the tracer and the index put nodes in different files."
    if baseline := installed().static_baselines.get(tracer.language):
        guessed = baseline.predict(case.program)
        if guessed != baseline.predict(case.program) or not guessed.nodes <= names:
            yield "the static baseline varies, or names what is no node."


def _second_engine(tracer: Tracer, cases: Sequence[Instance], sandbox: Sandbox) -> Iterator[str]:
    for engine in tracer.engines[1:2]:
        options = RunOptions(engine=engine)
        wrong = [
            case.id for case in cases if witness(tracer, case.program, options, sandbox).graph != case.graph
        ]
        if len(cases) - len(wrong) < _SECOND_ENGINE_SHARE * len(cases):
            yield f"{engine} gets under {_SECOND_ENGINE_SHARE:.0%} right; it misses {', '.join(wrong)}."


def _call_logs(tracer: Tracer, cases: Sequence[Instance], sandbox: Sandbox) -> Iterator[str]:
    """Checks a tracer's call logs, if it keeps any. `witness` compares each log with its run's graph."""
    probe, *second = (RunOptions(engine=engine, logs_calls=True) for engine in tracer.engines[:2])
    lengths: dict[str, int] = {}
    disputed = []
    for case in cases:
        try:
            traced = witness(tracer, case.program, probe, sandbox)
        except UnavailableError:
            if lengths:
                yield f"{case.id}: it has no call log, as other programs have."
            return
        if traced.calls is None or traced.graph is None:
            yield f"{case.id}: with a call log: {traced.describe()}"
            continue
        lengths[case.id] = len(traced.calls)
        if traced.graph != case.graph:
            changes = gate.difference(case.graph, traced.graph)
            yield f"{case.id}: with a call log, the graph is wrong: {changes}"
        # Threads may take their turns in another order, so the second engine has a few tries.
        others = (witness(tracer, case.program, options, sandbox).calls for options in second * _TRIES)
        if second and traced.calls not in others:
            disputed.append(case.id)
    if len(disputed) > (1 - _SECOND_ENGINE_SHARE) * len(cases):
        yield f"The engines' call logs differ for {', '.join(disputed)}."
    for case in islice((case for case in cases if lengths.get(case.id, 0) > 1), 1):
        with pool.borrow(Limits(calls=1), confine=True) as strict:
            if witness(tracer, case.program, probe, strict).outcome is not Outcome.TOO_MANY_CALLS:
                yield f"{case.id}: passing the limit on calls is not reported."


def _generator(generator: HarnessGenerator, source: Source) -> Iterator[str]:
    options = HarnessOptions(max_lines=generator.default_max_lines)
    generated, again = (list(islice(generator.generate(source, options), _CANDIDATES_READ)) for _ in range(2))
    if pickle.loads(pickle.dumps(generated)) != again:
        yield "the same source gives other programs the second time."
    if isinstance(generator, SplittableGenerator) and generated != _from_parts_read_alone(
        generator, source, options
    ):
        yield "its strands, each read alone, do not give what `generate` does."
    candidates = [one for one in generated if isinstance(one, Candidate)]
    originals = [source.read(path).splitlines() for path in source.paths]
    for candidate in candidates:
        for path in sorted(candidate.library_files):
            kept = candidate.program.files.get(path)
            if kept is None or not any(_is_cut_from(kept.splitlines(), lines) for lines in originals):
                yield f"{path} of {candidate.test} is not the library's own text."
    if not any(_passes(gate.Task(generator.language, one, RunSettings())) for one in candidates):
        yield "none of its programs passes the gate."


def _from_parts_read_alone(
    generator: SplittableGenerator, source: Source, options: HarnessOptions
) -> list[Candidate | Skipped]:
    def alone(number: int) -> Iterator[Candidate | Skipped]:
        yield from pickle.loads(pickle.dumps(generator)).strands(source, options)[number]

    count = len(generator.strands(source, options))
    return list(islice(in_turns(map(alone, range(count))), _CANDIDATES_READ))


def _is_cut_from(kept: list[bytes], original: list[bytes]) -> bool:
    remaining = iter(original)
    return all(line in remaining for line in kept if line.strip())


def _passes(task: gate.Task) -> bool:
    seen = gate.screen(task)
    return isinstance(seen, gate.Screened) and isinstance(gate.confirm((task, seen)), gate.Confirmed)
