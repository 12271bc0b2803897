"""Simulates how often a report's 95% intervals cover the truth, and how often its test cries wolf.

python benchmarks/intervals.py [TRIALS]
"""

import sys
from collections import Counter
from itertools import product

import numpy as np

from traceeval.reporting.figures import averages, contrast_difference, difference
from traceeval.reporting.marking import Program
from traceeval.reporting.tally import Counts, FamilyScore

SKILLS = ((7, 3), (9, 1))
"""Beta distributions from which each repository's chance of a right edge is drawn. The second is skewed."""
MEASURES = ("f1", "contrast")


def add_repository(
    counts: Counts, random: np.random.Generator, language: str, name: str, edges: np.ndarray, skill: float
) -> None:
    """Adds a program and a family for each number of `edges`. The mean F1 and contrast are both `skill`.

    Every missed edge is replaced by a wrong one. A contested edge is either followed, or claimed in all.
    """
    for number, size in enumerate(edges.tolist()):
        key, wrong = f"{name}/{number}", size - int(random.binomial(size, skill))
        row = (size - wrong, wrong, wrong, 0, 0, 0, not wrong, 1)
        counts.add(Program(key, language, name, 0, None, 0), [row])
        contested = size // 3
        contrast = random.binomial(contested, skill) / contested
        counts.families.append(FamilyScore(key, language, name, 0, contested, [contrast]))


def two_equal_models(
    random: np.random.Generator, languages: int, repositories: int, uneven: bool, skill: tuple[int, int]
) -> tuple[Counts, Counts]:
    sides = Counts(), Counts()
    for language, repository in product(range(languages), range(repositories)):
        edges = random.integers(5, 30, int(np.ceil(random.lognormal(1.5, float(uneven)))))
        for counts in sides:
            add_repository(
                counts, random, str(language), f"{language}.{repository}", edges, random.beta(*skill)
            )
    return sides


def simulate(
    repositories: int, *, uneven: bool, trials: int, languages: int = 1, skill: tuple[int, int] = SKILLS[0]
) -> dict[str, dict[str, float]]:
    """For each measure, the share of intervals that are given, of those that cover the truth, and so on."""
    random, truth = np.random.default_rng(repositories), skill[0] / sum(skill)
    seen: dict[str, Counter[str]] = {measure: Counter() for measure in MEASURES}
    for _ in range(trials):
        one, other = two_equal_models(random, languages, repositories, uneven, skill)
        intervals = averages(one, "resolved").macro.intervals
        pairs = difference(one, other, "resolved"), contrast_difference(one, other)
        for (measure, found), paired in zip(seen.items(), pairs, strict=True):
            found["alarms"] += paired.p_value < 0.05
            if interval := intervals.get(measure):
                found.update(
                    given=1, covered=interval[0] <= truth <= interval[1], width=interval[1] - interval[0]
                )
            if paired.interval:
                found.update(paired=1, zero=paired.interval[0] <= 0 <= paired.interval[1])
    return {
        measure: {
            "given": found["given"] / trials,
            "coverage": found["covered"] / found["given"],
            "width": found["width"] / found["given"],
            "paired coverage": found["zero"] / found["paired"],
            "false alarms": found["alarms"] / trials,
        }
        for measure, found in seen.items()
    }


def show(languages: int, repositories: int, trials: int) -> None:
    """Prints a row for each measure: the range over even and uneven sizes, and over `SKILLS`."""
    results = [
        simulate(repositories, uneven=uneven, trials=trials, languages=languages, skill=skill)
        for uneven, skill in product((False, True), SKILLS)
    ]
    for measure in MEASURES:
        columns = zip(*(result[measure].values() for result in results), strict=True)
        cells = " | ".join(f"{100 * min(column):.1f} to {100 * max(column):.1f}" for column in columns)
        print(f"| {languages} | {repositories} | {measure} | {cells} |", flush=True)


if __name__ == "__main__":
    print(
        "| Languages | Repositories | Measure | Given | Coverage | Width | Paired coverage | False alarms |"
    )
    for shape in ((1, 2), (1, 3), (1, 5), (1, 10), (1, 30), (3, 2), (3, 3), (3, 5)):
        show(*shape, int(sys.argv[1]) if sys.argv[1:] else 1000)
