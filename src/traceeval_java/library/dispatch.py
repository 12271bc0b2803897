"""Finds the members that a type needs although no code names them."""

from collections.abc import Iterator, Sequence

from traceeval_java.library import jdk
from traceeval_java.library.catalog import remembered
from traceeval_java.library.declarations import Member, Part, Type
from traceeval_java.library.expressions import methods_named
from traceeval_java.library.overloads import may_override
from traceeval_java.library.typenames import lineage, outside_ancestors, superclass
from traceeval_java.parsing import syntax


def relatives(method: Member, subtype: Type) -> list[Member]:
    """The methods in the lineage of `subtype` that `method` overrides, or is overridden or implemented by."""
    known = _relatives_in(subtype)
    if method not in known:
        known[method] = [
            other
            for other in methods_named(subtype, method.name)
            if other.owner is not method.owner and other.is_virtual and may_override(other, method)
        ]
    return known[method]


@remembered
def _relatives_in(subtype: Type) -> dict[Member, list[Member]]:
    return {}


def _is_object_method(method: Member) -> bool:
    return jdk.OBJECT_METHODS.get(method.name) == len(method.parameters) and method.is_virtual


@remembered
def object_methods(declared: Type) -> list[Member]:
    """Returns a type's `equals`, `hashCode` and `toString`, which the JDK may call on any instance."""
    return [
        method
        for name in ("equals", "hashCode", "toString")
        for method in methods_named(declared, name)
        if _is_object_method(method)
    ]


def implied_members(declared: Type) -> Iterator[Part]:
    """Yields the members without which a type would not compile, or would behave differently."""
    yield from _outside_overrides(declared)
    abstract = [member for member in declared.members if member.is_abstract and not _is_object_method(member)]
    if declared.kind == "annotation_type" or (declared.kind == "interface" and len(abstract) == 1):
        yield from abstract  # A lambda implements it without naming it.
    if declared.kind == "enum":
        yield from (member for member in declared.members if member.is_constant)
    if declared.kind == "record":
        yield from (member for member in declared.constructors if member.takes(len(declared.components)))
        yield from (member for member in declared.members if member.name in declared.components)
    if "sealed" in declared.modifiers and not declared.node.child_by_field_name("permits"):
        neighbours = (other for top in declared.file.types for other in top.with_nested())
        yield from (other for other in neighbours if declared in lineage(other))


def _outside_overrides(declared: Type) -> Iterator[Member]:
    """Methods that may override one from outside the source, through which anyone may call them."""
    known = [jdk.overridable(name) for name in outside_ancestors(declared)]
    if all(names == frozenset() for names in known):
        return
    for ancestor in lineage(declared):
        for method in ancestor.members:
            if not method.is_virtual or _is_object_method(method):
                continue
            is_open = ancestor.kind == "interface" or not method.modifiers.isdisjoint(("public", "protected"))
            if any(is_open if names is None else method.name in names for names in known) or (
                _says_override(method) and not relatives(method, ancestor)
            ):
                yield method


def _says_override(method: Member) -> bool:
    return any(syntax.name(annotation) == "Override" for annotation in syntax.annotations(method.node))


@remembered
def cheapest_constructor(declared: Type) -> Member:
    """Returns a type's constructor with the shortest text, for when one of them must be kept."""
    return min(declared.constructors, key=lambda member: member.node.end_byte - member.start)


def needs_constructor(declared: Type, kept: Sequence[Member]) -> bool:
    """Whether the default constructor that javac would add in place of the dropped ones may not compile."""
    if not declared.constructors or any(member.is_constructor for member in kept):
        return False
    return superclass(declared) is not None or any(
        member.is_field and "final" in member.modifiers and not member.is_static for member in kept
    )
