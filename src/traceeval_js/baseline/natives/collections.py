"""Models the built-in functions of arrays, maps, sets and iterators."""

from functools import partial

from traceeval_js.baseline.heap import Heap, is_unknown
from traceeval_js.baseline.natives.registry import hidden, models
from traceeval_js.baseline.values import ANY, ELEMENT, NUMBER, STRING, TRUE, Call, Cell, Native, Object, Value


def _elements(heap: Heap, call: Call) -> Cell:
    """Returns the elements of a call's receiver. If that is a generator, the call starts it."""
    heap.each_object(
        call.this, lambda one: one.kind == "generator" and heap.start_generator(one, call.caller)
    )
    return heap.read(call.this, ELEMENT, call.caller)


def _visit(heap: Heap, call: Call) -> Cell:
    items, results = _elements(heap, call), Cell()
    arguments = (items, heap.union([heap.cell(NUMBER), hidden(heap, call.this, "<keys>")]), call.this)
    visit = Call(call.caller, call.argument(1), arguments, results)
    heap.once(items, lambda: heap.invoke(call.argument(0), visit))
    return results


@models(".forEach .some .every .findIndex .findLastIndex")
def _for_each(heap: Heap, call: Call) -> Cell:
    _visit(heap, call)
    return heap.cell(NUMBER)


@models(".map")
def _map(heap: Heap, call: Call) -> Cell:
    return heap.holding("array", _visit(heap, call))


@models(".flatMap")
def _flat_map(heap: Heap, call: Call) -> Cell:
    results = _visit(heap, call)
    return heap.holding("array", results, heap.read(results, ELEMENT, call.caller))


@models(".filter")
def _filter(heap: Heap, call: Call) -> Cell:
    _visit(heap, call)
    return call.this


@models(".find .findLast")
def _find(heap: Heap, call: Call) -> Cell:
    _visit(heap, call)
    return _elements(heap, call)


@models(".reduce .reduceRight")
def _reduce(heap: Heap, call: Call) -> Cell:
    items = _elements(heap, call)
    total = heap.union([call.argument(1) if len(call.arguments) > 1 else items])
    return heap.invoke(call.argument(0), Call(call.caller, Cell(), (total, items, heap.cell(NUMBER)), total))


@models(".sort .toSorted")
def _sort(heap: Heap, call: Call) -> Cell:
    items = _elements(heap, call)
    heap.call_back(call.argument(0), call.caller, items, items)
    return call.this


@models(".slice .reverse .toReversed .valueOf")
def _same(heap: Heap, call: Call) -> Cell:
    same = Cell()
    heap.each(call.this, lambda value: heap.add(same, value if isinstance(value, Object) else ANY))
    return same


@models(".push .unshift .add .splice .fill")
def _insert(heap: Heap, call: Call) -> Cell:
    heap.write(call.this, ELEMENT, heap.union(call.arguments_from(0)), call.caller)
    return call.this


@models(".pop .shift .at .get .deref")
def _take(heap: Heap, call: Call) -> Cell:
    return _elements(heap, call)


@models(".set")
def _set(heap: Heap, call: Call) -> Cell:
    heap.write(call.this, ELEMENT, call.argument(1), call.caller)
    heap.write(call.this, "<keys>", call.argument(0), call.caller)
    return call.this


@models(".concat .flat")
def _concatenate(heap: Heap, call: Call) -> Cell:
    given = heap.union([_elements(heap, call), *call.arguments_from(0)])
    return heap.holding("array", given, heap.read(given, ELEMENT, call.caller))


@models(".values .toArray .take .drop .iterator")
def _values(heap: Heap, call: Call) -> Cell:
    return heap.holding("array", _elements(heap, call))


@models(".keys")
def _keys(heap: Heap, call: Call) -> Cell:
    return heap.holding("array", heap.cell(ANY), hidden(heap, call.this, "<keys>"))


@models(".entries")
def _entries(heap: Heap, call: Call) -> Cell:
    return heap.holding("array", heap.holding("array", heap.cell(ANY), _elements(heap, call)))


@models(".next")
def _next(heap: Heap, call: Call) -> Cell:
    step = heap.cell(Object())
    heap.write(call.this, "<sent>", call.argument(0), call.caller)
    heap.write(step, "value", _elements(heap, call), call.caller)
    heap.write(step, "done", heap.cell(TRUE), call.caller)
    heap.write(step, "then", heap.cell(Native(".then")), call.caller)
    return step


@models(".join")
def _join(heap: Heap, call: Call) -> Cell:
    heap.convert(_elements(heap, call), call.caller, "toString")
    return heap.cell(STRING)


@models("Array Array.of")
def _array(heap: Heap, call: Call) -> Cell:
    return heap.holding("array", *call.arguments_from(0))


@models("Array.from Set WeakSet")
def _array_from(heap: Heap, call: Call) -> Cell:
    items = heap.items(call.argument(0), call.caller)
    heap.once(heap.read(call.argument(0), "length", call.caller), partial(heap.add, items, NUMBER))
    if len(call.arguments) > 1:
        items = heap.call_back(call.argument(1), call.caller, items, heap.cell(NUMBER))
    return heap.holding("array", items)


@models("Array.isArray")
def _is_array(heap: Heap, call: Call) -> None:
    def may_be_array(value: Value) -> bool:
        return value.kind in ("array", "proxy") if isinstance(value, Object) else is_unknown(value)

    heap.once(call.argument(0), lambda: heap.add(call.result, TRUE), may_be_array)


@models("Map WeakMap")
def _new_map(heap: Heap, call: Call) -> Cell:
    return heap.holding("map", heap.items(heap.items(call.argument(0), call.caller), call.caller))
