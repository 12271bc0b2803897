"""Runs harness generators in processes of their own, so that slicing keeps ahead of the gate."""

import contextlib
import gc
import heapq
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from itertools import count, islice, repeat

import attrs

from traceeval.backend import Candidate, HarnessOptions, Skipped, Source
from traceeval.backend.protocols import StrandedGenerator
from traceeval.backend.turns import in_turns
from traceeval.building.processes import MOST_RESTARTS, keep_dying, start_processes

Offer = Candidate | Skipped
_Placed = tuple[tuple[int, int], Offer]
"""An offer after its turn and its strand's number, which together are its place in the generator's order."""

_CHUNK = 8
_readings = count()


@attrs.frozen
class Share:
    """Every `of`th strand of a source, starting at `number`."""

    generator: StrandedGenerator
    source: Source
    options: HarnessOptions
    number: int
    of: int

    def offers(self) -> Iterator[_Placed]:
        strands = list(enumerate(self.generator.strands(self.source, self.options)))
        return in_turns(
            zip(zip(count(), repeat(number)), strand, strict=False)
            for number, strand in strands[self.number :: self.of]
        )


class Generators:
    def __init__(self) -> None:
        self._idle: list[Executor] = []

    def offers(
        self, shares: list[Share], ahead: int, check: Callable[[], None]
    ) -> Generator[Offer, None, None]:
        """What `generate` would give. About `ahead` offers are made before they are asked for."""
        chunks = max(2, ahead // _CHUNK // len(shares))
        with contextlib.ExitStack() as stack:
            readers = [stack.enter_context(self._reading(share, chunks)) for share in shares]
            for _, offer in heapq.merge(*readers, key=lambda placed: placed[0]):
                check()
                yield offer

    def close(self) -> None:
        while self._idle:
            self._idle.pop().shutdown(wait=False)  # It may be making offers that nobody will ask for.

    @contextlib.contextmanager
    def _reading(self, share: Share, chunks: int) -> Iterator["_Reader"]:
        try:
            process = self._idle.pop()
        except IndexError:
            process = _start_process()
        reader = _Reader(process, share, chunks)
        try:
            yield reader
        finally:
            self._idle.append(reader.release())


class _Reader:
    """One share's offers. If its process is killed, a new one goes on from the same place."""

    def __init__(self, process: Executor, share: Share, chunks: int) -> None:
        self._process, self._share, self._chunks = process, share, chunks
        self._reading = next(_readings)
        self._given = 0
        self._asked: deque[Future[list[_Placed]]] = deque()
        with contextlib.suppress(BrokenExecutor):  # Reading finds that out again.
            self._ask_ahead()

    def __iter__(self) -> Iterator[_Placed]:
        for _ in range(MOST_RESTARTS + 1):
            try:
                while True:
                    self._ask_ahead()
                    chunk = self._asked.popleft().result()
                    self._given += len(chunk)
                    yield from chunk
                    if len(chunk) < _CHUNK:
                        return
            except BrokenExecutor:
                self._process = _start_process()
                self._asked.clear()
        raise keep_dying()

    def release(self) -> Executor:
        for future in self._asked:
            future.cancel()
        return self._process

    def _ask_ahead(self) -> None:
        while len(self._asked) < self._chunks:
            start = self._given + _CHUNK * len(self._asked)
            self._asked.append(self._process.submit(_chunk, self._share, self._reading, start))


def _start_process() -> Executor:
    # loky replaces a process that has grown by 300 MB, as one does that parses a large library.
    return start_processes(1, {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"})


_in_progress: dict[tuple[int, int], Iterator[_Placed]] = {}
"""In a generator's process: what is left of a share, under its reading and how far that has come."""


def _chunk(share: Share, reading: int, start: int) -> list[_Placed]:
    """Right in any process: one that has not made the offers before `start` makes them first."""
    offers = _in_progress.pop((reading, start), None)
    if offers is None:
        _in_progress.clear()
        gc.unfreeze()
        gc.collect()
        offers = islice(share.offers(), start, None)
    _in_progress[reading, start + _CHUNK] = offers
    chunk = list(islice(offers, _CHUNK))
    # The parsed library lasts as long as the share, so no later collection need go through it.
    gc.collect()
    gc.freeze()
    return chunk
