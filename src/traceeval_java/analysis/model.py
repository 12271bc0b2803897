"""Represents types, classes and members, whether the program or the JDK declares them."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

import attrs

from traceeval_java.parsing.primitives import BOXES, UNBOXED
from traceeval_java.parsing.signatures import CONSTRUCTOR

OBJECT = "java.lang.Object"
_UNBOXED = {f"java.lang.{box}": primitive for box, primitive in UNBOXED.items()}
_OBJECT_METHODS = frozenset({("equals", 1), ("hashCode", 0), ("toString", 0)})

Bindings = Mapping[str, "Type"]


@attrs.frozen
class Type:
    """A static type, with its type arguments and array dimensions.

    A wildcard is taken for its bound. A type variable has the name and class of its erasure.
    """

    name: str
    cls: Class | None = None
    """None for a primitive type and for a third party's class."""
    arguments: tuple[Type, ...] = ()
    dimensions: int = 0
    variable: str = ""

    @property
    def erased(self) -> str:
        return self.name + "[]" * self.dimensions

    @property
    def simple_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def is_unknown(self) -> bool:
        return self.erased == UNKNOWN.name

    @property
    def is_string(self) -> bool:
        return self.erased == "java.lang.String"

    @property
    def is_primitive(self) -> bool:
        return self.name in BOXES and not self.dimensions

    @property
    def unboxed(self) -> str | None:
        """The primitive type that it is or wraps."""
        return None if self.dimensions else self.name if self.name in BOXES else _UNBOXED.get(self.name)

    def array(self, more: int) -> Type:
        if not more:
            return self
        return Type(self.name, self.cls, self.arguments, max(0, self.dimensions + more), self.variable)

    def substitute(self, bindings: Bindings) -> Type:
        if self.variable:
            return bindings[self.variable].array(self.dimensions) if self.variable in bindings else self
        if not self.arguments or not bindings:
            return self
        arguments = tuple(argument.substitute(bindings) for argument in self.arguments)
        return Type(self.name, self.cls, arguments, self.dimensions)

    def bindings_for(self, ancestor: Class) -> dict[str, Type]:
        """What the variables of one of its supertypes stand for."""
        inherited = self.cls.ancestors.get(ancestor) if self.cls else None
        if self.cls is None or inherited is None:
            return {}
        own = dict.fromkeys(self.cls.variables, UNKNOWN) | dict(
            zip(self.cls.variables, self.arguments, strict=False)
        )
        found = zip(ancestor.variables, inherited.substitute(own).arguments, strict=False)
        return dict.fromkeys(ancestor.variables, UNKNOWN) | dict(found)

    def is_a(self, name: str) -> bool:
        return not self.dimensions and self.cls is not None and name in self.cls.ancestor_names


UNKNOWN = Type("?")
NULL = Type("null")


@attrs.define(eq=False)
class Field:
    """A field of a class, with its declared type."""

    name: str
    owner: Class
    type: Type
    is_static: bool
    is_private: bool = False
    is_constant: bool = False
    """Whether the compiler copies its value, so that reading it initializes no class."""


@attrs.define(eq=False, kw_only=True)
class Method:
    """The signature of a method or constructor."""

    name: str
    owner: Class
    parameters: tuple[Type, ...] = ()
    result: Type = UNKNOWN
    variables: tuple[str, ...] = ()
    flags: frozenset[str] = frozenset()
    """Its modifiers, `abstract` even where that is implied, and `varargs`."""

    def takes(self, count: int) -> bool:
        return count == len(self.parameters) or (
            "varargs" in self.flags and count >= len(self.parameters) - 1
        )

    def signature_in(self, heir: Class) -> tuple[str, ...]:
        bindings = heir.type.bindings_for(self.owner)
        known = {name: bound for name, bound in bindings.items() if bound is not UNKNOWN}
        return tuple(parameter.substitute(known).erased for parameter in self.parameters)

    def is_like(self, other: Method, heir: Class) -> bool:
        """Whether one overrides the other, in a class that inherits both."""
        return len(self.parameters) == len(other.parameters) and (
            all(
                mine.erased == theirs.erased
                for mine, theirs in zip(self.parameters, other.parameters, strict=True)
            )
            or self.signature_in(heir) == other.signature_in(heir)
        )


class Class:
    """The base of the program's classes and the JDK's, which looks members up through inheritance."""

    name: str
    is_interface: bool
    is_in_program = False
    variables: tuple[str, ...]

    def __init__(self) -> None:
        self._members_named: dict[str, list[Method]] = {}
        self._ancestors: dict[Class, Type] | None = None

    @property
    def bases(self) -> tuple[Type, ...]:
        """Its superclass, which for an interface is Object, and then its interfaces."""
        raise NotImplementedError

    @property
    def methods(self) -> Mapping[str, list[Method]]:
        raise NotImplementedError

    @property
    def fields(self) -> Mapping[str, Field]:
        raise NotImplementedError

    def nested(self, name: str) -> Class | None:
        raise NotImplementedError

    def hides_from_heirs(self) -> bool:
        """Whether it is a member class that its owner's subclasses do not inherit."""
        return False

    def is_visible_from(self, package: str) -> bool:
        return True

    @cached_property
    def type(self) -> Type:
        """Its type as its own code sees it, with its type variables as the arguments."""
        return Type(self.name, self, tuple(Type(OBJECT, variable=name) for name in self.variables))

    @property
    def ancestors(self) -> Mapping[Class, Type]:
        """Itself, its superclasses, then their interfaces, each with the type arguments that it gets."""
        bases = self.bases
        if self._ancestors is None:
            found = self._ancestors = {self: self.type}  # Set first, in case the hierarchy has a cycle.
            for base in bases:
                for ancestor in list(base.cls.ancestors) if base.cls else ():
                    if ancestor not in found:
                        arguments = tuple(base.bindings_for(ancestor).values())
                        found[ancestor] = Type(ancestor.name, ancestor, arguments)
            return found
        return self._ancestors

    @cached_property
    def ancestor_names(self) -> frozenset[str]:
        return frozenset(ancestor.name for ancestor in self.ancestors)

    @cached_property
    def has_unknown_ancestor(self) -> bool:
        return any(base.cls is None for ancestor in self.ancestors for base in ancestor.bases)

    def member_class(self, name: str) -> Class | None:
        if found := self.nested(name):
            return found
        inherited = (ancestor.nested(name) for ancestor in list(self.ancestors))
        return next((found for found in inherited if found and not found.hides_from_heirs()), None)

    def field(self, name: str) -> Field | None:
        declared = (ancestor.fields.get(name) for ancestor in self.ancestors)
        return next(
            (found for found in declared if found and (found.owner is self or not found.is_private)), None
        )

    def methods_named(self, name: str) -> list[Method]:
        """Returns the methods of one name that it declares or inherits, without those that are overridden."""
        if name == CONSTRUCTOR:
            return self.methods.get(name, [])
        if name not in self._members_named:
            found: list[Method] = []
            for ancestor in self.ancestors:
                for method in ancestor.methods.get(name, ()):
                    if ancestor is self or not _is_kept_from_heirs(method):
                        self._inherit(method, found)
            self._members_named[name] = found
        return self._members_named[name]

    def _inherit(self, method: Method, found: list[Method]) -> None:
        for position, rival in enumerate(found):
            if rival.owner is not method.owner and rival.is_like(method, self):
                if rival.owner.is_interface and rival.owner in method.owner.ancestors:
                    found[position] = method
                return
        found.append(method)

    def implementation(self, method: Method) -> Method | None:
        """What a virtual call of `method` runs on an instance of this class."""
        return next((own for own in self.methods_named(method.name) if own.is_like(method, self)), None)

    @cached_property
    def abstract_methods(self) -> list[Method]:
        names = dict.fromkeys(
            name
            for ancestor in self.ancestors
            for name, methods in ancestor.methods.items()
            if any("abstract" in method.flags for method in methods)
        )
        return [
            method
            for name in names
            for method in self.methods_named(name)
            if "abstract" in method.flags and (name, len(method.parameters)) not in _OBJECT_METHODS
        ]

    @property
    def functional_method(self) -> Method | None:
        return self.abstract_methods[0] if self.is_interface and len(self.abstract_methods) == 1 else None


def _is_kept_from_heirs(method: Method) -> bool:
    return "private" in method.flags or ("static" in method.flags and method.owner.is_interface)
