"""Represents a Java file as the parts that a program keeps or drops whole: imports, types and members.

What their names mean comes from `analysis`, so all use of them must hold `jdk_api.LOCK`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, TypeVar

from tree_sitter import Node

from traceeval_java.analysis import scopes
from traceeval_java.analysis.declarations import SourceClass, SourceMethod, class_around
from traceeval_java.analysis.meanings import Meanings
from traceeval_java.analysis.model import Class, Field, Method, Type
from traceeval_java.analysis.outline import Definitions
from traceeval_java.parsing import syntax
from traceeval_java.parsing.signatures import CONSTRUCTOR, dimensions

if TYPE_CHECKING:
    from traceeval_java.library.catalog import Catalog

_Part = TypeVar("_Part", bound="Part")
_Result = TypeVar("_Result")


def remembered(function: Callable[[_Part], _Result]) -> Callable[[_Part], _Result]:
    """Caches a function's result on the part that it is given, so that nothing outlives its library."""

    @wraps(function)
    def once(part: _Part) -> _Result:
        memory = part.remembered
        if function not in memory:
            memory[function] = function(part)
        result: _Result = memory[function]
        return result

    return once


class File(scopes.File):
    """One source file. Its `problem` says why no program can hold it. A `whole` file is never cut."""

    universe: Catalog

    def __init__(self, path: str, source: bytes, catalog: Catalog, *, whole: bool = False) -> None:
        super().__init__(path, source, catalog)
        self.whole = whole
        error = syntax.first_error(self.root)
        self.problem = f"{path}, line {syntax.first_line(error)}" if error else ""
        nodes = self.root.named_children
        self.type_names = [syntax.name(node) for node in nodes if node.type in syntax.TYPE_DECLARATIONS]
        lines = (node for node in nodes if node.type == "import_declaration")
        self.import_parts = [Import(self, *each) for each in zip(lines, self.imports, strict=True)]
        self._imports_by_name: dict[str, list[Import]] = {}
        for line in self.import_parts:
            self._imports_by_name.setdefault("*" if line.is_wildcard else line.names[-1], []).append(line)
        self._simple_types: dict[str, Type | None] = {}

    @cached_property
    def definitions(self) -> Definitions:
        return Definitions([self], self.universe)

    @cached_property
    def meanings(self) -> Meanings:
        return Meanings(self.definitions)

    @cached_property
    def types(self) -> list[TypeDeclaration]:
        return [TypeDeclaration(self, cls, None) for cls in self.definitions.classes if cls.parent is None]

    @cached_property
    def local_classes(self) -> list[SourceClass]:
        """The classes that are written inside members, anonymous ones included."""
        return [
            cls
            for cls in self.definitions.classes
            if cls.parent and cls not in class_around(cls.parent).member_classes.values()
        ]

    @cached_property
    def declarations(self) -> dict[Class, TypeDeclaration]:
        """Every type in the file, at any depth."""
        found = list(self.types)
        for declared in found:
            found += declared.nested.values()
            found += (local for member in declared.members for local in member.local_types)
        return {declared.cls: declared for declared in found}

    @property
    def program_path(self) -> str:
        """Its path in a program, where folders follow packages."""
        return "/".join([*filter(None, self.package.split(".")), self.path.rpartition("/")[2]])

    def imports_named(self, name: str) -> Sequence[Import]:
        """The imports that end in this name. `*` gives the wildcard imports."""
        return self._imports_by_name.get(name, ())

    def simple_type(self, name: str) -> Type | None:
        if name not in self._simple_types:
            # Of several modules' classes with one name, a file means its own.
            own = next((declared.type for declared in self.types if declared.name == name), None)
            self._simple_types[name] = own or super().simple_type(name)
        return self._simple_types[name]


class Part:
    """A piece of a file that a program keeps or drops: an import or a declaration."""

    def __init__(self, file: File, node: Node, parent: Declaration | None) -> None:
        self.file = file
        self.node = node
        self.parent = parent
        """The type that it is a member of; for a local or anonymous class, the member it is written in."""
        self.start = node.start_byte
        self.remembered: dict[object, Any] = {}
        """What has been worked out about it, by the function that did so."""


class Import(Part):
    """One import declaration."""

    def __init__(self, file: File, node: Node, line: scopes.Import) -> None:
        super().__init__(file, node, None)
        self.names, self.is_static, self.is_wildcard = line.names, line.is_static, line.is_wildcard

    @cached_property
    def target(self) -> Class | None:
        """The class of the source or the JDK that it imports, or whose members it imports."""
        return self.file.universe.qualified(self.imported.removesuffix(".*").split("."))

    @property
    def imported(self) -> str:
        """The class that it names, or the package with `.*`."""
        names = self.names[:-1] if self.is_static and not self.is_wildcard else self.names
        return ".".join(names) + (".*" if self.is_wildcard and not self.is_static else "")


class Declaration(Part):
    """A type or a member."""

    name: str
    scope: scopes.Scope
    """Resolves the names of the types that are written in it."""

    @cached_property
    def modifiers(self) -> frozenset[str]:
        return syntax.modifiers(self.node)

    @cached_property
    def nesting(self) -> tuple[Declaration, ...]:
        """Itself and all that it is written in, innermost first."""
        return (self, *(self.parent.nesting if self.parent else ()))

    @property
    def enclosing(self) -> list[TypeDeclaration]:
        """The types among them."""
        return [around for around in self.nesting if isinstance(around, TypeDeclaration)]

    @cached_property
    def is_local(self) -> bool:
        """Whether it is written inside a member, and so kept or dropped with that."""
        return any(isinstance(scope, Member) for scope in self.nesting[1:])


class Member(Declaration):
    """A method, constructor, field declaration, initializer block or enum constant."""

    def __init__(self, node: Node, owner: TypeDeclaration) -> None:
        super().__init__(owner.file, node, owner)
        self.owner = owner
        kind = node.type
        self.is_method = kind in syntax.METHODS
        self.is_constructor = kind in syntax.CONSTRUCTORS
        self.is_field = kind in syntax.FIELDS
        self.is_constant = kind == "enum_constant"
        self.is_initializer = kind in ("static_initializer", "block")
        self.name = CONSTRUCTOR if self.is_constructor else syntax.name(node)
        self.scope = owner.cls if self.is_constant else self.file.definitions.scopes.get(node, owner.cls)

    @cached_property
    def declarators(self) -> dict[str, Node]:
        return {syntax.name(node): node for node in self.node.children_by_field_name("declarator")}

    @property
    def method(self) -> Method | None:
        return self.scope.method if isinstance(self.scope, SourceMethod) else None

    @property
    def parameters(self) -> list[Node]:
        return self.scope.parameters if isinstance(self.scope, SourceMethod) else []

    @property
    def parameter_types(self) -> tuple[Type, ...]:
        return self.method.parameters if self.method else ()

    @property
    def result_type(self) -> Type:
        """A method's result type, or a field's type without the brackets after its name."""
        if self.is_constant:
            return self.owner.type
        return self.scope.resolve(self.node.child_by_field_name("type")).array(dimensions(self.node))

    def takes(self, count: int) -> bool:
        return self.method is not None and self.method.takes(count)

    @cached_property
    def is_static(self) -> bool:
        return "static" in self.modifiers or self.node.type == "static_initializer"

    @cached_property
    def is_virtual(self) -> bool:
        return self.is_method and self.modifiers.isdisjoint(("static", "private"))

    @property
    def is_abstract(self) -> bool:
        return self.is_virtual and self.node.child_by_field_name("body") is None

    @property
    def is_main(self) -> bool:
        return self.name == "main" and self.is_static and len(self.parameters) == 1

    @cached_property
    def local_types(self) -> list[TypeDeclaration]:
        """The local and anonymous classes that are written directly in it."""
        return [
            TypeDeclaration(self.file, cls, self)
            for cls in self.file.local_classes
            if self.start <= cls.node.start_byte < self.node.end_byte
            and class_around(cls.parent or cls) is self.owner.cls
        ]


class TypeDeclaration(Declaration):
    """A class, interface, enum, record or annotation. An anonymous one has an empty name."""

    def __init__(self, file: File, cls: SourceClass, parent: Declaration | None) -> None:
        super().__init__(file, cls.node, parent)
        self.cls = self.scope = cls
        self.type = scopes.raw(cls)
        self.name = "" if cls.is_anonymous else syntax.name(cls.node)
        self.kind = cls.node.type.removesuffix("_declaration") if self.name else "class"

    @property
    def qualified(self) -> str:
        return self.file.qualify(self.nested_name)

    @property
    def nested_name(self) -> str:
        return ".".join(around.name for around in reversed(self.enclosing))

    @cached_property
    def contents(self) -> list[Declaration]:
        classes = {cls.node: cls for cls in self.cls.member_classes.values()}
        return [
            TypeDeclaration(self.file, classes[node], self) if node in classes else Member(node, self)
            for node in self.cls.members
        ]

    @cached_property
    def members(self) -> list[Member]:
        return [part for part in self.contents if isinstance(part, Member)]

    @cached_property
    def nested(self) -> dict[str, TypeDeclaration]:
        return {part.name: part for part in self.contents if isinstance(part, TypeDeclaration)}

    @cached_property
    def callables(self) -> dict[str, list[Member]]:
        named: dict[str, list[Member]] = {}
        for member in self.members:
            if member.is_method or member.is_constructor:
                named.setdefault(member.name, []).append(member)
        return named

    @property
    def constructors(self) -> list[Member]:
        return self.callables.get(CONSTRUCTOR, [])

    @cached_property
    def fields(self) -> dict[str, Member]:
        return {
            name: member
            for member in self.members
            for name in (
                [member.name] if member.is_constant else member.declarators if member.is_field else []
            )
        }

    @cached_property
    def superclass_node(self) -> Node | None:
        extended = syntax.parts(self.node.child_by_field_name("superclass"))
        return extended[0] if extended else self.node.child_by_field_name("type")

    @cached_property
    def lineage(self) -> list[TypeDeclaration]:
        """Itself, its superclasses, then their interfaces, as far as the source declares them."""
        itself, *ancestors = self.cls.ancestors
        ancestors.sort(key=lambda cls: (cls.is_interface, -len(cls.ancestors)))
        return list(filter(None, map(declaration_of, [itself, *ancestors])))

    def methods_named(self, name: str) -> list[Member]:
        """Its methods of one name, declared, inherited or overridden, the most derived first."""
        return [method for known in self.lineage for method in known.callables.get(name, ())]

    def with_nested(self) -> Iterator[TypeDeclaration]:
        yield self
        for nested in self.nested.values():
            yield from nested.with_nested()


def declaration_of(cls: Class | None) -> TypeDeclaration | None:
    """Where the source declares a class, if it does."""
    if isinstance(cls, SourceClass) and isinstance(cls.file, File):
        return cls.file.declarations.get(cls)
    return None


def member_of(found: Field | Method) -> Member | None:
    """Where the source declares a field or method, if it does."""
    if (owner := declaration_of(found.owner)) is None:
        return None
    if isinstance(found, Field):
        return owner.fields.get(found.name)
    return next((member for member in owner.callables.get(found.name, ()) if member.method is found), None)
