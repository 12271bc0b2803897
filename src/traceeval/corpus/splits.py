"""Reads which instances are in which split."""

from pathlib import Path
from unicodedata import normalize

from traceeval.common.languages import canonical_language
from traceeval.common.textfiles.json_text import read_json
from traceeval.corpus.layout import SPLITS, Layout, subfolders
from traceeval.errors import InputError

Key = tuple[str, str]
"""A language and an id."""
SIDES = ("test", "val", "train")
"""The splits that traceeval makes. Of near-duplicates that would straddle, those on the earliest are kept."""


def read_splits(layout: Layout) -> dict[str, frozenset[Key]]:
    """Returns the instances of each split, from our file or the release's.

    Splits that overlap are refused.
    """
    path = layout.root / SPLITS
    if path.exists():
        stored = read_json(path)
        if not isinstance(stored, dict):
            raise InputError(f'{path} should look like {{"train": {{"python": ["id", ...]}}}}; repair it.')
        splits: dict[str, frozenset[Key]] = {}
        for written, members in stored.items():
            name = written.strip().lower()
            if name in splits:
                raise InputError(f"{path} has the split {name!r} twice; merge the two entries.")
            splits[name] = _members(members, f"{path}, under {name!r},")
    elif layout.release_splits:
        path = layout.release_splits
        files = {name: path / f"{name}_ids.json" for name in ("train", "test")}
        splits = {name: _members(read_json(file), str(file)) for name, file in files.items() if file.exists()}
    else:
        return {}
    splits = {name: _as_on_disk(members, layout) for name, members in splits.items()}
    _refuse_overlap(splits, path)
    return splits


def _members(ids_by_language: object, place: str) -> frozenset[Key]:
    if not isinstance(ids_by_language, dict):
        raise InputError(f'{place} should look like {{"python": ["id", ...]}}; repair it.')
    for language, ids in ids_by_language.items():
        if not isinstance(ids, list) or not all(isinstance(id, str) for id in ids):
            raise InputError(f"{place} has {ids!r:.40} for {language!r}; write a list of ids there.")
    return frozenset(
        (canonical_language(language), id.strip()) for language, ids in ids_by_language.items() for id in ids
    )


def _as_on_disk(members: frozenset[Key], layout: Layout) -> frozenset[Key]:
    """Some systems save an accent in a folder's name as a character of its own."""
    if all(id.isascii() for _, id in members):
        return members
    folders = {(language, id) for language, home in layout.languages.items() for id in subfolders(home)}
    composed = {(language, normalize("NFC", id)): (language, id) for language, id in folders}
    return frozenset(
        key if key in folders else composed.get((key[0], normalize("NFC", key[1])), key) for key in members
    )


def _refuse_overlap(splits: dict[str, frozenset[Key]], path: Path) -> None:
    seen: set[Key] = set()
    for members in splits.values():
        if shared := seen & members:
            raise InputError(f"{path} has {'/'.join(min(shared))} in two splits; keep it in one.")
        seen |= members
