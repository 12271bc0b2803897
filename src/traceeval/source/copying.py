"""A source's files as a whole: the private copy that its tests run in, and their digest."""

import hashlib
import shutil
from pathlib import Path

from traceeval.source.records import Source


def copy_source(source: Source, folder: Path) -> None:
    """Copies the files with their right to be executed. The copies can be written to."""
    for parent in {path.rpartition("/")[0] for path in source.paths}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
    for path in source.paths:
        shutil.copyfile(source.root / path, folder / path)
        if (source.root / path).stat().st_mode & 0o100:
            (folder / path).chmod(0o755)


def source_digest(source: Source) -> str:
    """Hashes the paths and contents of all a source's files, so that any change to them shows."""
    digest = hashlib.sha256()
    for path in source.paths:
        digest.update(f"{path!a}".encode() + hashlib.sha256(source.read(path)).digest())
    return digest.hexdigest()
