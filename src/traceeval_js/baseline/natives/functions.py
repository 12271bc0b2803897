"""Models the built-ins that call or bind functions, at once or from the event loop."""

import attrs

from traceeval_js.baseline.heap import Heap, is_unknown, key_of
from traceeval_js.baseline.natives.registry import hidden, models
from traceeval_js.baseline.values import ANY, ELEMENT, TRUE, Call, Cell, Object, Value


@models(".call")
def _call(heap: Heap, call: Call) -> None:
    heap.invoke(call.this, attrs.evolve(call, this=call.argument(0), arguments=call.arguments[1:]))


@models(".apply")
def _apply(heap: Heap, call: Call) -> None:
    spread = heap.read(call.argument(1), ELEMENT, call.caller)
    heap.invoke(call.this, Call(call.caller, call.argument(0), (), call.result, spread))


@models("Reflect.apply")
def _reflect_apply(heap: Heap, call: Call) -> None:
    _apply(heap, attrs.evolve(call, this=call.argument(0), arguments=call.arguments[1:]))


@models("Reflect.construct")
def _reflect_construct(heap: Heap, call: Call) -> None:
    spread = heap.read(call.argument(1), ELEMENT, call.caller)
    heap.invoke(call.argument(0), Call(call.caller, Cell(), (), call.result, spread, is_new=True))


@models(".bind")
def _bind(heap: Heap, call: Call) -> Cell:
    seen: set[tuple[str | None, Cell]] = set()

    def on_call(later: Call) -> None:
        # A function that is bound again in a loop would otherwise gain arguments for ever.
        if (later.caller, later.result) not in seen:
            seen.add((later.caller, later.result))
            arguments = (*call.arguments[1:], *later.arguments)
            heap.invoke(call.this, attrs.evolve(later, this=call.argument(0), arguments=arguments))

    return heap.cell(Object("function", on_call=on_call))


@models("require:util.promisify")
def _promisify(heap: Heap, call: Call) -> Cell:
    def on_call(later: Call) -> None:
        done = heap.collector(Cell())
        heap.call_back(call.argument(0), later.caller, *later.arguments, done, this=later.this)
        heap.flow(heap.holding("promise", heap.cell(ANY)), later.result)

    return heap.cell(Object("function", on_call=on_call))


@models("Promise")
def _promise(heap: Heap, call: Call) -> Cell:
    outcome = Cell()
    heap.call_back(call.argument(0), call.caller, heap.collector(outcome), heap.collector(Cell()))
    return heap.holding("promise", outcome)


@models("Promise.resolve Promise.reject")
def _resolved(heap: Heap, call: Call) -> Cell:
    return heap.holding("promise", call.argument(0))


@models("Promise.all Promise.allSettled Promise.race Promise.any")
def _all(heap: Heap, call: Call) -> Cell:
    items = heap.awaited(heap.items(call.argument(0), call.caller))
    return heap.holding("promise", items, heap.holding("array", items, heap.cell(ANY)))


@models(".then")
def _then(heap: Heap, call: Call) -> Cell:
    fulfilled = heap.call_back(call.argument(0), None, heap.awaited(call.this))
    return heap.holding("promise", fulfilled, heap.call_back(call.argument(1), None, heap.cell(ANY)))


@models(".catch .finally")
def _catch(heap: Heap, call: Call) -> Cell:
    return heap.holding("promise", call.this, heap.call_back(call.argument(0), None, heap.cell(ANY)))


@models("setTimeout setInterval .setTimeout")
def _timer(heap: Heap, call: Call) -> Cell:
    heap.call_back(call.argument(0), None, *call.arguments[2:])
    return heap.cell(ANY)


@models("setImmediate queueMicrotask process.nextTick")
def _soon(heap: Heap, call: Call) -> Cell:
    heap.call_back(call.argument(0), None, *call.arguments[1:])
    return heap.cell(ANY)


@models(".on .once .addListener .prependListener .addEventListener")
def _listen(heap: Heap, call: Call) -> Cell:
    heap.each(
        call.argument(0), lambda event: heap.write(call.this, f"<on {key_of(event)}>", call.argument(1), None)
    )
    # The runtime's own emitters, such as `process`, call from the event loop.
    heap.once(call.this, lambda: heap.call_back(call.argument(1), None, heap.cell(ANY)), is_unknown)
    return call.this


@models(".emit")
def _emit(heap: Heap, call: Call) -> Cell:
    def notify(event: Value) -> None:
        listeners = hidden(heap, call.this, f"<on {key_of(event)}>")
        heap.invoke(listeners, attrs.evolve(call, arguments=call.arguments[1:], result=Cell()))

    heap.each(call.argument(0), notify)
    return heap.cell(TRUE)


@models(".throws .doesNotThrow .rejects .doesNotReject")
def _throws(heap: Heap, call: Call) -> Cell:
    heap.call_back(call.argument(0), call.caller)

    def validate(check: Object) -> None:
        if check.definition is not None and not check.definition.key and not check.definition.is_class:
            heap.call_back(heap.cell(check), call.caller, heap.cell(ANY))

    heap.each_object(call.argument(1), validate)
    return heap.holding("promise")
