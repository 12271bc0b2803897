"""Figures from counts, their intervals, and the paired test.

Counts are arrays whose last two axes are sample and column. Programs of one repository share code, so the
repository is the unit that is left out for an interval, and swapped for a test.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Measure = Callable[[Floats], Floats]
"""Turns sums of counts into a figure, keeping any axes before the last two."""

COLUMNS = TP, FP, FN, LIBRARY_TP, LIBRARY_FP, LIBRARY_FN, EXACT, COUNTED = range(8)
MEASURES = ("precision", "recall", "f1", "exact_match", "library_f1")
F1 = MEASURES.index("f1")

PERMUTATIONS = 4096
FEW_REPOSITORIES = 10

_CELLS_AT_ONCE = 2_000_000
_ROUNDING = 1e-12
# Student's t at 97.5%, by degrees of freedom.
_T = {1: 12.706, 1.5: 6.017, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571, 6: 2.447, 7: 2.365, 9: 2.262}
_T |= {12: 2.179, 15: 2.131, 20: 2.086, 30: 2.042, 60: 2.0, 120: 1.98, 1000: 1.962}


def measure_samples(sums: Floats, *, zero_if_empty: bool = False) -> Floats:
    """Computes all the `MEASURES` from summed counts.

    They take the place of the `COLUMNS` on the last axis.
    """
    return np.stack([measure_named(name, sums, zero_if_empty) for name in MEASURES], axis=-1)


def measure_named(name: str, sums: Floats, zero_if_empty: bool) -> Floats:
    """One of MEASURES. `zero_if_empty` is the paper's rule for no edges on either side."""
    tp, fp, fn, library_tp, library_fp, library_fn, exact, counted = (sums[..., each] for each in COLUMNS)
    if name == "library_f1":
        return _ratio(2 * library_tp, 2 * library_tp + library_fp + library_fn, np.nan)
    exact_match = _ratio(exact, counted, 0.0)
    if name == "exact_match":
        return exact_match
    wrong = fp if name == "precision" else fn if name == "recall" else (fp + fn) / 2
    return _ratio(tp, tp + wrong, 0.0 if zero_if_empty else np.where(tp + fp + fn == 0, exact_match, 0.0))


def _ratio(part: Floats, whole: Floats, otherwise: Floats | float) -> Floats:
    return np.where(whole > 0, part / np.where(whole > 0, whole, 1), otherwise)


def by_repository(counts: Floats, repositories: Sequence[str]) -> Floats:
    """Sums the rows of each repository. `repositories` names each row's."""
    names, places = np.unique(repositories, return_inverse=True)
    totals = np.zeros((len(names), *counts.shape[1:]))
    np.add.at(totals, places, counts)
    return totals


class Estimate(NamedTuple):
    """A figure in one language, with what the jackknife needs to give it an interval."""

    value: float
    moves: Floats
    """How far it moves when each repository in turn is left out."""
    weights: Floats
    """How much each repository counts in it."""

    @classmethod
    def of(cls, totals: Floats, measure: Measure, weights: Floats) -> "Estimate":
        """Computes a measure, and its moves, from `totals`, which has a row for each repository."""
        whole = totals.sum(axis=0)
        value = float(measure(whole))
        return cls(value, (measure(whole - totals) - value)[weights > 0], weights[weights > 0])

    def less(self, other: "Estimate") -> "Estimate":
        """The paired difference from an estimate on the same repositories."""
        return Estimate(self.value - other.value, self.moves - other.moves, self.weights)


def mean(languages: Sequence[Estimate]) -> float:
    """The plain mean over languages."""
    return float(np.mean([each.value for each in languages]))


def interval(languages: Sequence[Estimate], lowest: float, highest: float) -> tuple[float, float] | None:
    """The 95% interval of the mean over languages, for a figure that lies between the two bounds.

    None where the spread between repositories is unknown: a language has just one, or the few that there
    are agree exactly.
    """
    sizes = np.array([len(each.moves) for each in languages])
    if sizes.min() < 2 or any(np.isnan(each.moves).any() for each in languages):
        return None
    centre = mean(languages)
    variances = np.array([np.sum(each.moves**2) for each in languages]) * (sizes - 1) / sizes
    error = np.sqrt(variances.sum()) / len(languages)
    if error < _ROUNDING:
        return None if sizes.sum() < FEW_REPOSITORIES else (centre, centre)
    # Repositories of uneven size count as fewer of equal size.
    # Languages combine by Satterthwaite's rule.
    effective = np.array([each.weights.sum() ** 2 / np.sum(each.weights**2) for each in languages])
    freedom = variances.sum() ** 2 / np.sum(variances**2 / np.maximum(effective - 1, 1))
    reach = np.interp(freedom, list(_T), list(_T.values())) * error
    # Near an end of its range a figure errs mostly on the other side, which the logit scale allows for.
    width = highest - lowest
    share = np.clip((centre - lowest) / width, _ROUNDING, 1 - _ROUNDING)
    logits = np.log(share / (1 - share)) + np.array([-reach, reach]) / width / (share * (1 - share))
    low, high = lowest + width * (1 + np.tanh(logits / 2)) / 2
    return float(min(low, centre)), float(max(high, centre))


def p_value(languages: Sequence[tuple[Floats, Floats]], measure: Measure) -> float:
    """How often swapping the two sides in some repositories gives a difference at least as large, either way.

    Each language has both sides' totals by repository. All swaps are tried if they are few, and else a
    seeded sample in which the observed one counts too.
    """
    sides = [[side.mean(axis=1, keepdims=True) for side in pair] for pair in languages]
    ends = np.cumsum([len(one) for one, _ in sides])
    size = int(ends[-1])

    def differences(swaps: NDArray[np.int8]) -> Floats:
        total = np.zeros(len(swaps))
        for (one, other), swap in zip(sides, np.split(swaps, ends[:-1], axis=1), strict=True):
            moved = np.tensordot(swap, other - one, 1)
            total += measure(one.sum(axis=0) + moved) - measure(other.sum(axis=0) - moved)
        return np.abs(total)

    if size <= np.log2(PERMUTATIONS):
        found = differences((np.arange(2**size)[:, None] >> np.arange(size) & 1).astype(np.int8))
    else:
        random, step = np.random.default_rng(0), max(1, _CELLS_AT_ONCE // size)
        batches = (min(step, PERMUTATIONS - start) for start in range(1, PERMUTATIONS, step))
        drawn = (differences(random.integers(2, size=(rows, size), dtype=np.int8)) for rows in batches)
        found = np.concatenate([differences(np.zeros((1, size), np.int8)), *drawn])
    return float(np.mean(found >= found[0] - _ROUNDING))


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrects p-values for their number, so that 5% bounds the chance of any false alarm among them."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(1.0, float(each)) for each in corrected]
