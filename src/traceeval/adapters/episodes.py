"""What the adapters for reinforcement learning share: which rows to train on, and one number for a reply."""

from collections.abc import Iterator
from typing import Any

from traceeval.answering.options import Options
from traceeval.common.textfiles import StrPath
from traceeval.corpus.corpus import Corpus
from traceeval.training import accuracy_reward, contrast_reward, contrast_rows, graph_reward, reward_rows
from traceeval.training.reward import paired_with_gold


def rows(
    corpus: Corpus | StrPath, *, question: str = "graph", contrast: bool = True, **options: Any
) -> Iterator[dict[str, Any]]:
    """Rows for any question. For the graph they are `contrast_rows`, unless `contrast` is off."""
    by_contrast = contrast and not Options(question=question).kind.has_items
    return (contrast_rows if by_contrast else reward_rows)(corpus, question=question, **options)


def reward(reply: str, gold: str) -> float:
    """The reward that the row with this `gold` was made for."""
    ((_, stored),) = paired_with_gold([reply], [gold], "reward")
    function = accuracy_reward if stored.items else contrast_reward if stored.contested else graph_reward
    return function([reply], [gold])[0]
