"""Models what the JDK does with the program's objects: keeps them, returns them and calls their methods."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from traceeval_java.analysis.facts import Body, Call, Cell, Function, LibraryObject, Object, Value
from traceeval_java.analysis.model import NULL, OBJECT, Class, Method, Type
from traceeval_java.parsing.signatures import CONSTRUCTOR

if TYPE_CHECKING:
    from traceeval_java.baseline.solver import Solver


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PRINTS = _words("valueOf append insert print println printf format formatted toString deepToString")
_LOOKS_UP = _words("""
    get put add remove contains containsKey getOrDefault putIfAbsent merge replace compute computeIfAbsent
    computeIfPresent offer
""")
_SEARCHES = _words("contains containsValue indexOf lastIndexOf remove equals deepEquals frequency")
_HASHES = _words("hash hashCode deepHashCode")
_ORDERS = _words("sort sorted min max binarySearch")
_SORTED = ("java.util.SortedMap", "java.util.SortedSet", "java.util.PriorityQueue")
_HASHED = ("java.util.Map", "java.util.Set")
_COMPARATOR = ("java.util.Comparator",)
_STREAM = ("java.util.stream.BaseStream",)
_LAZY = (*_STREAM, "java.util.stream.Collector", "java.lang.ThreadLocal")
_ON_OTHER_THREADS = (
    "java.lang.Thread",
    "java.lang.Runtime",
    "java.util.Timer",
    "java.util.concurrent.Executor",
)

_READ_AT_ONCE = {
    "java.lang.Iterable": ("iterator",),
    "java.util.Map": ("entrySet",),
    "java.lang.CharSequence": ("length", "charAt"),
}
"""How the JDK reads an argument of these types. Of any other type, it calls the abstract methods."""

_HOOKS: dict[tuple[str, str], tuple[str, ...]] = {
    ("java.lang.Object", "toString"): ("hashCode",),
    ("java.lang.Throwable", "toString"): ("getLocalizedMessage",),
    ("java.lang.Throwable", "getLocalizedMessage"): ("getMessage",),
    ("java.lang.Throwable", CONSTRUCTOR): ("fillInStackTrace",),
    ("java.lang.ThreadLocal", "get"): ("initialValue",),
    ("java.util.HashMap", "put"): ("removeEldestEntry",),
    ("java.lang.Thread", "start"): ("run",),
}
"""The overridable methods that an inherited one calls, where those are not just the abstract ones."""


def _is_any(type_: Type, names: Iterable[str]) -> bool:
    return any(map(type_.is_a, names))


def _is_untyped(type_: Type) -> bool:
    return type_.name == OBJECT or bool(type_.variable)


class Library:
    """Stands in for the JDK's code whenever the analysis meets a call into it."""

    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._kept = Cell()
        """All that any collection or the like holds. Only static types tell its contents apart."""
        self._made: dict[Call, LibraryObject] = {}
        self._callbacks: dict[Method, Call] = {}
        self._running: set[tuple[Object, object]] = set()

    def run(self, call: Call, caller: Body) -> None:
        method = call.method
        if method is None:
            self._run_unknown(call, caller)
            return
        callbacks = []
        for argument, parameter in zip(call.arguments, call.parameters, strict=True):
            if _is_untyped(parameter):
                if parameter.variable or call.name not in _PRINTS | _SEARCHES:
                    self._solver.add(self._kept, self._solver.objects(argument))
            elif _is_any(parameter, _READ_AT_ONCE):
                self._call_back(argument.typed(parameter), caller)
            elif parameter.cls and argument.cells:
                callbacks.append(argument.typed(parameter))
        if _is_untyped(method.result):
            self._solver.add(call.result, list(self._kept.objects))
        self._call_protocols(call, method, caller)

        result = method.owner.type if call.name == CONSTRUCTOR else method.result
        is_function = (
            result.cls is not None and result.cls.functional_method is not None and not result.variable
        )
        if call.name == CONSTRUCTOR or is_function or _is_any(result, _LAZY):
            self._defer(call, result, callbacks)
            return
        is_detached = call.name.endswith("Async") or _is_any(method.owner.type, _ON_OTHER_THREADS)
        runner = None if is_detached and call.name != "run" else caller
        for callback in callbacks:
            self._call_back(callback, runner)
        for receiver in self._solver.objects(call.receiver):
            if isinstance(receiver, LibraryObject):
                self._fire(receiver, runner)

    def run_inherited(self, method: Method, heir: Class, caller: Body | None) -> None:
        """The program's class inherits a method from the JDK, which may call those that it overrides."""
        owner = method.owner
        names = _HOOKS.get((owner.name, method.name))
        if names is None and method.name != CONSTRUCTOR and method.flags.isdisjoint(("abstract", "static")):
            is_combinator = method.result.cls is not None and method.result.cls.functional_method is not None
            calls_nothing = is_combinator or owner.name == "java.lang.Thread"
            names = () if calls_nothing else self._names_to_call(owner.type)
        for name in names or ():
            hook = owner if owner.methods_named(name) else heir
            self._call_named(heir, hook, name, None if method.name == "start" else caller)

    def _run_unknown(self, call: Call, caller: Body) -> None:
        """A third party's method is taken to call the functions that it gets, and to keep the rest."""
        for argument in call.arguments:
            for found in self._solver.objects(argument):
                if isinstance(found, Function):
                    given = (Value(cells=(self._kept,)),) * len(found.body.parameters)
                    self._solver.enter(
                        found.body, (), Call("", None, Value(), given, result=self._kept), caller
                    )
                else:
                    self._solver.add(self._kept, (found,))

    def _defer(self, call: Call, result: Type, callbacks: list[Value]) -> None:
        """A stream, a composed function or a wrapper calls back when it is used, not when it is made."""
        if call not in self._made:
            wraps_receiver = call.name != CONSTRUCTOR and call.method is not None
            receiver = [call.receiver.typed(call.method.owner.type)] if wraps_receiver and call.method else []
            self._made[call] = LibraryObject(result, [*receiver, *callbacks])
        self._solver.add(call.result, (self._made[call],))

    def _fire(self, made: LibraryObject, caller: Body | None) -> None:
        if (made, None) not in self._running:
            self._running.add((made, None))
            for callback in made.callbacks:
                self._call_back(callback, caller)
            self._running.remove((made, None))

    def _call_back(self, value: Value, caller: Body | None) -> None:
        for found in self._solver.objects(value):
            if isinstance(found, LibraryObject):
                self._fire(found, caller)
            elif value.type.cls:
                for name in self._names_to_call(value.type):
                    self._call_named(found, value.type.cls, name, caller)

    @staticmethod
    def _names_to_call(type_: Type) -> tuple[str, ...]:
        cls = type_.cls
        if cls is None:
            return ()
        if cls.name == "java.lang.Thread":
            return ("run",)
        reading = next((names for name, names in _READ_AT_ONCE.items() if type_.is_a(name)), None)
        if reading and cls.is_interface:
            return reading
        return tuple(method.name for method in cls.abstract_methods if method.name not in ("close", "flush"))

    def _call_named(self, receiver: Object, declarer: Class, name: str, caller: Body | None) -> None:
        methods = declarer.methods_named(name)
        method = next((each for each in methods if "abstract" in each.flags), methods[0] if methods else None)
        if method is None or (receiver, method) in self._running:
            return
        if method not in self._callbacks:
            arguments = tuple(Value(parameter, (self._kept,)) for parameter in method.parameters)
            self._callbacks[method] = Call(name, method, Value(), arguments, method.parameters)
        call = self._callbacks[method]
        self._running.add((receiver, method))
        self._solver.dispatch(receiver, call, caller)
        if _is_untyped(method.result):
            self._solver.add(self._kept, list(call.result.objects))
            for stream in list(call.result.objects):  # As in flatMap.
                if isinstance(stream, LibraryObject) and _is_any(stream.type, _STREAM):
                    self._fire(stream, caller)
        elif name in ("iterator", "entrySet"):
            self._call_back(Value(method.result, (call.result,)), caller)
        self._running.remove((receiver, method))

    def _call_protocols(self, call: Call, method: Method, caller: Body) -> None:
        """The methods that any object has, and `compareTo`."""
        name, holder = call.name, call.receiver.type
        untyped = [
            each for each, passed in zip(call.arguments, call.parameters, strict=True) if _is_untyped(passed)
        ]
        contents = self._contents(holder)
        if name in _PRINTS or (name == CONSTRUCTOR and holder.is_a("java.lang.AssertionError")):
            self._call_each([*untyped, *contents] if name == "toString" else untyped, "toString", caller)
        elif name in _HASHES:
            self._call_each([*untyped, *contents], "hashCode", caller)
        elif name in _ORDERS:
            pairs = zip(call.arguments, call.parameters, strict=True)
            if not any(_is_any(passed, _COMPARATOR) and each.type is not NULL for each, passed in pairs):
                self._call_each([Value(holder), *call.arguments], "compareTo", caller)
        elif name in _LOOKS_UP and _is_any(holder, (*_HASHED, *_SORTED, "java.util.Queue")):
            self._look_up(call.receiver, untyped[:1], caller)
        elif name in (CONSTRUCTOR, "addAll", "putAll") and _is_any(holder, (*_HASHED, *_SORTED)):
            copied = [each.type for each in call.arguments if _is_any(each.type, _READ_AT_ONCE)]
            keys = [key for source in copied for key in self._contents(source)[:1]]
            self._look_up(Value(holder, (*call.receiver.cells, call.result)), keys, caller)
        elif name == "distinct" or (name == "of" and _is_any(holder, _HASHED)):
            for protocol in ("hashCode", "equals"):
                self._call_each([*untyped, *contents], protocol, caller)
        elif name in _SEARCHES and (contents or "static" in method.flags):
            self._call_each(contents if name == "equals" and contents else untyped[:1], "equals", caller)

    def _look_up(self, holder: Value, keys: list[Value], caller: Body) -> None:
        made = [each for each in self._solver.objects(holder) if isinstance(each, LibraryObject)]
        for collection in made:
            if _is_any(collection.type, _SORTED):
                if not any(_is_any(callback.type, _COMPARATOR) for callback in collection.callbacks):
                    self._call_each(keys, "compareTo", caller)
            elif _is_any(collection.type, _HASHED) and "Identity" not in collection.type.name:
                self._call_each(keys, "hashCode", caller)
                self._call_each(keys, "equals", caller)

    def _contents(self, container: Type) -> list[Value]:
        if container.cls is None or container.cls.is_in_program or container.is_a("java.lang.Class"):
            return []
        known = [element for element in container.arguments if element.cls and element.name != OBJECT]
        return [Value(element, (self._kept,)) for element in known]

    def _call_each(self, values: Iterable[Value], name: str, caller: Body) -> None:
        """Calls the method of this name on each value, and on whatever the value contains."""
        for value in values:
            for found in self._solver.objects(value):
                if isinstance(found, Class):
                    declarer = next(
                        (each for each in reversed(list(found.ancestors)) if name in each.methods), None
                    )
                    self._call_named(found, declarer or found, name, caller)
            self._call_each(self._contents(value.type), name, caller)
