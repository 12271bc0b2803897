"""Edits a file's imports so that Node finds what they mean, without moving a line."""

import functools
import json
from collections.abc import Iterator, Mapping

from tree_sitter import Node

from traceeval.backend.edits import Edit, edited, replacing
from traceeval_js.analysis import scopes
from traceeval_js.analysis.imports import Import, imports_in
from traceeval_js.analysis.resolution import Resolver, is_relative, relative_specifier
from traceeval_js.parsing import syntax
from traceeval_js.parsing.outline import MOST_SHARED_MODULES, Module
from traceeval_js.parsing.shapes import key_name
from traceeval_js.parsing.syntax import field, parts

_TYPE_DECLARATIONS = ("interface_declaration", "type_alias_declaration")


class Linker:
    """Rewrites the imports of a program's modules. `renamed` has the path that each transpiled file runs
    under.
    """

    def __init__(self, modules: Mapping[str, Module], renamed: Mapping[str, str], resolver: Resolver) -> None:
        self._modules, self._renamed, self._resolver = modules, renamed, resolver
        self._types: dict[str, set[str]] = {}

    def linked(self, module: Module, is_esm: bool) -> bytes:
        """The module's source, which is to run as an ES module or not."""
        if not self._renamed and not is_esm:
            return module.source
        found = _imports_of(module)
        return edited(module.source, (edit for one in found for edit in self._edits(module, one, is_esm)))

    def _edits(self, module: Module, found: Import, is_esm: bool) -> Iterator[Edit]:
        target = self._resolver.resolve(module.path, found.specifier, is_esm=found.is_esm)
        if target.kind == "package" and is_esm and self._resolver.has_stand_in(f"{found.specifier}.js"):
            yield replacing(found.literal, json.dumps(f"{found.specifier}.js"))
        if target.kind != "file":
            return
        is_transpiled = module.path in self._renamed
        lacks_ending = found.is_esm and is_relative(found.specifier) and target.route != "exact"
        specifier = found.specifier
        if is_transpiled or lacks_ending or target.name in self._renamed:
            specifier = relative_specifier(module.path, self._renamed.get(target.name, target.name))
        is_statement = found.holder.type in ("import_statement", "export_statement")
        has_attributes = (found.holder.text or b"").rstrip(b"; \t\r\n").endswith(b"}")
        needs_type = is_esm and is_statement and target.name.endswith(".json") and not has_attributes
        if needs_type and (is_transpiled or lacks_ending):
            yield replacing(found.literal, json.dumps(specifier) + ' with { type: "json" }')
        elif specifier != found.specifier:
            yield replacing(found.literal, json.dumps(specifier))
        if is_esm and is_statement and syntax.is_typescript(module.path) and not found.is_type_only:
            # A file is compiled alone, so it must be told which names are types that no module exports.
            for name in _specifiers(found.holder):
                if not syntax.has_token(name, "type") and _imported(name) in self._types_of(target.name):
                    yield name.start_byte, name.start_byte, "type "

    def _types_of(self, path: str) -> set[str]:
        """The names that a file exports as types only."""
        if path in self._types or path not in self._modules:
            return self._types.get(path, set())
        module, types, values = self._modules[path], self._types.setdefault(path, set()), set[str]()
        local_types, local_values = set[str](), set[str]()
        sources = {found.holder.id: found.specifier for found in _imports_of(module)}
        listed: list[Node] = []
        for statement in parts(module.root):
            declaration = statement.child_by_field_name("declaration") or statement
            is_export = statement.type == "export_statement"
            if statement.id in sources:
                theirs = self._types_of(self._resolver.resolve(path, sources[statement.id], is_esm=True).name)
                if is_export and syntax.has_token(statement, "*"):
                    types |= theirs
                (types if is_export else local_types).update(
                    key_name(name.children[-1])
                    for name in _specifiers(statement)
                    if _is_marked(name, statement) or _imported(name) in theirs
                )
            elif declaration.type.endswith("_declaration"):
                names = set(map(scopes.name_of, scopes.declared_by(declaration)))
                is_type = declaration.type in _TYPE_DECLARATIONS
                (local_types if is_type else local_values).update(names)
                (types if is_type else values).update(names if is_export else ())
            elif is_export:
                listed += _specifiers(statement)
        local_types -= local_values
        types.update(key_name(name.children[-1]) for name in listed if _imported(name) in local_types)
        types -= values
        return types


@functools.lru_cache(MOST_SHARED_MODULES)
def _imports_of(module: Module) -> tuple[Import, ...]:
    return tuple(imports_in(module.root, module.path))


def _specifiers(statement: Node) -> list[Node]:
    return [node for node in syntax.walk(statement) if node.type in ("import_specifier", "export_specifier")]


def _imported(specifier: Node) -> str:
    return key_name(field(specifier, "name"))


def _is_marked(specifier: Node, statement: Node) -> bool:
    return syntax.has_token(specifier, "type") or syntax.has_token(statement, "type")
