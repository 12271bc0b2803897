"""Prompts and a reward for TRL's GRPO trainer."""

import json
from collections.abc import Iterator, Mapping, Sequence, Sized
from typing import Any

import attrs

from traceeval.answering.prompts import Prompter
from traceeval.common.progress import note
from traceeval.common.shapes import plain, structured
from traceeval.common.textfiles import StrPath
from traceeval.common.textfiles.json_text import parse_json
from traceeval.common.textfiles.versions import check_format
from traceeval.corpus.corpus import Corpus
from traceeval.corpus.record import Item
from traceeval.errors import InputError
from traceeval.graph import CallGraph
from traceeval.models.pretrained import fit_to_template
from traceeval.models.responses import text_of
from traceeval.questions.parsing.objects import find_objects
from traceeval.questions.registry import DEFAULT_KIND
from traceeval.scoring import score
from traceeval.training.examples import ExampleSet

FORMAT = 2
"""Only a row with items needs it. The others are written as version 1."""
_GOLD_FIX = "give as gold the column of that name from reward_rows"


def reward_rows(
    corpus: Corpus | StrPath, *, tokenizer: Any = None, **options: Any
) -> Iterator[dict[str, Any]]:
    """Rows of `prompt`, `gold`, `language` and `id`, under `export`'s filters and prompt options.

    With a `tokenizer`, a chat template without a system role is handled as in `eval`.
    """
    chosen = ExampleSet(corpus, **options)
    for sentence in chosen.selection.notes:
        note(sentence)
    for instance in chosen.selection.corpus:
        prompt, graph = chosen.prompter.messages(instance), instance.graph
        gold = {
            "format": 1,
            "language": instance.language,
            "graph": graph.to_dict(),
            "aliases": graph.aliases,
            "protocol": chosen.prompter.protocol,
            "asked_about": chosen.prompter.asked_about(instance),
        }
        if items := chosen.prompter.kind.items_of(instance):
            gold |= {
                "format": FORMAT,
                "question": chosen.prompter.kind.name,
                "items": list(map(plain, items)),
            }
        yield {
            "prompt": prompt if tokenizer is None else fit_to_template(tokenizer, prompt),
            # As text, since a data set would merge the keys of every row's graph into one schema.
            "gold": json.dumps(gold),
            "language": instance.language,
            "id": instance.id,
        }


def graph_reward(
    completions: Sequence[str | Sequence[Mapping[str, Any]]], gold: Sequence[str], **_: Any
) -> list[float]:
    """For each completion, its F1 times the share of wrong pairs of nodes that it did not list.

    F1 alone pays a small program's list of every pair well; this pays it nothing.
    """
    return [_reward(text, stored) for text, stored in paired_with_gold(completions, gold, "graph_reward")]


def paired_with_gold(
    completions: Sequence[object], gold: Sequence[str], reward: str
) -> list[tuple[str, "StoredGold"]]:
    """The text of each completion, with its row's gold. `reward` is the function that errors name."""
    if isinstance(completions, str) or not isinstance(gold, Sized) or len(gold) != len(completions):
        raise InputError(f"{reward} takes two lists of one length, completions and gold; {_GOLD_FIX}.")
    return [(_answer_in(each), _read_gold(stored)) for each, stored in zip(completions, gold, strict=True)]


@attrs.frozen
class StoredGold:
    """What a row's `gold` holds."""

    language: str
    graph: dict[str, list[str]]
    aliases: dict[str, str]
    protocol: str
    asked_about: tuple[str, ...]
    question: str = DEFAULT_KIND.name
    items: tuple[Item, ...] = ()
    contested: tuple[tuple[str, str, float], ...] = ()

    @property
    def call_graph(self) -> CallGraph:
        listed = CallGraph.from_dict(self.graph)
        return CallGraph(listed.edges, listed.nodes, language=self.language, aliases=self.aliases)


@attrs.frozen
class _Turn:
    role: str = "assistant"
    content: Any = None


def _read_gold(text: object) -> StoredGold:
    if not isinstance(text, str):
        raise InputError(
            f"The gold is of type {type(text).__name__}, which lacks what was asked; {_GOLD_FIX}."
        )
    stored = parse_json(text, "The column gold")
    if isinstance(stored, dict) and "format" in stored:
        check_format(stored["format"], FORMAT, "The column gold")
    return structured(stored, StoredGold, "The column gold", _GOLD_FIX)


def _answer_in(completion: object) -> str:
    """The model's last message. What a tool or a user says is not its answer."""
    if isinstance(completion, str):
        return completion
    turns = structured(completion, list[_Turn], "A completion", "give text, or a list of chat messages")
    return next((text_of(turn.content) for turn in reversed(turns) if turn.role == "assistant"), "")


def _reward(text: str, stored: StoredGold) -> float:
    if stored.items:
        raise InputError(f"These rows ask for the {stored.question}, and no graph; use accuracy_reward.")
    edges = Prompter(protocol=stored.protocol).parse(text, stored.asked_about)
    if edges is None or is_cut_off(text):
        return 0.0
    gold = stored.call_graph
    result = score(edges, gold)
    wrong_pairs = len(gold.nodes) ** 2 - len(gold.edges)
    listed = sum(map(gold.nodes.issuperset, result.invented))
    return result.f1 * (1 - listed / max(wrong_pairs, 1))


def is_cut_off(text: str) -> bool:
    """Says whether a reply breaks off inside its JSON.

    `eval` gives such a reply nothing, however it began.
    """
    objects = list(find_objects(text))
    return bool(objects) and not objects[-1].whole and not text[objects[-1].end :].strip()
