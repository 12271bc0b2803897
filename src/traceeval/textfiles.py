"""Reads text and JSON as people really save them, and writes them whole or not at all."""

import codecs
import contextlib
import errno
import glob
import io
import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from traceeval.errors import InputError

StrPath = str | os.PathLike[str]

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

# UTF-32 first: its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_KEY_OR_BRACE = re.compile(r'("(?:[^"\\]|\\.)*")\s*(:?)|[{}]')
_SLIPS = {
    "```": "a Markdown code fence",
    "//": "a comment",
    "/*": "a comment",
    "#": "a comment",
    "'": "a single quote where a double one belongs",
    "\u201c": "a curly quote where a straight one belongs",
}


def read_text(path: StrPath) -> str:
    """The text of a UTF-8, UTF-16 or UTF-32 file, with plain newlines and no byte-order mark."""
    try:
        data = Path(os.path.expanduser(path)).read_bytes()
    except OSError as error:
        raise _unreadable(path, error) from None
    encoding = encoding_of(data)
    try:
        return _plain(data.decode(encoding))
    except UnicodeDecodeError as error:
        line = _plain(data[: error.start].decode(encoding, "replace")).count("\n") + 1
        if error.reason in ("truncated data", "unexpected end of data"):
            raise InputError(f"{path} is cut short at line {line}; repair it or write it again.") from None
        raise InputError(f"{path}, line {line}, is not valid {error.encoding}; save it as UTF-8.") from None


def read_lines(path: StrPath) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, stripped and with its number. The file may be of any size."""
    try:
        with (
            open(os.path.expanduser(path), "rb") as stream,
            io.TextIOWrapper(stream, encoding_of(stream.peek(4))) as text,
        ):
            for number, line in enumerate(text, 1):
                # Files that were joined keep a byte-order mark at each seam.
                if line := line.lstrip("\ufeff").strip():
                    yield number, line
    except OSError as error:
        raise _unreadable(path, error) from None
    except UnicodeDecodeError as error:
        if os.path.isfile(os.path.expanduser(path)):
            read_text(path)  # A stream cannot say in which line.
        raise InputError(f"{path} is not valid {error.encoding}; save it as UTF-8.") from None


def _unreadable(path: StrPath, error: OSError) -> InputError:
    if isinstance(error, FileNotFoundError):
        return InputError(f"{path} does not exist; check the path.")
    return InputError(f"{path} cannot be read ({error.strerror}); give a readable file.")


def _plain(text: str) -> str:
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


def parse_json(text: str, place: str, *, first_line: int = 1) -> Any:
    """Parses JSON, refusing a repeated key. In errors, the text is in `place` from `first_line` on."""

    def at(position: int) -> str:
        line = first_line + text.count("\n", 0, position)
        column = position - text.rfind("\n", 0, position)
        return f"at line {line}, column {column}"

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members = dict(pairs)
        if len(members) < len(pairs):
            key, position = next(_repeated_keys(text))
            raise InputError(f"{place} has the key {key!r} twice, {at(position)}; merge the two entries.")
        return members

    if not text.strip():
        raise InputError(f"{place} is empty; it should hold JSON.")
    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        raise InputError(f"{place} {_fault(error)} {at(error.pos)}; repair it or write it again.") from None
    except RecursionError:
        raise InputError(f"{place} is nested too deeply to be one of our files; check the path.") from None
    except InputError:
        raise
    except ValueError:
        raise InputError(
            f"{place} holds a number of thousands of digits; repair it or write it again."
        ) from None


def _repeated_keys(text: str) -> Iterator[tuple[str, int]]:
    """With their positions, which the parser does not tell."""
    open_objects: list[set[str]] = []
    for token in _KEY_OR_BRACE.finditer(text):
        if token[0] == "{":
            open_objects.append(set())
        elif token[0] == "}":
            open_objects.pop()
        elif token[2]:
            if (key := json.loads(token[1])) in open_objects[-1]:
                yield key, token.start()
            open_objects[-1].add(key)


def _fault(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].strip()
    if not after or error.msg.startswith("Unterminated"):
        return "is cut short"
    cause = next((slip for mark, slip in _SLIPS.items() if after.startswith(mark)), error.msg)
    if "trailing comma" in error.msg or (before.endswith(",") and after[0] in "]}"):
        cause = "a comma after the last item"
    return f"is not valid JSON ({cause})"


def json_bytes(value: object, *, indent: int | None = 2) -> bytes:
    """JSON as we store it: UTF-8 with a final newline, keys in the order given."""
    # A lone surrogate can only stand inside a string, where its backslash form is valid JSON.
    return (json.dumps(value, indent=indent, ensure_ascii=False) + "\n").encode("utf-8", "backslashreplace")


def write_whole(path: Path, data: bytes) -> None:
    with writing_whole(path) as stream:
        stream.write(data)


@contextlib.contextmanager
def writing_whole(path: Path) -> Iterator[BinaryIO]:
    """Replaces a file if the block ends well. Readers, and a kill at any moment, see the old or the new."""
    draft = draft_of(path)
    with naming(path, draft):
        try:
            with draft.open("xb") as stream, holding(draft):
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@contextlib.contextmanager
def naming(path: StrPath, draft: Path | None = None) -> Iterator[None]:
    """Makes a failure to write name the file that the user knows, and not its draft, or no file at all."""
    try:
        yield
    except OSError as error:
        if error.filename is None and error.errno in NO_ROOM:
            error.filename = os.fspath(path)
        elif draft and isinstance(error.filename, str) and Path(error.filename).is_relative_to(draft):
            error.filename = os.fspath(Path(path, Path(error.filename).relative_to(draft)))
        raise


@contextlib.contextmanager
def holding(draft: Path) -> Iterator[bool]:
    """Marks a draft as in use for as long as this process lives. Yields whether nobody else was using it."""
    with contextlib.ExitStack() as stack:
        is_ours = False
        if sys.platform != "win32":
            import fcntl

            with contextlib.suppress(OSError):
                descriptor = os.open(draft, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                is_ours = True
        yield is_ours


def draft_of(path: Path) -> Path:
    """A name to write under until `path` is whole. Drafts of it that a kill left behind are removed."""
    for earlier in path.parent.glob(f".{glob.escape(path.name)}.*.draft"):
        with holding(earlier) as is_abandoned, contextlib.suppress(OSError):
            if is_abandoned:
                shutil.rmtree(earlier) if earlier.is_dir() else earlier.unlink()
    return path.with_name(f".{path.name}.{os.urandom(4).hex()}.draft")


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
