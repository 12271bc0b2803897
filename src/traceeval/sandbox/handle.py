"""Starts a warden, the process that supervises programs, and exchanges messages with it."""

import contextlib
import os
import resource
import secrets
import select
import socket
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from traceeval.sandbox.warden import messages, processes

WARDEN_FOLDER = Path(__file__).resolve().parent / "warden"
BOOT = ("-S", "-s", "-P", str(WARDEN_FOLDER / "boot.py"))
_WATCH_MILLISECONDS = 100


class WardenDiedError(Exception):
    """Reports that a warden process ended without replying."""


class WardenHandle:
    """Owns one warden process: starts it, sends it jobs, receives its replies and ends it."""

    def __init__(
        self, python: str, module: Path | None, env: Mapping[str, str], root: Path, line: int | None = None
    ) -> None:
        """`line` is a descriptor that becomes the standard input and output of its one program."""
        self._control, theirs = socket.socketpair()
        self._control.setblocking(True)
        passed = [theirs.fileno()] if line is None else [theirs.fileno(), line]
        # An otherwise unused limit that every descendant inherits, to find them if the warden dies.
        self._mark = 2**60 + secrets.randbits(56)
        self._constants = {"line": line, "last_fd": max(passed), "mark": self._mark}
        with theirs:
            self._process = subprocess.Popen(
                [python, *BOOT, "serve", str(theirs.fileno()), str(root), *([str(module)] if module else [])],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=passed,
                env=env,
                cwd="/",
                # Its own session, so that it outlives a kill of our group and can clean up.
                start_new_session=True,
            )

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def send(self, request: dict[str, Any]) -> None:
        with contextlib.suppress(ConnectionError):  # `receive` reports it.
            messages.send(self._control.fileno(), request | self._constants)

    def tell(self, message: str) -> None:
        """Sends `STOP` or `GO` for the running job. The warden ignores it if that has ended."""
        with contextlib.suppress(ConnectionError):
            messages.send(self._control.fileno(), message)

    def has_ended_job(self) -> bool:
        """Says whether `receive` would return or raise at once."""
        poller = select.poll()
        poller.register(self._control, select.POLLIN)
        return bool(poller.poll(0))

    def stop_when(self, watch: Callable[[], bool]) -> None:
        """Calls `watch` until the job has ended, and stops the job if it returns True."""
        poller = select.poll()
        poller.register(self._control, select.POLLIN)
        while not poller.poll(_WATCH_MILLISECONDS):
            if watch():
                self.tell(messages.STOP)
                return

    def receive(self) -> dict[str, Any]:
        try:
            reply: dict[str, Any] = messages.receive(self._control.fileno())
        except EOFError:
            status = self._process.wait()
            self._end_strays()
            said = self._process.communicate()[0].decode(errors="replace").strip()
            raise WardenDiedError(f"Its supervisor ended with status {status}. {said}".strip()) from None
        return reply

    def close(self) -> None:
        """Ends the warden and whatever it is running."""
        with contextlib.suppress(OSError):
            messages.send(self._control.fileno(), None)
        self._control.close()
        if self._process.wait() != 0:
            self._end_strays()
        assert self._process.stdout is not None
        self._process.stdout.close()

    def _end_strays(self) -> None:
        while strays := [pid for pid in processes.all_pids() if self._bears_mark(pid)]:
            for pid in strays:
                processes.kill(pid)

    def _bears_mark(self, pid: int) -> bool:
        if sys.platform != "linux":
            return False
        try:
            marked = resource.prlimit(pid, resource.RLIMIT_RTTIME)[1] == self._mark
            return marked and bool(os.readlink(f"/proc/{pid}/exe"))  # A zombie has none.
        except OSError:
            return False
