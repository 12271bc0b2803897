"""Lists and reads a folder without leaving it."""

import os
from collections.abc import Iterator
from pathlib import Path

from traceeval.common.textfiles import StrPath, read_bytes
from traceeval.errors import InputError
from traceeval.program import LABEL_FILES, Program, is_inside
from traceeval.source.limits import Tally

_CLUTTER = frozenset(
    {".DS_Store", "__MACOSX", ".ipynb_checkpoints", "Thumbs.db", "desktop.ini", "__pycache__"}
    | {".git", ".hg", ".svn", ".tox", ".nox", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
)


def is_clutter(name: str) -> bool:
    """Says whether a file or folder is of the kind that tools and file managers leave behind."""
    return name in _CLUTTER or name.startswith("._")


def existing_folder(path: StrPath) -> Path:
    """Returns the path with `~` expanded. Raises `InputError` unless it is a folder."""
    return Path(_existing(path))


def _existing(path: StrPath) -> str:
    folder = os.path.expanduser(path) or "."
    if not os.path.isdir(folder):
        cause = "is a file; give its folder" if os.path.exists(folder) else "does not exist; check the path"
        raise InputError(f"{path} {cause}.")
    return folder


def list_source(folder: Path) -> tuple[str, ...]:
    """The files of a library, without installed packages or corpora that were built inside it."""
    paths = _walk(str(folder), "", Tally(str(folder)), is_library=True)
    return tuple(sorted(path for path in paths if not path.endswith("/")))


def read_program(path: StrPath) -> Program:
    """Everything in a program's folder but its labels, virtual environments and clutter."""
    folder = _existing(path)
    try:
        paths = list(_walk(folder, "", Tally(folder), is_library=False))
        files = {
            path: read_bytes(f"{folder}/{path}")
            for path in paths
            if not path.endswith("/") and path not in LABEL_FILES
        }
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read ({error.strerror}); check its rights.") from None
    return Program(files, tuple(sorted(path[:-1] for path in paths if path.endswith("/"))))


def _walk(root: str, prefix: str, tally: Tally, *, is_library: bool) -> Iterator[str]:
    """Relative paths. An empty folder's ends with a slash."""
    with os.scandir(f"{root}/{prefix}") as listing:
        entries = {entry.name: entry for entry in listing}
    if prefix and ("pyvenv.cfg" in entries or "conda-meta" in entries):
        return
    if prefix and is_library and (".traceeval" in entries or LABEL_FILES.issubset(entries)):
        return
    if prefix and not entries:
        yield prefix
    for name, entry in entries.items():
        path = prefix + name
        if is_clutter(name) or not is_inside(path) or (is_library and name == "node_modules"):
            continue
        if entry.is_dir(follow_symlinks=False):
            tally.add(path, 0)
            yield from _walk(root, path + "/", tally, is_library=is_library)
        elif entry.is_file(follow_symlinks=False) or (entry.is_symlink() and _links_inside(Path(root), path)):
            tally.add(path, entry.stat().st_size)
            yield path


def _links_inside(root: Path, path: str) -> bool:
    target = Path(os.path.realpath(root / path))
    return target.is_relative_to(root.resolve()) and target.is_file() and target.name not in LABEL_FILES
