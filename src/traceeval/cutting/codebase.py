"""Indexes the parts of a project's code, so that cutting can find them by line, node and symbol."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from traceeval.backend import Cutter, Node, Part, Program, Span


class Codebase:
    """All the code that excerpts are cut from. `driver_files` are its tests or drivers."""

    def __init__(
        self,
        code: Program,
        nodes: Sequence[Node],
        driver_files: Collection[str],
        cutter: Cutter,
        outline: Mapping[str, Sequence[Part]] | None = None,
    ) -> None:
        self.code, self.cutter = code, cutter
        self.driver_files = frozenset(driver_files)
        self.outline = cutter.outline(code) if outline is None else outline
        self.nodes = {node.name: node for node in nodes}
        self.library = frozenset(node.name for node in nodes if node.file not in self.driver_files)
        self.file: dict[Part, str] = {}
        self.parent: dict[Part, Part | None] = {}
        self.size: dict[Part, int] = {}
        """The lines that showing it adds, without its prose and children, and with the space above it."""
        self.defining: defaultdict[str, list[Part]] = defaultdict(list)
        self.changing: defaultdict[str, list[Part]] = defaultdict(list)
        self.registering: defaultdict[str, list[Part]] = defaultdict(list)
        for path, parts in self.outline.items():
            self._add(path, parts, None)
        self.parts_of: dict[str, list[Part]] = {}
        """Where each node is written. Top-level code that spans a file is in no one part."""
        self.functions_in: defaultdict[Part, list[str]] = defaultdict(list)
        for node in nodes:
            found = (self.part_at(node.file, span) for span in node.spans)
            self.parts_of[node.name] = list(dict.fromkeys(part for part in found if part))
            if node.kind != "top_level":
                for part in self.parts_of[node.name]:
                    self.functions_in[part].append(node.name)

    def part_at(self, path: str, lines: Span) -> Part | None:
        """The innermost part that holds all of these lines."""
        found, siblings = None, self.outline.get(path, ())
        while inner := next((part for part in siblings if _holds(part.lines, lines)), None):
            found, siblings = inner, inner.children
        return found

    def parts_in(self, path: str) -> Iterator[Part]:
        """Every part of a file, at any depth."""
        pending = list(self.outline.get(path, ()))
        while pending:
            pending += (part := pending.pop()).children
            yield part

    def is_library(self, part: Part) -> bool:
        return self.file[part] not in self.driver_files

    def lines(self, parts: Iterable[Part]) -> int:
        """About how long an excerpt of these parts is without its prose."""
        return sum(map(self.size.__getitem__, parts))

    def _add(self, path: str, parts: Sequence[Part], parent: Part | None) -> None:
        for part in parts:
            self.file[part], self.parent[part] = path, parent
            inner = sum(_length(child.lines) + 1 for child in part.children)
            prose = sum(_length(span) - 1 for span in part.prose)
            self.size[part] = max(1, _length(part.lines) - inner - prose) + 1
            for table, symbols in (
                (self.defining, part.defines),
                (self.changing, part.changes),
                (self.registering, part.registers),
            ):
                for symbol in symbols:
                    table[symbol].append(part)
            self._add(path, part.children, part)


def _holds(outer: Span, inner: Span) -> bool:
    return outer.first <= inner.first and inner.last <= outer.last


def _length(span: Span) -> int:
    return span.last - span.first + 1
