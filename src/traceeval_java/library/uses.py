"""Finds what one part of a file needs from the others."""

import re
from collections.abc import Iterable, Sequence

import attrs
from tree_sitter import Node

from traceeval_java.analysis import jdk_api
from traceeval_java.analysis.declarations import SourceClass
from traceeval_java.analysis.model import Class, Type
from traceeval_java.analysis.scopes import Scope
from traceeval_java.library import dispatch, imports
from traceeval_java.library.declarations import (
    Declaration,
    Import,
    Member,
    Part,
    TypeDeclaration,
    declaration_of,
    member_of,
    remembered,
)
from traceeval_java.parsing import syntax
from traceeval_java.parsing.signatures import arguments_of
from traceeval_java.parsing.stubs import delegation_in

LooseName = tuple[str, int | None]
"""A member's name and its number of arguments, if known, where the type that has it cannot be told.

That type is named somewhere in the program, so the name is looked up in every type that is kept.
"""

_WITHOUT_USES = frozenset(
    {"break_statement", "continue_statement", "inferred_parameters", "class_body", "string_literal"}
    | syntax.COMMENTS
    | syntax.TYPE_DECLARATIONS
)
_CLASS_NAME = re.compile(r"(?:[a-z]\w*\.)+[A-Z][\w$]*")
_NAME_FIELDS = {"field_access": "field", "element_value_pair": "key", "lambda_expression": "parameters"}
_REFLECTIVE_LOOKUPS = frozenset({"getMethod", "getDeclaredMethod", "getField", "getDeclaredField"})


@attrs.define
class Uses:
    """What one part refers to: other parts, the types that it creates, unresolved names and
    outside classes.
    """

    parts: dict[Part, None] = attrs.Factory(dict)
    created: dict[TypeDeclaration, None] = attrs.Factory(dict)
    loose: dict[LooseName, None] = attrs.Factory(dict)
    foreign: dict[str, None] = attrs.Factory(dict)
    """Third-party classes, and packages with `.*`."""

    def add(self, parts: Iterable[Part | None]) -> None:
        self.parts.update({part: None for part in parts if part})


@remembered
def uses_of(part: Part) -> Uses:
    """Reads what an import or declaration needs.

    Local classes are left out, since they go with their member.
    """
    uses = Uses()
    if isinstance(part, Import):
        uses.add([declaration_of(part.target)])
        if imports.is_third_party(part):
            uses.foreign[part.imported] = None
    elif isinstance(part, Declaration):
        uses.add([part.parent])
        _Reader(part, uses).read()
    # A static import compiles only while its class has a member of that name.
    for line in [used for used in uses.parts if isinstance(used, Import)]:
        if uses.parts.keys().isdisjoint(named := imports.members_named_by(line)):
            uses.add(named[:1])
    uses.parts = {used: None for used in uses.parts if not (isinstance(used, Declaration) and used.is_local)}
    return uses


def uses_of_signature(member: Member) -> Uses:
    """What a stub for a method or constructor needs."""
    uses = Uses({member.owner: None})
    _Reader(member, uses).read_signature(member)
    return uses


class _Reader:
    def __init__(self, declaration: Declaration, uses: Uses) -> None:
        self._declaration, self._uses = declaration, uses
        self._file = declaration.file
        self._meanings = declaration.file.meanings
        self._classes = [around.cls for around in declaration.enclosing]

    def read(self) -> None:
        if isinstance(self._declaration, TypeDeclaration):
            self._read_type(self._declaration)
        elif isinstance(self._declaration, Member):
            self._read_member(self._declaration)

    def read_signature(self, member: Member) -> None:
        body = member.node.child_by_field_name("body")
        written = (node for each in member.node.named_children if each != body for node in syntax.walk(each))
        self._walk(filter(_names_a_type, written))
        if delegation := delegation_in(member.node):
            self._walk([delegation])
        elif member.is_constructor:
            self._construct_superclass(member.owner)

    def _read_type(self, declared: TypeDeclaration) -> None:
        if declared.name:
            self._walk(node for node in declared.node.named_children if node != declared.cls.body)
        self._uses.add(dispatch.implied_members(declared))
        if declared.name and not declared.constructors:
            self._construct_superclass(declared)
        if declared.is_local:
            self._uses.created[declared] = None
            for inner in declared.contents:
                _Reader(inner, self._uses).read()
            for method in declared.members:
                self._uses.add(dispatch.relatives(method, declared) if method.is_virtual else ())

    def _read_member(self, member: Member) -> None:
        self._walk([member.node])
        for local in member.local_types:
            _Reader(local, self._uses).read()
        owner = member.owner
        if member.is_constant:
            self._uses.created[owner] = None
            self._add_callees(member.node)
        if member.is_constructor and not delegation_in(member.node):
            self._construct_superclass(owner)
        self._uses.add(
            block
            for block in owner.members
            if block.is_initializer and (block.is_static or not member.is_static)
        )

    def _walk(self, nodes: Iterable[Node]) -> None:
        pending = [(node, self._declaration.scope) for node in nodes][::-1]
        while pending:
            node, scope = pending.pop()
            if node.type == "lambda_expression":
                scope = self._file.definitions.scopes[node]
            self._visit(node, scope)
            pending += ((child, scope) for child in reversed(self._below(node)))

    def _below(self, node: Node) -> list[Node]:
        """The children that may use something: not the identifiers that declare or select."""
        kind = node.type
        if kind in _WITHOUT_USES or not (children := node.named_children):
            return []
        match kind:
            case "scoped_type_identifier":
                return [inner for inner in syntax.walk(node) if inner.type == "type_arguments"]
            case "field_access" if self._meanings.qualified_class(node):
                return []
            case "labeled_statement":
                return children[1:]
            case "method_reference":
                return children[:1] + [child for child in children[1:] if child.type != "identifier"]
            case "type_pattern" | "record_pattern_component":
                return children[:-1]
            case "object_creation_expression" if node.children[0].type != "new":
                return [child for child in children if child.type != "type_identifier"]
        name = node.child_by_field_name(_NAME_FIELDS.get(kind, "name"))
        if name is None or name.type == "formal_parameters":
            return children
        return [child for child in children if child != name]

    def _visit(self, node: Node, scope: Scope) -> None:
        match node.type:
            case "identifier":
                self._visit_name(node, scope)
            case "type_identifier" | "scoped_type_identifier" if syntax.text(node) != "var":
                self._add_type(syntax.dotted(node), node, scope)
            case "annotation" | "marker_annotation":
                self._add_type(syntax.dotted(syntax.parts(node)[0]), node, scope)
            case "field_access":
                self._visit_selection(node, scope)
            case "string_literal" if _CLASS_NAME.fullmatch(name := syntax.text(node)[1:-1]):
                # Most likely for Class.forName.
                if self._file.universe.declares(names := re.split(r"[.$]", name)):
                    self._add_type(names, node, scope)
            case "method_invocation":
                self._visit_call(node)
            case "method_reference":
                self._visit_reference(node, scope)
            case "object_creation_expression":
                created = self._meanings.type_of(node).cls
                is_anonymous = isinstance(created, SourceClass) and created.is_anonymous
                self._create(created.bases[-1].cls if created and is_anonymous else created)
                self._add_callees(node)
            case "explicit_constructor_invocation":
                self._add_callees(node)

    def _add_type(self, names: Sequence[str], node: Node, scope: Scope) -> None:
        first = scope.simple_type(names[0], node.start_byte)
        if first is None and len(names) > 1 and not names[0][0].isupper():
            if not self._file.universe.declares(names) and not jdk_api.provides(".".join(names)):
                self._uses.foreign[".".join(names)] = None
        elif first == self._file.simple_type(names[0]):
            self._uses.add(imports.for_type(names[0], self._file))
        prefixes = (scope.named_type(names[: last + 1], node.start_byte) for last in range(len(names)))
        self._uses.add(declaration_of(found.cls) for found in prefixes if not found.variable)

    def _visit_name(self, node: Node, scope: Scope) -> None:
        name, meanings = syntax.text(node), self._meanings
        if field := meanings.fields.get(node):
            self._uses.add([member_of(field)])
            if not any(cls.field(name) for cls in self._classes):
                self._uses.add(imports.for_member(name, self._file))
        elif node in meanings.types and node not in meanings.type_names:
            return  # A variable.
        elif node.parent and node.parent.type == "switch_label":
            self._uses.loose[name, None] = None
            self._uses.add(self._file.imports_named(name))
        elif scope.simple_type(name, node.start_byte) or imports.is_class_name(name):
            self._add_type([name], node, scope)
        else:
            self._add_unknown_member(name)

    def _add_unknown_member(self, name: str) -> None:
        may_be_inherited = any(cls.has_unknown_ancestor for cls in self._classes)
        self._uses.add(imports.for_unknown_member(name, self._file, may_be_inherited=may_be_inherited))

    def _visit_selection(self, node: Node, scope: Scope) -> None:
        selected = node.child_by_field_name("field") or node
        if names := self._meanings.qualified_class(node):
            self._add_type(names, node, scope)
        elif field := self._meanings.fields.get(selected):
            self._uses.add([member_of(field)])
        elif node in self._meanings.type_names:
            self._uses.add([declaration_of(self._meanings.type_of(node).cls)])
        elif self._may_be_any(node.named_children[0]):
            self._uses.loose[syntax.text(selected), None] = None

    def _visit_call(self, node: Node) -> None:
        name, arguments, before = syntax.name(node), arguments_of(node), node.child_by_field_name("object")
        is_found = self._add_callees(node)
        if before is None and not any(cls.methods_named(name) for cls in self._classes):
            self._uses.add(imports.for_member(name, self._file))
            if not is_found:
                self._add_unknown_member(name)
        elif not is_found and (before is None or self._may_be_any(before)):
            self._uses.loose[name, len(arguments)] = None
        if name in _REFLECTIVE_LOOKUPS and arguments and arguments[0].type == "string_literal":
            self._uses.loose[syntax.text(arguments[0]).strip('"'), None] = None

    def _visit_reference(self, node: Node, scope: Scope) -> None:
        before, name = node.named_children[0], syntax.text(node.children[-1])
        holder = scope.resolve(before) if name == "new" else self._meanings.type_of(before)
        declared = None if holder.dimensions else declaration_of(holder.cls)
        if declared and name == "new":
            self._create(declared.cls)
            self._uses.add(declared.constructors)
        elif declared:
            self._uses.add(declared.methods_named(name))
        elif name != "new" and _is_vague(holder) and before not in self._meanings.type_names:
            self._uses.loose[name, None] = None

    def _may_be_any(self, holder: Node) -> bool:
        """Whether a member that was not found in an expression's type may yet be one of the source's."""
        found = self._meanings.type_of(holder)
        is_misjudged = found.cls is not None and not found.cls.has_unknown_ancestor and not found.dimensions
        return holder not in self._meanings.type_names and (_is_vague(found) or is_misjudged)

    def _add_callees(self, call: Node) -> bool:
        """Adds what a call may mean, and says whether anything fits it."""
        overloads = self._meanings.overloads.get(call)
        meant = overloads.meant() if overloads else []
        self._uses.add(map(member_of, meant))
        return bool(meant)

    def _create(self, cls: Class | None) -> None:
        if declared := declaration_of(cls):
            self._uses.created[declared] = None
            self._uses.add([declared, *(block for block in declared.members if block.is_initializer)])

    def _construct_superclass(self, declared: TypeDeclaration) -> None:
        if superclass := declaration_of(declared.cls.bases[0].cls):
            possible = [member for member in superclass.constructors if member.takes(0)]
            self._uses.add([member for member in possible if not member.parameters] or possible)


def _is_vague(found: Type) -> bool:
    return found.is_unknown or bool(found.variable)


def _names_a_type(node: Node) -> bool:
    is_segment = node.parent is not None and node.parent.type == "scoped_type_identifier"
    return node.type.endswith("type_identifier") and not is_segment
