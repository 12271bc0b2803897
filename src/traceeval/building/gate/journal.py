"""Keeps the verdicts of an unfinished build, so that running it again repeats none of them."""

import contextlib
import json
from pathlib import Path
from typing import Any

import attrs

from traceeval.common.shapes import structured
from traceeval.common.textfiles.json_text import json_bytes
from traceeval.common.textfiles.versions import check_format
from traceeval.common.textfiles.whole import naming

FORMAT = 1


@attrs.frozen
class _Entry:
    key: str
    value: Any


class Journal:
    """An append-only file of keys and values. It survives a kill, which costs at most its last entry."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._earlier: dict[str, Any] = {}
        lines = path.read_bytes().split(b"\n") if path.exists() else []
        for line in lines:
            try:
                entry = json.loads(line)
            except (ValueError, RecursionError):
                continue  # Blank, or cut short by a kill or a full disk.
            check_format(entry.get("format") if isinstance(entry, dict) else None, FORMAT, path)
            noted = structured(entry, _Entry, str(path), "delete it")
            self._earlier[noted.key] = noted.value

    def recall(self, key: str) -> Any:
        """What an earlier run noted under the key, or None."""
        return self._earlier.get(key)

    def note(self, key: str, value: object) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with naming(self._path), self._path.open("ab") as stream:
            # The newline in front keeps this entry apart from one that was cut short.
            stream.write(b"\n" + json_bytes({"format": FORMAT, "key": key, "value": value}, indent=None))

    def discard(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            self._path.unlink()
