"""Finds what a project's imports lead to besides its code: data files, packages and built output."""

import posixpath
import re
from collections.abc import Collection, Iterator

from traceeval.backend import DataRead, Program
from traceeval_js.analysis.packages import inside
from traceeval_js.analysis.resolution import Resolver, is_relative, joined, package_name
from traceeval_js.parsing import syntax
from traceeval_js.recording.projects import Repository

_IMPORT = re.compile(rb"""\b(?:from|import|require)\s*\(?\s*['"]([^'"?\s]+)(?:\?\w+)?['"]""")
_NOT_DATA = (*syntax.SUFFIXES, ".css", ".scss", ".less", ".svg", ".png", ".jpg", ".gif")


class Imports:
    """Finds imports by their spelling, which is quick and misses only those that are computed."""

    def __init__(self, repository: Repository, code: Program) -> None:
        self._repository = repository
        resolver = Resolver(repository.packages)
        self._all = [
            (path, found, specifier, resolver.resolve(path, specifier, is_esm=False))
            for path, content in code.files.items()
            for found in _IMPORT.finditer(content)
            for specifier in [found[1].decode(errors="replace")]
        ]

    def data(self) -> Iterator[DataRead]:
        """Imported files such as JSON. A runner may read them in a process that the shim does not watch."""
        for path, found, _, resolved in self._all:
            if resolved.kind == "file" and not resolved.name.endswith(_NOT_DATA):
                yield DataRead(resolved.name, path, found.string.count(b"\n", 0, found.start()) + 1)

    def packages(self) -> set[str]:
        """The names of the third-party packages that the code imports."""
        return {resolved.name for *_, resolved in self._all if resolved.kind == "package"}

    def need_build(self, test_files: Collection[str]) -> bool:
        """Whether tests import built output, or any code imports a sibling package that starts in some."""
        repository = self._repository
        folders = {manifest.get("name"): folder for folder, manifest in repository.packages.manifests.items()}
        for path, _, specifier, _ in self._all:
            if is_relative(specifier):
                target = joined(path, specifier) if path in test_files else None
            elif (target := folders.get(name := package_name(specifier))) is not None:
                target = inside(target, specifier.removeprefix(name).lstrip("/"))
            if target is not None and any(map(repository.is_built, self._entries(target))):
                return True
        return False

    def _entries(self, target: str) -> Iterator[str]:
        yield from (target, f"{target}.js")
        manifest = self._repository.packages.manifests.get(target, {})
        for entry in re.findall(r"'([^']+)'", repr([manifest.get("main"), manifest.get("exports")])):
            yield posixpath.normpath(inside(target, entry))
