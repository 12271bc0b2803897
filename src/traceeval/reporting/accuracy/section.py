"""The part of a report that is about one kind of question."""

from itertools import combinations
from typing import Any

import attrs

from traceeval.answering.run import Run
from traceeval.reporting.accuracy import figures
from traceeval.reporting.accuracy.entries import AccuracyEntry, entries_of
from traceeval.reporting.comparing import differences_in_asking, differences_in_scope, with_baselines
from traceeval.reporting.cutoff import on_one_side
from traceeval.reporting.figures import AccuracyDifference, corrected


@attrs.frozen
class AccuracyComparison:
    """Two runs on the originals that both were asked about."""

    first: str
    second: str
    paired: AccuracyDifference | None
    """None if they share no original with the same items."""
    not_comparable: list[str]
    """Why the difference is not the models' alone. Empty if it is."""


@attrs.frozen
class Section:
    """The runs that asked one kind of question."""

    question: str
    entries: list[AccuracyEntry]
    """Best first."""
    comparisons: list[AccuracyComparison]
    runs: dict[str, Run] = attrs.field(eq=False)
    """By the name of their entry."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "question": self.question,
            "entries": [entry.to_dict() for entry in self.entries],
            "comparisons": [attrs.asdict(comparison) for comparison in self.comparisons],
        }


def section(question: str, named: dict[str, Run], profile: str, baselines: bool) -> Section:
    """Scores runs that all asked this question, and compares each pair."""
    own, beside = with_baselines(
        named, baselines, lambda run, name, wanted: entries_of(run, name, profile, wanted)
    )
    pairs = [
        (first, second)
        for first, second in combinations(_ranked(own), 2)
        if first.macro and second.macro and on_one_side(named[first.name], named[second.name])
    ]
    originals = {entry.name: [row for row in entry.rows if not row.variant] for entry in own}
    found = corrected(
        figures.difference(originals[first.name], originals[second.name]) for first, second in pairs
    )
    comparisons = [
        AccuracyComparison(
            first.name,
            second.name,
            paired,
            differences_in_scope(
                len(originals[first.name]), len(originals[second.name]), paired.instances if paired else 0
            )
            + differences_in_asking(named[first.name], named[second.name]),
        )
        for (first, second), paired in zip(pairs, found, strict=True)
    ]
    return Section(question, _ranked(own + beside), comparisons, named)


def _ranked(entries: list[AccuracyEntry]) -> list[AccuracyEntry]:
    return sorted(entries, key=lambda entry: -(entry.macro.accuracy if entry.macro else 0))
