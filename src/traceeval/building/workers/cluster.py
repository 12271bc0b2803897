"""Connects to a Dask cluster. Its workers need the backends and runtimes, but no shared files."""

import contextlib
from collections.abc import Iterator
from importlib import import_module

from traceeval.building.workers.workers import Workers
from traceeval.common.installing import how_to_add_extra
from traceeval.errors import InputError, TraceEvalError, UnavailableError

_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 600
"""A batch queue can take this long to start one."""


@contextlib.contextmanager
def workers_for(jobs: int | None, scheduler: str | None) -> Iterator[Workers]:
    """Opens the workers of the Dask cluster at the address `scheduler`, or else those of this machine."""
    if scheduler is None:
        with Workers(jobs) as workers:
            yield workers
        return
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise UnavailableError(f"--scheduler needs Dask; {how_to_add_extra('cluster')}.") from None
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {scheduler}; check the address.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise TraceEvalError(f"The scheduler at {scheduler} has no workers; start some.") from None
        threads = sum(client.nthreads().values())
        with Workers(jobs or threads, client.get_executor(pure=False), on_each=client.run) as workers:
            try:
                yield workers
            except distributed.KilledWorker:
                raise TraceEvalError("Workers keep dying on one task; give them more memory.") from None
