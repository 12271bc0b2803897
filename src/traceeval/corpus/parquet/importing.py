"""Restores a corpus from a Parquet dataset."""

import operator
import tempfile
from pathlib import Path

from traceeval.common.languages import canonical_language
from traceeval.common.progress import progress
from traceeval.common.textfiles import StrPath
from traceeval.common.textfiles.json_text import json_bytes
from traceeval.corpus.corpus import Corpus, load
from traceeval.corpus.instance import Instance
from traceeval.corpus.layout import SPLITS, STATE, VARIANT_MARK, VARIANTS, Layout, keep_line_ends
from traceeval.corpus.parquet.columns import Row, arrow, file_content
from traceeval.corpus.parquet.corpus_files import Pieces, is_corpus_file, is_notice, is_plain
from traceeval.corpus.parquet.labels import label_cells
from traceeval.corpus.parquet.new_folder import new_folder
from traceeval.corpus.parquet.shards import find_shards, read_shard
from traceeval.corpus.record import corpus_hash
from traceeval.corpus.splits import Key
from traceeval.errors import InputError

_FIX = "use the rows as they were exported"


def from_parquet(dataset: StrPath, output: StrPath, *, partial: bool = False) -> Corpus:
    """Restores a corpus, into a new folder, from a Parquet file or a folder of them.

    Every row that was exported must be there, unless `partial`.
    """
    arrow()
    place, target = Path(dataset).expanduser(), Path(output).expanduser()
    shards = find_shards(place)
    with (
        new_folder(target) as draft,
        tempfile.TemporaryDirectory(prefix=".pieces", dir=draft) as scratch,
        progress(None, "from Parquet") as bar,
    ):
        restoring = _Restoring(draft, Pieces(Path(scratch)))
        for shard in shards:
            for number, row in enumerate(read_shard(shard), 1):
                try:
                    restoring.add(row)
                except _RowError as error:
                    raise InputError(f"{shard}, row {number}, {error}; {_FIX}.") from None
                except (TypeError, AttributeError, KeyError, FileExistsError, NotADirectoryError):
                    raise InputError(f"{shard}, row {number}, has a damaged cell; {_FIX}.") from None
                bar.update()
        restoring.finish(place, partial)
        if (draft / STATE).is_dir():
            keep_line_ends(draft)
    return load(target)


class _RowError(Exception):
    pass


class _Restoring:
    def __init__(self, root: Path, pieces: Pieces) -> None:
        self._root = root
        self._pieces = pieces
        self._export: tuple[str, int] | None = None
        """Its corpus hash, and its number of rows."""
        self._splits: dict[Key, str | None] = {}
        self._hashes_of_originals: dict[Key, str] = {}

    def add(self, row: Row) -> None:
        export = (row["corpus_hash"], operator.index(row["corpus_rows"]))
        if export != (self._export or export):
            raise _RowError("is from another export than the rows before it")
        self._export = export
        key, folder = (row["language"], row["id"]), _checked_folder(row)
        if key in self._splits:
            raise _RowError(f"repeats {folder}")
        self._splits[key] = row["split"] and row["split"].strip().lower()
        for cell in (*row["sources"], *row["other_files"]):
            self._write(f"{folder}/{cell['path']}", file_content(cell))
        self._check_labels(row, Instance(*key, self._root / folder))
        if not folder.startswith(f"{VARIANTS}/"):
            self._hashes_of_originals[key] = row["content_hash"]
        for cell in row["notices"]:
            if not is_notice(cell["path"]):
                raise _RowError(f"has a notice at {cell['path']!r}, where none belongs")
            if not (self._root / cell["path"]).exists():
                self._write(cell["path"], file_content(cell))
        for piece in row["corpus_files"]:
            if not is_corpus_file(piece["path"]):
                raise _RowError(f"has the file {piece['path']!r}, which no corpus has")
            self._pieces.add(piece)

    def finish(self, place: Path, partial: bool) -> None:
        if not self._export or not self._hashes_of_originals:
            raise InputError(f"{place} holds no original instance; give a dataset that has some.")
        exported_hash, exported_rows = self._export
        if len(self._splits) >= exported_rows:
            hashes = (("/".join(key), each) for key, each in sorted(self._hashes_of_originals.items()))
            if corpus_hash(hashes) != exported_hash:
                raise InputError(f"The rows of {place} do not add up to their corpus hash; {_FIX}.")
            if damaged := self._pieces.join(self._root):
                raise InputError(f"{place} does not hold {damaged} as it was exported; {_FIX}.")
        elif not partial:
            raise InputError(
                f"{place} has {len(self._splits):,} of the {exported_rows:,} rows that were exported; "
                "add the missing files, or accept a part with --partial (in Python, partial=True)."
            )
        self._settle_splits(place)

    def _write(self, path: str, content: bytes) -> None:
        """A path that ends with a slash is an empty folder."""
        if not is_plain(path.removesuffix("/")):
            raise _RowError(f"has the path {path!r}, which leaves its folder or is no part of a program")
        (self._root / path.rpartition("/")[0]).mkdir(parents=True, exist_ok=True)
        if not path.endswith("/"):
            with (self._root / path).open("xb") as stream:
                stream.write(content)

    def _check_labels(self, row: Row, instance: Instance) -> None:
        try:
            labels = label_cells(instance)
        except InputError as error:
            cause = str(error).replace(f"{self._root}/", "").rpartition("; ")[0]
            raise _RowError(f"cannot be trusted: {cause}") from None
        for name, value in labels.items():
            if row.get(name, value) != value:
                raise _RowError(f"has files that disagree with its {name.replace('_', ' ')}")

    def _settle_splits(self, place: Path) -> None:
        """Writes the splits of a part, and checks those of a whole."""
        if not (self._root / SPLITS).exists():
            members: dict[str, dict[str, list[str]]] = {}
            for language, id in sorted(self._hashes_of_originals):
                if split := self._splits[language, id]:
                    members.setdefault(split, {}).setdefault(language, []).append(id)
            if members:
                (self._root / SPLITS).write_bytes(json_bytes(members))
            return
        stored = Corpus(self._root, Layout(self._root, {})).splits
        for key in self._hashes_of_originals:
            if self._splits[key] != next((name for name in stored if key in stored[name]), None):
                raise InputError(f"{place} has {'/'.join(key)} in another split than its {SPLITS}; {_FIX}.")


def _checked_folder(row: Row) -> str:
    """Returns a row's folder, after checking that `load` would find this language and id there."""
    folder = str(row["folder"])
    *top, language, id = f"/{folder}".split("/")
    if top == ["", VARIANTS]:
        fits = language == row["language"] and VARIANT_MARK in id
    else:
        fits = top == [""] and canonical_language(language) == row["language"] and language[:1] not in "_."
    if not (fits and is_plain(folder) and id == row["id"] and not id.startswith(".")):
        raise _RowError(f"has the folder {folder!r}, which is not the place of {row['id']!r} in a corpus")
    return folder
