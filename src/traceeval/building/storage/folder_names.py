"""Tells apart folders of one name, such as `a/src` and `b/src`, though a corpus stores no path."""

import contextlib
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

import attrs

from traceeval.backend import Source
from traceeval.corpus.ids import built_ids
from traceeval.corpus.instance import Instance
from traceeval.corpus.layout import subfolders
from traceeval.errors import InputError

_SAME_LIBRARY = 0.5
"""The share of a source's stored library lines that a folder must still have, to be that source."""
_SAMPLE = 50


def named_apart(source: Source, corpus: Path) -> Source:
    """The source under its folder's name, with parents added if another library has that name."""
    if source.origin.kind != "folder":
        return source
    parts = source.root.resolve().parts
    names = ["/".join(parts[start:]) for start in range(len(parts) - 1, 0, -1)]
    stored = {name: lines for name in names if (lines := _stored_lines(corpus, name))}
    files = {file for lines in stored.values() for file, _ in lines}
    here = _lines((path, source.read(path)) for path in source.paths if PurePosixPath(path).name in files)
    shares = {name: len(lines & here) / len(lines) for name, lines in stored.items()}
    known = [name for name in shares if shares[name] >= _SAME_LIBRARY]
    unused = (name for name in names if name not in stored)
    name = max(known, key=shares.__getitem__) if known else next(unused, source.origin.name)
    return attrs.evolve(source, origin=attrs.evolve(source.origin, name=name))


def _stored_lines(corpus: Path, name: str) -> set[tuple[str, bytes]]:
    """The library lines that some of the corpus's instances have from the folder of this name."""
    lines: set[tuple[str, bytes]] = set()
    for language in subfolders(corpus):
        for id in built_ids(corpus / language, name)[:_SAMPLE]:
            instance = Instance(language, id, corpus / language / id)
            with contextlib.suppress(InputError):  # The build itself deals with damage.
                if (record := instance.record) and record.origin.identity == ("folder", name, None):
                    files = instance.program.files.items()
                    lines |= _lines(file for file in files if record.files.get(file[0]) == "library")
    return lines


def _lines(files: Iterable[tuple[str, bytes]]) -> set[tuple[str, bytes]]:
    """Each line with its file's name, without the layout that a formatter would change."""
    return {
        (PurePosixPath(path).name, b"".join(line.split()))
        for path, content in files
        for line in content.splitlines()
        if line.strip(b" \t(){}[];,")
    }
