"""Makes the variants of instances, for the `vary` command.

A renamed copy exposes memorization, a twin exposes guessing from structure, and a ladder shows how long a run
a model can follow.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice

import attrs

from traceeval.backend import Candidate, LoopWriter, Rewriter
from traceeval.backend.registry import installed
from traceeval.building.gate import gate, reasons
from traceeval.building.gate.gate import Rejection, Screened, Task
from traceeval.building.gate.journal import Journal
from traceeval.building.gate.slow import SlowPrograms
from traceeval.building.ladders.asking import from_reply, ladder_request
from traceeval.building.ladders.climbing import Climb, from_own_driver, rungs_within
from traceeval.building.questions import add_items
from traceeval.building.storage.storing import Provenance, instance_files
from traceeval.building.workers.workers import Workers
from traceeval.common.progress import progress
from traceeval.common.textfiles.versions import read_stored
from traceeval.corpus.corpus import Corpus, load
from traceeval.corpus.instance import Instance
from traceeval.corpus.layout import STATE, VARIANTS, variant_id
from traceeval.corpus.record import FORMAT, InstanceRecord, Variant, VariantKind
from traceeval.corpus.writer import Writer, short_hash, writing
from traceeval.errors import InputError, TraceEvalError, UnavailableError
from traceeval.graph import CallGraph
from traceeval.index import ProgramIndex
from traceeval.models import Asker, Budget, Model, Reply, ReplyStore
from traceeval.program import Program
from traceeval.tracing.settings import RunSettings

MADE = "made"
GRAPH_CHANGED = "renaming changes the graph"
GRAPH_UNCHANGED = "no other input changes the library's edges"
NOTHING_TO_VARY = "nothing could be rewritten"
OTHER_RUNGS = "it has lower rungs that were made in another way (delete them)"
_MOST_TRIES = 8


_Folders = dict[str, dict[str, bytes]]
"""The files of new instances, by their folder in the corpus."""


@attrs.frozen
class _Job:
    kind: VariantKind
    id: str
    record: InstanceRecord
    program: Program
    graph: CallGraph
    index: ProgramIndex
    settings: RunSettings
    reply: Reply | None = None
    """For a ladder whose driver a model was asked for."""
    model: str = ""
    is_pinned: bool = False

    def folder(self, rung: int | None = None) -> str:
        return f"{VARIANTS}/{self.record.language}/{variant_id(self.id, self.kind, rung)}"

    @property
    def last_folder(self) -> str:
        """The one that is written last, and so says that the job is done."""
        return self.folder(rungs_within(self.settings.limits)[-1] if self.kind == "longer" else None)

    @property
    def key(self) -> str:
        return short_hash(self.kind, self.id)

    @property
    def climb(self) -> Climb:
        return Climb(self.id, self.record, self.program, self.graph.edges, self.settings, self.is_pinned)


def add_variants(
    corpus: Corpus,
    kinds: Iterable[VariantKind],
    settings: RunSettings,
    workers: Workers,
    model: Model | None = None,
    budget: Budget | None = None,
    slow: SlowPrograms | None = None,
) -> dict[VariantKind, Counter[str]]:
    """Makes the missing variants of these kinds for each instance of a corpus.

    Returns for each kind how many instances have one, under `MADE`, and why the others do not.

    A `model` is asked for the driver of each ladder that the instance's own driver does not give.
    Under a manifest, `slow` has the variants to pass over, and gets those that time out.
    """
    counts: dict[VariantKind, Counter[str]] = {kind: Counter() for kind in kinds}
    _check_backends(corpus, counts, settings, has_model=model is not None)
    with (
        writing(corpus.layout.root) as writer,
        progress(None, "vary", total=len(corpus) * len(counts), unit="variant") as bar,
    ):
        journal = Journal(writer.work / "variants.jsonl")
        for_the_model: list[tuple[str, str]] = []

        def count(kind: VariantKind, outcome: str) -> None:
            counts[kind][outcome] += 1
            bar.update()

        def reject(job: _Job, reason: str) -> None:
            if model and job.kind == "longer" and job.reply is None:
                for_the_model.append((job.record.language, job.id))
            else:
                count(job.kind, reason)

        def unmade() -> Iterator[_Job]:
            for instance in corpus:
                if instance.in_place:
                    for kind in counts:
                        count(kind, "an excerpt does not run alone, so a copy cannot be checked")
                    continue
                for job in (_job(instance, kind, settings) for kind in counts):
                    if (writer.root / job.last_folder).exists():
                        count(job.kind, MADE)
                    elif slow and job.key in slow.listed:
                        reject(job, slow.noted(job.key).reason)
                    elif reason := journal.recall(short_hash(job.last_folder, settings)):
                        reject(job, reason)
                    else:
                        yield attrs.evolve(job, is_pinned=slow is not None)

        def work_through(jobs: Iterable[_Job]) -> None:
            for job, result in workers.map(_vary, jobs):
                if not (rejection := result if isinstance(result, Rejection) else _store(result, writer)):
                    count(job.kind, MADE)
                    continue
                if slow and rejection.timed_out:
                    slow.noted(job.key)
                elif not rejection.doubt and job.reply is None:
                    journal.note(short_hash(job.last_folder, settings), rejection.reason)
                reject(job, rejection.reason)

        work_through(unmade())
        if model and for_the_model:
            with ReplyStore(writer.root / STATE / "replies.jsonl") as store:
                jobs = (
                    _job(corpus[f"{language}/{id}"], "longer", settings) for language, id in for_the_model
                )
                requests = ((job, ladder_request(job.climb)) for job in jobs)
                replies = Asker(model, store, budget=budget).ask_all(requests)
                work_through(attrs.evolve(job, reply=reply, model=model.name) for job, reply in replies)
        if copies := [kind for kind in counts if kind != "longer"]:
            # Read afresh, since a corpus remembers which variants it has.
            keys = {instance.key for instance in corpus}
            everything = load(writer.root).filter(lambda one: one.key in keys).select(variants=copies)
            add_items((one for one in everything if one.variant), writer, settings, workers)
        journal.discard()
    return counts


def _check_backends(
    corpus: Corpus, kinds: Collection[VariantKind], settings: RunSettings, *, has_model: bool
) -> None:
    if "longer" in kinds:
        rungs_within(settings.limits)
    elif has_model:
        raise InputError("A model writes only the drivers of ladders; add --kind longer.")
    registry = installed()
    for language in corpus.languages:
        registry.tracer(language).runtime(settings.environments.get(language))
        if language not in registry.rewriters or language not in registry.indexers:
            raise UnavailableError(f"The {language} backend makes no variants; leave it out with --language.")
        if "longer" in kinds and not has_model and not isinstance(registry.rewriters[language], LoopWriter):
            raise UnavailableError(f"The {language} backend writes no loops; give a --model to write them.")


def _job(instance: Instance, kind: VariantKind, settings: RunSettings) -> _Job:
    if instance.record is None or instance.index is None:
        raise InputError(f"{instance.key} was not built by traceeval, so it cannot be varied; use `build`.")
    return _Job(
        kind, instance.id, instance.record, instance.program, instance.graph, instance.index, settings
    )


def _store(folders: _Folders, writer: Writer) -> Rejection | None:
    """A ladder's lower rungs may be there from an interrupted run, or one with a lower limit on calls."""
    present = [folder for folder in folders if (writer.root / folder).exists()]
    for folder in present:
        stored = read_stored(writer.root / folder / "instance.json", FORMAT)
        if stored.get("content_hash") != json.loads(folders[folder]["instance.json"])["content_hash"]:
            return Rejection(OTHER_RUNGS)
    for folder, files in folders.items():
        if folder not in present:
            writer.add_folder(folder, files)
    return None


def _vary(job: _Job) -> tuple[_Job, _Folders | Rejection]:
    try:
        return job, _ladder(job) if job.kind == "longer" else _copy(job)
    except (TraceEvalError, OSError, MemoryError):
        raise
    except Exception as error:
        return job, Rejection(reasons.BACKEND_ERROR, repr(error))


def _ladder(job: _Job) -> _Folders | Rejection:
    rungs = from_reply(job.climb, job.reply, job.model) if job.reply else from_own_driver(job.climb)
    return rungs if isinstance(rungs, Rejection) else {job.folder(rung): rungs[rung] for rung in rungs}


def _copy(job: _Job) -> _Folders | Rejection:
    rejection = Rejection(NOTHING_TO_VARY)
    for program, paths in islice(_copies(job, installed().rewriters[job.record.language]), _MOST_TRIES):
        if not isinstance(attempt := _try(job, program, paths), Rejection):
            return {job.folder(): attempt}
        if job.is_pinned and attempt.timed_out:
            return attempt
        if rejection.reason != GRAPH_UNCHANGED:
            rejection = attempt
    return rejection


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
    """Maps each old node to its renamed one, by their order within each file.

    The result is empty if the files do not have the same kinds of node.
    """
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
