"""The question of how often a function is called."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from traceeval.call_log import Column
from traceeval.common.text import counted
from traceeval.corpus.record import Item
from traceeval.questions.calls import Calls
from traceeval.questions.choosing import Choice, spread
from traceeval.questions.item_kind import ItemKind
from traceeval.questions.parsing.items import Written
from traceeval.questions.parsing.names import Names

_ITEMS = 5
_FEWEST_CALLS = 2
"""Whether a function is called at all is the graph's question."""
_MOST_LISTED = 24
_NUMBER = re.compile(r"(\d{1,3}(?:[,_ ]\d{3}){1,5}|\d{1,18})(?:\.0*)?(?: (?:calls?|times?))?")


class Count(ItemKind):
    """Asks how often each of five functions is called."""

    name = "count"
    layout = 'one JSON object that maps each question to a whole number, such as {"Q1": 40, "Q2": 7}.'

    def answer(self, calls: Calls, node: str, call: int | None) -> int:
        return calls.counts.get(node, 0)

    def choose(self, family: Sequence[Calls], library: Collection[str]) -> list[list[Item]]:
        """Functions whose count differs between members; with no family, those that the input leads to."""
        choices = []
        for calls in family:
            own, led = [], calls.led_by_input(library)
            for node, count in calls.counts.items():
                if node not in library or count < _FEWEST_CALLS or calls.of(node)[-1] < calls.first_to_ask:
                    continue
                in_family = len({member.counts.get(node, 0) for member in family})
                if in_family > 1 or (len(family) == 1 and node in led):
                    own.append(Choice(Item(node, None, count), (node in led, count.bit_length())))
            choices.append(own)
        chosen = spread(self, family, choices, _ITEMS)
        # Small counts are common, so they are asked only among others: 2 with two more, and 3 with one.
        return [[item for item in items if item.answer + len(items) >= _ITEMS] for items in chosen]

    def is_sound(self, item: Item) -> bool:
        return item.call is None and type(item.answer) is int

    def question(self, item: Item) -> str:
        return f"How many times is `{item.node}` called?"

    def read(self, written: Written, names: Names) -> int | None:
        found = _NUMBER.fullmatch(written.strip(" \t`*\"'.,")) if isinstance(written, str) else None
        return int(re.sub(r"\D", "", found[1])) if found else None

    def explain(self, calls: Calls, item: Item) -> str:
        lines, subtotals = [f"The calls of {item.node}, by caller:"], []
        for caller, each in calls.by_caller(item.node).items():
            subtotals.append(int(each.sum()))
            lines.append(f"- {caller} is called {counted(len(each), 'time')}, and {_sum_of(each)}")
        if rest := item.answer - sum(subtotals):
            subtotals.append(rest)
            lines.append(f"- With no node beneath it, it starts {counted(rest, 'time')}.")
        addition = f"{' + '.join(map(str, subtotals))} = " if subtotals[1:] else ""
        return "\n".join([*lines, f"In all: {addition}{item.answer}."])


def _sum_of(each: Column) -> str:
    total = int(each.sum())
    if len(each) == 1:
        return f"calls it {counted(total, 'time')}."
    if len(each) <= _MOST_LISTED:
        return f"calls it {' + '.join(map(str, each.tolist()))} = {counted(total, 'time')}."
    groups = sorted(Counter(each.tolist()).items())
    if len(groups) > _MOST_LISTED:
        return f"calls it between {groups[0][0]} and {groups[-1][0]} times in each, {total} times together."
    parts = ", ".join(f"{counted(made, 'time')} in {makers} of them" for made, makers in groups)
    return f"calls it {parts}: {total} times together."
