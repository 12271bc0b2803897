"""Starts a command that is run again and again ahead of its next programs, so that they need not wait for it.

Each such process is confined to an empty workspace of its own, has a warden of its own, and runs one program.
"""

import contextlib
import io
import os
import threading
from collections.abc import Callable
from typing import Any

import attrs

from traceeval.sandbox.handle import WardenDiedError, WardenHandle
from traceeval.sandbox.records import Command, Limits
from traceeval.sandbox.warden import messages
from traceeval.sandbox.workspace import Workspace

_PIPE_VARIABLE = "TRACEEVAL_WAIT_FOR"
_PIPE = "start"
_MOST_WAITING = 2
"""A runtime takes longer to start than a small program to run, so with one there would still be a wait."""
_REPEATS_TO_START = 2
_REPEATS_TO_REPLACE = 5
"""An odd program or two in a batch do not cost the others their processes."""

Job = tuple[Command, Limits]


@attrs.frozen
class Waiting:
    """A process that has started, and waits for its program."""

    job: Job
    workspace: Workspace
    warden: WardenHandle
    pipe: io.FileIO

    def release(self) -> None:
        """Starts the clock of its timeout, and lets it go on."""
        self.warden.tell(messages.GO)
        self.pipe.write(b" ")


class Standby:
    """The waiting processes of one sandbox. Only `dismiss` and `close` may be called from another thread."""

    def __init__(
        self,
        new_warden: Callable[[], WardenHandle],
        new_workspace: Callable[[], Workspace],
        discard: Callable[[Workspace], None],
        request: Callable[[Command, Limits, Workspace], dict[str, Any]],
    ) -> None:
        self._new_warden, self._new_workspace = new_warden, new_workspace
        self._discard, self._request = discard, request
        self._lock = threading.Lock()
        self._waiting: list[Waiting] = []
        self._idle: list[WardenHandle] = []
        self._last: Job | None = None
        self._repeats = 0

    def take(self, job: Job) -> Waiting | None:
        """The process that has waited longest for this job.

        The caller must `release` or `stop` it, and in the end close its pipe.
        """
        with self._lock:
            self._repeats = self._repeats + 1 if job == self._last else 1
            self._last = job
            if self._waiting and self._waiting[0].job != job:
                if self._repeats >= _REPEATS_TO_REPLACE:
                    self._stop_all()
                return None
            if self._waiting and not all(one.workspace.program.is_dir() for one in self._waiting):
                self._stop_all()  # A cleaner of temporary files has been here.
            if self._waiting:
                self._repeats = max(self._repeats, _REPEATS_TO_START)
            return self._waiting.pop(0) if self._waiting else None

    def refill(self, job: Job) -> None:
        """Starts processes for the next runs of a job, if it is the one that `take` keeps being asked for."""
        with self._lock:
            is_wanted = job == self._last and self._repeats >= _REPEATS_TO_START
            if is_wanted and all(one.job == job for one in self._waiting):
                while len(self._waiting) < _MOST_WAITING:
                    self._waiting.append(self._start(job))

    def keep(self, warden: WardenHandle) -> None:
        """Takes over a warden that has no job, for a later process."""
        with self._lock:
            self._idle.append(warden)

    def stop(self, waiting: Waiting) -> None:
        """Ends a process that was taken and will not be released. Its workspace stays the caller's."""
        with self._lock:
            self._stop(waiting)

    def dismiss(self) -> None:
        """Ends the waiting processes, and starts no more until a job is repeated again."""
        with self._lock:
            self._last = None
            self._stop_all()

    def close(self) -> None:
        self.dismiss()
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def _start(self, job: Job) -> Waiting:
        (command, limits), workspace = job, self._new_workspace()
        path = workspace.root / _PIPE
        os.mkfifo(path)
        command = attrs.evolve(command, env={**command.env, _PIPE_VARIABLE: str(path)})
        warden = self._idle.pop() if self._idle else self._new_warden()
        # Open at both ends, so that neither side has to wait for the other to open it.
        waiting = Waiting(job, workspace, warden, io.FileIO(path, "r+"))
        warden.send(self._request(command, limits, workspace) | {"waits": True})
        return waiting

    def _stop_all(self) -> None:
        while self._waiting:
            self._stop(waiting := self._waiting.pop())
            waiting.pipe.close()
            self._discard(waiting.workspace)

    def _stop(self, waiting: Waiting) -> None:
        waiting.warden.tell(messages.STOP)
        try:
            waiting.warden.receive()
        except BaseException as error:
            waiting.warden.close()
            if not isinstance(error, WardenDiedError):
                raise
        else:
            self._idle.append(waiting.warden)
        with contextlib.suppress(FileNotFoundError):
            os.unlink(waiting.workspace.root / _PIPE)
