"""Writes a file whole or not at all, by writing a draft that then takes its place."""

import contextlib
import errno
import glob
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from traceeval.common.textfiles import StrPath

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def write_whole(path: Path, data: bytes) -> None:
    """Replaces a file's content in one step, so that nobody ever sees it half written."""
    with writing_whole(path) as stream:
        stream.write(data)


@contextlib.contextmanager
def writing_whole(path: Path) -> Iterator[BinaryIO]:
    """Replaces a file if the block ends well. Readers, and a kill at any moment, see the old or the new."""
    draft = draft_of(path)
    with naming(path, draft):
        try:
            with draft.open("xb") as stream, holding(draft):
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@contextlib.contextmanager
def naming(path: StrPath, draft: Path | None = None) -> Iterator[None]:
    """Makes a failure to write name the file that the user knows, and not its draft, or no file at all."""
    try:
        yield
    except OSError as error:
        if error.filename is None and error.errno in NO_ROOM:
            error.filename = os.fspath(path)
        elif draft and isinstance(error.filename, str) and Path(error.filename).is_relative_to(draft):
            error.filename = os.fspath(Path(path, Path(error.filename).relative_to(draft)))
        raise


@contextlib.contextmanager
def holding(draft: Path) -> Iterator[bool]:
    """Marks a draft as in use for as long as this process lives. Yields whether nobody else was using it."""
    with contextlib.ExitStack() as stack:
        is_ours = False
        if sys.platform != "win32":
            import fcntl

            with contextlib.suppress(OSError):
                descriptor = os.open(draft, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                is_ours = True
        yield is_ours


def draft_of(path: Path) -> Path:
    """A name to write under until `path` is whole. Drafts of it that a kill left behind are removed."""
    for earlier in path.parent.glob(f".{glob.escape(path.name)}.*.draft"):
        with holding(earlier) as is_abandoned, contextlib.suppress(OSError):
            if is_abandoned:
                shutil.rmtree(earlier) if earlier.is_dir() else earlier.unlink()
    return path.with_name(f".{path.name}.{os.urandom(4).hex()}.draft")
