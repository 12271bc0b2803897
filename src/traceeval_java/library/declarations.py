"""Represents a Java file as the parts that a slice keeps or drops whole: imports, types and members."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tree_sitter import Node

from traceeval_java.parsing import syntax
from traceeval_java.parsing.signatures import (
    CONSTRUCTOR,
    class_body,
    interfaces_of,
    parameter_name,
    parameters_of,
    type_parameters,
)

if TYPE_CHECKING:
    from traceeval_java.library.catalog import Catalog

_MAY_HAVE_CLASS_BODY = ("object_creation_expression", "enum_constant")
_MAY_DECLARE_TYPE = re.compile(rb"\b(?:class|record|enum|interface)\s")


class File:
    """One parsed source file. Its `problem` says why no program can hold it. A `whole` file is never cut."""

    def __init__(self, path: str, source: bytes, catalog: Catalog, *, whole: bool = False) -> None:
        self.path = path
        self.source = source
        self.catalog = catalog
        self.whole = whole
        self.root = syntax.parse(source)
        self.package = syntax.package(self.root)
        error = syntax.first_error(self.root)
        self.problem = f"{path}, line {syntax.first_line(error)}" if error else ""

    @cached_property
    def imports(self) -> list[Import]:
        return [Import(self, node) for node in self.root.named_children if node.type == "import_declaration"]

    @cached_property
    def types(self) -> list[Type]:
        return [
            Type(self, node, None)
            for node in self.root.named_children
            if node.type in syntax.TYPE_DECLARATIONS
        ]

    @property
    def program_path(self) -> str:
        """Its path in a program, where folders follow packages."""
        return "/".join([*filter(None, self.package.split(".")), self.path.rpartition("/")[2]])

    def qualify(self, name: str) -> str:
        return f"{self.package}.{name}" if self.package else name


class Part:
    """A piece of a file that a slice keeps or drops: an import or a declaration."""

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

    def __init__(self, file: File, node: Node) -> None:
        super().__init__(file, node, None)
        self.names = syntax.dotted(syntax.parts(node)[0])
        self.is_static = syntax.child_of_type(node, "static") is not None
        self.is_wildcard = syntax.child_of_type(node, "asterisk") is not None

    @property
    def imported(self) -> str:
        """The class that it names, or the package with `.*`."""
        names = self.names[:-1] if self.is_static and not self.is_wildcard else self.names
        return ".".join(names) + (".*" if self.is_wildcard and not self.is_static else "")


class Declaration(Part):
    """A type or a member, which is also a scope in which names are resolved."""

    name: str

    @cached_property
    def modifiers(self) -> frozenset[str]:
        return syntax.modifiers(self.node)

    @cached_property
    def type_parameters(self) -> frozenset[str]:
        return frozenset(type_parameters(self.node))

    @cached_property
    def scopes(self) -> tuple[Declaration, ...]:
        """Itself and all that it is written in, innermost first."""
        return (self, *(self.parent.scopes if self.parent else ()))

    @cached_property
    def is_local(self) -> bool:
        """Whether it is written inside a member, and so kept or dropped with that."""
        return any(isinstance(scope, Member) for scope in self.scopes[1:])


class Member(Declaration):
    """A method, constructor, field declaration, initializer block or enum constant."""

    def __init__(self, node: Node, owner: Type) -> None:
        super().__init__(owner.file, node, owner)
        self.owner = owner
        kind = node.type
        self.is_method = kind in syntax.METHODS
        self.is_constructor = kind in syntax.CONSTRUCTORS
        self.is_field = kind in syntax.FIELDS
        self.is_constant = kind == "enum_constant"
        self.is_initializer = kind in ("static_initializer", "block")
        self.name = CONSTRUCTOR if self.is_constructor else syntax.name(node)

    @cached_property
    def declarators(self) -> dict[str, Node]:
        return {syntax.name(node): node for node in self.node.children_by_field_name("declarator")}

    @cached_property
    def parameters(self) -> list[Node]:
        holder = self.owner if self.node.type == "compact_constructor_declaration" else self
        return parameters_of(holder.node)

    @cached_property
    def is_varargs(self) -> bool:
        return bool(self.parameters) and self.parameters[-1].type == "spread_parameter"

    def takes(self, count: int) -> bool:
        return count == len(self.parameters) or (self.is_varargs and count >= len(self.parameters) - 1)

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
    def local_types(self) -> dict[int, Type]:
        """The local and anonymous classes written directly in it, by where their declaration starts."""
        return {
            node.start_byte if node.type in syntax.TYPE_DECLARATIONS else body.start_byte: Type(
                self.file, node, self
            )
            for node in self.nodes
            if node.type in syntax.TYPE_DECLARATIONS or node.type in _MAY_HAVE_CLASS_BODY
            if (body := class_body(node))
        }

    @cached_property
    def named_local_types(self) -> dict[str, Type]:
        if not _MAY_DECLARE_TYPE.search(self.file.source, self.start, self.node.end_byte):
            return {}
        return {local.name: local for local in self.local_types.values() if local.name}

    @cached_property
    def nodes(self) -> list[Node]:
        """Its named nodes in source order, without the insides of the classes written in it."""
        found, pending = [], [self.node]
        while pending:
            node = pending.pop()
            found.append(node)
            if node.type != "class_body" and node.type not in syntax.TYPE_DECLARATIONS:
                pending.extend(reversed(node.named_children))
        return found


class Type(Declaration):
    """A class, interface, enum, record or annotation. An anonymous one has an empty name."""

    def __init__(self, file: File, node: Node, parent: Declaration | None) -> None:
        super().__init__(file, node, parent)
        self.name = syntax.name(node) if node.type in syntax.TYPE_DECLARATIONS else ""
        self.kind = node.type.removesuffix("_declaration") if self.name else "class"
        self.body = class_body(node) or node

    @property
    def qualified(self) -> str:
        return self.file.qualify(self.nested_name)

    @property
    def nested_name(self) -> str:
        return ".".join(scope.name for scope in reversed(self.scopes) if isinstance(scope, Type))

    @cached_property
    def contents(self) -> list[Declaration]:
        return [
            Type(self.file, node, self) if node.type in syntax.TYPE_DECLARATIONS else Member(node, self)
            for node in syntax.members(self.body)
        ]

    @cached_property
    def members(self) -> list[Member]:
        return [part for part in self.contents if isinstance(part, Member)]

    @cached_property
    def nested(self) -> dict[str, Type]:
        return {part.name: part for part in self.contents if isinstance(part, Type)}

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
    def components(self) -> dict[str, Node]:
        """The components of a record, by name."""
        return {parameter_name(node): node for node in parameters_of(self.node)}

    @cached_property
    def superclass_node(self) -> Node | None:
        extended = syntax.parts(self.node.child_by_field_name("superclass"))
        return extended[0] if extended else self.node.child_by_field_name("type")

    @cached_property
    def supertype_nodes(self) -> list[Node]:
        interfaces = interfaces_of(self.node)
        return [self.superclass_node, *interfaces] if self.superclass_node else interfaces

    def with_nested(self) -> Iterator[Type]:
        yield self
        for nested in self.nested.values():
            yield from nested.with_nested()
