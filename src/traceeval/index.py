"""Describes what can be read off a program's source, in any language, without running it."""

from typing import Literal

import attrs

Edge = tuple[str, str]
"""A caller and its callee, by name."""
NodeKind = Literal["top_level", "function", "method", "constructor", "lambda"]


@attrs.frozen
class Span:
    """The lines of one definition, counted from 1, both ends included."""

    first: int
    last: int


@attrs.frozen
class Node:
    """A node of the call graph as the source defines it: its name, its kind and where it is written."""

    name: str
    kind: NodeKind
    file: str
    spans: tuple[Span, ...]
    """One for each definition that bears this name."""
    called_as: str | None = None
    """The identifier that a call site would use: for a constructor, its class's simple name."""
    owner: str | None = None
    """The `Class.name` of a method or constructor."""
    aliases: tuple[str, ...] = ()


@attrs.frozen
class CallSite:
    """A call or instantiation that is written out in the source."""

    caller: str
    called_as: str
    """The last identifier before the arguments: `c` in `a.b.c()`. Empty where there is none."""
    line: int
    conditional: bool = False
    """Whether the caller can run and skip it: in a branch, loop or handler, or after an early exit."""


@attrs.frozen
class Class:
    """A class or interface that the program defines."""

    name: str
    """Spelt as in its members' names."""
    bases: tuple[str, ...] = ()
    """The classes and interfaces of the program that it directly extends."""


@attrs.frozen
class ProgramIndex:
    """The nodes, call sites and classes of a program, as a backend's `Indexer` reads them from the source."""

    nodes: tuple[Node, ...]
    """Every node in the source, whether or not a run would list it."""
    call_sites: tuple[CallSite, ...] = ()
    classes: tuple[Class, ...] = ()
    encodings: dict[str, str] = attrs.Factory(dict)
    """The codec of each file that is not UTF-8."""
    dialect: str | None = None
    """What the code is written in, where that is not the plain language: `TypeScript`."""

    @property
    def aliases(self) -> dict[str, str]:
        return {alias: node.name for node in self.nodes for alias in node.aliases}
