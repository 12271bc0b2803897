"""The counts of one model, gathered a program at a time so that no graph stays in memory."""

from array import array
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from traceeval.answering.families import Family
from traceeval.reporting.causes import Cause
from traceeval.reporting.kinds import Kind
from traceeval.reporting.marking import Mark, Marker, Program
from traceeval.reporting.statistics import COLUMNS, Floats
from traceeval.scoring import Score

Marks = Sequence[Mark | None]
"""One for each sample. None is a sample that is left out of the denominator."""

_NOT_COUNTED = (0,) * len(COLUMNS)


class FamilyScore(NamedTuple):
    """One model's contrast on one family that has a contested edge."""

    key: str
    language: str
    repository: str
    fingerprint: int
    """Equal, within one process, where two runs were asked about the same members."""
    contested_edges: int
    by_sample: Sequence[float]
    members: tuple[str, ...] = ()
    """Their keys."""

    @classmethod
    def of(cls, family: Family, by_sample: Sequence[float]) -> "FamilyScore":
        first = family.members[0]
        members = frozenset((each.key, each.content_hash) for each in family.members)
        return cls(
            family.key,
            family.language,
            first.repository,
            hash(members),
            len(family.contested),
            by_sample,
            tuple(each.key for each in family.members),
        )


class Counts:
    """A row of COLUMNS for each program and sample, and the contrast of each family."""

    def __init__(self) -> None:
        self.programs: list[Program] = []
        self.families: list[FamilyScore] = []
        self._cells = array("i")

    def add(self, program: Program, rows: Sequence[Sequence[int]]) -> None:
        self.programs.append(program)
        for row in rows:
            self._cells.extend(row)

    def array(self) -> Floats:
        return np.array(self._cells, dtype=float).reshape(len(self.programs), -1, len(COLUMNS))


class Tally:
    """Adds up one model's marks, program by program: its counts, and its wrong edges by kind."""

    def __init__(self) -> None:
        self.counts = Counts()
        self.missed: Counter[Kind] = Counter()
        self.invented: Counter[Kind] = Counter()
        self.causes: Counter[Cause] = Counter()
        self.set_aside = 0
        self.renamed = (Counts(), Counts())
        """Originals, and their renamed copies."""
        self.twins = Counts()
        """A row for each pair, of just the edges in which the two differ."""
        self.unpaired_variants = 0
        self._examples: dict[str, Score] = {}
        self._recent: dict[str, tuple[Marker, Marks]] = {}

    @property
    def signature(self) -> str:
        first, *others = self._examples.values()
        return sum(others, first).signature

    def add(self, marker: Marker, marks: Marks) -> None:
        key = marker.answered.key
        # Runs are sorted, so only keys that start with an original's come between it and its variants.
        self._recent = {earlier: kept for earlier, kept in self._recent.items() if key.startswith(earlier)}
        if marker.variant:
            self._add_variant(*marker.variant, marker, marks)
            return
        self._recent[key] = marker, marks
        self.counts.add(marker.program, _rows(marker, marks))
        for mark in filter(None, marks):
            self._examples.setdefault(mark.score.signature, mark.score)
            if mark.kinds:
                self.missed.update(map(mark.kinds.__getitem__, mark.missed))
                self.invented.update(map(mark.kinds.__getitem__, mark.invented))
                self.causes.update(marker.causes(mark))
            self.set_aside += len(mark.score.set_aside)

    def _add_variant(self, kind: str, original_key: str, variant: Marker, marks: Marks) -> None:
        if original_key not in self._recent:
            self.unpaired_variants += 1
            return
        original, original_marks = self._recent[original_key]
        if kind == "renamed":
            self.renamed[0].add(original.program, _rows(original, original_marks))
            self.renamed[1].add(original.program, _rows(variant, marks))
        elif kind == "twin":
            shared = original.nodes & variant.nodes
            rows = [_twin_row(*pair, shared) for pair in zip(original_marks, marks, strict=True)]
            if any(row is not _NOT_COUNTED for row in rows):
                self.twins.add(original.program, rows)


def _rows(marker: Marker, marks: Marks) -> list[Sequence[int]]:
    library = marker.library_nodes
    return [
        (
            mark.score.tp,
            mark.score.fp,
            mark.score.fn,
            *mark.counts_from(library),
            mark.answered and not mark.kinds,
            1,
        )
        if mark
        else _NOT_COUNTED
        for mark in marks
    ]


def _twin_row(one: Mark | None, other: Mark | None, shared_nodes: set[str]) -> Sequence[int]:
    """An edge to a function that only one twin has can be read off the source, so it is left out."""
    if one is None or other is None:
        return _NOT_COUNTED
    differing = set(
        filter(shared_nodes.issuperset, {*one.matched, *one.missed} ^ {*other.matched, *other.missed})
    )
    if not differing:
        return _NOT_COUNTED
    tp, fp, fn = map(sum, zip(*(mark.counts(differing.__contains__) for mark in (one, other)), strict=True))
    return tp, fp, fn, 0, 0, 0, one.answered and other.answered and fp == fn == 0, 1
