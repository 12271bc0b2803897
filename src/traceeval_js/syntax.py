"""Parses JavaScript with tree-sitter, and answers small questions about its trees."""

import re
import threading
from collections.abc import Iterator

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

SUFFIXES = (".js", ".mjs", ".cjs")
LANGUAGE = Language(tree_sitter_javascript.language())

FUNCTION_DECLARATIONS = frozenset({"function_declaration", "generator_function_declaration"})
FUNCTION_EXPRESSIONS = frozenset({"function_expression", "generator_function"})
FUNCTIONS = FUNCTION_DECLARATIONS | FUNCTION_EXPRESSIONS | {"arrow_function", "method_definition"}
CLASSES = frozenset({"class_declaration", "class"})
COMMENTS = frozenset({"comment", "html_comment"})

_ESCAPE = re.compile(r"\\(u\{[0-9a-fA-F]+\}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[0-3]?[0-7]{1,2}|\r\n|.)", re.S)
_LETTER_ESCAPES = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_parsers = threading.local()


def parse(source: bytes) -> Node:
    """The root of the file's tree, which may hold errors: see `first_error`."""
    if not hasattr(_parsers, "parser"):
        _parsers.parser = Parser(LANGUAGE)
    parser: Parser = _parsers.parser
    return parser.parse(source).root_node


def first_error(root: Node) -> Node | None:
    """The innermost node at the first place where the source did not parse."""
    if not root.has_error:
        return None
    node = root
    while (inner := next((child for child in node.children if child.has_error), None)) is not None:
        node = inner
    return node


def text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def line(node: Node) -> int:
    """The node's first line, counted from 1."""
    return node.start_point[0] + 1


def last_line(node: Node) -> int:
    return node.end_point[0] + 1


def parts(node: Node) -> list[Node]:
    """The named children, without comments."""
    return [child for child in node.named_children if child.type not in COMMENTS]


def field(node: Node, name: str) -> Node:
    """A child that the grammar requires. For an optional one, use `child_by_field_name`."""
    child = node.child_by_field_name(name)
    if child is None:
        raise LookupError(f"The {node.type} on line {line(node)} has no {name}.")
    return child


def has_token(node: Node, token: str) -> bool:
    """Whether a keyword or sign, such as `async`, `static` or `*`, stands directly in the node."""
    # The grammar reads `static get` before a line break as one token.
    return any(not child.is_named and token in child.type.split() for child in node.children)


def unparenthesized(node: Node) -> Node:
    while node.type == "parenthesized_expression" and (inner := parts(node)):
        node = inner[0]
    return node


def walk(root: Node) -> Iterator[Node]:
    """The node and every named node below it, in source order, however deep the tree."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(node.named_children))


def string_value(node: Node) -> str | None:
    """What a string literal, or a template without substitutions, stands for. None for anything else."""
    if node.type == "string" or (
        node.type == "template_string"
        and all(child.type != "template_substitution" for child in node.named_children)
    ):
        return unescape(text(node)[1:-1])
    return None


def unescape(spelling: str) -> str:
    """Resolves the backslash escapes of a string's content or of an identifier."""
    if "\\" not in spelling:
        return spelling
    units = _ESCAPE.sub(_escaped, spelling).encode("utf-16-le", "surrogatepass")
    return units.decode("utf-16-le", "replace")


def _escaped(match: re.Match[str]) -> str:
    escape = match[1]
    if escape[0] in "ux" and len(escape) > 1:
        return chr(min(int(escape[1:].strip("{}"), 16), 0x10FFFF))
    if escape[0] in "01234567":
        return chr(int(escape, 8))
    return "" if escape[0] in "\r\n\u2028\u2029" else _LETTER_ESCAPES.get(escape, escape)
