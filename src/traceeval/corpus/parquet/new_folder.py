"""Makes a folder whole or not at all, and never in place of someone's files."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from traceeval.common.textfiles.whole import draft_of, holding, naming
from traceeval.errors import InputError


@contextlib.contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yields a draft, which takes the place of `path` if the block ends well."""
    target = path.resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{path} is already there; name a new folder, or remove that one first.")
    if target == Path.cwd() or target.is_mount():
        raise InputError(f"{path} cannot be replaced by the finished folder; name a new folder inside it.")
    draft = draft_of(target)
    with naming(path, draft):
        draft.mkdir(parents=True)
        try:
            with holding(draft):
                yield draft
            draft.rename(target)  # Fails if anything has been put there since.
        finally:
            shutil.rmtree(draft, ignore_errors=True)
