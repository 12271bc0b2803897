"""Finds the declaration that an identifier refers to."""

from tree_sitter import Node

from traceeval_js.parsing.shapes import FUNCTION_VALUES, declared_names, hoisted_names, scope_names
from traceeval_js.parsing.syntax import FUNCTION_DECLARATIONS, FUNCTIONS, field, text, unparenthesized, walk

Variable = tuple[int, str]
"""The id of the node that declares it, which is 0 for a global, and its name."""


class Scopes:
    """Resolves the identifiers of one test file to the variables that they name."""

    def __init__(self, root: Node) -> None:
        top = {name for part in root.named_children for name in declared_names(part)}
        for part in root.named_children:
            top.update(hoisted_names(part))
        self._names: dict[int, set[str]] = {root.id: top}
        self._variables: dict[int, Variable] = {}
        self.nodes = list(walk(root))
        self._definitions: dict[str, list[tuple[Node, Node]]] = {}
        self._identifiers: dict[bytes | None, list[Node]] = {}
        for node in self.nodes:
            if node.type in ("identifier", "shorthand_property_identifier"):
                self._identifiers.setdefault(node.text, []).append(node)
            elif node.type in FUNCTION_DECLARATIONS:
                self._definitions.setdefault(text(field(node, "name")), []).append((node, node))
            elif node.type == "variable_declarator":
                value = node.child_by_field_name("value")
                if value is not None and value.type in FUNCTION_VALUES:
                    self._definitions.setdefault(text(field(node, "name")), []).append((node, value))

    def variable(self, identifier: Node) -> Variable:
        if identifier.id not in self._variables:
            self._variables[identifier.id] = self.lookup(text(identifier), identifier)
        return self._variables[identifier.id]

    def lookup(self, name: str, place: Node) -> Variable:
        scope = place.parent
        while scope is not None:
            if scope.id not in self._names:
                self._names[scope.id] = scope_names(scope)
            if name in self._names[scope.id]:
                return scope.id, name
            scope = scope.parent
        return 0, name

    def references(self, function: Node, name: str) -> list[Node]:
        """The uses of one of a function's parameters."""
        body = field(function, "body")
        start, end = body.start_byte, body.end_byte
        return [
            node
            for node in self._identifiers.get(name.encode(), ())
            if start <= node.start_byte < end and self.variable(node) == (function.id, name)
        ]

    def function_of(self, node: Node) -> Node | None:
        """The function that is written here, or that this identifier was declared as."""
        node = unparenthesized(node)
        if node.type in FUNCTION_VALUES:
            return node
        if node.type == "identifier":
            for declaration, function in self._definitions.get(text(node), ()):
                if self.lookup(text(node), declaration) == self.variable(node):
                    return function
        return None


def enclosing_function(node: Node, *, through_arrows: bool = False) -> Node | None:
    """Returns the nearest function around a node. `through_arrows` skips arrow functions, as `this` does."""
    scope = node.parent
    while scope is not None:
        if scope.type in FUNCTIONS and not (through_arrows and scope.type == "arrow_function"):
            return scope
        scope = scope.parent
    return None
