"""A report as one HTML file that needs no network."""

import base64
import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from string import Template

from traceeval.drawing.svg import STYLES, legend
from traceeval.drawing.text import counted, escaped
from traceeval.reporting import tables
from traceeval.reporting.assembly import Comparison, Report
from traceeval.reporting.entries import Entry
from traceeval.reporting.exhibits import exhibits
from traceeval.reporting.figures import ContrastDifference, Difference
from traceeval.reporting.kinds import LABELS, MEANINGS
from traceeval.reporting.tables import Table, percent, span
from traceeval.textfiles import read_text

MOST_PROGRAMS = 3000

_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("common", "source", "drawing", "family", "page")


def page(report: Report, most_programs: int) -> str:
    shown = exhibits(report, most_programs)
    script = "\n".join(read_text(_ASSETS / f"{name}.js") for name in _SCRIPTS)
    meanings = {label: MEANINGS[kind] for kind, label in LABELS.items()}
    data = {"runs": list(report.runs), "programs": shown.programs, "meanings": meanings}
    scope = counted(shown.total, "program")
    count = len({program["key"] for program in shown.programs})
    sampled = f"An evenly spaced {count:,} of {scope}. " if count < shown.total else ""
    if any(entry.samples > 1 for entry in report.entries):
        sampled += "Of several samples, the first is shown."
    return Template(read_text(_ASSETS / "page.html")).substitute(
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=read_text(_ASSETS / "page.css"),
        subtitle=escaped(f"{counted(len(report.runs), 'run')}, {scope}, profile {report.profile}"),
        warnings=_paragraphs(tables.warnings(report), "warning"),
        leaderboard=_leaderboard(report.entries),
        differences=_differences(report.comparisons),
        notes=_paragraphs(
            [tables.CONTRAST_MEANING] * tables.has_contrast(report.entries) + tables.notes(report), "note"
        ),
        meanings="".join(
            f"<div><dt>{label}.</dt> <dd>{escaped(text)}</dd></div>" for label, text in meanings.items()
        ),
        kinds="".join(_kinds_plot(entry) for entry in report.entries if entry.role != "release"),
        legend="".join(f'<span>{legend(kind)} <b id="{kind}"></b> {kind}</span>' for kind in STYLES),
        kind_options="".join(f"<option>{label}</option>" for label in LABELS.values()),
        sampled=sampled,
        tables="".join(map(_table, tables.tables(report))),
        signatures=_paragraphs(tables.signatures(report), "signature"),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        pieces="\n".join(shown.pieces),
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
        cells = [escaped(entry.name), f'<div class="track">{plot}</div>', f"<b>{percent(score)}</b>"]
        rows.append(
            f'<tr class="{entry.role}">{_row([*cells, span(interval), *map(percent, scores)], 2)}</tr>'
        )
    return f"<thead><tr>{_row(map(escaped, header), 2, 'th')}</tr></thead><tbody>{''.join(rows)}</tbody>"


def _differences(comparisons: Sequence[Comparison]) -> str:
    """The paired differences in short, to stand beside the leaderboard."""

    def cell(each: Difference | ContrastDifference | None) -> str:
        if each is None:
            return tables.NOTHING
        p_value = "" if each.p_corrected is None else f"p {escaped(tables.p_text(each.p_corrected))}"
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
    note += tables.limits_of_test([each for pair in pairs for each in (pair.contrast, pair.paired) if each])
    return (
        '<section class="card"><div class="scroll"><table id="differences">'
        f"<thead><tr>{_row(['Paired difference', *shown], 1, 'th')}</tr></thead><tbody>{rows}</tbody>"
        f'</table></div><p class="note">{note}</p></section>'
    )


def _kinds_plot(entry: Entry) -> str:
    wrong = entry.macro.fp + entry.macro.fn
    rows = []
    for kind, label in LABELS.items():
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
