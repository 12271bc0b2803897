"""Spends what is left of the line budget on code that the driver may never call.

Without this, a model could count on nearly every function shown having run.
"""

import bisect
from collections.abc import Callable, Iterator

from traceeval_python.slicing import implicit
from traceeval_python.slicing.reach import Reach
from traceeval_python.slicing.units import Unit

_MAX_FAILURES = 40
"""Additions that are followed and found too large, before the budget counts as spent."""
_READS_FILES = frozenset({"open", "__file__", "metadata", "resources", "pkg_resources", "pkgutil"})


def fill(reach: Reach, budget: int, is_allowed: Callable[[Reach], bool]) -> Reach:
    tried: set[Unit] = set()
    failures = 0
    while failures < _MAX_FAILURES:
        before = reach
        for offers in (_likely, _unfinished, _members, _subclasses, _neighbours):
            for unit in list(offers(reach)):
                size = 0 if unit in reach.kept else len(unit.lines)
                if unit in tried or reach.kept.get(unit) or reach.lines + size > budget:
                    continue
                tried.add(unit)
                trial = reach.fork()
                trial.keep_loaded(unit)
                if (
                    trial.settle(budget)
                    and is_allowed(trial)
                    and (offers is _likely or _is_inert(reach, trial))
                ):
                    reach = trial
                elif (failures := failures + 1) >= _MAX_FAILURES and offers is not _likely:
                    return reach
        if reach is before:
            break
    return reach


def _library(reach: Reach, *, live: bool) -> list[Unit]:
    return [unit for unit, is_live in reach.kept.items() if is_live == live and unit.module.is_library]


def _likely(reach: Reach) -> Iterator[Unit]:
    """What may run by a route that names do not show."""
    live = _library(reach, live=True)
    for unit in live:
        for name, members in unit.members.items():
            if implicit.is_dunder(name) or name in implicit.DUCK_TYPED:
                yield from members
    for unit in live:
        yield from reach.relations.distant_effects(unit)
    for unit in _subclasses(reach):
        if reach.relations.ancestry(unit).introspected:
            yield unit


def _unfinished(reach: Reach) -> Iterator[Unit]:
    """Functions that are there only to be imported, whose own callees are not yet."""
    return (unit for unit in _library(reach, live=False) if unit.is_function)


def _members(reach: Reach) -> Iterator[Unit]:
    classes = [unit for unit in _library(reach, live=True) if unit.is_class]
    return _nearest(
        reach, [member for unit in classes for found in unit.members.values() for member in found]
    )


def _subclasses(reach: Reach) -> Iterator[Unit]:
    for unit in _top_level(reach):
        if unit.is_class and any(map(reach.kept.get, reach.relations.ancestry(unit).classes)):
            yield unit


def _neighbours(reach: Reach) -> Iterator[Unit]:
    return _nearest(reach, [unit for unit in _top_level(reach) if unit.is_function or unit.is_class])


def _top_level(reach: Reach) -> list[Unit]:
    used = dict.fromkeys(unit.module for unit in _library(reach, live=True) if not unit.head.imports)
    return [unit for module in used for unit in module.units if unit.owner is None and unit.names]


def _nearest(reach: Reach, units: list[Unit]) -> Iterator[Unit]:
    """Those closest to live code first: what is written together is the hardest to tell apart."""
    starts: dict[str, list[int]] = {}
    for unit in _library(reach, live=True):
        bisect.insort(starts.setdefault(unit.module.name, []), unit.lines[0])

    def distance(unit: Unit) -> int:
        lines = starts[unit.module.name]
        place = bisect.bisect(lines, unit.lines[0])
        return min(abs(line - unit.lines[0]) for line in lines[max(0, place - 1) : place + 1])

    return iter(sorted(units, key=distance))


def _is_inert(before: Reach, after: Reach) -> bool:
    """Whether the addition runs no new library code and opens no file as it is imported.

    Either could break the program, or give it edges that have nothing to do with its test.
    """
    for unit in list(after.kept)[len(before.kept) :]:
        if unit.head.calls and any(_READS_FILES.intersection(chain) for _, chain in unit.head.references):
            return False
        for chain in unit.head.calls:
            for callee in after.project.meanings(unit.module, chain):
                if isinstance(callee, Unit) and not _is_called_on_import(before, unit, chain):
                    return False
    return True


def _is_called_on_import(reach: Reach, like: Unit, chain: tuple[str, ...]) -> bool:
    return any(unit.module is like.module and chain in unit.head.calls for unit in reach.kept)
