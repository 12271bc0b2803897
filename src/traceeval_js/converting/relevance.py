"""Tells which variables a statement of a test file matters to, so that a driver can do without the rest."""

from collections.abc import Container, Iterator

from tree_sitter import Node

from traceeval_js.analysis.scopes import declared_names
from traceeval_js.parsing.shapes import (
    NAMED_DECLARATIONS,
    VARIABLE_DECLARATIONS,
    arguments,
    callee_name,
    dotted,
    required,
)
from traceeval_js.parsing.syntax import field, parts, text, unparenthesized

_EXTENDERS = frozenset(
    {"defineProperty", "inherits", "setPrototypeOf", "assign", "defineProperties", "freeze", "seal"}
)
_ALIASES = frozenset(
    {"identifier", "this", "member_expression", "assignment_expression", "binary_expression"}
    | {"ternary_expression"}
)


def matters_to(node: Node, owned: Container[str]) -> frozenset[str] | None:
    """The variables whose use makes a statement or declarator needed. None if it always is.

    `owned` holds the variables whose objects only this file can reach until it hands them out.
    """
    names, value = list(declared_names(node)), node.child_by_field_name("value")
    if node.type == "expression_statement":
        value = parts(node)[0]
    elif node.type == "export_statement":
        return None
    changed = list(_changed_by(value)) if value else []
    if any(name not in owned for name in changed):
        return None
    return frozenset([*names, *changed]) or None


def _changed_by(expression: Node) -> Iterator[str]:
    """The variables that the targets of `a = b.c = value`, or that of `inherits(A, B)`, start from."""
    is_statement = expression.parent is not None and expression.parent.type == "expression_statement"
    if is_statement and callee_name(expression).rpartition(".")[2] in _EXTENDERS:
        yield from (text(dotted(first)[0]) for first in arguments(expression)[:1])
    while (expression := unparenthesized(expression)).type == "assignment_expression":
        yield text(dotted(field(expression, "left"))[0])
        expression = field(expression, "right")


def owned_names(node: Node) -> Iterator[str]:
    """The variables that a statement declares, other than imports and aliases of other objects."""
    if node.type in NAMED_DECLARATIONS:
        yield from declared_names(node)
    elif node.type in VARIABLE_DECLARATIONS or node.type == "export_statement":
        for part in parts(node):
            yield from owned_names(part)
    elif node.type == "variable_declarator":
        value = node.child_by_field_name("value")
        if value is None or not (unparenthesized(value).type in _ALIASES or required(value)):
            yield from declared_names(node)
