"""Replaces parts of a source file."""

from collections.abc import Iterable

Edit = tuple[int, int, bytes]
"""The first byte, the byte after the last, and what takes their place. Edits do not overlap."""


def edited(source: bytes, edits: Iterable[Edit]) -> bytes:
    pieces, copied = [], 0
    for start, end, replacement in sorted(edits):
        pieces += [source[copied:start], replacement]
        copied = max(copied, end)
    return b"".join([*pieces, source[copied:]])
