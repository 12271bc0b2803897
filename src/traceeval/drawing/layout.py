"""Places a small graph in columns, callers to the left of their callees."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from graphlib import TopologicalSorter
from statistics import fmean
from typing import NamedTuple

from traceeval.index import Edge

NODE_HEIGHT = 32
_ROW_GAP = 10
_COLUMN_GAP = 36
_MARGIN = 12
_SWEEPS = 2

_Slot = str | tuple[Edge, int]
"""A node, or the place where an edge crosses a column."""


class Box(NamedTuple):
    """The place of a node or of a stretch of an edge: its left and right ends, and its vertical middle."""

    left: int
    right: int
    middle: int


class Layout(NamedTuple):
    """The size of a picture, and the places of its nodes and edges."""

    width: int
    height: int
    boxes: dict[str, Box]
    routes: dict[Edge, list[Box]]
    """What each edge passes through, from left to right. A call to itself has no route."""


def depths(edges: Iterable[Edge]) -> dict[str, int]:
    """The fewest calls from a node that nothing calls to each node."""
    callees = defaultdict(list)
    called = set()
    for caller, callee in edges:
        callees[caller].append(callee)
        if callee != caller:
            called.add(callee)
    found: dict[str, int] = {}
    # A cycle that nothing enters starts at its first name.
    unreached = ([caller] for caller in sorted(callees) if caller not in found)
    for roots in itertools.chain([sorted(callees.keys() - called)], unreached):
        frontier = [root for root in roots if root not in found]
        found.update(dict.fromkeys(frontier, 0))
        for node in frontier:
            for callee in callees.get(node, ()):
                if callee not in found:
                    found[callee] = found[node] + 1
                    frontier.append(callee)
    return found


def lay_out(edges: Sequence[Edge], widths: Mapping[str, int]) -> Layout:
    """Arranges a graph in columns and routes its edges. `widths` has every node that is to be drawn."""
    forward = _without_cycles(edges)
    before: dict[str, list[str]] = {node: [] for node in widths}
    for left, right in forward.values():
        before[right].append(left)
    column: dict[str, int] = {}
    for node in TopologicalSorter(before).static_order():
        column[node] = max((column[left] + 1 for left in before[node]), default=0)

    columns: list[list[_Slot]] = [[] for _ in range(max(column.values(), default=0) + 1)]
    for node in sorted(column):
        columns[column[node]].append(node)
    chains: dict[Edge, list[_Slot]] = {}
    for edge, (left, right) in forward.items():
        crossings = [(edge, number) for number in range(column[left] + 1, column[right])]
        for crossing in crossings:
            columns[crossing[1]].append(crossing)
        chains[edge] = [left, *crossings, right]

    middles = _arrange(columns, chains.values())
    boxes: dict[_Slot, Box] = {}
    x = _MARGIN
    for slots in columns:
        width = max((widths[slot] for slot in slots if isinstance(slot, str)), default=0)
        boxes.update({slot: Box(x, x + width, middles[slot]) for slot in slots})
        x += width + _COLUMN_GAP
    return Layout(
        x - _COLUMN_GAP + _MARGIN,
        max(middles.values(), default=0) + NODE_HEIGHT // 2 + _MARGIN,
        {node: boxes[node] for node in widths},
        {edge: [boxes[slot] for slot in chain] for edge, chain in chains.items()},
    )


def _without_cycles(edges: Sequence[Edge]) -> dict[Edge, Edge]:
    """Each edge as it is laid out: turned round if it closes a cycle."""
    callees = defaultdict(list)
    for caller, callee in edges:
        callees[caller].append(callee)
    seen: set[str] = set()
    finished: dict[str, int] = {}

    def visit(node: str) -> None:
        if node not in seen:
            seen.add(node)
            for callee in callees[node]:
                visit(callee)
            finished[node] = len(finished)

    for _, node in sorted((depth, node) for node, depth in depths(edges).items()):
        visit(node)
    return {(a, b): (a, b) if finished[a] > finished[b] else (b, a) for a, b in edges if a != b}


def _arrange(columns: list[list[_Slot]], chains: Iterable[list[_Slot]]) -> dict[_Slot, int]:
    """Moves each slot toward its neighbours, which straightens edges and removes most crossings."""
    leftward: dict[_Slot, list[_Slot]] = defaultdict(list)
    rightward: dict[_Slot, list[_Slot]] = defaultdict(list)
    for chain in chains:
        for left, right in itertools.pairwise(chain):
            leftward[right].append(left)
            rightward[left].append(right)
    middles: dict[_Slot, float] = {}
    for neighbours, order in [(leftward, columns), (rightward, columns[::-1])] * _SWEEPS:
        for slots in order:
            wishes = {
                slot: fmean([middles[near] for near in neighbours[slot]] or [middles.get(slot, 0)])
                for slot in slots
            }
            slots.sort(key=wishes.__getitem__)
            middles.update(_stack(slots, wishes))
    top = min(middles.values(), default=0) - NODE_HEIGHT // 2 - _MARGIN
    return {slot: round(middle - top) for slot, middle in middles.items()}


def _stack(slots: list[_Slot], wishes: dict[_Slot, float]) -> dict[_Slot, float]:
    """Places the slots of a column as near to their wished heights as they can be, in order and apart."""
    offsets, bottom = [], 0
    for slot in slots:
        height = NODE_HEIGHT + _ROW_GAP if isinstance(slot, str) else 6
        offsets.append(bottom + height / 2)
        bottom += height
    # Slots that push against each other move as one block.
    blocks: list[tuple[float, int]] = []
    for slot, offset in zip(slots, offsets, strict=True):
        total, size = wishes[slot] - offset, 1
        while blocks and blocks[-1][0] / blocks[-1][1] > total / size:
            above, above_size = blocks.pop()
            total, size = total + above, size + above_size
        blocks.append((total, size))
    shifts = [total / size for total, size in blocks for _ in range(size)]
    return {slot: offset + shift for slot, offset, shift in zip(slots, offsets, shifts, strict=True)}
