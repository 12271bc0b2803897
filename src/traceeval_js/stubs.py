"""What stands in a cut program for a function that must exist and is left out. It is no node."""

from tree_sitter import Node

from traceeval_js import syntax

BODY = "{ 'left out'; process.exit(1); }"
_TOKENS = b"".join(BODY.encode().split())


def is_stub(definition: Node) -> bool:
    body = syntax.field(definition, "body")
    is_short = body.end_byte - body.start_byte < 4 * len(BODY)
    return is_short and b"".join((body.text or b"").split()) == _TOKENS
