"""Parses valid code that the grammar stumbles over, by showing it other text of the same length."""

import re

from tree_sitter import Node

from traceeval_js import syntax

# The grammar knows attributes only after `import`, and only in their newer spelling.
_ATTRIBUTES = re.compile(rb"""(?<=["'])[ \t]*(?:assert|with)\s*\{\s*["']?type\b[^{}]*\}""")
# It also misses the semicolon that is understood after an arrow's body or a field, before such a line.
_CONTINUING_LINE = re.compile(rb"\n[ \t]*[ \t](?=[\[(*`])")
_MOST_REPAIRS = 20


def parse_leniently(source: bytes) -> Node:
    """The tree may still hold errors. Offsets and lines are those of `source`."""
    root = syntax.parse(source)
    if not root.has_error:
        return root
    source = _ATTRIBUTES.sub(lambda found: re.sub(rb"[^\n]", b" ", found[0]), source)
    root = syntax.parse(source)
    for _ in range(_MOST_REPAIRS):
        if (error := syntax.first_error(root)) is None:
            break
        lines = _CONTINUING_LINE.finditer(source)
        nearest = min(lines, key=lambda found: abs(found.end() - error.start_byte), default=None)
        if nearest is None:
            break
        source = source[: nearest.end() - 1] + b";" + source[nearest.end() :]
        repaired = syntax.parse(source)
        if (later := syntax.first_error(repaired)) is not None and later.start_byte <= error.start_byte:
            break
        root = repaired
    return root
