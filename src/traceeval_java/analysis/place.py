"""Holds the context in which code is read, and what the reading of a whole program gathers."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TypeVar

from tree_sitter import Node

from traceeval_java.analysis.declarations import SourceClass
from traceeval_java.analysis.facts import Body, Cell, Fact, Flow, Initialize, Value
from traceeval_java.analysis.model import UNKNOWN, Class, Field, Method, Type
from traceeval_java.analysis.outline import Definitions
from traceeval_java.analysis.overloads import Overloads
from traceeval_java.analysis.scopes import Scope

Reader = Callable[[Node, "Place", Type], Value | None]
"""Reads one kind of syntax. The type is the one that its context expects."""

_READERS: dict[str, Reader] = {}
_AnyReader = TypeVar("_AnyReader", bound=Reader)
NOTHING = Value()


def reads(*kinds: str) -> Callable[[_AnyReader], _AnyReader]:
    """Registers the decorated function as the reader of syntax nodes of these kinds."""

    def register(reader: _AnyReader) -> _AnyReader:
        _READERS.update(dict.fromkeys(kinds, reader))
        return reader

    return register


class Reading:
    """The result of reading a program: its outline, and the bodies of its methods and initializers."""

    def __init__(self, outline: Definitions) -> None:
        self.outline = outline
        self.bodies: dict[Method, Body] = {}
        self.static_initializers: dict[Class, Body] = {}
        self.instance_initializers: dict[Class, Body] = {}
        self.fields: dict[Field, Cell] = defaultdict(Cell)
        self.instances = Cell()
        """Every class that has been instantiated."""
        self.foreign: set[Node] = set()
        """Identifiers that name a member from outside the program."""
        self.values: dict[Node, Value] = {}
        """Each expression that has been read."""
        self.named_fields: dict[Node, Field] = {}
        """By the identifier that names each."""
        self.overloads: dict[Node, Overloads] = {}
        """By the call, `new` or enum constant that chooses among them."""


class Place:
    """A point in the code that is being read: the variables in scope, and the body that facts go to."""

    def __init__(
        self, reading: Reading, cls: SourceClass, outer: Place | None, scope: Scope, body: Body
    ) -> None:
        """The start of a member of `cls`, which is declared at `outer`."""
        self.reading = reading
        self.cls = cls
        self.outer = outer
        self.scope = scope
        self.body = body
        self.this = Value(cls.type, (body.this,))
        self.variables: dict[str, Value] = {}
        self.guards: tuple[Type, ...] = ()
        self.result_type = UNKNOWN
        self.returned: list[Value] = []
        self.yielded: list[Value] = []

    def block(self, *guards: Type) -> Place:
        inner = copy.copy(self)
        inner.variables = dict(self.variables)
        inner.guards += guards
        return inner

    def function(self, scope: Scope, body: Body, result_type: Type) -> Place:
        inner = self.block()
        inner.scope, inner.body, inner.result_type = scope, body, result_type
        inner.guards, inner.returned = (), []
        return inner

    def read(self, node: Node | None, expected: Type = UNKNOWN) -> Value:
        if node is None:
            return NOTHING
        if reader := _READERS.get(node.type):
            if value := reader(node, self, expected):
                self.reading.values[node] = value
            return value or NOTHING
        for child in node.named_children:
            self.read(child)
        return NOTHING

    def note(self, fact: Fact) -> None:
        self.body.facts.append((fact, self.guards))

    def assign(self, target: Value, source: Value) -> None:
        if source.cells and not source.type.is_primitive:
            for cell in target.cells:
                self.note(Flow(source, cell))

    def declare(self, name: str, type_: Type, value: Value = NOTHING) -> Cell:
        cell = Cell()
        self.variables[name] = Value(type_, (cell,))
        self.assign(self.variables[name], value)
        return cell

    def enclosing(self) -> Iterator[tuple[Place, Value]]:
        """This place and those of the classes around it, each with its `this`."""
        yield self, self.this
        around = self.outer
        while around:
            yield around, Value(around.cls.type, (self.reading.instances,))
            around = around.outer

    def field_value(self, field: Field, holder: Type, name: Node) -> Value:
        type_ = field.type.substitute(holder.bindings_for(field.owner))
        self.reading.named_fields[name] = field
        if not field.owner.is_in_program:
            self.reading.foreign.add(name)
        elif field.is_static and not field.is_constant:
            self.note(Initialize(field.owner))
        return Value(type_, (self.reading.fields[field],))
