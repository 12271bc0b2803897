"""The names of instances' folders, and the folders that are only copies of another."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from traceeval.corpus.instance import Instance
from traceeval.corpus.layout import subfolders
from traceeval.errors import InputError

_BUILT = re.compile(r"([a-z0-9-]+)_([0-9a-f]{12})")
_AS_COPIED = re.compile(r"(?:copy of )?(.+?)(?:[ ._-]*(?:copy|bak|old|\(.*\))[ \d()]*| \d+)?", re.IGNORECASE)


def slug(name: str) -> str:
    """A name that is safe in a path on any system."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9]+", "-", letters.lower())[-48:].strip("-") or "source"


def instance_id(source_name: str, content_hash: str) -> str:
    """The id that `build` gives an instance."""
    return f"{slug(source_name)}_{content_hash.removeprefix('sha256:')[:12]}"


def built_ids(folder: Path, source_name: str) -> list[str]:
    """The sorted ids in a language's folder that `build` may have given to a source of this name."""
    prefix = slug(source_name)
    return sorted(id for id in subfolders(folder) if (built := _BUILT.fullmatch(id)) and built[1] == prefix)


def find_copies(language: str, folder: Path, ids: Collection[str]) -> dict[str, str]:
    """Each id that is a copy of another instance's folder, with the original's id.

    Only instances with a suspect name are read, so that opening a large corpus stays quick.
    """
    digests = {id: built[2] for id in ids if (built := _BUILT.fullmatch(id))}
    uses, present, copies = Counter(digests.values()), set(ids), {}
    for id in ids:
        if id in digests and uses[digests[id]] == 1:
            continue
        named = _AS_COPIED.fullmatch(id)
        original = named[1] if named else id
        if not digests and (original == id or original not in present):
            continue
        instance = Instance(language, id, folder / id)
        try:
            if (record := instance.record) and digests:
                original = instance_id(record.origin.name, record.content_hash)
            other = Instance(language, original, folder / original)
            if original != id and original in present and other.claimed_hash == instance.claimed_hash:
                copies[id] = original
        except InputError:
            continue  # Whatever reads it next reports the damage.
    return copies
