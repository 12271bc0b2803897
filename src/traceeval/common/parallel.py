"""Runs tasks side by side and hands back their results in order."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

from traceeval.errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")

_QUEUED_PER_JOB = 8
"""Enough that one slow task does not leave the other workers idle."""


def job_count(jobs: int | None) -> int:
    """Returns the number of jobs that the user asked for, or else the number of cores we may use."""
    if jobs is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if jobs < 1:
        raise InputError(f"jobs is {jobs}; give 1 or more.")
    return jobs


def ordered_map(
    work: Callable[[Task], Result],
    tasks: Iterable[Task],
    jobs: int | None,
    executor: Executor | None = None,
    at_least_queued: int = 0,
) -> Generator[Result, None, None]:
    """Works on tasks in parallel and yields the results in order, like `map`.

    It reads only a little ahead. Closing it cancels what has not started.
    """
    jobs = job_count(jobs)
    if executor is None and jobs == 1:
        yield from map(work, tasks)
        return
    pool = executor or ThreadPoolExecutor(jobs)
    pending: deque[Future[Result]] = deque()
    most_queued = max(jobs * _QUEUED_PER_JOB, at_least_queued)
    try:
        for task in tasks:
            pending.append(pool.submit(work, task))
            while pending and (pending[0].done() or len(pending) >= most_queued):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
        if executor is None:
            pool.shutdown(wait=False)
