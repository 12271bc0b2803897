"""Adds functions that the shown code could call and did not, so that being shown gives nothing away."""

import hashlib
import math
from collections.abc import Collection, Mapping

from traceeval.backend import Part
from traceeval.cutting.codebase import Codebase
from traceeval.cutting.needs import Needs

_IDLE_SHARE = 0.25
"""Of the library's functions in an excerpt, the share that is to run in no member of the family."""
_LEAST_DECOYS = 0.1
"""For each function that ran."""


def choose_decoys(
    codebase: Codebase,
    needs: Needs,
    ran: Collection[str],
    called_elsewhere: Mapping[str, set[str]],
    room: int,
) -> list[Needs]:
    """Returns `needs`, and then the same with one more decoy each time, while they fit in `room` more lines.

    `called_elsewhere` has each node's callees in any run of the project. Those come first, since they
    are known to be possible. Length plays no part in the order, or the short functions would be the decoys.
    """
    steps, ceiling = [needs], codebase.lines(needs.parts) + room
    # Functions that ran only while files were loaded are idle too, but they tempt nobody.
    least = math.ceil(len(ran) * _LEAST_DECOYS)
    tried: set[Part] = set()
    while candidates := [part for part in _callable(codebase, needs, called_elsewhere) if part not in tried]:
        for part in candidates:
            if len(steps) > least and _has_enough(codebase, needs, ran):
                return steps
            tried.add(part)
            if (
                part not in needs.parts
                and codebase.lines((more := needs.copy().add([part])).parts) <= ceiling
            ):
                steps.append(needs := more)
    return steps


def _has_enough(codebase: Codebase, needs: Needs, ran: Collection[str]) -> bool:
    shown = {name for part in needs.parts for name in codebase.functions_in.get(part, ())} & codebase.library
    return len(shown.difference(ran)) >= _IDLE_SHARE * len(shown)


def _callable(codebase: Codebase, needs: Needs, called_elsewhere: Mapping[str, set[str]]) -> list[Part]:
    witnessed = {
        part
        for shown in needs.parts
        for caller in codebase.functions_in.get(shown, ())
        if caller in codebase.library
        for callee in called_elsewhere.get(caller, ())
        for part in codebase.parts_of[callee]
    }
    named = {
        part
        for symbol in needs.used
        for part in codebase.defining.get(symbol, ())
        if part.is_function and (codebase.parent[part] is None or codebase.parent[part] in needs.parts)
    }

    def order(part: Part) -> tuple[bool, bytes]:
        place = f"{len(needs.parts)} {codebase.file[part]} {part.lines.first}"
        return part not in witnessed, hashlib.sha256(place.encode(errors="replace")).digest()

    return sorted(filter(codebase.is_library, (witnessed | named) - needs.parts), key=order)
