"""A reward that pays only for the edges that depend on the input."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from traceeval.answering.prompts import Prompter
from traceeval.common.progress import note
from traceeval.common.textfiles import StrPath
from traceeval.corpus.corpus import Corpus
from traceeval.corpus.instance import Instance
from traceeval.errors import InputError
from traceeval.scoring import score
from traceeval.scoring.contrast import contested_edges
from traceeval.training.examples import ExampleSet
from traceeval.training.reward import StoredGold, is_cut_off, paired_with_gold, reward_rows

_BALANCING_ROUNDS = 50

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
    """The members of a family that both have and lack an edge that is contested among them, with weights."""
    library = frozenset().union(*(member.library_nodes or () for member in members))
    contested = contested_edges([member.graph.edges for member in members], library)
    signs = np.zeros((len(members), len(contested)))
    for column, (yes, no) in enumerate(contested.values()):
        signs[list(yes), column], signs[list(no), column] = 1, -1
    has_both = (signs > 0).any(axis=1) & (signs < 0).any(axis=1)
    if not has_both.any():
        return
    if not has_both.all():
        yield from _weighed([members[int(at)] for at in np.flatnonzero(has_both)])
        return
    for member, weights in zip(members, _balanced(signs), strict=True):
        yield (
            member.key,
            [(*edge, float(each)) for edge, each in zip(contested, weights, strict=True) if each],
        )


def _balanced(signs: NDArray[np.float64]) -> NDArray[np.float64]:
    """Weights, for members by edges, under which a member's present edges add up to 1 and its absent to -1.

    As nearly as that allows, each edge costs its no members as much as it earns its yes members. Otherwise
    a family's usual graph would pay, though it ignores the input. Scaling by turns finds such weights.
    """
    present, absent = np.maximum(signs, 0), np.maximum(-signs, 0)
    for _ in range(_BALANCING_ROUNDS):
        excess = np.sqrt(present.sum(axis=0) / absent.sum(axis=0))
        present, absent = (
            side / side.sum(axis=1, keepdims=True) for side in (present / excess, absent * excess)
        )
    return present - absent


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
