"""A report: the entries of several runs, and how those runs compare."""

import os
from collections.abc import Iterable
from datetime import date
from itertools import combinations
from typing import Any

import attrs

from traceeval.answering.release import load_runs
from traceeval.answering.run import Run
from traceeval.common.textfiles import StrPath
from traceeval.corpus.corpus import Corpus
from traceeval.errors import InputError
from traceeval.reporting.accuracy.section import Section, section
from traceeval.reporting.comparing import by_name, differences_in_asking, differences_in_scope, with_baselines
from traceeval.reporting.cutoff import on_one_side, split_at
from traceeval.reporting.entries import Entry, entries_of
from traceeval.reporting.figures import (
    ContrastDifference,
    Difference,
    contrast_difference,
    corrected,
    difference,
)
from traceeval.scoring import DEFAULT_PROFILE
from traceeval.version import __version__

FORMAT = 1


@attrs.frozen
class Comparison:
    """How two runs differ on the instances that both were asked about."""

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
    """The figures of some runs and their baselines, and the comparisons between the runs."""

    profile: str
    entries: list[Entry]
    """Of the graph's runs. Best first: by contrast where there is one, and then by macro F1."""
    comparisons: list[Comparison]
    notes: list[str]
    runs: dict[str, Run] = attrs.field(eq=False)
    """By the name of their entry."""
    questions: list[Section] = attrs.Factory(list)
    """One for each other kind of question that some run asked."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": __version__,
            "profile": self.profile,
            "entries": [entry.to_dict() for entry in self.entries],
            "comparisons": [attrs.asdict(comparison) for comparison in self.comparisons],
            "questions": [each.to_dict() for each in self.questions],
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        others = (f"{name} ({each.question})" for each in self.questions for name in each.runs)
        return f"<Report of {', '.join([*self.runs, *others])}>"


def report(
    runs: Run | StrPath | Iterable[Run | StrPath],
    *,
    profile: str | None = None,
    corpus: Corpus | StrPath | None = None,
    baselines: bool = True,
    cutoff: date | str | None = None,
) -> Report:
    """Scores the stored answers again, under `profile` or else the one that the runs were made with.

    A path is a run's folder, or a results file of the paper's release, or a folder of those.
    With a `cutoff`, each run is reported in parts: the instances whose commit is up to that day, and later.
    """
    given = [runs] if isinstance(runs, Run | str | os.PathLike) else list(runs)
    opened = [each for each in given if isinstance(each, Run)]
    opened += load_runs([each for each in given if not isinstance(each, Run)], corpus=corpus)
    if not opened:
        raise InputError("There is no run to report; give the folder of one.")
    opened = opened if cutoff is None else split_at(opened, cutoff)
    notes = []
    profiles = {run.info.profile for run in opened}
    if profile is None and len(profiles) > 1:
        notes.append(f"The runs were made under different profiles; all are scored under {DEFAULT_PROFILE}.")
    profile = profile or (profiles.pop() if len(profiles) == 1 else DEFAULT_PROFILE)

    named = by_name([run for run in opened if not run.kind.has_items])
    own, beside = with_baselines(
        named, baselines, lambda run, name, wanted: entries_of(run, name, profile, wanted)
    )
    sections = [
        section(asked, by_name([run for run in opened if run.info.question == asked]), profile, baselines)
        for asked in dict.fromkeys(run.info.question for run in opened if run.kind.has_items)
    ]

    pairs = [(a, b) for a, b in combinations(_ranked(own), 2) if on_one_side(named[a.name], named[b.name])]
    in_f1 = corrected(difference(first.counts, second.counts, profile) for first, second in pairs)
    in_contrast = corrected(contrast_difference(first.counts, second.counts) for first, second in pairs)
    comparisons = [
        Comparison(
            first.name,
            second.name,
            paired,
            differences_in_scope(
                first.macro.instances, second.macro.instances, paired.instances if paired else 0
            )
            + differences_in_asking(named[first.name], named[second.name]),
            contrast,
        )
        for (first, second), paired, contrast in zip(pairs, in_f1, in_contrast, strict=True)
    ]
    return Report(profile, _ranked(own + beside), comparisons, notes, named, sections)


def _ranked(entries: list[Entry]) -> list[Entry]:
    def rank(entry: Entry) -> tuple[bool, float, float]:
        contrast = entry.macro.contrast
        return contrast is None, -(contrast or 0), -entry.macro.f1

    return sorted(entries, key=rank)
