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
from traceeval.backend.protocols import SplittableGenerator
from traceeval.backend.turns import in_turns
from traceeval.building.workers.processes import MOST_RESTARTS, keep_dying, start_processes

Generated = Candidate | Skipped
"""One output of a harness generator: a candidate, or the reason why a test gave none."""
_Placed = tuple[tuple[int, int], Generated]
"""An output with its sort key: its position within its part, and then the number of that part."""

_CHUNK = 8
_readings = count()


@attrs.frozen
class Share:
    """The work of one process: every `of`th of the generator's `strands`, starting at `number`."""

    generator: SplittableGenerator
    source: Source
    options: HarnessOptions
    number: int
    of: int

    def outputs(self) -> Iterator[_Placed]:
        parts = list(enumerate(self.generator.strands(self.source, self.options)))
        return in_turns(
            zip(zip(count(), repeat(number)), part, strict=False)
            for number, part in parts[self.number :: self.of]
        )


class Generators:
    """A pool of processes that run harness generators. They are reused from one source to the next."""

    def __init__(self) -> None:
        self._idle: list[Executor] = []

    def outputs(
        self, shares: list[Share], ahead: int, check: Callable[[], None]
    ) -> Generator[Generated, None, None]:
        """Yields what `generate` would, in the same order. About `ahead` outputs are made in advance."""
        chunks = max(2, ahead // _CHUNK // len(shares))
        with contextlib.ExitStack() as stack:
            readers = [stack.enter_context(self._reading(share, chunks)) for share in shares]
            for _, output in heapq.merge(*readers, key=lambda placed: placed[0]):
                check()
                yield output

    def close(self) -> None:
        while self._idle:
            self._idle.pop().shutdown(wait=False)  # It may be making outputs that nobody will ask for.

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
    """Fetches one share's outputs from a process.

    If that is killed, a new one goes on from the same place.
    """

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
"""Kept in a generator's process: the rest of a share's outputs, by the reader's number and its position."""


def _chunk(share: Share, reading: int, start: int) -> list[_Placed]:
    """Returns the next few outputs of a share, from position `start`. It runs in a generator's process.

    The process usually goes on where its last call stopped. If it is a new one, it first generates and
    discards the outputs before `start`.
    """
    outputs = _in_progress.pop((reading, start), None)
    if outputs is None:
        _in_progress.clear()
        gc.unfreeze()
        gc.collect()
        outputs = islice(share.outputs(), start, None)
    _in_progress[reading, start + _CHUNK] = outputs
    chunk = list(islice(outputs, _CHUNK))
    # The parsed library lasts as long as the share, so no later collection need go through it.
    gc.collect()
    gc.freeze()
    return chunk
