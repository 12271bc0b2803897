"""Runs harness generators in processes of their own, so that slicing keeps ahead of the gate."""

import contextlib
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
            process = start_processes(1)
        reader = _Reader(process, share, chunks)
        try:
            yield reader
        finally:
            self._idle.append(reader.release())


class _Reader:
    """One share's offers. If its process is killed, a new one goes on from the same place."""

    def __init__(self, process: Executor, share: Share, chunks: int) -> None:
        self._process, self._share, self._chunks = process, share, chunks
        self._asked: deque[Future[list[_Placed]]] = deque()
        with contextlib.suppress(BrokenExecutor):  # Reading finds that out again.
            self._begin(0)

    def __iter__(self) -> Iterator[_Placed]:
        given = 0
        for restart in range(MOST_RESTARTS + 1):
            with contextlib.suppress(BrokenExecutor):
                if restart:
                    self._process = start_processes(1)
                    self._begin(given)
                while True:
                    self._asked.append(self._process.submit(_next_chunk))
                    chunk = self._asked.popleft().result()
                    given += len(chunk)
                    yield from chunk
                    if len(chunk) < _CHUNK:
                        return
        raise keep_dying()

    def release(self) -> Executor:
        for future in self._asked:
            future.cancel()
        return self._process

    def _begin(self, skipped: int) -> None:
        self._asked = deque([self._process.submit(_first_chunk, self._share, skipped)])
        self._asked.extend(self._process.submit(_next_chunk) for _ in range(self._chunks - 2))


_current: Iterator[_Placed] = iter(())
"""In a generator's process, what is left of its share."""


def _first_chunk(share: Share, skipped: int) -> list[_Placed]:
    global _current
    _current = iter(())
    _current = islice(share.offers(), skipped, None)
    return _next_chunk()


def _next_chunk() -> list[_Placed]:
    return list(islice(_current, _CHUNK))
