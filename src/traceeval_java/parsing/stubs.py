"""Writes and recognizes the methods whose body was left out of a program. They are no nodes."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from traceeval_java.parsing import syntax

# As in Stubs.java.
_ENDING = re.compile(r'throw\s+new\s+(java\.lang\.)?Error\s*\(\s*"left out"\s*\)\s*;')
_PLAIN_DELEGATION = re.compile(r"(this|super)\s*\((?!.*->)[^{]*", re.DOTALL)


def is_stub(method: Node) -> bool:
    """Whether its body only says that it was left out, perhaps after calling another constructor."""
    *before, last = syntax.parts(method.child_by_field_name("body")) or [method]
    return (
        last.type == "throw_statement"
        and _ENDING.fullmatch(syntax.text(last)) is not None
        and len(before) < 2
        and all(_PLAIN_DELEGATION.fullmatch(syntax.text(each)) for each in before)
    )


def delegation_in(method: Node) -> Node | None:
    """A constructor's written `this(...)` or `super(...)`."""
    body = method.child_by_field_name("body")
    return syntax.child_of_type(body, "explicit_constructor_invocation") if body else None


def stub_for(method: Node, *, hides_error: bool = True) -> str | None:
    """Writes a method's stub on one line, without annotations. Returns None if it can have no stub.

    `hides_error` says that the simple name `Error` may mean another class there.
    """
    body, delegation = method.child_by_field_name("body"), delegation_in(method)
    first = f"{_on_one_line(delegation)} " if delegation else ""
    if method.type == "compact_constructor_declaration" or (first and not _PLAIN_DELEGATION.fullmatch(first)):
        return None
    ending = f' {{ {first}throw new {"java.lang." * hides_error}Error("left out"); }}' if body else ""
    return _on_one_line(method, without=body) + ending


def _on_one_line(node: Node, without: Node | None = None) -> str:
    text, end = "", node.start_byte
    for token in _tokens(node, without):
        is_apart = token.start_byte > end and not text.endswith("(")
        text += " " * is_apart + syntax.text(token)
        end = token.end_byte
    return text.strip()


def _tokens(node: Node, without: Node | None) -> Iterator[Node]:
    pending = [node]
    while pending:
        node = pending.pop()
        if node == without or node.type in syntax.COMMENTS or node.type in syntax.ANNOTATIONS:
            continue
        if node.child_count and node.type != "string_literal":
            pending += reversed(node.children)
        else:
            yield node
