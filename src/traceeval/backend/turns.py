"""Interleaves a source's test files, so that a capped build sees all parts of the library."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def in_turns(groups: Iterable[Iterable[Item]]) -> Iterator[Item]:
    """One item from each group, round and round, reading no further than it is asked to."""
    waiting = deque(iter(group) for group in groups)
    while waiting:
        group = waiting.popleft()
        for item in group:
            yield item
            waiting.append(group)
            break
