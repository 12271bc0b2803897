"""Represents the program's classes, methods and lambdas, and gives them their names as nodes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property

from tree_sitter import Node

from traceeval_java.analysis.jdk_api import jdk_type
from traceeval_java.analysis.model import OBJECT, Class, Field, Method, Type
from traceeval_java.analysis.scopes import File, Scope, raw
from traceeval_java.parsing import syntax
from traceeval_java.parsing.signatures import (
    CONSTRUCTOR,
    class_body,
    delegates_to_this,
    dimensions,
    interfaces_of,
    parameter_name,
    parameters_of,
)
from traceeval_java.parsing.stubs import delegation_in, is_stub

STRING = "java.lang.String"
_IMPLIED_SUPERCLASS = {"enum_declaration": "java.lang.Enum", "record_declaration": "java.lang.Record"}
_NEVER_CONSTANT = frozenset(
    {"method_invocation", "object_creation_expression", "array_access", "null_literal"}
)


class SourceClass(Scope, Class):
    """A class that the program declares.

    Its `node` is its declaration, or the `new` or the enum constant that has it as a body.
    """

    is_in_program = True

    def __init__(self, file: File, node: Node, parent: Scope | None, name: str) -> None:
        Scope.__init__(self, file, node, parent)
        Class.__init__(self)
        self.name = name
        self.is_anonymous = node.type not in syntax.TYPE_DECLARATIONS
        self.is_interface = node.type in ("interface_declaration", "annotation_type_declaration")
        self.body = class_body(node) or node
        self.members = syntax.members(self.body)
        self.variables = tuple(self.type_parameters)
        self.member_classes: dict[str, SourceClass] = {}
        self.written_methods: list[SourceMethod] = []
        self._bases: tuple[Type, ...] | None = None

    def nested(self, name: str) -> Class | None:
        return self.member_classes.get(name)

    def hides_from_heirs(self) -> bool:
        return "private" in syntax.modifiers(self.node)

    def is_visible_from(self, package: str) -> bool:
        in_interface = isinstance(self.parent, SourceClass) and self.parent.is_interface
        is_public = in_interface or "public" in syntax.modifiers(self.node)
        return is_public or (package == self.file.package and not self.hides_from_heirs())

    def member_type(self, name: str, position: int) -> Class | None:
        components = self.node.child_by_field_name("parameters") or self.body
        sees_members = (
            position >= self.body.start_byte or components.start_byte <= position < components.end_byte
        )
        return self.member_class(name) if sees_members else None

    @property
    def bases(self) -> tuple[Type, ...]:
        if self._bases is None:
            self._bases = ()  # Resolving a name in the header can lead back here.
            self._bases = tuple(self._written_bases())
            self._ancestors = None
        return self._bases

    def _written_bases(self) -> Iterator[Type]:
        node = self.node
        if node.type == "enum_constant":
            yield raw(class_around(self.parent or self))
        elif self.is_anonymous:
            base = self.resolve(node.child_by_field_name("type"))
            yield from (jdk_type(OBJECT), base) if base.cls and base.cls.is_interface else (base,)
        else:
            extended = syntax.parts(node.child_by_field_name("superclass"))
            yield (
                self.resolve(extended[-1])
                if extended
                else jdk_type(_IMPLIED_SUPERCLASS.get(node.type, OBJECT))
            )
            yield from map(self.resolve, interfaces_of(node))

    @cached_property
    def components(self) -> dict[str, Type]:
        """The type of each component of a record, by name."""
        return {parameter_name(each): self.parameter_type(each) for each in parameters_of(self.node)}

    @cached_property
    def fields(self) -> Mapping[str, Field]:
        found = {name: Field(name, self, type_, False, True) for name, type_ in self.components.items()}
        for member in self.members:
            if member.type == "enum_constant":
                found[syntax.name(member)] = Field(syntax.name(member), self, raw(self), True)
            elif member.type in syntax.FIELDS:
                found.update((field.name, field) for field in self._declared_fields(member))
        return found

    def _declared_fields(self, member: Node) -> Iterator[Field]:
        written, flags = self.resolve(member.child_by_field_name("type")), syntax.modifiers(member)
        for declarator in member.children_by_field_name("declarator"):
            type_, value = written.array(dimensions(declarator)), declarator.child_by_field_name("value")
            is_constant = (
                (self.is_interface or "final" in flags)
                and (type_.is_primitive or type_.erased == STRING)
                and value is not None
                and _NEVER_CONSTANT.isdisjoint(part.type for part in syntax.walk(value))
            )
            is_static = self.is_static_member(member)
            yield Field(syntax.name(declarator), self, type_, is_static, "private" in flags, is_constant)

    def is_static_member(self, member: Node) -> bool:
        implied = member.type in ("static_initializer", "enum_constant", "constant_declaration")
        return implied or "static" in syntax.modifiers(member)

    @cached_property
    def methods(self) -> Mapping[str, list[Method]]:
        named: dict[str, list[Method]] = {}
        for method in (*(written.method for written in self.written_methods), *self.made_up_methods):
            named.setdefault(method.name, []).append(method)
        return named

    @cached_property
    def made_up_methods(self) -> list[Method]:
        """The methods that the compiler adds, unless they are written out."""
        written = {(each.method.name, each.erased_parameters) for each in self.written_methods}
        return [
            method
            for method in self._implied_methods()
            if (method.name, tuple(parameter.erased for parameter in method.parameters)) not in written
        ]

    def _implied_methods(self) -> Iterator[Method]:
        static, text = frozenset({"static"}), jdk_type(STRING)
        if self.node.type == "record_declaration":
            is_varargs = any(each.type == "spread_parameter" for each in parameters_of(self.node))
            flags = frozenset({"varargs"} if is_varargs else ())
            yield Method(
                name=CONSTRUCTOR, owner=self, parameters=tuple(self.components.values()), flags=flags
            )
            yield from (
                Method(name=name, owner=self, result=type_) for name, type_ in self.components.items()
            )
            yield Method(name="toString", owner=self, result=text)
            yield Method(name="hashCode", owner=self, result=Type("int"))
            yield Method(name="equals", owner=self, parameters=(jdk_type(OBJECT),), result=Type("boolean"))
        elif not self.is_anonymous and not any(each.is_constructor for each in self.written_methods):
            yield Method(name=CONSTRUCTOR, owner=self)
        if self.node.type == "enum_declaration":
            yield Method(name="values", owner=self, result=raw(self).array(1), flags=static)
            yield Method(name="valueOf", owner=self, parameters=(text,), result=raw(self), flags=static)

    @property
    def initializer_name(self) -> str:
        return f"{self.name}:<clinit>()"

    def initializers(self, *, static: bool) -> list[Node]:
        """The fields with a value, the blocks and the enum constants."""
        return [
            member
            for member in self.members
            if member.type in ("block", "static_initializer", "enum_constant")
            or any(each.child_by_field_name("value") for each in member.children_by_field_name("declarator"))
            if self.is_static_member(member) == static
        ]


class SourceMethod(Scope):
    """A method or constructor that the program declares."""

    def __init__(self, node: Node, owner: SourceClass) -> None:
        super().__init__(owner.file, node, owner)
        self.owner = owner
        self.is_constructor = node.type in syntax.CONSTRUCTORS
        self.body = node.child_by_field_name("body")
        self.is_stub = is_stub(node)
        self.parameters = parameters_of(
            owner.node if node.type == "compact_constructor_declaration" else node
        )

    @cached_property
    def method(self) -> Method:
        flags = set(syntax.modifiers(self.node))
        if self.body is None and "native" not in flags:
            flags.add("abstract")
        if any(parameter.type == "spread_parameter" for parameter in self.parameters):
            flags.add("varargs")
        return Method(
            name=CONSTRUCTOR if self.is_constructor else syntax.name(self.node),
            owner=self.owner,
            parameters=tuple(map(self.parameter_type, self.parameters)),
            result=self.resolve(self.node.child_by_field_name("type")).array(dimensions(self.node)),
            variables=tuple(self.type_parameters),
            flags=frozenset(flags),
        )

    @property
    def erased_parameters(self) -> tuple[str, ...]:
        return tuple(parameter.erased for parameter in self.method.parameters)

    @cached_property
    def name(self) -> str:
        return f"{self.owner.name}:{self.method.name}({','.join(self.erased_parameters)})"

    @property
    def delegation(self) -> Node | None:
        """A constructor's written `this(...)` or `super(...)`."""
        return delegation_in(self.node)

    @property
    def runs_initializers(self) -> bool:
        delegates = self.delegation and delegates_to_this(self.delegation)
        return self.is_constructor and not delegates and not self.is_stub


class Lambda(Scope):
    """A lambda expression of the program, with the name that `Outline` gives it as a node."""

    name = ""


def class_around(scope: Scope) -> SourceClass:
    """Returns the nearest class around a scope, or the scope itself if it is a class."""
    while not isinstance(scope, SourceClass):
        assert scope.parent is not None
        scope = scope.parent
    return scope
