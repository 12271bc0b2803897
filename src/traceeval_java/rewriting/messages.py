"""Takes the wording out of messages, by which a reader could tell which library a renamed copy is."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from traceeval.backend.edits import Edit, replacing
from traceeval_java.parsing import syntax

_SENTENCE = re.compile(r"[A-Za-z]{2,} [A-Za-z]+ [A-Za-z]{2,}|https?://\w")
_WORDING = re.compile(r"(\\u+\w{4}|\\.|%[-#0 +,.\d$]*[a-zA-Z%]|\{[^{}]*\})|[A-Za-z]+(?: [A-Za-z]+)*")


def blurred_messages(root: Node) -> Iterator[Edit]:
    """Yields edits that replace the words of sentences, and of thrown text with a space.

    Placeholders stay.
    """
    pending = [(root, False)]
    while pending:
        node, is_thrown = pending.pop()
        if node.type != "string_literal":
            pending += ((child, is_thrown or node.type == "throw_statement") for child in node.named_children)
        elif (text := syntax.text(node)) != '"left out"' and (
            _SENTENCE.search(text) or (is_thrown and " " in text)
        ):
            yield replacing(node, _WORDING.sub(lambda found: found[1] or "text", text))
