"""Scores and differences with their intervals, for each language and as a macro average."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, TypeVar

import attrs
import numpy as np

from traceeval.reporting import statistics
from traceeval.reporting.marking import Program
from traceeval.reporting.statistics import COUNTED, F1, FN, FP, MEASURES, TP, Estimate, Floats, Measure
from traceeval.reporting.tally import Counts, FamilyScore

Member = TypeVar("Member")

UNIT = "repositories"
_SIZE_LIMITS = (50, 100, 200, 400)
SIZE_LABELS = ("1-50", "51-100", "101-200", "201-400", "over 400", "unknown")
_DEEPEST_GROUP = 6
DEPTH_LABELS = (*map(str, range(_DEEPEST_GROUP)), f"{_DEEPEST_GROUP} or more")


@attrs.frozen(kw_only=True)
class Figures:
    """The scores of one model on one group of instances.

    Counts are summed over the samples, and the measures are means over them.
    """

    instances: int
    contrast: float | None = None
    """None where no edge is contested."""
    families: int = 0
    """Those that have a contested edge."""
    contested_edges: int = 0
    tp: int
    fp: int
    fn: int
    precision: float
    recall: float
    f1: float
    exact_match: float
    library_f1: float | None
    f1_spread: float | None
    """The standard deviation between samples, if there are several."""
    intervals: dict[str, tuple[float, float]] = attrs.Factory(dict)
    """By measure. One is left out where the repositories are too few to tell."""
    resampled: str | None = None


@attrs.frozen
class Averages:
    """One model's figures for each language, and their plain mean."""

    languages: dict[str, Figures]
    macro: Figures


@attrs.frozen(kw_only=True)
class Difference:
    """How two runs differ in macro F1: the first less the second, on the programs that both have."""

    instances: int
    first_f1: float
    second_f1: float
    difference: float
    interval: tuple[float, float] | None
    p_value: float | None
    """None if a language has a single repository."""
    p_corrected: float | None = None
    """For the number of pairs in the report."""
    repositories: int
    resampled: str = UNIT


@attrs.frozen(kw_only=True)
class ContrastDifference:
    """How two runs differ in contrast: the first less the second, on families with the same members."""

    families: int
    first_contrast: float
    second_contrast: float
    difference: float
    interval: tuple[float, float] | None
    p_value: float | None
    p_corrected: float | None = None
    repositories: int


@attrs.frozen(kw_only=True)
class AccuracyDifference:
    """How two runs differ in macro accuracy: the first less the second, where they share the items."""

    instances: int
    first_accuracy: float
    second_accuracy: float
    difference: float
    interval: tuple[float, float] | None
    p_value: float | None
    p_corrected: float | None = None
    repositories: int


AnyDifference = Difference | ContrastDifference | AccuracyDifference
Paired = TypeVar("Paired", Difference, ContrastDifference, AccuracyDifference)


class Asked(Protocol):
    """What two runs are paired by."""

    @property
    def key(self) -> str: ...
    @property
    def fingerprint(self) -> int: ...


def averages(counts: Counts, profile: str) -> Averages:
    """Each language's figures and their mean, with intervals."""
    table = counts.array()
    languages, sampled = {}, []
    estimates: defaultdict[str, list[Estimate]] = defaultdict(list)
    for language, rows in grouped(counts.programs, lambda each: each.language).items():
        part = table[rows]
        sampled.append(statistics.measure_samples(part.sum(axis=0), zero_if_empty=profile == "paper"))
        totals = statistics.by_repository(part, [counts.programs[row].repository for row in rows])
        own = {
            name: [Estimate.of(totals, _measure(name, profile), _edge_weights(totals))] for name in MEASURES
        }
        families = [each for each in counts.families if each.language == language]
        if families:
            totals = _family_totals(families)
            own["contrast"] = [Estimate.of(totals, ratio, ratio_weights(totals))]
        languages[language] = _figures(part, sampled[-1], families, own)
        for name, found in own.items():
            estimates[name] += found
    return Averages(languages, _figures(table, np.mean(sampled, axis=0), counts.families, estimates))


def breakdowns(counts: Counts, profile: str) -> dict[str, dict[str, Figures]]:
    """Micro averages by program size, call depth, dialect and repository.

    A repository has its contrast too. Only the languages in which some program has a dialect are split so.
    """
    table = counts.array()

    def micro(rows: list[int], families: Sequence[FamilyScore] = ()) -> Figures:
        sampled = statistics.measure_samples(table[rows].sum(axis=0), zero_if_empty=profile == "paper")
        return _figures(table[rows], sampled, families, {})

    programs = counts.programs
    depths = grouped(programs, lambda each: min(each.depth, _DEEPEST_GROUP))
    families = grouped(counts.families, lambda each: each.repository)
    varied = {each.language for each in programs if each.dialect}
    dialects = grouped(programs, lambda each: (each.language, each.dialect or f"plain {each.language}"))
    return {
        "dialect": {name: micro(rows) for (language, name), rows in dialects.items() if language in varied},
        "size": {SIZE_LABELS[size]: micro(rows) for size, rows in grouped(programs, _size_group).items()},
        "depth": {DEPTH_LABELS[depth]: micro(rows) for depth, rows in depths.items()},
        "repository": {
            name: micro(rows, [counts.families[row] for row in families.get(name, ())])
            for name, rows in grouped(programs, lambda each: each.repository).items()
        },
    }


def difference(first: Counts, second: Counts, profile: str) -> Difference | None:
    """The paired difference in F1. None if the two have no program in common."""
    if not (pairs := shared(first.programs, second.programs)):
        return None
    tables = first.array()[[row for row, _ in pairs]], second.array()[[row for _, row in pairs]]
    both = tables[0][:, :, COUNTED].any(axis=1) & tables[1][:, :, COUNTED].any(axis=1)
    programs = [first.programs[pairs[number][0]] for number in np.flatnonzero(both)]
    if not programs:
        return None
    languages = []
    for rows in grouped(programs, lambda each: each.language).values():
        repositories = [programs[row].repository for row in rows]
        one, other = (statistics.by_repository(table[both][rows], repositories) for table in tables)
        languages.append((one, other))
    first_f1, second_f1, test = compare(languages, _measure("f1", profile), _edge_weights, 1.0)
    return Difference(instances=len(programs), first_f1=first_f1, second_f1=second_f1, **test)


def contrast_difference(first: Counts, second: Counts) -> ContrastDifference | None:
    """The paired difference in contrast. None if the two have no family in common."""
    if not (pairs := shared(first.families, second.families)):
        return None
    ours = [first.families[row] for row, _ in pairs]
    theirs = [second.families[row]._replace(repository=first.families[own].repository) for own, row in pairs]
    languages = [
        (_family_totals([ours[row] for row in rows]), _family_totals([theirs[row] for row in rows]))
        for rows in grouped(ours, lambda each: each.language).values()
    ]
    one, other, test = compare(languages, ratio, ratio_weights, 2.0)
    return ContrastDifference(families=len(pairs), first_contrast=one, second_contrast=other, **test)


def corrected(differences: Iterable[Paired | None]) -> list[Paired | None]:
    """The same differences, each with its p-value corrected for how many of them have one."""
    given = list(differences)
    p_values = iter(statistics.holm([each.p_value for each in given if each and each.p_value is not None]))
    return [
        attrs.evolve(each, p_corrected=next(p_values)) if each and each.p_value is not None else each
        for each in given
    ]


def compare(
    languages: Sequence[tuple[Floats, Floats]], measure: Measure, weigh: Measure, most: float
) -> tuple[float, float, dict[str, Any]]:
    """Each side's mean, and the fields that all differences have. `most` is the largest there can be."""
    first = [Estimate.of(one, measure, weigh(one)) for one, _ in languages]
    second = [Estimate.of(other, measure, weigh(one)) for one, other in languages]
    gaps = [one.less(other) for one, other in zip(first, second, strict=True)]
    sizes = [len(gap.moves) for gap in gaps]
    test = {
        "difference": statistics.mean(gaps),
        "interval": statistics.interval(gaps, -most, most),
        "p_value": statistics.p_value(languages, measure) if min(sizes) > 1 else None,
        "repositories": sum(sizes),
    }
    return statistics.mean(first), statistics.mean(second), test


def shared(first: Sequence[Asked], second: Sequence[Asked]) -> list[tuple[int, int]]:
    """The place on each side of what both were asked about."""
    places = {(each.key, each.fingerprint): row for row, each in enumerate(second)}
    found = ((row, places.get((each.key, each.fingerprint))) for row, each in enumerate(first))
    return [(row, place) for row, place in found if place is not None]


def _measure(name: str, profile: str) -> Measure:
    def measure(sums: Floats) -> Floats:
        means: Floats = statistics.measure_named(name, sums, profile == "paper").mean(axis=-1)
        return means

    return measure


def _edge_weights(totals: Floats) -> Floats:
    weights: Floats = totals[:, :, [TP, FN]].sum(axis=(1, 2)) + totals[:, :, COUNTED].any(axis=1)
    return weights


def _family_totals(families: Sequence[FamilyScore]) -> Floats:
    """For each repository and sample, the sum of its families' contrasts, and their number."""
    rows = np.array([[(value, 1) for value in each.by_sample] for each in families], dtype=float)
    return statistics.by_repository(rows, [each.repository for each in families])


def ratio(sums: Floats) -> Floats:
    """The first column over the second, as a mean over samples: a contrast, or an accuracy."""
    means: Floats = (sums[..., 0] / np.maximum(sums[..., 1], 1)).mean(axis=-1)
    return means


def ratio_weights(totals: Floats) -> Floats:
    """How much each repository counts in a `ratio`."""
    return totals[:, 0, 1]


def _figures(
    table: Floats, sampled: Floats, families: Sequence[FamilyScore], estimates: dict[str, list[Estimate]]
) -> Figures:
    precision, recall, f1, exact_match, library_f1 = (float(mean) for mean in sampled.mean(axis=0))
    sums = table.sum(axis=(0, 1))
    contrasts = [
        np.mean([families[row].by_sample for row in rows])
        for rows in grouped(families, lambda each: each.language).values()
    ]
    intervals = {
        name: found
        for name, languages in estimates.items()
        if (found := statistics.interval(languages, -1.0 if name == "contrast" else 0.0, 1.0))
    }
    return Figures(
        instances=int(table[:, :, COUNTED].any(axis=1).sum()),
        contrast=float(np.mean(contrasts)) if contrasts else None,
        families=len(families),
        contested_edges=sum(each.contested_edges for each in families),
        tp=int(sums[TP]),
        fp=int(sums[FP]),
        fn=int(sums[FN]),
        precision=precision,
        recall=recall,
        f1=f1,
        exact_match=exact_match,
        library_f1=None if np.isnan(library_f1) else library_f1,
        f1_spread=float(sampled[:, F1].std(ddof=1)) if len(sampled) > 1 else None,
        intervals=intervals,
        resampled=UNIT if intervals else None,
    )


def grouped(items: Sequence[Member], group: Callable[[Member], Any]) -> dict[Any, list[int]]:
    """The places of each group's members, with the groups in sorted order."""
    rows = defaultdict(list)
    for row, item in enumerate(items):
        rows[group(item)].append(row)
    return {name: rows[name] for name in sorted(rows)}


def _size_group(program: Program) -> int:
    lines = program.lines
    return len(SIZE_LABELS) - 1 if lines is None else sum(lines > limit for limit in _SIZE_LIMITS)
