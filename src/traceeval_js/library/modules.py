"""Loads each file of a source at most once."""

import json
from collections.abc import Callable

from tree_sitter import Node

from traceeval.backend import reasons
from traceeval.backend.reasons import SkipError
from traceeval_js.analysis.imports import Import, runtime_imports
from traceeval_js.analysis.resolution import Resolver
from traceeval_js.library.layout import Layout, is_generated
from traceeval_js.library.reasons import DATA_FILE, GENERATED
from traceeval_js.parsing import syntax
from traceeval_js.parsing.outline import Module, read_module
from traceeval_js.parsing.repairs import parse_leniently
from traceeval_js.parsing.shapes import has_module_syntax


class Modules:
    """The code files of a source. `rewrite_helper` gives a test's helper without its framework."""

    def __init__(self, layout: Layout, resolver: Resolver, rewrite_helper: Callable[[str], bytes] | None):
        self.layout = layout
        self.resolver = resolver
        self._rewrite_helper = rewrite_helper
        self._loaded: dict[str, Module | SkipError] = {}
        self._contents: dict[str, bytes] = {}
        self._imports: dict[Module, list[Import]] = {}

    def get(self, path: str) -> Module:
        """Returns a parsed file. Raises `SkipError` if it cannot be used."""
        if path not in self._loaded:
            # Rewriting a helper looks at what it imports, which may import the helper.
            self._loaded[path] = SkipError(reasons.UNSUPPORTED, f"{path} imports itself")
            try:
                self._loaded[path] = self._load(path)
            except SkipError as error:
                self._loaded[path] = error
        loaded = self._loaded[path]
        if isinstance(loaded, SkipError):
            raise SkipError(loaded.reason, loaded.detail)
        return loaded

    def content(self, path: str) -> bytes:
        """Returns the bytes that a program is to have for a module, which `get` must have given."""
        return self._contents[path]

    def imports(self, module: Module) -> list[Import]:
        if module not in self._imports:
            self._imports[module] = runtime_imports(module)
        return self._imports[module]

    def is_esm(self, path: str) -> bool:
        return self.layout.is_declared_esm(path) or has_module_syntax(self.get(path).root)

    def data(self, path: str) -> str:
        """An expression for what a JSON file holds."""
        data = self.layout.read(path).decode("utf-8-sig", "replace").strip()
        # `__proto__` is an ordinary key in JSON, but not in a literal.
        return f"JSON.parse({json.dumps(data)})" if "__proto__" in data else data

    def _load(self, path: str) -> Module:
        content = _read(self.layout, path)
        if self._rewrite_helper and self.layout.is_test_code(path):
            content = self._rewrite_helper(path)
        module = read_module(path, content)
        _check(module.root, self.layout, path)
        self._contents[path] = content
        return module


def read_code(layout: Layout, path: str) -> tuple[bytes, Node]:
    """A file's content, and its tree with comments. Raises `SkipError` unless it is hand-written code."""
    content = _read(layout, path)
    return content, _check(parse_as_written(content, path), layout, path)


def parse_as_written(content: bytes, path: str) -> Node:
    """A tree whose text can be copied. Only TypeScript is repaired, where that changes little but types."""
    return parse_leniently(content, path) if syntax.is_typescript(path) else syntax.parse(content)


def _read(layout: Layout, path: str) -> bytes:
    shown = layout.source_path(path)
    if not syntax.is_code(path):
        raise SkipError(DATA_FILE, shown)
    try:
        content = layout.read(path)
    except OSError as error:
        raise SkipError(reasons.DOES_NOT_PARSE, f"{shown}: {error.strerror}") from None
    if is_generated(path, content):
        raise SkipError(GENERATED, shown)
    return content


def _check(root: Node, layout: Layout, path: str) -> Node:
    if place := syntax.first_error(root):
        raise SkipError(reasons.DOES_NOT_PARSE, f"{layout.source_path(path)}, line {syntax.line(place)}")
    return root
