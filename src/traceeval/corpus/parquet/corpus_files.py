"""The files of a corpus that belong to no instance.

They ride in the instances' rows, so whatever keeps every row keeps them too. They go in pieces, since
a model's stored replies can be larger than memory.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from traceeval.corpus.layout import DAMAGED, LICENCES, SPLITS, STATE
from traceeval.corpus.parquet.columns import Row
from traceeval.program import is_inside
from traceeval.source.folder import is_clutter

PIECE_BYTES = 1 << 20
_UNPUBLISHED = (f"{STATE}/work/", f"{DAMAGED}/")


def is_plain(path: str) -> bool:
    """Whether it stays in its folder, and is nothing that a tool such as git would act on."""
    return is_inside(path) and not any(map(is_clutter, path.split("/")))


def is_notice(path: str) -> bool:
    """Says whether a path in a corpus is that of a source's licence file."""
    return is_plain(path) and path.startswith(f"{LICENCES}/")


def is_corpus_file(path: str) -> bool:
    """Says whether a path is one of the corpus's own files that travel with a dataset."""
    is_state = path.startswith(f"{STATE}/") and not path.startswith(_UNPUBLISHED) and is_plain(path)
    return is_state or is_notice(path) or path == SPLITS


def list_corpus_files(root: Path) -> list[str]:
    """Lists the files to publish besides the instances: the splits, the licences and the stored state."""
    found = [root / SPLITS]
    for top in (LICENCES, STATE):
        found += (Path(folder, name) for folder, _, names in os.walk(root / top) for name in names)
    paths = (path.relative_to(root).as_posix() for path in found)
    return sorted(path for path in paths if is_corpus_file(path) and is_own_file(root, path))


def is_own_file(root: Path, path: str) -> bool:
    """Says whether a file really lies in the corpus. A link must not get someone's other files published."""
    return (root / path).is_file() and (root / path).resolve().is_relative_to(root.resolve())


def count_pieces(root: Path, paths: Iterable[str]) -> int:
    """Counts the pieces that `pieces` will yield for these files, without reading them."""
    return sum(map(_pieces_in, (root / path for path in paths)))


def pieces(root: Path, paths: Iterable[str]) -> Iterator[Row]:
    """Reads files in numbered pieces, each with its file's path and digest."""
    for path in paths:
        digest = _digest(root / path)
        with (root / path).open("rb") as stream:
            for number in range(_pieces_in(root / path)):
                yield {"path": path, "sha256": digest, "number": number, "raw": stream.read(PIECE_BYTES)}


class Pieces:
    """Collects pieces in any order, in a folder, and then joins them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[tuple[str, str], dict[int, Path]] = {}
        self._count = 0

    def add(self, piece: Row) -> None:
        self._count += 1
        place = self._folder / str(self._count)
        place.write_bytes(piece["raw"])
        self._files.setdefault((piece["path"], piece["sha256"]), {})[int(piece["number"])] = place

    def join(self, root: Path) -> str | None:
        """The path of the first file that does not come out as it went in, if any."""
        for (path, digest), places in self._files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            with (root / path).open("wb") as stream:
                stream.writelines(places[number].read_bytes() for number in sorted(places))
            if _digest(root / path) != digest:
                return path
        return None


def _pieces_in(path: Path) -> int:
    return path.stat().st_size // PIECE_BYTES + 1


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
