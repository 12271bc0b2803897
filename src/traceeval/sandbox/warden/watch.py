"""Watches one running program until it ends or oversteps a limit."""

import contextlib
import os
import select
import signal
import time
from typing import Any

from . import messages, processes
from .referee import Referee

_TICK = 0.05
_MOST_WATCHING = 0.02
"""The share of its time that the warden may spend on measuring a suite or an installer."""
_MOST_PATIENCE = 4
"""On a busy machine the timeout stretches by the time spent waiting for a core, up to this factor."""


class AbandonedError(Exception):
    """Stops the watch because traceeval has gone, or the warden was told to end."""


class DismissedError(Exception):
    """Stops the watch because traceeval closed the warden while a job was running."""


class Watch:
    """Supervises one running job: collects its output, enforces its limits and reports how it ended."""

    def __init__(
        self, pid: int, request: dict[str, Any], outputs: tuple[int, int], referee: Referee | None
    ) -> None:
        self._pid = pid
        self._request = request
        self._referee = referee
        self._captured = {fd: bytearray() for fd in outputs}
        self._room: int = request["output_bytes"]
        self._tail = max(self._room // 2, 1)
        self._is_program = request["access"] == "program"
        self._proc = f"/proc/{pid}/root/proc" if request["scratch"] else "/proc"
        self._remark = b""
        self._status: int | None = None
        self._started = time.monotonic()
        self._waits: bool = request["waits"]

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
        if not self._is_program:
            stdout, stderr = stdout[-self._tail :], (stderr + self._remark)[-self._tail :]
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
                    if (message := messages.receive(control)) == messages.STOP:
                        return "timeout"
                    if message != messages.GO:
                        raise DismissedError
                    self._started, self._waits = time.monotonic(), False
                elif fd == wakeup:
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
                if os.getppid() != parent:
                    raise AbandonedError
                before = time.process_time()
                if overstepped := self._overstepped(now - self._started):
                    return overstepped
                pause = 0 if self._is_program else (time.process_time() - before) / _MOST_WATCHING
                next_check = now + min(max(_TICK, pause), 1)
        return None

    def _reap(self) -> None:
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._pid:
                    self._status = ended[1]

    def _capture(self, fd: int) -> bool:
        chunk = os.read(fd, 1 << 16)
        if self._is_program:
            self._captured[fd] += chunk[: max(self._room, 0)]
            self._room -= len(chunk)
        else:
            self._captured[fd] += chunk
            del self._captured[fd][: -self._tail]
        return bool(chunk)

    def _started_process(self) -> bool:
        return self._referee is not None and self._referee.processes_started > 0

    def _processes(self) -> list[processes.Process]:
        if self._request["scratch"]:
            return processes.in_namespace(self._proc)
        if self._started_process() or not self._is_program:
            return processes.descendants()
        return list(filter(None, [processes.inspect(self._pid)]))

    def _overstepped(self, elapsed: float) -> str | None:
        tree = self._processes()
        # A program's referee refuses it a process too many. Other jobs start theirs without asking.
        if not self._is_program and len(tree) > (most := self._request["processes"]):
            self._remark = b"\nIt was stopped, because it had more than %d processes at once.\n" % most
            return "crash"
        if self._is_too_large(tree):
            return "out_of_memory"
        return "timeout" if self._is_late(elapsed, tree) else None

    def _is_too_large(self, tree: list[processes.Process]) -> bool:
        """Catches what the kernel's limit does not count: shared mappings, and several processes."""
        most: int = self._request["memory_bytes"]
        if sum(process.resident_bytes for process in tree) <= most:
            return False
        return len(tree) == 1 or sum(processes.proportional_bytes(one, self._proc) for one in tree) > most

    def _is_late(self, elapsed: float, tree: list[processes.Process]) -> bool:
        timeout: float | None = self._request["timeout"]
        if timeout is None or self._waits or elapsed < timeout:
            return False
        pids = [self._pid] if self._is_program else [process.pid for process in tree]
        waited = max((processes.seconds_kept_waiting(pid, self._proc) for pid in pids), default=0)
        return elapsed >= min(timeout + waited, timeout * _MOST_PATIENCE)
