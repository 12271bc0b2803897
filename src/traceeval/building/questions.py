"""Gives stored instances their items: the questions about their runs besides the graph."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import attrs

from traceeval.backend import Program
from traceeval.building.gate.gate import Rejection
from traceeval.building.gate.logs import NO_LOG, NOT_REPEATABLE, steady_log
from traceeval.building.in_place.logs import ReadySuites, logs_in_place
from traceeval.building.workers.workers import Workers
from traceeval.call_log import CallLog
from traceeval.common.progress import progress
from traceeval.common.textfiles.versions import read_stored
from traceeval.corpus.instance import Instance
from traceeval.corpus.record import FORMAT, Items, with_items
from traceeval.corpus.writer import Writer
from traceeval.errors import UnavailableError
from traceeval.graph import Edge
from traceeval.index import ProgramIndex
from traceeval.questions.items import items_from_logs, no_items, renamed_items
from traceeval.questions.registry import item_kinds
from traceeval.tracing.settings import RunSettings

NO_RECORD = "it has no instance.json to keep them in"
OTHER_CALLS = "its run now makes other calls than its graph has"


@attrs.define
class Outcome:
    """What adding items did."""

    added: int = 0
    """The instances whose calls were logged, whether or not they had anything worth asking."""
    passed_over: Counter[str] = attrs.Factory(Counter)
    """The others that lacked items, by reason."""
    failures: dict[str, str] = attrs.Factory(dict)
    """Those of them whose run went wrong, and that are tried again next time, each with the evidence."""


@attrs.frozen
class _Run:
    """One program whose log is needed."""

    program: Program
    edges: frozenset[Edge]
    index: ProgramIndex
    environment: str | None
    call_count: int | None
    is_unsteady: bool


@attrs.frozen
class _Task:
    """Runs whose items are chosen together."""

    language: str
    runs: tuple[_Run, ...]
    library: frozenset[str]
    settings: RunSettings
    original: tuple[Items, Mapping[str, str]] | None = None
    """For a renamed copy, its original's items and what each node is called here."""


class _Made(NamedTuple):
    call_count: int
    items: Items


def add_items(
    instances: Iterable[Instance],
    writer: Writer,
    settings: RunSettings,
    workers: Workers,
    ready: ReadySuites | None = None,
) -> Outcome:
    """Stores the items of each kind that an instance lacks. Those that it has never change.

    Give all the members of a family, since their items are chosen together.
    """
    outcome = Outcome()
    groups: defaultdict[tuple[str, str], list[tuple[str, Path]]] = defaultdict(list)
    lacking, copies, in_place = (set[tuple[str, str]]() for _ in range(3))
    for instance in instances:
        if instance.record is None:
            outcome.passed_over[NO_RECORD] += 1
            continue
        key = _group(instance)
        groups[key].append((instance.id, instance.folder))
        for keys, belongs in (
            (lacking, _lacks(instance)),
            (copies, instance.variant),
            (in_place, instance.in_place),
        ):
            if belongs:
                keys.add(key)

    def members(key: tuple[str, str]) -> list[Instance]:
        return [Instance(key[0], *member) for member in sorted(groups[key])]

    def results() -> Iterator[Iterable[tuple[Instance, _Made | Rejection]]]:
        # A renamed copy is asked what its original is, so the originals come first.
        for keys in filter(None, (sorted(lacking - copies - in_place), sorted(lacking & copies))):
            made = workers.map(_make, (_task(members(key), writer.root, settings) for key in keys))
            yield from (zip(members(key), own, strict=False) for key, own in zip(keys, made, strict=True))
        tests = (one for key in sorted(lacking & in_place) for one in members(key))
        for logs in logs_in_place(writer.root, tests, settings, workers.jobs, ready=ready):
            for key in sorted(set(map(_group, logs))):
                family = [one for one in members(key) if one in logs]
                task = _task(family, writer.root, settings)
                yield zip(family, _choose(task, [logs[one] for one in family]), strict=True)

    for group in progress(results(), "questions", total=len(lacking), unit="group") if lacking else ():
        for instance, result in group:
            if _lacks(instance):
                _store(instance, result, writer, outcome)
    return outcome


def _group(instance: Instance) -> tuple[str, str]:
    return instance.language, (not instance.variant and instance.family) or instance.id


def _lacks(instance: Instance) -> bool:
    return not item_kinds().keys() <= instance.items.keys()


def _task(members: Sequence[Instance], root: Path, settings: RunSettings) -> _Task:
    first, original = members[0], None
    assert first.record is not None
    if variant := first.record.variant:
        source = Instance(first.language, variant.original, root / first.language / variant.original)
        if variant.kind == "renamed":
            original = source.items, variant.node_map
        elif variant.kind == "twin" and source.verified:
            members = [first, source]
    environment = settings.environments.get(first.language)
    runs = tuple(
        _Run(
            one.program,
            one.graph.edges,
            one.index or ProgramIndex(()),
            environment if one.record and one.record.requirements else None,
            one.call_count,
            one.call_count is None and bool(one.items),
        )
        for one in members
    )
    return _Task(first.language, runs, frozenset(first.record.library_nodes), settings, original)


def _make(task: _Task) -> list[_Made | Rejection]:
    def log_of(run: _Run) -> CallLog | Rejection:
        if run.is_unsteady:
            return Rejection(NOT_REPEATABLE)
        return steady_log(task.language, run.program, task.settings, run.environment, run.call_count)

    try:
        return _choose(task, list(map(log_of, task.runs)))
    except UnavailableError as error:
        return [Rejection(NO_LOG, str(error))] * len(task.runs)


def _choose(task: _Task, taken: Sequence[CallLog | Rejection]) -> list[_Made | Rejection]:
    logs = list(map(_checked, taken, task.runs))
    steady = [log for log in logs if isinstance(log, CallLog)]
    indexes = [run.index for run, log in zip(task.runs, logs, strict=True) if isinstance(log, CallLog)]
    chosen: Iterator[Items] = iter(
        [renamed_items(*task.original, log) for log in steady]
        if task.original
        else items_from_logs(steady, task.library, indexes)
    )
    return [_Made(len(log), next(chosen)) if isinstance(log, CallLog) else log for log in logs]


def _checked(log: CallLog | Rejection, run: _Run) -> CallLog | Rejection:
    if isinstance(log, CallLog) and log.edges() != run.edges:
        return Rejection(OTHER_CALLS, "`traceeval verify` shows which.", "the runtime may be another")
    return log


def _store(instance: Instance, result: _Made | Rejection, writer: Writer, outcome: Outcome) -> None:
    count, items = instance.call_count if instance.items else None, no_items()
    if isinstance(result, _Made):
        count, items = result
        outcome.added += 1
    else:
        outcome.passed_over[result.reason] += 1
        if result.doubt:
            outcome.failures[instance.key] = f"{result.reason}. {result.detail}"
        if result.doubt or result.reason == NO_LOG:
            return
    path = instance.folder / "instance.json"
    content = with_items(read_stored(path, FORMAT), count, {**items, **instance.items})
    writer.replace_file(path.relative_to(writer.root).as_posix(), content)
