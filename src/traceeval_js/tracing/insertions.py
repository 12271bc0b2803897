"""Adds code to a source without moving a line, marked so that it can be taken out again."""

import bisect
import itertools
import re
from collections.abc import Callable

from tree_sitter import Node


class Insertions:
    """Collects the code to add to one source file, and then applies it all at once."""

    def __init__(self, handle: str) -> None:
        self.handle = handle
        """The global through which added code reaches the shim. No source holds this text."""
        self._added: list[tuple[int, tuple[int, int, int], str]] = []

    def surround(self, start: int, end: int, before: str, after: str) -> None:
        """Ranges must nest. Of two with one extent, the one added first ends up outside."""
        order = len(self._added)
        if start == end:
            before, after = before + after, ""
        if before:
            self._added.append((start, (1, -end, order), before))
        if after:
            self._added.append((end, (0, -start, -order), after))

    def wrap(self, node: Node, before: str, after: str) -> None:
        self.surround(node.start_byte, node.end_byte, before, after)

    def apply(self, source: bytes) -> tuple[bytes, Callable[[int], int]]:
        """The new source, and where each byte of the old one went."""
        self._added.sort()
        offsets = [offset for offset, _, _ in self._added]
        # The space keeps a slash before the mark from starting a line comment.
        marked = [f" /*{self.handle}<*/{code}/*{self.handle}>*/".encode() for _, _, code in self._added]
        kept = [source[start:end] for start, end in itertools.pairwise((0, *offsets, len(source)))]
        growth = list(itertools.accumulate(map(len, marked), initial=0))
        whole = b"".join(itertools.chain.from_iterable(zip(kept, (*marked, b""), strict=True)))
        return whole, lambda offset: offset + growth[bisect.bisect_right(offsets, offset)]


def marks(handle: str) -> re.Pattern[str]:
    """Matches one insertion, or what is left of it in a line that was cut."""
    name = re.escape(handle)
    return re.compile(rf" /\*{name}<\*/.*?(?:/\*{name}>\*/|$)", re.M)


def restore_excerpts(stderr: str, handle: str) -> str:
    """Node prints the line at which a program died, over a caret. Makes both the user's own again."""
    if handle not in stderr:
        return stderr
    pattern, lines = marks(handle), stderr.split("\n")
    for number, line in enumerate(lines):
        if handle in line:
            lines[number] = pattern.sub("", line)
            if number + 1 < len(lines) and re.fullmatch(r"\s*\^+", carets := lines[number + 1]):
                start, end = (len(pattern.sub("", line[:at])) for at in (carets.index("^"), len(carets)))
                lines[number + 1] = re.sub(r"[^\t]", " ", lines[number][:start]) + "^" * max(end - start, 1)
    return "\n".join(lines)
