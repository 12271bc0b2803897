"""Resolves the name of a type where it is written, and says how types descend from each other."""

from collections.abc import Iterator, Sequence

import attrs
from tree_sitter import Node

from traceeval_java.library import jdk
from traceeval_java.library.catalog import remembered
from traceeval_java.library.declarations import Declaration, File, Import, Member, Part, Type
from traceeval_java.parsing import primitives, syntax
from traceeval_java.parsing.signatures import declared_type, dimensions


@attrs.frozen
class StaticType:
    """An erased type. The name `?` stands for a type variable, and for whatever cannot be told."""

    name: str
    declared: Type | None = None
    """None for a type from outside the source."""
    dimensions: int = 0
    qualified: str = attrs.field(default="", eq=False)
    """As far as the imports tell."""

    @classmethod
    def of(cls, declared: Type) -> "StaticType":
        return cls(declared.name, declared, qualified=declared.qualified)

    def array(self, more: int) -> "StaticType":
        return attrs.evolve(self, dimensions=max(0, self.dimensions + more)) if more else self

    @property
    def is_unknown(self) -> bool:
        return self.name == "?" and not self.dimensions

    @property
    def is_primitive(self) -> bool:
        return self.name in primitives.BOXES and not self.dimensions

    @property
    def unboxed(self) -> str | None:
        """The primitive type that it is or wraps."""
        if self.dimensions or self.declared:
            return None
        return self.name if self.is_primitive else primitives.UNBOXED.get(self.name)


UNKNOWN = StaticType("?")
STRING = StaticType("String")


@attrs.frozen
class Meaning:
    """The type of a name or expression, and what must be there for it to compile."""

    type: StaticType = UNKNOWN
    needs: tuple[Part, ...] = ()
    foreign: str = ""
    """A third-party class that is named in full, with no import."""


def is_class_name(name: str) -> bool:
    """Guesses from its spelling whether a name is a class's: it starts with a capital, but is not all
    capitals.
    """
    return name[:1].isupper() and not name.isupper()


def written_type(node: Node | None, scope: Declaration) -> StaticType:
    """Resolves a type as it is written in the source to its erased type, which may be unknown."""
    if node is None:
        return UNKNOWN
    if node.type == "array_type":
        return written_type(node.child_by_field_name("element"), scope).array(dimensions(node))
    if node.type == "annotated_type":
        return written_type(syntax.parts(node)[-1], scope)
    if node.type in ("type_identifier", "scoped_type_identifier", "generic_type"):
        return resolve(syntax.dotted(node), scope).type
    return StaticType(syntax.text(node)) if node.type in syntax.PRIMITIVE_TYPES else UNKNOWN


def parameter_type(parameter: Node, scope: Declaration) -> StaticType:
    """Returns a parameter's erased type, counting brackets after its name and varargs as dimensions."""
    written, more = declared_type(parameter)
    return written_type(written, scope).array(more)


@remembered
def parameter_types(member: Member) -> tuple[StaticType, ...]:
    """Returns the erased types of a method's or constructor's parameters."""
    return tuple(parameter_type(parameter, member) for parameter in member.parameters)


@remembered
def result_type(member: Member) -> StaticType:
    """Returns a method's result type, or a field's type without the brackets after its name."""
    if member.is_constant:
        return StaticType.of(member.owner)
    return written_type(member.node.child_by_field_name("type"), member).array(dimensions(member.node))


def resolve(names: Sequence[str], scope: Declaration, *, in_header: bool = False) -> Meaning:
    """Resolves a type's dotted name in a scope.

    `in_header` ignores the scope's members, as `extends` does.
    """
    first = simple_type(names[0], scope, in_header=in_header)
    if first is None and len(names) > 1 and not names[0][0].isupper():
        return qualified_type(names, scope.file)
    return _select(first or outside_type(names[0], scope.file), names[1:])


def qualified_type(names: Sequence[str], file: File) -> Meaning:
    """Resolves a name that starts with its package, to a type of the source or one from outside."""
    if found := file.catalog.find(names):
        return _select(Meaning(StaticType.of(found[0]), (found[0],)), found[1])
    qualified = ".".join(names)
    return Meaning(
        StaticType(names[-1], qualified=qualified), foreign="" if jdk.provides(qualified) else qualified
    )


def _select(meaning: Meaning, names: Sequence[str]) -> Meaning:
    for name in names:
        if nested := meaning.type.declared and member_type(meaning.type.declared, name):
            meaning = Meaning(StaticType.of(nested), (*meaning.needs, nested))
        else:
            outside = StaticType(name, qualified=f"{meaning.type.qualified}.{name}")
            meaning = attrs.evolve(meaning, type=outside)
    return meaning


def simple_type(name: str, scope: Declaration, *, in_header: bool = False) -> Meaning | None:
    """Resolves a type's simple name. Returns None if neither the source nor an import of that name has it."""
    for around in scope.scopes:
        if name in around.type_parameters:
            return Meaning()
        found = None
        if isinstance(around, Member):
            found = around.named_local_types.get(name)
        elif isinstance(around, Type) and not (in_header and around is scope):
            found = member_type(around, name)
        if found:
            return Meaning(StaticType.of(found), (found,))
    return _type_in_file(name, scope.file)


def _type_in_file(name: str, file: File) -> Meaning | None:
    for line in imports_named(name, file):
        target = imported_type(line)
        found = target and (member_type(target, name) if line.is_static else target)
        if found:
            return Meaning(StaticType.of(found), (line, found))
        if not target and (not line.is_static or is_class_name(name)):
            return Meaning(StaticType(name, qualified=".".join(line.names)), (line,))
    own = next((declared for declared in file.types if declared.name == name), None)
    if found := own or file.catalog.top_level(file.qualify(name)):
        return Meaning(StaticType.of(found), (found,))
    for line in imports_named("*", file):
        target = imported_type(line)
        found = member_type(target, name) if target else file.catalog.top_level(".".join([*line.names, name]))
        if found:
            return Meaning(StaticType.of(found), (line, found))
    return None


def outside_type(name: str, file: File) -> Meaning:
    """A class of `java.lang`, or one that a wildcard import brings."""
    needs = () if name in jdk.JAVA_LANG else suspects(name, file, static=False)
    return Meaning(StaticType(name, qualified=name), needs)


def suspects(name: str, file: File, *, static: bool) -> tuple[Import, ...]:
    """The wildcard imports from outside the source that may be what brings a name."""
    catalog = file.catalog
    lines = [
        line
        for line in imports_named("*", file)
        if line.is_static == static
        and not imported_type(line)
        and not catalog.has_package(".".join(line.names))
    ]
    standard = [line for line in lines if jdk.provides(line.imported)]
    provided = [line for line in lines if catalog.classpath.provider(".".join([*line.names, name]))]
    return tuple(standard + provided or lines)


def imports_named(name: str, file: File) -> Sequence[Import]:
    """Returns the imports of a file that end in this name. `*` gives the wildcard imports."""
    return _imports_by_name(file.imports[0]).get(name, ()) if file.imports else ()


@remembered
def _imports_by_name(first: Import) -> dict[str, list[Import]]:
    named: dict[str, list[Import]] = {}
    for line in first.file.imports:
        named.setdefault("*" if line.is_wildcard else line.names[-1], []).append(line)
    return named


@remembered
def imported_type(line: Import) -> Type | None:
    """The source's type that the line imports, or whose members it imports."""
    found = line.file.catalog.find(line.names[:-1] if line.is_static and not line.is_wildcard else line.names)
    if found is None:
        return None
    target: Type | None = found[0]
    for name in found[1]:
        target = target and target.nested.get(name)
    return target


def member_type(owner: Type, name: str) -> Type | None:
    """Returns the type of this name that is nested in `owner` or inherited by it, or None."""
    if found := owner.nested.get(name):
        return found
    inherited = (ancestor.nested.get(name) for ancestor in lineage(owner))
    return next((found for found in inherited if found and "private" not in found.modifiers), None)


def supertypes(declared: Type) -> tuple[StaticType, ...]:
    """The superclass first, where one is written."""
    memory = declared.remembered
    if supertypes not in memory:
        memory[supertypes] = ()  # Resolving a supertype's name can lead back here.
        memory[supertypes] = tuple(_supertypes(declared))
    found: tuple[StaticType, ...] = memory[supertypes]
    return found


def _supertypes(declared: Type) -> Iterator[StaticType]:
    if isinstance(declared.parent, Member) and declared.node.type == "enum_constant":
        yield StaticType.of(declared.parent.owner)
    for node in declared.supertype_nodes:
        yield resolve(syntax.dotted(node), declared, in_header=True).type
    if declared.kind in ("enum", "record"):
        yield StaticType(declared.kind.title())


def superclass(declared: Type) -> StaticType | None:
    """Returns the class that a type extends, or None if it names none."""
    written = declared.superclass_node or declared.node.type == "enum_constant"
    return supertypes(declared)[0] if written and supertypes(declared) else None


@remembered
def lineage(declared: Type) -> tuple[Type, ...]:
    """The type, then its superclasses, then their interfaces, as far as the source declares them."""
    found = [declared]
    while (parent := superclass(found[-1])) and parent.declared and parent.declared not in found:
        found.append(parent.declared)
    for known in found:
        found.extend(
            parent.declared
            for parent in supertypes(known)
            if parent.declared and parent.declared not in found
        )
    return tuple(found)


@remembered
def outside_ancestors(declared: Type) -> frozenset[str]:
    """The simple names of the supertypes where its lineage leaves the source."""
    return frozenset(
        parent.name for known in lineage(declared) for parent in supertypes(known) if not parent.declared
    )
