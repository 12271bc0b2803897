"""Looks calls up in a log: those of a node, and those that a call made."""

import random
from collections.abc import Collection
from functools import cached_property
from itertools import starmap

import numpy as np

from traceeval.call_log import NO_PARENT, CallLog, Column

LONG_RUN = 64
"""A run of more calls is asked about its later half, which cannot be had without following the earlier."""
_LOOP = 4
"""So many calls of one node by one call are taken for a loop."""


class Calls:
    """One run's call log, with the look-ups that questions need. A call is its position in `log`."""

    def __init__(self, log: CallLog, as_written: "Calls | None" = None) -> None:
        self.log = log
        self.as_written = as_written
        """The run with the same graph in which each written call is made once, if the source is at hand."""
        self._numbers = {name: number for number, name in enumerate(log.names)}

    @cached_property
    def counts(self) -> dict[str, int]:
        """How often each node was called. One that never was is absent."""
        return self.log.counts()

    @property
    def first_to_ask(self) -> int:
        """The earliest call that is worth asking about."""
        return len(self.log) // 2 if len(self.log) > LONG_RUN else 0

    def of(self, node: str) -> Column:
        """The calls of a node, in order."""
        return self._by_node.rows(self._numbers.get(node, -1))

    def made_by(self, call: int) -> Column:
        """The calls that a call made directly, in order."""
        return self._by_parent.rows(call)

    def node(self, call: int) -> str:
        """The node that a call started."""
        return self.log.names[int(self.log.nodes[call])]

    def ordinal(self, call: int) -> int:
        """Which of its node's calls this is, counted from 1."""
        return int(self.of(self.node(call)).searchsorted(np.int32(call))) + 1

    def by_caller(self, node: str) -> dict[str, Column]:
        """For each of a node's callers, how many calls of the node each of its own calls makes."""
        parents = self.log.parents[self.of(node)]
        makers, made = np.unique(parents[parents != NO_PARENT], return_counts=True)
        callers = self.log.nodes[makers]
        found = {}
        for number in np.unique(callers).tolist():
            caller = self.log.names[number]
            found[caller] = np.zeros(self.counts[caller], dtype=np.int32)
            found[caller][self.of(caller).searchsorted(makers[callers == number])] = made[callers == number]
        return found

    def led_by_input(self, library: Collection[str]) -> set[str]:
        """The nodes whose calls show signs of depending on the input, and all that those call.

        One sign is a caller that calls the node more often at one time than at another. The other, for a
        function of the library that is called only once, is a loop.
        """

        def is_sign(caller: str, each: Column) -> bool:
            return bool(each.min() != each.max() if len(each) > 1 else caller in library and each[0] >= _LOOP)

        callers = {node: self.by_caller(node) for node in self.counts}
        found = {node for node in callers if any(starmap(is_sign, callers[node].items()))}
        while more := {node for node in callers.keys() - found if not found.isdisjoint(callers[node])}:
            found |= more
        return found

    def lots(self, purpose: str) -> random.Random:
        """Random numbers that depend only on the log and the purpose."""
        return random.Random(f"{self._digest} {purpose}")

    @cached_property
    def _digest(self) -> str:
        return self.log.digest()

    @cached_property
    def _by_node(self) -> "_Sorted":
        return _Sorted(self.log.nodes)

    @cached_property
    def _by_parent(self) -> "_Sorted":
        return _Sorted(self.log.parents)


class _Sorted:
    """Finds the rows of a column that hold a value, without going through it each time."""

    def __init__(self, column: Column) -> None:
        self._rows = np.argsort(column, kind="stable").astype(np.int32)
        self._values = column[self._rows]

    def rows(self, value: int) -> Column:
        start, end = self._values.searchsorted(np.array([value, value + 1], dtype=np.int32))
        return self._rows[start:end]
