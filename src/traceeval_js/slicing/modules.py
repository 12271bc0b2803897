"""Loads each file of a source at most once."""

import json
from collections.abc import Callable

from tree_sitter import Node

from traceeval.backend import reasons
from traceeval.backend.reasons import SkipError
from traceeval_js.resolution import Resolver
from traceeval_js.shapes import has_module_syntax
from traceeval_js.slicing.layout import NOT_YET_SUPPORTED, Layout, is_generated
from traceeval_js.slicing.reasons import DATA_FILE, GENERATED, TYPESCRIPT
from traceeval_js.slicing.triggers import exported_names
from traceeval_js.slicing.units import Module
from traceeval_js.syntax import JAVASCRIPT_SUFFIXES, first_error, line, parse, parts, string_value, walk


class Modules:
    def __init__(self, layout: Layout, resolver: Resolver, rewrite_helper: Callable[[str], bytes] | None):
        self.layout = layout
        self.resolver = resolver
        self._rewrite_helper = rewrite_helper
        self._loaded: dict[str, Module | SkipError] = {}
        self._loading: set[str] = set()

    def get(self, path: str) -> Module:
        """Raises `SkipError`."""
        if path not in self._loaded:
            self._loading.add(path)
            try:
                self._loaded[path] = self._load(path)
            except SkipError as error:
                self._loaded[path] = error
            finally:
                self._loading.remove(path)
        loaded = self._loaded[path]
        if isinstance(loaded, SkipError):
            raise SkipError(loaded.reason, loaded.detail)
        return loaded

    def is_esm(self, path: str) -> bool:
        return self.layout.is_declared_esm(path) or has_module_syntax(self.get(path).root.node)

    def data(self, path: str) -> str:
        """An expression for what a JSON file holds."""
        data = self.layout.read(path).decode("utf-8-sig", "replace").strip()
        # `__proto__` is an ordinary key in JSON, but not in a literal.
        return f"JSON.parse({json.dumps(data)})" if "__proto__" in data else data

    def _load(self, path: str) -> Module:
        content, root = read_code(self.layout, path)
        if self._rewrite_helper and self.layout.is_test_code(path):
            content = self._rewrite_helper(path)
            root = parse(content)
        return Module(path, content, root, lambda specifier: self._names_from(path, specifier))

    def _names_from(self, importer: str, specifier: str) -> list[str] | None:
        target = self.resolver.resolve(importer, specifier, is_esm=True)
        if target.kind != "file" or target.name in self._loading:
            return None
        try:
            root = self.get(target.name).root.node
        except SkipError:
            return None
        names: list[str] = []
        for statement in (part for part in parts(root) if part.type == "export_statement"):
            own = list(exported_names(statement))
            if not own and (source := statement.child_by_field_name("source")):
                self._loading.add(target.name)
                passed_on = self._names_from(target.name, string_value(source) or "")
                self._loading.remove(target.name)
                if passed_on is None:
                    return None
                own = passed_on
            names += own
        return names


def read_code(layout: Layout, path: str) -> tuple[bytes, Node]:
    """A file's content and tree. Raises `SkipError` unless it is plain JavaScript as people write it."""
    shown = layout.source_path(path)
    if not path.endswith(JAVASCRIPT_SUFFIXES):
        raise SkipError(TYPESCRIPT if path.endswith(NOT_YET_SUPPORTED) else DATA_FILE, shown)
    try:
        content = layout.read(path)
    except OSError as error:
        raise SkipError(reasons.DOES_NOT_PARSE, f"{shown}: {error.strerror}") from None
    if is_generated(path, content):
        raise SkipError(GENERATED, shown)
    root = parse(content)
    if (b"</" in content or b"/>" in content) and any(node.type.startswith("jsx_") for node in walk(root)):
        raise SkipError(TYPESCRIPT, shown)
    if place := first_error(root):
        raise SkipError(reasons.DOES_NOT_PARSE, f"{shown}, line {line(place)}")
    return content, root
