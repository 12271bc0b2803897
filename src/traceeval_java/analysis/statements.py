"""Reads statements: the variables that they declare, and the calls that they imply."""

from tree_sitter import Node

from traceeval_java.analysis.calls import call_named
from traceeval_java.analysis.expressions import bind_pattern, either
from traceeval_java.analysis.facts import NEVER_THROWN, Catch, Value
from traceeval_java.analysis.model import UNKNOWN, Type
from traceeval_java.analysis.place import NOTHING, Place, reads
from traceeval_java.parsing import syntax
from traceeval_java.parsing.signatures import dimensions

_JUMPS = frozenset({"return_statement", "break_statement", "continue_statement", "yield_statement"})


@reads("line_comment", "block_comment", "break_statement", "continue_statement", "modifiers")
def _inert(node: Node, at: Place, expected: Type) -> None:
    pass


@reads("labeled_statement")
def _labeled(node: Node, at: Place, expected: Type) -> None:
    at.read(node.children[-1])


@reads("block", "constructor_body", "for_statement")
def _block(node: Node, at: Place, expected: Type) -> None:
    inside = at.block(*_certain_exception(node, at))
    for statement in node.named_children:
        inside.read(statement)


def _certain_exception(block: Node, at: Place) -> list[Type]:
    """The exception that a block ends in, unless it has another way out."""
    last = syntax.parts(block)[-1:]
    if (
        not last
        or last[0].type != "throw_statement"
        or any(part.type in _JUMPS for part in syntax.walk(block))
    ):
        return []
    # Elsewhere, it is often what a test does when an expected exception did not come.
    is_branch = block.parent is not None and block.parent.type in ("if_statement", "catch_clause")
    return [_thrown(last[0], at)] if is_branch else []


def _thrown(statement: Node, at: Place) -> Type:
    thrown = syntax.child_of_type(statement, "object_creation_expression")
    return at.scope.resolve(thrown.child_by_field_name("type")) if thrown else UNKNOWN


@reads("throw_statement")
def _throw(node: Node, at: Place, expected: Type) -> None:
    for thrown in syntax.parts(node):
        at.block(_thrown(node, at)).read(thrown)


@reads("assert_statement")
def _assertion(node: Node, at: Place, expected: Type) -> None:
    for part in node.named_children:
        at.block(NEVER_THROWN).read(part)


@reads("local_variable_declaration")
def _local_variables(node: Node, at: Place, expected: Type) -> None:
    for declarator in node.children_by_field_name("declarator"):
        _declare(node, declarator, at)


def _declare(typed: Node, declarator: Node, at: Place) -> Value:
    written = typed.child_by_field_name("type")
    is_inferred = syntax.text(written) == "var"
    type_ = UNKNOWN if is_inferred else at.scope.resolve(written).array(dimensions(declarator))
    value = at.read(declarator.child_by_field_name("value"), type_)
    at.declare(syntax.name(declarator), value.type if is_inferred else type_, value)
    return at.variables[syntax.name(declarator)]


@reads("return_statement")
def _return(node: Node, at: Place, expected: Type) -> None:
    at.returned.extend(at.read(value, at.result_type) for value in syntax.parts(node))


@reads("yield_statement")
def _yield(node: Node, at: Place, expected: Type) -> None:
    at.yielded.extend(at.read(value) for value in syntax.parts(node))


@reads("enhanced_for_statement")
def _for_each(node: Node, at: Place, expected: Type) -> None:
    source = at.read(node.child_by_field_name("value"))
    if source.type.dimensions:
        element = source.typed(source.type.array(-1))
    else:
        iterator = call_named("iterator", source, at)
        call_named("hasNext", iterator, at)
        element = call_named("next", iterator, at)
    written = node.child_by_field_name("type")
    type_ = (
        element.type if syntax.text(written) == "var" else at.scope.resolve(written).array(dimensions(node))
    )
    inside = at.block()
    inside.declare(syntax.name(node), type_, element)
    inside.read(node.child_by_field_name("body"))


@reads("try_with_resources_statement")
def _with_resources(node: Node, at: Place, expected: Type) -> None:
    inside = at.block()
    for resource in syntax.parts(node.child_by_field_name("resources")):
        is_declared = resource.child_by_field_name("type") is not None
        opened = _declare(resource, resource, inside) if is_declared else inside.read(resource.children[0])
        call_named("close", opened, inside)
    inside.read(node.child_by_field_name("body"))
    for clause in node.named_children:
        if clause.type in ("catch_clause", "finally_clause"):
            at.read(clause)


@reads("catch_clause")
def _catch(node: Node, at: Place, expected: Type) -> None:
    parameter = syntax.child_of_type(node, "catch_formal_parameter") or node
    types = [at.scope.resolve(each) for each in syntax.parts(syntax.child_of_type(parameter, "catch_type"))]
    for type_ in types:
        at.note(Catch(type_))
    inside = at.block()
    inside.variables[syntax.name(parameter)] = Value(_common_superclass(types), (at.reading.instances,))
    inside.read(node.child_by_field_name("body"))


def _common_superclass(types: list[Type]) -> Type:
    for ancestor in types[0].cls.ancestors if types and types[0].cls else ():
        if all(type_.is_a(ancestor.name) for type_ in types):
            return ancestor.type
    return UNKNOWN


@reads("switch_expression")
def _switch(node: Node, at: Place, expected: Type) -> Value:
    selector = at.read(node.child_by_field_name("condition"))
    inside = at.block()
    inside.yielded = []
    for case in syntax.parts(node.child_by_field_name("body")):
        for part in syntax.parts(case):
            if part.type == "switch_label":
                _label(part, selector, inside)
            elif case.type == "switch_rule" and part.type == "expression_statement":
                inside.yielded.append(inside.read(part.children[0], expected))
            else:
                inside.read(part)
    return either(inside.yielded) if inside.yielded else NOTHING


def _label(label: Node, selector: Value, at: Place) -> None:
    enum = selector.type.cls if selector.type.is_a("java.lang.Enum") else None
    for part in syntax.parts(label):
        if part.type == "pattern":
            bind_pattern(part, selector, at)
        elif enum and (constant := enum.field(syntax.text(part))):
            at.field_value(constant, selector.type, part)
        elif selector.type is not UNKNOWN or part.type != "identifier":
            at.read(part)
