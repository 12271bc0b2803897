"""How a model of a built-in function is registered."""

from collections.abc import Callable

from traceeval_js.baseline.heap import Heap
from traceeval_js.baseline.values import Call, Cell

_Model = Callable[[Heap, Call], Cell | None]
MODELS: dict[str, _Model] = {}


def models(names: str) -> Callable[[_Model], _Model]:
    """A name that starts with a dot is a method of anything."""

    def register(model: _Model) -> _Model:
        MODELS.update(dict.fromkeys(names.split(), model))
        return model

    return register


def hidden(heap: Heap, holders: Cell, key: str) -> Cell:
    found = Cell()
    heap.each_object(holders, lambda one: heap.flow(heap.slot(one, key), found))
    return found
