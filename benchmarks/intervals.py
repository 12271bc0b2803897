"""Simulates how often a report's 95% intervals cover the truth, and how often its test cries wolf.

python benchmarks/intervals.py [TRIALS]
"""

import sys

import numpy as np

from traceeval.reporting.figures import averages, difference
from traceeval.reporting.marking import Program
from traceeval.reporting.tally import Counts

SKILL = (7, 3)
"""Of the beta distribution from which each repository's chance of a right edge is drawn."""
TRUE_F1 = SKILL[0] / sum(SKILL)


def two_equal_models(random: np.random.Generator, sizes: np.ndarray) -> tuple[Counts, Counts]:
    """`sizes` has each repository's number of programs. Every missed edge is replaced by a wrong one."""
    sides = Counts(), Counts()
    for repository, size in enumerate(sizes):
        edges = random.integers(5, 30, size)
        for counts in sides:
            right = random.binomial(edges, random.beta(*SKILL))
            for number, (tp, wrong) in enumerate(zip(right.tolist(), (edges - right).tolist(), strict=True)):
                program = Program(f"{repository}/{number}", "python", str(repository), 0, None, 0)
                counts.add(program, [(tp, wrong, wrong, 0, 0, 0, not wrong, 1)])
    return sides


def simulate(repositories: int, *, uneven: bool, trials: int) -> tuple[float, float]:
    """The share of intervals that cover the true F1, and of tests between equal models with p < 0.05."""
    random = np.random.default_rng(repositories)
    covered = alarms = 0
    for _ in range(trials):
        sizes = np.ceil(random.lognormal(1.5, 1.0 if uneven else 0.0, repositories)).astype(int)
        one, other = two_equal_models(random, sizes)
        low, high = averages(one, "resolved").macro.intervals["f1"]
        covered += low <= TRUE_F1 <= high
        alarms += difference(one, other, "resolved").p_value < 0.05
    return covered / trials, alarms / trials


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 1000
    for repositories in (10, 30):
        for uneven in (False, True):
            coverage, alarms = simulate(repositories, uneven=uneven, trials=trials)
            sizes = "uneven" if uneven else "even"
            print(
                f"{repositories} {sizes:<6} repositories: coverage {coverage:.1%}, false alarms {alarms:.1%}"
            )
