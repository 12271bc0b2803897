"""Compares a predicted call graph with the gold one. Needs no backend and imports nothing heavy."""

from traceeval.scoring.inputs import GraphLike
from traceeval.scoring.profiles import DEFAULT_PROFILE, PROFILES, score
from traceeval.scoring.result import Score

__all__ = ["DEFAULT_PROFILE", "PROFILES", "GraphLike", "Score", "score"]
