"""Reads calls, instantiations, lambdas and method references."""

from collections.abc import Sequence

from tree_sitter import Node

from traceeval_java.analysis.declarations import Lambda, SourceClass
from traceeval_java.analysis.facts import Body, Call, Cell, Flow, Function, Initialize, RunInitializers, Value
from traceeval_java.analysis.jdk_api import jdk_type
from traceeval_java.analysis.model import OBJECT, UNKNOWN, Class, Method, Type
from traceeval_java.analysis.overloads import (
    Argument,
    FunctionShape,
    Overloads,
    choose,
    parameters_for,
    unify,
)
from traceeval_java.analysis.place import NOTHING, Place, reads
from traceeval_java.analysis.scopes import raw
from traceeval_java.parsing import syntax
from traceeval_java.parsing.signatures import CONSTRUCTOR, arguments_of, parameter_name, parameters_of

_FUNCTIONS = frozenset({"lambda_expression", "method_reference"})
_MAY_BE_VOID = frozenset(
    {"method_invocation", "object_creation_expression", "assignment_expression", "update_expression"}
)


def call_named(name: str, receiver: Value, at: Place) -> Value:
    """Reads a call without arguments that the language makes implicitly, and returns its value."""
    return call(name, _members(receiver.type, name), receiver, [], at)[0]


def call(
    name: str,
    candidates: Sequence[Method],
    receiver: Value,
    written: Sequence[Node | Value],
    at: Place,
    expected: Type = UNKNOWN,
    *,
    is_virtual: bool = True,
    node: Node | None = None,
) -> tuple[Value, Method | None]:
    """Reads a call: chooses among the overloads, infers type variables and notes the call as a fact.

    Returns the call's value and the chosen method, which is None if no candidate fits.
    """
    possible = [method for method in candidates if method.takes(len(written))]
    read = [
        _plain_argument(each, _expected_at(position, possible, receiver), at)
        for position, each in enumerate(written)
    ]
    shapes = [each.type if isinstance(each, Value) else _shape(each) for each in read]
    if node:
        at.reading.overloads[node] = Overloads(possible, shapes)
    method = choose(possible, shapes)
    if method is None:
        fact = Call(
            name, None, receiver, tuple(at.read(each) if isinstance(each, Node) else each for each in read)
        )
        at.note(fact)
        return Value(UNKNOWN, (fact.result,)), None

    result = method.owner.type if name == CONSTRUCTOR else method.result
    bindings = receiver.type.bindings_for(method.owner) | dict.fromkeys(method.variables, UNKNOWN)
    parameters = parameters_for(method, shapes)
    for parameter, shape in zip(parameters, shapes, strict=True):
        if isinstance(shape, Type):
            unify(parameter, shape, bindings)
    unify(result, expected, bindings)
    arguments = tuple(
        each if isinstance(each, Value) else _function_argument(each, parameter, bindings, at)
        for each, parameter in zip(read, parameters, strict=True)
    )
    if "static" in method.flags and method.owner.is_in_program:
        at.note(Initialize(method.owner))
    is_virtual = is_virtual and name != CONSTRUCTOR and method.flags.isdisjoint(("static", "private"))
    fact = Call(name, method, receiver, arguments, tuple(parameters), is_virtual)
    at.note(fact)
    return Value(result.substitute(bindings), (fact.result,)), method


def _members(type_: Type, name: str) -> list[Method]:
    cls = jdk_type(OBJECT).cls if type_.dimensions and name != CONSTRUCTOR else type_.cls
    return cls.methods_named(name) if cls else []


def _expected_at(position: int, possible: Sequence[Method], receiver: Value) -> Type:
    if len(possible) != 1 or position >= len(possible[0].parameters):
        return UNKNOWN
    method = possible[0]
    bindings = receiver.type.bindings_for(method.owner) | dict.fromkeys(method.variables, UNKNOWN)
    return method.parameters[position].substitute(bindings)


def _plain_argument(written: Node | Value, expected: Type, at: Place) -> Node | Value:
    """A lambda or method reference is left for later, when its target is known."""
    return (
        at.read(written, expected)
        if isinstance(written, Node) and written.type not in _FUNCTIONS
        else written
    )


def _shape(function: Node) -> Argument:
    body = function.child_by_field_name("body")
    if body is None:
        return FunctionShape()
    has_result = None if body.type in _MAY_BE_VOID else True
    if body.type == "block":
        last = syntax.parts(body)[-1:]
        if not last or last[0].type in ("expression_statement", "return_statement"):
            has_result = bool(last) and last[0].type == "return_statement" and bool(syntax.parts(last[0]))
        else:
            has_result = None
    return FunctionShape(len(parameters_of(function)), has_result)


def _function_argument(function: Node, parameter: Type, bindings: dict[str, Type], at: Place) -> Value:
    value, returned = _function(function, at, parameter.substitute(bindings))
    if parameter.cls and (method := parameter.cls.functional_method):
        unify(method.result.substitute(parameter.bindings_for(method.owner)), returned, bindings)
    return value


@reads("method_invocation")
def _invocation(node: Node, at: Place, expected: Type) -> Value:
    name, before = syntax.name(node), node.child_by_field_name("object")
    is_super = syntax.child_of_type(node, "super") is not None
    if before is None:
        receiver, candidates = _unqualified(name, at)
    else:
        receiver = at.read(before)
        if is_super and before.type != "super":
            # Either an interface of this class, or a class around it.
            outer = next((place.cls for place, _ in at.enclosing() if place.cls is receiver.type.cls), None)
            receiver = (
                Value(outer.bases[0], (at.reading.instances,)) if outer else at.this.typed(receiver.type)
            )
        candidates = _members(receiver.type, name)
    value, method = call(
        name, candidates, receiver, arguments_of(node), at, expected, is_virtual=not is_super, node=node
    )
    _note_if_foreign(node.child_by_field_name("name") or node, method, receiver, at)
    return receiver if receiver.type.dimensions and name == "clone" else value


def _note_if_foreign(name: Node, method: Method | None, receiver: Value, at: Place) -> None:
    if not method.owner.is_in_program if method else receiver.type is not UNKNOWN or receiver.is_type_name:
        at.reading.foreign.add(name)


def _unqualified(name: str, at: Place) -> tuple[Value, list[Method]]:
    for place, this in at.enclosing():
        if found := place.cls.methods_named(name):
            return this, found
    holders = at.scope.file.static_imports(name)
    imported = [
        method for holder in holders for method in holder.methods_named(name) if "static" in method.flags
    ]
    return Value(is_type_name=True), imported


@reads("object_creation_expression")
def _creation(node: Node, at: Place, expected: Type) -> Value:
    written = node.child_by_field_name("type")
    type_ = at.scope.resolve(written)
    if written and node.children[0].type != "new":
        outer = at.read(node.children[0]).type.cls
        if inner := outer and outer.member_class(syntax.dotted(written)[-1]):
            type_ = raw(inner)
    return create(type_, node, arguments_of(node), at, expected)


def create(
    type_: Type, node: Node | None, arguments: Sequence[Node | Value], at: Place, expected: Type
) -> Value:
    """Reads the creation of an object. `node` may hold the body of an anonymous subclass."""
    anonymous = at.reading.outline.scopes.get(node) if node else None
    cls: Class | None = anonymous if isinstance(anonymous, SourceClass) else type_.cls
    constructors = _members(type_, CONSTRUCTOR)
    if cls is None or not cls.is_in_program:
        made, _ = call(CONSTRUCTOR, constructors, Value(type_), arguments, at, expected)
        return made if made.type.cls else made.typed(type_)
    instance = Value.of(cls)
    at.note(Initialize(cls))
    at.note(Flow(instance, at.reading.instances))
    made, _ = call(CONSTRUCTOR, constructors, instance.typed(type_), arguments, at, expected, node=node)
    if node is None or not isinstance(anonymous, SourceClass):
        return instance.typed(made.type if made.type.cls else type_)
    at.note(RunInitializers(cls, instance))
    at.read(syntax.child_of_type(node, "class_body"))
    return instance


@reads(*_FUNCTIONS)
def _function_value(node: Node, at: Place, expected: Type) -> Value:
    return _function(node, at, expected)[0]


def _function(node: Node, at: Place, target: Type) -> tuple[Value, Type]:
    """Reads a lambda or method reference, and returns its value and the type that it returns."""
    method = target.cls.functional_method if target.cls else None
    bindings = target.bindings_for(method.owner) if method else {}
    types = [parameter.substitute(bindings) for parameter in method.parameters] if method else []
    scope = at.reading.outline.scopes.get(node)
    body = Body(scope.name if isinstance(scope, Lambda) else None)
    inside = at.function(scope or at.scope, body, method.result.substitute(bindings) if method else UNKNOWN)
    if scope:
        for position, parameter in enumerate(parameters_of(node)):
            type_ = types[position] if position < len(types) else UNKNOWN
            if parameter.type != "identifier" and syntax.text(parameter.child_by_field_name("type")) != "var":
                type_ = at.scope.parameter_type(parameter)
            body.parameters.append(inside.declare(parameter_name(parameter), type_))
        inside.returned.append(inside.read(node.child_by_field_name("body"), inside.result_type))
    else:
        inside.returned.append(_referenced_call(node, types if method else None, at, inside))
    for returned in inside.returned:
        inside.assign(Value(cells=(body.result,)), returned)
    function = Function(body, target if method else UNKNOWN)
    return Value.of(function), inside.returned[0].type


def _referenced_call(node: Node, types: list[Type] | None, at: Place, inside: Place) -> Value:
    before, last = node.children[0], node.children[-1]
    name = CONSTRUCTOR if last.type == "new" else syntax.text(last)
    receiver = Value(at.scope.resolve(before)) if name == CONSTRUCTOR else at.read(before)
    if name == CONSTRUCTOR and not (receiver.type.cls and receiver.type.cls.is_in_program):
        at.reading.foreign.add(before)
    candidates = _members(receiver.type, name)
    if types is None:
        first = candidates[0] if candidates else None
        is_unbound = receiver.is_type_name and name != CONSTRUCTOR and not (first and "static" in first.flags)
        types = [receiver.type] * is_unbound + list(first.parameters if first else ())
    inside.body.parameters = [Cell() for _ in types]
    arguments = [Value(type_, (cell,)) for type_, cell in zip(types, inside.body.parameters, strict=True)]
    if name == CONSTRUCTOR:
        return (
            NOTHING if receiver.type.dimensions else create(receiver.type, None, arguments, inside, UNKNOWN)
        )
    if receiver.is_type_name:
        static = [
            method for method in candidates if "static" in method.flags and method.takes(len(arguments))
        ]
        unbound = [m for m in candidates if "static" not in m.flags and m.takes(len(arguments) - 1)]
        if arguments and (not static or (unbound and arguments[0].type.is_a(receiver.type.name))):
            first_argument = arguments.pop(0)
            is_exact = first_argument.type.cls is receiver.type.cls
            receiver = first_argument if is_exact else first_argument.typed(receiver.type)
            candidates = unbound
        else:
            candidates = static
    is_super = syntax.text(before).rpartition(".")[2] == "super"
    value, method = call(name, candidates, receiver, arguments, inside, is_virtual=not is_super)
    _note_if_foreign(last, method, receiver, at)
    return value
