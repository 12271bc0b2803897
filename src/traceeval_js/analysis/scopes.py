"""Tells which declaration each identifier of a module refers to."""

from collections.abc import Iterator

import attrs
from tree_sitter import Node

from traceeval_js.parsing import syntax
from traceeval_js.parsing.shapes import NAMED_DECLARATIONS, VARIABLE_DECLARATIONS
from traceeval_js.parsing.syntax import field, parts, text

Variable = tuple[int, str]
"""The `id` of the node whose scope declares it, and its name."""

REFERENCES = frozenset(
    {
        "identifier",
        "shorthand_property_identifier",
        "shorthand_property_identifier_pattern",
        "type_identifier",
    }
)
_BLOCKS = frozenset({"statement_block", "for_statement", "for_in_statement", "catch_clause", "switch_body"})
_HOISTING = syntax.FUNCTIONS | syntax.NAMESPACES | {"class_static_block"}
_NAMED_OUTSIDE = syntax.FUNCTION_DECLARATIONS | syntax.NAMESPACES


@attrs.define(eq=False)
class _Scope:
    node: Node
    outer: "_Scope | None"
    names: set[str] = attrs.Factory(set)

    @property
    def hoisting(self) -> "_Scope":
        scope = self
        while scope.outer is not None and scope.node.type not in _HOISTING:
            scope = scope.outer
        return scope


def pattern_parts(patterns: list[Node]) -> Iterator[Node]:
    """The nodes of binding patterns, without the expressions in them."""
    pending = list(patterns)
    while pending:
        node = pending.pop()
        yield node
        if (bound := syntax.with_default(node)[0]) is not node:
            pending.append(bound)
        elif node.type == "pair_pattern":
            pending.append(field(node, "value"))
        else:
            pending.extend(parts(node))


def bound_names(patterns: list[Node]) -> Iterator[str]:
    """Yields the names of the variables that some binding patterns declare, in source order."""
    names = (node for node in pattern_parts(patterns) if node.type in REFERENCES)
    return map(name_of, sorted(names, key=lambda node: node.start_byte))


def declared_by(declaration: Node) -> list[Node]:
    """The identifiers that a declaration of a function, class, variable, enum, namespace or type binds."""
    if declaration.type == "ambient_declaration":
        return []
    if declaration.type == "import_alias":
        return parts(declaration)[:1]
    if (name := declaration.child_by_field_name("name")) is not None:
        while name.type in ("nested_identifier", "member_expression"):
            name = name.named_children[0]
        return [name] if name.type in REFERENCES else []
    patterns = [field(declarator, "name") for declarator in parts(declaration)]
    return [node for node in pattern_parts(patterns) if node.type in REFERENCES]


def declared_names(node: Node) -> Iterator[str]:
    """The variables that a statement, or a part of an import, itself declares."""
    if node.type in NAMED_DECLARATIONS:
        yield text(field(node, "name"))
    elif node.type == "variable_declarator":
        yield from bound_names([field(node, "name")])
    elif node.type in ("import_specifier", "namespace_import"):
        yield text(parts(node)[-1])
    elif node.type in VARIABLE_DECLARATIONS | {
        "import_statement",
        "import_clause",
        "named_imports",
        "import_require_clause",
    }:
        for part in parts(node):
            yield from [text(part)] if part.type == "identifier" else declared_names(part)
    elif node.type == "export_statement" and (inner := node.child_by_field_name("declaration")):
        yield from declared_names(inner)


def hoisted_names(statement: Node) -> Iterator[str]:
    """The variables declared with `var`, in the statement or in any block of it."""
    if statement.type == "variable_declaration":
        yield from declared_names(statement)
    elif statement.type.endswith(("_statement", "_block", "_clause", "switch_body", "_case", "_default")):
        if (word := statement.child_by_field_name("kind")) and word.type == "var":
            yield from bound_names([field(statement, "left")])
        for part in statement.named_children:
            yield from hoisted_names(part)


def name_of(identifier: Node) -> str:
    """Returns an identifier's name, with its escapes resolved."""
    return syntax.unescape(text(identifier))


def resolve(root: Node) -> dict[int, Variable]:
    """Maps the offset of each identifier, declaring or not, to its variable. Globals are left out.

    A function declared in a block is taken to be visible in the whole function, as in sloppy code.
    """
    uses: list[tuple[Node, _Scope]] = []
    pending = [(root, _Scope(root, None))]
    while pending:
        node, scope = pending.pop()
        kind = node.type
        if kind in REFERENCES:
            uses.append((node, scope))
            continue
        if kind == "ambient_declaration":
            continue
        inner = _Scope(node, scope) if kind in _BLOCKS or kind in _HOISTING or kind == "class" else scope
        _declare(node, scope, inner)
        own_name = node.child_by_field_name("name") if kind in _NAMED_OUTSIDE else None
        for child in node.named_children:
            pending.append((child, scope if child == own_name else inner))
    variables = {}
    for node, start in uses:
        name = name_of(node)
        found: _Scope | None = start
        while found is not None and name not in found.names:
            found = found.outer
        if found is not None:
            variables[node.start_byte] = (found.node.id, name)
    return variables


def _declare(node: Node, scope: _Scope, inner: _Scope) -> None:
    def fields(*names: str) -> Iterator[str]:
        return bound_names([child for name in names if (child := node.child_by_field_name(name))])

    match node.type:
        case "lexical_declaration" | "using_declaration" | "variable_declaration":
            target = scope.hoisting if node.type == "variable_declaration" else scope
            target.names.update(map(name_of, declared_by(node)))
        case "for_in_statement" if (kind := node.child_by_field_name("kind")) is not None:
            (scope.hoisting if kind.type == "var" else inner).names.update(fields("left"))
        case "function_declaration" | "generator_function_declaration":
            scope.hoisting.names.update(fields("name"))
            inner.names.update(fields("parameters"))
        case (
            "class_declaration"
            | "abstract_class_declaration"
            | "enum_declaration"
            | "internal_module"
            | "module"
            | "import_alias"
            | "interface_declaration"
            | "type_alias_declaration"
        ):
            scope.names.update(map(name_of, declared_by(node)))
        case "function_expression" | "generator_function" | "class":
            inner.names.update(fields("name", "parameters"))
        case "arrow_function" | "method_definition" | "catch_clause":
            inner.names.update(fields("parameter", "parameters"))
        case "import_specifier":
            scope.names.update(fields("alias") if node.child_by_field_name("alias") else fields("name"))
        case "import_clause" | "namespace_import" | "import_require_clause":
            scope.names.update(name_of(part) for part in parts(node) if part.type == "identifier")
