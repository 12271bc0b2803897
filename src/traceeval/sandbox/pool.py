"""Lends sandboxes to threads, so that their interpreters and compilers stay warm between tasks."""

import atexit
import contextlib
import os
from collections.abc import Iterator

from traceeval.sandbox.records import Limits
from traceeval.sandbox.sandbox import Sandbox

_idle: dict[bool, list[Sandbox]] = {True: [], False: []}


@contextlib.contextmanager
def borrow(limits: Limits, *, confine: bool) -> Iterator[Sandbox]:
    """Lends an idle sandbox, or a new one, for a `with` block. If the block raises, the sandbox is closed."""
    try:
        sandbox = _idle[confine].pop()
    except IndexError:
        sandbox = Sandbox(confine=confine)
    sandbox.limits = limits
    try:
        yield sandbox
    except BaseException:
        sandbox.close()  # It may have been stopped halfway through anything.
        raise
    _idle[confine].append(sandbox)


def close_idle(keep: int = 0) -> None:
    """Closes the idle sandboxes, except for the `keep` latest of each kind, confined and not."""
    for sandboxes in _idle.values():
        with contextlib.suppress(IndexError):
            while len(sandboxes) > keep:
                sandboxes.pop(0).close()
    tidy_idle()


def tidy_idle() -> None:
    """Ends the processes that idle sandboxes started ahead, and removes the workspaces that they left."""
    for sandbox in (*_idle[True], *_idle[False]):
        sandbox.rest()


def _forget() -> None:
    for sandboxes in _idle.values():
        sandboxes.clear()


atexit.register(close_idle)
if os.name == "posix":
    os.register_at_fork(after_in_child=_forget)  # They are the parent's.
