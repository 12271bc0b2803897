"""Marks the answers for one program."""

from collections import Counter
from collections.abc import Callable, Iterable, Set
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

from traceeval.answering.records import Answered
from traceeval.corpus.instance import Instance
from traceeval.corpus.layout import VARIANT_MARK
from traceeval.drawing.layout import depths
from traceeval.graph import Edge
from traceeval.reporting.causes import Cause
from traceeval.reporting.kinds import Classifier, Kind
from traceeval.scoring import Score, score
from traceeval.scoring.profiles import speller

_CALLER = itemgetter(0)


class Program(NamedTuple):
    """What figures are grouped and paired by."""

    key: str
    language: str
    repository: str
    fingerprint: int
    """Equal, within one process, where two runs were asked about the same sources and gold."""
    lines: int | None
    depth: int
    dialect: str | None = None


class Mark(NamedTuple):
    """One answer, with names as the profile spells them."""

    score: Score
    matched: Set[Edge]
    missed: Set[Edge]
    invented: Set[Edge]
    kinds: dict[Edge, Kind]
    answered: bool

    def counts(self, keep: Callable[[Edge], bool]) -> tuple[int, int, int]:
        """tp, fp and fn of some of the edges."""
        return sum(map(keep, self.matched)), sum(map(keep, self.invented)), sum(map(keep, self.missed))

    def counts_from(self, callers: Set[str]) -> list[int]:
        """tp, fp and fn of the edges from some callers."""
        sides = self.matched, self.invented, self.missed
        return [sum(map(callers.__contains__, map(_CALLER, edges))) for edges in sides]


class Marker:
    """Scores answers about one instance, and classifies their wrong edges."""

    def __init__(self, answered: Answered, instance: Instance | None, profile: str) -> None:
        """Without the instance, which holds the source, some rules and groupings do not apply."""
        self.answered = answered
        self.instance = instance
        self._profile = profile
        self.spelt = speller(answered.language, profile)
        """Gives a node as the profile spells it."""

    def mark(self, edges: Iterable[Edge] | None) -> Mark:
        """Scores one answer and classifies its wrong edges. `edges` is None if there was no usable reply."""
        gold = self.answered.gold
        result = score(edges or (), gold, profile=self._profile)
        matched, missed, invented = result.matched, result.missed, result.invented
        if edges is None:
            kinds = dict.fromkeys(missed, Kind.NO_REPLY)
        else:
            kinds = self._classifier.classify(missed, invented) if missed or invented else {}
        return Mark(result, matched, missed, invented, kinds, edges is not None)

    def causes(self, mark: Mark) -> Counter[Cause]:
        """How the calls were made that a usable answer missed."""
        return self._classifier.causes(mark.missed) if mark.answered and mark.missed else Counter()

    @cached_property
    def program(self) -> Program:
        answered, instance = self.answered, self.instance
        return Program(
            answered.key,
            answered.language,
            answered.repository,
            hash((answered.content_hash, answered.gold.edges)),
            sum(len(text.splitlines()) for text in instance.texts.values()) if instance else None,
            max(depths(answered.gold.edges).values(), default=0),
            answered.dialect,
        )

    @cached_property
    def nodes(self) -> set[str]:
        return set(map(self.spelt, self.answered.gold.nodes))

    @cached_property
    def library_nodes(self) -> set[str]:
        """The library's nodes as the profile spells them. It is empty if they are not known."""
        return set(map(self.spelt, (self.instance and self.instance.library_nodes) or ()))

    @property
    def variant(self) -> tuple[str, str] | None:
        """The kind of a variant, and the key of its original."""
        kind = self.answered.variant
        return (kind, self.answered.key.rpartition(VARIANT_MARK)[0]) if kind else None

    @cached_property
    def _classifier(self) -> Classifier:
        gold = self.answered.gold
        edges = {(self.spelt(caller), self.spelt(callee)) for caller, callee in gold.edges}
        index, texts = (self.instance.index, self.instance.texts) if self.instance else (None, None)
        return Classifier(edges, gold.nodes, index, self.spelt, texts)
