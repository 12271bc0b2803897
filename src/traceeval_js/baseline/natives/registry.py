"""Keeps the table of models of built-in functions."""

from collections.abc import Callable

from traceeval_js.baseline.heap import Heap
from traceeval_js.baseline.values import Call, Cell

_Model = Callable[[Heap, Call], Cell | None]
MODELS: dict[str, _Model] = {}


def models(names: str) -> Callable[[_Model], _Model]:
    """Registers the decorated function as the model of these built-ins, which spaces separate.

    A name that starts with a dot stands for the method of that name on any value.
    """

    def register(model: _Model) -> _Model:
        MODELS.update(dict.fromkeys(names.split(), model))
        return model

    return register


def hidden(heap: Heap, holders: Cell, key: str) -> Cell:
    """Returns what the objects in a cell keep under one key, without going through accessors
    or prototypes.
    """
    found = Cell()
    heap.each_object(holders, lambda one: heap.flow(heap.slot(one, key), found))
    return found
