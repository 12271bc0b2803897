"""What a piece of code refers to: variables from outside it, property names and other modules."""

from collections.abc import Container

import attrs
from tree_sitter import Node

from traceeval_js.shapes import arguments, callee_name, dotted, key_name, scope_names
from traceeval_js.syntax import FUNCTIONS, field, string_value, text

_SCOPES = FUNCTIONS | {"statement_block", "for_statement", "for_in_statement", "catch_clause"}
_GUARDS = frozenset({"try_statement", "if_statement", "ternary_expression"})
_VARIABLES = frozenset(
    {"identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"}
)
_ENUMERATORS = frozenset({"Object.keys", "Object.values", "Object.entries", "Object.getOwnPropertyNames"})


@attrs.frozen(order=True)
class Import:
    specifier: str
    is_esm: bool
    guarded: bool = False
    """In a `try` or under a condition, so the code may do without it."""
    lazy: bool = False
    """Inside a function."""


@attrs.define
class Uses:
    variables: set[str] = attrs.Factory(set)
    properties: set[str] = attrs.Factory(set)
    """Strings count too, since any of them can end up as a key."""
    indexed: set[str] = attrs.Factory(set)
    """The variables, and `this`, whose members are picked by a computed key or enumerated."""
    imports: list[Import] = attrs.Factory(list)


def uses_of(root: Node, leaving_out: Container[int] = ()) -> Uses:
    """`leaving_out` holds the ids of nodes that are accounted for on their own."""
    uses = Uses()
    pending: list[tuple[Node, frozenset[str], bool, bool]] = [(root, frozenset(), False, False)]
    while pending:
        node, local, guarded, lazy = pending.pop()
        kind = node.type
        if kind in _VARIABLES and (name := text(node)) not in local:
            uses.variables.add(name)
        _note_keys(node, kind, uses)
        if found := _import_in(node, kind):
            uses.imports.append(Import(*found, guarded, lazy))
        if kind in _SCOPES:
            local = local | scope_names(node)
            lazy = lazy or kind in FUNCTIONS
        guarded = guarded or kind in _GUARDS
        for child in reversed(node.named_children):
            if child.id not in leaving_out:
                pending.append((child, local, guarded, lazy))
    return uses


def _note_keys(node: Node, kind: str, uses: Uses) -> None:
    match kind:
        case "member_expression" if not _defines_export(node):
            uses.properties.add(text(field(node, "property")))
        case "shorthand_property_identifier_pattern" | "private_property_identifier":
            uses.properties.add(text(node))
        case "pair_pattern":
            uses.properties.add(key_name(field(node, "key")))
        case "import_specifier" | "export_specifier":
            uses.properties.add(key_name(field(node, "name")))
        case "string" | "template_string":
            uses.properties.add(string_value(node) or "")
        case "subscript_expression" if field(node, "index").type not in ("string", "number"):
            _note_indexed(field(node, "object"), uses)
        case "for_in_statement":
            _note_indexed(field(node, "right"), uses)
        case "call_expression" if callee_name(node) in _ENUMERATORS:
            for argument in arguments(node):
                _note_indexed(argument, uses)


def _defines_export(member: Node) -> bool:
    parent = member.parent if field(member, "object").text == b"exports" else None
    return parent is not None and parent.type == "assignment_expression" and field(parent, "left") == member


def _note_indexed(container: Node, uses: Uses) -> None:
    root, keys = dotted(container)
    if root.type in ("identifier", "this") and keys in ([], ["prototype"], ["exports"]):
        name = "exports" if keys == ["exports"] else text(root)
        uses.indexed.add("this" if name in ("self", "that", "_this") else name)


def _import_in(node: Node, kind: str) -> tuple[str, bool] | None:
    """The specifier, and whether it is resolved as an ES module's is."""
    if kind in ("import_statement", "export_statement") and (source := node.child_by_field_name("source")):
        return string_value(source) or "", True
    if kind == "call_expression" and (callee := field(node, "function").text) in (b"require", b"import"):
        given = arguments(node)
        if given and (specifier := string_value(given[0])):
            return specifier, callee == b"import"
    return None
