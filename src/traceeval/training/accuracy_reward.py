"""A reward for the kinds of question that have items."""

from collections.abc import Mapping, Sequence
from typing import Any

from traceeval.errors import InputError
from traceeval.questions.kind import Gold
from traceeval.questions.registry import kind_named
from traceeval.scoring import DEFAULT_PROFILE
from traceeval.training.reward import StoredGold, is_cut_off, paired_with_gold


def accuracy_reward(
    completions: Sequence[str | Sequence[Mapping[str, Any]]], gold: Sequence[str], **_: Any
) -> list[float]:
    """For each completion, the share of its items that are right. Rows of several kinds may be mixed."""
    return [_reward(text, stored) for text, stored in paired_with_gold(completions, gold, "accuracy_reward")]


def _reward(text: str, stored: StoredGold) -> float:
    if not stored.items:
        raise InputError("These rows have no items; give reward_rows a question, or use graph_reward.")
    kind = kind_named(stored.question)
    given = kind.parse(text, stored.asked_about, stored.items)
    if given is None or is_cut_off(text):
        return 0.0
    return kind.score(given, Gold(stored.call_graph, stored.items), DEFAULT_PROFILE)
