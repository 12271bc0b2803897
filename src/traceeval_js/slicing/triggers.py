"""Decides what has to be referred to for a definition to be needed.

Matching is by name, so it errs toward keeping: a method is needed once its class is, and once any
kept code mentions a property of its name.
"""

from collections.abc import Container, Iterable, Iterator
from typing import Literal

from tree_sitter import Node

from traceeval_js.shapes import (
    COMPUTED,
    FUNCTION_VALUES,
    NAMED_DECLARATIONS,
    VARIABLE_DECLARATIONS,
    arguments,
    bound_names,
    callee_name,
    declared_names,
    dotted,
    key_name,
    required,
)
from traceeval_js.syntax import field, has_token, parts, string_value, text, unparenthesized

Key = tuple[Literal["variable", "property", "indexed"], str]
Triggers = list[frozenset[Key]]
"""The definition is needed once all the keys of any one entry are referred to."""
ALWAYS: Triggers = [frozenset()]

_CALLED_BY_THE_RUNTIME = frozenset(
    {COMPUTED, "prototype", "__proto__", "constructor", "default", "__esModule", "length", "name"}
    | {"toString", "valueOf", "toJSON", "then", "next", "return", "throw", "handleEvent", "inspect"}
    | {"_read", "_write", "_writev", "_transform", "_flush", "_final", "_destroy", "_construct"}
)
_GLOBAL_OBJECTS = frozenset({"global", "globalThis", "window"})
_DEFINERS = frozenset({"defineProperty", "__defineGetter__", "__defineSetter__"})
_EXTENDERS = _DEFINERS | {"inherits", "setPrototypeOf", "assign", "defineProperties", "freeze", "seal"}
_CODE = FUNCTION_VALUES | {"class"}


def for_statement(node: Node, owned: Container[str]) -> Triggers:
    """For a statement, or one item of a declaration, import or export.

    `owned` holds the variables whose objects only this file can reach until it hands them out.
    """
    kind = node.type
    if kind in NAMED_DECLARATIONS or kind in ("import_statement", "import_specifier"):
        return _variables(declared_names(node)) or ALWAYS
    if kind in VARIABLE_DECLARATIONS:
        return [entry for part in parts(node) for entry in for_statement(part, owned)]
    if kind == "variable_declarator":
        value = node.child_by_field_name("value")
        return (_variables(declared_names(node)) or ALWAYS) + (_assignments(value, owned) if value else [])
    if kind in ("export_statement", "export_specifier"):
        names = list(exported_names(node))
        inner = node.child_by_field_name("declaration")
        public = [entry for name in names for entry in _member([], name)]
        return public + (for_statement(inner, owned) if inner else []) if names else ALWAYS
    if kind == "expression_statement":
        expression = unparenthesized(parts(node)[0])
        return _assignments(expression, owned) or _extension(expression, owned) or ALWAYS
    return ALWAYS


def for_member(node: Node, holders: Iterable[str], *, is_interface: bool) -> Triggers:
    """For a member of a class, an object literal or a pattern, which is kept at most when that is.

    An interface is an object that is exported or made a prototype. Elsewhere only code can be dropped,
    since data is often read as a whole.
    """
    if node.type in ("shorthand_property_identifier_pattern", "pair_pattern", "object_assignment_pattern"):
        return _variables(bound_names(node))
    if node.type == "shorthand_property_identifier":
        return _member([], text(node), holders)
    if node.type == "method_definition":
        return _member([], key_name(field(node, "name")), holders)
    if node.type in ("pair", "field_definition") and (value := node.child_by_field_name("value")):
        may_be_code = value.type in ("identifier", "member_expression", "call_expression")
        if _is_code(value) or (is_interface and may_be_code):
            return _member([], key_name(field(node, "key" if node.type == "pair" else "property")), holders)
    return ALWAYS


def exported_names(node: Node) -> Iterator[str]:
    """Of an `export` statement or specifier. A bare `export *` has none of its own."""
    if node.type in ("export_specifier", "namespace_export"):
        yield key_name(node.children[-1])
    elif has_token(node, "default"):
        yield "default"
    else:
        yield from declared_names(node)
        for part in parts(node):
            if part.type in ("export_clause", "export_specifier", "namespace_export"):
                yield from exported_names(part)


def owned_names(node: Node) -> Iterator[str]:
    """The variables that a statement declares, other than imports and aliases of other objects."""
    if node.type in NAMED_DECLARATIONS:
        yield from declared_names(node)
    elif node.type in VARIABLE_DECLARATIONS or node.type == "export_statement":
        for part in parts(node):
            yield from owned_names(part)
    elif node.type == "variable_declarator":
        value = node.child_by_field_name("value")
        aliases = ("identifier", "this", "member_expression", "assignment_expression", "binary_expression")
        if value is None or not (value.type in (*aliases, "ternary_expression") or required(value)):
            yield from declared_names(node)


def _variables(names: Iterable[str]) -> Triggers:
    return [frozenset({("variable", name)}) for name in names]


def _is_code(value: Node) -> bool:
    return unparenthesized(value).type in _CODE or required(dotted(value)[0]) is not None


def _member(needs: list[Key], name: str, holders: Iterable[str] = ()) -> Triggers:
    if name in _CALLED_BY_THE_RUNTIME:
        return [frozenset(needs)]
    ways: list[Key] = [("property", name)]
    ways += [("indexed", holder) for holder in holders]
    return [frozenset([*needs, way]) for way in ways]


def _assignments(node: Node, owned: Container[str]) -> Triggers:
    """For each target of `a = b.c = value`."""
    targets = []
    while (node := unparenthesized(node)).type == "assignment_expression":
        targets.append(field(node, "left"))
        node = field(node, "right")
    is_code = _is_code(node) or node.type in ("identifier", "member_expression", "call_expression")
    return [entry for target in targets for entry in _place(*dotted(target), owned, is_code=is_code)]


def _extension(call: Node, owned: Container[str]) -> Triggers:
    """For calls such as `inherits(A, B)`, which only add to their first argument."""
    helper = callee_name(call).rpartition(".")[2]
    given = arguments(call) if helper in _EXTENDERS else []
    if not given:
        return []
    if helper.startswith("__"):
        given.insert(0, field(field(call, "function"), "object") if "." in callee_name(call) else call)
    root, keys = dotted(given[0])
    name = string_value(given[1]) if helper in _DEFINERS and len(given) > 1 else None
    return _place(root, [*keys, name or COMPUTED], owned, is_code=True)


def _place(root: Node, keys: list[str], owned: Container[str], *, is_code: bool) -> Triggers:
    if root.type not in ("identifier", "this"):
        return ALWAYS
    name = text(root)
    if name in _GLOBAL_OBJECTS and len(keys) == 1:  # That makes a variable for every file.
        return ALWAYS
    if name == "module" and keys[:1] == ["exports"]:
        name, keys = "exports", keys[1:]
    needs: list[Key] = [("variable", name)] if name in owned else []
    if not keys or not (is_code or name == "exports"):
        return [frozenset(needs)]
    return _member(needs, keys[-1], [name, "this"] if "prototype" in keys else [name])
