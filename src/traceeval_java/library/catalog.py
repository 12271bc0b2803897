"""Finds types by their qualified names, and remembers what has been worked out about their parts."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TypeVar

from traceeval_java.library.classpath import Classpath
from traceeval_java.library.declarations import File, Part, Type

_Part = TypeVar("_Part", bound=Part)
_Result = TypeVar("_Result")


def remembered(function: Callable[[_Part], _Result]) -> Callable[[_Part], _Result]:
    """Caches a function's result on the part that it is given, so that nothing outlives its library."""

    @functools.wraps(function)
    def once(part: _Part) -> _Result:
        memory = part.remembered
        if function not in memory:
            memory[function] = function(part)
        result: _Result = memory[function]
        return result

    return once


class Catalog:
    """Finds the types of one layer of code: the library, or the tests or a driver that lie over it."""

    def __init__(self, classpath: Classpath, below: Catalog | None = None) -> None:
        self.classpath = classpath
        self._below = below
        self._loaders: dict[str, Callable[[], File]] = {}
        self._packages: set[str] = set()

    def layer(self) -> Catalog:
        return Catalog(self.classpath, self)

    def add(self, file: File, load: Callable[[], File] | None = None) -> None:
        """Enters the file's types. `load` gives, on first need, the file that stands in for it."""
        self._packages.add(file.package)
        for declared in file.types:
            self._loaders.setdefault(declared.qualified, load or (lambda: file))

    def top_level(self, qualified: str) -> Type | None:
        if load := self._loaders.get(qualified):
            name = qualified.rpartition(".")[2]
            return next((declared for declared in load().types if declared.name == name), None)
        return self._below.top_level(qualified) if self._below else None

    def has_package(self, package: str) -> bool:
        return package in self._packages or (self._below is not None and self._below.has_package(package))

    def find(self, names: Sequence[str]) -> tuple[Type, Sequence[str]] | None:
        """The top-level type that a qualified name starts with, and the rest of the name."""
        for count in range(2, len(names) + 1):
            if found := self.top_level(".".join(names[:count])):
                return found, names[count:]
        return None
