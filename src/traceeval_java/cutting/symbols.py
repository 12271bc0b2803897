"""The symbols by which the parts of Java files refer to each other.

| Symbol | Stands for |
| --- | --- |
| `pkg.C` | the class's header |
| `pkg.C#name` | a field, or a method that supplies a test's parameters |
| `pkg.C#this` | what every instance of the class has: its fields and initializer blocks |
| `pkg.C#new` | its constructors |
| `.name` | any method of that name, or a field whose holder's type is not written |
| `path:Name` | the import of that name in one file |
"""

import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from traceeval_java.analysis.declarations import SourceClass, SourceMethod
from traceeval_java.analysis.model import Class
from traceeval_java.analysis.outline import Outline
from traceeval_java.analysis.scopes import File
from traceeval_java.parsing import syntax

_NAMES = frozenset({"identifier", "type_identifier"})
_DOTTED = frozenset({"field_access", "scoped_identifier", "scoped_type_identifier"})
_NAMES_A_PROVIDER = frozenset({"MethodSource", "FieldSource", "Test", "Parameters", "UseDataProvider"})


def instance_of(cls: Class) -> set[str]:
    """Returns the symbols of what an object of the class is made of, inherited fields included."""
    return {f"{each.name}#this" for each in cls.ancestors if each.is_in_program}


def providers(outline: Outline) -> frozenset[str]:
    """The symbols of the methods that annotations name as the source of a test's parameters."""
    return frozenset(
        symbol
        for scope in outline.scopes.values()
        if isinstance(scope, SourceMethod)
        for symbol in providers_of(scope)
    )


def providers_of(test: SourceMethod) -> Iterator[str]:
    """Yields the symbols that a test's annotations may mean as the source of its parameters.

    A name may belong to the test's class, to one that it extends or is in, or to one that extends it.
    """
    for annotation in syntax.annotations(test.node):
        kind = syntax.name(annotation).rpartition(".")[2]
        if kind in _NAMES_A_PROVIDER:
            names = re.findall(r'"([\w.$#]+)[("]', syntax.text(annotation))
            for name in names or ([test.method.name] if kind.endswith("Source") else []):
                holder, _, member = name.rpartition("#")
                holders = [each.name for around in _around(test.owner) for each in around.ancestors]
                yield from (
                    f"{each}#{member}" for each in ([holder.replace("$", ".")] if holder else holders)
                )


class Symbols:
    """Finds what the code of one file refers to. Where a name may mean two things, it uses both."""

    def __init__(self, file: File, outline: Outline) -> None:
        self._file, self._scopes = file, outline.scopes
        self._imported = {line.names[-1] for line in file.imports if not line.is_wildcard}
        self._meanings: dict[tuple[SourceClass, str], tuple[Class | None, frozenset[str]]] = {}

    def used_in(
        self, nodes: Iterable[Node], cls: SourceClass, without: frozenset[Node] = frozenset()
    ) -> set[str]:
        """The symbols of these nodes, which are in `cls`, but for those in the nodes `without`."""
        used: set[str] = set()
        pending = [(node, cls) for node in nodes]
        while pending:
            node, around = pending.pop()
            kind, children = node.type, node.named_children
            if without and node in without:
                continue
            if kind in _NAMES or kind in _DOTTED:
                self._name(node, around, used)
                children = [] if _is_plain_name(node) else children[:-1]
            elif kind in ("method_invocation", "method_reference"):
                member = node.child_by_field_name("name") or node.children[-1]
                children = [child for child in children if child != member]
                used |= self._created(children[0], around) if member.type == "new" else self._called(member)
            elif kind in ("object_creation_expression", "class_literal"):
                used |= self._created(node.child_by_field_name("type") or children[0], around)
            elif kind in ("class_body", "interface_body", "enum_body") and node.parent is not None:
                inner = self._scopes.get(node.parent)
                around = inner if isinstance(inner, SourceClass) else around
            elif kind in syntax.METHODS:
                children = [child for child in children if child != node.child_by_field_name("name")]
            pending += ((child, around) for child in children)
        return used

    def changed_in(self, node: Node, cls: SourceClass) -> set[str]:
        """The fields that the code assigns to, or calls a method of for its effect alone."""
        targets = []
        for each in syntax.walk(node):
            if each.type == "expression_statement":
                effect = each.named_children[0]
                target = effect.child_by_field_name("left") or effect.child_by_field_name("object")
                targets.append(target or effect if effect.type != "method_invocation" else target)
        return {symbol for symbol in self.used_in(filter(None, targets), cls) if "#" in symbol}

    def _called(self, member: Node) -> set[str]:
        name = syntax.text(member)
        return {f".{name}", f"{self._file.path}:{name}"} if name in self._imported else {f".{name}"}

    def _created(self, written: Node, cls: SourceClass) -> set[str]:
        names = syntax.dotted(written)
        made = cls.named_type(names, cls.body.start_byte).cls
        return {f"{made.name}#new", *instance_of(made)} if made and made.is_in_program else set()

    def _name(self, node: Node, cls: SourceClass, used: set[str]) -> None:
        """Follows a dotted name through packages and classes, as far as a field."""
        names = syntax.dotted(node) if _is_plain_name(node) else []
        if not names:
            used.add(f".{syntax.text(node.named_children[-1])}")
            holder = node.child_by_field_name("object")
            if holder and holder.type in ("this", "super"):
                used |= self._meaning(syntax.text(node.named_children[-1]), cls)[1]
            return
        found, symbols = self._meaning(names[0], cls)
        used |= symbols
        for count, name in enumerate(names[1:], 1):
            field = found.field(name) if found else None
            if field and field.owner.is_in_program:
                used.add(f"{field.owner.name}#{name}")
            elif found is None:
                used.add(f".{name}")
            found = (
                found.member_class(name)
                if found
                else self._file.universe.top_level.get(".".join(names[: count + 1]))
            )
            if found and found.is_in_program:
                used.add(found.name)

    def _meaning(self, name: str, cls: SourceClass) -> tuple[Class | None, frozenset[str]]:
        """The class that a simple name may be, and its symbols as a class, a field or an import."""
        if (cls, name) not in self._meanings:
            type_ = cls.simple_type(name, cls.body.start_byte)
            found = type_.cls if type_ and not type_.variable else None
            fields = (each.field(name) for each in (*_around(cls), *self._file.static_imports(name)))
            field = next(filter(None, fields), None)
            symbols = {found.name} if found and found.is_in_program else set()
            symbols |= {f"{field.owner.name}#{name}"} if field and field.owner.is_in_program else set()
            symbols |= {f"{self._file.path}:{name}"} if name in self._imported else set()
            self._meanings[cls, name] = found, frozenset(symbols)
        return self._meanings[cls, name]


def _is_plain_name(node: Node) -> bool:
    """Whether it is identifiers and dots alone."""
    while node.type in _DOTTED and len(node.named_children) == 2 and node.named_children[1].type in _NAMES:
        node = node.named_children[0]
    return node.type in _NAMES


def _around(cls: SourceClass) -> Iterator[SourceClass]:
    scope = cls.parent
    yield cls
    while scope is not None:
        if isinstance(scope, SourceClass):
            yield scope
        scope = scope.parent
