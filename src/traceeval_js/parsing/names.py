"""The segments that a definition adds to the name of its scope. See docs/call-graphs.md.

A segment carries its own separator: `.key`, or `[key]` for a computed one.
"""

import re

from tree_sitter import Node

from traceeval_js.parsing import syntax
from traceeval_js.parsing.syntax import field, parts, string_value, text, unescape, unparenthesized

Segments = tuple[str, ...]

_DEFAULT = (".default",)
_DOTTED = re.compile(r"[\w$.#]+")


def module_name(path: str) -> str:
    """Returns a module's name as a node: its path without the suffix, and with dots for slashes."""
    return path.rpartition(".")[0].replace("/", ".")


def key_segment(key: Node) -> str:
    """Returns the segment for the key of a member, or for the name of a variable."""
    if key.type == "computed_property_name":
        return _computed_segment(parts(key)[0])
    value = string_value(key)
    return "." + (unescape(text(key)) if value is None else value)


def _computed_segment(key: Node) -> str:
    if key.type == "string":
        return key_segment(key)
    if key.type == "member_expression" and _DOTTED.fullmatch(joined := "".join(text(key).split())):
        return f"[{joined}]"  # A comment or a line break in `Symbol.iterator` does not rename it.
    return "[" + text(key).replace("\r\n", "\n") + "]"


def namespaces_around(node: Node) -> str:
    """The segments that TypeScript's namespaces add to the module's name, for code that is in them."""
    found = ""
    while (holder := node.parent) is not None:
        if holder.type in syntax.NAMESPACES:
            words = (part for part in syntax.walk(field(holder, "name")) if part.child_count == 0)
            found = "".join(key_segment(word) for word in words if word.type.endswith("identifier")) + found
        node = holder
    return found


def own_name(definition: Node) -> Node | None:
    """The name that a function or class gives itself."""
    return None if definition.type == "method_definition" else definition.child_by_field_name("name")


def segments(definition: Node) -> Segments:
    """What follows the scope in the name of a function or class. Empty if it must go by its number."""
    if definition.type == "method_definition":
        return (*_members_prefix(definition), key_segment(field(definition, "name")))
    bound = _binding(definition)
    if (name := own_name(definition)) is not None:
        return (*(bound or ())[:-1], key_segment(name))
    return () if bound is None else bound or _DEFAULT


def _members_prefix(member: Node) -> Segments:
    holder = member.parent
    return (_binding(holder) or ()) if holder is not None and holder.type == "object" else ()


def _binding(value: Node) -> Segments | None:
    """The name that a value is bound to: None if there is none, empty for the module's exports."""
    keys: Segments = ()
    while True:
        holder = value.parent
        if holder is None:
            return None
        if holder.type in syntax.WRAPPERS:
            value = holder
        elif holder.type == "pair" and holder.parent is not None:
            keys, value = (key_segment(field(holder, "key")), *keys), holder.parent
        else:
            start = _direct_binding(value, holder)
            return (*(start or ()), *keys) if keys else start


def _direct_binding(value: Node, holder: Node) -> Segments | None:
    match holder.type:
        case "variable_declarator" if (name := field(holder, "name")).type == "identifier":
            return (key_segment(name),)
        case "assignment_expression" if value == field(holder, "right"):
            return _target(field(holder, "left"))
        case "field_definition" | "public_field_definition":
            return (key_segment(syntax.member_key(holder)),)
        case "export_statement" if value == holder.child_by_field_name("value"):
            return _DEFAULT
        case "export_statement" if syntax.has_token(holder, "="):
            return ()
    return None


def _target(target: Node) -> Segments | None:
    path: list[str] = []
    while (target := unparenthesized(target)).type in ("member_expression", "subscript_expression"):
        if target.type == "member_expression":
            path.insert(0, key_segment(field(target, "property")))
        else:
            path.insert(0, _computed_segment(field(target, "index")))
        target = field(target, "object")
    if target.type not in ("identifier", "this"):
        return None
    path = [key_segment(target), *(segment for segment in path if segment != ".prototype")]
    if path[:2] == [".module", ".exports"]:
        return tuple(path[2:])
    return tuple(path[1:] if path[0] in (".this", ".exports") else path)
