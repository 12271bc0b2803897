"""Reads what a project's package.json and tsconfig.json files say about its code."""

import json
import posixpath
from collections.abc import Callable, Iterable
from typing import Any

from tree_sitter import Node

from traceeval.backend import Program
from traceeval_js.parsing import syntax
from traceeval_js.parsing.syntax import field, parts

MANIFEST = "package.json"
TSCONFIG = "tsconfig.json"


class Packages:
    """The files of a project or a program, with its settings. `peek` gives a file's content."""

    def __init__(self, paths: Iterable[str], peek: Callable[[str], bytes]) -> None:
        self.paths = tuple(paths)
        self.files = frozenset(self.paths)
        self._peek = peek
        self.manifests = {
            posixpath.dirname(path): self._settings(path)
            for path in self.paths
            if posixpath.basename(path) == MANIFEST
        }
        """By folder."""
        self._options: dict[str, dict[str, Any]] = {}

    @staticmethod
    def of(program: Program) -> "Packages":
        return Packages(program.files, program.files.__getitem__)

    def package_of(self, path: str) -> tuple[str, dict[str, Any]]:
        """The folder and content of the nearest package.json."""
        while path:
            path = posixpath.dirname(path)
            if path in self.manifests:
                return path, self.manifests[path]
        return "", {}

    def is_declared_esm(self, path: str) -> bool:
        if path.endswith((".mjs", ".mts", ".cjs", ".cts")):
            return path.endswith((".mjs", ".mts"))
        return self.package_of(path)[1].get("type") == "module"

    def is_test_code(self, path: str) -> bool:
        """Whether the file serves tests, so that a package which it declares is not the project's."""
        return False

    def compiler_options(self, path: str) -> dict[str, Any]:
        """Returns the options of the nearest tsconfig.json and what it extends, with paths from the root."""
        while path:
            path = posixpath.dirname(path)
            if (config := posixpath.join(path, TSCONFIG)) in self.files:
                return self._options_in(config)
        return {}

    def _options_in(self, config: str) -> dict[str, Any]:
        if config in self._options:
            return self._options[config]
        options = self._options[config] = {}
        settings, folder = self._settings(config), posixpath.dirname(config)
        for base in _strings(settings.get("extends")):
            path = inside(folder, base)
            if found := next((name for name in (path, f"{path}.json") if name in self.files), None):
                options.update(self._options_in(found))
        if isinstance(own := settings.get("compilerOptions"), dict):
            options.update(own)
            if "baseUrl" in own:
                options["baseUrl"] = inside(folder, str(own["baseUrl"]))
            if "paths" in own:
                start, table = options.get("baseUrl", folder), own["paths"]
                options["paths"] = {
                    pattern: [inside(start, target) for target in _strings(targets)]
                    for pattern, targets in (table.items() if isinstance(table, dict) else ())
                }
        return options

    def _settings(self, path: str) -> dict[str, Any]:
        """Parses a file of settings, allowing comments and trailing commas as tsc does.

        No object gives `{}`.
        """
        content = self._peek(path).decode("utf-8-sig", "replace")
        try:
            settings = json.loads(content)
        except ValueError:
            root = syntax.parse(f"({content}\n)".encode())
            settings = None if root.has_error else _value(syntax.unparenthesized(parts(parts(root)[0])[0]))
        return settings if isinstance(settings, dict) else {}


def inside(folder: str, path: str) -> str:
    """Joins and normalizes paths. The root is the empty string."""
    whole = posixpath.normpath(posixpath.join(folder, path))
    return "" if whole == "." else whole


def _strings(setting: object) -> list[str]:
    return [one for one in (setting if isinstance(setting, list) else [setting]) if isinstance(one, str)]


def _value(node: Node) -> object:
    if node.type == "object":
        pairs = (pair for pair in parts(node) if pair.type == "pair")
        return {_value(field(pair, "key")): _value(field(pair, "value")) for pair in pairs}
    if node.type == "array":
        return list(map(_value, parts(node)))
    return node.type == "true" if node.type in ("true", "false") else syntax.string_value(node)
