"""A report as tables of plain text, which each format then escapes and lays out."""

from collections.abc import Sequence
from typing import NamedTuple

from traceeval.reporting.assembly import Report
from traceeval.reporting.entries import Entry
from traceeval.reporting.figures import DEPTH_LABELS, SIZE_LABELS, Difference, Figures
from traceeval.reporting.kinds import LABELS
from traceeval.reporting.statistics import FEWEST_REPOSITORIES

NOTHING = "-"


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1
    """The first so many columns hold text, and the rest numbers."""
    note: str = ""


def percent(share: float | None) -> str:
    return NOTHING if share is None else f"{100 * share:.1f}"


def span(interval: tuple[float, float] | None) -> str:
    return f"[{percent(interval[0])}, {percent(interval[1])}]" if interval else NOTHING


def tables(report: Report) -> list[Table]:
    """Those that have rows."""
    entries = report.entries
    every = [_scores(entries), _comparisons(report), _renamed(entries), _twins(entries), kinds_table(entries)]
    return [table for table in every + breakdown_tables(entries) if table.rows]


def warnings(report: Report) -> list[str]:
    return [
        f"Not comparable: {each.first} and {each.second}, as {' and '.join(each.not_comparable)}."
        for each in report.comparisons
        if each.not_comparable
    ]


def notes(report: Report) -> list[str]:
    found = list(report.notes)
    few = {
        language
        for entry in report.entries
        for language, figures in entry.languages.items()
        if figures.resampled == "programs"
    }
    if few:
        found.append(
            f"Intervals resample programs in {', '.join(sorted(few))}, with fewer than {FEWEST_REPOSITORIES} "
            "repositories. They speak of these repositories only, and are too narrow for others."
        )
    if any(not entry.macro.intervals for entry in report.entries):
        found.append("There is no interval for a language with fewer than two programs, nor for its macro.")
    for entry in report.entries:
        if entry.failed:
            causes = ", ".join(
                f"{count:,} {cause.replace('_', ' ')}" for cause, count in entry.failed.items()
            )
            found.append(f"{entry.name}: answers scored as no edges: {causes}.")
        found += (f"{entry.name}: {note}" for note in entry.notes)
    return found


def signatures(report: Report) -> list[str]:
    names: dict[str, list[str]] = {}
    for entry in report.entries:
        names.setdefault(entry.signature, []).append(entry.name)
    return [f"{', '.join(sharing)}: {signature}" for signature, sharing in names.items()]


def _scores(entries: Sequence[Entry]) -> Table:
    spread = any(entry.samples > 1 for entry in entries)
    rows = []
    for entry in entries:
        groups = [*entry.languages.items(), *([("macro", entry.macro)] if len(entry.languages) > 1 else [])]
        for language, each in groups:
            rows.append(
                [
                    entry.name,
                    language,
                    f"{each.instances:,}",
                    *map(percent, (each.precision, each.recall, each.f1)),
                    span(each.intervals.get("f1")),
                    *([percent(each.f1_spread)] if spread else []),
                    *map(percent, (each.exact_match, each.library_f1)),
                    *(f"{count:,}" for count in (each.tp, each.fp, each.fn)),
                ]
            )
    header = ["Model", "Language", "Programs", "P", "R", "F1", "95% interval", *(["SD"] if spread else [])]
    note = "Exact: programs with no wrong edge. Library: F1 on the edges that start in library code."
    if spread:
        note += " Percentages are means over samples, SD is F1's spread between them, and counts are sums."
    return Table("Scores (%)", [*header, "Exact", "Library", "TP", "FP", "FN"], rows, 2, note)


def _paired(each: Difference) -> list[str]:
    p_value = "<0.001" if each.p_value < 0.001 else f"{each.p_value:.3f}"
    scores = map(percent, (each.first_f1, each.second_f1, each.difference))
    return [f"{each.instances:,}", *scores, span(each.interval), p_value]


def _comparisons(report: Report) -> Table:
    rows = [
        [each.first, each.second, "no" if each.not_comparable else "yes", *_paired(each.paired)]
        for each in report.comparisons
        if each.paired
    ]
    header = ["A", "B", "Comparable", "Programs", "F1 of A", "F1 of B", "Difference", "95% interval", "p"]
    note = "Macro F1 on the programs that both answered; p is from a paired permutation test"
    note += ", not corrected for the number of pairs." if len(rows) > 1 else "."
    return Table("Paired differences (%)", header, rows, 3, note)


def _renamed(entries: Sequence[Entry]) -> Table:
    rows = [[entry.name, *_paired(entry.renamed)] for entry in entries if entry.renamed]
    header = ["Model", "Pairs", "F1 original", "F1 renamed", "Drop", "95% interval", "p"]
    return Table(
        "Renamed copies (%)", header, rows, note="A drop points to reliance on names, or to memorization."
    )


def _twins(entries: Sequence[Entry]) -> Table:
    rows = [
        [
            entry.name,
            f"{each.instances:,}",
            *map(percent, (each.precision, each.recall, each.f1)),
            span(each.intervals.get("f1")),
        ]
        for entry in entries
        if (each := entry.twins)
    ]
    note = "One answer for both twins gets a precision of 50 and an F1 of at most 66.7."
    header = ["Model", "Pairs", "P", "R", "F1", "95% interval"]
    return Table("Edges in which twins differ (%)", header, rows, note=note)


def kinds_table(entries: Sequence[Entry]) -> Table:
    entries = [entry for entry in entries if entry.role != "release"]

    def cell(entry: Entry, kind: str) -> str:
        count, wrong = sum(entry.kinds[kind].values()), entry.macro.fp + entry.macro.fn
        return f"{count:,} ({percent(count / wrong)}%)" if count else "0"

    rows = [[label, *(cell(entry, kind) for entry in entries)] for kind, label in LABELS.items()]
    return Table("Wrong edges by kind", ["Kind", *(entry.name for entry in entries)], rows)


def breakdown_tables(entries: Sequence[Entry]) -> list[Table]:
    entries = [entry for entry in entries if entry.role != "release"]

    def cell(figures: Figures | None) -> str:
        return f"{percent(figures.f1)} ({figures.instances:,})" if figures else NOTHING

    def table(aspect: str, title: str, heading: str, groups: Sequence[str]) -> Table:
        cells = (
            [group, *(cell(entry.breakdowns[aspect].get(group)) for entry in entries)] for group in groups
        )
        rows = [row for row in cells if set(row[1:]) != {NOTHING}]
        return Table(f"F1 by {title} (%, and programs)", [heading, *(entry.name for entry in entries)], rows)

    repositories = sorted({name for entry in entries for name in entry.breakdowns["repository"]})
    return [
        table("size", "program size", "Lines", SIZE_LABELS),
        table("depth", "call depth", "Depth", DEPTH_LABELS),
        table("repository", "repository", "Repository", repositories),
    ]
