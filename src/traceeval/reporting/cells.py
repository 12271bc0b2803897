"""What all of a report's tables are made of."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from traceeval.reporting.figures import AccuracyDifference, AnyDifference, Difference

NOTHING = "-"
_FEWEST_FOR_SIGNIFICANCE = 6
"""With n repositories there are 2^n swaps, and at least two are as far apart as the runs themselves."""


class Table(NamedTuple):
    """One table of a report, as plain text that each format then escapes and lays out."""

    title: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1
    """The first so many columns hold text, and the rest numbers."""
    note: str = ""


def percent(share: float | None) -> str:
    """Writes a share as a percentage with one decimal and no sign, or a placeholder for None."""
    return NOTHING if share is None else f"{100 * share:z.1f}"


def span(interval: tuple[float, float] | None) -> str:
    """Writes an interval as `[low, high]` in percent, or a placeholder for None."""
    return f"[{percent(interval[0])}, {percent(interval[1])}]" if interval else NOTHING


def p_text(value: float | None) -> str:
    """A p-value as tables show it."""
    return NOTHING if value is None else "<0.001" if value < 0.001 else f"{value:.3f}"


def paired_cells(each: AnyDifference) -> list[str]:
    """How many were paired, the two sides, their difference, its interval, and p."""
    if isinstance(each, Difference):
        count, first, second = each.instances, each.first_f1, each.second_f1
    elif isinstance(each, AccuracyDifference):
        count, first, second = each.instances, each.first_accuracy, each.second_accuracy
    else:
        count, first, second = each.families, each.first_contrast, each.second_contrast
    scores = map(percent, (first, second, each.difference))
    return [f"{count:,}", *scores, span(each.interval), p_text(each.p_value)]


def limits_of_test(differences: Sequence[AnyDifference]) -> str:
    """Sentences to add to a note, on why these p-values are absent or cannot be small."""
    said = ""
    if any(each.p_value is None for each in differences):
        said += " There is no p where a language has one repository."
    if any(each.p_value and each.repositories < _FEWEST_FOR_SIGNIFICANCE for each in differences):
        said += f" With fewer than {_FEWEST_FOR_SIGNIFICANCE} repositories, p cannot fall below 0.05."
    return said


class Pair(Protocol):
    """Two runs that are compared."""

    @property
    def first(self) -> str: ...
    @property
    def second(self) -> str: ...
    @property
    def not_comparable(self) -> list[str]: ...


def paired_table(
    subject: str, measure: str, unit: str, found: Sequence[tuple[Pair, AnyDifference | None]]
) -> Table:
    """The paired differences between runs in one measure. `subject` names it in the title."""
    pairs = [(pair, each) for pair, each in found if each]
    several = sum(each.p_value is not None for _, each in pairs) > 1
    rows = [
        [pair.first, pair.second, "no" if pair.not_comparable else "yes", *paired_cells(each)]
        + ([p_text(each.p_corrected)] if several else [])
        for pair, each in pairs
    ]
    sides = [f"{measure[0].upper()}{measure[1:]} of {side}" for side in "AB"]
    header = ["A", "B", "Comparable", unit, *sides, "Difference", "95% interval", "p"]
    note = f"On the {unit.lower()} that both answered; p is from a paired permutation test by repository."
    if several:
        header.append("Corrected p")
        note += " Corrected p allows for the number of pairs, by Holm's method; the intervals do not."
    note += limits_of_test([each for _, each in pairs])
    return Table(f"Paired differences in {subject} (%)", header, rows, 3, note)
