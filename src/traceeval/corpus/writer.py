"""Changes a corpus: one writer at a time, and everything appears whole or not at all."""

import contextlib
import hashlib
import itertools
import os
import shutil
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock

from traceeval.common.textfiles import StrPath
from traceeval.common.textfiles.json_text import json_bytes
from traceeval.common.textfiles.versions import read_stored
from traceeval.common.textfiles.whole import naming
from traceeval.corpus.corpus import FORMAT, check_marker
from traceeval.corpus.ids import slug as slug
from traceeval.corpus.layout import DAMAGED, LICENCES, MARKER, STATE, is_unpacked, keep_line_ends
from traceeval.corpus.record import hash_files
from traceeval.errors import InputError, TraceEvalError


def short_hash(*parts: object) -> str:
    """Hashes the `repr` of some values to 16 hex digits, for use in keys and file names."""
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:16]


@contextlib.contextmanager
def writing(path: StrPath) -> Iterator["Writer"]:
    """Opens a corpus for changes, making it if needed, and holds its lock until the block ends."""
    root = Path(path).expanduser()
    if root.exists() and not root.is_dir():
        raise InputError(f"{root} is a file; give a folder for the corpus.")
    if is_unpacked(root):
        raise InputError("A zipped corpus cannot be changed; unpack it, and give the folder.")
    check_marker(root)
    (root / STATE).mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(root / STATE / "lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise TraceEvalError(
            f"Another traceeval is writing to {root}; wait for it to finish, then run this again."
        ) from None
    writer = Writer(root)
    try:
        if not (root / MARKER).exists():
            writer.replace_file(MARKER, json_bytes({"format": FORMAT}))
        keep_line_ends(root)
        yield writer
    finally:
        writer.tidy()
        lock.release()


class Writer:
    """Adds and replaces a corpus's files so that each appears whole or not at all. Get one from `writing`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.work = root / STATE / "work"
        """For unfinished work. A finished corpus has no such folder."""
        self._draft = self.work / "draft"
        self._drafting = threading.Lock()

    def add_folder(self, relative: str, files: Mapping[str, bytes]) -> None:
        """Adds a folder with all its files at once. It must not exist yet."""
        with self._drafting, naming(self.root / relative, self._draft):
            self._stage(files)
            self._draft.rename(self._with_parents(relative))

    def replace_file(self, relative: str, content: bytes) -> None:
        with self._drafting, naming(self.root / relative, self._draft / "file"):
            self._stage({"file": content})
            (self._draft / "file").replace(self._with_parents(relative))

    def set_aside(self, relative: str) -> Path:
        """Takes a damaged file or folder out of use without destroying it. Returns where it now is."""
        places = (f"{DAMAGED}/{number}/{relative}" for number in itertools.count(1))
        free = next(place for place in places if not (self.root / place).exists())
        return (self.root / relative).rename(self._with_parents(free))

    def add_notices(self, source_name: str, notices: Mapping[str, bytes]) -> tuple[str, ...]:
        """Stores a source's licence files, unless they are there, and returns their paths in the corpus."""
        folder = f"{LICENCES}/{slug(source_name)}_{hash_files(notices)[:8]}"
        if notices and not (self.root / folder).exists():
            self.add_folder(folder, notices)
        return tuple(f"{folder}/{path}" for path in notices)

    def write_state(self, name: str, fields: Mapping[str, Any]) -> None:
        self.replace_file(f"{STATE}/{name}", json_bytes({"format": FORMAT, **fields}))

    def tidy(self) -> None:
        shutil.rmtree(self._draft, ignore_errors=True)
        with contextlib.suppress(OSError):
            self.work.rmdir()

    def _with_parents(self, relative: str) -> Path:
        target = self.root / relative
        target.parent.mkdir(parents=True, exist_ok=True)
        return target

    def _stage(self, files: Mapping[str, bytes]) -> None:
        shutil.rmtree(self._draft, ignore_errors=True)
        for path, content in files.items():
            (self._draft / path).parent.mkdir(parents=True, exist_ok=True)
            with (self._draft / path).open("wb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())


def read_state(root: Path, name: str) -> dict[str, Any] | None:
    """Reads a file that `Writer.write_state` stored, or returns None if there is none."""
    path = root / STATE / name
    if not path.exists():
        return None
    return read_stored(path, FORMAT)
