"""Fills the line budget with methods that nothing calls, so that being shown does not mean having run."""

from collections.abc import Iterator

from traceeval.backend.turns import in_turns
from traceeval_java.slicing.catalog import Catalog
from traceeval_java.slicing.declarations import Member, Type
from traceeval_java.slicing.reach import Reach
from traceeval_java.slicing.render import part_lines

_MOST_FAILURES = 40


def padded(reach: Reach, library: Catalog, max_lines: int) -> Reach:
    """Adds siblings of the kept members, each with all that it needs, from the kept types in turn."""
    types = sorted(
        (declared for declared in reach.members if declared.file.catalog is library),
        key=lambda declared: (not reach.members[declared], declared.qualified),
    )
    failures = 0
    for sibling in in_turns([_siblings(declared, reach.members[declared]) for declared in types]):
        if sibling in reach.kept or reach.lines + part_lines(sibling, reach.spaced) > max_lines:
            continue
        trial = reach.copy()
        if trial.grow([sibling], max_lines) and _adds_no_burden(trial, reach):
            reach = trial
        elif (failures := failures + 1) == _MOST_FAILURES:
            break
    return reach


def _siblings(declared: Type, kept: tuple[Member, ...]) -> Iterator[Member]:
    """Overloads first, as the likeliest to be taken for what runs."""
    names = {member.name for member in kept}
    callables = [member for member in declared.members if member.is_method or member.is_constructor]
    yield from sorted(callables, key=lambda member: member.name not in names)


def _adds_no_burden(trial: Reach, before: Reach) -> bool:
    """No further requirement, broken file or entry point."""
    added = list(trial.kept)[len(before.kept) :]
    return len(trial.foreign) == len(before.foreign) and not any(
        part.file.problem or (isinstance(part, Member) and part.is_main) for part in added
    )
