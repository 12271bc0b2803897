"""Puts runs side by side: their names, the baselines that stand beside them, and why they do not compare."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

import attrs

from traceeval.answering.run import Run
from traceeval.reporting.cutoff import model_of
from traceeval.reporting.entries import BASELINES, Entry

if TYPE_CHECKING:
    from traceeval.reporting.accuracy.entries import AccuracyEntry

AnyEntry = TypeVar("AnyEntry", Entry, "AccuracyEntry")


def with_baselines(
    named: dict[str, Run], baselines: bool, entries_of: Callable[[Run, str, list[str]], list[AnyEntry]]
) -> tuple[list[AnyEntry], list[AnyEntry]]:
    """The runs' own entries, and those beside them. Each set of instances gets each baseline once."""
    own: list[AnyEntry] = []
    beside: list[AnyEntry] = []
    answered = {(_instances_of(run), model_of(run)) for run in named.values()}
    several_sets = len({instances for instances, _ in answered}) > 1
    for name, run in named.items():
        wanted = [each for each in BASELINES if baselines and (_instances_of(run), each) not in answered]
        found: list[AnyEntry] = entries_of(run, name, wanted)
        own.append(found[0])
        answered.update((_instances_of(run), entry.name) for entry in found[1:])
        beside += (
            attrs.evolve(entry, name=f"{entry.name} [as {name}]")
            if several_sets and entry.role == "baseline"
            else entry
            for entry in found[1:]
        )
    return own, beside


def differences_in_scope(first: int, second: int, shared: int) -> list[str]:
    """Why runs of so many instances, with so many in common, do not compare."""
    if not shared:
        return ["they have no instance in common"]
    if first == second == shared:
        return []
    return [f"they cover different instances ({first:,} and {second:,}, with {shared:,} shared)"]


def _instances_of(run: Run) -> object:
    return run.info.corpus_hash or run.folder


def by_name(runs: Sequence[Run]) -> dict[str, Run]:
    """Names each run after its model, adding its folder and then a number where that is not enough."""
    models = Counter(run.info.model for run in runs)
    names = [
        run.info.model if models[run.info.model] == 1 else f"{run.info.model} ({run.folder.resolve().name})"
        for run in runs
    ]
    apart = [name if names.count(name) == 1 else f"{name} #{number}" for number, name in enumerate(names, 1)]
    return dict(zip(apart, runs, strict=True))


def differences_in_asking(first: Run, second: Run) -> list[str]:
    """A baseline or an analyser is given no prompt, so it compares with any run that had no tools."""
    one, other = first.info, second.info
    if one.tools != other.tools:
        return [f"only {one.model if one.tools else other.model} could use tools"]
    if not (one.prompt and other.prompt):
        return []
    if one.protocol != other.protocol:
        return [f"their protocols differ ({one.protocol} and {other.protocol})"]
    objections = []
    for what, left, right in (
        ("prompts", one.prompt, other.prompt),
        ("settings", one.settings, other.settings),
    ):
        if differing := sorted(name for name in {*left, *right} if left.get(name) != right.get(name)):
            objections.append(f"their {what} differ in {', '.join(differing)}")
    return objections
