"""Replaces ranges of a source file."""

from collections.abc import Iterable
from typing import Protocol

Edit = tuple[int, int, str]
"""The first byte, the byte after the last, and what takes their place."""


class _Range(Protocol):
    @property
    def byte_range(self) -> tuple[int, int]: ...


def replacing(node: _Range, replacement: str) -> Edit:
    return *node.byte_range, replacement


def edited(source: bytes, edits: Iterable[Edit]) -> bytes:
    """An edit that lies inside an earlier one is dropped."""
    pieces: list[bytes] = []
    position = 0
    for start, end, replacement in sorted(edits, key=lambda edit: (edit[0], edit[0] < edit[1], -edit[1])):
        if start >= position:
            pieces += (source[position:start], replacement.encode())
            position = end
    return b"".join((*pieces, source[position:]))
