"""The private copy that a project is built in, and from which each run of its tests gets another."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from tree_sitter import Query, QueryCursor

from traceeval.backend import Program, Source, copy_source
from traceeval_java.parsing import syntax
from traceeval_java.parsing.sources import encoding_of, java_sources

_FUNCTIONS = Query(
    syntax.LANGUAGE,
    "[(lambda_expression) (method_declaration) (constructor_declaration) (compact_constructor_declaration)]"
    " @function",
)
_RESOURCE = re.compile(r"(^|/)src/[^/]+/resources/")


class Project:
    """A source's copy, in which every function has its lines to itself.

    A class file tells where a lambda or an anonymous class was written by line alone. The instrumenter
    puts the user's line numbers back.
    """

    def __init__(self, source: Source, root: Path) -> None:
        self.source = source
        self.root = root
        self.java_files = [path for path in source.paths if is_java(path)]
        self._spread: dict[str, tuple[bytes, list[int]]] = {}
        copy_source(source, root)
        for path in self.java_files:
            written = source.read(path)
            spread, added = _spread(java_sources(Program({path: written}))[path])
            if added:
                content = spread.decode().encode(encoding_of(written))
                (root / path).write_bytes(content)
                self._spread[path] = content, added

    def name_of(self, place: Path) -> str:
        """Returns the path in the source of a place in the copy. The root's is empty."""
        return "/".join(place.relative_to(self.root).parts)

    def as_compiled(self, path: str) -> tuple[bytes, list[int]]:
        """A source file as the build left it, and the lines that begin at a newline of ours."""
        content = (self.root / path).read_bytes() if (self.root / path).is_file() else b""
        spread, added = self._spread.get(path, (b"", []))
        return content, added if content == spread else []

    def remove_links(self) -> None:
        """Makes the copy safe to read after a build, which could have linked to the user's files."""
        for entry in _entries(self.root):
            if not entry.is_file(follow_symlinks=False) and not entry.is_dir(follow_symlinks=False):
                os.unlink(entry)

    def copy_built(self, folder: Path, instrumented: Path | None) -> None:
        """Fills a folder with the built project, its sources as written and its instrumented classes."""
        changed = {path: self.source.root / path for path in self._spread}
        if instrumented and instrumented.is_dir():
            changed |= {os.path.relpath(entry, instrumented): Path(entry) for entry in _entries(instrumented)}
        for entry in _entries(self.root):
            path = entry.path[len(str(self.root)) + 1 :]
            if entry.is_dir(follow_symlinks=False):
                (folder / path).mkdir()
            elif path in changed:
                shutil.copyfile(changed[path], folder / path)
            elif entry.is_file(follow_symlinks=False):
                shutil.copy(entry, folder / path)


def is_java(path: str) -> bool:
    """Whether it is a source file that declares types, and no test's data."""
    return path.endswith(".java") and not path.endswith("-info.java") and not _RESOURCE.search(path)


def _entries(folder: Path | str) -> Iterator[os.DirEntry[str]]:
    with os.scandir(folder) as listing:
        entries = list(listing)
    for entry in entries:
        yield entry
        if entry.is_dir(follow_symlinks=False):
            yield from _entries(entry.path)


def _spread(source: bytes) -> tuple[bytes, list[int]]:
    root = syntax.parse(source)
    breaks: set[int] = set()
    for function in [] if root.has_error else QueryCursor(_FUNCTIONS).captures(root).get("function", []):
        start, end = function.start_byte, function.end_byte
        if source[source.rfind(b"\n", 0, start) + 1 : start].strip():
            breaks.add(start)
        if source[end : source.find(b"\n", end) % (len(source) + 1)].strip():
            breaks.add(end)
    offsets = sorted(breaks)
    pieces = [source[start:end] for start, end in zip([0, *offsets], [*offsets, None], strict=True)]
    added, line = [], 1
    for piece in pieces[:-1]:
        line += piece.count(b"\n") + 1
        added.append(line)
    return b"\n".join(pieces), added
