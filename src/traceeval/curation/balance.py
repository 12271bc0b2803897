"""Puts groups on sides so that each language comes as near to the asked shares as it can."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.float64]
Sides = NDArray[np.intp]

_MOST_EXHAUSTIVE = 70_000
_RESTARTS = 24
_MOST_SWAPPED = 256
_GAIN = 1e-12


def balance(groups: Counts, settled: Counts, shares: Counts, seed: int) -> Sides:
    """Chooses a side for each group. No side with a share stays empty while another can spare a group.

    `groups` is groups by languages; `settled`, sides by languages, counts what is already placed.
    """
    sides = _nearest(groups, settled, shares, seed)
    totals = groups.sum(axis=0) + settled.sum(axis=0)
    for empty in np.flatnonzero(shares > 0):
        placed = settled + np.array([groups[sides == side].sum(axis=0) for side in range(len(shares))])
        can_go = placed.sum(axis=1)[sides] > groups.sum(axis=1)
        if not placed[empty].any() and can_go.any():
            excess, sizes = placed / totals - shares[:, None], groups / totals
            added_error = (sizes * (sizes + excess[empty] - excess[sides])).sum(axis=1)
            sides[np.argmin(np.where(can_go, np.round(added_error, 12), np.inf))] = empty
    return sides


def _nearest(groups: Counts, settled: Counts, shares: Counts, seed: int) -> Sides:
    totals = groups.sum(axis=0) + settled.sum(axis=0)
    sizes = groups / totals
    wanted = shares[:, None] - settled / totals
    open_sides = np.flatnonzero(shares > 0)
    random = np.random.RandomState(seed % 2**32)  # Its stream is frozen, so a seed always means the same.
    if len(open_sides) ** min(len(groups), 64) <= _MOST_EXHAUSTIVE:
        return open_sides[_exhaustive(sizes, wanted[open_sides], random)]
    # Half an instance off in every language and side is as near as counting allows.
    near_enough = len(open_sides) * float(((0.5 / totals) ** 2).sum())
    best, least = np.zeros(len(groups), np.intp), np.inf
    for _ in range(_RESTARTS):
        sides, error = _improved(sizes, wanted[open_sides], shares[open_sides], random)
        if error < least:
            best, least = sides, error
        if least <= near_enough / 4:
            break
    return open_sides[best]


def _exhaustive(sizes: Counts, wanted: Counts, random: np.random.RandomState) -> Sides:
    count = len(wanted)
    ways = random.permutation(count ** len(sizes))[:, None] // count ** np.arange(len(sizes)) % count
    errors = sum((((ways == side) @ sizes - wanted[side]) ** 2).sum(axis=1) for side in range(count))
    chosen: Sides = ways[np.argmin(np.round(errors, 12))]
    return chosen


def _improved(
    sizes: Counts, wanted: Counts, shares: Counts, random: np.random.RandomState
) -> tuple[Sides, float]:
    """From a random start, makes the best move or swap until none helps."""
    sides: Sides = random.choice(len(wanted), len(sizes), p=shares / shares.sum())
    excess = np.array([sizes[sides == side].sum(axis=0) for side in range(len(wanted))]) - wanted
    padded = np.vstack([sizes, np.zeros(sizes.shape[1])])  # Swapping with the last row is a plain move.
    is_improving = True
    while is_improving:
        is_improving = False
        for left, right in combinations(range(len(wanted)), 2):
            givers, takers = (
                np.r_[random.permutation(np.flatnonzero(sides == side))[:_MOST_SWAPPED], len(sizes)]
                for side in (left, right)
            )
            moved = padded[givers][:, None] - padded[takers][None]
            errors = ((excess[left] - moved) ** 2 + (excess[right] + moved) ** 2).sum(axis=2)
            give, take = np.unravel_index(np.argmin(errors), errors.shape)
            if errors[give, take] < errors[-1, -1] - _GAIN:
                is_improving = True
                excess[left] -= moved[give, take]
                excess[right] += moved[give, take]
                for group, side in ((givers[give], right), (takers[take], left)):
                    if group < len(sizes):
                        sides[group] = side
    return sides, float((excess**2).sum())
