"""Defines the stub that stands in a cut program for a function that must exist. A stub is not a node."""

from tree_sitter import Node

from traceeval_js.parsing import syntax

BODY = "{ 'left out'; process.exit(1); }"
_TOKENS = b"".join(BODY.encode().split())


def is_stub(definition: Node) -> bool:
    """Says whether a function's body is just the stub's, whatever its spacing."""
    body = syntax.field(definition, "body")
    is_short = body.end_byte - body.start_byte < 4 * len(BODY)
    return is_short and b"".join((body.text or b"").split()) == _TOKENS
