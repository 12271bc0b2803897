"""Recognizes the common shapes of JavaScript code: calls, dotted names, bindings and imports."""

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


def bound_names(pattern: Node) -> Iterator[str]:
    """The variables that a parameter or a declaration's left side binds."""
    match pattern.type:
        case "identifier" | "shorthand_property_identifier_pattern":
            yield text(pattern)
        case "pair_pattern":
            yield from bound_names(field(pattern, "value"))
        case "assignment_pattern" | "object_assignment_pattern":
            yield from bound_names(field(pattern, "left"))
        case "required_parameter" | "optional_parameter":
            yield from bound_names(field(pattern, "pattern"))
        case "object_pattern" | "array_pattern" | "rest_pattern":
            for part in parts(pattern):
                yield from bound_names(part)


def declared_names(node: Node) -> Iterator[str]:
    """The variables that a statement, or a part of an import, itself declares."""
    if node.type in NAMED_DECLARATIONS:
        yield text(field(node, "name"))
    elif node.type == "variable_declarator":
        yield from bound_names(field(node, "name"))
    elif node.type in ("import_specifier", "namespace_import"):
        yield text(parts(node)[-1])
    elif node.type in VARIABLE_DECLARATIONS | {
        "import_statement",
        "import_clause",
        "named_imports",
        "import_require_clause",
    }:
        for part in parts(node):
            yield from [text(part)] if part.type == "identifier" else declared_names(part)
    elif node.type == "export_statement" and (inner := node.child_by_field_name("declaration")):
        yield from declared_names(inner)


def own_nodes(root: Node, *, through_arrows: bool = False) -> Iterator[Node]:
    """The node and all below it, but not the insides of the functions that it holds."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        if node.type not in FUNCTIONS or (through_arrows and node.type == "arrow_function"):
            pending.extend(reversed(node.named_children))


def scope_names(scope: Node) -> set[str]:
    """The variables that a function, block, loop or handler declares. Empty for any other node."""
    kind = scope.type
    if kind in FUNCTIONS:
        names = {name for parameter in parameters(scope) for name in bound_names(parameter)}
        if kind in FUNCTION_EXPRESSIONS and (own := scope.child_by_field_name("name")):
            names.add(text(own))
        return names.union(hoisted_names(field(scope, "body")))
    if kind in ("statement_block", "for_statement"):
        local = (part for part in scope.named_children if part.type != "variable_declaration")
        return {name for part in local for name in declared_names(part)}
    if kind == "for_in_statement" and (word := scope.child_by_field_name("kind")) and word.type != "var":
        return set(bound_names(field(scope, "left")))
    if kind == "catch_clause" and (caught := scope.child_by_field_name("parameter")):
        return set(bound_names(caught))
    return set()


def hoisted_names(statement: Node) -> Iterator[str]:
    """The variables declared with `var`, in the statement or in any block of it."""
    if statement.type == "variable_declaration":
        yield from declared_names(statement)
    elif statement.type.endswith(("_statement", "_block", "_clause", "switch_body", "_case", "_default")):
        if (word := statement.child_by_field_name("kind")) and word.type == "var":
            yield from bound_names(field(statement, "left"))
        for part in statement.named_children:
            yield from hoisted_names(part)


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
