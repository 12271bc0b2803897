"""Finds the members that a type needs although no code names them."""

from collections.abc import Iterator, Sequence

from traceeval_java.analysis.model import OBJECT, Type
from traceeval_java.library.declarations import Member, Part, TypeDeclaration, remembered

_OBJECT_METHODS = {"equals": 1, "hashCode": 0, "toString": 0, "clone": 0, "finalize": 0}
"""Those that can be overridden, with how many parameters they take."""


def relatives(method: Member, subtype: TypeDeclaration) -> list[Member]:
    """The methods in the lineage of `subtype` that `method` overrides, or is overridden or implemented by."""
    known = _relatives_in(subtype)
    if method not in known:
        known[method] = [
            other
            for other in subtype.methods_named(method.name)
            if other.owner is not method.owner and other.is_virtual and _may_override(other, method)
        ]
    return known[method]


@remembered
def _relatives_in(subtype: TypeDeclaration) -> dict[Member, list[Member]]:
    return {}


def _may_override(one: Member, other: Member) -> bool:
    """Unlike `Method.is_like`, it needs no type arguments, which a diamond or a raw type hides."""
    first, second = one.parameter_types, other.parameter_types
    return len(first) == len(second) and all(map(_may_be_same, first, second))


def _may_be_same(one: Type, other: Type) -> bool:
    if one.is_primitive or other.is_primitive:
        return one == other
    is_same_name = (one.simple_name, one.dimensions) == (other.simple_name, other.dimensions)
    return is_same_name or bool(one.variable or other.variable)


def _is_object_method(method: Member) -> bool:
    return _OBJECT_METHODS.get(method.name) == len(method.parameters) and method.is_virtual


@remembered
def object_methods(declared: TypeDeclaration) -> list[Member]:
    """Returns a type's `equals`, `hashCode` and `toString`, which the JDK may call on any instance."""
    return [
        method
        for name in ("equals", "hashCode", "toString")
        for method in declared.methods_named(name)
        if _is_object_method(method)
    ]


def implied_members(declared: TypeDeclaration) -> Iterator[Part]:
    """Yields the members without which a type would not compile, or would behave differently."""
    yield from _outside_overrides(declared)
    abstract = [member for member in declared.members if member.is_abstract and not _is_object_method(member)]
    if declared.kind == "annotation_type" or (declared.kind == "interface" and len(abstract) == 1):
        yield from abstract  # A lambda implements it without naming it.
    if declared.kind == "enum":
        yield from (member for member in declared.members if member.is_constant)
    if declared.kind == "record":
        yield from (member for member in declared.constructors if member.takes(len(declared.cls.components)))
        yield from (member for member in declared.members if member.name in declared.cls.components)
    if "sealed" in declared.modifiers and not declared.node.child_by_field_name("permits"):
        neighbours = (other for top in declared.file.types for other in top.with_nested())
        yield from (other for other in neighbours if declared in other.lineage)


def _outside_overrides(declared: TypeDeclaration) -> Iterator[Member]:
    """Methods that may override one from outside the source, through which anyone may call them."""
    cls = declared.cls
    outside = [
        ancestor for ancestor in cls.ancestors if not ancestor.is_in_program and ancestor.name != OBJECT
    ]
    for ancestor in declared.lineage if outside or cls.has_unknown_ancestor else ():
        for method in ancestor.members:
            if method.is_virtual and not _is_object_method(method):
                is_open = ancestor.cls.is_interface or not method.modifiers.isdisjoint(
                    ("public", "protected")
                )
                if is_open and (
                    cls.has_unknown_ancestor or any(method.name in one.methods for one in outside)
                ):
                    yield method


@remembered
def cheapest_constructor(declared: TypeDeclaration) -> Member:
    """Returns a type's constructor with the shortest text, for when one of them must be kept."""
    return min(declared.constructors, key=lambda member: member.node.end_byte - member.start)


def needs_constructor(declared: TypeDeclaration, kept: Sequence[Member]) -> bool:
    """Whether the default constructor that javac would add in place of the dropped ones may not compile."""
    if not declared.constructors or any(member.is_constructor for member in kept):
        return False
    return declared.superclass_node is not None or any(
        member.is_field and "final" in member.modifiers and not member.is_static for member in kept
    )
