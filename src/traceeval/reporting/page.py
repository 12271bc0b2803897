"""A report as one HTML file that needs no network."""

import base64
import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from string import Template

from traceeval.common.text import counted, escaped
from traceeval.common.textfiles import read_text
from traceeval.drawing.svg import STYLES, legend
from traceeval.reporting import tables
from traceeval.reporting.accuracy import tables as accuracy
from traceeval.reporting.accuracy.curves import charts
from traceeval.reporting.accuracy.mistakes import mistakes
from traceeval.reporting.accuracy.section import Section
from traceeval.reporting.assembly import Comparison, Report
from traceeval.reporting.cells import NOTHING, Table, limits_of_test, p_text, percent, span
from traceeval.reporting.entries import Entry
from traceeval.reporting.exhibits import Exhibits, exhibits
from traceeval.reporting.figures import ContrastDifference, Difference
from traceeval.reporting.kinds import LABELS, MEANINGS, Kind

MOST_PROGRAMS = 3000

_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("common", "source", "drawing", "family", "page")
_MEANINGS = {label: MEANINGS[kind] for kind, label in LABELS.items()}


def page(report: Report, most_programs: int) -> str:
    """Writes a report as one HTML page, with its styles, scripts and data inside it."""
    shown = exhibits(report, most_programs)
    script = "\n".join(read_text(_ASSETS / f"{name}.js") for name in _SCRIPTS) if report.entries else ""
    data = {"runs": list(report.runs), "programs": shown.programs, "meanings": _MEANINGS}
    runs = len(report.runs) + sum(len(section.runs) for section in report.questions)
    asked = {row.key for section in report.questions for entry in section.entries for row in entry.rows}
    notes = _paragraphs(
        [tables.CONTRAST_MEANING] * tables.has_contrast(report.entries) + tables.notes(report), "note"
    )
    questions = "".join(_question(section, report.profile, most_programs) for section in report.questions)
    scope = counted(shown.total or len(asked), "program")
    return Template(read_text(_ASSETS / "page.html")).substitute(
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=read_text(_ASSETS / "page.css"),
        subtitle=escaped(f"{counted(runs, 'run')}, {scope}, profile {report.profile}"),
        warnings=_paragraphs(tables.warnings(report), "warning"),
        graphs=_graphs(report, shown, notes) if report.entries else notes,
        questions=questions,
        signatures=_paragraphs(tables.signatures(report), "signature"),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        pieces="\n".join(shown.pieces),
    )


def _graphs(report: Report, shown: Exhibits, notes: str) -> str:
    """The part about the runs that asked for the graph."""
    count = len({program["key"] for program in shown.programs})
    sampled = (
        f"An evenly spaced {count:,} of {counted(shown.total, 'program')}. " if count < shown.total else ""
    )
    if any(entry.samples > 1 for entry in report.entries):
        sampled += "Of several samples, the first is shown."
    return Template(read_text(_ASSETS / "graphs.html")).substitute(
        leaderboard=_leaderboard(report.entries),
        differences=_differences(report.comparisons),
        notes=notes,
        meanings="".join(
            f"<div><dt>{label}.</dt> <dd>{escaped(text)}</dd></div>" for label, text in _MEANINGS.items()
        ),
        kinds=_kinds_plots([entry for entry in report.entries if entry.role != "release"]),
        legend="".join(f'<span>{legend(kind)} <b id="{kind}"></b> {kind}</span>' for kind in STYLES),
        kind_options="".join(f"<option>{label}</option>" for label in LABELS.values()),
        sampled=sampled,
        tables="".join(map(_table, tables.graph_tables(report))),
    )


def _question(section: Section, profile: str, most_programs: int) -> str:
    """The part about one other kind of question."""
    scores, *others = (_table(table) if table.rows else "" for table in accuracy.tables(section))
    wrong = (mistakes(run, name, profile, most_programs) for name, run in section.runs.items())
    listed = (
        f'<details class="mistakes"><summary>{escaped(table.title)}</summary>'
        f"{_table(table._replace(title=''))}</details>"
        for table in wrong
        if table.rows
    )
    return "".join(
        [f"<h2>Question: {escaped(section.question)}</h2>", scores, charts(section), *others, *listed]
    )


def _paragraphs(lines: Iterable[str], style: str) -> str:
    return "".join(f'<p class="{style}">{escaped(line)}</p>' for line in lines)


def _row(cells: Iterable[str], text_columns: int, tag: str = "td") -> str:
    """The cells are HTML."""
    return "".join(
        f'<{tag} class="text">{cell}</{tag}>' if column < text_columns else f"<{tag}>{cell}</{tag}>"
        for column, cell in enumerate(cells)
    )


def _table(table: Table) -> str:
    header = _row(map(escaped, table.header), table.text_columns, "th")
    rows = "".join(f"<tr>{_row(map(escaped, row), table.text_columns)}</tr>" for row in table.rows)
    return (
        f'<section class="card"><h3>{escaped(table.title)}</h3><div class="scroll">'
        f"<table><thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table></div>"
        f'<p class="note">{escaped(table.note)}</p></section>'
    )


def _leaderboard(entries: Sequence[Entry]) -> str:
    """The bar shows contrast where there is one, and else F1."""
    measure, title = ("contrast", "Contrast") if tables.has_contrast(entries) else ("f1", "Macro F1")
    beside = {"f1": "Macro F1"} if measure == "contrast" else {}
    rates = {"precision": "Precision", "recall": "Recall", "exact_match": "Exact", "library_f1": "Library F1"}
    languages = sorted({language for entry in entries for language in entry.languages})
    languages = languages if languages[1:] else []
    by_language = [f"{name} {'F1' if measure == 'f1' else measure}" for name in languages]
    header = ["Model", "", title, "95% interval", *beside.values(), *by_language, *rates.values()]
    rows = []
    for entry in entries:
        macro = entry.macro
        score, interval = getattr(macro, measure), macro.intervals.get(measure)
        plot = f'<i class="bar" style="width:{max(score or 0, 0):.1%}"></i>'
        if interval:
            low, high = (max(end, 0) for end in interval)
            plot += f'<i class="whisker" style="left:{low:.1%};right:{1 - high:.1%}"></i>'
        scores = [getattr(macro, name) for name in beside]
        scores += [getattr(entry.languages.get(name), measure, None) for name in languages]
        scores += [getattr(macro, name) for name in rates]
        name = escaped(entry.name) + (" <em>with tools</em>" if "|tools:used|" in entry.signature else "")
        cells = [name, f'<div class="track">{plot}</div>', f"<b>{percent(score)}</b>"]
        rows.append(
            f'<tr class="{entry.role}">{_row([*cells, span(interval), *map(percent, scores)], 2)}</tr>'
        )
    return f"<thead><tr>{_row(map(escaped, header), 2, 'th')}</tr></thead><tbody>{''.join(rows)}</tbody>"


def _differences(comparisons: Sequence[Comparison]) -> str:
    """The paired differences in short, to stand beside the leaderboard."""

    def cell(each: Difference | ContrastDifference | None) -> str:
        if each is None:
            return NOTHING
        p_value = "" if each.p_corrected is None else f"p {escaped(p_text(each.p_corrected))}"
        interval = span(each.interval) if each.interval else "no interval"
        return f"<b>{100 * each.difference:+z.1f}</b><small>{interval}</small><small>{p_value}</small>"

    if not (pairs := [pair for pair in comparisons if pair.paired]):
        return ""
    shown = {"F1": [cell(pair.paired) for pair in pairs]}
    if any(pair.contrast for pair in pairs):
        shown = {"Contrast": [cell(pair.contrast) for pair in pairs]} | shown
    names = [
        f"{escaped(pair.first)}<small>less {escaped(pair.second)}</small>"
        + ("<small>not comparable</small>" if pair.not_comparable else "")
        for pair in pairs
    ]
    rows = "".join(f"<tr>{_row(cells, 1)}</tr>" for cells in zip(names, *shown.values(), strict=True))
    note = "With 95% intervals." + (" p is corrected for the number of pairs." if pairs[1:] else "")
    note += limits_of_test([each for pair in pairs for each in (pair.contrast, pair.paired) if each])
    return (
        '<section class="card"><div class="scroll"><table id="differences">'
        f"<thead><tr>{_row(['Paired difference', *shown], 1, 'th')}</tr></thead><tbody>{rows}</tbody>"
        f'</table></div><p class="note">{note}</p></section>'
    )


def _kinds_plots(entries: Sequence[Entry]) -> str:
    """A plot for each entry, all with the same rows: the kinds that some entry has."""
    found = {
        kind: label
        for kind, label in LABELS.items()
        if any(any(each.kinds[kind].values()) for each in entries)
    }
    return "".join(_kinds_plot(entry, found) for entry in entries)


def _kinds_plot(entry: Entry, labels: Mapping[Kind, str]) -> str:
    wrong = entry.macro.fp + entry.macro.fn
    rows = []
    for kind, label in labels.items():
        counts = entry.kinds[kind]
        bars = "".join(
            f'<i title="{count:,} {side}" '
            f'style="width:{count / wrong:.2%};background:{STYLES[side].colour}"></i>'
            for side, count in counts.items()
            if count
        )
        rows.append(
            f'<span>{label}</span><div class="stack">{bars}</div><span>{sum(counts.values()):,}</span>'
        )
    return (
        f'<figure class="card"><figcaption><b>{escaped(entry.name)}</b> '
        f'{counted(wrong, "wrong edge")}</figcaption><div class="plot">{"".join(rows)}</div></figure>'
    )
