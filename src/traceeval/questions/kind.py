"""Declares what every kind of question provides, so that nothing else needs to know a kind by name."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import attrs

from traceeval.call_log import CallLog
from traceeval.corpus.instance import Instance
from traceeval.corpus.record import Item
from traceeval.graph import CallGraph, Edge

Parsed = tuple[Any, ...]
"""What a reply says: edges for the graph, and otherwise an answer or None for each item."""


@attrs.frozen
class Gold:
    """All that is needed to score an answer about one instance."""

    graph: CallGraph
    """With its language and aliases, by which names are matched."""
    items: tuple[Item, ...] = ()


@attrs.frozen
class Witnessed:
    """What a new run of an instance showed, to reason from."""

    edges: Sequence[Edge] | None = None
    """In the order in which each first happened. None if that is not known."""
    log: CallLog | None = None
    """Only for a kind that has items."""


class QuestionKind(ABC):
    """One kind of question: its gold, its prompt, its parser and its score."""

    name: str
    """What follows `--question`."""
    version = 1
    """Of its wording. Scores under two wordings do not compare."""
    has_items: bool
    """Whether it asks for items that are each right or wrong, and is scored by accuracy."""
    measure: str
    """What messages call its score."""
    unanswered: str
    """What messages say that an instance with no usable reply is scored as."""
    task: str
    """What is to be predicted, as it stands in `Predict the ... that a program makes`."""
    rules = ""
    """What the prompt must explain, beyond what a node and a call are."""
    layout: str
    """How to answer, as it stands in `Reply with only ...`."""

    def can_ask(self, instance: Instance) -> bool:
        """Whether the instance has a question of this kind."""
        return not self.has_items or bool(self.items_of(instance))

    def items_of(self, instance: Instance) -> tuple[Item, ...]:
        """The instance's stored items of this kind."""
        return ()

    def gold_of(self, instance: Instance) -> Gold:
        """The right answer."""
        return Gold(instance.graph, self.items_of(instance))

    @abstractmethod
    def ask(self, items: Sequence[Item]) -> str:
        """The end of the prompt."""

    @abstractmethod
    def write(self, gold: Gold) -> str:
        """The answer that scores 1."""

    @abstractmethod
    def parse(self, reply: str, nodes: Sequence[str], items: Sequence[Item]) -> Parsed | None:
        """What a reply says, or None if it holds no answer. `nodes` are in the order that numbers them."""

    @abstractmethod
    def score(self, parsed: Parsed, gold: Gold, profile: str) -> float:
        """Scores a parsed answer against the gold, from 0 to 1."""

    @abstractmethod
    def walk(self, gold: Gold, run: Witnessed) -> str:
        """Reasoning that leads to the gold."""

    @abstractmethod
    def read_source(self, instance: Instance, edges: Collection[Edge]) -> Parsed:
        """The answer of a baseline that runs nothing, and takes these edges to be the program's calls."""

    def commonest(self, instances: Iterable[Instance]) -> Callable[[Instance], Parsed] | None:
        """A baseline that gives the commonest right answer among these instances, if the kind has one."""
        return None
