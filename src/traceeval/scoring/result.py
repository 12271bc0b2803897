"""A score, and the settings that it was computed under."""

from collections.abc import Callable, Iterator, Set
from functools import lru_cache
from typing import Any, NamedTuple

import attrs

from traceeval.errors import InputError
from traceeval.graph import Edge
from traceeval.version import __version__

Settings = frozenset[tuple[str, str]]
"""Pairs of setting and value. A sum of scores may have several values for one setting."""

_SIGNATURE_ORDER = ("profile", "language", "nodes", "stdlib", "rules", "callers")
_CALLERS_THAT_RAN = ("callers", "ran")
_LOWER_BOUND = (
    "Precision against a run is a lower bound: an edge that this run lacks may occur on another input."
)


class Comparison(NamedTuple):
    """One program's edges, after the profile has rewritten their names."""

    predicted: Set[Edge]
    gold: Set[Edge]
    set_aside: Set[Edge] = frozenset()


@attrs.frozen(repr=False)
class Score:
    """How a prediction compares with the gold.

    Scores of one profile add up, and the sum is the micro average. A sum counts an edge once for each
    program, while its sets of edges (`missed` and the like) hold each spelling once.
    """

    tp: int
    fp: int
    fn: int
    _settings: Settings
    # A Comparison, or a tuple of such trees: adding two scores copies no edges.
    _programs: tuple[Any, ...] = attrs.field(eq=False)

    @property
    def profile(self) -> str:
        return dict(self._settings)["profile"]

    @property
    def precision(self) -> float:
        return self._share(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> float:
        return self._share(self.tp, self.tp + self.fn)

    @property
    def f1(self) -> float:
        return self._share(2 * self.tp, 2 * self.tp + self.fp + self.fn)

    def _share(self, part: int, whole: int) -> float:
        if whole:
            return part / whole
        # Predicting no edges is right where there are none, but the paper's table gives it 0.
        return float(self.fp == self.fn == 0 and self.profile != "paper")

    @property
    def matched(self) -> frozenset[Edge]:
        return self._united(lambda one: one.gold & one.predicted)

    @property
    def missed(self) -> frozenset[Edge]:
        """Gold edges that were not predicted."""
        return self._united(lambda one: one.gold - one.predicted)

    @property
    def invented(self) -> frozenset[Edge]:
        """Predicted edges that are not in the gold, each end spelt as its node where it has one."""
        return self._united(lambda one: one.predicted - one.gold)

    @property
    def set_aside(self) -> frozenset[Edge]:
        """Predicted edges that count neither way, for naming the standard library or an idle caller."""
        return self._united(lambda one: one.set_aside)

    @property
    def signature(self) -> str:
        """The settings behind the figures, to be quoted with them."""
        return _signature(self._settings)

    @property
    def note(self) -> str:
        """What to say beside an analyser's precision. Empty unless scored among the callers that ran."""
        return _LOWER_BOUND if _CALLERS_THAT_RAN in self._settings else ""

    def to_dict(self) -> dict[str, Any]:
        """The figures and their signature, ready for JSON."""
        names = ("tp", "fp", "fn", "precision", "recall", "f1", "signature")
        return {name: getattr(self, name) for name in names} | ({"note": self.note} if self.note else {})

    def _united(self, edges_of: Callable[[Comparison], Set[Edge]]) -> frozenset[Edge]:
        if isinstance(self._programs, Comparison):
            return frozenset(edges_of(self._programs))
        return frozenset().union(*map(edges_of, self._comparisons()))

    def _comparisons(self) -> Iterator[Comparison]:
        pending = [self._programs]
        while pending:
            tree = pending.pop()
            if isinstance(tree, Comparison):
                yield tree
            else:
                pending.extend(tree)

    def __add__(self, other: "Score") -> "Score":
        if not isinstance(other, Score):
            return NotImplemented
        settings = self._settings
        if other._settings != settings:
            if (_CALLERS_THAT_RAN in settings) != (_CALLERS_THAT_RAN in other._settings):
                raise InputError("Scores among different callers do not add up; give all the same `callers`.")
            if other.profile != self.profile:
                raise InputError(
                    f"Scores under {self.profile!r} and {other.profile!r} do not add up; "
                    "score every program under one profile."
                )
            settings |= other._settings
        programs = (self._programs, other._programs)
        return Score(self.tp + other.tp, self.fp + other.fp, self.fn + other.fn, settings, programs)

    def __radd__(self, other: int) -> "Score":
        """Lets `sum` start from 0."""
        return self if other == 0 else NotImplemented

    def __reduce__(self) -> tuple[Any, ...]:
        # Flat, since the tree of a long sum is deeper than pickle can go.
        programs = self._programs if isinstance(self._programs, Comparison) else tuple(self._comparisons())
        return Score, (self.tp, self.fp, self.fn, self._settings, programs)

    def _repr_html_(self) -> str:
        from traceeval.drawing.notebook import card, comparison_html

        heading = f"Precision {self.precision:.3f}, recall {self.recall:.3f}, F1 {self.f1:.3f}"
        if isinstance(self._programs, Comparison):
            body = comparison_html(self.matched, self.missed, self.invented)
        else:
            # Programs share names, so one picture of several would show calls that none of them made.
            body = f"<div>{self.tp:,} matched, {self.fn:,} missed and {self.fp:,} invented in all.</div>"
        return card(heading, body, footer=f"{self.note} {self.signature}".strip())

    def __repr__(self) -> str:
        return (
            f"<Score: precision {self.precision:.3f}, recall {self.recall:.3f}, F1 {self.f1:.3f} "
            f"(tp {self.tp}, fp {self.fp}, fn {self.fn}) {self.signature}>"
        )


def without_edges(score: Score) -> Score:
    """Returns a score with only its counts, for a sum over more programs than fit in memory."""
    return Score(score.tp, score.fp, score.fn, score._settings, ())


@lru_cache(maxsize=256)
def _signature(settings: Settings) -> str:
    fields = [
        f"{name}:{'+'.join(values)}"
        for name in _SIGNATURE_ORDER
        if (values := sorted(value for setting, value in settings if setting == name))
    ]
    return "|".join([*fields, "average:micro", f"version:{__version__}"])
