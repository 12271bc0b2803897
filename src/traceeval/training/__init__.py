"""Turns a corpus into chat examples, a fine-tuned model, or rewards. Only `train` needs torch."""

from traceeval.training.accuracy_reward import accuracy_reward
from traceeval.training.contrast_reward import contrast_reward, contrast_rows
from traceeval.training.exporting import export
from traceeval.training.reward import graph_reward, reward_rows
from traceeval.training.tuning import train

__all__ = [
    "accuracy_reward",
    "contrast_reward",
    "contrast_rows",
    "export",
    "graph_reward",
    "reward_rows",
    "train",
]
