"""Computes accuracy, for the kinds of question that have items."""

import json
import math
import statistics
from collections import Counter, defaultdict
from typing import Any, NamedTuple

from traceeval.answering.records import Answered
from traceeval.questions.item_kind import ItemKind
from traceeval.questions.kind import Gold


class ItemCounts(NamedTuple):
    """How one instance's items were answered."""

    items: int
    right: list[int]
    """For each sample."""
    passed: list[float]
    """For each k from 1, how many items can be expected to be right in at least one of k samples."""
    majority: int
    """The items whose commonest answer among the samples is right."""


def count_right(answered: Answered, kind: ItemKind, profile: str) -> ItemCounts:
    """Marks every sample. One with no usable reply has every item wrong, and no vote."""
    gold = Gold(answered.gold, answered.items)
    nothing = (None,) * len(gold.items)
    given = [answer.said for answer in answered.answers]
    marks = [kind.marks(each, gold, profile) for each in given]
    rights = [sum(column) for column in zip(*marks, strict=True)]
    votes = zip(*(each or nothing for each in given), strict=True)
    return ItemCounts(
        len(gold.items),
        list(map(sum, marks)),
        [sum(pass_at(k, len(marks), right) for right in rights) for k in range(1, len(marks) + 1)],
        sum(map(_wins_vote, votes, zip(*marks, strict=True))),
    )


def pass_at(k: int, samples: int, right: int) -> float:
    """The chance that k of the samples, drawn without replacement, include one that is right."""
    return 1 - math.comb(samples - right, k) / math.comb(samples, k)


def _wins_vote(answers: tuple[Any, ...], marks: tuple[bool, ...]) -> bool:
    """Says whether the commonest answer among the samples is right.

    Right answers are one, however they are spelt. Of answers with equal votes, the earliest wins.
    """
    votes = Counter(
        None if is_right else json.dumps(answer)
        for answer, is_right in zip(answers, marks, strict=True)
        if answer is not None
    )
    return bool(votes) and votes.most_common(1)[0][0] is None


class ItemTotals:
    """Sums the items of each language."""

    def __init__(self, kind: ItemKind, samples: int, profile: str) -> None:
        self._kind, self._samples, self._profile = kind, samples, profile
        self._sums: dict[str, ItemCounts] = {}
        self._instances: defaultdict[str, int] = defaultdict(int)

    def add(self, answered: Answered) -> ItemCounts:
        """Counts an instance, and gives its own counts."""
        new = count_right(answered, self._kind, self._profile)
        self._instances[answered.language] += 1
        old = self._sums.get(answered.language)
        self._sums[answered.language] = new if old is None else _sum(old, new)
        return new

    def figures(self) -> dict[str, Any]:
        """`languages`, and their plain mean as `average`."""
        sums = dict(sorted(self._sums.items()))
        return {
            "languages": {name: self._figures({name: counts}) for name, counts in sums.items()},
            "average": self._figures(sums) if sums else {"accuracy": None},
        }

    def _figures(self, sums: dict[str, ItemCounts]) -> dict[str, Any]:
        parts, samples = sums.values(), range(self._samples)
        by_sample = [statistics.fmean(one.right[at] / one.items for one in parts) for at in samples]
        figures = {
            "instances": sum(self._instances[language] for language in sums),
            "items": sum(one.items for one in parts),
            "right": sum(sum(one.right) for one in parts),
            "accuracy": statistics.fmean(by_sample),
        }
        if self._samples == 1:
            return figures
        return figures | {
            "accuracy_spread": statistics.stdev(by_sample),
            "pass_at": {
                str(at + 1): statistics.fmean(one.passed[at] / one.items for one in parts) for at in samples
            },
            "majority": statistics.fmean(one.majority / one.items for one in parts),
        }


def _sum(one: ItemCounts, other: ItemCounts) -> ItemCounts:
    return ItemCounts(
        one.items + other.items,
        [a + b for a, b in zip(one.right, other.right, strict=True)],
        [a + b for a, b in zip(one.passed, other.passed, strict=True)],
        one.majority + other.majority,
    )
