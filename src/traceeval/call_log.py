"""A run's calls in order, each with the call that made it."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Self, overload

import numpy as np
from numpy.typing import NDArray

from traceeval.errors import InputError
from traceeval.graph import Edge

Call = tuple[str, int | None]
"""A node, and the position in the log of its parent."""
Column = NDArray[np.int32]

NO_PARENT = -1
_BLOCK = 1 << 16
"""Long logs are worked through this many calls at a time, so that no step needs a second copy of one."""


class CallLog(Sequence[Call]):
    """A read-only sequence of `(node, parent)`, where `parent` is a position in it or None.

    A call takes eight bytes. For work on a whole log, `names`, `nodes` and `parents` give it as arrays.
    """

    __slots__ = ("names", "nodes", "parents")

    names: tuple[str, ...]
    """The nodes that were called, sorted."""
    nodes: Column
    """For each call, the position of its node in `names`."""
    parents: Column
    """For each call, the position of its parent, or -1."""

    def __init__(self, calls: Iterable[Call] = ()) -> None:
        numbers: dict[str, int] = {}
        rows = [
            (numbers.setdefault(node, len(numbers)), NO_PARENT if parent is None else parent)
            for node, parent in calls
        ]
        table = np.array(rows, dtype=np.int32).reshape(-1, 2)
        self._take(list(numbers), table[:, 0].copy(), table[:, 1].copy())

    @classmethod
    def of_columns(cls, names: Sequence[str | None], nodes: Column, parents: Column) -> Self:
        """Takes the arrays over. `names` may repeat a name, and may hold names that no call has.

        The calls whose name is None are left out. They must be nobody's parent.
        """
        log = cls.__new__(cls)
        log._take(names, nodes, parents)
        return log

    def _take(self, names: Sequence[str | None], nodes: Column, parents: Column) -> None:
        """Numbers the nodes in one fixed way, so that equal logs have equal arrays."""
        was_called = np.zeros(len(names), dtype=bool)
        for block in _blocks(len(nodes)):
            if ((parents[block] < NO_PARENT) | (parents[block] >= np.arange(block.start, block.stop))).any():
                raise InputError("A call's parent must be the position of an earlier call, or None.")
            if nodes[block].min() < 0 or nodes[block].max() >= len(names):
                raise InputError("A call's node must be one of the names.")
            was_called[nodes[block]] = True
        called = {names[number] for number in np.flatnonzero(was_called).tolist()}
        if None in called:
            nodes, parents = _without(np.array([name is None for name in names]), nodes, parents)
        self.names = tuple(sorted(name for name in called if name is not None))
        numbers: dict[str | None, int] = {name: number for number, name in enumerate(self.names)}
        renumbered = np.array([numbers.get(name, 0) for name in names], dtype=np.int32)
        for block in _blocks(len(nodes)):
            nodes[block] = renumbered[nodes[block]]
        nodes.flags.writeable = parents.flags.writeable = False
        self.nodes, self.parents = nodes, parents

    def __len__(self) -> int:
        return len(self.nodes)

    @overload
    def __getitem__(self, position: int) -> Call: ...
    @overload
    def __getitem__(self, position: slice) -> list[Call]: ...
    def __getitem__(self, position: int | slice) -> Call | list[Call]:
        """A slice is a list, whose parents are still positions in the whole log."""
        if isinstance(position, slice):
            pairs = zip(self.nodes[position].tolist(), self.parents[position].tolist(), strict=True)
            return [(self.names[node], None if parent == NO_PARENT else parent) for node, parent in pairs]
        parent = int(self.parents[position])
        return self.names[self.nodes[position]], None if parent == NO_PARENT else parent

    def __iter__(self) -> Iterator[Call]:
        for block in _blocks(len(self)):
            yield from self[block]

    def __eq__(self, other: object) -> bool:
        """A log also equals a list or tuple of the same pairs."""
        if isinstance(other, CallLog):
            return self.first_difference(other) is None
        if isinstance(other, list | tuple):
            return len(self) == len(other) and self[:] == list(other)
        return NotImplemented

    def __hash__(self) -> int:
        return hash((self.names, len(self)))

    def __repr__(self) -> str:
        shown = [*map(repr, islice(self, 3)), *(["..."] if len(self) > 3 else [])]
        return f"<CallLog of {len(self):,} calls: {', '.join(shown)}>"

    def first_difference(self, other: "CallLog") -> int | None:
        """The first position at which two logs differ, or None if they are equal."""
        numbers = {name: number for number, name in enumerate(self.names)}
        as_ours = np.array([numbers.get(name, -1) for name in other.names], dtype=np.int32)
        shared = min(len(self), len(other))
        for block in _blocks(shared):
            differs = self.nodes[block] != as_ours[other.nodes[block]]
            differs |= self.parents[block] != other.parents[block]
            if differs.any():
                return int(block.start + differs.argmax())
        return None if len(self) == len(other) else shared

    def digest(self) -> str:
        """A short text that equal logs share, to compare logs without keeping them."""
        hashed = hashlib.sha256(repr(self.names).encode("utf-8", "surrogatepass"))
        hashed.update(self.nodes.data)
        hashed.update(self.parents.data)
        return hashed.hexdigest()[:32]

    def counts(self) -> dict[str, int]:
        """How often each node was called."""
        totals = np.zeros(len(self.names), dtype=np.int64)
        for block in _blocks(len(self)):
            totals += np.bincount(self.nodes[block], minlength=len(self.names))
        return dict(zip(self.names, totals.tolist(), strict=True))

    def edges(self) -> frozenset[Edge]:
        """Each pair of a parent's node and its call's node: the edges of the run's graph."""
        size = len(self.names)
        pairs: set[int] = set()
        for block in _blocks(len(self)):
            has_parent = self.parents[block] != NO_PARENT
            callers = self.nodes[self.parents[block][has_parent]].astype(np.int64)
            pairs.update(np.unique(callers * size + self.nodes[block][has_parent]).tolist())
        return frozenset((self.names[pair // size], self.names[pair % size]) for pair in pairs)

    def chain(self, position: int) -> list[str]:
        """The nodes from the outermost caller down to the call at `position`, which comes last."""
        chain = []
        current: int | None = position
        while current is not None:
            node, current = self[current]
            chain.append(node)
        return chain[::-1]


def _without(is_unwanted: NDArray[np.bool_], nodes: Column, parents: Column) -> tuple[Column, Column]:
    """Closes the gaps in place, so that a long log is never held twice."""
    gaps = np.concatenate(
        [np.flatnonzero(is_unwanted[nodes[one]]) + one.start for one in _blocks(len(nodes))]
    )
    length = 0
    for block in _blocks(len(nodes)):
        if np.isin(parents[block], gaps).any():
            raise InputError("A call that is left out must be nobody's parent.")
        is_kept = ~is_unwanted[nodes[block]]
        kept_nodes, kept_parents = nodes[block][is_kept], parents[block][is_kept]
        place = slice(length, length := length + len(kept_nodes))
        nodes[place], parents[place] = kept_nodes, kept_parents - np.searchsorted(gaps, kept_parents)
    return nodes[:length], parents[:length]


def _blocks(length: int) -> Iterator[slice]:
    return (slice(start, min(start + _BLOCK, length)) for start in range(0, length, _BLOCK))
