"""Accuracy and differences in it, with their intervals."""

from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np

from traceeval.answering.item_scores import ItemCounts
from traceeval.reporting import statistics
from traceeval.reporting.figures import AccuracyDifference, compare, grouped, ratio, ratio_weights, shared
from traceeval.reporting.statistics import Estimate, Floats


class Row(NamedTuple):
    """One model's answers about one instance."""

    key: str
    language: str
    repository: str
    fingerprint: int
    """Equal, within one process, where two runs were asked the same items about the same sources."""
    counts: ItemCounts
    variant: str | None = None
    rung: int | None = None
    calls: int | None = None
    input_tokens: float = 0
    """For one reply, as `output_tokens` is."""
    output_tokens: float = 0


@attrs.frozen(kw_only=True)
class Accuracy:
    """The share of items that are right. With several samples it is their mean."""

    instances: int
    items: int
    repositories: int
    accuracy: float
    interval: tuple[float, float] | None
    """None where the repositories are too few to tell."""
    spread: float | None
    """The standard deviation between samples, if there are several."""
    pass_at: dict[str, float]
    """For each k, the share of items with a right answer among k samples."""
    majority: float
    """The share whose commonest answer among the samples is right."""
    input_tokens: float
    """For one reply, on average, as `output_tokens` is."""
    output_tokens: float


def pooled(rows: Sequence[Row]) -> Accuracy:
    """The accuracy over all items of these rows."""
    return _mean_of([rows])


def macro(rows: Sequence[Row]) -> Accuracy:
    """The plain mean of the languages' accuracies."""
    return _mean_of(list(by_language(rows).values()))


def by_language(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """The rows of each language, in sorted order."""
    return {name: [rows[at] for at in own] for name, own in grouped(rows, lambda row: row.language).items()}


def difference(first: Sequence[Row], second: Sequence[Row]) -> AccuracyDifference | None:
    """The paired difference in macro accuracy. None if the two were asked nothing in common."""
    if not (pairs := shared(first, second)):
        return None
    ours = [first[own] for own, _ in pairs]
    theirs = [second[other]._replace(repository=first[own].repository) for own, other in pairs]
    sides = zip(by_language(ours).values(), by_language(theirs).values(), strict=True)
    one, other, test = compare([(_totals(a), _totals(b)) for a, b in sides], ratio, ratio_weights, 1.0)
    return AccuracyDifference(instances=len(pairs), first_accuracy=one, second_accuracy=other, **test)


def _totals(rows: Sequence[Row]) -> Floats:
    """For each repository and sample, the items that are right, and all items."""
    table = np.array([[(right, row.counts.items) for right in row.counts.right] for row in rows], dtype=float)
    return statistics.by_repository(table, [row.repository for row in rows])


def _mean_of(groups: Sequence[Sequence[Row]]) -> Accuracy:
    def share(field: str) -> Floats:
        shares = [
            np.sum([getattr(row.counts, field) for row in group], axis=0)
            / sum(row.counts.items for row in group)
            for group in groups
        ]
        mean: Floats = np.mean(shares, axis=0)
        return mean

    rows = [row for group in groups for row in group]
    estimates = [Estimate.of(totals, ratio, ratio_weights(totals)) for totals in map(_totals, groups)]
    by_sample = share("right")
    return Accuracy(
        instances=len(rows),
        items=sum(row.counts.items for row in rows),
        repositories=len({row.repository for row in rows}),
        accuracy=statistics.mean(estimates),
        interval=_interval(estimates),
        spread=float(by_sample.std(ddof=1)) if len(by_sample) > 1 else None,
        pass_at={str(k): float(value) for k, value in enumerate(share("passed"), 1)},
        majority=float(share("majority")),
        input_tokens=float(np.mean([row.input_tokens for row in rows])),
        output_tokens=float(np.mean([row.output_tokens for row in rows])),
    )


def _interval(languages: Sequence[Estimate]) -> tuple[float, float] | None:
    """The jackknife's interval. Where no item is right, or every one, it sees no spread.

    The other end is then the accuracy at which so many repositories would agree in that once in 40 times.
    """
    sizes = [len(each.moves) for each in languages]
    if min(sizes) > 1 and (value := statistics.mean(languages)) in (0, 1):
        bound = 0.025 ** (1 / (min(sizes) * len(sizes)))
        return (bound, 1.0) if value else (0.0, 1 - bound)
    return statistics.interval(languages, 0.0, 1.0)
