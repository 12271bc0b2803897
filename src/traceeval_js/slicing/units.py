"""Splits a module into units: definitions that can be dropped as whole lines.

So a slice is always some of the original's lines, byte for byte and in order.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator

import attrs
from tree_sitter import Node

from traceeval_js.shapes import (
    FUNCTION_VALUES,
    VARIABLE_DECLARATIONS,
    arguments,
    callee_name,
    dotted,
    own_nodes,
    required,
)
from traceeval_js.slicing import triggers
from traceeval_js.slicing.triggers import ALWAYS, Key, Triggers
from traceeval_js.slicing.uses import Uses, uses_of
from traceeval_js.syntax import CLASSES, COMMENTS, field, parts, string_value, text, unparenthesized

_BEFORE = re.compile(rb"\s*(?:;|(,))?\s*")
_AFTER = re.compile(rb"\s*(?:;|(,))?\s*(?://.*|/\*(?:(?!\*/).)*\*/)?\s*", re.S)
_NOTICE = re.compile(rb"copyright|licen[cs]e|@preserve", re.I)
_WRAPPERS = frozenset(
    {"expression_statement", "return_statement", "export_statement", "import_statement", "import_clause"}
    | {"parenthesized_expression", "unary_expression"}
)
_COMMA_LISTS = VARIABLE_DECLARATIONS | {"object", "object_pattern", "named_imports", "export_clause"}


@attrs.define(eq=False)
class Unit:
    module: "Module"
    node: Node
    parent: "Unit | None"
    triggers: Triggers = ALWAYS
    children: list["Unit"] = attrs.Factory(list)
    code_lines: int = 0
    comment_lines: int = 0
    """Those above it, which go first when room is short. Neither count includes its children's lines."""
    _uses: Uses | None = None

    @property
    def uses(self) -> Uses:
        if self._uses is None:
            self._uses = uses_of(self.node, {child.node.id for child in self.children})
        return self._uses

    def has_effects(self) -> bool:
        """Whether loading its module runs a call in it, other than a `require`."""
        kinds = ("call_expression", "new_expression")
        return any(node.type in kinds and not required(node) for node in own_nodes(self.node))


@attrs.frozen
class _List:
    """A node whose parts are statements or members."""

    node: Node
    holder: str = ""


class Module:
    def __init__(
        self, path: str, content: bytes, root: Node, names_from: Callable[[str], list[str] | None]
    ) -> None:
        """`names_from` gives the names that `export * from` a specifier passes on, if they are known."""
        self.path = path
        self.root = Unit(self, root, None)
        self.units: list[Unit] = []
        """In source order, without the root."""
        self.waiting_for: dict[Key, list[Unit]] = defaultdict(list)
        self._names_from = names_from
        self._lines: list[bytes] = re.findall(rb"[^\n]*\n|[^\n]+", content)
        self._owners = [self.root] * len(self._lines)
        self._comment_rows: set[int] = set()
        self._owned: set[str] = set()
        self._split(self.root, _List(root))
        for unit in self.units:
            for key in sorted(set().union(*unit.triggers)):
                self.waiting_for[key].append(unit)
        for row, unit in enumerate(self._owners):
            if row in self._comment_rows:
                unit.comment_lines += 1
            else:
                unit.code_lines += len(self._lines[row].splitlines())

    def render(self, kept: Container[Unit], *, comments: bool) -> bytes:
        return b"".join(
            line
            for row, (line, unit) in enumerate(zip(self._lines, self._owners, strict=True))
            if unit in kept and (comments or row not in self._comment_rows)
        )

    def _split(self, parent: Unit, listing: _List) -> None:
        items = parts(listing.node)
        if listing.node.type in ("program", "statement_block"):
            self._owned.update(name for item in items for name in triggers.owned_names(item))
        for position, item in enumerate(items):
            unit = Unit(self, item, parent)
            parent.children.append(unit)
            self.units.append(unit)
            if rows := self._rows(items, position, listing.node.type):
                self._claim(unit, rows)
                if not _keeps_apart(items, position):
                    unit.triggers = self._triggers(item, listing)
            for inner in _lists_in(item, ""):
                self._split(unit, inner)

    def _triggers(self, item: Node, listing: _List) -> Triggers:
        if listing.node.type in ("class_body", "object", "object_pattern"):
            is_interface = listing.holder in ("exports", "prototype")
            return triggers.for_member(item, ["this", listing.holder], is_interface=is_interface)
        source = item.child_by_field_name("source") if item.type == "export_statement" else None
        if source is not None and len(parts(item)) == 1:
            names = self._names_from(string_value(source) or "")
            return [frozenset({("property", name)}) for name in names] if names else ALWAYS
        return triggers.for_statement(item, self._owned)

    def _rows(self, items: list[Node], position: int, list_type: str) -> range | None:
        """The item's lines, if taking them out leaves valid code."""
        item = last = items[position]
        if item.children and item.children[-1].type == ";":
            # In code without semicolons, the one that guards a later line is parsed as this one's.
            last = next((child for child in item.children[-2::-1] if child.type not in COMMENTS), item)
        (first_row, first_column), (last_row, last_column) = item.start_point, last.end_point
        if last_row >= len(self._lines):
            return None
        before = _BEFORE.fullmatch(self._lines[first_row][:first_column])
        after = _AFTER.fullmatch(self._lines[last_row][last_column:])
        if not before or not after:
            return None
        if list_type in _COMMA_LISTS:
            commas = bool(before[1]) + bool(after[1])
            is_last = position == len(items) - 1
            if list_type in VARIABLE_DECLARATIONS and is_last:
                return None
            if commas == 2 or (commas == 0 and not is_last):
                return None
        return range(first_row, last_row + 1)

    def _claim(self, unit: Unit, rows: range) -> None:
        """Gives the unit its lines, with the comments and blank lines above them."""
        top = rows.start
        above = unit.node.prev_sibling
        while above is not None and above.type in COMMENTS and not _NOTICE.search(above.text or b""):
            row, column = above.start_point
            if self._lines[row][:column].strip():
                break
            top, above = row, above.prev_sibling
        self._comment_rows.update(range(top, rows.start))
        while top > 0 and not self._lines[top - 1].strip():
            top -= 1
        self._owners[top : rows.stop] = [unit] * (rows.stop - top)


def _keeps_apart(items: list[Node], position: int) -> bool:
    """Whether the statements around this one would read as one without it."""
    if not 0 < position < len(items) - 1 or not items[position + 1].type.endswith("statement"):
        return False
    before, item, after = (node.text or b"" for node in items[position - 1 : position + 2])
    guarded = before.endswith(b";") or item.rpartition(b"\n")[2].strip() == b";"
    return after.startswith((b"(", b"[", b"`", b"+", b"-", b"/")) and not guarded


def _lists_in(node: Node, holder: str) -> Iterator[_List]:
    """The lists that run when `node` does: members, declarators, and the bodies of module wrappers."""
    kind = node.type
    if kind in CLASSES:
        name = node.child_by_field_name("name")
        yield _List(field(node, "body"), text(name) if name else holder)
    elif kind in _COMMA_LISTS:
        yield _List(node, holder)
    elif kind in _WRAPPERS:
        for part in parts(node):
            yield from _lists_in(
                part, "exports" if kind in ("export_statement", "return_statement") else holder
            )
    elif kind == "variable_declarator" and (value := node.child_by_field_name("value")):
        if (name := field(node, "name")).type == "object_pattern":
            if all(part.type != "rest_pattern" for part in parts(name)):
                yield _List(name)
        else:
            yield from _lists_in(value, text(name))
    elif kind == "assignment_expression":
        yield from _lists_in(field(node, "right"), _last_name(field(node, "left")))
    elif kind == "call_expression":
        yield from _lists_in_call(node, holder)


def _lists_in_call(call: Node, holder: str) -> Iterator[_List]:
    callee, keys = dotted(field(call, "function"))
    given = [unparenthesized(argument) for argument in arguments(call)]
    if callee.type in FUNCTION_VALUES and keys in ([], ["call"], ["apply"]):
        # The functions handed to a wrapper are the factories of universal modules.
        for function in (callee, *given):
            if (
                function.type in FUNCTION_VALUES
                and (body := field(function, "body")).type == "statement_block"
            ):
                yield _List(body)
    elif callee_name(call) in ("Object.assign", "Object.freeze") and given:
        for argument in given:
            if argument.type == "object":
                yield _List(argument, holder or _last_name(given[0]))


def _last_name(target: Node) -> str:
    root, keys = dotted(target)
    return keys[-1] if keys else text(root) if root.type == "identifier" else ""
