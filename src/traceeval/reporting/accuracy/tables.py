"""The tables of one kind of question."""

from collections.abc import Sequence

from traceeval.answering.summary import SAMPLING_OF_ITEMS, shown_ks
from traceeval.reporting.accuracy.entries import AccuracyEntry
from traceeval.reporting.accuracy.figures import Accuracy
from traceeval.reporting.accuracy.horizon import Horizon, Length
from traceeval.reporting.accuracy.section import Section
from traceeval.reporting.cells import (
    NOTHING,
    Table,
    limits_of_test,
    paired_cells,
    paired_table,
    percent,
    span,
)

_HORIZON_MEANING = (
    "The horizon is the number of calls at which accuracy falls to a half, on a curve that is straight "
    "between rungs in the logarithm of their length."
)


def tables(section: Section) -> list[Table]:
    """The scores come first. Some may have no rows."""
    entries, asked = section.entries, section.question
    pairs = [(pair, pair.paired) for pair in section.comparisons]
    return [
        _scores(asked, entries),
        paired_table(f"accuracy on {asked}", "accuracy", "Programs", pairs),
        horizons(section),
        _lengths(f"Accuracy on {asked} by rung of the ladders (%)", [(one, one.rungs) for one in entries]),
        _lengths(
            f"Accuracy on {asked} by length of the originals (%)", [(one, one.sizes) for one in entries]
        ),
        _variants(asked, entries),
        _renamed(asked, entries),
        _repositories(asked, entries),
    ]


def _cells(each: Accuracy) -> list[str]:
    return [f"{each.instances:,}", f"{each.items:,}", percent(each.accuracy), span(each.interval)]


_COLUMNS = ("Programs", "Items", "Accuracy", "95% interval")


def _scores(asked: str, entries: Sequence[AccuracyEntry]) -> Table:
    samples = max(entry.samples for entry in entries)
    ks = shown_ks(samples)[1:]
    sampling = ["SD", *(f"pass@{k}" for k in ks), "Majority"] if ks else []
    rows = []
    for entry in entries:
        macro = {"macro": entry.macro} if entry.macro and len(entry.languages) > 1 else {}
        for language, each in (entry.languages | macro).items():
            shares = [each.spread, *(each.pass_at.get(str(k)) for k in ks), each.majority]
            more = map(percent, shares) if entry.samples > 1 else [NOTHING] * len(sampling)
            rows.append([entry.name, language, *_cells(each), *more])
    note = "An item is right only if its answer is exact. baseline:blind gives the commonest answer."
    note += f" Accuracy is the mean over samples, and SD its spread. {SAMPLING_OF_ITEMS}" if ks else ""
    return Table(f"Accuracy on {asked} (%)", ["Model", "Language", *_COLUMNS, *sampling], rows, 2, note)


def calls_text(calls: float) -> str:
    """A length to three digits, which is more than an estimate of one can claim."""
    return f"{float(f'{calls:.3g}'):,.0f}"


def horizon_cells(found: Horizon) -> list[str]:
    """The horizon and its interval in words."""
    under, over = f"under {calls_text(found.shortest)}", f"over {calls_text(found.longest)}"
    if found.calls is not None:
        value = calls_text(found.calls)
    else:
        value = f"outside the rungs: {under if found.outside == 'below' else over}"
    if found.interval is None:
        return [value, NOTHING]
    low, high = found.interval
    return [
        value,
        f"[{under if low is None else calls_text(low)}, {over if high is None else calls_text(high)}]",
    ]


def horizons(section: Section) -> Table:
    """Each run's horizon, and each language's where there are several."""
    rows: list[list[str]] = []
    for entry in (entry for entry in section.entries if entry.role == "run"):
        together = {"all": entry.horizon} if entry.horizon and len(entry.horizons) > 1 else {}
        rows += (
            [entry.name, name, *horizon_cells(found)] for name, found in (entry.horizons | together).items()
        )
    header = ["Model", "Language", "Horizon", "95% interval"]
    return Table(f"Horizon on {section.question} (calls)", header, rows, 2, _HORIZON_MEANING)


def _lengths(title: str, curves: Sequence[tuple[AccuracyEntry, list[Length]]]) -> Table:
    rows = [
        [
            entry.name,
            f"{length.near:,}",
            calls_text(length.calls),
            *_cells(length.figures),
            *(
                f"{tokens:,.0f}" if tokens else NOTHING
                for tokens in (length.figures.input_tokens, length.figures.output_tokens)
            ),
        ]
        for entry, curve in curves
        for length in curve
    ]
    header = ["Model", "Near", "Calls", *_COLUMNS, "Tokens in", "Tokens out"]
    return Table(title, header, rows, note="Calls is a geometric mean. Tokens are the mean of one reply.")


def _variants(asked: str, entries: Sequence[AccuracyEntry]) -> Table:
    rows = [[entry.name, kind, *_cells(each)] for entry in entries for kind, each in entry.variants.items()]
    return Table(f"Accuracy on {asked} for variants (%)", ["Model", "Variant", *_COLUMNS], rows, 2)


def _renamed(asked: str, entries: Sequence[AccuracyEntry]) -> Table:
    rows = [[entry.name, *paired_cells(entry.renamed)] for entry in entries if entry.renamed]
    header = ["Model", "Pairs", "Original", "Renamed", "Drop", "95% interval", "p"]
    note = limits_of_test([entry.renamed for entry in entries if entry.renamed]).strip()
    return Table(f"Accuracy on {asked} for renamed copies (%)", header, rows, note=note)


def _repositories(asked: str, entries: Sequence[AccuracyEntry]) -> Table:
    def cell(each: Accuracy | None) -> str:
        return f"{percent(each.accuracy)} ({each.items:,})" if each else NOTHING

    names = sorted({name for entry in entries for name in entry.repositories})
    rows = [[name, *(cell(entry.repositories.get(name)) for entry in entries)] for name in names]
    header = ["Repository", *(entry.name for entry in entries)]
    return Table(f"Accuracy on {asked} by repository (%, and items)", header, rows)
