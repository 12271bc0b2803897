"""Hides from the grammars what they refuse in valid JSX: a bare `&`, and a reserved word as a name."""

import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from traceeval_js.parsing import syntax

_RESERVED = (
    rb"(?:break|case|catch|class|const|continue|debugger|default|delete|do|else|export|extends|false|finally"
    rb"|for|function|if|import|in|instanceof|new|null|return|super|switch|this|throw|true|try|typeof|var|void"
    rb"|while|with)"
)
_WORD = re.compile(rb"\b%s\b" % _RESERVED)
_TAG = re.compile(rb"</?[\w$.]+")
_ATTRIBUTE = re.compile(rb"""(?<=\s)(?:%s(?==["'{])|(?:in|default)(?=\s+[\w-]+=|\s*/?>))""" % _RESERVED)
_TAGS = frozenset({"jsx_opening_element", "jsx_closing_element", "jsx_self_closing_element"})


def with_readable_jsx(source: bytes, path: str) -> bytes:
    """Text of the same length that differs only inside JSX.

    Each suspect byte is first swapped for one that code could have there too, and a trial parse then tells
    which of them lie in JSX.
    """
    swaps = dict(_suspects(source))
    root = syntax.parse(_swapped(source, swaps.items()), path)
    return _swapped(source, (swap for swap in swaps.items() if _is_in_jsx(root, swap[0])))


def _suspects(source: bytes) -> Iterator[tuple[int, bytes]]:
    yield from ((found.start(), b"|") for found in re.finditer(rb"&", source))
    yield from ((found.start(), b"_") for found in _ATTRIBUTE.finditer(source))
    for tag in _TAG.finditer(source):
        yield from ((word.start(), b"_") for word in _WORD.finditer(source, *tag.span()))


def _swapped(source: bytes, swaps: Iterable[tuple[int, bytes]]) -> bytes:
    changed = bytearray(source)
    for offset, byte in swaps:
        changed[offset : offset + 1] = byte
    return bytes(changed)


def _is_in_jsx(root: Node, offset: int) -> bool:
    """Whether a byte is in an element's text, its name or an attribute, and not in code between braces."""
    node = root.descendant_for_byte_range(offset, offset + 1)
    while node is not None and node.type not in ("jsx_expression", "type_arguments"):
        if node.type == "jsx_text" or node.type in _TAGS:
            return True
        node = node.parent
    return False
