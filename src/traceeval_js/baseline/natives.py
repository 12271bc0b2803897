"""What the standard library does with the functions and objects that it is given."""

from collections.abc import Callable
from functools import partial

import attrs

from traceeval_js.baseline.heap import Heap, is_unknown, key_of
from traceeval_js.baseline.values import ANY, ELEMENT, NUMBER, STRING, TRUE, Call, Cell, Native, Object, Value

_Model = Callable[[Heap, Call], Cell | None]
_MODELS: dict[str, _Model] = {}


def call_native(heap: Heap, function: Native, call: Call) -> None:
    path = function.path.removeprefix("globalThis.").removeprefix("global.")
    model = _MODELS.get(path) or _MODELS.get(f".{function.name}")
    if model is None and call.is_new:
        result: Cell | None = heap.cell(Object("native"))
    elif model is None and path.startswith("require:") and not path.startswith(_ONLY_LOOKS):
        result = _unknown_package(heap, call, is_deferred=path.startswith(_DEFERS))
    else:
        result = model(heap, call) if model else heap.cell(ANY)
    if result is not None:
        heap.flow(result, call.result)


_ONLY_LOOKS = ("require:assert", "require:util", "require:path")
_DEFERS = ("require:fs", "require:stream", "require:zlib", "require:crypto")


def _unknown_package(heap: Heap, call: Call, *, is_deferred: bool) -> Cell:
    """It is taken to call the functions that it gets."""
    unknown = heap.cell(ANY)
    for argument in call.arguments_from(0):
        heap.invoke(argument, Call(None if is_deferred else call.caller, Cell(), (), Cell(), unknown))
    return unknown


def _models(names: str) -> Callable[[_Model], _Model]:
    """A name that starts with a dot is a method of anything."""

    def register(model: _Model) -> _Model:
        _MODELS.update(dict.fromkeys(names.split(), model))
        return model

    return register


def _elements(heap: Heap, call: Call) -> Cell:
    """Of the receiver. A generator is started by any of its helpers."""
    heap.each_object(
        call.this, lambda one: one.kind == "generator" and heap.start_generator(one, call.caller)
    )
    return heap.read(call.this, ELEMENT, call.caller)


def _visit(heap: Heap, call: Call) -> Cell:
    items, results = _elements(heap, call), Cell()
    arguments = (items, heap.union([heap.cell(NUMBER), _hidden(heap, call.this, "<keys>")]), call.this)
    visit = Call(call.caller, call.argument(1), arguments, results)
    heap.once(items, lambda: heap.invoke(call.argument(0), visit))
    return results


def _hidden(heap: Heap, holders: Cell, key: str) -> Cell:
    found = Cell()
    heap.each_object(holders, lambda one: heap.flow(heap.slot(one, key), found))
    return found


@_models(".forEach .some .every .findIndex .findLastIndex")
def _for_each(heap: Heap, call: Call) -> Cell:
    _visit(heap, call)
    return heap.cell(NUMBER)


@_models(".map")
def _map(heap: Heap, call: Call) -> Cell:
    return heap.holding("array", _visit(heap, call))


@_models(".flatMap")
def _flat_map(heap: Heap, call: Call) -> Cell:
    results = _visit(heap, call)
    return heap.holding("array", results, heap.read(results, ELEMENT, call.caller))


@_models(".filter")
def _filter(heap: Heap, call: Call) -> Cell:
    _visit(heap, call)
    return call.this


@_models(".find .findLast")
def _find(heap: Heap, call: Call) -> Cell:
    _visit(heap, call)
    return _elements(heap, call)


@_models(".reduce .reduceRight")
def _reduce(heap: Heap, call: Call) -> Cell:
    items = _elements(heap, call)
    total = heap.union([call.argument(1) if len(call.arguments) > 1 else items])
    return heap.invoke(call.argument(0), Call(call.caller, Cell(), (total, items, heap.cell(NUMBER)), total))


@_models(".sort .toSorted")
def _sort(heap: Heap, call: Call) -> Cell:
    items = _elements(heap, call)
    heap.call_back(call.argument(0), call.caller, items, items)
    return call.this


@_models(".slice .reverse .toReversed .valueOf")
def _same(heap: Heap, call: Call) -> Cell:
    same = Cell()
    heap.each(call.this, lambda value: heap.add(same, value if isinstance(value, Object) else ANY))
    return same


@_models(".push .unshift .add .splice .fill")
def _insert(heap: Heap, call: Call) -> Cell:
    heap.write(call.this, ELEMENT, heap.union(call.arguments_from(0)), call.caller)
    return call.this


@_models(".pop .shift .at .get .deref")
def _take(heap: Heap, call: Call) -> Cell:
    return _elements(heap, call)


@_models(".set")
def _set(heap: Heap, call: Call) -> Cell:
    heap.write(call.this, ELEMENT, call.argument(1), call.caller)
    heap.write(call.this, "<keys>", call.argument(0), call.caller)
    return call.this


@_models(".concat .flat")
def _concatenate(heap: Heap, call: Call) -> Cell:
    given = heap.union([_elements(heap, call), *call.arguments_from(0)])
    return heap.holding("array", given, heap.read(given, ELEMENT, call.caller))


@_models(".values .toArray .take .drop .iterator")
def _values(heap: Heap, call: Call) -> Cell:
    return heap.holding("array", _elements(heap, call))


@_models(".keys")
def _keys(heap: Heap, call: Call) -> Cell:
    return heap.holding("array", heap.cell(ANY), _hidden(heap, call.this, "<keys>"))


@_models(".entries")
def _entries(heap: Heap, call: Call) -> Cell:
    return heap.holding("array", heap.holding("array", heap.cell(ANY), _elements(heap, call)))


@_models(".next")
def _next(heap: Heap, call: Call) -> Cell:
    step = heap.cell(Object())
    heap.write(call.this, "<sent>", call.argument(0), call.caller)
    heap.write(step, "value", _elements(heap, call), call.caller)
    heap.write(step, "done", heap.cell(TRUE), call.caller)
    heap.write(step, "then", heap.cell(Native(".then")), call.caller)
    return step


@_models(".join")
def _join(heap: Heap, call: Call) -> Cell:
    heap.convert(_elements(heap, call), call.caller, "toString")
    return heap.cell(STRING)


@_models(".replace .replaceAll")
def _replace(heap: Heap, call: Call) -> Cell:
    heap.invoke(call.argument(1), Call(call.caller, Cell(), (), Cell(), heap.cell(ANY)))
    return heap.cell(STRING)


@_models("String")
def _string(heap: Heap, call: Call) -> Cell:
    heap.convert(call.argument(0), call.caller, "toString")
    return heap.cell(STRING)


@_models("Number")
def _number(heap: Heap, call: Call) -> Cell:
    heap.convert(call.argument(0), call.caller, "valueOf", "toString")
    return heap.cell(NUMBER)


@_models("Symbol Symbol.for")
def _symbol(heap: Heap, call: Call) -> Cell:
    labels = [label for label in call.argument(0).values if isinstance(label, str)]
    return heap.cell(Native("Symbol." + (labels[0].replace(".", " ") if labels else "")))


@_models("JSON.stringify JSON.parse")
def _json(heap: Heap, call: Call) -> Cell:
    reached = heap.union([call.argument(0)])
    heap.flow(heap.property_values(reached, call.caller), reached)
    heap.send(reached, "toJSON", call.caller)
    heap.call_back(call.argument(1), call.caller, heap.cell(STRING), heap.union([reached, heap.cell(ANY)]))
    return heap.cell(ANY)


@_models("console.log require:util.inspect")
def _inspect(heap: Heap, call: Call) -> Cell:
    heap.send(heap.union(call.arguments_from(0)), "Symbol.nodejs util inspect custom", call.caller)
    return heap.cell(STRING)


@_models(".call")
def _call(heap: Heap, call: Call) -> None:
    heap.invoke(call.this, attrs.evolve(call, this=call.argument(0), arguments=call.arguments[1:]))


@_models(".apply")
def _apply(heap: Heap, call: Call) -> None:
    spread = heap.read(call.argument(1), ELEMENT, call.caller)
    heap.invoke(call.this, Call(call.caller, call.argument(0), (), call.result, spread))


@_models("Reflect.apply")
def _reflect_apply(heap: Heap, call: Call) -> None:
    _apply(heap, attrs.evolve(call, this=call.argument(0), arguments=call.arguments[1:]))


@_models("Reflect.construct")
def _reflect_construct(heap: Heap, call: Call) -> None:
    spread = heap.read(call.argument(1), ELEMENT, call.caller)
    heap.invoke(call.argument(0), Call(call.caller, Cell(), (), call.result, spread, is_new=True))


@_models("Reflect.get")
def _reflect_get(heap: Heap, call: Call) -> None:
    heap.each(
        call.argument(1),
        lambda key: heap.flow(heap.read(call.argument(0), key_of(key), call.caller), call.result),
    )


@_models("Reflect.set")
def _reflect_set(heap: Heap, call: Call) -> Cell:
    heap.each(
        call.argument(1), lambda key: heap.write(call.argument(0), key_of(key), call.argument(2), call.caller)
    )
    return heap.cell(TRUE)


@_models(".bind")
def _bind(heap: Heap, call: Call) -> Cell:
    seen: set[tuple[str | None, Cell]] = set()

    def on_call(later: Call) -> None:
        # A function that is bound again in a loop would otherwise gain arguments for ever.
        if (later.caller, later.result) not in seen:
            seen.add((later.caller, later.result))
            arguments = (*call.arguments[1:], *later.arguments)
            heap.invoke(call.this, attrs.evolve(later, this=call.argument(0), arguments=arguments))

    return heap.cell(Object("function", on_call=on_call))


@_models("require:util.promisify")
def _promisify(heap: Heap, call: Call) -> Cell:
    def on_call(later: Call) -> None:
        done = heap.collector(Cell())
        heap.call_back(call.argument(0), later.caller, *later.arguments, done, this=later.this)
        heap.flow(heap.holding("promise", heap.cell(ANY)), later.result)

    return heap.cell(Object("function", on_call=on_call))


@_models("Array Array.of")
def _array(heap: Heap, call: Call) -> Cell:
    return heap.holding("array", *call.arguments_from(0))


@_models("Array.from Set WeakSet")
def _array_from(heap: Heap, call: Call) -> Cell:
    items = heap.items(call.argument(0), call.caller)
    heap.once(heap.read(call.argument(0), "length", call.caller), partial(heap.add, items, NUMBER))
    if len(call.arguments) > 1:
        items = heap.call_back(call.argument(1), call.caller, items, heap.cell(NUMBER))
    return heap.holding("array", items)


@_models("Array.isArray")
def _is_array(heap: Heap, call: Call) -> None:
    def may_be_array(value: Value) -> bool:
        return value.kind in ("array", "proxy") if isinstance(value, Object) else is_unknown(value)

    heap.once(call.argument(0), lambda: heap.add(call.result, TRUE), may_be_array)


@_models("Map WeakMap")
def _new_map(heap: Heap, call: Call) -> Cell:
    return heap.holding("map", heap.items(heap.items(call.argument(0), call.caller), call.caller))


@_models("Object.fromEntries")
def _from_entries(heap: Heap, call: Call) -> Cell:
    return heap.holding("object", heap.items(heap.items(call.argument(0), call.caller), call.caller))


@_models("Object Object.freeze Object.seal Object.preventExtensions structuredClone require:util.deprecate")
def _identity(heap: Heap, call: Call) -> Cell:
    return call.argument(0)


@_models("Object.assign")
def _assign(heap: Heap, call: Call) -> Cell:
    heap.copy(heap.union(call.arguments_from(1)), call.argument(0), call.caller)
    return call.argument(0)


@_models("Object.keys Object.getOwnPropertyNames Reflect.ownKeys")
def _own_keys(heap: Heap, call: Call) -> Cell:
    return heap.holding("array", heap.keys(call.argument(0), call.caller))


@_models("Object.values")
def _own_values(heap: Heap, call: Call) -> Cell:
    return heap.holding("array", heap.property_values(call.argument(0), call.caller))


@_models("Object.entries")
def _own_entries(heap: Heap, call: Call) -> Cell:
    holders, caller = call.argument(0), call.caller
    return heap.holding(
        "array", heap.holding("array", heap.keys(holders, caller), heap.property_values(holders, caller))
    )


@_models("Object.create")
def _create(heap: Heap, call: Call) -> Cell:
    made = heap.cell(Object(prototypes=heap.union([call.argument(0)])))
    _define_properties(heap, attrs.evolve(call, arguments=(made, call.argument(1))))
    return made


@_models("Object.getPrototypeOf Reflect.getPrototypeOf")
def _get_prototype(heap: Heap, call: Call) -> Cell:
    heap.each_object(call.argument(0), lambda one: heap.flow(one.prototypes, call.result))
    return heap.cell(ANY)


@_models("Object.setPrototypeOf Reflect.setPrototypeOf")
def _set_prototype(heap: Heap, call: Call) -> Cell:
    heap.write(call.argument(0), "__proto__", call.argument(1), call.caller)
    return call.argument(0)


@_models("require:util.inherits")
def _inherits(heap: Heap, call: Call) -> None:
    child, parent = (heap.read(call.argument(position), "prototype", call.caller) for position in (0, 1))
    heap.write(child, "__proto__", parent, call.caller)


def _describe(heap: Heap, holders: Cell, key: str, descriptors: Cell) -> None:
    def describe(holder: Object) -> None:
        for part, slot in (("value", key), ("get", f"get {key}"), ("set", f"set {key}")):
            heap.define(holder, slot, _hidden(heap, descriptors, part))

    heap.each_object(holders, describe)


@_models("Object.defineProperty Reflect.defineProperty")
def _define_property(heap: Heap, call: Call) -> Cell:
    heap.each(call.argument(1), lambda key: _describe(heap, call.argument(0), key_of(key), call.argument(2)))
    return call.argument(0)


@_models("Object.defineProperties")
def _define_properties(heap: Heap, call: Call) -> Cell:
    heap.each_object(
        call.argument(1),
        lambda one: heap.each_key(
            one, lambda key: _describe(heap, call.argument(0), key, one.properties[key])
        ),
    )
    return call.argument(0)


@_models("Proxy")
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


@_models("Promise")
def _promise(heap: Heap, call: Call) -> Cell:
    outcome = Cell()
    heap.call_back(call.argument(0), call.caller, heap.collector(outcome), heap.collector(Cell()))
    return heap.holding("promise", outcome)


@_models("Promise.resolve Promise.reject")
def _resolved(heap: Heap, call: Call) -> Cell:
    return heap.holding("promise", call.argument(0))


@_models("Promise.all Promise.allSettled Promise.race Promise.any")
def _all(heap: Heap, call: Call) -> Cell:
    items = heap.awaited(heap.items(call.argument(0), call.caller))
    return heap.holding("promise", items, heap.holding("array", items, heap.cell(ANY)))


@_models(".then")
def _then(heap: Heap, call: Call) -> Cell:
    fulfilled = heap.call_back(call.argument(0), None, heap.awaited(call.this))
    return heap.holding("promise", fulfilled, heap.call_back(call.argument(1), None, heap.cell(ANY)))


@_models(".catch .finally")
def _catch(heap: Heap, call: Call) -> Cell:
    return heap.holding("promise", call.this, heap.call_back(call.argument(0), None, heap.cell(ANY)))


@_models("setTimeout setInterval .setTimeout")
def _timer(heap: Heap, call: Call) -> Cell:
    heap.call_back(call.argument(0), None, *call.arguments[2:])
    return heap.cell(ANY)


@_models("setImmediate queueMicrotask process.nextTick")
def _soon(heap: Heap, call: Call) -> Cell:
    heap.call_back(call.argument(0), None, *call.arguments[1:])
    return heap.cell(ANY)


@_models(".on .once .addListener .prependListener .addEventListener")
def _listen(heap: Heap, call: Call) -> Cell:
    heap.each(
        call.argument(0), lambda event: heap.write(call.this, f"<on {key_of(event)}>", call.argument(1), None)
    )
    # The runtime's own emitters, such as `process`, call from the event loop.
    heap.once(call.this, lambda: heap.call_back(call.argument(1), None, heap.cell(ANY)), is_unknown)
    return call.this


@_models(".emit")
def _emit(heap: Heap, call: Call) -> Cell:
    def notify(event: Value) -> None:
        listeners = _hidden(heap, call.this, f"<on {key_of(event)}>")
        heap.invoke(listeners, attrs.evolve(call, arguments=call.arguments[1:], result=Cell()))

    heap.each(call.argument(0), notify)
    return heap.cell(TRUE)


@_models(".throws .doesNotThrow .rejects .doesNotReject")
def _throws(heap: Heap, call: Call) -> Cell:
    heap.call_back(call.argument(0), call.caller)

    def validate(check: Object) -> None:
        if check.definition is not None and not check.definition.key and not check.definition.is_class:
            heap.call_back(heap.cell(check), call.caller, heap.cell(ANY))

    heap.each_object(call.argument(1), validate)
    return heap.holding("promise")
