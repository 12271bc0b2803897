"""Watches what an isolated test touches besides code: data files and other processes."""

import os
import sys
from collections.abc import Container, Iterator
from os import fsdecode
from os.path import realpath
from types import FrameType
from typing import Any

from ..ending import has_had_children

_STARTS_PROCESS = frozenset(
    ("subprocess.Popen", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "os.system", "os.exec")
)
_CHANGES_FILE = frozenset(
    ("os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.symlink", "os.truncate", "os.chmod")
)
_WATCHED = _STARTS_PROCESS | _CHANGES_FILE | {"open", "sqlite3.connect"}
_READERS_OF_CODE = ("<frozen ", "/linecache.py", "/_pytest/", "/importlib/metadata/")
_frame_at = sys._getframe


class Surroundings:
    """An audit hook slows some code down, so there is none in a run of the whole suite."""

    def __init__(self, root: str, home: str, code: Container[str]) -> None:
        self.loading_reads: set[tuple[str, str, int]] = set()
        self.has_written = False
        """Whether the copy of the project, or the home folder, may no longer be as it was."""
        self._root, self._home, self._code = root + os.sep, home + os.sep, code
        self._reads: set[str] = set()
        self._started_a_process = False
        self._is_testing = False
        sys.addaudithook(self._audit)

    def start_test(self) -> None:
        self._is_testing, self.has_written = True, False
        self._had_children = has_had_children()

    def end_test(self) -> dict[str, Any]:
        """What it touched, as fields of an event."""
        self._is_testing = False
        self._started_a_process |= has_had_children() and not self._had_children
        self.has_written |= self._started_a_process
        return {"reads": sorted(self._reads), "influences": ["subprocess"] if self._started_a_process else []}

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _WATCHED:
            return
        if event in _STARTS_PROCESS:
            self._started_a_process |= self._is_testing
            return
        # A move changes two places.
        for place in arguments[: 2 if event in ("os.rename", "os.symlink") else 1]:
            if isinstance(place, str | bytes) or hasattr(place, "_raw_paths") or hasattr(place, "_parts"):
                writes = event in _CHANGES_FILE or (
                    event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
                )
                self._touch(fsdecode(place), bool(writes))

    def _touch(self, place: str, writes: bool) -> None:
        if "\0" in place:
            return
        path = realpath(place)
        self.has_written |= writes and path.startswith((self._root, self._home))
        if writes or not path.startswith(self._root):
            return
        relative, is_ours = path.removeprefix(self._root), False
        for frame in _frames():
            filename = frame.f_code.co_filename
            if (
                not is_ours
                and path.endswith(".py")
                and any(reader in filename for reader in _READERS_OF_CODE)
            ):
                return
            is_ours = is_ours or filename in self._code
            if filename in self._code and frame.f_code.co_name == "<module>" and not self._is_testing:
                self.loading_reads.add((relative, filename.removeprefix(self._root), frame.f_lineno))
                return
        if self._is_testing:
            self._reads.add(relative)


def _frames() -> Iterator[FrameType]:
    frame: FrameType | None = _frame_at(1)
    while frame is not None:
        yield frame
        frame = frame.f_back
