"""`vary`: renamed copies, to expose memorization, and twins, to expose guessing from structure."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

import attrs

from traceeval.backend import Candidate, Rewriter
from traceeval.backend.registry import installed
from traceeval.building import gate, reasons
from traceeval.building.gate import Rejection, Screened, Task
from traceeval.building.journal import Journal
from traceeval.building.storing import Provenance, instance_files
from traceeval.building.workers import Workers
from traceeval.corpus.corpus import Corpus
from traceeval.corpus.instance import Instance
from traceeval.corpus.layout import VARIANT_MARK, VARIANTS
from traceeval.corpus.record import InstanceRecord, Variant, VariantKind
from traceeval.corpus.writer import short_hash, writing
from traceeval.errors import InputError, TraceEvalError, UnavailableError
from traceeval.graph import CallGraph
from traceeval.index import ProgramIndex
from traceeval.program import Program
from traceeval.progress import progress
from traceeval.tracing.settings import RunSettings

MADE = "made"
GRAPH_CHANGED = "renaming changes the graph"
GRAPH_UNCHANGED = "no other input changes the library's edges"
NOTHING_TO_VARY = "nothing could be rewritten"
_MOST_TRIES = 8


@attrs.frozen
class _Job:
    kind: VariantKind
    id: str
    record: InstanceRecord
    program: Program
    graph: CallGraph
    index: ProgramIndex
    settings: RunSettings

    @property
    def folder(self) -> str:
        return f"{VARIANTS}/{self.record.language}/{self.id}{VARIANT_MARK}{self.kind}"


def add_variants(
    corpus: Corpus, kinds: Iterable[VariantKind], settings: RunSettings, workers: Workers
) -> dict[VariantKind, Counter[str]]:
    """For each kind, how many instances have one, under `MADE`, and why the others do not."""
    for language in corpus.languages:
        installed().tracer(language).runtime(settings.environments.get(language))
        if language not in installed().rewriters or language not in installed().indexers:
            raise UnavailableError(f"The {language} backend makes no variants; leave it out with --language.")
    counts: dict[VariantKind, Counter[str]] = {kind: Counter() for kind in kinds}
    with writing(corpus.layout.root) as writer:
        journal = Journal(writer.work / "variants.jsonl")

        def unmade() -> Iterator[_Job]:
            for instance in progress(corpus, "vary"):
                if instance.in_place:
                    for kind in counts:
                        counts[kind]["an excerpt does not run alone, so a copy cannot be checked"] += 1
                    continue
                for job in (_job(instance, kind, settings) for kind in counts):
                    if (writer.root / job.folder).exists():
                        counts[job.kind][MADE] += 1
                    elif reason := journal.recall(short_hash(job.folder, settings)):
                        counts[job.kind][reason] += 1
                    else:
                        yield job

        for kind, folder, result in workers.map(_vary, unmade()):
            if isinstance(result, Rejection):
                if not result.doubt:
                    journal.note(short_hash(folder, settings), result.reason)
                counts[kind][result.reason] += 1
            else:
                writer.add_folder(folder, result)
                counts[kind][MADE] += 1
        journal.discard()
    return counts


def _job(instance: Instance, kind: VariantKind, settings: RunSettings) -> _Job:
    if instance.record is None or instance.index is None:
        raise InputError(f"{instance.key} was not built by traceeval, so it cannot be varied; use `build`.")
    return _Job(
        kind, instance.id, instance.record, instance.program, instance.graph, instance.index, settings
    )


def _vary(job: _Job) -> tuple[VariantKind, str, dict[str, bytes] | Rejection]:
    result: dict[str, bytes] | Rejection = Rejection(NOTHING_TO_VARY)
    try:
        for program, paths in islice(_copies(job, installed().rewriters[job.record.language]), _MOST_TRIES):
            attempt = _try(job, program, paths)
            if (
                not isinstance(result, Rejection)
                or result.reason != GRAPH_UNCHANGED
                or isinstance(attempt, dict)
            ):
                result = attempt
            if isinstance(result, dict):
                break
    except (TraceEvalError, OSError, MemoryError):
        raise
    except Exception as error:
        result = Rejection(reasons.BACKEND_ERROR, repr(error))
    return job.kind, job.folder, result


def _copies(job: _Job, rewriter: Rewriter) -> Iterator[tuple[Program, Mapping[str, str]]]:
    unmoved = {path: path for path in job.program.files}
    if job.kind == "renamed":
        for renamed in rewriter.rename(job.program):
            if renamed.program != job.program:
                yield renamed.program, {**unmoved, **renamed.paths}
        return
    drivers = frozenset(path for path, role in job.record.files.items() if role == "driver")
    for twin in rewriter.vary_inputs(job.program, drivers):
        changed = {path for path, _ in twin.files.items() ^ job.program.files.items()}
        if changed and changed <= drivers and twin.files.keys() == job.program.files.keys():
            yield twin, unmoved


def _try(job: _Job, program: Program, paths: Mapping[str, str]) -> dict[str, bytes] | Rejection:
    record = job.record
    roles = {paths[path]: role for path, role in record.files.items()}
    candidate = Candidate(
        program=program,
        library_files=frozenset(path for path, role in roles.items() if role == "library"),
        file=record.origin.file,
        test=record.origin.test,
        requirements=record.requirements,
    )
    task = Task(record.language, candidate, job.settings)
    if isinstance(seen := gate.screen(task), Rejection):
        return seen
    node_map: dict[str, str] = {}
    if job.kind == "renamed":
        node_map = _pair_nodes(job.index, installed().indexers[record.language].index(program), paths)
        if not node_map or {(node_map[a], node_map[b]) for a, b in job.graph.edges} != set(seen.edges):
            return Rejection(GRAPH_CHANGED)
    elif not _differs_in_library(job.graph, seen):
        return Rejection(GRAPH_UNCHANGED)
    if isinstance(confirmed := gate.confirm((task, seen)), Rejection):
        return confirmed
    harness = attrs.evolve(
        record.harness, model_written=tuple(paths[p] for p in record.harness.model_written)
    )
    provenance = Provenance(
        record.origin, record.licence, harness, roles, Variant(job.kind, job.id, node_map)
    )
    return instance_files(record.language, candidate, seen, confirmed, provenance)


def _differs_in_library(original: CallGraph, seen: Screened) -> bool:
    library = set(seen.library_nodes)
    return any(library.intersection(edge) for edge in original.edges.symmetric_difference(seen.edges))


def _pair_nodes(old: ProgramIndex, new: ProgramIndex, paths: Mapping[str, str]) -> dict[str, str]:
    """By their order within each file. Empty if the files do not have the same kinds of node."""
    pairs: dict[str, str] = {}
    for old_path, new_path in paths.items():
        before, after = (
            sorted((node for node in index.nodes if node.file == path), key=lambda node: node.kind)
            for index, path in ((old, old_path), (new, new_path))
        )
        if [node.kind for node in before] != [node.kind for node in after]:
            return {}
        pairs |= {one.name: other.name for one, other in zip(before, after, strict=True)}
    return dict(sorted(pairs.items()))
