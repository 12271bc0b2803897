"""Replaces the messages of errors, which would give a renamed library away."""

from collections.abc import Iterable

from tree_sitter import Node

from traceeval_js.parsing import syntax
from traceeval_js.parsing.outline import Module

_RAISING = frozenset({"new_expression", "call_expression", "throw_statement"})


def blurred_messages(modules: Iterable[Module]) -> dict[str, str]:
    """A neutral text for each piece of a message. A test that expects the very same text gets it too."""
    pieces = (
        syntax.text(piece)
        for module in modules
        for node in syntax.find_all(module.root, _RAISING, module.path)
        if _makes_an_error(node)
        for piece in syntax.walk(node)
        if piece.type == "string_fragment"
    )
    telling = dict.fromkeys(piece for piece in pieces if " " in piece and any(map(str.isalpha, piece)))
    return {piece: f"message {number}" for number, piece in enumerate(telling, 1)}


def _makes_an_error(node: Node) -> bool:
    return node.type == "throw_statement" or (
        node.children[node.type == "new_expression"].text or b""
    ).endswith(b"Error")
