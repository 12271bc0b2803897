"""Accuracy against the length of a run, and the length at which it falls to a half."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Literal

import attrs
import numpy as np

from traceeval.reporting import statistics
from traceeval.reporting.accuracy.figures import Accuracy, Row, pooled
from traceeval.reporting.figures import grouped
from traceeval.reporting.statistics import Estimate

_HALF = 0.5
_FAR = 100
"""The logarithm of a length has no bounds, and these are too far off to bend its interval."""


@attrs.frozen
class Length:
    """The runs of about one length: a rung of the ladders, or the originals nearest to a power of ten."""

    near: int
    calls: float
    """The geometric mean of their numbers of calls."""
    figures: Accuracy


@attrs.frozen(kw_only=True)
class Horizon:
    """The number of calls at which accuracy falls to a half."""

    calls: float | None
    """None if it lies outside the rungs."""
    outside: Literal["below", "above"] | None
    shortest: float
    """The length of the lowest rung, as `longest` is of the highest."""
    longest: float
    interval: tuple[float | None, float | None] | None
    """None with one repository. An end is None where the rungs do not bound it."""


def by_rung(rows: Sequence[Row]) -> list[Length]:
    """The figures of each rung of the ladders among these rows."""
    return _lengths([row for row in rows if row.rung], lambda row: row.rung or 0)


def by_size(rows: Sequence[Row]) -> list[Length]:
    """The figures of the rows whose length is known, by the nearest power of ten."""
    return _lengths([row for row in rows if row.calls], lambda row: 10 ** round(math.log10(row.calls or 1)))


def _lengths(rows: Sequence[Row], near: Callable[[Row], int]) -> list[Length]:
    groups = {size: [rows[at] for at in own] for size, own in grouped(rows, near).items()}
    return [
        Length(size, float(10 ** np.mean([math.log10(row.calls or size) for row in own])), pooled(own))
        for size, own in groups.items()
    ]


def horizon(rows: Sequence[Row]) -> Horizon | None:
    """The horizon of the ladders among these rows. None if there is none."""
    if not (rungs := by_rung(rows)):
        return None
    shortest, longest = rungs[0].calls, rungs[-1].calls
    calls = _crossing(rungs, [rung.figures.accuracy for rung in rungs])
    low, high = _by_jackknife(rows, rungs, calls) or _by_bands(rungs)
    interval = (
        min(low, longest) if low >= shortest else None,
        max(high, shortest) if high <= longest else None,
    )
    return Horizon(
        calls=calls if 0 < calls < math.inf else None,
        outside="below" if calls == 0 else "above" if calls == math.inf else None,
        shortest=shortest,
        longest=longest,
        interval=interval if any(rung.figures.repositories > 1 for rung in rungs) else None,
    )


def _by_jackknife(rows: Sequence[Row], rungs: Sequence[Length], calls: float) -> tuple[float, float] | None:
    """The interval from how far the horizon's logarithm moves when each repository is left out.

    None if it then leaves the rungs, or does not move at all.
    """
    climbed = [row for row in rows if row.rung]
    places = {rung.near: place for place, rung in enumerate(rungs)}
    table = np.zeros((len(climbed), len(rungs), 2))
    for cells, row in zip(table, climbed, strict=True):
        cells[places[row.rung or 0]] = fmean(row.counts.right), row.counts.items
    totals = statistics.by_repository(table, [row.repository for row in climbed])
    rests = totals.sum(axis=0) - totals
    if not rests[:, :, 1].all():
        return None
    without = [_crossing(rungs, (rest[:, 0] / rest[:, 1]).tolist()) for rest in rests]
    if not all(0 < each < math.inf for each in (calls, *without)) or np.allclose(without, calls):
        return None
    estimate = Estimate(math.log10(calls), np.log10(without) - math.log10(calls), totals[:, :, 1].sum(axis=1))
    ends = statistics.interval([estimate], -_FAR, _FAR)
    return ends and (10 ** ends[0], 10 ** ends[1])


def _by_bands(rungs: Sequence[Length]) -> tuple[float, float]:
    """Where the curves through the two ends of the rungs' own intervals cross a half. This is wider."""
    lows, highs = zip(*(rung.figures.interval or (0.0, 1.0) for rung in rungs), strict=True)
    return _crossing(rungs, lows), _crossing(rungs, highs)


def _crossing(rungs: Sequence[Length], shares: Sequence[float]) -> float:
    """The length at which the shares fall to a half: 0 if before the first rung, infinity if after the last.

    Between two rungs the curve is straight in the logarithm of the length.
    """
    falling = _never_rising(shares, [rung.figures.items for rung in rungs])
    at = next((at for at, share in enumerate(falling) if share <= _HALF), None)
    if at is None:
        return math.inf
    if at == 0:
        return rungs[0].calls if falling[0] == _HALF else 0.0
    way = (falling[at - 1] - _HALF) / (falling[at - 1] - falling[at])
    return float(rungs[at - 1].calls * (rungs[at].calls / rungs[at - 1].calls) ** way)


def _never_rising(shares: Sequence[float], weights: Sequence[int]) -> list[float]:
    """The nearest curve that never rises: neighbours that do are replaced by their weighted mean."""

    def mean(first: int, last: int) -> float:
        return float(np.average(shares[first : last + 1], weights=weights[first : last + 1]))

    places = range(len(shares))
    return [
        min(max(mean(first, last) for last in places[at:]) for first in places[: at + 1]) for at in places
    ]
