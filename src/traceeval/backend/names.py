"""The rules by which scoring matches a prediction's names with the nodes of a backend's language."""

from collections.abc import Callable, Collection, Mapping, Set
from typing import Protocol

import attrs


class NameMatcher(Protocol):
    """Says which nodes of one gold graph a predicted name can mean. It never sees the gold's edges."""

    def fits(self, name: str) -> tuple[str, Collection[str]]:
        """Returns the name's plain spelling, and all the nodes that it fits.

        It counts as a node only if it fits exactly one. Wrong names with one plain spelling count once.
        """

    def defines(self, identifier: str) -> bool:
        """Says whether a module or class of the program has this simple name, which hides the library's."""


@attrs.frozen(kw_only=True)
class NameRules:
    """How the `resolved` profile reads predicted names in one language.

    The core's rules for Python, JavaScript and Java cannot be replaced, so that scores in those languages
    do not depend on what is installed.
    """

    language: str
    version: int
    """Stands in each score's signature. Raise it with every change to the rules."""
    is_library: Callable[[str], bool] = lambda name: False
    """Whether a plain spelling names the standard library. Edges into that count neither way."""
    constructors: tuple[str, ...] = ()
    """For dotted names, the endings that make a class's name that of its constructor: `.new`."""
    matcher: Callable[[Set[str], Mapping[str, str]], NameMatcher] | None = None
    """For names that are not dotted: makes a matcher from the gold's nodes, and its aliases for them."""
