"""The questions about one call of a function: what it calls, and what led to it."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import Any

from traceeval.call_log import NO_PARENT
from traceeval.common.text import counted
from traceeval.corpus.record import Item
from traceeval.graph import CallGraph
from traceeval.questions.calls import Calls
from traceeval.questions.choosing import Choice, spread
from traceeval.questions.item_kind import WHAT_A_CALL_IS, ItemKind
from traceeval.questions.parsing.items import Written
from traceeval.questions.parsing.names import Names
from traceeval.scoring.resolving import resolve_edges

_ITEMS = 3
_LONGEST = 30
_FIRST_CHAIN = 4
_FUNCTIONS_TRIED = 48
_CALLS_TRIED = 32
_STRETCHES_TOLD = 8


class _Sequence(ItemKind):
    """An answer is a list of nodes, which must be exact."""

    layout = (
        'one JSON object that maps each question to a list of nodes, such as {"Q1": ["first", "second"]}. '
        "Spell every name exactly as in the list of nodes."
    )

    usual_share: float
    """An answer that more than this share of a function's calls have is too easy to guess."""

    @abstractmethod
    def at(self, calls: Calls, position: int, most: int | None = None) -> list[str]:
        """The answer for the call at a position. With `most`, a longer one may be cut to that length."""

    @abstractmethod
    def worth_asking(self, items: list[Item], calls: Calls, library: Collection[str]) -> list[Item]:
        """The items of one run without those that can be read off the source."""

    def answer(self, calls: Calls, node: str, call: int | None) -> list[str]:
        assert call is not None
        return self.at(calls, int(calls.of(node)[call - 1]))

    def choose(self, family: Sequence[Calls], library: Collection[str]) -> list[list[Item]]:
        """Calls whose answer is not the usual one of their function, in this run and the other members'."""
        tried = [list(self._tried(calls, library)) for calls in family]
        answers = Counter((item.node, *item.answer) for own in tried for item in own)
        totals = Counter(item.node for own in tried for item in own)

        def choices(calls: Calls, own: list[Item]) -> Iterator[Choice]:
            for item in self.worth_asking(own, calls, library):
                share = answers[item.node, *item.answer] / totals[item.node]
                if share > self.usual_share or len(item.answer) > _LONGEST:
                    continue
                agreement = self._agreement(item, family)
                if len(family) == 1 or agreement.count(True) < len(family):
                    yield Choice(item, (False in agreement, (item.call or 0).bit_length(), -share))

        return spread(
            self, family, [list(choices(*each)) for each in zip(family, tried, strict=True)], _ITEMS
        )

    def _tried(self, calls: Calls, library: Collection[str]) -> Iterator[Item]:
        """A sample of the calls that are worth asking about."""
        lots = calls.lots(self.name)
        nodes = [
            node for node in calls.counts if node in library and calls.of(node)[-1] >= calls.first_to_ask
        ]
        for node in lots.sample(nodes, min(len(nodes), _FUNCTIONS_TRIED)):
            positions = calls.of(node)
            late = range(int(positions.searchsorted(calls.first_to_ask)), len(positions))
            for number in lots.sample(late, min(len(late), _CALLS_TRIED)):
                yield Item(node, number + 1, self.at(calls, int(positions[number]), _LONGEST + 1))

    def _agreement(self, item: Item, family: Sequence[Calls]) -> list[bool]:
        """For each member that makes the item's call, whether it has the same answer."""
        assert item.call is not None
        return [
            self.at(calls, int(calls.of(item.node)[item.call - 1]), _LONGEST + 1) == item.answer
            for calls in family
            if calls.counts.get(item.node, 0) >= item.call
        ]

    def is_sound(self, item: Item) -> bool:
        is_list = isinstance(item.answer, list) and all(isinstance(node, str) for node in item.answer)
        return is_list and (item.call or 0) > 0

    def read(self, written: Written, names: Names) -> list[str] | None:
        listed = names.listed(written) if isinstance(written, str) else written
        return None if listed is None else list(map(names.bare, listed))

    def is_right(self, given: Any, item: Item, graph: CallGraph, profile: str) -> bool:
        if not isinstance(given, list) or len(given) != len(item.answer):
            return False
        return all(
            name == node or (profile != "exact" and _means(str(name), node, graph))
            for name, node in zip(given, item.answer, strict=True)
        )


def _means(name: str, node: str, graph: CallGraph) -> bool:
    """Whether the `resolved` profile takes a name for this node."""
    nodes = graph.nodes.union(graph.aliases.values())
    edges, _ = resolve_edges({(name, name)}, {name} - nodes, nodes, graph.aliases, graph.language or "")
    return edges == {(node, node)}


class Order(_Sequence):
    """Asks for the calls that one call of a function makes directly."""

    name = "order"
    usual_share = 1 / 2
    rules = (
        f"{WHAT_A_CALL_IS}\nA call's direct calls are those that start while it is the nearest node on "
        "the stack. List their nodes in the order in which they start, with every repeat."
    )

    def worth_asking(self, items: list[Item], calls: Calls, library: Collection[str]) -> list[Item]:
        return [item for item in items if len(item.answer) > 1]

    def at(self, calls: Calls, position: int, most: int | None = None) -> list[str]:
        return list(map(calls.node, calls.made_by(position)[:most]))

    def question(self, item: Item) -> str:
        return f"Which nodes does call {item.call} of `{item.node}` call directly, in order?"

    def explain(self, calls: Calls, item: Item) -> str:
        assert item.call is not None
        made = calls.made_by(int(calls.of(item.node)[item.call - 1])).tolist()
        lines = [
            _finding(calls, item.node, item.call),
            f"Call {item.call} of {item.node} then makes, in order:",
        ]
        for call in made:
            further = len(calls.made_by(call))
            aside = f", which makes {counted(further, 'call')} of its own" if further else ""
            lines.append(f"- {_named(calls, call)}{aside}")
        return "\n".join(lines)


class Chain(_Sequence):
    """Asks for the chain of callers at one call of a function."""

    name = "chain"
    usual_share = 1 / 3
    rules = (
        f"{WHAT_A_CALL_IS}\nA call's chain is the chain of the call that made it, and then its own node. "
        "So it begins with a node that nothing called, and ends with the node that is asked about. "
        "List every repeat."
    )

    def worth_asking(self, items: list[Item], calls: Calls, library: Collection[str]) -> list[Item]:
        """A function's first calls mostly come by the first paths that are written."""
        led = calls.led_by_input(library)
        return [item for item in items if item.node in led and (item.call or 0) >= _FIRST_CHAIN]

    def at(self, calls: Calls, position: int, most: int | None = None) -> list[str]:
        return list(map(calls.node, _upwards(calls, position, most)))[::-1]

    def question(self, item: Item) -> str:
        return (
            f"What is the chain at call {item.call} of `{item.node}`, from the outermost caller to that call?"
        )

    def explain(self, calls: Calls, item: Item) -> str:
        assert item.call is not None
        first, *others = _upwards(calls, int(calls.of(item.node)[item.call - 1]), None)[::-1]
        lines = [_finding(calls, item.node, item.call), f"The chain begins with {_named(calls, first)}."]
        return "\n".join([*lines, *(f"- That makes {_named(calls, call)}." for call in others)])


def _upwards(calls: Calls, position: int, most: int | None) -> list[int]:
    found: list[int] = []
    while position != NO_PARENT and len(found) != most:
        found.append(position)
        position = int(calls.log.parents[position])
    return found


def _named(calls: Calls, call: int) -> str:
    return "no node" if call == NO_PARENT else f"call {calls.ordinal(call)} of {calls.node(call)}"


def _finding(calls: Calls, node: str, ordinal: int) -> str:
    """Counts a node's calls up to the one that is meant. Of a long run, only the last few are told."""
    parents = calls.log.parents[calls.of(node)[:ordinal]].tolist()
    stretches = [(parent, sum(1 for _ in same)) for parent, same in groupby(parents)][-_STRETCHES_TOLD:]
    done = ordinal - sum(length for _, length in stretches)
    lines = [f"Counting the calls of {node}" + (f", after the first {done}:" if done else ":")]
    for parent, length in stretches:
        which = f"calls {done + 1} to {done + length}" if length > 1 else f"call {done + 1}"
        lines.append(f"- {which}: made by {_named(calls, parent)}")
        done += length
    return "\n".join(lines)
