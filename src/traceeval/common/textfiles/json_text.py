"""Parses JSON with errors that say what is wrong and where, and writes JSON as we store it."""

import json
import re
from collections.abc import Iterator
from typing import Any

from traceeval.common.textfiles import StrPath, read_text
from traceeval.errors import InputError

_KEY_OR_BRACE = re.compile(r'("(?:[^"\\]|\\.)*")\s*(:?)|[{}]')
_SLIPS = {
    "```": "a Markdown code fence",
    "//": "a comment",
    "/*": "a comment",
    "#": "a comment",
    "'": "a single quote where a double one belongs",
    "\u201c": "a curly quote where a straight one belongs",
}


class _RepeatedKeyError(Exception):
    pass


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise _RepeatedKeyError
    return members


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def read_json(path: StrPath) -> Any:
    """Reads a JSON file, however it was saved. Raises `InputError`, with the line, if it is not valid."""
    return parse_json(read_text(path), str(path))


def parse_json(text: str, place: str, *, first_line: int = 1) -> Any:
    """Parses JSON, refusing a repeated key. In errors, the text is in `place` from `first_line` on."""

    def at(position: int) -> str:
        line = first_line + text.count("\n", 0, position)
        column = position - text.rfind("\n", 0, position)
        return f"at line {line}, column {column}"

    if not text or text.isspace():
        raise InputError(f"{place} is empty; it should hold JSON.")
    try:
        return _DECODER.decode(text)
    except _RepeatedKeyError:
        key, position = next(_repeated_keys(text))
        raise InputError(
            f"{place} has the key {key!r} twice, {at(position)}; merge the two entries."
        ) from None
    except json.JSONDecodeError as error:
        raise InputError(f"{place} {_fault(error)} {at(error.pos)}; repair it or write it again.") from None
    except RecursionError:
        raise InputError(f"{place} is nested too deeply to be one of our files; check the path.") from None
    except ValueError:
        raise InputError(
            f"{place} holds a number of thousands of digits; repair it or write it again."
        ) from None


def _repeated_keys(text: str) -> Iterator[tuple[str, int]]:
    """Yields each key that repeats within an object, with its position, which the parser does not tell."""
    open_objects: list[set[str]] = []
    for token in _KEY_OR_BRACE.finditer(text):
        if token[0] == "{":
            open_objects.append(set())
        elif token[0] == "}":
            open_objects.pop()
        elif token[2]:
            if (key := json.loads(token[1])) in open_objects[-1]:
                yield key, token.start()
            open_objects[-1].add(key)


def _fault(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].strip()
    if not after or error.msg.startswith("Unterminated"):
        return "is cut short"
    cause = next((slip for mark, slip in _SLIPS.items() if after.startswith(mark)), error.msg)
    if "trailing comma" in error.msg or (before.endswith(",") and after[0] in "]}"):
        cause = "a comma after the last item"
    return f"is not valid JSON ({cause})"


def json_bytes(value: object, *, indent: int | None = 2) -> bytes:
    """JSON as we store it: UTF-8 with a final newline, keys in the order given."""
    # A lone surrogate can only stand inside a string, where its backslash form is valid JSON.
    return (json.dumps(value, indent=indent, ensure_ascii=False) + "\n").encode("utf-8", "backslashreplace")
