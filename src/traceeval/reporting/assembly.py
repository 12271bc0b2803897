"""A report: the entries of several runs, and how those runs compare."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any

import attrs

from traceeval.answering.release import load_runs
from traceeval.answering.run import Run
from traceeval.corpus.corpus import Corpus
from traceeval.errors import InputError
from traceeval.reporting.entries import BASELINES, Entry, entries_of
from traceeval.reporting.figures import (
    ContrastDifference,
    Difference,
    contrast_difference,
    corrected,
    difference,
)
from traceeval.scoring import DEFAULT_PROFILE
from traceeval.textfiles import StrPath
from traceeval.version import __version__

FORMAT = 1


@attrs.frozen
class Comparison:
    first: str
    second: str
    paired: Difference | None
    """In F1. None if the runs share no program."""
    not_comparable: list[str]
    """Why the difference is not the models' alone. Empty if it is."""
    contrast: ContrastDifference | None = None
    """None if the runs share no family that has a contested edge."""


@attrs.frozen(repr=False)
class Report:
    profile: str
    entries: list[Entry]
    """Best first: by contrast where there is one, and then by macro F1."""
    comparisons: list[Comparison]
    notes: list[str]
    runs: dict[str, Run] = attrs.field(eq=False)
    """By the name of their entry."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": __version__,
            "profile": self.profile,
            "entries": [entry.to_dict() for entry in self.entries],
            "comparisons": [attrs.asdict(comparison) for comparison in self.comparisons],
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return f"<Report of {', '.join(self.runs)}>"


def report(
    runs: Run | StrPath | Iterable[Run | StrPath],
    *,
    profile: str | None = None,
    corpus: Corpus | StrPath | None = None,
    baselines: bool = True,
) -> Report:
    """Scores the stored answers again, under `profile` or else the one that the runs were made with.

    A path is a run's folder, or a results file of the paper's release, or a folder of those.
    """
    given = [runs] if isinstance(runs, Run | str | os.PathLike) else list(runs)
    opened = [each for each in given if isinstance(each, Run)]
    opened += load_runs([each for each in given if not isinstance(each, Run)], corpus=corpus)
    if not opened:
        raise InputError("There is no run to report; give the folder of one.")
    if any(run.kind.has_items for run in opened):
        raise InputError("Only runs that ask for the graph can be reported.")
    notes = []
    profiles = {run.info.profile for run in opened}
    if profile is None and len(profiles) > 1:
        notes.append(f"The runs were made under different profiles; all are scored under {DEFAULT_PROFILE}.")
    profile = profile or (profiles.pop() if len(profiles) == 1 else DEFAULT_PROFILE)

    named = dict(zip(_names(opened), opened, strict=True))
    own: list[Entry] = []
    beside: list[Entry] = []
    answered = {(_instances_of(run), run.info.model) for run in opened}
    several_sets = len({instances for instances, _ in answered}) > 1
    for name, run in named.items():
        wanted = [each for each in BASELINES if baselines and (_instances_of(run), each) not in answered]
        first, *others = entries_of(run, name, profile, wanted)
        own.append(first)
        for entry in others:
            answered.add((_instances_of(run), entry.name))
            ambiguous = several_sets and entry.role == "baseline"
            beside.append(attrs.evolve(entry, name=f"{entry.name} [as {name}]") if ambiguous else entry)

    pairs = list(combinations(_ranked(own), 2))
    in_f1 = corrected(difference(first.counts, second.counts, profile) for first, second in pairs)
    in_contrast = corrected(contrast_difference(first.counts, second.counts) for first, second in pairs)
    comparisons = [
        Comparison(
            first.name,
            second.name,
            paired,
            _objections(first, second, paired)
            + _differences_in_asking(named[first.name], named[second.name]),
            contrast,
        )
        for (first, second), paired, contrast in zip(pairs, in_f1, in_contrast, strict=True)
    ]
    return Report(profile, _ranked(own + beside), comparisons, notes, named)


def _ranked(entries: list[Entry]) -> list[Entry]:
    def rank(entry: Entry) -> tuple[bool, float, float]:
        contrast = entry.macro.contrast
        return contrast is None, -(contrast or 0), -entry.macro.f1

    return sorted(entries, key=rank)


def _instances_of(run: Run) -> object:
    return run.info.corpus_hash or run.folder


def _names(runs: Sequence[Run]) -> list[str]:
    """The model's name, with the run's folder and then a number where that does not tell runs apart."""
    models = Counter(run.info.model for run in runs)
    names = [
        run.info.model if models[run.info.model] == 1 else f"{run.info.model} ({run.folder.resolve().name})"
        for run in runs
    ]
    return [name if names.count(name) == 1 else f"{name} #{number}" for number, name in enumerate(names, 1)]


def _objections(first: Entry, second: Entry, paired: Difference | None) -> list[str]:
    if paired is None:
        return ["they have no instance in common"]
    sizes = first.macro.instances, second.macro.instances
    if sizes == (paired.instances, paired.instances):
        return []
    return [
        f"they cover different instances ({sizes[0]:,} and {sizes[1]:,}, with {paired.instances:,} shared)"
    ]


def _differences_in_asking(first: Run, second: Run) -> list[str]:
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
