"""Keeps what takes long to make, such as an environment, in folders that are named by their content."""

import hashlib
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import filelock

from traceeval.backend import InputError, TraceEvalError, user_cache
from traceeval.backend.support import json_bytes, read_stored, write_whole

_FORMAT = 1


def cache_root() -> Path:
    """Returns the Python backend's cache folder, and makes it if it is missing."""
    root = user_cache("python")
    try:
        root.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TraceEvalError(
            f"{root} cannot be made ({error.strerror}); set XDG_CACHE_HOME to another folder."
        ) from None
    return root.resolve()


def folder_for(kind: str, key: object) -> Path:
    """Returns the cache folder for a key, which must be JSON data. The folder may not exist yet."""
    return cache_root() / kind / hashlib.sha256(json.dumps([_FORMAT, key]).encode()).hexdigest()[:20]


def cached(
    kind: str,
    key: object,
    make: Callable[[Path], dict[str, Any]],
    is_current: Callable[[dict[str, Any]], bool] = lambda _: True,
) -> tuple[Path, dict[str, Any]]:
    """Returns the cache folder for a key and the facts that `make` gave, calling `make` to fill it if needed.

    The facts are written last, so a folder that a kill left half made is made again. A second process waits.
    """
    folder = folder_for(kind, key)
    folder.parent.mkdir(exist_ok=True)
    with filelock.FileLock(folder.with_suffix(".lock")):
        try:
            facts = read_stored(folder / "made.json", _FORMAT)
        except InputError:
            facts = None
        if facts is None or not is_current(facts):
            (folder / "made.json").unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(exist_ok=True)
            facts = {"format": _FORMAT, **make(folder)}
            write_whole(folder / "made.json", json_bytes(facts))
    return folder, facts
