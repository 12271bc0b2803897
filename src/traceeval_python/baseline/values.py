"""Represents the values that the analysis believes an expression can have.

Sets of values are tuples without repeats, so that nothing depends on the order of a hash table.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import attrs

from traceeval_python.tracing.shim.naming import Function

if TYPE_CHECKING:
    from traceeval_python.baseline.world import Frame

_MOST_CONSTANTS = 12
ANY = object()
"""The content of a scalar of which only the type is known."""


class Scalar(NamedTuple):
    """A simple value such as a number or a string: its type's name, and its content if that is known."""

    kind: str
    content: Hashable = ANY


class External(NamedTuple):
    """Something outside the program that has no model. Without a name, anything at all."""

    name: str = ""


class Closure(NamedTuple):
    """A function, together with the frame in which it was defined."""

    syntax: Function
    outer: Frame


class Method(NamedTuple):
    """A function that is bound to its receiver."""

    function: Value
    receiver: Value


class Super(NamedTuple):
    """The result of `super()`: it looks attributes up in the receiver's classes that come after `after`."""

    after: Class
    receiver: Value


class Namespace(NamedTuple):
    """One of the program's modules."""

    frame: Frame


class Suspended(NamedTuple):
    """A generator or coroutine object, whose body runs when it is advanced or awaited."""

    frame: Frame


class Primitive(NamedTuple):
    """A built-in function whose effect the analysis implements itself."""

    apply: Callable[[Frame, Arguments], Values]


class Cell:
    """Holds the possible values of one variable, attribute or result.

    The set only grows. Every frame that has read it is analysed again when it does.
    """

    __slots__ = ("readers", "values")

    def __init__(self) -> None:
        self.values: Values = ()
        self.readers: dict[Frame, None] = {}

    def read(self, reader: Frame) -> Values:
        self.readers[reader] = None
        return self.values

    def add(self, values: Values) -> None:
        if values != self.values and (merged := union(self.values, values)) != self.values:
            self.values = merged
            for reader in self.readers:
                reader.world.stale[reader] = None
            self.readers = {}


class Cells(dict[Hashable, Cell]):
    """A table of cells that makes an empty one for each new key."""

    def __missing__(self, key: Hashable) -> Cell:
        cell = self[key] = Cell()
        return cell


@attrs.define(eq=False)
class Class:
    """A class of the program, or of the model of the standard library."""

    name: str
    is_model: bool
    """Whether it stands for a class of the standard library."""
    ancestors: list[Class] = attrs.Factory(list)
    """In resolution order, from itself."""
    is_open: bool = False
    """Whether it extends something unknown."""
    metaclass: Class | None = None
    fields: list[str] = attrs.Factory(list)
    attributes: Cells = attrs.Factory(Cells)


@attrs.define(eq=False)
class Instance:
    """All the objects made at one place in one calling context. Any of them can hold items."""

    of: Class
    length: int | None = None
    """Of a tuple, or of the dictionary behind `**keywords`."""
    attributes: Cells = attrs.Factory(Cells)
    items: Cell = attrs.Factory(Cell)
    keys: Cell = attrs.Factory(Cell)
    by_key: Cells = attrs.Factory(Cells)
    """Items by constant key or position, and under `ANY` those whose key is not known."""

    def put(self, keys: Values, items: Values) -> None:
        self.items.add(items)
        self.keys.add(keys)
        for key in keys or UNKNOWN:
            self.by_key[key if is_exact(key) else ANY].add(items)

    def get(self, reader: Frame, keys: Values) -> Values:
        if not all(map(is_exact, keys)):
            return self.items.read(reader)
        return union(*[self.by_key[key].read(reader) for key in (*keys, ANY)])


Value = Scalar | External | Closure | Method | Super | Namespace | Suspended | Primitive | Class | Instance
Values = tuple[Value, ...]


class Arguments(NamedTuple):
    """The possible values of each argument of one call."""

    positional: tuple[Values, ...] = ()
    keywords: tuple[tuple[str, Values], ...] = ()
    more: Values = ()
    """What a `*` of unknown length may supply."""
    maybe: tuple[tuple[str | None, Values], ...] = ()
    """What a `**` may supply, under None where the name is not known."""

    def after(self, first: Values) -> Arguments:
        return Arguments((first, *self.positional), self.keywords, self.more, self.maybe)

    def rest(self) -> Arguments:
        return Arguments(self.positional[1:], self.keywords, self.more, self.maybe)

    def at(self, position: int) -> Values:
        return self.positional[position] if position < len(self.positional) else self.more


def given(*positional: Values) -> Arguments:
    """Packs positional arguments for a call."""
    return Arguments(positional)


def constant(content: Hashable) -> Values:
    """Returns the set that holds just this known value."""
    return (Scalar(type(content).__name__, content),)


def is_exact(value: Value) -> bool:
    """Whether it is one key, which equals no other."""
    return type(value) is Class or (type(value) is Scalar and value.content is not ANY)


def strings(values: Values) -> list[str] | None:
    """Returns the values as strings, or None unless every one is a known string."""
    found = [value.content for value in values if type(value) is Scalar and type(value.content) is str]
    return found if len(found) == len(values) else None


def names_among(values: Values) -> Sequence[str | None]:
    """Returns the names that the values spell, or a single None unless all of them are known."""
    return strings(values) or (None,)


def union(*sets: Values) -> Values:
    """Merges sets of values in order. A set that grows too large has its constants widened to their types."""
    merged: Values = ()
    for values in sets:
        if not merged:
            merged = values
        elif values and values != merged:
            larger = tuple(dict.fromkeys(merged + values))
            if len(larger) > len(merged):
                merged = larger if len(larger) <= _MOST_CONSTANTS else _widened(larger)
    return merged


def _widened(values: Values) -> Values:
    """Keeps the first few constants of each type, and of the others only the type."""
    counts: dict[str, int] = {}
    kept: dict[Value, None] = {}
    for value in values:
        if type(value) is Scalar and value.content is not ANY:
            counts[value.kind] = counts.get(value.kind, 0) + 1
            if counts[value.kind] > _MOST_CONSTANTS:
                value = Scalar(value.kind)
        kept[value] = None
    return tuple(kept)


def booleans(answers: Iterable[bool | None]) -> Values:
    """Turns answers into a set of boolean values. An answer of None could go either way."""
    return union(*[EITHER if answer is None else constant(answer) for answer in answers])


def is_generator(syntax: Function) -> bool:
    """Says whether a function yields, not counting the functions nested in it."""
    pending: list[ast.AST] = [syntax.body] if isinstance(syntax, ast.Lambda) else [*syntax.body]
    for node in pending:
        if isinstance(node, ast.Yield | ast.YieldFrom):
            return True
        if not isinstance(node, Function):
            pending += ast.iter_child_nodes(node)
    return False


UNKNOWN: Values = (External(),)
NONE = constant(None)
EITHER = constant(True) + constant(False)
TEXT: Values = (Scalar("str"),)
NUMBER: Values = (Scalar("int"),)
