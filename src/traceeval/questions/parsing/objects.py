"""Finds JSON objects of caller to callees in prose, forgiving single quotes, comments and stray commas."""

import json
import re
from collections.abc import Iterator

import attrs

# `json` cannot do this in linear time: it would start again at every brace of a broken object.
_TOKEN = re.compile(
    r"""(?:\s|,|//[^\n]*+|\#[^\n]*+)*+
    ( "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' | [0-9]++ | null | None | [}\[\]:] | )""",
    re.VERBOSE,
)


_PLAIN_ENTRY = re.compile(r"""[\s,]*+"([^"\\\n]*+)":\s*+\[((?:[\s,]*+"[^"\\\n]*+")*+)\s*+\]""")
"""What nearly every entry looks like, read in one step."""


@attrs.define
class FoundObject:
    """One JSON-like object in a reply: where it stands, and the entries that could be read."""

    start: int
    end: int
    entries: list[tuple[str, list[str] | str]] = attrs.Factory(list)
    """Each key with its list, or with the text that stands in place of one."""
    whole: bool = False
    """False if it broke off, and then `entries` has what came before."""


def find_objects(text: str) -> Iterator[FoundObject]:
    """Innermost objects only, so a wrapper such as `{"graph": {...}}` does no harm."""
    position = 0
    while (start := text.find("{", position)) >= 0:
        found = _read(text, start)
        yield found
        position = found.end


def _read(text: str, start: int) -> FoundObject:
    found = FoundObject(start, start + 1)

    def take() -> str:
        token = _TOKEN.match(text, found.end)
        assert token, "the last alternative is empty"
        found.end = token.end()
        return token[1]

    while plain := _PLAIN_ENTRY.match(text, found.end):
        found.entries.append((plain[1], plain[2].split('"')[1::2]))
        found.end = plain.end()
    while (key := _value(token := take())) is not None and take() == ":":
        if (token := take()) == "[":
            callees: list[str] = []
            found.entries.append((key, callees))
            while (callee := _value(token := take())) is not None:
                callees.append(callee)
            if token != "]":
                return found
        elif (written := _value(token)) is not None:
            found.entries.append((key, written))
        else:
            return found
    found.whole = token == "}"
    return found


def _value(token: str) -> str | None:
    if token in ("null", "None"):
        return ""
    if token.startswith('"') and "\\" in token:
        try:
            return str(json.loads(token, strict=False))
        except ValueError:
            pass
    if token.startswith(('"', "'")):
        return token[1:-1]
    return token if token.isdecimal() else None
