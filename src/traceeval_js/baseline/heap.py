"""Models the language's operations on objects: properties, accessors, iteration and conversion."""

from collections.abc import Callable
from functools import partial

from traceeval_js.baseline.values import (
    ANY,
    ELEMENT,
    NUMBER,
    STRING,
    Call,
    Cell,
    Native,
    Object,
    Opaque,
    Solver,
    Value,
)

_OF_EVERY_OBJECT = frozenset({"hasOwnProperty", "toString", "valueOf", "constructor", "propertyIsEnumerable"})
_OF_EVERY_FUNCTION = _OF_EVERY_OBJECT | {"call", "apply", "bind", "name", "length"}


class Heap(Solver):
    """Reads, writes, calls and iterates over the objects of the analysis.

    In every method, `caller` is the node whose code sets the operation off.
    """

    def __init__(
        self, call: Callable[[Value, Call], None], start: Callable[[Object, str | None], None]
    ) -> None:
        super().__init__()
        self._call, self.start_generator = call, start
        self._accessors = Object()
        self._reads: dict[tuple[Object, Object, str, str | None], Cell] = {}

    def holding(self, kind: str, *items: Cell) -> Cell:
        """A new array, promise or the like."""
        made = Object(kind)
        for item in items:
            self.flow(item, self.slot(made, ELEMENT))
        return self.cell(made)

    def invoke(self, functions: Cell, call: Call) -> Cell:
        self.each(functions, lambda function: self._call(function, call))
        return call.result

    def call_back(
        self, functions: Cell, caller: str | None, *arguments: Cell, this: Cell | None = None
    ) -> Cell:
        return self.invoke(functions, Call(caller, this or Cell(), arguments, Cell()))

    def read(self, holders: Cell, key: str, caller: str | None) -> Cell:
        found = Cell()
        self.each(holders, lambda holder: self.flow(self.read_one(holder, key, caller), found))
        return found

    def read_one(self, holder: Value, key: str, caller: str | None, receiver: Object | None = None) -> Cell:
        if isinstance(holder, Native) and key != ELEMENT:
            is_named = holder.path.count(".") < 3 and not holder.path.startswith(".")
            return self.cell(Native(f"{holder.path}.{key}") if is_named else Native(f".{key}"))
        if not isinstance(holder, Object):
            return self.cell(NUMBER if key == "length" else ANY if key == ELEMENT else Native(f".{key}"))
        place = (holder, receiver or holder, key, caller)
        if place not in self._reads:
            self._reads[place] = Cell()
            self._look_up(*place, self._reads[place])
        return self._reads[place]

    def _look_up(self, holder: Object, receiver: Object, key: str, caller: str | None, found: Cell) -> None:
        own, getter, this = self.slot(holder, key), self.slot(holder, f"get {key}"), self.cell(receiver)
        self.flow(own, found)
        self.invoke(getter, Call(caller, this, (), found))

        def inherit(prototype: Value) -> None:
            if isinstance(prototype, Object):
                self.flow(self.read_one(prototype, key, caller, receiver), found)
            else:
                self.add(found, Native(f".{key}"))

        def look_further() -> None:
            if getter.values or any(isinstance(value, Object) for value in own.values):
                return
            self.each(holder.prototypes, inherit)
            if holder.kind == "proxy":
                self.flow(self.trap(holder, "get", caller, self.cell(key), this), found)
                self.flow(self.read(self.slot(holder, "<target>"), key, caller), found)
            elif holder.kind not in ("object", "function") and key != ELEMENT:
                self.add(found, NUMBER if key in ("length", "size") else Native(f".{key}"))
            elif not holder.prototypes.values and not own.values:
                self.flow(self.slot(holder, ELEMENT), found)
                if key in (_OF_EVERY_FUNCTION if holder.kind == "function" else _OF_EVERY_OBJECT):
                    self.add(found, Native(f".{key}"))

        # What an object has itself hides what it inherits.
        self.when_settled(look_further)

    def trap(self, proxy: Object, name: str, caller: str | None, *arguments: Cell) -> Cell:
        return self.send(
            self.slot(proxy, "<handler>"), name, caller, self.slot(proxy, "<target>"), *arguments
        )

    def traps(self, holders: Cell, name: str, caller: str | None) -> None:
        self.each_object(
            holders, lambda one: one.kind == "proxy" and self.trap(one, name, caller, self.cell(STRING))
        )

    def send(self, holders: Cell, key: str, caller: str | None, *arguments: Cell) -> Cell:
        """Calls a method that the program wrote, on each object that has it."""
        result = Cell()

        def call_on(holder: Object) -> None:
            call = Call(caller, self.cell(holder), arguments, result)
            self.each_object(self.read_one(holder, key, caller), lambda method: self._call(method, call))

        self.each_object(holders, call_on)
        return result

    def keys_meant(self, holder: Value, keys: Cell, action: Callable[[str], object]) -> None:
        """Calls back with each property of the holder that a computed key may name."""
        seen: set[object] = set()

        def meant(key: str) -> None:
            if key not in seen:
                seen.add(key)
                action(key)

        def search(one: Object, prefix: str) -> None:
            if (one, prefix) not in seen:
                seen.add((one, prefix))
                self.each_key(
                    one, lambda key: meant(plain_key(key)) if plain_key(key).startswith(prefix) else None
                )
                if prefix:
                    self.each_object(one.prototypes, lambda prototype: search(prototype, prefix))

        def consider(key: Value) -> None:
            meant(key_of(key))
            if isinstance(holder, Object) and isinstance(key, Opaque) and key != NUMBER:
                search(holder, key.prefix)

        self.each(keys, consider)

    def write(self, holders: Cell, key: str, value: Cell, caller: str | None) -> None:
        def write_one(holder: Object) -> None:
            if holder.kind == "proxy":
                self.trap(holder, "set", caller, self.cell(key), value)
                holder = next(
                    (t for t in self.slot(holder, "<target>").values if isinstance(t, Object)), holder
                )
            self.flow(value, holder.prototypes if key == "__proto__" else self.slot(holder, key))

        def call_setters() -> None:
            chain, call = self.union([holders]), Call(caller, holders, (value,), Cell())
            self.each_object(chain, lambda one: self.flow(one.prototypes, chain))
            self.each_object(chain, lambda one: self.invoke(self.slot(one, f"set {key}"), call))

        self.each_object(holders, write_one)
        self.once(self._accessor_flag(f"set {key}"), call_setters)

    def define(self, holder: Object, key: str, value: Cell) -> None:
        """The only way to make an accessor, so that other keys are spared the search for one."""
        self.flow(value, self.slot(holder, key))
        if key.startswith("set "):
            self.once(value, lambda: self.add(self._accessor_flag(key), ANY))

    def _accessor_flag(self, key: str) -> Cell:
        return self.slot(self._accessors, key)

    def copy(self, sources: Cell, targets: Cell, caller: str | None) -> None:
        def copy_key(source: Object, key: str) -> None:
            if not key.startswith("set "):
                self.write(targets, plain_key(key), self.read_one(source, plain_key(key), caller), caller)

        self.each_object(sources, lambda source: self.each_key(source, partial(copy_key, source)))
        self.once(sources, lambda: self.write(targets, ELEMENT, self.cell(ANY), caller), is_unknown)

    def keys(self, holders: Cell, caller: str | None) -> Cell:
        found = Cell()
        self.traps(holders, "ownKeys", caller)
        self.once(holders, lambda: self.add(found, STRING), is_unknown)
        self.each_object(
            holders,
            lambda one: self.each_key(
                one, lambda key: self.add(found, STRING if key == ELEMENT else plain_key(key))
            ),
        )
        return found

    def property_values(self, holders: Cell, caller: str | None) -> Cell:
        found, keys = Cell(), self.cell(STRING)
        self.each(
            holders,
            lambda one: self.keys_meant(
                one, keys, lambda key: self.flow(self.read_one(one, key, caller), found)
            ),
        )
        return found

    def items(
        self, iterables: Cell, caller: str | None, *, is_async: bool = False, closes: bool = False
    ) -> Cell:
        """What iterating yields."""
        found, iterators = Cell(), Cell()

        def open_one(iterable: Value) -> None:
            if not isinstance(iterable, Object):
                self.add(found, ANY)
            elif iterable.kind == "map":
                pair = self.holding("array", self.slot(iterable, ELEMENT), self.slot(iterable, "<keys>"))
                self.flow(pair, found)
            elif iterable.kind in ("object", "function"):
                for key in ("Symbol.iterator", "Symbol.asyncIterator")[: 1 + is_async]:
                    self.flow(self.send(self.cell(iterable), key, caller), iterators)
                self.flow(self.slot(iterable, ELEMENT), found)
            else:
                self.add(iterators, iterable)

        def advance(iterator: Object) -> None:
            if iterator.kind == "generator":
                self.start_generator(iterator, caller)
            self.flow(self.slot(iterator, ELEMENT), found)
            if iterator.kind == "object":
                step = self.awaited(self.send(self.cell(iterator), "next", caller))
                self.flow(self.read(step, "value", caller), found)
                if closes:
                    self.send(self.cell(iterator), "return", caller)

        self.each(iterables, open_one)
        self.each_object(iterators, advance)
        return self.awaited(found) if is_async else found

    def awaited(self, values: Cell) -> Cell:
        found, pending = Cell(), self.union([values])

        def unwrap(value: Value) -> None:
            if isinstance(value, Object) and value.kind == "promise":
                return self.flow(self.slot(value, ELEMENT), pending)
            self.add(found, value)
            if isinstance(value, Object) and "then" in value.properties:
                self.send(self.cell(value), "then", None, self.collector(pending))

        self.each(pending, unwrap)
        return found

    def collector(self, target: Cell) -> Cell:
        """A function like a promise's `resolve`."""
        return self.cell(Object("function", on_call=lambda call: self.flow(call.argument(0), target)))

    def convert(self, values: Cell, caller: str | None, *methods: str) -> None:
        """Calls the first of `Symbol.toPrimitive` and the methods that each object has."""

        def attempt(holder: Object, keys: tuple[str, ...]) -> None:
            method = self.read_one(holder, keys[0], caller)
            self.send(self.cell(holder), keys[0], caller, self.cell(STRING))

            def otherwise() -> None:
                if keys[1:] and not any(isinstance(value, Object) for value in method.values):
                    attempt(holder, keys[1:])

            # The lookup itself takes a round for each prototype.
            self.when_settled(lambda: self.when_settled(lambda: self.when_settled(otherwise)))

        self.each_object(
            values,
            lambda one: attempt(one, ("Symbol.toPrimitive", *methods)) if one.kind == "object" else None,
        )


def is_unknown(value: Value) -> bool:
    """Says whether the analysis cannot see inside a value: it is anything at all, or is native."""
    return value == ANY or isinstance(value, Native)


def key_of(value: Value) -> str:
    """Returns the property key that a value stands for. Indexes and unknown keys all share `ELEMENT`."""
    if isinstance(value, Native) and value.path.startswith("Symbol."):
        return value.path
    return value if isinstance(value, str) and not value.isdigit() else ELEMENT


def plain_key(key: str) -> str:
    return key.removeprefix("get ").removeprefix("set ")
