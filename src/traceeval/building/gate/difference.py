"""Describes how an instance differs from what tracing it again shows."""

from collections.abc import Set
from typing import Self

import attrs

from traceeval.graph import Edge


@attrs.frozen(kw_only=True)
class Difference:
    """One instance that `verify` found wrong."""

    instance: str
    problem: str = ""
    """Why it could not be compared edge by edge, or what differs besides edges."""
    only_stored: tuple[Edge, ...] = ()
    only_traced: tuple[Edge, ...] = ()

    @classmethod
    def of_edges(cls, instance: str, stored: Set[Edge], traced: Set[Edge], advice: str = "") -> Self | None:
        """Compares the stored edges with the traced ones. Returns None if they are the same."""
        if stored == traced:
            return None
        only_stored, only_traced = tuple(sorted(stored - traced)), tuple(sorted(traced - stored))
        return cls(instance=instance, problem=advice, only_stored=only_stored, only_traced=only_traced)

    def __str__(self) -> str:
        lines = [f"{self.instance}: {self.problem}".rstrip()]
        lines += [f"  stored, not witnessed: {caller} -> {callee}" for caller, callee in self.only_stored]
        lines += [f"  witnessed, not stored: {caller} -> {callee}" for caller, callee in self.only_traced]
        return "\n".join(lines)
