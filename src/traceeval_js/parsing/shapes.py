"""Recognizes the common shapes of JavaScript code: calls, dotted names, functions and imports."""

from collections.abc import Iterator

from tree_sitter import Node

from traceeval_js.parsing.syntax import (
    FUNCTION_DECLARATIONS,
    FUNCTION_EXPRESSIONS,
    FUNCTIONS,
    WRAPPERS,
    field,
    parts,
    string_value,
    text,
    unparenthesized,
    with_default,
)

VARIABLE_DECLARATIONS = frozenset({"variable_declaration", "lexical_declaration"})
NAMED_DECLARATIONS = FUNCTION_DECLARATIONS | {
    "class_declaration",
    "abstract_class_declaration",
    "enum_declaration",
    "interface_declaration",
    "type_alias_declaration",
}
FUNCTION_VALUES = FUNCTION_EXPRESSIONS | {"arrow_function"}
COMPUTED = "[]"


def arguments(call: Node) -> list[Node]:
    """Returns the arguments of a call or a `new`. A tagged template has none."""
    listed = call.child_by_field_name("arguments")
    return parts(listed) if listed is not None and listed.type == "arguments" else []


def parameters(function: Node) -> list[Node]:
    """Returns a function's parameters without TypeScript's `this`.

    Only those with a default keep their type.
    """
    if (single := function.child_by_field_name("parameter")) is not None:
        return [single]
    written = parts(field(function, "parameters"))
    bound = ((one, *with_default(one)) for one in written)
    return [one if default else pattern for one, pattern, default in bound if pattern.type != "this"]


def dotted(node: Node) -> tuple[Node, list[str]]:
    """`a.b['c'][d]` as the node `a` and the keys `b`, `c` and `COMPUTED`."""
    keys: list[str] = []
    while (node := unparenthesized(node)).type in ("member_expression", "subscript_expression"):
        if node.type == "member_expression":
            keys.append(text(field(node, "property")))
        else:
            keys.append(string_value(field(node, "index")) or COMPUTED)
        node = field(node, "object")
    return node, keys[::-1]


def callee_name(node: Node) -> str:
    """`Object.assign` for a call of that. Empty unless the node calls a plain dotted name."""
    if node.type != "call_expression":
        return ""
    root, keys = dotted(field(node, "function"))
    return ".".join([text(root), *keys]) if root.type in ("identifier", "this", "import") else ""


def required(node: Node) -> str | None:
    """The literal specifier of a `require(...)` call."""
    if callee_name(node) == "require" and len(given := arguments(node)) == 1:
        return string_value(given[0])
    return None


def key_name(key: Node) -> str:
    """Returns the name that a property's key spells, or `COMPUTED` if it is in brackets."""
    if key.type == "computed_property_name":
        return COMPUTED
    return string_value(key) or text(key)


def own_nodes(root: Node, *, through_arrows: bool = False) -> Iterator[Node]:
    """The node and all below it, but not the insides of the functions that it holds."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        if node.type not in FUNCTIONS or (through_arrows and node.type == "arrow_function"):
            pending.extend(reversed(node.named_children))


def enclosing_function(node: Node, *, through_arrows: bool = False) -> Node | None:
    """Returns the nearest function around a node. `through_arrows` skips arrow functions, as `this` does."""
    scope = node.parent
    while scope is not None:
        if scope.type in FUNCTIONS and not (through_arrows and scope.type == "arrow_function"):
            return scope
        scope = scope.parent
    return None


def has_module_syntax(root: Node) -> bool:
    """Says whether a file has an `import` or `export` statement at its top level."""
    return any(part.type in ("import_statement", "export_statement") for part in root.named_children)


def is_wrapper(function: Node) -> bool:
    """Whether a function is run on the spot, or is the factory that a universal module hands to one."""
    call = function.parent
    while call is not None and (call.type in WRAPPERS or call.type in ("member_expression", "arguments")):
        call = call.parent
    if call is None or call.type not in ("call_expression", "new_expression"):
        return False
    callee, keys = dotted(parts(call)[0])
    return (callee.type in FUNCTION_VALUES and keys in ([], ["call"], ["apply"])) or callee.text == b"define"
