"""Runs harness generators in processes of their own, so that slicing keeps ahead of the gate."""

import contextlib
import gc
import heapq
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor, Executor
from itertools import count, islice, repeat

import attrs

from traceeval.backend import Candidate, HarnessOptions, Skipped, Source
from traceeval.backend.protocols import SplittableGenerator
from traceeval.backend.turns import in_turns
from traceeval.building.workers.processes import start_processes
from traceeval.errors import TraceEvalError

Generated = Candidate | Skipped
"""One output of a harness generator: a candidate, or the reason why a test gave none."""
_Placed = tuple[tuple[int, int], Generated]
"""An output with its sort key: its position within its part, and then the number of that part."""

_CHUNK = 8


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
        try:
            with contextlib.ExitStack() as stack:
                readers = [stack.enter_context(self._reading(share, chunks)) for share in shares]
                for _, output in heapq.merge(*readers, key=lambda placed: placed[0]):
                    check()
                    yield output
        except BrokenExecutor:
            raise TraceEvalError(
                "A process that makes programs died, perhaps for lack of memory; "
                "build again to go on, with fewer --jobs."
            ) from None

    def close(self) -> None:
        while self._idle:
            self._idle.pop().shutdown(wait=False)  # It may be making outputs that nobody will ask for.

    @contextlib.contextmanager
    def _reading(self, share: Share, chunks: int) -> Iterator[Iterator[_Placed]]:
        """Lends a process to one share. It starts at once, and stays `chunks` ahead of the reader."""
        try:
            process = self._idle.pop()
        except IndexError:
            # loky replaces a process that has grown by 300 MB, as one does that parses a large library.
            process = start_processes(1, {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"})
        asked = deque([process.submit(_first_chunk, share)])
        asked.extend(process.submit(_next_chunk) for _ in range(chunks - 1))

        def read() -> Iterator[_Placed]:
            while chunk := asked.popleft().result():
                asked.append(process.submit(_next_chunk))
                yield from chunk

        is_usable = True
        try:
            yield read()
        except BrokenExecutor:
            is_usable = False
            raise
        finally:
            for future in asked:
                future.cancel()
            if is_usable:
                self._idle.append(process)
            else:
                process.shutdown(wait=False)


_outputs: Iterator[_Placed] | None = None
"""In a generator's process: the rest of its share's outputs."""


def _first_chunk(share: Share) -> list[_Placed]:
    """Drops the last share that this process worked on, and starts on a new one."""
    global _outputs
    _outputs = None
    gc.unfreeze()
    gc.collect()
    _outputs = share.outputs()
    return _next_chunk()


def _next_chunk() -> list[_Placed]:
    """Returns the share's next few outputs, or none at its end."""
    if _outputs is None:
        raise BrokenExecutor  # This process replaced the one with the share, which must not pass for ended.
    chunk = list(islice(_outputs, _CHUNK))
    # The parsed library lasts as long as the share, so no later collection need go through it.
    gc.collect()
    gc.freeze()
    return chunk
