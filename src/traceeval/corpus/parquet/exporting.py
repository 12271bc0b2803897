"""Writes a corpus as a Parquet dataset."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from traceeval.common.progress import note, progress
from traceeval.common.textfiles import StrPath
from traceeval.corpus.instance import Instance
from traceeval.corpus.layout import (
    LICENCES,
    MARKER,
    SPLITS,
    STATE,
    VARIANT_KINDS,
    VARIANT_MARK,
    VARIANTS,
    subfolders,
    variant_kind,
)
from traceeval.corpus.parquet import corpus_files
from traceeval.corpus.parquet.card import dataset_card
from traceeval.corpus.parquet.columns import FORMAT, Row, arrow, file_cell
from traceeval.corpus.parquet.labels import label_cells
from traceeval.corpus.parquet.new_folder import new_folder
from traceeval.corpus.parquet.shards import write_shards
from traceeval.corpus.record import corpus_hash
from traceeval.corpus.splits import Key
from traceeval.errors import InputError
from traceeval.program import LABEL_FILES
from traceeval.source.folder import is_clutter, read_program
from traceeval.source.licence import UNKNOWN

if TYPE_CHECKING:
    from traceeval.corpus.corpus import Corpus

_MOST_NAMED = 5


def to_parquet(corpus: "Corpus", output: StrPath) -> dict[str, int]:
    """Writes a corpus as a Parquet dataset in a new folder. Returns how many rows each split has."""
    arrow()
    root = corpus.layout.root
    if all(_is_variant(instance, root) for instance in corpus):
        raise InputError(f"No original instance of {corpus.path} is selected; widen the selection.")
    with new_folder(Path(output).expanduser()) as draft:
        chosen, own_files = _contents(corpus)
        originals = chosen.filter(lambda instance: not _is_variant(instance, root))
        whole_hash = corpus_hash((one.key, one.claimed_hash) for one in progress(originals, "hashing"))
        shared = {"corpus_hash": whole_hash, "corpus_rows": len(chosen), "format": FORMAT}
        pieces = corpus_files.pieces(root, own_files)
        pieces_per_row = math.ceil(corpus_files.count_pieces(root, own_files) / len(chosen))
        licences: Counter[str] = Counter()
        verified: Counter[bool] = Counter()

        def rows(part: "Corpus") -> Iterator[Row]:
            for instance in part:
                carried = list(itertools.islice(pieces, pieces_per_row))
                yield {**_row(instance, chosen), **shared, "corpus_files": carried}
                licences[instance.licence or UNKNOWN] += 1
                verified[instance.verified] += 1
                bar.update()

        splits = _dataset_splits(chosen)
        with progress(None, "to Parquet", total=len(chosen)) as bar:
            for name, part in splits.items():
                write_shards(rows(part), draft / "data", name)
        counts = {name: Counter(part.languages) for name, part in splits.items()}
        card = dataset_card(counts, licences, whole_hash, verified[False])
        (draft / "README.md").write_text(card, encoding="utf-8")
    return {name: len(part) for name, part in splits.items()}


def _contents(corpus: "Corpus") -> tuple["Corpus", list[str]]:
    """The instances with their variants, and those of the corpus's own files that still hold for them."""
    layout = corpus.layout
    root, whole = layout.root, corpus.with_keys(None)
    own_files = corpus_files.list_corpus_files(root)
    keys = set(_keys(corpus.select(variants=VARIANT_KINDS)))
    is_one_language = corpus.path.resolve() in map(Path.resolve, layout.languages.values())
    if is_one_language or not keys.issuperset(_keys(whole)):
        return corpus.with_keys(sorted(keys)), [path for path in own_files if path == MARKER]
    home = root / VARIANTS
    # This includes variants whose original is gone, which no selection finds.
    keys.update(
        (name, id) for name in subfolders(home) for id in subfolders(home / name) if VARIANT_MARK in id
    )
    _mention_left_out(corpus)
    return corpus.with_keys(sorted(keys)), own_files


def _mention_left_out(corpus: "Corpus") -> None:
    root, languages = corpus.layout.root, corpus.layout.languages
    known = {SPLITS, STATE, LICENCES, VARIANTS, *(folder.name for folder in languages.values())}
    names = (path.name for path in root.iterdir())
    strays = sorted(name for name in names if name not in known and not is_clutter(name) and name[0] != ".")
    if strays:
        more = f" and {len(strays) - _MOST_NAMED:,} more" if strays[_MOST_NAMED:] else ""
        note(f"Left out, as no part of a corpus: {', '.join(strays[:_MOST_NAMED])}{more}.")
    if (root / STATE / "work").exists():
        note(f"A build of {corpus.path} is unfinished. Only the instances that it has stored are exported.")


def _dataset_splits(corpus: "Corpus") -> dict[str, "Corpus"]:
    """Variants get splits of their own, so that nobody scores them with the originals by accident."""
    groups: dict[tuple[str | None, str], list[Key]] = {}
    for instance in corpus:
        kind = variant_kind(instance.id) if _is_variant(instance, corpus.layout.root) else ""
        groups.setdefault((corpus.split_of(instance), kind), []).append((instance.language, instance.id))
    order = [*corpus.splits, None]
    splits: dict[str, Corpus] = {}
    for split, kind in sorted(groups, key=lambda group: (group[1], order.index(group[0]))):
        name = re.sub(r"\W", "_", "_".join(filter(None, [split or "unassigned", kind])), flags=re.ASCII)
        while name in splits or name == "all":  # `datasets` keeps that word for itself.
            name += "_"
        splits[name] = corpus.with_keys(groups[split, kind])
    return splits


def _row(instance: Instance, corpus: "Corpus") -> Row:
    labels = label_cells(instance)
    root, record, texts = corpus.layout.root, instance.record, instance.texts
    program = read_program(instance.folder)
    others = {path: content for path, content in program.files.items() if path not in texts}
    others |= {f"{path}/": b"" for path in program.empty_folders}
    others |= _read(instance.folder, (name for name in LABEL_FILES if (instance.folder / name).exists()))
    named = record.licence.notices if record else ()
    notices = (
        path for path in named if corpus_files.is_notice(path) and corpus_files.is_own_file(root, path)
    )
    roles = record.files if record else {}
    return labels | {
        "id": instance.id,
        "language": instance.language,
        "split": corpus.split_of(instance),
        "repository": instance.repository,
        "folder": instance.folder.relative_to(root).as_posix(),
        "sources": [
            file_cell(path, program.files[path], text) | {"role": roles.get(path)}
            for path, text in texts.items()
        ],
        "notices": [file_cell(path, content) for path, content in _read(root, notices).items()],
        "other_files": [file_cell(path, others[path]) for path in sorted(others)],
    }


def _read(folder: Path, paths: Iterable[str]) -> dict[str, bytes]:
    return {path: (folder / path).read_bytes() for path in paths}


def _keys(corpus: "Corpus") -> Iterator[Key]:
    return ((instance.language, instance.id) for instance in corpus)


def _is_variant(instance: Instance, root: Path) -> bool:
    return instance.folder.parent.parent == root / VARIANTS
