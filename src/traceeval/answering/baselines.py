"""Answers that need no model, to show what a model's score is worth."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache

from traceeval.answering.reachable import follow_names
from traceeval.backend.registry import installed
from traceeval.corpus.instance import Instance
from traceeval.errors import InputError, UnavailableError
from traceeval.graph import Edge
from traceeval.index import ProgramIndex
from traceeval.questions.kind import Parsed, QuestionKind

_ENTRY = re.compile(r"main|.*:main\((?:(?:java\.lang\.)?String\[\])?\)")
_TEST_CLASS = re.compile(r"[\w.]*(?:Tests?|TestCase|\bTest[A-Z]\w*):")
_LAST_SEGMENT = re.compile(r"(?:^|[.:])([^.:(]*)(?:\([^()]*\))?$")
_UNNAMED = re.compile(r"(.+)\.<[a-z]+\d+>")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_CONSTRUCTORS = ("__init__", "constructor", "<init>")
_NAMES_KEPT = 1 << 14
"""Instances of one library have many names in common."""


def match_names(index: ProgramIndex) -> set[Edge]:
    """Guesses a graph in which every call site calls every definition with the name that it uses."""
    bearers = defaultdict(list)
    for node in index.nodes:
        if node.called_as:
            bearers[node.called_as].append(node.name)
    return {(site.caller, callee) for site in index.call_sites for callee in bearers.get(site.called_as, ())}


def guess_blind(nodes: Sequence[str]) -> set[Edge]:
    """What the node names alone suggest.

    The entry calls the functions beside it and in test classes. Each of those, or else the entry, calls
    the functions that its name mentions, or failing that the constructors, and its own lambdas.
    """
    entries = sorted(filter(_ENTRY.fullmatch, nodes), key=lambda node: (not node.startswith("Main:"), node))
    if not entries:
        return set()
    entry, known = entries[0], set(nodes)
    home = f"{entry.partition(':')[0]}:" if ":" in entry else f"{entry}."
    beside = [node for node in nodes if node != entry and (node.startswith(home) or _TEST_CLASS.match(node))]
    drivers = [node for node in beside if _is_plain(node.removeprefix(home).rpartition(":")[2])]
    others = sorted(known.difference(beside, [entry]))
    return {(entry, driver) for driver in drivers} | _guess_from_names(
        drivers or [entry], beside, others, known
    )


def blind_answer(instance: Instance) -> set[Edge]:
    """Guesses a graph from the names of the nodes, without looking at any call.

    A test in place has no entry, so the functions outside the library stand in as its drivers.
    """
    if not instance.in_place or instance.index is None:
        return guess_blind(instance.nodes)
    library = instance.library_nodes or frozenset()
    functions = [node.name for node in instance.index.nodes if node.kind != "top_level"]
    beside = [node for node in functions if node not in library]
    outermost = [node for node in beside if node.rpartition(".")[0] not in beside]
    return _guess_from_names(outermost, beside, sorted(library.intersection(functions)), set(instance.nodes))


def _guess_from_names(
    drivers: Sequence[str], beside: Sequence[str], others: Sequence[str], known: Collection[str]
) -> set[Edge]:
    constructors = [node for node in others if _simple_name(node) in _CONSTRUCTORS]
    worded = [(node, words) for node in others if (words := _words(node))]
    edges: set[Edge] = set()
    for driver in drivers:
        words = _words(driver)
        mentioned = [node for node, its_own in worded if its_own <= words]
        edges.update((driver, callee) for callee in mentioned or constructors)
    for node in beside:
        if (unnamed := _UNNAMED.fullmatch(node)) and unnamed[1] in known:
            edges.add((unnamed[1], node))
    return edges


def _is_plain(name: str) -> bool:
    return name.partition("(")[0].isidentifier() and not name.endswith(">")


@lru_cache(maxsize=_NAMES_KEPT)
def _simple_name(node: str) -> str:
    found = _LAST_SEGMENT.search(node)
    return found[1] if found else node


@lru_cache(maxsize=_NAMES_KEPT)
def _words(node: str) -> frozenset[str]:
    return frozenset(word.lower() for word in _WORD.findall(_simple_name(node)))


def _static(instance: Instance) -> Collection[Edge]:
    analysis = installed().static_baselines.get(instance.language)
    try:
        if analysis is None:
            raise _unavailable(instance, "static baseline")
        return analysis.predict(instance.program).edges
    except UnavailableError:
        if (stored := instance.static_baseline) is None:
            raise
        return stored.edges


def reachable_answer(instance: Instance) -> set[Edge]:
    """Follows names from top-level code, the entry, and the functions of a test in place."""
    index = _index(instance)
    library = instance.library_nodes or frozenset()
    starts = (
        node.name
        for node in index.nodes
        if node.kind == "top_level"
        or _ENTRY.fullmatch(node.name)
        or node.name.endswith(".default")  # A module's unnamed export is called under any name.
        or (instance.in_place and node.name not in library)
    )
    return follow_names(index, starts, library)


def _index(instance: Instance) -> ProgramIndex:
    if index := instance.index:
        return index
    if indexer := installed().indexers.get(instance.language):
        return indexer.index(instance.program)
    raise _unavailable(instance, "program index")


def _unavailable(instance: Instance, what: str) -> UnavailableError:
    if instance.language in installed().tracers:
        return UnavailableError(f"The {instance.language} backend has no {what}; use another baseline.")
    return installed().missing(instance.language)


BASELINES: dict[str, Callable[[Instance], Collection[Edge]]] = {
    "baseline:static": _static,
    "baseline:names": lambda instance: match_names(_index(instance)),
    "baseline:reachable": reachable_answer,
    "baseline:blind": blind_answer,
}
"""Each hands its analysis the sources or the nodes only. It raises `UnavailableError` without a backend."""


def baseline_for(
    name: str,
    kind: QuestionKind,
    instances: Iterable[Instance],
    graphs: Mapping[str, Callable[[Instance], Collection[Edge]]] = BASELINES,
) -> Callable[[Instance], Parsed]:
    """How a baseline answers a kind of question about these instances.

    The blind one gives the commonest answer, if the kind has one. The others read the source by their graph.
    """
    if name == "baseline:blind" and (commonest := kind.commonest(instances)):
        return commonest
    return lambda instance: kind.read_source(instance, graphs[name](instance))


def baseline_named(model: object) -> str | None:
    """The key in `BASELINES` that a user's model stands for, or None if it is a real model."""
    if not isinstance(model, str) or not (name := model.replace(" ", "").lower()).startswith("baseline"):
        return None
    if name.partition(":")[0] == "baseline" and name not in BASELINES:
        raise InputError(f"There is no {model}; use {', '.join(BASELINES)}.")
    return name if name in BASELINES else None
