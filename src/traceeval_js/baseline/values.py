"""What an expression may evaluate to, and the solver that moves values until nothing changes."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

import attrs

from traceeval_js.parsing.outline import Definition
from traceeval_js.parsing.testcalls import Role

ELEMENT = "[]"
"""The property that stands for all items of an array, map, iterator or promise, and for unknown keys."""
_MOST_STRINGS = 24


class Opaque(NamedTuple):
    """A value of which little is known. `undefined`, `null` and `false` are no values at all."""

    kind: str
    """`number`, `boolean`, `string`, or `any`."""
    prefix: str = ""
    """How a string begins."""


class Native(NamedTuple):
    """A part of the runtime or of a package: `Object.assign`, or `.map` for a method of a value."""

    path: str

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]


@attrs.define(eq=False)
class Cell:
    """Holds the possible values of an expression.

    It only grows, and is empty if the value is never truthy.
    """

    values: dict["Value", None] = attrs.Factory(dict)
    watchers: list[Callable[["Value"], object]] = attrs.Factory(list)
    targets: dict["Cell", None] = attrs.Factory(dict)
    """The cells that get all of its values."""
    strings: int = 0


@attrs.define(eq=False)
class Object:
    """All the objects made at one place in the source."""

    kind: str = "object"
    """`object`, `function`, `generator`, `promise`, `proxy`, `array`, `map`, or `native` for the rest."""
    definition: Definition | None = None
    properties: dict[str, Cell] = attrs.Factory(dict)
    """An accessor is kept under `get KEY` or `set KEY`, and what is hidden under `<NAME>`."""
    key_watchers: list[Callable[[str], object]] = attrs.Factory(list)
    prototypes: Cell = attrs.Factory(Cell)
    on_call: Callable[["Call"], None] | None = None
    """For a function that the runtime made, such as a bound one."""


Value: TypeAlias = Object | Native | Opaque | str
ANY, NUMBER, TRUE, STRING = Opaque("any"), Opaque("number"), Opaque("boolean"), Opaque("string")


@attrs.frozen(eq=False)
class Call:
    """One call as the analysis sees it: who makes it, and the cells of its receiver, arguments and result."""

    caller: str | None
    """None where the event loop calls."""
    this: Cell
    arguments: tuple[Cell, ...]
    result: Cell
    spread: Cell | None = None
    """Any further arguments."""
    is_new: bool = False
    role: Role | None = None
    """What it registers, if it is a call of a test runner."""

    def argument(self, position: int) -> Cell:
        return self.arguments[position] if position < len(self.arguments) else self.spread or Cell()

    def arguments_from(self, position: int) -> tuple[Cell, ...]:
        return (*self.arguments[position:], *([self.spread] if self.spread else []))


class Solver:
    """Moves values between cells, and calls their watchers back, until nothing changes."""

    def __init__(self) -> None:
        self._ready: deque[tuple[Callable[[Any], object], Any]] = deque()
        self._late: deque[Callable[[], object]] = deque()

    def cell(self, *values: Value) -> Cell:
        return Cell(dict.fromkeys(values))

    def add(self, cell: Cell, value: Value) -> None:
        pending, is_string = [cell], isinstance(value, str)
        while pending:
            cell = pending.pop()
            if value in cell.values:
                continue
            if is_string and cell.strings == _MOST_STRINGS:
                self.add(cell, STRING)
                continue
            cell.strings += is_string
            cell.values[value] = None
            pending += cell.targets
            for watcher in cell.watchers:
                self._ready.append((watcher, value))

    def each(self, cell: Cell, watcher: Callable[[Value], object]) -> None:
        """Calls back for every value that the cell has or gets."""
        cell.watchers.append(watcher)
        self._ready.extend((watcher, value) for value in cell.values)

    def each_object(self, cell: Cell, watcher: Callable[[Object], object]) -> None:
        self.each(cell, lambda value: isinstance(value, Object) and watcher(value))

    def once(
        self, cell: Cell, action: Callable[[], object], test: Callable[[Value], bool] | None = None
    ) -> None:
        """Calls back when the cell first has a value that passes the test."""
        pending = [action]
        self.each(cell, lambda value: pending and (test is None or test(value)) and pending.pop()())

    def flow(self, source: Cell, target: Cell) -> None:
        if source is not target and target not in source.targets:
            source.targets[target] = None
            for value in list(source.values):
                self.add(target, value)

    def union(self, sources: Iterable[Cell]) -> Cell:
        target = Cell()
        for source in sources:
            self.flow(source, target)
        return target

    def soon(self, action: Callable[[], object]) -> None:
        self._ready.append((lambda _: action(), None))

    def when_settled(self, action: Callable[[], object]) -> None:
        """Runs an action once values have stopped moving, for a choice that rests on one being absent."""
        self._late.append(action)

    def slot(self, holder: Object, key: str) -> Cell:
        if key not in holder.properties:
            holder.properties[key] = Cell()
            self._ready.extend((watcher, key) for watcher in holder.key_watchers)
        return holder.properties[key]

    def each_key(self, holder: Object, watcher: Callable[[str], object]) -> None:
        """Calls back for every property that gets a value."""

        def when_filled(key: str) -> None:
            if not key.startswith("<"):
                self.once(holder.properties[key], lambda: watcher(key))

        holder.key_watchers.append(when_filled)
        self._ready.extend((when_filled, key) for key in holder.properties)

    def solve(self, most_steps: int) -> None:
        """The bound counts steps, not time, so that the answer is always the same."""
        for _ in range(most_steps):
            try:
                if self._ready:
                    watcher, value = self._ready.popleft()
                    watcher(value)
                elif self._late:
                    self._late.popleft()()
                else:
                    return
            except RecursionError:
                continue  # An expression nested hundreds deep is left out.
