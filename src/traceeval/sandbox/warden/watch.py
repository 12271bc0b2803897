"""Watches one running program until it ends or oversteps a limit."""

import contextlib
import os
import select
import signal
import time
from typing import Any

from . import processes
from .referee import Referee

_TICK = 0.05
_MOST_PATIENCE = 4
"""On a busy machine the timeout stretches by the time spent waiting for a core, up to this factor."""


class AbandonedError(Exception):
    """traceeval has gone, or no longer wants the result."""


class Watch:
    def __init__(
        self, pid: int, request: dict[str, Any], outputs: tuple[int, int], referee: Referee | None
    ) -> None:
        self._pid = pid
        self._request = request
        self._referee = referee
        self._captured = {fd: bytearray() for fd in outputs}
        self._room: int = request["output_bytes"]
        self._status: int | None = None
        self._started = time.monotonic()

    def run(self, control: int, wakeup: int, parent: int) -> dict[str, Any]:
        try:
            overstepped = self._wait(control, wakeup, parent)
        finally:
            if self._status is None:
                processes.kill(self._pid)
            processes.end_all(self._pid)
        for fd in self._captured:
            os.set_blocking(fd, False)
            with contextlib.suppress(BlockingIOError):
                while self._room >= 0 and self._capture(fd):
                    pass
        code = None if self._status is None else os.waitstatus_to_exitcode(self._status)
        if self._room < 0 or code == -signal.SIGXFSZ:
            overstepped = "too_much_output"
        stdout, stderr = map(bytes, self._captured.values())
        return {
            "outcome": overstepped or ("ok" if code == 0 else "signal" if code and code < 0 else "crash"),
            "exit_code": code,
            "stdout": stdout,
            "stderr": stderr,
            "started_process": self._started_process(),
        }

    def _wait(self, control: int, wakeup: int, parent: int) -> str | None:
        poller = select.poll()
        for fd in (control, wakeup, *self._captured, *([self._referee.listener] if self._referee else [])):
            poller.register(fd, select.POLLIN)
        next_check = self._started + _TICK
        while self._status is None and self._room >= 0:
            for fd, events in poller.poll(_TICK * 1000):
                if fd == control:
                    raise AbandonedError
                if fd == wakeup:
                    os.read(wakeup, 4096)
                    self._reap()
                elif fd in self._captured:
                    if not self._capture(fd):
                        poller.unregister(fd)
                elif self._referee and events & select.POLLIN:
                    self._referee.answer_one()
                else:
                    poller.unregister(fd)
            if self._status is None and (now := time.monotonic()) >= next_check:
                next_check = now + _TICK
                if os.getppid() != parent:
                    raise AbandonedError
                if self._resident_bytes() > self._request["memory_bytes"]:
                    return "out_of_memory"
                if self._is_late(now - self._started):
                    return "timeout"
        return None

    def _reap(self) -> None:
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._pid:
                    self._status = ended[1]

    def _capture(self, fd: int) -> bool:
        chunk = os.read(fd, 1 << 16)
        self._captured[fd] += chunk[: max(self._room, 0)]
        self._room -= len(chunk)
        return bool(chunk)

    def _started_process(self) -> bool:
        return self._referee is not None and self._referee.processes_started > 0

    def _resident_bytes(self) -> int:
        """Catches what the kernel's limit does not count: shared mappings, and several processes."""
        tree = processes.descendants() if self._started_process() else [processes.inspect(self._pid)]
        return sum(process.resident_bytes for process in tree if process)

    def _is_late(self, elapsed: float) -> bool:
        timeout: float | None = self._request["timeout"]
        if timeout is None or elapsed < timeout:
            return False
        waited = processes.seconds_kept_waiting(self._pid)
        return elapsed >= min(timeout + waited, timeout * _MOST_PATIENCE)
