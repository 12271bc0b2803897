"""Reads names, and lists of them, out of a line of a reply."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

_MARKS = " \t`*\"'\u2018\u2019\u201c\u201d"
_BRACKET_OR_COMMA = re.compile(r"[(<\[)>\],;]|\sand\s")
_BRACKETED = re.compile(r"\([^()]*+\)|\[[^\[\]]*+\]")
_GENERICS = re.compile(r"<[^<>]*+>")
_REMARK = re.compile(r"\s(?:[-\u2013\u2014]\s|#\s|//)")
_VERB = re.compile(r"\s*+(?:it )?calls:?\s", re.IGNORECASE)
_NO_CALLS = re.compile(
    r"[(\[<_]?(?:none|n/a|nothing|null|empty|blank|not called|never (?:called|runs)"
    r"|(?:makes )?no (?:\w+ )?(?:calls?|callees|edges|nodes|functions)(?: made)?"
    r"|[-\u2013\u2014\u2205])?[)\]>_]?",
    re.IGNORECASE,
)
_SEGMENT = re.compile(r"[^.:]+")
_LONGEST_NUMBER = 6


class Names:
    """Knows the nodes that were asked about. Matching a spelling to a node is the scorer's job, not ours."""

    def __init__(self, nodes: Sequence[str]) -> None:
        self._in_order = nodes
        self.nodes = frozenset(nodes)

    @cached_property
    def _segments(self) -> set[str]:
        return {segment for node in self._in_order for segment in _segments(node)}

    def numbered(self, digits: str) -> str | None:
        if digits.isdecimal() and len(digits) <= _LONGEST_NUMBER and 1 <= int(digits) <= len(self._in_order):
            return self._in_order[int(digits) - 1]
        return None

    def bare(self, text: str) -> str:
        """A name without its markup, or the node that a number stands for."""
        if (text := text.strip()) in self.nodes or (text := text.strip(" \t`")) in self.nodes:
            return text
        text = text.rstrip(_MARKS + ".").lstrip(_MARKS)
        return text if text in self.nodes else self.numbered(text) or text

    def is_familiar(self, name: str) -> bool:
        """Whether a name has anything to do with the program, as a heading such as `Note` has not."""
        return name in self.nodes or (is_name(name) and not self._segments.isdisjoint(_segments(name)))

    def means_no_calls(self, text: str) -> bool:
        return (name := self.bare(text)) not in self.nodes and bool(_NO_CALLS.fullmatch(name))

    def listed(self, text: str) -> list[str] | None:
        """The names in a list, or None if the text is prose."""
        if (whole := self.bare(text)) in self.nodes:
            return [whole]
        if verb := _VERB.match(text):
            text = text[verb.end() :]
        if remark := _REMARK.search(text):
            text = text[: remark.start()]
        if (whole := text.strip(_MARKS + ",.")).startswith("[") and whole.endswith("]"):
            text = whole[1:-1]
        pieces = [self._without_remark(piece) for piece in _pieces(text)]
        pieces = [piece for piece in pieces if not self.means_no_calls(piece)]
        # A wrong guess such as `new Stack()` is kept, so that it costs precision; a clause is not.
        names = [piece for piece in pieces if piece in self.nodes or _count_words(piece) <= 2]
        if all(map(is_name, pieces)) or any(map(self._is_surely_meant, names)):
            return names
        return None

    def _without_remark(self, piece: str) -> str:
        name = self.bare(piece)
        before, opening, _ = name.partition(" (")
        return self.bare(before) if opening and name.endswith(")") and name not in self.nodes else name

    def _is_surely_meant(self, name: str) -> bool:
        return self.is_familiar(name) or (is_name(name) and len(_segments(name)) > 1)


def is_name(text: str) -> bool:
    """Says whether a piece of a reply is a single word, and so could be a name and not prose."""
    return _count_words(text) == 1


def _count_words(text: str) -> int:
    return len(_GENERICS.sub("_", _BRACKETED.sub("_", text)).split())


def _segments(name: str) -> list[str]:
    return _SEGMENT.findall(name.partition("(")[0])


def _pieces(text: str) -> Iterator[str]:
    depth = start = 0
    for mark in _BRACKET_OR_COMMA.finditer(text):
        if mark[0] in "(<[":
            depth += 1
        elif mark[0] in ")>]":
            depth = max(depth - 1, 0)
        elif depth == 0:
            yield text[start : mark.start()]
            start = mark.end()
    yield text[start:]
