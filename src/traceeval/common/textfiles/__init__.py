"""Reads text files as people really save them: in any Unicode encoding, and with any line ends.

The modules beside this one read and write JSON, replace files whole, and check format versions.
"""

import io
import json
import os
from collections.abc import Iterator

from traceeval.errors import InputError

StrPath = str | os.PathLike[str]

_BLOCK = 1 << 16


def read_bytes(path: StrPath) -> bytes:
    """A file's content, with fewer system calls than `Path.read_bytes` makes."""
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        blocks = []
        while block := os.read(descriptor, _BLOCK):
            blocks.append(block)
        return b"".join(blocks)
    except OSError as error:
        error.filename = os.fspath(path)
        raise
    finally:
        os.close(descriptor)


def read_text(path: StrPath) -> str:
    """The text of a UTF-8, UTF-16 or UTF-32 file, with plain newlines and no byte-order mark."""
    try:
        data = read_bytes(os.path.expanduser(path))
    except OSError as error:
        raise _unreadable(path, error) from None
    encoding = json.detect_encoding(data)
    try:
        return _plain(data.decode(encoding))
    except UnicodeDecodeError as error:
        # The position counts from after a UTF-8 byte-order mark, as `error.object` does.
        line = _plain(error.object[: error.start].decode(encoding, "replace")).count("\n") + 1
        if error.reason in ("truncated data", "unexpected end of data"):
            raise InputError(f"{path} is cut short at line {line}; repair it or write it again.") from None
        raise InputError(f"{path}, line {line}, is not valid {error.encoding}; save it as UTF-8.") from None


def read_lines(path: StrPath) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, stripped and with its number. The file may be of any size."""
    try:
        with (
            open(os.path.expanduser(path), "rb") as stream,
            io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4))) as text,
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
    return plain_newlines(text.lstrip("\ufeff"))


def plain_newlines(text: str) -> str:
    """The text with LF for each CRLF and CR."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
