"""Takes the quotes and markup off a name."""

import re

_MARKS = "`*\"'\u2018\u2019\u201c\u201d"
_PLAIN = re.compile(r"[a-zA-Z][a-zA-Z0-9_.:,()<>$\[\]]*")
_TAGGED = re.compile(r"<(code|b|i|em|strong|tt)>(.*)</\1>")
_EMPHASIZED = re.compile(r"(__?)([^\W_][^.:]*[.:].*[^_])\1")
_ESCAPED = re.compile(r"\\([_*<>\[\]$#])")
# More layers than any reply has. The bound keeps the time linear in the name's length.
_MOST_LAYERS = 16


def peelings(name: str) -> list[str]:
    """Ever barer spellings, a layer at a time: what looks like markup may be part of a node's name."""
    spellings: list[str] = []
    if _PLAIN.fullmatch(name):
        return spellings
    while len(spellings) < _MOST_LAYERS and (barer := _peel(name)) and barer != name:
        spellings.append(name := barer)
    return spellings


def _peel(name: str) -> str:
    if (trimmed := name.strip()) != name or not name:
        return trimmed
    first, last = name[0], name[-1]
    if first in _MARKS and last in _MARKS:
        return name[1:-1]
    if len(name) > 2 and name.endswith("()") and name[-3] in _MARKS:
        return name[:-2]
    if first in _MARKS or last in _MARKS:
        return name.strip(_MARKS)
    if "\\" in name or "&" in name:
        plain = _ESCAPED.sub(r"\1", name).replace("&lt;", "<").replace("&gt;", ">")
        if plain != name:
            return plain
    # Underscores are emphasis only around a qualified name: `__init__` is not a bold `init`.
    if first == "<" or first == last == "_":
        wrapped = _TAGGED.fullmatch(name) or _EMPHASIZED.fullmatch(name)
        return wrapped[2] if wrapped else name
    return name
