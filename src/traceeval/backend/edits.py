"""Replaces ranges of a source file."""

from collections.abc import Iterable
from typing import Protocol

Edit = tuple[int, int, str]
"""The first byte, the byte after the last, and what takes their place."""

_BLANKS = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))


class _Range(Protocol):
    @property
    def byte_range(self) -> tuple[int, int]: ...


def replacing(node: _Range, replacement: str) -> Edit:
    """Makes the edit that puts new text in the place of a syntax node."""
    return *node.byte_range, replacement


def edited(source: bytes, edits: Iterable[Edit]) -> bytes:
    """Applies edits to a source, in any order. An edit that lies inside an earlier one is dropped."""
    pieces: list[bytes] = []
    position = 0
    for start, end, replacement in sorted(edits, key=lambda edit: (edit[0], edit[0] < edit[1], -edit[1])):
        if start >= position:
            pieces += (source[position:start], replacement.encode())
            position = end
    return b"".join((*pieces, source[position:]))


def blanked(source: bytes, nodes: Iterable[_Range]) -> bytes:
    """The source with spaces in the place of some nodes, so that no offset or line moves."""
    code = bytearray(source)
    for start, end in (node.byte_range for node in nodes):
        code[start:end] = source[start:end].translate(_BLANKS)
    return bytes(code)
