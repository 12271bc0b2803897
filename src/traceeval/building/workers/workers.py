"""Where a build's work is done: here, in worker processes, or on the user's executor."""

import gc
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, CancelledError, Executor
from typing import Self, TypeVar

from traceeval.backend import HarnessGenerator, HarnessOptions, Source
from traceeval.backend.protocols import SplittableGenerator
from traceeval.building.workers.generating import Generated, Generators, Share
from traceeval.building.workers.processes import OBJECTS_BETWEEN_COLLECTIONS, start_processes
from traceeval.building.workers.readiness import Needs, shortfall
from traceeval.common.parallel import job_count, ordered_map
from traceeval.errors import TraceEvalError, UnavailableError
from traceeval.sandbox import pool

Task = TypeVar("Task")
Result = TypeVar("Result")

_MOST_RESTARTS = 3
_QUEUED = 256
"""A test that never ends holds up one worker for seconds, and the others should have work meanwhile."""
_MOST_SHARES = 8
"""Each process that shares a source's slicing parses what it needs of the library for itself."""


class Workers:
    """Runs a build's tasks and generators, in this process, in worker processes or on a given executor."""

    def __init__(
        self,
        jobs: int | None,
        executor: Executor | None = None,
        on_each: Callable[..., Mapping[str, str | None]] | None = None,
    ) -> None:
        """`on_each` calls a function on every worker of the executor, and names who answered what."""
        self.jobs = job_count(jobs)
        self.sources_at_once = 1
        self._given = executor
        self._on_each = on_each
        self._own: Executor | None = None
        self._ready_for: list[Needs] = []
        self._generators = Generators()
        self._starting = threading.Lock()
        self._is_stopped = False

    def __enter__(self) -> Self:
        self._thresholds = gc.get_threshold()
        if 0 < self._thresholds[0] < OBJECTS_BETWEEN_COLLECTIONS:
            gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        gc.set_threshold(*self._thresholds)
        self._generators.close()
        if self._own:
            self._own.shutdown(wait=kind is None)
        pool.close_idle(keep=1)

    def stop(self) -> None:
        """Makes every thread that is waiting for a generator or a task raise at its next result."""
        self._is_stopped = True

    def generate(
        self, generator: HarnessGenerator, source: Source, options: HarnessOptions, ahead: int
    ) -> Generator[Generated, None, None]:
        """Yields a generator's outputs, of which about `ahead` may be made in advance. Close it after use."""
        self._check()
        if self.jobs == 1 or not isinstance(generator, SplittableGenerator):
            yield from generator.generate(source, options)
            return
        self._executor()
        count = min(max(min(self.jobs, job_count(None)) // self.sources_at_once, 1), _MOST_SHARES)
        shares = [Share(generator, source, options, number, count) for number in range(count)]
        yield from self._generators.outputs(shares, ahead, self._check)

    def require(self, needs: Needs) -> None:
        """Refuses workers of the user's that are not set up as this machine is. Our own always are."""
        if self._given is None or needs in self._ready_for:
            return
        if self._on_each:
            answers = self._on_each(shortfall, needs)
        else:
            answers = {"of the executor": self._given.submit(shortfall, needs).result()}
        for worker, lack in sorted(answers.items()):
            if lack:
                raise UnavailableError(f"The worker {worker} cannot run {needs.language}. {lack}")
        self._ready_for.append(needs)

    def map(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Results in order. If a worker process is killed, its unfinished tasks go to new ones."""
        fresh = iter(tasks)
        unanswered: deque[Task] = deque()

        def feed() -> Iterator[Task]:
            yield from list(unanswered)
            for task in fresh:
                unanswered.append(task)
                yield task

        for _ in range(_MOST_RESTARTS + 1):
            self._check()
            executor = self._executor()
            try:
                for result in ordered_map(work, feed(), self.jobs, executor, at_least_queued=_QUEUED):
                    self._check()
                    unanswered.popleft()
                    yield result
                return
            except BrokenExecutor:
                with self._starting:
                    if self._own is executor:
                        self._own = None
        raise TraceEvalError("Worker processes keep dying, perhaps for lack of memory; try fewer --jobs.")

    def _executor(self) -> Executor | None:
        with self._starting:
            if self._given is None and self._own is None and self.jobs > 1:
                self._own = start_processes(self.jobs)
            return self._given or self._own

    def _check(self) -> None:
        if self._is_stopped:
            raise CancelledError
