"""Finds what one part of a file needs from the others."""

import re

import attrs
from tree_sitter import Node

from traceeval_java.library import dispatch, jdk, typenames
from traceeval_java.library.catalog import remembered
from traceeval_java.library.declarations import Declaration, Import, Member, Part, Type
from traceeval_java.library.expressions import expressions_in, methods_named
from traceeval_java.library.typenames import Meaning, StaticType
from traceeval_java.parsing import syntax
from traceeval_java.parsing.signatures import arguments_of, delegates_to_this
from traceeval_java.parsing.stubs import delegation_in

LooseName = tuple[str, int | None]
"""A member's name and its number of arguments, if known, where the type that has it cannot be told.

That type is named somewhere in the slice, so the name is looked up in every type that is kept.
"""


@attrs.define
class Uses:
    """What one part refers to: other parts, the types that it creates, unresolved names and
    outside classes.
    """

    parts: dict[Part, None] = attrs.Factory(dict)
    created: dict[Type, None] = attrs.Factory(dict)
    loose: dict[LooseName, None] = attrs.Factory(dict)
    foreign: dict[str, None] = attrs.Factory(dict)
    """Third-party classes, and packages with `.*`."""


@remembered
def uses_of(part: Part) -> Uses:
    """Reads what an import or declaration needs.

    Local classes are left out, since they go with their member.
    """
    uses = Uses()
    if isinstance(part, Import):
        _add_import(part, uses)
    elif isinstance(part, Declaration):
        if part.parent:
            uses.parts[part.parent] = None
        _Reader(part, uses).read()
    uses.parts = {used: None for used in uses.parts if not (isinstance(used, Declaration) and used.is_local)}
    return uses


def uses_of_signature(member: Member) -> Uses:
    """What a stub for a method or constructor needs."""
    uses = Uses({member.owner: None})
    _Reader(member, uses).read_signature(member)
    return uses


def _add_import(line: Import, uses: Uses) -> None:
    if target := typenames.imported_type(line):
        uses.parts[target] = None
    elif not jdk.provides(line.imported) and not (
        line.is_wildcard and line.file.catalog.has_package(".".join(line.names))
    ):
        uses.foreign[line.imported] = None


_WITHOUT_EXPRESSIONS = frozenset(
    {"break_statement", "continue_statement", "inferred_parameters", "class_body", "string_literal"}
    | syntax.COMMENTS
)
_CLASS_NAME = re.compile(r"(?:[a-z]\w*\.)+[A-Z][\w$]*")
_NAME_FIELDS = {"field_access": "field", "element_value_pair": "key", "lambda_expression": "parameters"}


class _Reader:
    def __init__(self, scope: Declaration, uses: Uses) -> None:
        self._scope = scope
        self._uses = uses
        self._expressions = expressions_in(scope)

    def read(self) -> None:
        scope = self._scope
        if isinstance(scope, Type):
            self._read_type(scope)
        elif isinstance(scope, Member):
            self._read_member(scope)

    def read_signature(self, member: Member) -> None:
        header = [
            node for node in member.node.named_children if node != member.node.child_by_field_name("body")
        ]
        written = (node for each in header for node in syntax.walk(each))
        self._walk([node for node in written if _names_a_type(node)])
        if delegation := delegation_in(member.node):
            self._walk([delegation])
        elif member.is_constructor:
            self._construct(typenames.superclass(member.owner), None)

    def _read_type(self, declared: Type) -> None:
        if declared.name:
            self._walk([node for node in declared.node.named_children if node != declared.body])
        self._uses.parts.update(dict.fromkeys(dispatch.implied_members(declared)))
        if declared.name and not declared.constructors:
            self._construct(typenames.superclass(declared), None)
        if declared.is_local:
            self._uses.created[declared] = None
            for inner in declared.contents:
                _Reader(inner, self._uses).read()
            for method in declared.members:
                if method.is_virtual:
                    self._uses.parts.update(dict.fromkeys(dispatch.relatives(method, declared)))

    def _read_member(self, member: Member) -> None:
        self._walk([member.node])
        for local in member.local_types.values():
            _Reader(local, self._uses).read()
        owner = member.owner
        if member.is_constant:
            self._uses.created[owner] = None
            self._construct(StaticType.of(owner), member.node)
        if member.is_constructor and not any(
            n.type == "explicit_constructor_invocation" for n in member.nodes
        ):
            self._construct(typenames.superclass(owner), None)
        for block in owner.members:
            if block.is_initializer and (block.is_static or not member.is_static):
                self._uses.parts[block] = None

    def _walk(self, pending: list[Node]) -> None:
        # Inner expressions first, so that typing a long chain of calls does not recurse.
        found = []
        while pending:
            node = pending.pop()
            found.append(node)
            pending.extend(self._below(node))
        for node in reversed(found):
            self._visit(node)

    def _below(self, node: Node) -> list[Node]:
        """The children that may use something: not the identifiers that declare or select."""
        kind = node.type
        if kind in _WITHOUT_EXPRESSIONS or kind in syntax.TYPE_DECLARATIONS:
            return []
        children = node.named_children
        if not children:
            return children
        match kind:
            case "scoped_type_identifier":
                return [inner for inner in syntax.walk(node) if inner.type == "type_arguments"]
            case "field_access" if self._expressions.qualified_class(node):
                return []
            case "labeled_statement":
                return children[1:]
            case "method_reference":
                return children[:1] + [child for child in children[1:] if child.type != "identifier"]
            case "type_pattern" | "record_pattern_component":
                return children[:-1]
        name = node.child_by_field_name(_NAME_FIELDS.get(kind, "name"))
        if name is None or name.type == "formal_parameters":
            return children
        return [child for child in children if child != name]

    def _visit(self, node: Node) -> None:
        match node.type:
            case "identifier":
                self._visit_name(node)
            case "type_identifier" | "scoped_type_identifier":
                if syntax.text(node) != "var":
                    self._add(typenames.resolve(syntax.dotted(node), self._scope))
            case "annotation" | "marker_annotation":
                self._add(typenames.resolve(syntax.dotted(syntax.parts(node)[0]), self._scope))
            case "field_access":
                meaning = self._add(self._expressions.meaning(node))
                if meaning == Meaning() and self._expressions.receiver(node.named_children[0]).is_unknown:
                    self._uses.loose[syntax.text(node.child_by_field_name("field")), None] = None
            case "string_literal" if _CLASS_NAME.fullmatch(name := syntax.text(node)[1:-1]):
                # Most likely for Class.forName.
                if self._scope.file.catalog.find(names := re.split(r"[.$]", name)):
                    self._add(typenames.qualified_type(names, self._scope.file))
            case "method_invocation":
                self._visit_call(node)
            case "method_reference":
                self._visit_reference(node)
            case "object_creation_expression":
                created = self._expressions.created_type(node)
                self._create(created)
                self._construct(created, node)
            case "explicit_constructor_invocation":
                owner = self._expressions.enclosing[0]
                built = StaticType.of(owner) if delegates_to_this(node) else typenames.superclass(owner)
                self._construct(built, node)

    def _add(self, meaning: Meaning) -> Meaning:
        for part in meaning.needs:
            self._uses.parts[part] = None
        if meaning.foreign:
            self._uses.foreign[meaning.foreign] = None
        return meaning

    def _visit_name(self, node: Node) -> None:
        meaning = self._expressions.meaning(node)
        # An enum's constant in a case label is in no scope, and comes from no import.
        if not (meaning.needs and meaning.type.is_unknown and _is_foreign_label(node, meaning)):
            self._add(meaning)

    def _visit_call(self, node: Node) -> None:
        meaning = self._add(self._expressions.meaning(node))
        name, arguments = syntax.name(node), arguments_of(node)
        self._cover_imports(meaning, name)
        before = node.child_by_field_name("object")
        if before and self._expressions.receiver(before).is_unknown:
            self._uses.loose[name, len(arguments)] = None
        if name in jdk.REFLECTIVE_LOOKUPS and arguments and arguments[0].type == "string_literal":
            self._uses.loose[syntax.text(arguments[0]).strip('"'), None] = None

    def _cover_imports(self, meaning: Meaning, name: str) -> None:
        """A static import compiles only while its class has a member of that name."""
        for line in meaning.needs:
            if (
                isinstance(line, Import)
                and not line.is_wildcard
                and (target := typenames.imported_type(line))
            ):
                offered = [method for method in methods_named(target, name) if method.is_static]
                if offered and not any(method in meaning.needs for method in offered):
                    self._uses.parts[offered[0]] = None

    def _visit_reference(self, node: Node) -> None:
        holder = self._expressions.receiver(node.named_children[0])
        name = syntax.text(node.children[-1])
        if holder.is_unknown:
            self._uses.loose[name, None] = None
        elif holder.declared and not holder.dimensions:
            if name == "new":
                self._create(holder)
            named = holder.declared.constructors if name == "new" else methods_named(holder.declared, name)
            self._uses.parts.update(dict.fromkeys(named))

    def _create(self, created: StaticType) -> None:
        if created.declared:
            self._uses.parts[created.declared] = None
            self._uses.created[created.declared] = None
            self._uses.parts.update(
                {block: None for block in created.declared.members if block.is_initializer}
            )

    def _construct(self, created: StaticType | None, call: Node | None) -> None:
        if created and created.declared:
            chosen = self._expressions.overloads(created.declared.constructors, call)
            self._uses.parts.update(dict.fromkeys(chosen))


def _names_a_type(node: Node) -> bool:
    is_segment = node.parent is not None and node.parent.type == "scoped_type_identifier"
    return node.type.endswith("type_identifier") and not is_segment


def _is_foreign_label(node: Node, meaning: Meaning) -> bool:
    is_label = node.parent is not None and node.parent.type == "switch_label"
    return is_label and any(
        isinstance(line, Import) and line.is_wildcard and not jdk.provides(line.imported)
        for line in meaning.needs
    )
