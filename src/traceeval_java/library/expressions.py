"""The static types of expressions, and the members that they name, as far as the source tells."""

from collections.abc import Sequence

from tree_sitter import Node

from traceeval_java.library import jdk, typenames
from traceeval_java.library.catalog import remembered
from traceeval_java.library.declarations import Declaration, Member, Part, Type
from traceeval_java.library.overloads import FUNCTION, NULL, choose, may_override
from traceeval_java.library.typenames import STRING, UNKNOWN, Meaning, StaticType, lineage
from traceeval_java.library.variables import Variable, variable_at
from traceeval_java.parsing import primitives, syntax
from traceeval_java.parsing.signatures import arguments_of, dimensions

_BOOLEAN = StaticType("boolean")
_FIXED = {
    "string_literal": STRING,
    "instanceof_expression": _BOOLEAN,
    "null_literal": NULL,
    "class_literal": StaticType("Class"),
    "lambda_expression": FUNCTION,
    "method_reference": FUNCTION,
}


def methods_named(owner: Type, name: str) -> list[Member]:
    """Returns a type's methods of one name, declared or inherited, the most derived first."""
    return [method for known in lineage(owner) for method in known.callables.get(name, ())]


def field_named(owner: Type, name: str) -> Member | None:
    """Returns the member that declares a type's field of this name, which may be inherited, or None."""
    return next((known.fields[name] for known in lineage(owner) if name in known.fields), None)


@remembered
def expressions_in(scope: Declaration) -> "Expressions":
    """Returns the `Expressions` of a member or type."""
    return Expressions(scope)


class Expressions:
    """Works out the types and meanings of the expressions in one member, or in one type's header."""

    def __init__(self, scope: Declaration) -> None:
        self.scope = scope
        self.enclosing = [around for around in scope.scopes if isinstance(around, Type)]
        self._meanings: dict[int, Meaning] = {}

    def type_of(self, node: Node | None) -> StaticType:
        return UNKNOWN if node is None else self.meaning(node).type

    def meaning(self, node: Node) -> Meaning:
        if node.id not in self._meanings:
            match node.type:
                case "identifier":
                    meaning = self._name(syntax.text(node), node.start_byte)
                case "field_access":
                    meaning = self._selection(node)
                case "method_invocation":
                    meaning = self._call(node)
                case _:
                    meaning = Meaning(self._plain_type(node))
            self._meanings[node.id] = meaning
        return self._meanings[node.id]

    def overloads(self, candidates: Sequence[Member], call: Node | None) -> list[Member]:
        """Returns the candidates that a call may mean. None stands for an implicit call with no arguments."""
        arguments = arguments_of(call) if call else []
        possible = [member for member in candidates if member.takes(len(arguments))]
        if len(possible) < 2:
            return possible
        return choose(possible, [self.type_of(argument) for argument in arguments], self.scope) or possible

    def receiver(self, node: Node) -> StaticType:
        """The type of what stands before a dot or `::`."""
        if node.type.endswith("_type") or node.type.endswith("type_identifier"):
            return typenames.written_type(node, self.scope)
        if node.type == "super":
            return typenames.superclass(self.enclosing[0]) or StaticType("Object")
        return self.type_of(node)

    def _name(self, name: str, position: int) -> Meaning:
        is_pattern = False
        for around in self.scope.scopes:
            if isinstance(around, Member) and (variable := variable_at(around, name, position)):
                if not variable.is_pattern:
                    return Meaning(expressions_in(around)._variable_type(variable))
                is_pattern = True
            elif isinstance(around, Type):
                if name in around.components:
                    return Meaning(typenames.parameter_type(around.components[name], around))
                field = field_named(around, name)
                if field and (field.owner is around or "private" not in field.modifiers):
                    return Meaning(UNKNOWN if is_pattern else _field_type(field, name), (field,))
        return Meaning() if is_pattern else self._imported_name(name)

    def _imported_name(self, name: str) -> Meaning:
        file = self.scope.file
        for line in [*typenames.imports_named(name, file), *typenames.imports_named("*", file)]:
            target = typenames.imported_type(line)
            if line.is_static and target and (field := field_named(target, name)):
                return Meaning(_field_type(field, name), (line, field))
            if line.is_static and not target and not line.is_wildcard:
                return Meaning(needs=(line,))
        if found := typenames.simple_type(name, self.scope):
            return found
        if typenames.is_class_name(name):
            return typenames.outside_type(name, file)
        # Such as URI, which could be a class or a constant.
        classes = typenames.suspects(name, file, static=False) if name.isupper() else ()
        standard = tuple(line for line in classes if jdk.provides(line.imported))
        return Meaning(needs=standard + self._static_suspects(name))

    def _static_suspects(self, name: str) -> tuple[Part, ...]:
        lines = typenames.suspects(name, self.scope.file, static=True)
        may_be_inherited = name in jdk.INHERITED_BY_ALL or any(
            jdk.overridable(outside) != frozenset() or outside == "Enum"
            for around in self.enclosing
            for outside in typenames.outside_ancestors(around)
        )
        classpath = self.scope.file.catalog.classpath
        return tuple(
            line
            for line in lines
            if not may_be_inherited or jdk.provides(line.imported) or classpath.provider(line.imported)
        )

    def _variable_type(self, variable: Variable) -> StaticType:
        declaration, declarator = variable.declaration, variable.declarator
        if declaration is None:
            return UNKNOWN
        if caught := syntax.parts(syntax.child_of_type(declaration, "catch_type")):
            return typenames.written_type(caught[0], self.scope) if len(caught) == 1 else UNKNOWN
        if syntax.text(declaration.child_by_field_name("type")) == "var":
            return self.type_of(declarator.child_by_field_name("value")) if declarator else UNKNOWN
        written = typenames.parameter_type(declaration, self.scope)
        return written.array(dimensions(declarator)) if declarator else written

    def qualified_class(self, node: Node) -> list[str] | None:
        """The segments of `a.b.C`, if the expression is a class named with its package."""
        names: list[str] = []
        while node.type == "field_access":
            names.insert(0, syntax.text(node.child_by_field_name("field")))
            node = node.named_children[0]
        if node.type != "identifier" or not names or not names[-1][:1].isupper():
            return None
        first = syntax.text(node)
        if not all(name[:1].islower() for name in (first, *names[:-1])):
            return None
        if typenames.simple_type(first, self.scope) or any(
            variable_at(around, first, node.start_byte)
            if isinstance(around, Member)
            else isinstance(around, Type) and (field_named(around, first) or first in around.components)
            for around in self.scope.scopes
        ):
            return None
        return [first, *names]

    def _selection(self, node: Node) -> Meaning:
        if names := self.qualified_class(node):
            return typenames.qualified_type(names, self.scope.file)
        name = syntax.text(node.child_by_field_name("field"))
        holder = self.receiver(node.named_children[0])
        if name == "this":
            return Meaning(holder)
        if holder.dimensions:
            return Meaning(StaticType("int"))
        if holder.declared and (field := field_named(holder.declared, name)):
            return Meaning(_field_type(field, name), (field,))
        if holder.declared and (nested := typenames.member_type(holder.declared, name)):
            return Meaning(StaticType.of(nested), (nested,))
        if holder.name in primitives.UNBOXED and name in ("MIN_VALUE", "MAX_VALUE", "NaN"):
            return Meaning(StaticType(primitives.UNBOXED[holder.name]))
        return Meaning()

    def _call(self, node: Node) -> Meaning:
        name = syntax.name(node)
        before = node.child_by_field_name("object")
        holder = self.receiver(before) if before else UNKNOWN
        lines: Sequence[Part] = ()
        if before is None:
            candidates, lines = self._unqualified(name)
        else:
            candidates = (
                methods_named(holder.declared, name) if holder.declared and not holder.dimensions else []
            )
        chosen = self.overloads(candidates, node)
        if not chosen:
            result = (
                jdk.result(holder.name, name) if name != "equals" or len(arguments_of(node)) == 1 else None
            )
            named = StaticType(result.removesuffix("[]"), None, result.count("[")) if result else UNKNOWN
            return Meaning(named, tuple(lines))
        # An override's result is at least as narrow as that of the method it overrides.
        results = {
            typenames.result_type(method)
            for index, method in enumerate(chosen)
            if not any(
                method.owner in lineage(other.owner)[1:] and may_override(other, method)
                for other in chosen[:index]
            )
        }
        return Meaning(results.pop() if len(results) == 1 else UNKNOWN, (*lines, *chosen))

    def _unqualified(self, name: str) -> tuple[list[Member], Sequence[Part]]:
        for around in self.enclosing:
            found = methods_named(around, name)
            if any(method.owner is around or "private" not in method.modifiers for method in found):
                return found, ()
        file = self.scope.file
        candidates: list[Member] = []
        lines: list[Part] = []
        for line in [*typenames.imports_named(name, file), *typenames.imports_named("*", file)]:
            target = typenames.imported_type(line)
            offered = [method for method in methods_named(target, name) if method.is_static] if target else []
            if line.is_static and (offered or not line.is_wildcard):
                candidates += offered
                lines.append(line)
        return candidates, lines or self._static_suspects(name)

    def _plain_type(self, node: Node) -> StaticType:
        kind, field = node.type, node.child_by_field_name
        if kind in _FIXED:
            return _FIXED[kind]
        if kind in primitives.LITERALS:
            return StaticType(primitives.of_literal(node))
        match kind:
            case "this":
                return StaticType.of(self.enclosing[0])
            case "parenthesized_expression" | "update_expression" | "assignment_expression":
                return self.type_of(syntax.parts(node)[0])
            case "cast_expression" if len(node.children_by_field_name("type")) == 1:
                return typenames.written_type(field("type"), self.scope)
            case "object_creation_expression":
                return self.created_type(node)
            case "array_creation_expression":
                return typenames.written_type(field("type"), self.scope).array(dimensions(node))
            case "array_access":
                return self.type_of(field("array")).array(-1)
            case "ternary_expression":
                first, second = self.type_of(field("consequence")), self.type_of(field("alternative"))
                return first if first == second else UNKNOWN
            case "unary_expression":
                return _promoted(self.type_of(field("operand")))
            case "binary_expression":
                return self._binary_type(node)
        return UNKNOWN

    def created_type(self, node: Node) -> StaticType:
        """The class after `new`."""
        written = node.child_by_field_name("type")
        if written and node.children[0].type != "new":
            outer = self.type_of(node.named_children[0]).declared
            inner = outer and typenames.member_type(outer, syntax.dotted(written)[-1])
            return StaticType.of(inner) if inner else UNKNOWN
        return typenames.written_type(written, self.scope)

    def _binary_type(self, node: Node) -> StaticType:
        operator = syntax.text(node.child_by_field_name("operator"))
        if operator in primitives.TESTS:
            return _BOOLEAN
        right = self.type_of(node.child_by_field_name("right"))
        if right == STRING:  # Before the left side, which in a long concatenation is very deep.
            return STRING
        left = self.type_of(node.child_by_field_name("left"))
        if left == STRING:
            return STRING
        return _promoted(left) if operator in primitives.SHIFTS else _promoted(left, right)


def _field_type(field: Member, name: str) -> StaticType:
    declarator = field.declarators.get(name)
    return typenames.result_type(field).array(dimensions(declarator) if declarator else 0)


def _promoted(*operands: StaticType) -> StaticType:
    name = primitives.promoted(*(operand.unboxed for operand in operands))
    return StaticType(name) if name else UNKNOWN
