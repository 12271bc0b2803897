"""Tells which statements define a function, and which lists inside a statement can be split further."""

from collections.abc import Container, Iterator

from tree_sitter import Node

from traceeval_js.cutting.links import exported_keys
from traceeval_js.parsing import syntax
from traceeval_js.parsing.shapes import VARIABLE_DECLARATIONS, is_wrapper
from traceeval_js.parsing.syntax import field, parts, unparenthesized
from traceeval_js.parsing.testcalls import role_of

_LONG_FUNCTION = 40
"""A function of more lines than this can be shown without the functions that are defined in it."""
_LISTS = frozenset({"class_body", "named_imports", "export_clause"})


def value_of(item: Node) -> Node:
    """What a statement or member comes down to: the `f` of `export const a = f` or `a.b = c = f`."""
    while True:
        item = unparenthesized(item)
        inner = None
        if item.type in ("export_statement", "expression_statement", "await_expression"):
            inner = parts(item)[-1] if parts(item) else None
        elif item.type in VARIABLE_DECLARATIONS and len(parts(item)) == 1:
            inner = parts(item)[0]
        elif item.type in ("variable_declarator", "pair") or item.type in syntax.FIELDS:
            inner = item.child_by_field_name("value")
        elif item.type == "assignment_expression":
            inner = field(item, "right")
        if inner is None:
            return item
        item = inner


def lists_in(item: Node, holding_tests: Container[int]) -> Iterator[tuple[Node, bool]]:
    """The lists to split in a statement or member, each with whether it runs as the file is loaded.

    `holding_tests` has the ids of the nodes that hold a test.
    """
    pending = [item]
    while pending:
        node = pending.pop()
        kind = node.type
        declares_several = kind in VARIABLE_DECLARATIONS and len(parts(node)) > 1
        if kind in _LISTS or declares_several or (kind == "object" and _holds_definitions(node)):
            yield node, True
        elif kind == "object_pattern":
            if all(part.type == "shorthand_property_identifier_pattern" for part in parts(node)):
                yield node, True
        elif kind in syntax.NAMESPACES:
            yield from ((body, True) for body in node.children_by_field_name("body"))
        elif kind == "statement_block" and node.id in holding_tests:
            yield node, True
        elif kind in syntax.FUNCTIONS:
            body, holder = field(node, "body"), node.parent
            is_argument = holder is not None and holder.type == "arguments"
            if is_argument and node.id in holding_tests:
                pending.append(body)
            elif body.type == "statement_block" and is_wrapper(node):
                yield body, True
            elif (
                body.type == "statement_block" and syntax.last_line(body) - syntax.line(body) > _LONG_FUNCTION
            ):
                yield body, False
        elif kind in syntax.TYPES or kind in ("template_string", "jsx_element", "statement_block", "array"):
            continue
        elif role_of(node) not in ("test", "hook"):
            pending.extend(reversed(parts(node)))


def _holds_definitions(literal: Node) -> bool:
    """Whether an object literal has methods or is a module's exports. Any other is data, and stays whole."""
    holder = literal.parent
    if holder and holder.type == "assignment_expression" and exported_keys(field(holder, "left")) == []:
        return True
    values = [value_of(member) for member in parts(literal)]
    return any(
        value.type in syntax.FUNCTIONS or (value.type == "object" and _holds_definitions(value))
        for value in values
    )
