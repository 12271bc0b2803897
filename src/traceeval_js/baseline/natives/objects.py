"""Models the built-ins that deal with properties, prototypes, proxies and conversions."""

import attrs

from traceeval_js.baseline.heap import Heap, key_of
from traceeval_js.baseline.natives.registry import hidden, models
from traceeval_js.baseline.values import ANY, NUMBER, STRING, TRUE, Call, Cell, Native, Object


@models(".replace .replaceAll")
def _replace(heap: Heap, call: Call) -> Cell:
    heap.invoke(call.argument(1), Call(call.caller, Cell(), (), Cell(), heap.cell(ANY)))
    return heap.cell(STRING)


@models("String")
def _string(heap: Heap, call: Call) -> Cell:
    heap.convert(call.argument(0), call.caller, "toString")
    return heap.cell(STRING)


@models("Number")
def _number(heap: Heap, call: Call) -> Cell:
    heap.convert(call.argument(0), call.caller, "valueOf", "toString")
    return heap.cell(NUMBER)


@models("Symbol Symbol.for")
def _symbol(heap: Heap, call: Call) -> Cell:
    labels = [label for label in call.argument(0).values if isinstance(label, str)]
    return heap.cell(Native("Symbol." + (labels[0].replace(".", " ") if labels else "")))


@models("JSON.stringify JSON.parse")
def _json(heap: Heap, call: Call) -> Cell:
    reached = heap.union([call.argument(0)])
    heap.flow(heap.property_values(reached, call.caller), reached)
    heap.send(reached, "toJSON", call.caller)
    heap.call_back(call.argument(1), call.caller, heap.cell(STRING), heap.union([reached, heap.cell(ANY)]))
    return heap.cell(ANY)


@models("console.log require:util.inspect")
def _inspect(heap: Heap, call: Call) -> Cell:
    heap.send(heap.union(call.arguments_from(0)), "Symbol.nodejs util inspect custom", call.caller)
    return heap.cell(STRING)


@models("Reflect.get")
def _reflect_get(heap: Heap, call: Call) -> None:
    heap.each(
        call.argument(1),
        lambda key: heap.flow(heap.read(call.argument(0), key_of(key), call.caller), call.result),
    )


@models("Reflect.set")
def _reflect_set(heap: Heap, call: Call) -> Cell:
    heap.each(
        call.argument(1), lambda key: heap.write(call.argument(0), key_of(key), call.argument(2), call.caller)
    )
    return heap.cell(TRUE)


@models("Object.fromEntries")
def _from_entries(heap: Heap, call: Call) -> Cell:
    return heap.holding("object", heap.items(heap.items(call.argument(0), call.caller), call.caller))


@models("Object Object.freeze Object.seal Object.preventExtensions structuredClone require:util.deprecate")
def _identity(heap: Heap, call: Call) -> Cell:
    return call.argument(0)


@models("Object.assign")
def _assign(heap: Heap, call: Call) -> Cell:
    heap.copy(heap.union(call.arguments_from(1)), call.argument(0), call.caller)
    return call.argument(0)


@models("Object.keys Object.getOwnPropertyNames Reflect.ownKeys")
def _own_keys(heap: Heap, call: Call) -> Cell:
    return heap.holding("array", heap.keys(call.argument(0), call.caller))


@models("Object.values")
def _own_values(heap: Heap, call: Call) -> Cell:
    return heap.holding("array", heap.property_values(call.argument(0), call.caller))


@models("Object.entries")
def _own_entries(heap: Heap, call: Call) -> Cell:
    holders, caller = call.argument(0), call.caller
    return heap.holding(
        "array", heap.holding("array", heap.keys(holders, caller), heap.property_values(holders, caller))
    )


@models("Object.create")
def _create(heap: Heap, call: Call) -> Cell:
    made = heap.cell(Object(prototypes=heap.union([call.argument(0)])))
    _define_properties(heap, attrs.evolve(call, arguments=(made, call.argument(1))))
    return made


@models("Object.getPrototypeOf Reflect.getPrototypeOf")
def _get_prototype(heap: Heap, call: Call) -> Cell:
    heap.each_object(call.argument(0), lambda one: heap.flow(one.prototypes, call.result))
    return heap.cell(ANY)


@models("Object.setPrototypeOf Reflect.setPrototypeOf")
def _set_prototype(heap: Heap, call: Call) -> Cell:
    heap.write(call.argument(0), "__proto__", call.argument(1), call.caller)
    return call.argument(0)


@models("require:util.inherits")
def _inherits(heap: Heap, call: Call) -> None:
    child, parent = (heap.read(call.argument(position), "prototype", call.caller) for position in (0, 1))
    heap.write(child, "__proto__", parent, call.caller)


def _describe(heap: Heap, holders: Cell, key: str, descriptors: Cell) -> None:
    def describe(holder: Object) -> None:
        for part, slot in (("value", key), ("get", f"get {key}"), ("set", f"set {key}")):
            heap.define(holder, slot, hidden(heap, descriptors, part))

    heap.each_object(holders, describe)


@models("Object.defineProperty Reflect.defineProperty")
def _define_property(heap: Heap, call: Call) -> Cell:
    heap.each(call.argument(1), lambda key: _describe(heap, call.argument(0), key_of(key), call.argument(2)))
    return call.argument(0)


@models("Object.defineProperties")
def _define_properties(heap: Heap, call: Call) -> Cell:
    heap.each_object(
        call.argument(1),
        lambda one: heap.each_key(
            one, lambda key: _describe(heap, call.argument(0), key, one.properties[key])
        ),
    )
    return call.argument(0)


@models("Proxy")
def _proxy(heap: Heap, call: Call) -> Cell:
    proxy = Object("proxy", properties={"<target>": call.argument(0), "<handler>": call.argument(1)})

    def on_call(later: Call) -> None:
        arguments = heap.holding("array", *later.arguments_from(0))
        name, given = ("construct", (arguments,)) if later.is_new else ("apply", (later.this, arguments))
        heap.flow(heap.trap(proxy, name, later.caller, *given), later.result)
        if not _defines(call.argument(1), name):
            heap.invoke(call.argument(0), later)

    proxy.on_call = on_call
    return heap.cell(proxy)


def _defines(holders: Cell, key: str) -> bool:
    objects = (value for value in holders.values if isinstance(value, Object))
    return any(key in one.properties and one.properties[key].values for one in objects)
