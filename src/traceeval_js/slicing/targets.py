"""The functions of a module that a driver can get hold of."""

from collections import defaultdict
from collections.abc import Iterator

from tree_sitter import Node

from traceeval.backend import Program
from traceeval_js.outline import outline
from traceeval_js.shapes import declared_names, own_nodes
from traceeval_js.slicing.units import Module, Unit
from traceeval_js.syntax import FUNCTIONS, field, text, walk

_HOLDERS = frozenset(
    {"assignment_expression", "pair", "export_statement", "export_specifier", "return_statement"}
)


def callable_units(module: Module, content: bytes) -> Iterator[tuple[str, Unit]]:
    """Each function's node name, with the unit that defines it and with each that exports it."""
    units = {unit.node.id: unit for unit in module.units}
    exporters: dict[str, list[Unit]] = defaultdict(list)
    for unit in module.units:
        for node in own_nodes(unit.node):
            if _hands_on(node) and _unit_of(node, units) is unit:
                exporters[text(node)].append(unit)
    functions = [node for node in walk(module.root.node) if node.is_named and node.type in FUNCTIONS]
    definitions = outline(Program({module.path: content})).modules[0].functions
    for function, definition in zip(functions, definitions, strict=True):
        home = _unit_of(function, units)
        if home is None or not definition.key or definition.key.startswith("#"):
            continue
        ways_out = [unit for name in declared_names(home.node) for unit in exporters[name]]
        if ways_out or _is_member_or_exported(home):
            yield from ((definition.name, unit) for unit in (home, *ways_out))


def _is_member_or_exported(unit: Unit) -> bool:
    if unit.node.type == "variable_declarator":
        is_exported = unit.parent is not None and unit.parent.node.type == "export_statement"
        return is_exported or field(unit.node, "value").type == "assignment_expression"
    return unit.node.type == "export_statement" or not any(declared_names(unit.node))


def _hands_on(node: Node) -> bool:
    """Whether a variable's value is stored, returned or exported here."""
    parent = node.parent if node.type == "identifier" else None
    is_value = parent is not None and parent.type in _HOLDERS and parent.child_by_field_name("left") != node
    return is_value or node.type == "shorthand_property_identifier"


def _unit_of(start: Node, units: dict[int, Unit]) -> Unit | None:
    """The innermost unit that holds the node, unless a function lies between them."""
    node = start
    while node.id not in units:
        if node.parent is None or node.parent.type in FUNCTIONS:
            return None
        node = node.parent
    return units[node.id]
