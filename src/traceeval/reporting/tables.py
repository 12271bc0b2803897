"""A report as tables of plain text, which each format then escapes and lays out."""

from collections.abc import Callable, Iterator, Sequence

from traceeval.answering.summary import SAMPLING_OF_GRAPHS, shown_ks
from traceeval.reporting.accuracy import tables as accuracy
from traceeval.reporting.accuracy.entries import AccuracyEntry
from traceeval.reporting.assembly import Report
from traceeval.reporting.causes import CAUSE_LABELS
from traceeval.reporting.cells import (
    NOTHING,
    Pair,
    Table,
    limits_of_test,
    paired_cells,
    paired_table,
    percent,
    span,
)
from traceeval.reporting.entries import Entry
from traceeval.reporting.figures import DEPTH_LABELS, SIZE_LABELS, Figures
from traceeval.reporting.kinds import LABELS

CONTRAST_MEANING = (
    "Contrast: on the edges that members of a family differ in, 100 for the gold and 0 for any answer that "
    "ignores the input."
)

_Column = tuple[str, Callable[[Figures], str]]


def tables(report: Report) -> list[Table]:
    """Returns all of a report's tables that have rows: the graph's, and then those of other questions."""
    others = (table for section in report.questions for table in accuracy.tables(section) if table.rows)
    return [*graph_tables(report), *others]


def graph_tables(report: Report) -> list[Table]:
    """Returns the tables about the call graph that have rows."""
    if not (entries := report.entries):
        return []
    every = [
        _scores(entries),
        _sampling(entries),
        *comparison_tables(report),
        _renamed(entries),
        _twins(entries),
        kinds_table(entries),
        causes_table(entries),
    ]
    return [table for table in every + breakdown_tables(entries) if table.rows]


def warnings(report: Report) -> list[str]:
    """Returns a sentence for each pair of runs that cannot be compared fairly, with the reasons."""
    parts: list[tuple[str, Sequence[Pair]]] = [
        ("", report.comparisons),
        *((f" on {one.question}", one.comparisons) for one in report.questions),
    ]
    return [
        f"Not comparable{asked}: {each.first} and {each.second}, as {' and '.join(each.not_comparable)}."
        for asked, comparisons in parts
        for each in comparisons
        if each.not_comparable
    ]


def notes(report: Report) -> list[str]:
    """Returns the remarks that go under the tables: missing intervals, failed answers, and
    each run's notes.
    """
    found = list(report.notes)
    others = [entry for section in report.questions for entry in section.entries]
    intervals = [each.interval for entry in others for each in entry.languages.values()]
    intervals += (each.figures.interval for entry in others for each in entry.rungs)
    if any(_lacks_interval(entry) for entry in report.entries) or None in intervals:
        found.append(
            "An interval needs two or more repositories in each language, and scores that differ between "
            "them. Programs of one repository share code, so more of them do not make up for that."
        )
    for name, entry in _all_entries(report):
        if entry.failed:
            causes = ", ".join(
                f"{count:,} {cause.replace('_', ' ')}" for cause, count in entry.failed.items()
            )
            found.append(
                f"{name}: answers scored as {'no edges' if isinstance(entry, Entry) else 'wrong'}: {causes}."
            )
        found += (f"{name}: {note}" for note in entry.notes)
    return found


def _all_entries(report: Report) -> Iterator[tuple[str, Entry | AccuracyEntry]]:
    """Each with a name that says what it was asked, unless that is the graph."""
    yield from ((entry.name, entry) for entry in report.entries)
    for section in report.questions:
        yield from ((f"{entry.name} on {section.question}", entry) for entry in section.entries)


def _lacks_interval(entry: Entry) -> bool:
    return any(
        "f1" not in each.intervals or (each.contrast is not None and "contrast" not in each.intervals)
        for each in entry.languages.values()
    )


def has_contrast(entries: Sequence[Entry]) -> bool:
    """Whether contrast is the first figure to show."""
    return any(entry.macro.contrast is not None for entry in entries)


def signatures(report: Report) -> list[str]:
    """Returns a line for each different signature, after the names of the entries that have it."""
    names: dict[str, list[str]] = {}
    for _, entry in _all_entries(report):
        names.setdefault(entry.signature, []).append(entry.name)
    return [f"{', '.join(sharing)}: {signature}" for signature, sharing in names.items()]


def _scores(entries: Sequence[Entry]) -> Table:
    def interval(measure: str) -> _Column:
        return "95% interval", lambda each: span(each.intervals.get(measure))

    def share(title: str, field: str) -> _Column:
        return title, lambda each: percent(getattr(each, field))

    def count(title: str, field: str) -> _Column:
        return title, lambda each: f"{getattr(each, field):,}"

    note = "Exact: programs with no wrong edge. Library: F1 on the edges that start in library code."
    f1, rates = [share("F1", "f1"), interval("f1")], [share("P", "precision"), share("R", "recall")]
    if any(entry.samples > 1 for entry in entries):
        f1.append(share("SD", "f1_spread"))
        note += " Percentages are means over samples, SD is F1's spread between them, and counts are sums."
    first = [*rates, *f1]
    if has_contrast(entries):
        first = [
            count("Families", "families"),
            share("Contrast", "contrast"),
            interval("contrast"),
            *f1,
            *rates,
        ]
        note = f"{CONTRAST_MEANING} {note}"
    columns = [count("Programs", "instances"), *first, share("Exact", "exact_match")]
    columns += [share("Library", "library_f1"), count("TP", "tp"), count("FP", "fp"), count("FN", "fn")]
    rows = []
    for entry in entries:
        groups = [*entry.languages.items(), *([("macro", entry.macro)] if len(entry.languages) > 1 else [])]
        rows += [[entry.name, language, *(cell(each) for _, cell in columns)] for language, each in groups]
    return Table("Scores (%)", ["Model", "Language", *(title for title, _ in columns)], rows, 2, note)


def _sampling(entries: Sequence[Entry]) -> Table:
    ks = shown_ks(max(entry.samples for entry in entries))
    rows = [
        [entry.name, *(percent(entry.pass_at.get(str(k))) for k in ks), percent(entry.majority_f1)]
        for entry in entries
        if entry.pass_at
    ]
    header = ["Model", *(f"pass@{k}" for k in ks), "Majority"]
    return Table("Several samples (%)", header, rows, note=SAMPLING_OF_GRAPHS)


def comparison_tables(report: Report) -> list[Table]:
    """The paired differences between runs, in contrast and in F1."""
    return [
        paired_table(
            "contrast", "contrast", "Families", [(each, each.contrast) for each in report.comparisons]
        ),
        paired_table("F1", "F1", "Programs", [(each, each.paired) for each in report.comparisons]),
    ]


def _renamed(entries: Sequence[Entry]) -> Table:
    rows = [[entry.name, *paired_cells(entry.renamed)] for entry in entries if entry.renamed]
    header = ["Model", "Pairs", "F1 original", "F1 renamed", "Drop", "95% interval", "p"]
    note = "A drop points to reliance on names, or to memorization."
    note += limits_of_test([entry.renamed for entry in entries if entry.renamed])
    return Table("Renamed copies (%)", header, rows, note=note)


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


def causes_table(entries: Sequence[Entry]) -> Table:
    """What kinds of call each entry misses, which tells an analyser's author what to work on."""
    entries = [entry for entry in entries if entry.role != "release" and any(entry.causes.values())]

    def cell(entry: Entry, cause: str) -> str:
        count = entry.causes[cause]
        return f"{count:,} ({percent(count / sum(entry.causes.values()))}%)" if count else "0"

    rows = [[label, *(cell(entry, cause) for entry in entries)] for cause, label in CAUSE_LABELS.items()]
    header = ["Cause", *(entry.name for entry in entries)]
    note = "How the call was made, by rule. Programs with no usable answer, or with no source, are left out."
    return Table("Missed edges by cause", header, rows if entries else [], note=note)


def breakdown_tables(entries: Sequence[Entry]) -> list[Table]:
    entries = [entry for entry in entries if entry.role != "release"]

    def f1(figures: Figures) -> str:
        return f"{percent(figures.f1)} ({figures.instances:,})"

    def contrast(figures: Figures) -> str:
        return NOTHING if figures.contrast is None else f"{percent(figures.contrast)} ({figures.families:,})"

    def table(
        title: str, aspect: str, heading: str, groups: Sequence[str], cell: Callable[[Figures], str] = f1
    ) -> Table:
        parts = [entry.breakdowns[aspect] for entry in entries]
        cells = (
            [group, *(cell(part[group]) if group in part else NOTHING for part in parts)] for group in groups
        )
        rows = [row for row in cells if set(row[1:]) != {NOTHING}]
        return Table(title, [heading, *(entry.name for entry in entries)], rows)

    repositories = sorted({name for entry in entries for name in entry.breakdowns["repository"]})
    dialects = sorted({name for entry in entries for name in entry.breakdowns["dialect"]})
    return [
        table("Contrast by repository (%, and families)", "repository", "Repository", repositories, contrast),
        table("F1 by program size (%, and programs)", "size", "Lines", SIZE_LABELS),
        table("F1 by call depth (%, and programs)", "depth", "Depth", DEPTH_LABELS),
        table("F1 by dialect (%, and programs)", "dialect", "Dialect", dialects),
        table("F1 by repository (%, and programs)", "repository", "Repository", repositories),
    ]
