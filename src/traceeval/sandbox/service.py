"""Talks to a confined helper process, such as a compiler, that stays warm between requests."""

import socket
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from traceeval.sandbox.handle import WardenHandle


class ServiceError(Exception):
    """The helper died or took too long. The next request starts a new one."""

    def __init__(self, message: str, *, timed_out: bool = False) -> None:
        super().__init__(message)
        self.timed_out = timed_out


class Service:
    """A running helper that answers each line on its standard input with one line on its standard output."""

    def __init__(self, start: Callable[[int], "WardenHandle"]) -> None:
        self._line, theirs = socket.socketpair()
        with theirs:
            theirs.setblocking(True)
            self.warden = start(theirs.fileno())
        self._replies = self._line.makefile("rb")

    def ask(self, request: bytes, timeout: float) -> bytes | None:
        """Sends one request and returns the reply, or None if the helper has ended."""
        self._line.settimeout(timeout)
        try:
            self._line.sendall(request + b"\n")
            reply = self._replies.readline()
        except TimeoutError:
            raise ServiceError(f"It gave no answer in {timeout:g} s.", timed_out=True) from None
        except ConnectionError:
            return None
        return reply[:-1] if reply.endswith(b"\n") else None

    def close(self) -> None:
        self.warden.close()
        self._replies.close()
        self._line.close()
