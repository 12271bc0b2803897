"""Checks that a stored file's format version is one that this release can read."""

from typing import Any

from traceeval.common.textfiles import StrPath
from traceeval.common.textfiles.json_text import read_json
from traceeval.errors import InputError


def read_stored(path: StrPath, supported: int) -> dict[str, Any]:
    """A JSON object that traceeval stored, in a format version that this release can read."""
    stored = read_json(path)
    check_format(stored.get("format") if isinstance(stored, dict) else None, supported, path)
    return dict(stored)


def check_format(found: object, supported: int, place: StrPath) -> None:
    """Refuses a stored file whose format version this release cannot read."""
    if found is None:
        raise InputError(f"{place} has no format version, so traceeval did not write it; check the path.")
    if not isinstance(found, int) or isinstance(found, bool) or found < 1:
        raise InputError(f'{place} has {found!r:.40} as its format version; write "format": {supported}.')
    if found > supported:
        raise InputError(
            f"{place} has format version {found}, and this traceeval reads up to {supported}; "
            "upgrade traceeval."
        )
