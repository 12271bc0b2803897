"""Turns a corpus into chat examples, a fine-tuned model, or rewards. Only `train` needs torch."""

from traceeval.training.exporting import export
from traceeval.training.reward import graph_reward, reward_rows
from traceeval.training.tuning import train

__all__ = ["export", "graph_reward", "reward_rows", "train"]
