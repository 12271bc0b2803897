"""Reads text and JSON as people really save them, and writes them whole or not at all."""

import codecs
import json
import os
from pathlib import Path
from typing import Any

from traceeval.errors import InputError

StrPath = str | os.PathLike[str]

# UTF-32 first: its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: StrPath) -> str:
    """The text of a UTF-8, UTF-16 or UTF-32 file, with plain newlines and no byte-order mark."""
    try:
        data = Path(path).read_bytes()
    except FileNotFoundError:
        raise InputError(f"{path} does not exist; check the path.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}); give a readable file.") from None
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}, is not valid {error.encoding}; save it as UTF-8.") from None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    if data[:1] == b"\0":
        return "utf-16-be"
    return "utf-16-le" if data[1:2] == b"\0" else "utf-8"


def read_json(path: StrPath) -> Any:
    return parse_json(read_text(path), str(path))


def parse_json(text: str, place: str) -> Any:
    """Parses JSON, refusing a repeated key. `place` names the text in errors."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members = dict(pairs)
        if len(members) < len(pairs):
            seen: set[str] = set()
            for key, _ in pairs:
                if key in seen:
                    raise InputError(f"{place} has the key {key!r} twice; merge the two entries.")
                seen.add(key)
        return members

    if not text.strip():
        raise InputError(f"{place} is empty; it should hold JSON.")
    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        cut_short = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "is cut short" if cut_short else f"is not valid JSON ({error.msg})"
        raise InputError(
            f"{place} {cause} at line {error.lineno}, column {error.colno}; repair it or write it again."
        ) from None
    except RecursionError:
        raise InputError(f"{place} is nested too deeply to be one of our files; check the path.") from None


def json_bytes(value: object, *, indent: int | None = 2) -> bytes:
    """JSON as we store it: UTF-8 with a final newline, keys in the order given."""
    # A lone surrogate can only stand inside a string, where its backslash form is valid JSON.
    return (json.dumps(value, indent=indent, ensure_ascii=False) + "\n").encode("utf-8", "backslashreplace")


def write_whole(path: Path, data: bytes) -> None:
    """Replaces a file so that readers, and a kill at any moment, see the old or the new."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.draft")
    try:
        with draft.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_stored(path: StrPath, supported: int) -> dict[str, Any]:
    """A JSON object that traceeval stored, in a format version that this release can read."""
    stored = read_json(path)
    check_format(stored.get("format") if isinstance(stored, dict) else None, supported, path)
    return dict(stored)


def check_format(found: object, supported: int, place: StrPath) -> None:
    """Refuses a stored file whose format version this release cannot read."""
    if not isinstance(found, int) or isinstance(found, bool) or found < 1:
        raise InputError(f"{place} has no format version, so traceeval did not write it; check the path.")
    if found > supported:
        raise InputError(
            f"{place} has format version {found}, and this traceeval reads up to {supported}; "
            "upgrade traceeval."
        )
