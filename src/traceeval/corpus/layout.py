"""Where things are in a corpus: in ours, and in the paper's release."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import attrs

from traceeval.common.languages import canonical_language
from traceeval.common.textfiles.whole import write_whole
from traceeval.common.user_cache import user_cache
from traceeval.errors import InputError
from traceeval.source.archive import unpack
from traceeval.source.folder import is_clutter

STATE = ".traceeval"
MARKER = f"{STATE}/corpus.json"
DAMAGED = f"{STATE}/damaged"
VARIANTS = "_variants"
LICENCES = "_licences"
SPLITS = "splits.json"
USUAL_VARIANT_KINDS = ("renamed", "twin")
"""Those that `vary` makes unless it is told otherwise."""
VARIANT_KINDS = (*USUAL_VARIANT_KINDS, "longer")
VARIANT_MARK = "--"
"""A variant's id is its original's, this mark, and its kind, with the rung of a longer run."""

_GIT_ATTRIBUTES = b"# Content hashes cover line ends, so git must not convert them.\n* -text\n"
_RELEASE_SPLITS = "traceeval_split"


@attrs.frozen
class Layout:
    """The folders of one corpus: its root, and where each language's instances are."""

    root: Path
    languages: dict[str, Path]
    release_splits: Path | None = None
    """The folder of the release's split files."""


def variant_id(original: str, kind: str, rung: int | None = None) -> str:
    """The name of a variant's folder."""
    return f"{original}{VARIANT_MARK}{kind}" + ("" if rung is None else f"-{rung}")


def variant_kind(id: str) -> str:
    """The kind that a variant's id names."""
    return id.rpartition(VARIANT_MARK)[2].partition("-")[0]


def locate(path: Path) -> Layout:
    """Finds the corpus at a path: ours, one language's folder, or the paper's release, zipped or not."""
    if not path.exists():
        raise InputError(f"The corpus {path} does not exist; check the path, or make one with `build`.")
    top = _unpacked(path) if path.is_file() else path
    for root in (top / "benchmark", top / "data" / "benchmark", top):
        if (root / STATE).is_dir() or _language_folders(root):
            # The release's split may lie beside a corpus that `build` made, and says nothing of it.
            is_ours = root.name != "benchmark" and (root / STATE / "sources").is_dir()
            return Layout(root, _language_folders(root), None if is_ours else _release_splits(path, top))
    if _holds_instances(top):
        return Layout(top.parent, {canonical_language(top.resolve().name): top}, _release_splits(top.parent))
    for archive in (top / "traceeval.zip", top / "data" / "traceeval.zip"):
        if archive.is_file():
            return locate(archive)
    if any(top.glob("data/*.parquet")):
        raise InputError(f"{path} is a Parquet dataset; make it a corpus with `traceeval from-parquet`.")
    raise InputError(f"{path} is not a corpus; it should hold <language>/<id>/callgraph.json.")


def keep_line_ends(root: Path) -> None:
    """Tells git to leave a corpus's line ends alone, unless its owner has rules of their own there."""
    if not (path := root / ".gitattributes").exists():
        write_whole(path, _GIT_ATTRIBUTES)


def is_unpacked(root: Path) -> bool:
    """Whether a corpus is the cache's copy of an archive, where a change would be lost."""
    return root.resolve().is_relative_to(user_cache("corpora").resolve())


def subfolders(folder: Path) -> Iterator[str]:
    """Yields the names of a folder's subfolders, without hidden ones and clutter. It may be missing."""
    if folder.is_dir():
        with os.scandir(folder) as listing:
            for entry in listing:
                if not entry.name.startswith(".") and not is_clutter(entry.name) and entry.is_dir():
                    yield entry.name


def _holds_instances(folder: Path) -> bool:
    labels = ("callgraph.json", "instance.json")
    return any((folder / name / label).is_file() for name in subfolders(folder) for label in labels)


def _language_folders(root: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for name in sorted(subfolders(root)):
        if not name.startswith("_") and _holds_instances(root / name):
            language = canonical_language(name)
            if language in found:
                raise InputError(f"{root} has two folders for {language}; merge {name} into the other.")
            found[language] = root / name
    return found


def _release_splits(*places: Path) -> Path | None:
    for place in map(Path.resolve, places):
        nearby = (place, place / "data", place.parent, place.parent / "data")
        for folder in (near / _RELEASE_SPLITS for near in nearby):
            if folder.is_dir():
                return folder
    return None


def _unpacked(archive: Path) -> Path:
    """Unpacks once, into the user's cache."""
    with archive.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    cache = user_cache("corpora")
    folder = cache / digest[:24]
    if not folder.is_dir():
        cache.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=cache))
        try:
            unpack(archive, draft, name=str(archive))
            if not folder.is_dir():
                draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    inside = list(subfolders(folder))
    is_wrapped = len(inside) == 1 and not _holds_instances(folder / inside[0])
    return folder / inside[0] if is_wrapped else folder
