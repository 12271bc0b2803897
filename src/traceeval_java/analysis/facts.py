"""Describes what a body does with objects, as unordered facts. They are the input of the flow analysis."""

from __future__ import annotations

from collections.abc import Callable

import attrs

from traceeval_java.analysis.model import UNKNOWN, Class, Method, Type


@attrs.define(eq=False)
class Function:
    """The object of a lambda or method reference."""

    body: Body
    type: Type


@attrs.define(eq=False)
class LibraryObject:
    """What one call of the JDK made, such as a stream or a TreeMap, and what it will call back later."""

    type: Type
    callbacks: list[Value]


Object = Class | Function | LibraryObject
"""All instances of one of the program's classes count as one object."""


@attrs.define(eq=False)
class Cell:
    """Holds the objects that a variable, field, parameter or result can have. An array counts as its
    elements.
    """

    objects: dict[Object, None] = attrs.Factory(dict)
    """A set that keeps its order."""


@attrs.frozen
class Value:
    """An expression: its static type, and the cells whose objects it may yield."""

    type: Type = UNKNOWN
    cells: tuple[Cell, ...] = ()
    is_type_name: bool = False

    @classmethod
    def of(cls, only: Object) -> Value:
        return cls(only.type, (Cell({only: None}),))

    def typed(self, type_: Type) -> Value:
        return Value(type_, self.cells)


@attrs.frozen(eq=False)
class Flow:
    """The fact that a value's objects can end up in a cell, as by an assignment."""

    source: Value
    target: Cell


@attrs.frozen(eq=False)
class Call:
    """The fact that a method is called, with the values that go in and the cell of the result."""

    name: str
    method: Method | None
    """None where the static types do not tell."""
    receiver: Value
    arguments: tuple[Value, ...] = ()
    parameters: tuple[Type, ...] = ()
    """The declared type that each argument is passed as."""
    is_virtual: bool = True
    result: Cell = attrs.Factory(Cell)


@attrs.frozen(eq=False)
class RunInitializers:
    """The fact that an instance's field initializers and initializer blocks run."""

    cls: Class
    instance: Value


@attrs.frozen(eq=False)
class Initialize:
    """The fact that a class is initialized, which runs its static initializers."""

    cls: Class


@attrs.frozen(eq=False)
class Catch:
    """The fact that exceptions of a type are caught, so that code which throws them can have run."""

    type: Type


Fact = Flow | Call | RunInitializers | Initialize | Catch

NEVER_THROWN = Type("never")
"""Guards code that does not run at all."""


@attrs.define(eq=False)
class Body:
    """The facts of one method, lambda or initializer, with the cells of its parameters and result."""

    node: str | None = None
    """None for code that is see-through."""
    parameters: list[Cell] = attrs.Factory(list)
    this: Cell = attrs.Factory(Cell)
    result: Cell = attrs.Factory(Cell)
    facts: list[tuple[Fact, tuple[Type, ...]]] = attrs.Factory(list)
    """Each with the exceptions that its code is bound to end in."""
    unread: Callable[[], None] | None = None
    """Fills in the parameters and facts, if that is still to do."""

    def read(self) -> None:
        fill, self.unread = self.unread, None
        if fill:
            fill()
