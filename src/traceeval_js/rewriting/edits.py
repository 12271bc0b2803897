"""Replaces ranges of a source."""

from collections.abc import Iterable

from tree_sitter import Node

Edit = tuple[int, int, str]


def replacing(node: Node, replacement: str) -> Edit:
    return node.start_byte, node.end_byte, replacement


def edited(source: bytes, edits: Iterable[Edit]) -> bytes:
    """An edit that lies inside an earlier one is dropped."""
    pieces: list[bytes] = []
    position = 0
    for start, end, replacement in sorted(edits, key=lambda edit: (edit[0], edit[0] < edit[1], -edit[1])):
        if start >= position:
            pieces += (source[position:start], replacement.encode())
            position = end
    return b"".join((*pieces, source[position:]))
