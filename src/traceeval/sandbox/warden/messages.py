"""Passes messages between traceeval and a warden, which may run on another version of Python."""

import marshal
import os
from typing import Any

STOP = "stop"
"""Ends the running job, which is then reported as late."""
GO = "go"
"""Starts the clock of a job that was started ahead of its program."""
_MARSHAL_VERSION = 4


def encode(message: Any) -> bytes:
    """Serializes plain data in a version of `marshal` that both sides can read."""
    return marshal.dumps(message, _MARSHAL_VERSION)


def send(fd: int, message: Any) -> None:
    """Writes one message to a descriptor, with its length in front."""
    body = encode(message)
    rest = memoryview(len(body).to_bytes(8, "big") + body)
    while rest:
        rest = rest[os.write(fd, rest) :]


def receive(fd: int) -> Any:
    """Waits for one message and returns it. Raises `EOFError` when the other side has gone."""
    return marshal.loads(_read(fd, int.from_bytes(_read(fd, 8), "big")))


def _read(fd: int, size: int) -> bytes:
    chunks = []
    while size:
        try:
            chunk = os.read(fd, size)
        except ConnectionError:
            chunk = b""
        if not chunk:
            raise EOFError
        chunks.append(chunk)
        size -= len(chunk)
    return b"".join(chunks)
