"""Takes out of a whole library what javac refuses, so that one such member does not cost every test.

Only the run that guides the cut sees the result. A program is always cut from the library as it is.
"""

from collections.abc import Iterable

from tree_sitter import Node

from traceeval.backend.edits import Edit, edited, replacing
from traceeval_java.parsing import syntax
from traceeval_java.parsing.stubs import is_stub, stub_for

_HOLDS_MEMBERS = frozenset({"program", "class_body", "interface_body", "enum_body_declarations"})


def without_errors(source: bytes, places: Iterable[int]) -> bytes:
    """Removes the code at javac's errors: a method loses its body, or else the member goes whole.

    `places` are offsets as javac gives them, in UTF-16 units.
    """
    root, units = syntax.parse(source), source.decode().encode("utf-16-le")
    offsets = (len(units[: 2 * place].decode("utf-16-le", "replace").encode()) for place in places)
    members = {_member_at(root, offset) for offset in offsets}
    return edited(source, map(_mended, members))


def _member_at(root: Node, offset: int) -> Node:
    """Classes inside a member stand or fall with it."""
    found = node = root
    while inner := next((each for each in node.children if each.start_byte <= offset < each.end_byte), None):
        if node.type in _HOLDS_MEMBERS and inner.is_named:
            found = inner
            if inner.type not in syntax.TYPE_DECLARATIONS:
                break
        node = inner
    return found


def _mended(member: Node) -> Edit:
    has_body = member.type in syntax.METHODS | syntax.CONSTRUCTORS and member.child_by_field_name("body")
    return replacing(member, (stub_for(member) or "") if has_body and not is_stub(member) else "")
