"""Writes Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from traceeval.common.text import printable

_SPECIAL = re.compile(r"[\\`*_\[\]|~$#!@]|:(?=//)|(?<=www)\.")
_BACKTICKS = re.compile(r"`{3,}")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def markdown_text(value: str) -> str:
    """Escapes text so that Markdown shows it as it is, on one line."""
    return _SPECIAL.sub(r"\\\g<0>", printable(value)).translate(_ENTITIES)


def markdown_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int | None = None
) -> str:
    """Writes a table with every cell escaped. Columns after the first `text_columns` align to the right."""
    lines = [list(map(markdown_text, row)) for row in (header, *rows)]
    left = len(header) if text_columns is None else text_columns
    lines.insert(1, ["---" if column < left else "---:" for column in range(len(header))])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def code_fence(text: str) -> str:
    """Returns a fence for a code block: a row of backticks longer than any that the text holds."""
    if "```" not in text:
        return "```"
    return "`" * (max(map(len, _BACKTICKS.findall(text))) + 1)
