"""Tells whether any file in some folders has changed, without reading them all."""

import hashlib
import os
import time
from collections.abc import Iterable

from traceeval.common.textfiles import StrPath, read_bytes
from traceeval.source.folder import is_clutter

_COARSEST_CLOCK = 2 * 10**9
"""The longest that a file system takes to give a file a new time, in nanoseconds."""


def settled_before() -> int:
    """A time such that any file that is older will get a new time when it is next written."""
    return time.time_ns() - _COARSEST_CLOCK


def state_of(folders: Iterable[StrPath], settled: int) -> str:
    """Hashes the paths, sizes and times of the files in these folders, as git's index does.

    The times include that of the last change to the inode, which no program can set back. A file that is
    not older than `settled` could change and keep its times, so its content is hashed too.
    """
    digest = hashlib.sha256()
    for folder in folders:
        waiting, lines = [os.fspath(folder)], []
        while waiting:
            lines.append(place := waiting.pop())
            try:
                with os.scandir(place) as listing:
                    for entry in listing:
                        if is_clutter(entry.name):
                            continue
                        if entry.is_dir(follow_symlinks=False):
                            waiting.append(entry.path)
                        else:
                            lines.append(_file_state(entry, settled))
            except OSError as error:  # Whatever reads it next reports the damage.
                lines.append(str(error))
        digest.update("\0".join([*sorted(lines), ""]).encode(errors="backslashreplace"))
    return digest.hexdigest()


def _file_state(entry: os.DirEntry[str], settled: int) -> str:
    if not entry.is_file():
        return entry.path
    found = entry.stat()
    state = f"{entry.path} {found.st_ino} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"
    if found.st_mtime_ns < settled and found.st_ctime_ns < settled:
        return state
    return f"{state} {hashlib.sha256(read_bytes(entry.path)).hexdigest()}"
