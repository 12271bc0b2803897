"""Chooses what to show around some functions, for someone who is to write a driver for them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from traceeval.backend import Part
from traceeval.cutting.codebase import Codebase
from traceeval.cutting.needs import Needs

_SHARE_FOR_BODIES = 0.8
"""Of the budget. The rest is kept for the signatures of the classes that are shown."""


def surroundings(
    codebase: Codebase,
    stubs: Mapping[Part, Part],
    needs: Needs,
    targets: Sequence[Sequence[Part]],
    budget: int,
) -> Iterator[Needs]:
    """Yields ever larger selections: the targets, what they could call (nearest first), then signatures."""

    def grown(groups: Iterable[Sequence[Part]], ceiling: float) -> Iterator[Needs]:
        nonlocal needs
        for group in groups:
            if not needs.parts.issuperset(group):
                more = needs.copy().add(group)
                if codebase.lines(more.parts) < ceiling:
                    yield (needs := more)

    def in_order(parts: Iterable[Part]) -> list[Part]:
        return sorted(parts, key=lambda part: (codebase.file[part], part.lines.first, -part.lines.last))

    ceiling = budget * _SHARE_FOR_BODIES
    owners = [owner for part in targets[0] if (owner := codebase.parent[part])]
    constructors = [[one] for owner in owners for one in owner.children if one.defines & owner.defines]
    yield from grown([*constructors, *targets[1:]], ceiling)
    tried: set[Part] = set()
    while fresh := (
        {part for part, stub in stubs.items() if stub in needs.parts} - tried
        or _implementations(codebase, needs) - tried
    ):
        tried |= fresh
        yield from grown(([part] for part in in_order(fresh)), ceiling)
    # A class gets all of its members or no more, so that an interface never looks smaller than it is.
    classes = [part for part in in_order(needs.parts) if part.children and not part.is_function]
    home = [codebase.outline[codebase.file[part]] for part in targets[0]]
    members = [*(owner.children for owner in [*owners, *classes]), *([part] for top in home for part in top)]
    yield from grown(([stubs.get(part, part) for part in group] for group in members), budget)


def _implementations(codebase: Codebase, needs: Needs) -> set[Part]:
    """The methods that shown code calls by name, in classes of its files or that build on its classes."""
    files = {codebase.file[part] for part in needs.parts}
    classes = {symbol for part in needs.parts if part.children for symbol in part.defines}
    return {
        part
        for symbol in needs.used
        for part in codebase.defining.get(symbol, ())
        if part.is_function and (owner := codebase.parent[part])
        if codebase.file[part] in files or not classes.isdisjoint(owner.uses)
    }
