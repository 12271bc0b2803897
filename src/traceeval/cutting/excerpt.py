"""Writes chosen parts out as files, with a mark wherever something is left out."""

import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

import attrs

from traceeval.backend import Node, Part, Program
from traceeval.cutting.codebase import Codebase

_NAMES_IN_A_MARK = 8
_NUMBERED = re.compile(r"<[a-z]+\d+>")


@attrs.frozen
class Excerpt:
    """Cut-down files in which every line is either the project's own or a mark for something left out."""

    files: dict[str, bytes]
    origins: dict[str, list[int | None]]
    """For each line of each file, its number in the project's file. None for a mark."""

    @property
    def program(self) -> Program:
        return Program(self.files)

    def names_in_project(self, shown: Iterable[Node], project: Iterable[Node]) -> dict[str, str]:
        """The project's name for each of the excerpt's nodes that can be told.

        They differ only for unnamed functions, since a reader can count only those that are shown.
        """
        places: defaultdict[tuple[str, int | None, str], tuple[list[str], list[str]]]
        places, names = defaultdict(lambda: ([], [])), {}
        for node in shown:
            if _NUMBERED.search(node.name):
                for span in node.spans:
                    places[node.file, self.origins[node.file][span.first - 1], node.kind][0].append(node.name)
            else:
                names[node.name] = node.name
        for node in project:
            if node.file in self.files and _NUMBERED.search(node.name):
                for span in node.spans:
                    places[node.file, span.first, node.kind][1].append(node.name)
        for here, there in places.values():
            if len(here) == len(there):
                names.update(zip(here, there, strict=True))
        return names


def write_excerpt(codebase: Codebase, parts: Collection[Part], *, with_prose: bool) -> Excerpt:
    """Writes the chosen parts as files, with or without the library's comments and docstrings.

    Those of a driver always stay, because they may be data, such as a command's help or a doctest.
    """
    files, origins = {}, {}
    used = {symbol for part in parts if codebase.is_library(part) for symbol in part.uses}
    for path in sorted({codebase.file[part] for part in parts}):
        page = Page(codebase, path, parts, used, with_prose or path in codebase.driver_files)
        page.write(codebase.outline[path], 1, len(page.source), {})
        files[path] = b"".join(line for _, line in page.lines)
        origins[path] = [number for number, _ in page.lines]
    return Excerpt(files, origins)


class Page:
    """Writes one file of an excerpt, and remembers which line of the source each line came from."""

    def __init__(
        self, codebase: Codebase, path: str, shown: Collection[Part], used: set[str], with_prose: bool
    ) -> None:
        self.source = codebase.code.files[path].splitlines(keepends=True)
        self.lines: list[tuple[int | None, bytes]] = []
        self._codebase, self._shown, self._used, self._with_prose = codebase, shown, used, with_prose

    def write(self, parts: Sequence[Part], first: int, last: int, prose: dict[int, int]) -> None:
        """Writes these lines, among which stand `parts`. `prose` has the last line of each run to drop."""
        for is_shown, neighbours in itertools.groupby(parts, lambda part: part in self._shown):
            group = list(neighbours)
            if not is_shown:
                first = self._leave_out(group, first, prose)
                continue
            for part in group:
                self._copy(first, part.lines.first - 1, prose)
                own = {} if self._with_prose else {span.first: span.last for span in part.prose}
                self.write(part.children, part.lines.first, part.lines.last, own)
                first = part.lines.last + 1
        self._copy(first, last, prose)

    def _leave_out(self, parts: list[Part], first: int, prose: dict[int, int]) -> int:
        """Writes one mark for each stretch of them that has none of their parent's own text between."""
        stretch: list[Part] = []
        for part, following in itertools.zip_longest(parts, parts[1:]):
            stretch.append(part)
            if following and not b"".join(self.source[part.lines.last : following.lines.first - 1]).strip():
                continue
            self._copy(first, stretch[0].lines.first - 1, prose)
            self._stand_in(stretch)
            first, stretch = part.lines.last + 1, []
        return first

    def _stand_in(self, parts: list[Part]) -> None:
        self._mark(parts[0].lines.first, self._describe(parts))

    def _describe(self, parts: list[Part]) -> str:
        """Names what shown code refers to, so that a reader knows that it exists, and a few others."""
        named = {part.name: not self._used.isdisjoint(part.defines) for part in parts if part.name}
        listed = [name for name, is_used in named.items() if is_used or len(named) <= _NAMES_IN_A_MARK]
        more = " and more" if listed and len(listed) < len(named) else ""
        return f"left out{': ' if listed else ''}{', '.join(listed)}{more}"

    def _copy(self, first: int, last: int, prose: dict[int, int]) -> None:
        while first <= last:
            if first in prose:
                self._shorten(first, prose[first])
                first = prose[first]
            else:
                self.lines.append((first, self.source[first - 1]))
            first += 1

    def _shorten(self, first: int, last: int) -> None:
        if last > first:
            self._mark(first, "text left out")
        else:
            self.lines.append((first, self.source[first - 1]))

    def _mark(self, number: int, text: str) -> None:
        line = self.source[number - 1]
        indentation = line[: len(line) - len(line.lstrip(b" \t"))]
        ending = b"\r\n" if line.endswith(b"\r\n") else b"\n"
        self.lines.append(
            (None, indentation + self._codebase.cutter.mark(text).encode(errors="replace") + ending)
        )
