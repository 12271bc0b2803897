"""Writes the report by which the graph leaves the program's process, in the format of the core's reader.

It is a mapped file, so each record is safe once written, whatever the program then does to its
descriptors and however it exits. The shim cannot import the core, so the records' letters are repeated here.
"""

import mmap
import os
from typing import Protocol

FILE_NAME = "report"
COMPILED_FILE = "compiled"
"""With a number: what a scouting run leaves of one source file, for the next."""

OPENED = "o"
FILE = "f"
"""The path of the nodes that follow."""
NODE = "n"
EDGE = "e"
"""Two numbers, counted along the `NODE` records."""
WHOLE = "w"
"""The engine vouches that it misses nothing."""
LOST = "l"
"""It takes that back, and says why."""
SYNTAX_ERROR = "s"
OUT_OF_MEMORY = "m"
STARTED_PROCESS = "p"
READ_THE_CLOCK = "c"
CALLS = "k"
"""How many bodies started."""

FULL = b"!"
"""Replaces the first byte when a record did not fit."""

_EDGE_BYTES = 16
_SPARE_BYTES = 4096
_MOST_BYTES = 64 << 20


def _record(kind: str, text: str) -> bytes:
    return (kind + text.replace("\0", " ") + "\0").encode("utf-8", "surrogatepass")


def mapped_file(path: str, size: int) -> mmap.mmap:
    """A new file of zeros, as memory. It holds no descriptor, so it must be kept until the process ends."""
    fd = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
    os.ftruncate(fd, size)
    # The map keeps a copy of the descriptor, which would shift the numbers that the program gets.
    copy = os.dup(fd)
    os.close(copy)
    memory = mmap.mmap(fd, size)
    os.close(copy)
    os.close(fd)
    return memory


class Witness(Protocol):
    """Whoever an engine tells what it sees. Nodes are known by their numbers."""

    def edge(self, caller: int, callee: int) -> None: ...

    def entry(self, node: int) -> None:
        """A body started with no node beneath it."""

    def note(self, kind: str, text: str = "") -> None: ...


class Report:
    """Writes a run's nodes, edges and notes to the mapped file, from inside the program's process."""

    def __init__(self, path: str, nodes: dict[str, str], file_limit: int) -> None:
        """`nodes` gives each one's file."""
        records, latest = [_record(OPENED, "")], None
        for node, file in nodes.items():
            if file != latest:
                records.append(_record(FILE, latest := file))
            records.append(_record(NODE, node))
        head = b"".join(records)
        size = min(len(head) + _EDGE_BYTES * len(nodes) ** 2 + _SPARE_BYTES, file_limit, _MOST_BYTES)
        self._attached = True
        self._map = mapped_file(path, size)
        self._write(head)

    def note(self, kind: str, text: str = "") -> None:
        self._write(_record(kind, text[:1000]))

    def edge(self, caller: int, callee: int) -> None:
        self._write(b"e%d %d\0" % (caller, callee))

    def entry(self, node: int) -> None:
        """Ignores a node that starts with no caller, since that is no part of a program's graph."""

    def detach(self) -> None:
        """Stops reporting. A forked child does this, since its calls are no part of the graph."""
        self._attached = False

    def _write(self, record: bytes) -> None:
        if self._attached:
            try:
                self._map.write(record)
            except ValueError:
                self._map[:1] = FULL
