"""Reads a reply exactly as the paper's release does, which cleans nothing and reads reasoning too."""

import contextlib
import re
from collections.abc import Iterator, Sequence

from traceeval.graph import Edge

_ANSWER_LINE = re.compile(r"(\d++)\.(.*)", re.DOTALL)
_NO_CALLS = ("none", "n/a", "no calls", "no function calls")
_BRACKET_OR_COMMA = re.compile(r"[(<)>,]")


def parse_paper_reply(reply: str, keys: Sequence[str]) -> tuple[Edge, ...] | None:
    """The predicted edges, or None if no line answers a question. `keys` are in the gold file's order."""
    answers = {}
    for line in reply.split("\n"):
        if found := _ANSWER_LINE.match(line.strip()):
            with contextlib.suppress(ValueError):  # More digits than `int` takes.
                answers[int(found[1])] = found[2].strip()
    answered = [(key, answers[number]) for number, key in enumerate(keys, 1) if number in answers]
    if not answered:
        return None
    return tuple((key, callee) for key, answer in answered for callee in _callees(answer) if callee)


def _callees(answer: str) -> Iterator[str]:
    if answer.lower() in _NO_CALLS:
        return
    depth = start = 0
    for mark in _BRACKET_OR_COMMA.finditer(answer):
        if mark[0] != ",":
            depth = depth + 1 if mark[0] in "(<" else max(depth - 1, 0)
        elif depth == 0:
            yield answer[start : mark.start()].strip()
            start = mark.end()
    yield answer[start:].strip()
