"""Picks a run's items among those that a kind proposes, so that no one answer serves often."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from traceeval.corpus.record import Item
from traceeval.questions.calls import Calls
from traceeval.questions.item_kind import ItemKind


class Choice(NamedTuple):
    """An item that could be asked, with how much it is worth asking."""

    item: Item
    merit: tuple[float, ...]
    """The higher, the sooner it is taken."""


def spread(
    kind: ItemKind, family: Sequence[Calls], choices: Sequence[Sequence[Choice]], most: int
) -> list[list[Item]]:
    """Picks up to `most` items for each member from its choices, no two of which have the same answer.

    First come nodes that the member has no item about, and answers that earlier members were not given. The
    result is sorted, so that its order says nothing of the answers.
    """
    given: Counter[str] = Counter()
    chosen = []
    for calls, possible in zip(family, choices, strict=True):
        own = [choice for choice in possible if not kind.is_as_written(calls, choice.item)]
        left, items = calls.lots(kind.name).sample(own, len(own)), list[Item]()
        while left and len(items) < most:
            asked = [item.node for item in items]
            ranks = [(-asked.count(item.node), -given[repr(item.answer)], merit) for item, merit in left]
            best = left[ranks.index(max(ranks))].item
            items.append(best)
            given[repr(best.answer)] += 1
            left = [choice for choice in left if choice.item.answer != best.answer]
        chosen.append(sorted(items, key=lambda item: (item.node, item.call or 0)))
    return chosen
