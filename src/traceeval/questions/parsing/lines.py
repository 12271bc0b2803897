"""Reads an answer that is written as lines: numbered, bulleted, `caller -> callees`, or a table."""

import re

import attrs

from traceeval.graph import Edge
from traceeval.questions.parsing.names import Names, is_name

_OPENING = re.compile(
    r"""(?P<indent>[\s>]*+) (?:\#++\s++)? (?P<bullet>[-*+\u2022]\s++)?
    (?: [*`(]*+ [QA]? (?P<number>\d++) [*`]*+ (?: [.):] (?!\d) | \s++-\s ) (?:[*`]++(?=\s|$))? )?""",
    re.VERBOSE,
)
_SEPARATOR = re.compile(r"(?P<arrow>->|=>|\u2192)|\scalls\b:?|:[*`]*+(?:\s|$)")
_LABEL = re.compile(r"(?:answer|calls|callees)", re.IGNORECASE)


@attrs.define
class _Entry:
    caller: str
    callees: list[str]
    indent: int = -1
    """Bullets that are indented further than this belong to it."""
    only_a_heading: bool = False
    may_be_a_heading: bool = False
    """A number with its own node is recursion, unless bullets follow."""


def read_lines(text: str, names: Names) -> list[Edge] | None:
    """Reads the edges from an answer that is written line by line, or returns None if it holds none."""
    entries: dict[object, _Entry] = {}
    current = None
    for line in text.splitlines():
        line = _without_table_bars(line)
        opening = _OPENING.match(line)
        assert opening, "every part is optional"
        rest, number, indent = line[opening.end() :].strip(), opening["number"], len(opening["indent"])
        if rest.startswith(("```", "~~~")) or not (rest or number):
            continue
        caller, written = _split(rest, names)
        if caller and caller not in names.nodes and _LABEL.fullmatch(caller):
            if current and (callees := names.listed(written)) is not None and not number:
                _add(current, callees)
                continue
            caller, rest = None, written
        if opening["bullet"] and not number and current and indent > current.indent and not caller:
            if (callees := names.listed(rest)) is not None:
                _add(current, callees)
            continue
        current = _entry(caller, written if caller else rest, number, names)
        if current:
            current.indent = indent if opening["bullet"] else -1
            # A number that comes again with the same caller is a correction.
            entries[(number, current.caller) if number else len(entries)] = current
    answers = [entry for entry in entries.values() if not entry.only_a_heading]
    return [(entry.caller, callee) for entry in answers for callee in entry.callees] if answers else None


def _entry(caller: str | None, written: str, number: str | None, names: Names) -> _Entry | None:
    callees = names.listed(written)
    if caller:
        return None if callees is None else _Entry(caller, callees)
    if not number:
        heading = names.bare(written)
        return _Entry(heading, [], only_a_heading=True) if heading in names.nodes else None
    if (node := names.numbered(number)) is None or callees is None:
        return None
    return _Entry(node, callees, may_be_a_heading=callees == [node])


def _add(entry: _Entry, callees: list[str]) -> None:
    if entry.may_be_a_heading:
        entry.callees, entry.may_be_a_heading = [], False
    entry.callees.extend(callees)
    entry.only_a_heading = False


def _split(text: str, names: Names) -> tuple[str | None, str]:
    """The caller that a line starts with, if it does, and the rest."""
    if names.bare(text) not in names.nodes and (separator := _SEPARATOR.search(text)):
        caller = names.bare(text[: separator.start()])
        if names.is_familiar(caller) or _LABEL.fullmatch(caller) or (separator["arrow"] and is_name(caller)):
            return caller, text[separator.end() :]
    return None, text


def _without_table_bars(line: str) -> str:
    cells = line.strip().split("|")
    if len(cells) < 4 or cells[0] or cells[-1]:
        return line
    first, *others = (cell.strip() for cell in cells[1:-1])
    return f"{first}. {': '.join(others[:2])}" if first.isdecimal() else f"{first}: {others[0]}"
