"""Scores a predicted graph against the gold, matching names by the rules of one profile."""

import os
import re
from collections.abc import Callable, Set
from functools import lru_cache
from pathlib import Path

from traceeval.common.languages import canonical_language
from traceeval.common.textfiles import StrPath
from traceeval.errors import InputError
from traceeval.graph import CallGraph, Edge
from traceeval.scoring import paper, stdlib
from traceeval.scoring.inputs import GraphLike, Lists, edges_of, read_graph, strangers_in
from traceeval.scoring.resolving import PYTHON_OR_JAVASCRIPT, backend_rules, resolve_edges
from traceeval.scoring.result import Comparison, Score, Settings
from traceeval.scoring.stored import is_folder_of_graphs, loaded, nodes_of

PROFILES = ("resolved", "exact", "paper")
DEFAULT_PROFILE = "resolved"
CALLERS = ("all", "ran")

_PATHS = (str, os.PathLike)
_JAVA_MEMBER = re.compile(r":[\w$<>]+\(")
_JAVASCRIPT_MARKS = ("<arrow", "<function", "<class", ".#", "[", ".constructor\n")


def score(
    pred: GraphLike,
    gold: GraphLike,
    *,
    language: str | None = None,
    profile: str = DEFAULT_PROFILE,
    callers: str = "all",
) -> Score:
    """Compares predicted edges with the gold's. docs/scoring.md says how each profile matches names.

    A folder of graph files and a corpus give the sum of their scores. With `callers="ran"`, predicted edges
    from a node that did not run are set aside, which is fair to a tool that analyses all the code.
    """
    if callers not in CALLERS:
        raise InputError(f"callers is {callers!r}; give {' or '.join(CALLERS)}.")
    if profile not in PROFILES:
        raise InputError(f"There is no profile {profile!r}; choose one of {', '.join(PROFILES)}.")
    if isinstance(pred, _PATHS) and isinstance(gold, _PATHS) and is_folder_of_graphs(pred):
        return _score_folder(Path(pred).expanduser(), gold, language, profile, callers)
    truth = gold if type(gold) is dict else loaded(gold)
    given = pred if type(pred) is dict else loaded(pred, nodes_of(truth, gold))
    origin = "argument"
    if not language and isinstance(truth, CallGraph):
        language, origin = truth.language, "gold"

    if profile == "paper":
        comparison = paper.compare(given, truth, canonical_language(language or ""))
        settings = _settings(profile, language, origin)
    elif profile == "exact":
        comparison = Comparison(read_graph(given, "prediction")[0], read_graph(truth, "gold")[0])
        settings = _settings(profile)
    else:
        edges, nodes, listed = read_graph(truth, "gold")
        if not language:
            language, origin = _language_by_shape(nodes), "shape"
        comparison = _resolved(given, truth, edges, nodes, canonical_language(language))
        settings = _settings(profile, language, origin, listed)
        if rules := backend_rules(canonical_language(language)):
            settings |= {("rules", f"{rules.language}-{rules.version}")}

    if callers == "ran":
        comparison = _among_callers_that_ran(comparison, truth, canonical_language(language or ""), profile)
        settings |= {("callers", "ran")}
    tp = len(comparison.predicted & comparison.gold)
    return Score(tp, len(comparison.predicted) - tp, len(comparison.gold) - tp, settings, comparison)


def _resolved(given: object, truth: object, edges: Set[Edge], nodes: Set[str], language: str) -> Comparison:
    predicted: Set[Edge] | Lists
    if type(given) is dict:  # Its edges are made only once, when it is known what their names mean.
        predicted, strangers = given, strangers_in(given, nodes, "prediction")
    else:
        predicted, names, _ = read_graph(given, "prediction")
        strangers = {name for name in names if name not in nodes}
    if not strangers:
        return Comparison(edges_of(predicted) if isinstance(predicted, dict) else predicted, edges)
    aliases = truth.aliases if isinstance(truth, CallGraph) else {}
    if unlisted := {name for name, node in aliases.items() if name == node}:
        strangers, nodes = strangers - unlisted, nodes | unlisted
    predicted, set_aside = resolve_edges(predicted, strangers, nodes, aliases, language)
    return Comparison(predicted, edges, set_aside)


def _among_callers_that_ran(comparison: Comparison, gold: object, language: str, profile: str) -> Comparison:
    edges, nodes, _ = read_graph(gold, "gold")
    ran = {spelling(node, language, profile) for edge in edges for node in edge}
    idle = {spelling(node, language, profile) for node in nodes} - ran
    unknowable = {edge for edge in comparison.predicted if edge[0] in idle}
    return Comparison(comparison.predicted - unknowable, comparison.gold, comparison.set_aside | unknowable)


def spelling(node: str, language: str, profile: str) -> str | None:
    """A gold node as a profile's scores spell it, or None if the profile drops its edges."""
    return paper.rewriter(language)(node) if profile == "paper" else node


def speller(language: str, profile: str) -> Callable[[str], str]:
    """A function that gives a node's `spelling`, or the node itself where it has none."""
    return (lambda node: spelling(node, language, profile) or node) if profile == "paper" else str


def _score_folder(folder: Path, gold: StrPath, language: str | None, profile: str, callers: str) -> Score:
    from traceeval.scoring.folders import Predictions, open_gold

    corpus = open_gold(gold, language)
    predictions = Predictions(folder, corpus)
    scores = [
        score(predictions.graph_for(instance) or (), instance.graph, profile=profile, callers=callers)
        for instance in corpus.select(languages=language)
    ]
    if not scores:
        raise InputError(f"{gold} has no instances; add some with `traceeval build`.")
    return sum(scores[1:], scores[0])


def _language_by_shape(nodes: Set[str]) -> str:
    """Guesses the language from the gold's names alone, so a prediction cannot pick the rules
    that suit it.
    """
    text = "\n".join(nodes) + "\n"
    if ":" in text and _JAVA_MEMBER.search(text):
        return "java"
    if "__\n" in text or "<lambda" in text:
        return "python"
    for mark in _JAVASCRIPT_MARKS:
        if mark in text:
            return "javascript"
    return PYTHON_OR_JAVASCRIPT


@lru_cache(maxsize=256)
def _settings(profile: str, language: str | None = None, origin: str = "", listed: bool = True) -> Settings:
    settings = {"profile": profile}
    if language:
        settings["language"] = f"{canonical_language(language)}({origin})"
    if profile == "resolved":
        settings |= {"nodes": "listed" if listed else "edges-only", "stdlib": str(stdlib.VERSION)}
    return frozenset(settings.items())
