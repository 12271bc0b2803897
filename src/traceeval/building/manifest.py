"""Reads and writes a corpus's recipe: its pinned sources, and what each must come out as."""

from pathlib import Path

import attrs

from traceeval.backend import SuiteFacts
from traceeval.common.languages import canonical_language
from traceeval.common.shapes import plain, structured
from traceeval.common.textfiles.json_text import json_bytes
from traceeval.common.textfiles.versions import read_stored
from traceeval.common.textfiles.whole import write_whole
from traceeval.corpus.splits import SIDES
from traceeval.errors import InputError

FORMAT = 2
REFERENCE = Path(__file__).with_name("reference.json")
REFERENCE_SHORT = REFERENCE.with_name("reference-short.json")
_KINDS = {
    **dict.fromkeys(("limit", "max_lines", "instances", "renamed", "ladders"), int),
    **dict.fromkeys(("in_place", "families_only"), bool),
    **dict.fromkeys(("tests", "slow", "suites"), list),
}


@attrs.frozen(kw_only=True)
class Entry:
    """One source in a manifest: how to build it, and what must come out."""

    source: str
    language: str | None = None
    limit: int | None = None
    max_lines: int | None = None
    in_place: bool = False
    tests: tuple[str, ...] = ()
    """Patterns, as for `--tests`."""
    families_only: bool = False
    repository: str | None = None
    split: str | None = None
    """The side that all its instances are on."""
    renamed: int = 0
    ladders: int = 0
    """Like `renamed`, of how many instances this variant is tried."""
    checksum: str | None = None
    """Of the download. A source that has another is not built."""
    instances: int | None = None
    hash: str | None = None
    """Of the content hashes of its instances and their variants."""
    slow: tuple[str, ...] = ()
    """The keys of the programs that timed out. They are not run again."""
    suites: tuple[SuiteFacts, ...] = ()
    """In place, the suites that gave instances, with the version of every package."""


@attrs.frozen(kw_only=True)
class Manifest:
    """The recipe for a corpus: its sources, the runtimes that it was made on, and how it is split."""

    runtimes: dict[str, str] = attrs.Factory(dict)
    split: dict[str, float] | None = None
    """The `test`, `val` and `seed` to split with."""
    timeout: float | None = None
    """For a program of a source that has no hash yet. Once it has, a run gets ten times as long."""
    sources: tuple[Entry, ...]


def read_manifest(path: Path) -> Manifest:
    """Reads and checks a manifest. An unknown or mistyped field is an `InputError` that names it."""
    stored = read_stored(path, FORMAT)
    _check_fields(stored, {"format", *attrs.fields_dict(Manifest)}, str(path))
    _check_fields(stored.get("split") or {}, {"test", "val", "seed"}, f"{path}, under 'split',")
    if not isinstance(stored.get("sources"), list) or not stored["sources"]:
        raise InputError(f'{path} needs a list under "sources"; write [{{"source": "pypi:name==1.0"}}].')
    for number, entry in enumerate(stored["sources"], 1):
        place = f"{path}, in source {number},"
        _check_fields(entry, set(attrs.fields_dict(Entry)), place)
        for name, value in entry.items():
            kind = _KINDS.get(name, str)
            if type(value) is not kind and (value is not None or name == "source"):
                raise InputError(f"{place} has {value!r:.40} as its {name}; write a {kind.__name__}.")
            entry[name] = value.strip() if isinstance(value, str) else value
        if entry.get("split") not in (None, *SIDES):
            raise InputError(
                f"{place} has {entry['split']!r:.40} as its split; write one of {', '.join(SIDES)}."
            )
    if len({entry.get("split") is None for entry in stored["sources"]}) > 1:
        raise InputError(f"{path} gives only some sources a split; give one to all, or to none.")
    manifest = structured(stored, Manifest, str(path))
    runtimes = {
        canonical_language(language): runtime.strip() for language, runtime in manifest.runtimes.items()
    }
    return attrs.evolve(manifest, runtimes=runtimes)


def write_manifest(path: Path, manifest: Manifest) -> None:
    """Saves a manifest as JSON, without the fields that have their default."""
    write_whole(path, json_bytes({"format": FORMAT, **plain(manifest)}))


def _check_fields(stored: object, known: set[str], place: str) -> None:
    if not isinstance(stored, dict):
        raise InputError(f"{place} has {stored!r:.40} where an object belongs; see docs/formats.md.")
    if unknown := sorted(stored.keys() - known):
        raise InputError(f"{place} has the unknown field {unknown[0]!r}; use {', '.join(sorted(known))}.")
