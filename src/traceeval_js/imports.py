"""Finds where a file names the modules that it imports."""

import attrs
from tree_sitter import Node

from traceeval_js import syntax
from traceeval_js.shapes import arguments

_HOLDERS = frozenset({"import_statement", "export_statement", "import_require_clause", "call_expression"})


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


def imports_in(root: Node, path: str) -> list[Import]:
    """In source order."""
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
