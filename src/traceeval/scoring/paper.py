"""The `paper` profile: the normalization of the TraceEval release, faults included (docs/paper.md)."""

import re
from collections.abc import Callable, Set
from functools import cache
from pathlib import Path
from typing import Any

from traceeval.common.textfiles.json_text import read_json
from traceeval.errors import InputError
from traceeval.graph import Edge
from traceeval.scoring.inputs import read_graph
from traceeval.scoring.result import Comparison

Rewrite = Callable[[str], str | None]
"""Gives the name that is compared, or None for a library name."""

_TYPE_ARGUMENTS = re.compile(r"<[^<>]*>")


def compare(pred: object, gold: object, language: str) -> Comparison:
    """Rewrites the names of both graphs as the paper's release does, and drops the edges that it drops."""
    rewrite = rewriter(language)
    predicted, predicted_names = _read(pred, "prediction")
    edges, gold_names = _read(gold, "gold")
    changes: dict[str, str] = {}
    library: set[str] = set()
    for name in predicted_names | gold_names:
        if isinstance(name, str) and (rewritten := rewrite(name)) is not name:
            if rewritten is None:
                library.add(name)
            else:
                changes[name] = rewritten
    set_aside: Set[Edge] = frozenset()
    if library:
        set_aside = {edge for edge in predicted if not library.isdisjoint(edge)}
        predicted = predicted - set_aside
        if not library.isdisjoint(gold_names):
            edges = set(filter(library.isdisjoint, edges))
    if changes:
        new = changes.get
        predicted = {(new(caller, caller), new(callee, callee)) for caller, callee in predicted}
        edges = {(new(caller, caller), new(callee, callee)) for caller, callee in edges}
    return Comparison(predicted, edges, set_aside)


def _read(graph: object, role: str) -> tuple[Set[Edge], Set[str]]:
    """Reads a graph as leniently as the release: what is no graph, or no list of callees, has no edges."""
    if isinstance(graph, dict):
        lists = {
            key: value for key, value in graph.items() if isinstance(value, (list, tuple, set, frozenset))
        }
        try:
            edges = {(caller, callee) for caller, callees in lists.items() for callee in callees}
        except TypeError:
            raise InputError(
                f"The {role} has a list or object as a callee; write each name as text."
            ) from None
        return edges, set(lists).union(*lists.values())
    if graph is None or isinstance(graph, int | float):
        return set(), set()
    return read_graph(graph, role)[:2]


@cache
def rewriter(language: str) -> Rewrite:
    """Returns the release's rule for one language: a function from a name to its new spelling, or to None."""
    makers = {"python": _python, "javascript": _javascript, "java": _java}
    if language not in makers:
        cause = f"has no rules for {language!r}" if language else "needs a language"
        raise InputError(f"The profile 'paper' {cause}; give one of {', '.join(makers)} as the language.")
    return makers[language](read_json(Path(__file__).with_name("data") / "paper.json")[language])


def _python(lists: dict[str, Any]) -> Rewrite:
    modules, builtins = set(lists["modules"]), set(lists["builtins"])
    attributes = {owner: set(names) for owner, names in lists["type_attributes"].items()}

    def rewrite(name: str) -> str | None:
        if name.endswith((".__init__", ".__new__")):
            name = name.rpartition(".")[0]
        text = name.partition("(")[0].strip()
        first, _, rest = text.partition(".")
        if first in modules or text in builtins:
            return None
        return None if first in attributes and rest.partition(".")[0] in attributes[first] else name

    return rewrite


def _javascript(lists: dict[str, Any]) -> Rewrite:
    owners = {*lists["global_objects"], *lists["node_modules"]}
    globals_ = {*lists["global_objects"], *lists["global_functions"]}
    telling = {*owners, *globals_, "prototype"}

    def rewrite(name: str) -> str | None:
        if name.endswith(".constructor"):
            name = name.rpartition(".")[0]
        parts = name.partition("(")[0].strip().split(".")
        if parts[0].startswith("node:"):
            return None
        if telling.isdisjoint(parts):
            return name
        if parts[0] in owners or "prototype" in parts or parts[-1] in globals_:
            return None
        return None if len(parts) > 1 and parts[-2] in owners else name

    return rewrite


def _java(lists: dict[str, Any]) -> Rewrite:
    prefixes, classes = tuple(lists["package_prefixes"]), set(lists["bare_classes"])

    def rewrite(name: str) -> str | None:
        if ":<" in name:
            name = name.partition(":<init>" if ":<init>" in name else ":<clinit>")[0]
        owner, colon, member = name.partition(":")
        if colon and (shorter := _without_outer_classes(owner)) is not owner:
            owner, name = shorter, f"{shorter}:{member}"
        if "<" in owner:
            text, deleted = name, 1
            while deleted:
                text, deleted = _TYPE_ARGUMENTS.subn("", text)
            owner = text.partition(":")[0]
        owner = owner.partition("(")[0].rstrip(".").strip()
        return None if owner in classes or owner.startswith(prefixes) else name

    return rewrite


def _without_outer_classes(owner: str) -> str:
    segments = owner.replace("$", ".").split(".")
    last = segments.pop()
    if not segments or not segments[-1][:1].isupper():
        return owner
    while segments and segments[-1][:1].isupper():
        segments.pop()
    package = ".".join(segments)
    return f"{package}.{last}" if package else last
