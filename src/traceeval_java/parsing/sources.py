"""Decodes a program's Java files, so that the compiler and the analyses all read the same text."""

import codecs

from traceeval.backend import Program
from traceeval_java.parsing.syntax import SUFFIXES


def encoding_of(content: bytes) -> str:
    """Guesses a file's codec: UTF-16 if it has that mark, UTF-8 if it decodes so, and else Latin-1."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    try:
        content.decode()
    except UnicodeDecodeError:
        return "latin-1"
    return "utf-8"


def decoded(content: bytes) -> str:
    """Returns a file's text without the byte-order mark, which javac does not accept."""
    return content.decode(encoding_of(content), "replace").removeprefix("\ufeff")


def java_sources(program: Program) -> dict[str, bytes]:
    """Returns a program's Java files in UTF-8, with plain newlines and no byte-order mark.

    `module-info.java` is left out, since no program is run as a module.
    """
    return {
        path: _plain(content)
        for path, content in program.sources(SUFFIXES).items()
        if path.rpartition("/")[2] != "module-info.java"
    }


def _plain(content: bytes) -> bytes:
    if content.isascii() and b"\r" not in content:
        return content
    return decoded(content).replace("\r\n", "\n").replace("\r", "\n").encode()
