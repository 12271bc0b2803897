"""Resolves the name of a type at the place where it is written."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache

import attrs
from tree_sitter import Node

from traceeval_java.analysis import jdk_api
from traceeval_java.analysis.model import OBJECT, UNKNOWN, Class, Type
from traceeval_java.parsing import syntax
from traceeval_java.parsing.signatures import declared_type, dimensions, type_parameters

_KEYWORD_TYPES = syntax.PRIMITIVE_TYPES | {"void_type"}


class Universe:
    """The classes that a program can name."""

    def __init__(self, hints: Iterable[str] = (), hints_by_file: Mapping[str, Sequence[str]] = {}) -> None:
        """`hints` are the full names of classes that only the compiler could find."""
        self.top_level: dict[str, Class] = {}
        self.packages: set[str] = set()
        self.hints = sorted(hints)
        self.hints_by_file = hints_by_file

    def in_package(self, package: str, name: str) -> Class | None:
        qualified = f"{package}.{name}" if package else name
        return self.top_level.get(qualified) or jdk_api.visible_class(qualified)

    def qualified(self, names: Sequence[str]) -> Class | None:
        for count in range(1, len(names)):
            if found := self.in_package(".".join(names[:count]), names[count]):
                return _member(found, names[count + 1 :])
        return None


def _member(outer: Class | None, names: Sequence[str]) -> Class | None:
    for name in names:
        outer = outer and outer.member_class(name)
    return outer


@attrs.frozen
class Import:
    """One import declaration, with its dotted name split into parts."""

    names: tuple[str, ...]
    is_static: bool
    is_wildcard: bool


@lru_cache(maxsize=64)
def _parsed(path: str, source: bytes) -> Node:
    """Slices of one library share many files. By path too, since nodes must not recur within a program."""
    return syntax.parse(source)


class File:
    """One source file, which resolves names through its package and its imports."""

    def __init__(self, path: str, source: bytes, universe: Universe) -> None:
        self.path = path
        self.source = source
        self.universe = universe
        self.root = _parsed(path, source)
        self.package = syntax.package(self.root)
        self.imports = [
            Import(
                tuple(syntax.dotted(line)),
                is_static=syntax.child_of_type(line, "static") is not None,
                is_wildcard=syntax.child_of_type(line, "asterisk") is not None,
            )
            for line in self.root.named_children
            if line.type == "import_declaration"
        ]

    def qualify(self, name: str) -> str:
        return f"{self.package}.{name}" if self.package else name

    def simple_type(self, name: str) -> Type | None:
        universe = self.universe
        for line in self.imports:
            if not line.is_wildcard and line.names[-1:] == (name,):
                if found := universe.qualified(line.names):
                    return raw(found)
                if not line.is_static:
                    return Type(".".join(line.names))
        found = universe.in_package(self.package, name) or next(self._on_demand(name), None)
        return raw(found) if found else None

    def _on_demand(self, name: str) -> Iterator[Class]:
        for names in (*(line.names for line in self.imports if line.is_wildcard), ("java", "lang")):
            found = self.universe.qualified((*names, name))
            if found and found.is_visible_from(self.package):
                yield found

    def guess_name(self, names: Sequence[str]) -> str:
        """The full name of a class that is neither the program's nor in Java 17."""
        written = ".".join(names)
        if len(names) > 1 and names[0][:1].islower():
            return written
        imported = (
            ".".join(line.names if line.is_wildcard else line.names[:-1])
            for line in self.imports
            if line.is_wildcard or line.names[-1:] == (names[0],)
        )
        places = [place for place in imported if place not in self.universe.packages]
        places.sort(key=jdk_api.has_package)
        guesses = [f"{place}.{written}".removeprefix(".") for place in (*places, self.package)]
        hints = self.universe.hints_by_file.get(self.path, self.universe.hints)
        hinted = [hint for hint in hints if hint.endswith(f".{written}")]
        return next((guess for guess in guesses if guess in hinted), (hinted or guesses)[0])

    def static_imports(self, name: str) -> Iterator[Class]:
        """The classes from which a static member of this name may come."""
        for line in sorted(self.imports, key=lambda line: line.is_wildcard):
            if line.is_static and (line.is_wildcard or line.names[-1:] == (name,)):
                found = self.universe.qualified(line.names if line.is_wildcard else line.names[:-1])
                if found:
                    yield found


def raw(cls: Class) -> Type:
    """Returns a class's type without type arguments."""
    return Type(cls.name, cls)


class Scope:
    """A class, method or lambda, as a place in which the names of types are resolved."""

    def __init__(self, file: File, node: Node, parent: Scope | None) -> None:
        self.file = file
        self.node = node
        self.parent = parent
        self.local_classes: list[tuple[str, range, Class]] = []
        """Each with its simple name, and the bytes in which that is in scope."""
        self._bounds_in_progress: set[str] = set()

    @cached_property
    def type_parameters(self) -> dict[str, Node]:
        return type_parameters(self.node)

    def member_type(self, name: str, position: int) -> Class | None:
        return None

    def resolve(self, node: Node | None) -> Type:
        """The type that is written at `node`."""
        if node is None:
            return UNKNOWN
        if node.type in _KEYWORD_TYPES:
            return Type(syntax.text(node))
        if node.type == "array_type":
            return self.resolve(node.child_by_field_name("element")).array(dimensions(node))
        if node.type in ("annotated_type", "wildcard"):
            inner = [part for part in syntax.parts(node) if part.type not in syntax.ANNOTATIONS]
            return self.resolve(inner[-1]) if inner else UNKNOWN
        found = self.named_type(syntax.dotted(node), node.start_byte)
        if written := syntax.parts(syntax.child_of_type(node, "type_arguments")):
            return Type(found.name, found.cls, tuple(map(self.resolve, written)))
        return found

    def named_type(self, names: Sequence[str], position: int) -> Type:
        if not names:
            return UNKNOWN
        first = self.simple_type(names[0], position)
        if first is None:
            found = self.file.universe.qualified(names)
            return raw(found) if found else Type(self.file.guess_name(names))
        if len(names) == 1:
            return first
        found = _member(first.cls, names[1:])
        return raw(found) if found else Type(".".join((first.name, *names[1:])))

    def simple_type(self, name: str, position: int) -> Type | None:
        scope: Scope | None = self
        while scope:
            for local_name, reach, local in reversed(scope.local_classes):
                if local_name == name and position in reach:
                    return raw(local)
            if name in scope.type_parameters:
                return scope._variable(name)
            if member := scope.member_type(name, position):
                return raw(member)
            scope = scope.parent
        return self.file.simple_type(name)

    def _variable(self, name: str) -> Type:
        bounds = syntax.parts(syntax.child_of_type(self.type_parameters[name], "type_bound"))
        erasure = jdk_api.jdk_type(OBJECT)
        if bounds and name not in self._bounds_in_progress:
            self._bounds_in_progress.add(name)
            erasure = self.resolve(bounds[0])
            self._bounds_in_progress.remove(name)
        return Type(erasure.name, erasure.cls, erasure.arguments, variable=name)

    def parameter_type(self, parameter: Node) -> Type:
        written, more = declared_type(parameter)
        return self.resolve(written).array(more)
