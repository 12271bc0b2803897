"""Kinds of question that ask for items, each of which is right or wrong."""

import json
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from traceeval.corpus.instance import Instance
from traceeval.corpus.record import Item
from traceeval.errors import InputError, TraceEvalError
from traceeval.graph import CallGraph, Edge
from traceeval.models.reasoning import escape_marks
from traceeval.questions.calls import Calls
from traceeval.questions.kind import Gold, Parsed, QuestionKind, Witnessed
from traceeval.questions.parsing.items import Written, parse_items
from traceeval.questions.parsing.names import Names
from traceeval.questions.reading import imagined_run

WHAT_A_CALL_IS = """\
A call is one start of a node's body; top-level code counts as one call of its node. A node's calls are \
numbered from 1 in the order in which they start, over the whole run, recursive ones included. A generator \
or an async function starts once, when it is first advanced, and what it calls after a resumption is still \
its own."""


class ItemKind(QuestionKind):
    """Subclass this to add a kind. An answer is a whole number, a text or a list of nodes."""

    has_items = True
    measure = "accuracy"
    unanswered = "wrong"
    task = "calls"
    rules = WHAT_A_CALL_IS

    @abstractmethod
    def answer(self, calls: Calls, node: str, call: int | None) -> Any:
        """The gold of one item. `call` says which of the node's calls is meant, counted from 1."""

    @abstractmethod
    def choose(self, family: Sequence[Calls], library: Collection[str]) -> list[list[Item]]:
        """The items of each run, about nodes of the `library`. Equal logs must give equal items."""

    @abstractmethod
    def question(self, item: Item) -> str:
        """One item as a sentence of the prompt."""

    @abstractmethod
    def read(self, written: Written, names: Names) -> Any:
        """The answer that a text or a list in a reply stands for, or None if it is none."""

    @abstractmethod
    def explain(self, calls: Calls, item: Item) -> str:
        """Reasoning that leads to an item's answer, for `--walk`."""

    def is_sound(self, item: Item) -> bool:
        """Whether a stored item has the shape that this kind gives its items."""
        return item.answer is not None

    def items_of(self, instance: Instance) -> tuple[Item, ...]:
        items = instance.items.get(self.name, ())
        if not all(map(self.is_sound, items)):
            raise InputError(
                f"{instance.folder}/instance.json has a damaged {self.name} item; restore it, or remove its "
                "`questions` and run `traceeval questions`."
            )
        return items

    def is_right(self, given: Any, item: Item, graph: CallGraph, profile: str) -> bool:
        """Whether what `read` gave is the item's answer. `graph` has the nodes that names can mean."""
        return bool(given == item.answer)

    def marks(self, parsed: Parsed, gold: Gold, profile: str) -> list[bool]:
        """For each item, whether it is right. An item with no answer is wrong."""
        if profile == "paper":
            raise InputError(f"The paper's profile is for graphs; score {self.name} under resolved or exact.")
        given = parsed if len(parsed) == len(gold.items) else (None,) * len(gold.items)
        return [
            answer is not None and self.is_right(answer, item, gold.graph, profile)
            for answer, item in zip(given, gold.items, strict=True)
        ]

    def ask(self, items: Sequence[Item]) -> str:
        questions = (f"Q{number}. {self.question(item)}" for number, item in enumerate(items, 1))
        return "\n".join(["Questions:", *questions])

    def write(self, gold: Gold) -> str:
        answers = {f"Q{number}": item.answer for number, item in enumerate(gold.items, 1)}
        return escape_marks(json.dumps(answers, ensure_ascii=False))

    def parse(self, reply: str, nodes: Sequence[str], items: Sequence[Item]) -> Parsed | None:
        names = Names(nodes)
        return parse_items(reply, [item.node for item in items], lambda written: self.read(written, names))

    def score(self, parsed: Parsed, gold: Gold, profile: str) -> float:
        return sum(self.marks(parsed, gold, profile)) / len(gold.items)

    def walk(self, gold: Gold, run: Witnessed) -> str:
        assert run.log is not None
        calls = Calls(run.log)
        if any(self.answer_if_made(calls, item) != item.answer for item in gold.items):
            raise TraceEvalError("It now makes other calls than those that its items were made from.")
        steps = (f"Q{number}. {self.explain(calls, item)}" for number, item in enumerate(gold.items, 1))
        return "\n\n".join(steps)

    def answer_if_made(self, calls: Calls, item: Item) -> Any:
        """The item's answer in another run, or None if that run lacks the call."""
        is_made = (item.call or 0) <= calls.counts.get(item.node, 0)
        return self.answer(calls, item.node, item.call) if is_made else None

    def read_source(self, instance: Instance, edges: Collection[Edge]) -> Parsed:
        assert instance.index is not None
        imagined = Calls(imagined_run(instance.index, edges, instance.library_nodes or ()))
        return tuple(self._imagined_answer(imagined, item) for item in self.items_of(instance))

    def is_as_written(self, calls: Calls, item: Item) -> bool:
        """Whether one who knew the graph could read the answer off the source, without the input."""
        return calls.as_written is not None and self._imagined_answer(calls.as_written, item) == item.answer

    def _imagined_answer(self, imagined: Calls, item: Item) -> Any:
        """Where the imagined run has too few calls of a node, they are taken to repeat."""
        made = imagined.counts.get(item.node)
        return self.answer(imagined, item.node, item.call and (item.call - 1) % made + 1) if made else None

    def commonest(self, instances: Iterable[Instance]) -> Callable[[Instance], Parsed]:
        """It is found for each language and rung apart, so no constant answer scores more on these."""

        def group(instance: Instance) -> object:
            return instance.language, instance.variant, instance.rung

        seen: defaultdict[object, Counter[str]] = defaultdict(Counter)
        for instance in instances:
            seen[group(instance)].update(json.dumps(item.answer) for item in self.items_of(instance))
        best = {key: json.loads(counted.most_common(1)[0][0]) for key, counted in seen.items()}
        return lambda instance: (best[group(instance)],) * len(self.items_of(instance))
