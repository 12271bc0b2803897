"""A reward that pays only for the edges that depend on the input."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from traceeval.answering.prompts import Prompter
from traceeval.corpus.corpus import Corpus
from traceeval.corpus.instance import Instance
from traceeval.errors import InputError
from traceeval.graph import Edge
from traceeval.progress import note
from traceeval.scoring import score
from traceeval.scoring.contrast import contested_edges
from traceeval.textfiles import StrPath
from traceeval.training.examples import ExampleSet
from traceeval.training.reward import StoredGold, is_cut_off, paired_with_gold, reward_rows

Contested = list[tuple[str, str, float]]
"""Callers and callees, each with what listing that edge earns: less than 0 if the run lacks it."""


def contrast_rows(
    corpus: Corpus | StrPath, *, tokenizer: Any = None, **options: Any
) -> Iterator[dict[str, Any]]:
    """The rows of `reward_rows` that `contrast_reward` can score, with their contested edges in `gold`.

    Those are the instances that have a contested edge and also lack one, so that neither listing every
    edge nor listing none can be right.
    """
    chosen = ExampleSet(corpus, **options)
    if chosen.prompter.kind.has_items:
        raise InputError(
            "Contrast is about the graph; for another question use reward_rows and accuracy_reward."
        )
    selected = chosen.selection.corpus
    contested = {
        key: edges for members in selected.families.values() for key, edges in _weighed(list(members))
    }
    if not contested:
        raise InputError(
            f"No instance of the {chosen.selection.split} split both has and lacks a contested edge; "
            "build more families, or use graph_reward."
        )
    note(f"{len(contested):,} of {len(selected):,} instances both have and lack a contested edge.")
    for row in reward_rows(corpus, tokenizer=tokenizer, **options):
        if edges := contested.get(f"{row['language']}/{row['id']}"):
            yield row | {"gold": json.dumps(json.loads(row["gold"]) | {"contested": edges})}


def contrast_reward(
    completions: Sequence[str | Sequence[Mapping[str, Any]]], gold: Sequence[str], **_: Any
) -> list[float]:
    """For each completion, its share of the contested edges that the run has, less its share of those that
    the run lacks: 1 for the gold, 0 for all or none of them, and -1 for the opposite of the gold."""
    return [_reward(text, stored) for text, stored in paired_with_gold(completions, gold, "contrast_reward")]


def _weighed(members: Sequence[Instance]) -> Iterator[tuple[str, Contested]]:
    """An edge weighs less the more members are on the same side, or a family's usual graph would pay."""
    library = frozenset().union(*(member.library_nodes or () for member in members))
    present: defaultdict[int, dict[Edge, float]] = defaultdict(dict)
    absent: defaultdict[int, dict[Edge, float]] = defaultdict(dict)
    for edge, sides in contested_edges([member.graph.edges for member in members], library).items():
        for weights, side in zip((present, absent), sides, strict=True):
            for position in side:
                weights[position][edge] = 1 / len(side)
    for position in present.keys() & absent.keys():
        yield members[position].key, _scaled(present[position], 1) + _scaled(absent[position], -1)


def _scaled(weights: dict[Edge, float], total: float) -> Contested:
    factor = total / sum(weights.values())
    return [(caller, callee, weight * factor) for (caller, callee), weight in weights.items()]


def _reward(text: str, stored: StoredGold) -> float:
    if not stored.contested:
        raise InputError("These rows have no contested edges; make them with contrast_rows.")
    edges = Prompter(protocol=stored.protocol).parse(text, stored.asked_about)
    if edges is None or is_cut_off(text):
        return 0.0
    result = score(edges, stored.call_graph)
    listed = result.matched | result.invented
    earned = sum(weight for caller, callee, weight in stored.contested if (caller, callee) in listed)
    return round(earned, 9) + 0.0  # So that the gold earns exactly 1, and nothing earns -0.
