"""Which lines of a source are new since a date, and so which of its functions."""

import difflib
import itertools
import operator
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date

import attrs

from traceeval.index import Node, Span


@attrs.frozen
class FileChanges:
    """One file as it was committed."""

    lines: tuple[str, ...]
    """Without the space around them."""
    new: frozenset[int]
    """The numbers of the lines that were added or changed."""
    cuts: frozenset[int] = frozenset()
    """The numbers of the lines after which some were deleted."""


@attrs.frozen
class Changes:
    """What git shows as added or changed in a source since a date."""

    since: date
    files: Mapping[str, FileChanges | None]
    """By path: each source file, with None for one that has not changed."""

    def functions(self, code: Mapping[str, bytes], nodes: Iterable[Node]) -> frozenset[str]:
        """The names of the functions that have a change, outside the functions inside them.

        `code` has the nodes' files, whose paths may lack a leading folder such as `src`.
        """
        in_file: defaultdict[str, list[tuple[Span, Node]]] = defaultdict(list)
        for node in nodes:
            if node.kind != "top_level":
                in_file[node.file] += [(span, node) for span in node.spans]
        found = set()
        for path, definitions in in_file.items():
            definitions.sort(key=lambda each: (each[0].last - each[0].first, each[1].kind != "lambda"))
            for first, last in self._changed_lines(path, code[path]):
                for span, node in definitions:
                    if span.first <= first <= last <= span.last:
                        found.add(node.name)
                        # A lambda shares its first and last lines with the function that it is written in.
                        if node.kind != "lambda" or span.first < first <= last < span.last:
                            break
        return frozenset(found)

    def _changed_lines(self, path: str, content: bytes) -> list[tuple[int, int]]:
        """Each new line twice, and the two lines around each deletion, as `content` numbers them."""
        changes = self.files.get(self._path_in_source(path))
        if changes is None:
            return []
        # The file may have been edited since the commit, or by a backend.
        lines = [line.strip() for line in content.decode(errors="replace").split("\n")]
        blocks = difflib.SequenceMatcher(None, changes.lines, lines).get_matching_blocks()
        here = {old + step + 1: new + step + 1 for old, new, size in blocks for step in range(size)}
        pairs = [(line, line) for line in changes.new] + [(line, line + 1) for line in changes.cuts]
        return [(here[first], here[last]) for first, last in pairs if first in here and last in here]

    def _path_in_source(self, path: str) -> str:
        """The source's path that ends most like this one, and of those the shortest."""
        if path in self.files:
            return path
        parts = path.split("/")[::-1]

        def likeness(other: str) -> tuple[int, int]:
            alike = map(operator.eq, parts, reversed(other.split("/")))
            return sum(itertools.takewhile(bool, alike)), -len(other)

        best = max(self.files, key=likeness, default=path)
        return best if likeness(best)[0] else path
