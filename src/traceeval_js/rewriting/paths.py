"""Gives files and folders new names, and keeps what refers to them in step."""

import json
import posixpath
import re

from tree_sitter import Node

from traceeval.backend import Program
from traceeval_js.parsing import syntax

_RESOLVED = (*syntax.SUFFIXES, ".json")
_FOUND_BY_NAME = frozenset({"main", "index", "package", "tsconfig", "node_modules"})
_RELATIVE_PATH = re.compile(rb'(?<=")\./[ -!#-~]*(?=")')
_HOLD_PATHS = ("main", "module", "exports", "imports")


def is_specifier(string: Node) -> bool:
    """Says whether a string literal names a module, in an import, an export or a `require`."""
    holder = string.parent
    if holder is not None and holder.type == "arguments" and holder.parent is not None:
        callee = holder.parent.child_by_field_name("function")
        return callee is not None and callee.text in (b"require", b"import", b"require.resolve")
    return holder is not None and holder.child_by_field_name("source") == string


class Paths:
    """A stem gets one new name wherever it stands, so a specifier is mapped without being resolved."""

    def __init__(self, program: Program, *, renames: bool) -> None:
        self._stems: dict[str, str] = {}
        for path in program.files if renames else ():
            if path.endswith(_RESOLVED) and "node_modules" not in path.split("/"):
                for stem in map(_stem, path.split("/")):
                    if stem not in _FOUND_BY_NAME:
                        self._stems.setdefault(stem, f"part{len(self._stems) + 1}")
        self.moved = {path: self._path(path) for path in program.files}
        if len(set(self.moved.values())) < len(self.moved):
            self._stems, self.moved = {}, {path: path for path in program.files}

    def _path(self, path: str) -> str:
        own, mark, installed = path.partition("node_modules/")
        segments = (self._stems.get(stem := _stem(one), stem) + one[len(stem) :] for one in own.split("/"))
        return "/".join(segments) + mark + installed

    def specifier(self, specifier: str) -> str:
        return self._path(specifier) if specifier.startswith(".") else specifier

    def manifest(self, content: bytes, *, needs_name: bool) -> bytes:
        """A package.json with only what Node reads of it."""
        try:
            fields = json.loads(content)
        except ValueError:
            return content
        if not isinstance(fields, dict) or not self._stems:
            return content
        kept = {key: fields[key] for key in ("type", "version", *["name"][:needs_name]) if key in fields}
        kept |= {key: self._paths_in(fields[key]) for key in _HOLD_PATHS if key in fields}
        return (json.dumps(kept, indent=2) + "\n").encode()

    def compiler_settings(self, content: bytes) -> bytes:
        """A tsconfig.json whose `paths` lead to the files under their new names."""
        return _RELATIVE_PATH.sub(lambda found: self._path(found[0].decode()).encode(), content)

    def _paths_in(self, value: object) -> object:
        if isinstance(value, dict):
            return {key: self._paths_in(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self._paths_in(inner) for inner in value]
        return self._path(value) if isinstance(value, str) else value


def _stem(segment: str) -> str:
    return posixpath.splitext(segment)[0] if segment.endswith(_RESOLVED) else segment
