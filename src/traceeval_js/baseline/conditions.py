"""Decides which conditions can be true. Each answer is a cell, which stays empty if its condition cannot."""

from tree_sitter import Node

from traceeval_js.baseline.heap import Heap, is_unknown
from traceeval_js.baseline.values import STRING, TRUE, Cell, Object, Opaque, Value


def type_names(heap: Heap, operand: Cell) -> Cell:
    """Returns the strings that `typeof` can give for an operand."""
    found = heap.cell("undefined")
    heap.each(operand, lambda value: heap.add(found, _type_name(value)))
    return found


def _type_name(value: Value) -> Value:
    if isinstance(value, Object):
        return STRING if value.kind == "proxy" else "function" if value.kind == "function" else "object"
    if isinstance(value, Opaque) and not is_unknown(value):
        return value.kind
    return "string" if isinstance(value, str) else STRING


def may_equal(heap: Heap, left: tuple[Cell, Node], right: tuple[Cell, Node]) -> Cell:
    """Decides whether two operands can be equal.

    Only a comparison with a string literal is ever ruled out.
    """
    (other, _), (literal, node) = (right, left) if left[1].type == "string" else (left, right)
    if node.type != "string":
        return heap.cell(TRUE)

    def fits(value: Value) -> bool:
        return (
            value in literal.values
            or is_unknown(value)
            or (isinstance(value, Opaque) and value.kind == "string")
        )

    answer = Cell()
    heap.once(other, lambda: heap.add(answer, TRUE), fits)
    return answer


def may_be_instance(heap: Heap, operand: Cell) -> Cell:
    """Decides whether `instanceof` can hold, which it can for any object or unknown value."""
    answer = Cell()
    heap.once(
        operand, lambda: heap.add(answer, TRUE), lambda value: isinstance(value, Object) or is_unknown(value)
    )
    return answer
