"""Builds several sources at once, with the result of building them one after another."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from traceeval.building.workers.workers import Workers
from traceeval.corpus.writer import slug

Item = TypeVar("Item")
Result = TypeVar("Result")
WaitForEarlierVersions = Callable[[str], None]
"""Takes a source's name, and returns once the earlier sources of that name are built."""

_MOST_AT_ONCE = 16


def side_by_side(
    build: Callable[[Item, WaitForEarlierVersions], Result],
    items: Sequence[Item],
    workers: Workers,
    *,
    one_at_a_time: bool = False,
) -> list[Result]:
    """Builds the items in threads, and returns their results in order.

    Versions of one library are built one after another. They may give the same instance, and it must always
    go to the earlier one.
    """
    at_once = min(workers.jobs, len(items), _MOST_AT_ONCE)
    if one_at_a_time or at_once <= 1:
        return [build(item, lambda _: None) for item in items]
    queue = _VersionOrder(len(items))

    def build_in_turn(position: int) -> Result:
        try:
            return build(items[position], lambda name: queue.wait(position, slug(name)))
        finally:
            queue.finish(position)

    workers.sources_at_once = at_once
    with ThreadPoolExecutor(at_once) as threads:
        try:
            return list(threads.map(build_in_turn, range(len(items))))
        except BaseException:
            workers.stop()
            raise


class _VersionOrder:
    """Makes each source wait until the earlier sources of the same name are built."""

    def __init__(self, count: int) -> None:
        self._named = [threading.Event() for _ in range(count)]
        self._finished = [threading.Event() for _ in range(count)]
        self._latest: dict[str, int] = {}

    def wait(self, position: int, name: str) -> None:
        self._wait_until_next(position)
        earlier, self._latest[name] = self._latest.get(name), position
        self._named[position].set()
        if earlier is not None:
            self._finished[earlier].wait()

    def finish(self, position: int) -> None:
        """Lets later sources go on. It must be called even for a source that failed before it had a name."""
        self._wait_until_next(position)
        self._named[position].set()
        self._finished[position].set()

    def _wait_until_next(self, position: int) -> None:
        if position:
            self._named[position - 1].wait()
