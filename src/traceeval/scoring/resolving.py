"""The `resolved` profile: a predicted name counts as the one gold node that it can only mean.

Nothing here sees the gold's edges.
"""

from collections.abc import Mapping, Set
from typing import TYPE_CHECKING
from unicodedata import normalize

from traceeval.graph import Edge
from traceeval.scoring import stdlib
from traceeval.scoring.dotted_names import DottedNames
from traceeval.scoring.inputs import Lists
from traceeval.scoring.java_names import JavaNames
from traceeval.scoring.markup import peelings

if TYPE_CHECKING:
    from traceeval.backend.names import NameMatcher, NameRules

PYTHON_OR_JAVASCRIPT = "python-or-javascript"
"""Stands for the language where the shape of the names does not tell the two apart."""

_OWN_LANGUAGES = frozenset(("python", "javascript", "java", PYTHON_OR_JAVASCRIPT, ""))
"""Scoring has the rules for these, and for a graph with no language, so it loads no backend for them."""
_CONSTRUCTORS = {
    "python": (".__init__", ".__new__"),
    "javascript": (".constructor",),
}


def resolve_edges(
    predicted: Set[Edge] | Lists,
    strangers: Set[str],
    nodes: Set[str],
    aliases: Mapping[str, str],
    language: str,
) -> tuple[set[Edge], set[Edge]]:
    """The edges that count and those set aside. `strangers` are the predicted names that are no node."""
    names = names_of(nodes, aliases, language, len(strangers))
    meanings: dict[str, str] = {}
    library: set[str] = set()
    wrong: dict[str, str] = {}
    for stranger in sorted(strangers):
        name, spellings = stranger, peelings(stranger)
        twins = () if stranger.isascii() else _other_accent_forms([stranger, *spellings])
        if (spellings or twins) and (exact := next(filter(nodes.__contains__, (*spellings, *twins)), None)):
            meanings[stranger] = exact
            continue
        if spellings:
            name, spellings = spellings[-1], [stranger, *spellings[:-1]]
        plain, fitting = names.fits(name)
        while spellings and not fitting:
            fitting = names.fits(spellings.pop())[1]
        if len(fitting) == 1:
            (meanings[stranger],) = fitting
            continue
        # Spellings of one wrong name make one false positive.
        meaning = meanings[stranger] = wrong.setdefault(plain, name)
        if not fitting and _is_library(plain, language) and not names.defines(plain.partition(".")[0]):
            library.add(meaning)
    meant = meanings.get
    if isinstance(predicted, dict):
        pairs = [(meant(a, a), meant(b, b)) for a, callees in predicted.items() for b in callees]
    else:
        pairs = [(meant(a, a), meant(b, b)) for a, b in predicted]
    edges = set(pairs)
    set_aside = {edge for edge in pairs if edge[1] in library} if library else set()
    edges -= set_aside
    return edges, set_aside


def _other_accent_forms(spellings: list[str]) -> list[str]:
    """Some systems save an accent as a character of its own, which nobody can see."""
    return [form for one in spellings for form in (normalize("NFC", one), normalize("NFD", one))]


def backend_rules(language: str) -> "NameRules | None":
    """Returns the rules that an installed backend supplies for a language that scoring does not know."""
    if language in _OWN_LANGUAGES:
        return None
    from traceeval.backend.registry import installed

    return installed().name_rules.get(language)


def names_of(nodes: Set[str], aliases: Mapping[str, str], language: str, lookups: int) -> "NameMatcher":
    """Returns the language's matcher for one gold graph, fit to be asked about `lookups` names."""
    if rules := backend_rules(language):
        if rules.matcher:
            return rules.matcher(nodes, {alias: node for alias, node in aliases.items() if node in nodes})
        return DottedNames(nodes, aliases, rules.constructors, lookups)
    if language == "java":
        return JavaNames(nodes, aliases, lookups)
    return DottedNames(nodes, aliases, _CONSTRUCTORS.get(language, ()), lookups)


def _is_library(name: str, language: str) -> bool:
    if rules := backend_rules(language):
        return rules.is_library(name)
    if language == PYTHON_OR_JAVASCRIPT:
        return stdlib.has("python", name) or stdlib.has("javascript", name)
    return stdlib.has(language, name)
