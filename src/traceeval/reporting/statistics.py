"""Figures from counts, their bootstrap intervals, and the paired test.

Counts are arrays whose last two axes are sample and column. Everything is seeded.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

COLUMNS = TP, FP, FN, LIBRARY_TP, LIBRARY_FP, LIBRARY_FN, EXACT, COUNTED = range(8)
MEASURES = ("precision", "recall", "f1", "exact_match", "library_f1")
F1 = MEASURES.index("f1")

RESAMPLES = 2000
FEWEST_REPOSITORIES = 10

_CELLS_AT_ONCE = 2_000_000
_NORMAL_QUANTILE = 1.96
# Student's t at 97.5%, by degrees of freedom.
_T_DEGREES = (1, 2, 3, 4, 5, 6, 7, 9, 12, 15, 20, 30, 60, 120, 1000)
_T_QUANTILES = (
    12.706,
    4.303,
    3.182,
    2.776,
    2.571,
    2.447,
    2.365,
    2.262,
    2.179,
    2.131,
    2.086,
    2.042,
    2.0,
    1.98,
    1.96,
)


def measure_samples(sums: Floats, *, zero_if_empty: bool = False) -> Floats:
    """MEASURES in place of COLUMNS. `zero_if_empty` is the paper's rule for no edges on either side."""
    tp, fp, fn, library_tp, library_fp, library_fn, exact, counted = np.moveaxis(sums, -1, 0)
    exact_match = _ratio(exact, counted, 0.0)
    empty = 0.0 if zero_if_empty else np.where(tp + fp + fn == 0, exact_match, 0.0)
    measures = (
        _ratio(tp, tp + fp, empty),
        _ratio(tp, tp + fn, empty),
        _ratio(2 * tp, 2 * tp + fp + fn, empty),
        exact_match,
        _ratio(2 * library_tp, 2 * library_tp + library_fp + library_fn, np.nan),
    )
    return np.stack(measures, axis=-1)


def _ratio(part: Floats, whole: Floats, otherwise: Floats | float) -> Floats:
    return np.where(whole > 0, part / np.where(whole > 0, whole, 1), otherwise)


class Units(NamedTuple):
    """What is resampled, within one language."""

    name: str
    members: NDArray[np.intp]
    """The unit of each program."""

    @classmethod
    def of(cls, repositories: Sequence[str]) -> "Units":
        numbers = {name: number for number, name in enumerate(sorted(set(repositories)))}
        if len(numbers) < FEWEST_REPOSITORIES:
            return cls("programs", np.arange(len(repositories)))
        return cls("repositories", np.array([numbers[name] for name in repositories]))

    def totals(self, counts: Floats) -> Floats:
        totals = np.zeros((self.members.max() + 1, *counts.shape[1:]))
        np.add.at(totals, self.members, counts)
        return totals


def bootstrap(
    sides: Sequence[Floats], random: np.random.Generator, *, zero_if_empty: bool = False
) -> list[Floats] | None:
    """For each side's totals, how far MEASURES move in each resample. All sides get the same draws.

    None for a single unit, which says nothing of the spread.
    """
    size = len(sides[0])
    if size < 2:
        return None

    def measure(sums: Floats) -> Floats:
        means: Floats = measure_samples(sums, zero_if_empty=zero_if_empty).mean(axis=-2)
        return means

    resampled: list[list[Floats]] = [[] for _ in sides]
    for rows in _batches(size):
        draws = random.integers(size, size=(rows, size), dtype=np.int32)
        weights = np.array([np.bincount(draw, minlength=size) for draw in draws], dtype=float)
        for side, parts in zip(sides, resampled, strict=True):
            parts.append(measure(np.tensordot(weights, side, 1)))
    widening = _widening(sides[0])
    return [
        np.nan_to_num(np.concatenate(parts) - measure(side.sum(axis=0))) * widening
        for side, parts in zip(sides, resampled, strict=True)
    ]


def _widening(totals: Floats) -> float:
    """Plain percentiles are too narrow for few or uneven units, so they are stretched to Student's t."""
    weights = totals[:, :, [TP, FN]].sum(axis=(1, 2)) + 1
    effective = max(2.0, weights.sum() ** 2 / (weights**2).sum())
    quantile = np.interp(effective - 1, _T_DEGREES, _T_QUANTILES)
    return float(np.sqrt(effective / (effective - 1)) * quantile / _NORMAL_QUANTILE)


def interval(estimate: float, moves: Floats, lowest: float = 0.0) -> tuple[float, float]:
    low, high = np.clip(estimate + np.quantile(moves, (0.025, 0.975)), lowest, 1.0)
    return float(low), float(high)


def swapped_differences(first: Floats, second: Floats, random: np.random.Generator) -> Floats:
    """The difference in F1 as observed, and then with the sides of a random half of the units swapped."""
    one, other = (side.mean(axis=1)[:, [TP, FP, FN]] for side in (first, second))
    swaps = (random.integers(2, size=(rows, len(one)), dtype=np.int8) for rows in _batches(len(one)))
    moved = np.concatenate([np.zeros((1, 3)), *(swap @ (other - one) for swap in swaps)])
    return _f1(one.sum(axis=0) + moved) - _f1(other.sum(axis=0) - moved)


def p_value(differences: Floats) -> float:
    """Two-sided. The observed difference, which is the first, counts as one of the permutations."""
    return float(np.mean(np.abs(differences) >= abs(differences[0]) - 1e-12))


def _f1(sums: Floats) -> Floats:
    tp, fp, fn = sums.T
    return _ratio(2 * tp, 2 * tp + fp + fn, 0.0)


def _batches(size: int) -> Iterator[int]:
    step = max(1, _CELLS_AT_ONCE // size)
    return (min(step, RESAMPLES - start) for start in range(0, RESAMPLES, step))
