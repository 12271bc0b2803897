"""Scores and differences with their intervals, for each language and as a macro average."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np

from traceeval.reporting import statistics
from traceeval.reporting.marking import Program
from traceeval.reporting.statistics import COUNTED, F1, FN, FP, MEASURES, TP, Floats, Units
from traceeval.reporting.tally import Counts

_SIZE_LIMITS = (50, 100, 200, 400)
SIZE_LABELS = ("1-50", "51-100", "101-200", "201-400", "over 400", "unknown")
_DEEPEST_GROUP = 6
DEPTH_LABELS = (*map(str, range(_DEEPEST_GROUP)), f"{_DEEPEST_GROUP} or more")


@attrs.frozen(kw_only=True)
class Figures:
    """Counts are summed over samples, and the measures are means over samples."""

    instances: int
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
    resampled: str | None = None


@attrs.frozen
class Averages:
    languages: dict[str, Figures]
    macro: Figures


@attrs.frozen(kw_only=True)
class Difference:
    """In macro F1, the first side less the second, on the programs that both have."""

    instances: int
    first_f1: float
    second_f1: float
    difference: float
    interval: tuple[float, float] | None
    p_value: float
    resampled: str


def averages(counts: Counts, profile: str) -> Averages:
    table, zero_if_empty = counts.array(), profile == "paper"
    languages, sampled, moves = {}, [], []
    for number, (language, rows) in enumerate(_grouped(counts.programs, lambda each: each.language).items()):
        part = table[rows]
        sampled.append(statistics.measure_samples(part.sum(axis=0), zero_if_empty=zero_if_empty))
        unit, moved = None, None
        if counted := [row for row in rows if table[row, :, COUNTED].any()]:
            units = Units.of([counts.programs[row].repository for row in counted])
            sides = statistics.bootstrap(
                [units.totals(table[counted])], _random(number), zero_if_empty=zero_if_empty
            )
            unit, moved = units.name, sides[0] if sides else None
        languages[language] = _figures(part, sampled[-1], moved, unit)
        moves.append(moved)
    known = [moved for moved in moves if moved is not None]
    macro_moves = np.mean(known, axis=0) if len(known) == len(moves) else None
    units_used = _joined([figures.resampled for figures in languages.values()])
    return Averages(languages, _figures(table, np.mean(sampled, axis=0), macro_moves, units_used))


def breakdowns(counts: Counts, profile: str) -> dict[str, dict[str, Figures]]:
    """Micro averages by program size, call depth and repository."""
    table = counts.array()

    def by(group: Callable[[Program], Any], label: Callable[[Any], str]) -> dict[str, Figures]:
        parts = ((label(name), table[rows]) for name, rows in _grouped(counts.programs, group).items())
        return {
            name: _figures(
                part, statistics.measure_samples(part.sum(axis=0), zero_if_empty=profile == "paper")
            )
            for name, part in parts
        }

    return {
        "size": by(_size_group, SIZE_LABELS.__getitem__),
        "depth": by(lambda each: min(each.depth, _DEEPEST_GROUP), DEPTH_LABELS.__getitem__),
        "repository": by(lambda each: each.repository, str),
    }


def difference(first: Counts, second: Counts, profile: str) -> Difference | None:
    """None if the two have no program in common."""
    places = {(each.key, each.fingerprint): row for row, each in enumerate(second.programs)}
    pairs = [
        (row, places[each.key, each.fingerprint])
        for row, each in enumerate(first.programs)
        if (each.key, each.fingerprint) in places
    ]
    if not pairs:
        return None
    tables = first.array()[[row for row, _ in pairs]], second.array()[[row for _, row in pairs]]
    both = tables[0][:, :, COUNTED].any(axis=1) & tables[1][:, :, COUNTED].any(axis=1)
    programs = [first.programs[pairs[number][0]] for number in np.flatnonzero(both)]
    if not programs:
        return None
    tables, zero_if_empty = (tables[0][both], tables[1][both]), profile == "paper"

    scores, moves, swaps, names = [], [], [], []
    for number, rows in enumerate(_grouped(programs, lambda each: each.language).values()):
        units, random = Units.of([programs[row].repository for row in rows]), _random(number)
        sides = [units.totals(table[rows]) for table in tables]
        sampled = (
            statistics.measure_samples(side.sum(axis=0), zero_if_empty=zero_if_empty) for side in sides
        )
        scores.append([measures[:, F1].mean() for measures in sampled])
        if moved := statistics.bootstrap(sides, random, zero_if_empty=zero_if_empty):
            moves.append((moved[0] - moved[1])[:, F1])
        swaps.append(statistics.swapped_differences(sides[0], sides[1], random))
        names.append(units.name)
    first_f1, second_f1 = map(float, np.mean(scores, axis=0))
    gap = first_f1 - second_f1
    return Difference(
        instances=len(programs),
        first_f1=first_f1,
        second_f1=second_f1,
        difference=gap,
        interval=statistics.interval(gap, np.mean(moves, axis=0), -1.0)
        if len(moves) == len(scores)
        else None,
        p_value=statistics.p_value(np.mean(swaps, axis=0)),
        resampled=_joined(names),
    )


def _figures(table: Floats, sampled: Floats, moves: Floats | None = None, unit: str | None = None) -> Figures:
    precision, recall, f1, exact_match, library_f1 = means = [float(mean) for mean in sampled.mean(axis=0)]
    sums = table.sum(axis=(0, 1))
    return Figures(
        instances=int(table[:, :, COUNTED].any(axis=1).sum()),
        tp=int(sums[TP]),
        fp=int(sums[FP]),
        fn=int(sums[FN]),
        precision=precision,
        recall=recall,
        f1=f1,
        exact_match=exact_match,
        library_f1=None if np.isnan(library_f1) else library_f1,
        f1_spread=float(sampled[:, F1].std(ddof=1)) if len(sampled) > 1 else None,
        intervals={
            name: statistics.interval(mean, moves[:, column])
            for column, (name, mean) in enumerate(zip(MEASURES, means, strict=True))
            if moves is not None and not np.isnan(mean)
        },
        resampled=None if moves is None else unit,
    )


def _grouped(programs: Sequence[Program], group: Callable[[Program], Any]) -> dict[Any, list[int]]:
    rows = defaultdict(list)
    for row, program in enumerate(programs):
        rows[group(program)].append(row)
    return {name: rows[name] for name in sorted(rows)}


def _random(stream: int) -> np.random.Generator:
    """Languages are resampled independently, and a model's interval does not depend on its company."""
    return np.random.default_rng(stream)


def _joined(units: Sequence[str | None]) -> str:
    return "+".join(sorted(set(filter(None, units))))


def _size_group(program: Program) -> int:
    lines = program.lines
    return len(SIZE_LABELS) - 1 if lines is None else sum(lines > limit for limit in _SIZE_LIMITS)
