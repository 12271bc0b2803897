"""A report for a terminal, and as Markdown, LaTeX and CSV. Names stay text in each."""

import csv
import io
import unicodedata
from collections.abc import Iterator
from itertools import chain

from traceeval.common.markup import markdown_table, markdown_text
from traceeval.common.text import printable
from traceeval.reporting import tables
from traceeval.reporting.accuracy.figures import Accuracy
from traceeval.reporting.accuracy.section import Section
from traceeval.reporting.assembly import Report
from traceeval.reporting.cells import Table
from traceeval.reporting.figures import (
    AnyDifference,
    Figures,
)

_MOST_TERMINAL_ROWS = 40
_LATEX_SPECIAL = str.maketrans(
    {
        **{char: f"\\{char}" for char in "&%$#_{}"},
        # After `\\`, a bracket or a star would be read as its argument.
        **{char: f"{{{char}}}" for char in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}\allowbreak{}",
    }
)
_CSV_COLUMNS = (
    *("model", "group", "name", "instances", "tp", "fp", "fn"),
    *("precision", "recall", "f1", "f1_low", "f1_high"),
    *("f1_spread", "exact_match", "library_f1", "difference", "difference_low", "difference_high", "p_value"),
    *("resampled", "not_comparable", "signature"),
    *("contrast", "contrast_low", "contrast_high", "families", "contested_edges", "p_corrected"),
    *("question", "items", "accuracy", "accuracy_low", "accuracy_high", "majority", "pass_at_k"),
    *("calls", "calls_low", "calls_high", "outside", "input_tokens", "output_tokens"),
)


def terminal(report: Report, *, brief: bool = False) -> str:
    """Writes a report as plain text for a terminal. `brief` keeps only the first table, the scores."""
    blocks = [_terminal_table(table) for table in tables.tables(report)[: 1 if brief else None]]
    remarks = tables.warnings(report) + tables.notes(report)
    blocks += [
        "\n".join(map(printable, lines)) for lines in (remarks, ["Signatures", *tables.signatures(report)])
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _terminal_table(table: Table) -> str:
    shown = table.rows[:_MOST_TERMINAL_ROWS] if table.header[0] == "Repository" else table.rows
    rows = [list(map(printable, row)) for row in (table.header, *shown)]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = [table.title]
    for row in rows:
        gaps = (" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
        cells = (
            cell + gap if column < table.text_columns else gap + cell
            for column, (cell, gap) in enumerate(zip(row, gaps, strict=True))
        )
        lines.append("  ".join(cells).rstrip())
    if hidden := len(table.rows) - len(shown):
        lines.append(f"{hidden:,} more rows are in the other formats.")
    return "\n".join(filter(None, [*lines, table.note]))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    visible = (char for char in text if not unicodedata.combining(char))
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in visible)


def markdown(report: Report) -> str:
    """Writes a report as Markdown, with its warnings first and a heading for each table."""
    blocks = [f"**{markdown_text(warning)}**" for warning in tables.warnings(report)]
    for table in tables.tables(report):
        rows = markdown_table(table.header, table.rows, table.text_columns)
        blocks += [f"## {table.title}", rows, markdown_text(table.note)]
    for title, lines in (("Notes", tables.notes(report)), ("Signatures", tables.signatures(report))):
        if lines:
            blocks += [f"## {title}", "\n".join(f"- {markdown_text(line)}" for line in lines)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def latex(report: Report) -> str:
    """A fragment for `\\input`, which needs no package."""

    def text(value: str) -> str:
        return printable(value).translate(_LATEX_SPECIAL)

    lines = []
    for table in tables.tables(report):
        header, *rows = (" & ".join(map(text, row)) + r" \\" for row in (table.header, *table.rows))
        columns = ("l" * table.text_columns).ljust(len(table.header), "r")
        lines += [
            r"\begin{table}[htbp]",
            r"\centering\small",
            rf"\caption{{{text(f'{table.title}. {table.note}'.strip())}}}",
            rf"\begin{{tabular}}{{{columns}}}",
            *(r"\hline", header, r"\hline", *rows, r"\hline"),
            r"\end{tabular}",
            r"\end{table}",
            "",
        ]
    remarks = tables.warnings(report) + tables.notes(report) + tables.signatures(report)
    lines += [r"{\footnotesize\raggedright", *(text(remark) + r"\par" for remark in remarks), "}"]
    return "\n".join(lines) + "\n"


def comma_separated(report: Report) -> str:
    """One table: a row for each figure, with its signature. Shares run from 0 to 1."""
    stream = io.StringIO()
    writer = csv.DictWriter(stream, _CSV_COLUMNS, lineterminator="\n")
    writer.writeheader()
    for row in chain(_csv_rows(report), *map(_accuracy_rows, report.questions)):
        writer.writerow({name: _inert(cell) if isinstance(cell, str) else cell for name, cell in row.items()})
    return stream.getvalue()


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    cell = printable(cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _csv_rows(report: Report) -> Iterator[dict[str, object]]:
    for entry in report.entries:
        objections = [
            f"{each.second if each.first == entry.name else each.first}: {objection}"
            for each in report.comparisons
            if entry.name in (each.first, each.second)
            for objection in each.not_comparable
        ]
        about = {"model": entry.name, "not_comparable": "; ".join(objections), "signature": entry.signature}
        groups = {"language": entry.languages, "macro": {"": entry.macro}, **entry.breakdowns}
        if entry.twins:
            groups["twins"] = {"": entry.twins}
        for group, members in groups.items():
            for name, figures in members.items():
                yield {**about, "group": group, "name": name, **_figure_cells(figures)}
        for k, share in entry.pass_at.items():
            yield {**about, "group": "pass_at", "name": k, "pass_at_k": share, "majority": entry.majority_f1}
        for kind, counts in entry.kinds.items():
            yield {**about, "group": "kind", "name": kind, "fp": counts["invented"], "fn": counts["missed"]}
        for cause, count in entry.failed.items():
            yield {**about, "group": "failed", "name": cause, "instances": count}
        if entry.renamed:
            yield {**about, "group": "renamed", **_difference_cells(entry.renamed)}
        for each in report.comparisons:
            pair = {"name": each.second, "not_comparable": "; ".join(each.not_comparable)}
            for group, paired in (("versus_contrast", each.contrast), ("versus", each.paired)):
                if each.first == entry.name and paired:
                    yield {**about, "group": group, **pair, **_difference_cells(paired)}


def _accuracy_rows(section: Section) -> Iterator[dict[str, object]]:
    def cells(each: Accuracy) -> dict[str, object]:
        own = {name: getattr(each, name) for name in _CSV_COLUMNS if hasattr(each, name)}
        return own | _ends("accuracy", each.interval)

    for entry in section.entries:
        about = {"model": entry.name, "question": section.question, "signature": entry.signature}
        macro = {"": entry.macro} if entry.macro else {}
        groups = {
            "language": entry.languages,
            "macro": macro,
            "repository": entry.repositories,
            "variant": entry.variants,
        }
        for group, members in groups.items():
            yield from (
                {**about, "group": group, "name": name, **cells(each)} for name, each in members.items()
            )
        for k, share in entry.macro.pass_at.items() if entry.macro and entry.samples > 1 else ():
            yield {**about, "group": "pass_at", "name": k, "pass_at_k": share}
        for group, lengths in (("size", entry.sizes), ("rung", entry.rungs)):
            for each in lengths:
                yield {**about, "group": group, "name": each.near, "calls": each.calls, **cells(each.figures)}
        for name, found in (entry.horizons | ({"": entry.horizon} if entry.horizon else {})).items():
            where = {"calls": found.calls, "outside": found.outside, **_ends("calls", found.interval)}
            yield {**about, "group": "horizon", "name": name, **where}
        for cause, count in entry.failed.items():
            yield {**about, "group": "failed", "name": cause, "instances": count}
        if entry.renamed:
            yield {**about, "group": "renamed", **_difference_cells(entry.renamed)}
        for pair in section.comparisons:
            if pair.first == entry.name and pair.paired:
                other = {"name": pair.second, "not_comparable": "; ".join(pair.not_comparable)}
                yield {**about, "group": "versus", **other, **_difference_cells(pair.paired)}


def _figure_cells(figures: Figures) -> dict[str, object]:
    cells = {name: getattr(figures, name) for name in _CSV_COLUMNS if hasattr(figures, name)}
    for measure in ("contrast", "f1"):
        cells |= _ends(measure, figures.intervals.get(measure))
    return cells


def _difference_cells(paired: AnyDifference) -> dict[str, object]:
    cells = {name: getattr(paired, name) for name in _CSV_COLUMNS if hasattr(paired, name)}
    own = {
        name: getattr(paired, f"first_{name}") for name in _CSV_COLUMNS if hasattr(paired, f"first_{name}")
    }
    return cells | _ends("difference", paired.interval) | own


def _ends(measure: str, interval: tuple[float | None, float | None] | None) -> dict[str, float | None]:
    return dict(zip((f"{measure}_low", f"{measure}_high"), interval or (), strict=False))
