"""Turns statements, classes and patterns into flows between cells."""

from collections.abc import Callable
from functools import partial

import attrs
from tree_sitter import Node

from traceeval_js.analysis import scopes
from traceeval_js.baseline import conditions
from traceeval_js.baseline.expressions import Expressions
from traceeval_js.baseline.heap import key_of
from traceeval_js.baseline.values import ANY, ELEMENT, Call, Cell, Native, Object, Value
from traceeval_js.parsing import names, syntax
from traceeval_js.parsing.outline import Definition
from traceeval_js.parsing.syntax import field, has_token, parts

_LEAVES = frozenset({"return_statement", "throw_statement", "break_statement", "continue_statement"})


class Statements(Expressions):
    """Analyses the statements of one function, class or module."""

    def parameters(self, function: Definition) -> None:
        for parameter, cell in zip(function.parameters, self.frame.parameters, strict=True):
            pattern = syntax.with_default(parameter)[0]
            if pattern.type == "rest_pattern":
                self.assign(parts(pattern)[0], self.heap.holding("array", cell))
            else:
                self.assign(pattern, cell)
            if syntax.is_parameter_property(parameter):
                self.heap.write(self.frame.this, scopes.name_of(pattern), cell, self.caller)

    def body(self, function: Definition) -> None:
        if function.is_async and not function.is_generator:
            self.heap.flow(self.frame.returned, self.heap.slot(self.frame.made, ELEMENT))
        if function.body.type == "statement_block":
            self.block(function.body)
        else:
            self.heap.flow(self.value(function.body), self.frame.returned)

    def block(self, node: Node) -> None:
        is_reached = True
        for statement in parts(node):
            if is_reached or statement.type in syntax.FUNCTION_DECLARATIONS:
                self.run(statement)
            is_reached &= statement.type not in _LEAVES

    def run(self, node: Node) -> None:
        handler: Callable[[Node], object] | None = getattr(self, f"_run_{node.type}", None)
        if handler is not None:
            handler(node)
        elif node.type in syntax.TYPES:
            return
        elif node.type.endswith(("_statement", "_clause", "_block")) or node.type == "switch_default":
            self.block(node)
        else:
            self.value(node)

    def assign(self, target: Node, value: Cell) -> None:
        heap, target = self.heap, syntax.unparenthesized(target)
        match target.type:
            case kind if kind in scopes.REFERENCES:
                variable = self.frame.unit.variable(target)
                heap.flow(value, variable or heap.slot(self.analysis.globals, scopes.name_of(target)))
            case "member_expression" | "subscript_expression":
                holders, keys = self.access(target)
                distinct = Cell()
                heap.each(keys, lambda key: heap.add(distinct, key_of(key)))
                heap.each(distinct, lambda key: heap.write(holders, key_of(key), value, self.caller))
            case "assignment_pattern" | "object_assignment_pattern":
                result = heap.union([value])
                heap.when_settled(partial(self._default, field(target, "right"), value, result))
                self.assign(field(target, "left"), result)
            case "array_pattern":
                items = heap.items(value, self.caller, closes=True)
                for part in parts(target):
                    self.assign(part, heap.holding("array", items) if part.type == "rest_pattern" else items)
            case "object_pattern":
                for part in parts(target):
                    key = part.child_by_field_name("key") or part.child_by_field_name("left") or part
                    picked = value if part.type == "rest_pattern" else self.pick(value, self.key(key))
                    self.assign(part.child_by_field_name("value") or part, picked)
            case "rest_pattern":
                self.assign(parts(target)[0], value)

    def _default(self, default: Node, given: Cell, result: Cell) -> None:
        """One call may leave out what another gives, so only a default that calls is ever ruled out."""
        if not given.values or default.type not in ("call_expression", "new_expression"):
            self.heap.flow(self.value(default), result)

    def _run_variable_declaration(self, node: Node) -> None:
        for declarator in parts(node):
            if (value := declarator.child_by_field_name("value")) is not None:
                self.assign(field(declarator, "name"), self.value(value))

    _run_lexical_declaration = _run_using_declaration = _run_variable_declaration

    def _run_return_statement(self, node: Node) -> None:
        for value in parts(node):
            self.heap.flow(self.value(value), self.frame.returned)

    def _run_throw_statement(self, node: Node) -> None:
        self.heap.flow(self.value(parts(node)[0]), self.analysis.thrown)

    def _run_catch_clause(self, node: Node) -> None:
        if (parameter := node.child_by_field_name("parameter")) is not None:
            self.assign(parameter, self.heap.union([self.analysis.thrown, self.heap.cell(ANY)]))
        self.block(field(node, "body"))

    def _run_if_statement(self, node: Node) -> None:
        self.heap.once(self.value(field(node, "condition")), lambda: self.run(field(node, "consequence")))
        if (alternative := node.child_by_field_name("alternative")) is not None:
            self.run(alternative)

    def _run_switch_statement(self, node: Node) -> None:
        subject = field(node, "value")
        value, falls_into = self.value(subject), Cell()
        for case in parts(field(node, "body")):
            label = case.child_by_field_name("value")
            matches = (
                conditions.may_equal(self.heap, (value, subject), (self.value(label), label))
                if label
                else None
            )
            entered = self.heap.union([falls_into, matches or self.heap.cell(ANY)])
            self.heap.once(entered, partial(self.block, case))
            falls_into = Cell() if any(part.type in _LEAVES for part in parts(case)) else entered

    def _run_for_in_statement(self, node: Node) -> None:
        source, body = self.value(field(node, "right")), field(node, "body")
        if field(node, "operator").type == "in":
            items = self.heap.keys(source, self.caller)
        else:
            closes = any(part.type in ("break_statement", "return_statement") for part in syntax.walk(body))
            items = self.heap.items(source, self.caller, is_async=has_token(node, "await"), closes=closes)
        self.assign(field(node, "left"), items)
        self.run(body)

    def _run_enum_declaration(self, node: Node) -> None:
        for member in parts(field(node, "body")):
            if member.type == "enum_assignment":
                self.value(field(member, "value"))
        self.assign(field(node, "name"), self.heap.cell(ANY))

    def _run_internal_module(self, node: Node) -> None:
        name, *inner = (part for part in syntax.walk(field(node, "name")) if part.child_count == 0)
        self.assign(name, members := self.heap.cell(Object()))
        for part in inner:
            self.heap.write(members, scopes.name_of(part), members := self.heap.cell(Object()), None)
        for body in node.children_by_field_name("body"):
            Statements(self.analysis, attrs.evolve(self.frame, namespace=members)).block(body)

    _run_module = _run_internal_module

    def _run_import_alias(self, node: Node) -> None:
        self.assign(parts(node)[0], self.value(parts(node)[1]))

    _nested_identifier = Expressions._member_expression

    def _decorated(self, value: Cell, decorators: list[Node]) -> Cell:
        """A value, and whatever its decorators may put in its place, by either convention."""
        for decorator in reversed(decorators):
            descriptor = self.heap.cell(Object(properties={"value": self.heap.union([value])}))
            call = Call(self.caller, Cell(), (value, self.heap.cell(ANY), descriptor), Cell())
            returned = self.heap.invoke(self.value(parts(decorator)[0]), call)
            described = self.heap.read(self.heap.union([descriptor, returned]), "value", self.caller)
            value = self.heap.union([returned, described])
        return value

    def _class(self, node: Node) -> Cell:
        heap, definition = self.heap, self.frame.unit.definitions[node.id]
        instance_home = Cell()
        made = self.analysis.define(definition, self.frame, instance_home)
        if (heritage := definition.heritage) is not None:
            heap.flow(self.value(heritage), made.prototypes)
            heap.flow(heap.read(made.prototypes, "prototype", self.caller), instance_home)
        prototype = next(one for one in made.properties["prototype"].values if isinstance(one, Object))
        heap.flow(instance_home, prototype.prototypes)
        static = Statements(
            self.analysis, attrs.evolve(self.frame, this=heap.cell(made), home=made.prototypes)
        )
        for member in parts(definition.body):
            holder = made if has_token(member, "static") else prototype
            if member.type in syntax.FIELDS:
                self._decorated(heap.cell(ANY), syntax.decorators_of(member))
            if member.type == "method_definition":
                method = self._decorated(
                    self.function(member, holder.prototypes), syntax.decorators_of(member)
                )
                if definition.constructor is None or member != definition.constructor.node:
                    self.define_member(holder, member, field(member, "name"), method)
            elif member.type == "class_static_block":
                static.block(field(member, "body"))
            elif holder is made and member.type in syntax.FIELDS:
                static._field(member)
        result = self._decorated(heap.cell(made), syntax.decorators_of(node))
        if (name := names.own_name(node)) is not None:
            self.assign(name, result)
        return result

    _class_declaration = _abstract_class_declaration = _class

    def fields(self, definition: Definition) -> None:
        for member in parts(definition.body):
            if member.type in syntax.FIELDS and not has_token(member, "static"):
                self._field(member)

    def _field(self, member: Node) -> None:
        if (initializer := member.child_by_field_name("value")) is not None:
            value, key = self.value(initializer), syntax.member_key(member)
            self.heap.each_object(self.frame.this, lambda one: self.define_member(one, member, key, value))

    def _source(self, statement: Node) -> Cell:
        specifier = syntax.string_value(field(statement, "source")) or ""
        return self.analysis.load(specifier, self.frame.unit.module.path)

    def _imported(self, exports: Cell, name: str) -> Cell:
        if name != "default":
            return self.heap.read(exports, name, None)
        found = Cell()

        def take_default(one: Value) -> None:
            # The default export of a CommonJS module is the whole of its exports.
            self.heap.add(found, one)
            if not isinstance(one, Native):
                self.heap.flow(self.heap.read_one(one, name, None), found)

        self.heap.each(exports, take_default)
        return found

    def _run_import_statement(self, node: Node) -> None:
        if (clause := parts(node)[0]).type == "import_require_clause":
            self.assign(parts(clause)[0], self._source(clause))
            return
        exports = self._source(node)
        for part in syntax.walk(node):
            if part.type == "import_specifier":
                name = field(part, "name")
                local = part.child_by_field_name("alias") or name
                self.assign(local, self._imported(exports, names.key_segment(name)[1:]))
            elif part.type in ("import_clause", "namespace_import") and parts(part)[0].type == "identifier":
                self.assign(
                    parts(part)[0],
                    self._imported(exports, "default") if part.type == "import_clause" else exports,
                )

    def _export(self, name: str, value: Cell) -> None:
        self.heap.write(self.frame.namespace or self.frame.unit.exports, name, value, None)

    def _run_export_statement(self, node: Node) -> None:
        source = self._source(node) if node.child_by_field_name("source") else None
        if (value := node.child_by_field_name("value")) is not None:
            self._export("default", self.value(value))
        elif (declaration := node.child_by_field_name("declaration")) is not None:
            self.run(declaration)
            for name in scopes.declared_by(declaration):
                exported = "default" if has_token(node, "default") else scopes.name_of(name)
                self._export(exported, self._identifier(name))
        elif has_token(node, "="):
            self.heap.flow(self.value(parts(node)[0]), self.frame.unit.exports)
        elif source is not None and has_token(node, "*"):
            self.heap.copy(source, self.frame.unit.exports, None)
        elif (clause := parts(node)[0]).type == "namespace_export" and source is not None:
            self._export(names.key_segment(clause.children[-1])[1:], source)
        elif clause.type == "export_clause":
            for specifier in parts(clause):
                name = field(specifier, "name")
                found = self._imported(source, names.key_segment(name)[1:]) if source else self.value(name)
                self._export(names.key_segment(specifier.child_by_field_name("alias") or name)[1:], found)
