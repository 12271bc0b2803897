"""Finds the uses of a test file's variables, and the functions that they hold."""

from collections import defaultdict

from tree_sitter import Node

from traceeval_js.analysis.scopes import Variable, name_of, resolve
from traceeval_js.parsing.shapes import FUNCTION_VALUES
from traceeval_js.parsing.syntax import FUNCTION_DECLARATIONS, field, unparenthesized, walk

GLOBAL = 0
"""Stands for the scope of a variable that the file does not declare."""


class Variables:
    """The variables of one test file, as `scopes.resolve` tells them apart."""

    def __init__(self, root: Node) -> None:
        self.nodes = list(walk(root))
        self._resolved = resolve(root)
        self.top_level = {name for scope, name in self._resolved.values() if scope == root.id}
        self._functions: defaultdict[Variable, list[Node]] = defaultdict(list)
        self._uses: defaultdict[Variable, list[Node]] = defaultdict(list)
        for node in self.nodes:
            if node.type in ("identifier", "shorthand_property_identifier"):
                self._uses[self.named_by(node)].append(node)
            elif node.type in FUNCTION_DECLARATIONS:
                self._functions[self.named_by(field(node, "name"))].append(node)
            elif node.type == "variable_declarator":
                value = node.child_by_field_name("value")
                if value is not None and value.type in FUNCTION_VALUES:
                    self._functions[self.named_by(field(node, "name"))].append(value)

    def named_by(self, identifier: Node) -> Variable:
        return self._resolved.get(identifier.start_byte) or (GLOBAL, name_of(identifier))

    def references(self, function: Node, name: str) -> list[Node]:
        """The uses of one of a function's parameters."""
        body = field(function, "body")
        return [node for node in self._uses.get((function.id, name), ()) if _holds(body, node)]

    def function_of(self, node: Node) -> Node | None:
        """The function that is written here, or that this identifier was declared as."""
        node = unparenthesized(node)
        if node.type in FUNCTION_VALUES:
            return node
        functions = self._functions.get(self.named_by(node), []) if node.type == "identifier" else []
        # Functions of one name in several blocks share a variable, and each block means its own.
        around = [
            function.parent for function in functions if function.parent and _holds(function.parent, node)
        ]
        innermost = max(around, key=lambda block: block.start_byte, default=None)
        return min(functions, key=lambda function: function.parent != innermost, default=None)


def _holds(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte < outer.end_byte
