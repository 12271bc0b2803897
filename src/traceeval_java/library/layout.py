"""Reads a source's Java files, and tells the library from its tests by where they lie."""

import re

import attrs

from traceeval.backend import Source
from traceeval_java.library.catalog import Catalog
from traceeval_java.library.classpath import Classpath
from traceeval_java.library.declarations import File
from traceeval_java.parsing.sources import decoded

_NOT_CODE = re.compile(
    r"(^|/)(module-info|package-info)\.java$|(^|/)src/\w+/resources/|(^|/)META-INF/"
    r"|(^|/)(target|build)/(generated[\w-]*|classes|test-classes|tmp)/"
)
_MAIN_ROOT = re.compile(r"(^|/)src/main/")
_TEST_FOLDER = re.compile(r"(java)?tests?|testFixtures|it|\w+Tests?|tests?[-_]\w+|\w+[-_]tests?")
_TEST_FRAMEWORK = re.compile(rb"(?m)^\s*import\s+(static\s+)?(org\.junit|junit\.framework|org\.testng)\.")
_PACKAGE = re.compile(rb"(?m)^\s*package\s+[\w.]+\s*;")


@attrs.frozen
class Layout:
    """A source's parsed Java files, divided into the library and its tests."""

    catalog: Catalog
    """Of the library alone."""
    library: list[File]
    tests: list[File]
    """With their helpers, in a layer over the library."""


def read_layout(source: Source, environment: str | None) -> Layout:
    """Parses a source's Java files and sorts them. `environment` is the user's class path."""
    layout = Layout(Catalog(Classpath(environment)), [], [])
    test_layer = layout.catalog.layer()
    for path in source.paths:
        if path.endswith(".java") and not _NOT_CODE.search(path):
            file = _read(path, as_utf8(source.read(path)), layout.catalog)
            is_test = _is_test(file)
            if is_test:
                file.universe = test_layer
            file.universe.add(file)
            (layout.tests if is_test else layout.library).append(file)
    return layout


def as_utf8(data: bytes) -> bytes:
    """Converts a source file to UTF-8, in which programs are compiled, and lone returns to newlines."""
    return re.sub(r"\r(?!\n)", "\n", decoded(data)).encode()  # The parser ends no comment at a lone return.


def _read(path: str, content: bytes, catalog: Catalog) -> File:
    file = File(path, content, catalog)
    if not file.problem:
        return file
    # An empty class of the file's name, so that whatever needs it is skipped for the right reason.
    package = _PACKAGE.search(content)
    name = path.rpartition("/")[2].removesuffix(".java")
    stub = File(path, (package[0] if package else b"") + f"class {name} {{}}".encode(), catalog)
    stub.problem = file.problem
    return stub


def _is_test(file: File) -> bool:
    root = file.path.removesuffix(file.program_path) if file.path.endswith(file.program_path) else file.path
    if _MAIN_ROOT.search(root):
        return False
    return any(map(_TEST_FOLDER.fullmatch, root.split("/")[:-1])) or bool(_TEST_FRAMEWORK.search(file.source))
