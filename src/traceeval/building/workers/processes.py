"""Our own worker processes, which end when we do."""

import gc
import os
import signal
import threading
import time
from concurrent.futures import Executor

from traceeval.backend.registry import installed

OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""Syntax trees are many small objects, and at Python's own threshold collecting takes a fifth of the time."""


def start_processes(count: int, env: dict[str, str] | None = None) -> Executor:
    """Starts a pool of worker processes that ignore Ctrl-C and end when this process does."""
    # Unlike the standard library's, loky's processes need no __main__ guard, and work in notebooks.
    from loky import ProcessPoolExecutor  # type: ignore[import-untyped]

    processes: Executor = ProcessPoolExecutor(count, initializer=_settle_in, initargs=(os.getpid(),), env=env)
    processes.submit(int)  # They start with the first task, and should be ready when there is work.
    return processes


def _settle_in(parent: int) -> None:
    """Leaves Ctrl-C to the parent, and ends this worker when the parent ends, however it does."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    installed()
