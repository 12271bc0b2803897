"""Reads the answers to numbered questions out of a reply."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from traceeval.questions.parsing.default import final_parts
from traceeval.questions.parsing.objects import find_objects

Written = str | list[str]
"""An answer as it stands in a reply: a text, which may be a number's, or a list of texts."""

_LABEL = re.compile(r"(?:q(?:uestion)? ?)?(\d{1,6})", re.IGNORECASE)
_LINE = re.compile(
    r"^[-*#>| \t]*+(\S[^\n]{0,300}?)[*`\"']{0,4}+(?::|(?<=\d)[.)]| =| \|)[*]*+[ \t]++(\S[^\n]*+)",
    re.MULTILINE,
)
_ARROW = re.compile(r"\s(?:->|=>|\u2192|>)\s")
_MARKS = " \t`*\"'"


def parse_items(reply: str, nodes: Sequence[str], read: Callable[[Written], Any]) -> tuple[Any, ...] | None:
    """An answer or None for each question, or None if the reply answers none.

    `nodes` has the node that each question is about, by which a reply may name it in place of its number.
    """

    def answers(entries: Iterable[tuple[str, Written]]) -> tuple[Any, ...] | None:
        found: list[Any] = [None] * len(nodes)
        for key, written in entries:
            if written != "" and (place := _place(key.strip(_MARKS), nodes)) is not None:
                found[place] = read(written)
        return tuple(found) if any(answer is not None for answer in found) else None

    for text in final_parts(reply):
        objects = [
            found
            for found in find_objects(text)
            if any(_place(key.strip(_MARKS), nodes) is not None for key, _ in found.entries)
        ]
        if objects and objects[-1].whole:
            return answers(objects[-1].entries)
        # An earlier object is a draft, even if the last one is broken.
        rest = text[objects[-1].start :] if objects else text
        if given := answers(
            (key, _ARROW.sub(", ", value).strip(" \t\r|")) for key, value in _LINE.findall(rest)
        ):
            return given
    return None


def _place(key: str, nodes: Sequence[str]) -> int | None:
    if label := _LABEL.fullmatch(key):
        return int(label[1]) - 1 if 1 <= int(label[1]) <= len(nodes) else None
    return nodes.index(key) if nodes.count(key) == 1 else None
