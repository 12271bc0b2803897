"""Where the gate's work is done: here, in worker processes, or on the user's executor."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Executor
from typing import Self, TypeVar

from traceeval.building.readiness import Needs, shortfall
from traceeval.errors import TraceEvalError, UnavailableError
from traceeval.parallel import job_count, ordered_map
from traceeval.sandbox import pool

Task = TypeVar("Task")
Result = TypeVar("Result")

_MOST_RESTARTS = 3


class Workers:
    def __init__(
        self,
        jobs: int | None,
        executor: Executor | None = None,
        on_each: Callable[..., Mapping[str, str | None]] | None = None,
    ) -> None:
        """`on_each` calls a function on every worker of the executor, and names who answered what."""
        self.jobs = job_count(jobs)
        self._given = executor
        self._on_each = on_each
        self._own: Executor | None = None
        self._ready_for: list[Needs] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if self._own:
            self._own.shutdown(wait=kind is None)
        pool.close_idle(keep=1)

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
            try:
                for result in ordered_map(work, feed(), self.jobs, self._executor()):
                    unanswered.popleft()
                    yield result
                return
            except BrokenExecutor:
                self._own = None
        raise TraceEvalError("Worker processes keep dying, perhaps for lack of memory; try fewer --jobs.")

    def _executor(self) -> Executor | None:
        if self._given is None and self._own is None and self.jobs > 1:
            # Processes, since indexing is Python code. loky's need no __main__ guard and work in notebooks.
            from loky import ProcessPoolExecutor  # type: ignore[import-untyped]

            self._own = ProcessPoolExecutor(self.jobs, initializer=_follow, initargs=(os.getpid(),))
        return self._given or self._own


def _follow(parent: int) -> None:
    """Leaves Ctrl-C to the parent, and ends this worker when the parent ends, however it does."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
