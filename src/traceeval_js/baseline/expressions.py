"""Turns expressions into flows between cells. Each `_kind` method handles the syntax node of that kind."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import attrs
from tree_sitter import Node

from traceeval_js.analysis import scopes
from traceeval_js.baseline import conditions
from traceeval_js.baseline.heap import key_of
from traceeval_js.baseline.unit import Frame
from traceeval_js.baseline.values import (
    ANY,
    ELEMENT,
    NUMBER,
    STRING,
    TRUE,
    Call,
    Cell,
    Native,
    Object,
    Opaque,
    Value,
)
from traceeval_js.parsing import names, syntax
from traceeval_js.parsing.syntax import field, parts
from traceeval_js.parsing.testcalls import role_of

if TYPE_CHECKING:
    from traceeval_js.baseline.analysis import Analysis

_CONSTANTS: dict[str, tuple[Value, ...]] = {
    "number": (NUMBER,),
    "true": (TRUE,),
    "meta_property": (ANY,),
    **dict.fromkeys(("false", "null", "undefined"), ()),
}
_BUILT_INS = frozenset({"Array", "Date", "Function", "Math", "Number", "Object", "Reflect", "String"})
_EQUALITY = frozenset({"===", "=="})
_COMPARES_ONLY = frozenset({"!==", "!="})


class Expressions:
    """Evaluates the expressions of one function, class or module to cells of possible values."""

    def __init__(self, analysis: "Analysis", frame: Frame) -> None:
        self.analysis, self.frame = analysis, frame
        self.heap, self.caller = analysis.heap, frame.caller

    def value(self, node: Node) -> Cell:
        node = syntax.unparenthesized(node)
        if node.type in _CONSTANTS:
            return self.heap.cell(*_CONSTANTS[node.type])
        if node.type in syntax.FUNCTIONS:
            return self.function(node)
        handler: Callable[[Node], Cell] | None = getattr(self, f"_{node.type}", None)
        return handler(node) if handler else self.heap.cell(ANY)

    def assign(self, target: Node, value: Cell) -> None:
        raise NotImplementedError

    def function(self, node: Node, home: Cell | None = None) -> Cell:
        definition = self.frame.unit.definitions.get(node.id)
        # A stub has no definition, and calling it adds no edge.
        made = self.heap.cell(
            self.analysis.define(definition, self.frame, home) if definition else Object("function")
        )
        if (name := names.own_name(node)) is not None:
            self.assign(name, made)
        return made

    def value_if(self, condition: Cell, node: Node) -> Cell:
        """Evaluates an expression only once a condition can be truthy, since it does not run otherwise."""
        result = Cell()
        self.heap.once(condition, lambda: self.heap.flow(self.value(node), result))
        return result

    def key(self, node: Node) -> Cell:
        """Evaluates the key of a member that is defined or destructured."""
        if node.type == "computed_property_name":
            return self.value(parts(node)[0])
        return self.heap.cell(names.key_segment(node)[1:])

    def pick(self, holders: Cell, keys: Cell) -> Cell:
        found = Cell()
        self.each_member(holders, keys, lambda _, member: self.heap.flow(member, found))
        return found

    def each_member(self, holders: Cell, keys: Cell, action: Callable[[Value, Cell], object]) -> None:
        def visit(holder: Value) -> None:
            self.heap.keys_meant(
                holder, keys, lambda key: action(holder, self.heap.read_one(holder, key, self.caller))
            )

        self.heap.each(holders, visit)

    def access(self, node: Node) -> tuple[Cell, Cell]:
        """The objects and keys of `a.b` or `a[b]`."""
        keys = (
            self.key(field(node, "property"))
            if node.type == "member_expression"
            else self.value(field(node, "index"))
        )
        return self.value(field(node, "object")), keys

    def define_member(self, holder: Object, member: Node, key: Node, value: Cell) -> None:
        accessor = next((f"{word} " for word in ("get", "set") if syntax.has_token(member, word)), "")
        self.heap.each(self.key(key), lambda one: self.heap.define(holder, accessor + key_of(one), value))

    def _identifier(self, node: Node) -> Cell:
        if (variable := self.frame.unit.variable(node)) is not None:
            return variable
        match name := scopes.name_of(node):
            case "module":
                return self.heap.cell(self.frame.unit.module_object)
            case "exports":
                return self.frame.unit.exports
            case "arguments":
                return self.heap.cell(self.frame.arguments)
            case "globalThis" | "global":
                return self.heap.cell(self.analysis.globals, Native(name))
            case "window" | "document" | "define" | "self":
                return Cell()
        return self.heap.union([self.heap.cell(Native(name)), self.heap.slot(self.analysis.globals, name)])

    _shorthand_property_identifier = _identifier

    def _this(self, _: Node) -> Cell:
        return self.frame.this

    def _super(self, _: Node) -> Cell:
        return self.frame.home

    def _string(self, node: Node) -> Cell:
        return self.heap.cell(syntax.string_value(node) or "")

    def _regex(self, _: Node) -> Cell:
        return self.heap.cell(Object("native"))

    def _template_string(self, node: Node) -> Cell:
        if syntax.string_value(node) is not None:
            return self._string(node)
        for value in self._substitutions(node):
            self.heap.convert(value, self.caller, "toString")
        return self.heap.cell(Opaque("string", syntax.text(node)[1:].partition("${")[0]))

    def _substitutions(self, template: Node) -> list[Cell]:
        return [
            self.value(parts(part)[0]) for part in parts(template) if part.type == "template_substitution"
        ]

    def _sequence_expression(self, node: Node) -> Cell:
        values = [self.value(part) for part in parts(node)]
        return values[-1]

    def _jsx_element(self, node: Node) -> Cell:
        """An element calls nothing, but the expressions in it are evaluated."""
        for part in parts(node):
            self.value(part)
        return self.heap.cell(ANY)

    _jsx_self_closing_element = _jsx_opening_element = _jsx_attribute = _jsx_expression = _jsx_element

    def _array(self, node: Node) -> Cell:
        return self.heap.holding("array", *map(self.value, parts(node)))

    def _spread_element(self, node: Node) -> Cell:
        return self.heap.items(self.value(parts(node)[0]), self.caller)

    def _object(self, node: Node) -> Cell:
        made = Object()
        for member in parts(node):
            if member.type == "pair":
                self.define_member(made, member, field(member, "key"), self.value(field(member, "value")))
            elif member.type == "method_definition":
                self.define_member(
                    made, member, field(member, "name"), self.function(member, made.prototypes)
                )
            elif member.type == "spread_element":
                self.heap.copy(self.value(parts(member)[0]), self.heap.cell(made), self.caller)
            else:
                self.define_member(made, member, member, self.value(member))
        self.heap.flow(self.heap.slot(made, "__proto__"), made.prototypes)
        return self.heap.cell(made)

    def _member_expression(self, node: Node) -> Cell:
        return self.heap.read(
            self.value(field(node, "object")), scopes.name_of(field(node, "property")), self.caller
        )

    def _subscript_expression(self, node: Node) -> Cell:
        holders, keys = self.access(node)
        # Whatever is picked from a value that is not known is not known either.
        objects, unknown = Cell(), Cell()
        self.heap.each_object(holders, partial(self.heap.add, objects))
        self.heap.once(holders, lambda: self.heap.add(unknown, ANY), lambda one: not isinstance(one, Object))
        return self.heap.union([self.pick(objects, keys), unknown])

    def _assignment_expression(self, node: Node) -> Cell:
        left, right = field(node, "left"), field(node, "right")
        if (
            left.type == right.type == "subscript_expression"
            and field(left, "index").text == field(right, "index").text
        ):
            # `a[k] = b[k]` copies key by key; taken apart, it would put every value under every key.
            self.heap.copy(self.value(field(right, "object")), self.value(field(left, "object")), self.caller)
            return self.value(right)
        self.assign(left, value := self.value(right))
        return value

    def _augmented_assignment_expression(self, node: Node) -> Cell:
        self.assign(field(node, "left"), value := self._binary_expression(node))
        return value

    def _update_expression(self, node: Node) -> Cell:
        self.value(field(node, "argument"))
        self.assign(field(node, "argument"), value := self.heap.cell(NUMBER))
        return value

    def _unary_expression(self, node: Node) -> Cell:
        operator, argument = field(node, "operator").type, field(node, "argument")
        if operator == "delete" and argument.type in ("member_expression", "subscript_expression"):
            self.heap.traps(self.access(argument)[0], "deleteProperty", self.caller)
            return self.heap.cell(TRUE)
        operand = self.value(argument)
        if operator == "typeof":
            return conditions.type_names(self.heap, operand)
        if operator in "+-~":
            self.heap.convert(operand, self.caller, "valueOf", "toString")
        return Cell() if operator == "void" else self.heap.cell(TRUE if operator == "!" else NUMBER)

    def _binary_expression(self, node: Node) -> Cell:
        heap, operator = self.heap, field(node, "operator").type
        if node.type == "augmented_assignment_expression":
            operator = operator[:-1]
        left = self.value(field(node, "left"))
        if operator == "&&":
            return self.value_if(left, field(node, "right"))
        if operator in ("||", "??") and self._is_built_in(field(node, "left")):
            return left
        right = self.value(field(node, "right"))
        if operator in ("||", "??"):
            return heap.union([left, right])
        if operator in _EQUALITY:
            return conditions.may_equal(heap, (left, field(node, "left")), (right, field(node, "right")))
        if operator == "instanceof":
            heap.send(right, "Symbol.hasInstance", self.caller, left)
            return conditions.may_be_instance(heap, left)
        if operator == "in":
            heap.traps(right, "has", self.caller)
        elif operator not in _COMPARES_ONLY:
            heap.convert(heap.union([left, right]), self.caller, "valueOf", "toString")
        if operator == "+":
            start = syntax.string_value(field(node, "left"))
            return heap.cell(Opaque("string", start)) if start else heap.cell(NUMBER, STRING)
        return heap.cell(NUMBER)

    def _is_built_in(self, node: Node) -> bool:
        """Such as `Array.isArray`, whose stand-in for old runtimes is never used."""
        while node.type == "member_expression":
            node = field(node, "object")
        return syntax.text(node) in _BUILT_INS and self.frame.unit.variable(node) is None

    def _ternary_expression(self, node: Node) -> Cell:
        chosen = self.value_if(self.value(field(node, "condition")), field(node, "consequence"))
        return self.heap.union([chosen, self.value(field(node, "alternative"))])

    def _await_expression(self, node: Node) -> Cell:
        return self.heap.awaited(self.value(parts(node)[0]))

    def _yield_expression(self, node: Node) -> Cell:
        value = self.heap.union(map(self.value, parts(node)))
        if syntax.has_token(node, "*"):
            value = self.heap.items(value, self.caller, is_async=True)
        self.heap.flow(value, self.heap.slot(self.frame.made, ELEMENT))
        return self.heap.union([self.heap.slot(self.frame.made, "<sent>"), self.heap.cell(ANY)])

    def _arguments_of(self, node: Node) -> Call:
        given = node.child_by_field_name("arguments")
        if given is not None and given.type == "template_string":
            return Call(self.caller, Cell(), (self.heap.cell(ANY), *self._substitutions(given)), Cell())
        nodes = parts(given) if given else []
        values = [self.value(part) for part in nodes]
        fixed = next((at for at, part in enumerate(nodes) if part.type == "spread_element"), len(nodes))
        spread = self.heap.union(values[fixed:]) if values[fixed:] else None
        return Call(self.caller, Cell(), tuple(values[:fixed]), Cell(), spread, role=role_of(node))

    def _new_expression(self, node: Node) -> Cell:
        call = attrs.evolve(self._arguments_of(node), is_new=True)
        return self.heap.invoke(self.value(field(node, "constructor")), call)

    def _call_expression(self, node: Node) -> Cell:
        heap, callee, call = (
            self.heap,
            syntax.unparenthesized(field(node, "function")),
            self._arguments_of(node),
        )
        if callee.type == "import" or callee.text == b"require":
            importer = self.frame.unit.module.path
            heap.each(call.argument(0), lambda one: heap.flow(self.analysis.load(one, importer), call.result))
            return heap.holding("promise", call.result) if callee.type == "import" else call.result
        if callee.type == "super":
            bases = heap.read(self.frame.home, "constructor", self.caller)
            return heap.invoke(bases, attrs.evolve(call, this=self.frame.this))
        if callee.type not in ("member_expression", "subscript_expression"):
            return heap.invoke(self.value(callee), call)
        is_super = field(callee, "object").type == "super"

        receivers_of: dict[Value, Cell] = {}

        def call_on(holder: Value, method: Value) -> None:
            # One call for each method, so that what a built-in makes is made once at this place.
            if method not in receivers_of:
                receivers_of[method] = self.frame.this if is_super else Cell()
                heap.invoke(heap.cell(method), attrs.evolve(call, this=receivers_of[method]))
            if not is_super:
                heap.add(receivers_of[method], holder)

        holders, keys = self.access(callee)
        receivers = Cell()
        heap.each(holders, lambda holder: heap.add(receivers, STRING if isinstance(holder, str) else holder))
        self.each_member(
            receivers, keys, lambda holder, methods: heap.each(methods, partial(call_on, holder))
        )
        return call.result
