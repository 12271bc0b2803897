"""Finds the statements and members that have lines of their own, and can go without breaking the rest."""

import bisect
import re
import sys
from collections.abc import Iterator

import attrs
from tree_sitter import Node

from traceeval.backend import Span
from traceeval_js.parsing import syntax
from traceeval_js.parsing.shapes import VARIABLE_DECLARATIONS

COMMA_LISTS = VARIABLE_DECLARATIONS | {"object", "object_pattern", "named_imports", "export_clause"}
# These belong to the definition that follows them.
_HEADINGS = frozenset({"decorator", "function_signature", "method_signature"})
_BLOCK_ENDED = syntax.FUNCTION_DECLARATIONS | {"class_declaration", "method_definition", "class_static_block"}
_CONTINUES = (b"(", b"[", b"`", b"+", b"-", b"/", b"*", b"<")
_PRAGMA = re.compile(rb"@jsx|@(?:jest|vitest)-environment")


@attrs.define
class Group:
    """Statements or members that share lines, and so stay or go together, with the comments above them."""

    items: list[Node]
    first: int
    last: int

    @property
    def code(self) -> list[Node]:
        return [item for item in self.items if item.type not in syntax.COMMENTS and not _is_heading(item)]


def is_pragma(comment: Node) -> bool:
    """Whether a comment changes how its file runs."""
    return comment.type in syntax.COMMENTS and _PRAGMA.search(comment.text or b"") is not None


def comments_between(comments: list[Node], start: int, end: int) -> list[Node]:
    """Returns those of a file's comments that start in a range of bytes."""
    first, last = (bisect.bisect_left(comments, at, key=lambda one: one.start_byte) for at in (start, end))
    return comments[first:last]


def _with_comments(listing: Node, comments: list[Node]) -> Iterator[Node]:
    start, end = (0, sys.maxsize) if listing.type == "program" else listing.byte_range
    for item in listing.named_children:
        yield from comments_between(comments, start, item.start_byte)
        yield item
        start = _last_token(item).end_byte
    yield from comments_between(comments, start, end)


def groups_in(listing: Node, lines: list[bytes], comments: list[Node]) -> list[Group]:
    """Divides a file, block, class body or comma list into groups, any of which can be left out."""
    groups: list[Group] = []
    lacks_semicolon = False
    for item in _with_comments(listing, comments):
        first, last = syntax.line(item), _last_line(item)
        # Without its neighbour, such a line could be read as continuing an earlier one.
        is_code = item.type not in syntax.COMMENTS
        continues = lacks_semicolon and is_code and lines[first - 1].lstrip().startswith(_CONTINUES)
        groups.append(Group([item], first, last))
        if len(groups) > 1 and (first <= groups[-2].last or (_leads_on(groups[-2]) and not is_pragma(item))):
            _join_last(groups)
        if continues and len(groups) > 1:
            _join_last(groups)
        lacks_semicolon |= is_code and listing.type not in COMMA_LISTS and _is_open_ended(item)
    if listing.type == "program":
        return groups
    is_declaration = listing.type in VARIABLE_DECLARATIONS
    first, last = syntax.line(listing), syntax.last_line(listing)
    found = [group for group in groups if first < group.first and group.last < last and group.code]
    if listing.type not in COMMA_LISTS:
        return found
    return [group for group in found if _takes_its_comma(group, listing, is_declaration)]


def _join_last(groups: list[Group]) -> None:
    last = groups.pop()
    groups[-1].items += last.items
    groups[-1].last = max(groups[-1].last, last.last)


def _is_heading(item: Node) -> bool:
    return (item.child_by_field_name("declaration") or item).type in _HEADINGS


def _leads_on(group: Group) -> bool:
    return not group.code and not any(map(is_pragma, group.items))


def _last_line(item: Node) -> int:
    return syntax.last_line(_last_token(item))


def _last_token(item: Node) -> Node:
    """Returns the node at which a statement's own code ends.

    In code without semicolons, the one that guards a later line is parsed as this statement's.
    """
    last = item
    while last.child_count:
        *earlier, last = last.children
        if earlier and last.type == ";":
            return earlier[-1]
    return item


def _is_open_ended(item: Node) -> bool:
    if (item.child_by_field_name("declaration") or item).type in _BLOCK_ENDED or item.type == "decorator":
        return False
    following = item.next_sibling
    if following is not None and following.type == ";":
        return syntax.line(following) > _last_line(item)
    ends_in_block = item.type.endswith("_statement") and item.children[-1].type.endswith(
        ("_block", "_clause")
    )
    is_closed = (item.text or b"").endswith(b";") and _last_line(item) == syntax.last_line(item)
    return not (is_closed or ends_in_block)


def _takes_its_comma(group: Group, listing: Node, is_declaration: bool) -> bool:
    """Whether the group's lines hold a comma for each item, but for a last item that needs none."""
    commas = sum(
        child.type == "," and group.first <= syntax.line(child) <= group.last for child in listing.children
    )
    is_last = group.code[-1] == syntax.parts(listing)[-1]
    if is_last and is_declaration:
        return False
    return commas == len(group.code) or (is_last and commas == len(group.code) - 1)


def prose_in(comments: list[Node], lines: list[bytes]) -> Iterator[Span]:
    """The runs of lines that hold nothing but these comments, which come in source order."""
    run: Span | None = None
    for comment in comments:
        (first, start), (last, end) = comment.start_point, comment.end_point
        if is_pragma(comment) or lines[first][:start].strip() or lines[last][end:].strip():
            continue
        if run is not None and run.last != first:
            yield run
            run = None
        run = Span(run.first if run else first + 1, last + 1)
    if run is not None:
        yield run
