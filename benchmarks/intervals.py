"""Simulates how often a report's 95% intervals cover the truth, and how often its test cries wolf.

python benchmarks/intervals.py [TRIALS]
"""

import sys
from collections import Counter
from itertools import product

import numpy as np

from traceeval.answering.item_scores import ItemCounts
from traceeval.reporting.accuracy import figures as accuracy
from traceeval.reporting.accuracy.horizon import horizon
from traceeval.reporting.figures import averages, contrast_difference, difference
from traceeval.reporting.marking import Program
from traceeval.reporting.tally import Counts, FamilyScore

SKILLS = ((7, 3), (9, 1))
"""Beta distributions from which each repository's chance of a right edge is drawn. The second is skewed."""
MEASURES = ("f1", "contrast", "accuracy")
RUNGS = (2, 3, 4, 5, 6)
"""As powers of ten."""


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


def item_rows(
    random: np.random.Generator, language: str, name: str, programs: int, skill: float
) -> list[accuracy.Row]:
    """Programs of one to five items. One in three has them all right or all wrong, as one slip can."""
    rows = []
    for number in range(programs):
        items = 5 - number * 2 % 5
        right = random.binomial(items, skill) if number % 3 < 2 else items * random.binomial(1, skill)
        rows.append(
            accuracy.Row(f"{name}/{number}", language, name, 0, ItemCounts(items, [right], [right], right))
        )
    return rows


def two_equal_models(
    random: np.random.Generator, languages: int, repositories: int, uneven: bool, skill: tuple[int, int]
) -> list[tuple[Counts, list[accuracy.Row]]]:
    sides = [(Counts(), []), (Counts(), [])]
    for language, repository in product(range(languages), range(repositories)):
        edges = random.integers(5, 30, int(np.ceil(random.lognormal(1.5, float(uneven)))))
        for counts, rows in sides:
            name, chance = f"{language}.{repository}", random.beta(*skill)
            add_repository(counts, random, str(language), name, edges, chance)
            rows += item_rows(random, str(language), name, len(edges), chance)
    return sides


def simulate(
    repositories: int, *, uneven: bool, trials: int, languages: int = 1, skill: tuple[int, int] = SKILLS[0]
) -> dict[str, dict[str, float]]:
    """For each measure, the share of intervals that are given, of those that cover the truth, and so on."""
    random, truth = np.random.default_rng(repositories), skill[0] / sum(skill)
    seen: dict[str, Counter[str]] = {measure: Counter() for measure in MEASURES}
    for _ in range(trials):
        (one, ours), (other, theirs) = two_equal_models(random, languages, repositories, uneven, skill)
        intervals = averages(one, "resolved").macro.intervals | {"accuracy": accuracy.macro(ours).interval}
        pairs = (
            difference(one, other, "resolved"),
            contrast_difference(one, other),
            accuracy.difference(ours, theirs),
        )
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


def simulate_horizon(repositories: int, trials: int) -> dict[str, float]:
    """How often the horizon's interval holds the truth, and how often the rungs bound it at both ends.

    Each repository has five ladders of three items a rung, and a horizon of its own, which lies about
    a factor of three from the true one. That is anywhere from 1,000 to 100,000 calls.
    """
    random, seen = np.random.default_rng(repositories), Counter()
    for _ in range(trials):
        truth, rows = random.uniform(3, 5), []
        for repository, own in enumerate(random.normal(truth, 0.5, repositories)):
            for ladder, power in product(range(5), RUNGS):
                right = random.binomial(3, 1 / (1 + np.exp(2 * (power - own))))
                counts = ItemCounts(3, [right], [right], right)
                rows.append(accuracy.Row(str(ladder), "", str(repository), 0, counts, "longer", 10**power))
        low, high = horizon(rows).interval
        seen.update(
            coverage=int((low or 0) <= 10**truth <= (high or np.inf)), bounded=int(bool(low and high))
        )
    return {name: seen[name] / trials for name in ("coverage", "bounded")}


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
    trials = int(sys.argv[1]) if sys.argv[1:] else 1000
    print(
        "| Languages | Repositories | Measure | Given | Coverage | Width | Paired coverage | False alarms |"
    )
    for shape in ((1, 2), (1, 3), (1, 5), (1, 10), (1, 30), (3, 2), (3, 3), (3, 5)):
        show(*shape, trials)
    print("\n| Repositories | Horizon's coverage | Bounded at both ends |")
    for repositories in (2, 3, 5, 10, 30):
        cells = " | ".join(f"{100 * share:.1f}" for share in simulate_horizon(repositories, trials).values())
        print(f"| {repositories} | {cells} |", flush=True)
