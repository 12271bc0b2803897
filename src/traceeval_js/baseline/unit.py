"""The state that the analysis keeps for each module and each function."""

from collections import defaultdict

import attrs
from tree_sitter import Node

from traceeval_js.analysis import scopes
from traceeval_js.baseline.heap import Heap
from traceeval_js.baseline.values import Cell, Object
from traceeval_js.parsing.outline import Definition, Module


class Unit:
    """Holds the analysis's state for one loaded module, such as the cells of its variables."""

    def __init__(self, module: Module, heap: Heap) -> None:
        self.module = module
        self.definitions = {definition.node.id: definition for definition in module.definitions}
        self.exports = heap.cell(Object())
        self.module_object = Object(properties={"exports": self.exports})
        self._variables = scopes.resolve(module.root)
        self._cells: dict[scopes.Variable, Cell] = defaultdict(Cell)

    def variable(self, identifier: Node) -> Cell | None:
        """Returns the cell of the variable that an identifier names, or None for a global."""
        variable = self._variables.get(identifier.start_byte)
        return None if variable is None else self._cells[variable]


@attrs.define(eq=False)
class Frame:
    """Holds the analysis's state for one function, class or module. All its runs share one frame."""

    unit: Unit
    caller: str | None
    """The node that calls made here belong to."""
    this: Cell
    definition: Definition | None = None
    function: Object = attrs.Factory(Object)
    home: Cell = attrs.Factory(Cell)
    """The prototypes in which `super` looks."""
    arguments: Object = attrs.Factory(Object)
    parameters: list[Cell] = attrs.Factory(list)
    returned: Cell = attrs.Factory(Cell)
    made: Object = attrs.Factory(Object)
    """The promise or generator that calling it gives."""
    namespace: Cell | None = None
    """The object that `export` adds to, inside a namespace."""

    @property
    def mentions_arguments(self) -> bool:
        node = self.definition.node if self.definition else self.unit.module.root
        return self.unit.module.source.find(b"arguments", node.start_byte, node.end_byte) >= 0
