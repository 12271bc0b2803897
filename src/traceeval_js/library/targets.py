"""Finds the functions of a module that a driver can get hold of."""

from collections.abc import Iterator

from tree_sitter import Node

from traceeval_js.parsing import syntax
from traceeval_js.parsing.outline import Definition, Module
from traceeval_js.parsing.shapes import is_wrapper
from traceeval_js.parsing.syntax import field, text

_HOLDERS = frozenset(
    {"assignment_expression", "pair", "export_statement", "export_specifier", "return_statement"}
)
_NAMES = frozenset({"identifier", "shorthand_property_identifier"})


def callable_functions(module: Module) -> Iterator[str]:
    """Yields the node names of a module's members, and of the functions that it exports or stores."""
    handed_on = {
        text(node)
        for node in syntax.find_all(module.root, _NAMES, module.path)
        if _hands_on(node) and _runs_on_loading(module.function_around(node))
    }
    for function in module.functions:
        if (
            function.key
            and _is_public(function)
            and _runs_on_loading(module.function_around(function.node.parent or function.node))
        ):
            variable = _variable_of(function.node)
            if variable is None or text(variable) in handed_on:
                yield function.name


def _runs_on_loading(function: Definition | None) -> bool:
    while function is not None and (function.is_class or is_wrapper(function.node)):
        function = function.parent
    return function is None


def _is_public(function: Definition) -> bool:
    modifiers = (part for part in function.node.children if part.type == "accessibility_modifier")
    return not function.key.startswith("#") and all(part.text == b"public" for part in modifiers)


def _variable_of(function: Node) -> Node | None:
    """The name of a function that is only a variable of its file. None for a member or an export."""
    declaration = function
    while declaration.parent is not None and declaration.parent.type in syntax.WRAPPERS:
        declaration = declaration.parent
    statement: Node | None = declaration
    if (parent := declaration.parent) is not None and parent.type == "variable_declarator":
        declaration, statement = parent, parent.parent
    elif declaration.type not in syntax.FUNCTION_DECLARATIONS:
        return None
    holder = statement.parent if statement else None
    return None if holder and holder.type == "export_statement" else field(declaration, "name")


def _hands_on(node: Node) -> bool:
    """Whether a variable's value is stored, returned or exported here."""
    parent = node.parent if node.type == "identifier" else None
    is_value = parent is not None and parent.type in _HOLDERS and parent.child_by_field_name("left") != node
    return is_value or node.type == "shorthand_property_identifier"
