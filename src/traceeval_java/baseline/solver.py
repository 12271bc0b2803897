"""Propagates objects through the facts of reachable bodies until nothing changes."""

from collections.abc import Iterable, Iterator

from traceeval.backend import Edge
from traceeval_java.analysis.facts import (
    NEVER_THROWN,
    Body,
    Call,
    Catch,
    Cell,
    Fact,
    Flow,
    Function,
    Initialize,
    LibraryObject,
    Object,
    RunInitializers,
    Value,
)
from traceeval_java.analysis.model import UNKNOWN, Class, Method, Type
from traceeval_java.analysis.overloads import is_subtype
from traceeval_java.analysis.place import Reading
from traceeval_java.baseline.library import Library

# Counted in steps and not in seconds, so that the answer never depends on the machine.
_STEP_BUDGET = 3_000_000


class Solver:
    """Finds the calls that a program can make, by following its objects from the methods where it starts."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._library = Library(self)
        self._callees: dict[Body, dict[Body, None]] = {}
        """Its keys are the reachable bodies."""
        self._reached: list[Body] = []
        self._caught: set[Type] = set()
        self._initialized: set[Class] = set()
        self._implementations: dict[tuple[Class, Method], Method | None] = {}
        self._changed = True
        self._steps = 0

    def start_at(self, method: Method) -> None:
        self._initialize(method.owner)
        self._reach(self._reading.bodies[method], None)

    def catch(self, caught: Type) -> None:
        """Lets code run that ends by throwing this."""
        self._changed |= caught not in self._caught
        self._caught.add(caught)

    def solve(self) -> list[Edge]:
        while self._changed and self._steps < _STEP_BUDGET:
            self._changed = False
            for body in self._reached:
                for fact, guards in body.facts:
                    if self._steps < _STEP_BUDGET and all(map(self._may_be_caught, guards)):
                        self._apply(fact, body)
        return [
            (body.node, callee) for body in self._reached if body.node for callee in self._nodes_under(body)
        ]

    def objects(self, value: Value) -> list[Object]:
        """Returns the objects in a value's cells that its static type allows."""
        self._steps += 1 + sum(len(cell.objects) for cell in value.cells)
        cls = value.type.cls
        return [
            found
            for cell in value.cells
            for found in cell.objects
            if cls is None or found.type.cls is None or cls in found.type.cls.ancestors
        ]

    def add(self, cell: Cell, objects: Iterable[Object]) -> None:
        before = len(cell.objects)
        cell.objects.update(dict.fromkeys(objects))
        self._changed |= len(cell.objects) > before

    def dispatch(self, receiver: Object, call: Call, caller: Body | None) -> None:
        """Makes a virtual call on one object. With no caller, it runs on another thread."""
        method = call.method
        if isinstance(receiver, LibraryObject):
            return
        if isinstance(receiver, Function):
            if self._is_its_method(receiver, call):
                self.enter(receiver.body, (), call, caller)
                return
        elif method is None:
            named = receiver.methods_named(call.name)
            method = next((each for each in named if each.takes(len(call.arguments))), None)
        else:
            if (receiver, method) not in self._implementations:
                self._implementations[receiver, method] = receiver.implementation(method)
            method = self._implementations[receiver, method]
        if method in self._reading.bodies:
            self.enter(self._reading.bodies[method], (receiver,), call, caller)
        elif method and isinstance(receiver, Class):
            self._library.run_inherited(method, receiver, caller)

    def enter(self, body: Body, this: Iterable[Object], call: Call, caller: Body | None) -> None:
        self._reach(body, caller)
        self.add(body.this, this)
        for position, argument in enumerate(call.arguments if body.parameters else ()):
            self.add(body.parameters[min(position, len(body.parameters) - 1)], self.objects(argument))
        self.add(call.result, list(body.result.objects))

    @staticmethod
    def _is_its_method(function: Function, call: Call) -> bool:
        own = function.type.cls.functional_method if function.type.cls else None
        if own:
            return own.name == call.name and len(own.parameters) == len(call.arguments)
        is_abstract = call.method is None or "abstract" in call.method.flags
        return is_abstract and len(function.body.parameters) == len(call.arguments)

    def _apply(self, fact: Fact, body: Body) -> None:
        self._steps += 1
        match fact:
            case Flow(source, target):
                self.add(target, self.objects(source))
            case Call():
                self._call(fact, body)
            case RunInitializers(cls, instance) if cls in self._reading.instance_initializers:
                initializers = self._reading.instance_initializers[cls]
                self._reach(initializers, body)
                self.add(initializers.this, self.objects(instance))
            case Initialize(cls):
                self._initialize(cls)
            case Catch(caught):
                self.catch(caught)

    def _call(self, call: Call, caller: Body) -> None:
        receivers = self.objects(call.receiver)
        if call.is_virtual:
            for receiver in receivers:
                self.dispatch(receiver, call, caller)
        elif call.method in self._reading.bodies:
            self.enter(self._reading.bodies[call.method], receivers, call, caller)
        elif call.method:
            for heir in receivers:
                if isinstance(heir, Class):
                    self._library.run_inherited(call.method, heir, caller)
        if call.method is None or not call.method.owner.is_in_program:
            self._library.run(call, caller)

    def _initialize(self, cls: Class) -> None:
        if cls not in self._initialized:
            self._initialized.add(cls)
            for each in cls.ancestors:
                if (each is cls or not each.is_interface) and each in self._reading.static_initializers:
                    self._reach(self._reading.static_initializers[each], None)

    def _reach(self, body: Body, caller: Body | None) -> None:
        if body not in self._callees:
            body.read()
            self._callees[body] = {}
            self._reached.append(body)
        if caller:
            self._callees[caller][body] = None

    def _may_be_caught(self, thrown: Type) -> bool:
        """A program that ends well never ran code that throws what nothing catches."""
        return thrown is not NEVER_THROWN and any(
            thrown is UNKNOWN or is_subtype(thrown, caught) for caught in self._caught
        )

    def _nodes_under(self, body: Body) -> Iterator[str]:
        pending = list(self._callees[body])
        seen = set(pending)
        for callee in pending:
            if callee.node:
                yield callee.node
            else:
                pending.extend(each for each in self._callees[callee] if each not in seen)
                seen.update(self._callees[callee])
