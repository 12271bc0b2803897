"""Prompts and a reward for TRL's GRPO trainer."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from traceeval.answering.parsing.objects import find_objects
from traceeval.answering.prompts import Prompter
from traceeval.corpus.corpus import Corpus
from traceeval.graph import CallGraph
from traceeval.models.pretrained import fit_to_template
from traceeval.progress import note
from traceeval.scoring import score
from traceeval.textfiles import StrPath, check_format
from traceeval.training.examples import ExampleSet

FORMAT = 1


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
            "format": FORMAT,
            "language": instance.language,
            "graph": graph.to_dict(),
            "aliases": graph.aliases,
            "protocol": chosen.prompter.protocol,
            "asked_about": chosen.prompter.asked_about(instance),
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
    texts = (each if isinstance(each, str) else each[-1].get("content") or "" for each in completions)
    return [_reward(text, json.loads(stored)) for text, stored in zip(texts, gold, strict=True)]


def _reward(text: str, stored: dict[str, Any]) -> float:
    check_format(stored.get("format"), FORMAT, "The column gold")
    edges = Prompter(protocol=stored["protocol"]).parse(text, stored["asked_about"])
    if edges is None or _is_cut_off(text):
        return 0.0
    plain = CallGraph.from_dict(stored["graph"])
    gold = CallGraph(plain.edges, plain.nodes, language=stored["language"], aliases=stored["aliases"])
    result = score(edges, gold)
    wrong_pairs = len(gold.nodes) ** 2 - len(gold.edges)
    listed = sum(map(gold.nodes.issuperset, result.invented))
    return result.f1 * (1 - listed / max(wrong_pairs, 1))


def _is_cut_off(text: str) -> bool:
    """`eval` gives such a reply nothing, however good its beginning."""
    objects = list(find_objects(text))
    return bool(objects) and not objects[-1].whole and not text[objects[-1].end :].strip()
