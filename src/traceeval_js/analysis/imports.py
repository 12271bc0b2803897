"""Finds where a file names the modules that it imports."""

import re
from collections.abc import Iterator

import attrs
from tree_sitter import Node

from traceeval_js.analysis.scopes import declared_names
from traceeval_js.parsing import syntax
from traceeval_js.parsing.outline import Module
from traceeval_js.parsing.shapes import arguments

_HOLDERS = frozenset({"import_statement", "export_statement", "import_require_clause", "call_expression"})
_GUARDS = frozenset({"try_statement", "if_statement", "ternary_expression"})
_VALUES = frozenset({"identifier", "shorthand_property_identifier"})
_NO_VALUES = syntax.TYPES | {"import_statement", "nested_type_identifier", "type_query"}
_RELATIVE_START = re.compile(rb"""["'`](\.\.?/[^"'`$]*)""")


@attrs.frozen
class Import:
    """One import whose specifier is written out."""

    specifier: str
    literal: Node
    holder: Node
    """The statement or call."""
    is_esm: bool
    """Whether it is written as `import` or `export`, and not as `require`."""

    @property
    def is_type_only(self) -> bool:
        return syntax.has_token(self.holder, "type")

    @property
    def is_guarded(self) -> bool:
        """Whether it is in a `try` or under a condition, so that the code may do without it."""
        return _is_inside(self.holder, _GUARDS)

    @property
    def is_lazy(self) -> bool:
        return _is_inside(self.holder, syntax.FUNCTIONS)


def imports_in(root: Node, path: str) -> list[Import]:
    """Lists the imports, re-exports and `require` calls of a file that name a module, in source order."""
    found = []
    for holder in syntax.find_all(root, _HOLDERS, path):
        literal, is_esm = holder.child_by_field_name("source"), holder.type != "import_require_clause"
        if holder.type == "call_expression":
            callee = holder.children[0]
            if callee.child_count == 0 or callee.type == "import":
                is_esm = callee.text == b"import"
                literal = next(iter(arguments(holder)), None) if is_esm or callee.text == b"require" else None
        if literal is not None and (specifier := syntax.string_value(literal)):
            found.append(Import(specifier, literal, holder, is_esm))
    return found


def runtime_imports(module: Module) -> list[Import]:
    """Lists the imports that remain when a file runs. TypeScript drops one of which no value is used."""
    found = imports_in(module.root, module.path)
    if not syntax.is_typescript(module.path):
        return found
    nodes = syntax.find_all(module.root, _VALUES, module.path)
    values = {syntax.text(node) for node in nodes if not _is_inside(node, _NO_VALUES)}
    values.update(("React", "h") if module.path.endswith(".tsx") else ())

    def is_kept(one: Import) -> bool:
        names = list(declared_names(one.holder))
        is_unused = bool(names) and values.isdisjoint(names)
        return not (one.is_type_only or is_unused or _is_inside(one.holder, syntax.TYPES))

    return list(filter(is_kept, found))


def computed_prefixes(module: Module) -> Iterator[str]:
    """How each relative specifier starts that is put together as the code runs."""
    for call in syntax.find_all(module.root, frozenset({"call_expression"}), module.path):
        callee = call.children[0]
        is_load = callee.type in ("identifier", "import") and callee.text in (b"require", b"import")
        if is_load and (given := arguments(call)) and syntax.string_value(given[0]) is None:
            if start := _RELATIVE_START.match(given[0].text or b""):
                yield start[1].decode(errors="replace")
            elif b"__dirname" in (given[0].text or b""):
                yield "./"


def _is_inside(node: Node, kinds: frozenset[str]) -> bool:
    holder = node.parent
    while holder is not None and holder.type not in kinds:
        holder = holder.parent
    return holder is not None
