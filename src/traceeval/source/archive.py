"""Unpacks tar and zip archives that may be hostile: only plain files, and only inside the folder."""

import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

from traceeval.errors import InputError
from traceeval.program import is_inside
from traceeval.source.limits import Tally, check_archive_size

_Member = tuple[str, int, Callable[[], IO[bytes] | None] | None]
"""A name, a size, and how to open it. Folders, links and devices cannot be opened."""
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError)
_CLASH = (IsADirectoryError, NotADirectoryError, FileExistsError)


def unpack(archive: Path, folder: Path, *, name: str, strip_top: bool = False) -> None:
    """Unpacks the plain files of an archive into a folder.

    Links and devices are skipped, and a path that leaves the folder refuses the whole archive.

    `name` stands for the archive in errors. `strip_top` drops the first folder of every path.
    """
    check_archive_size(name, archive.stat().st_size)
    tally = Tally(name)
    with archive.open("rb") as stream:
        is_zip = stream.read(2) == b"PK"
    try:
        for raw, size, opener in _zip_members(archive) if is_zip else _tar_members(archive):
            path = "/".join(part for part in raw.replace("\\", "/").split("/") if part not in ("", "."))
            tally.add(path, size)
            if opener is None:
                continue
            if raw.startswith(("/", "\\")) or not is_inside(path):
                raise InputError(f"{name} has a member outside its own folder, {raw!r}; do not use it.")
            if strip_top:
                path = path.partition("/")[2]
            if path and (content := opener()):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                with content, (folder / path).open("wb") as target:
                    shutil.copyfileobj(content, target)
    except (*_DAMAGE, *_CLASH) as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise InputError(f"{name} is not a whole tar or zip archive ({cause}); fetch it again.") from None


def _tar_members(archive: Path) -> Iterator[_Member]:
    with tarfile.open(archive) as tar:
        for member in tar:
            yield member.name, member.size, partial(tar.extractfile, member) if member.isreg() else None


def _zip_members(archive: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(archive) as bundle:
        for member in bundle.infolist():
            plain = not member.is_dir() and stat.S_IFMT(member.external_attr >> 16) in (0, stat.S_IFREG)
            yield member.filename, member.file_size, partial(bundle.open, member) if plain else None
