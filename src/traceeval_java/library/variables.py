"""The parameters and local variables of a member, and how far each one's scope goes."""

from collections.abc import Iterator

import attrs
from tree_sitter import Node

from traceeval_java.library.catalog import remembered
from traceeval_java.library.declarations import Member
from traceeval_java.parsing import syntax
from traceeval_java.parsing.signatures import parameter_name, parameters_of


@attrs.frozen
class Variable:
    """A parameter or local variable, with the range of bytes in which it is in scope."""

    name: str
    start: int
    end: int
    declaration: Node | None = None
    """The node that holds its type, if it has one."""
    declarator: Node | None = None
    is_pattern: bool = False
    """Its scope follows the flow of control, so the range is only a bound."""


def variable_at(member: Member, name: str, position: int) -> Variable | None:
    """Returns the parameter or local variable that a name means at a byte position of a member, or None."""
    declared = _variables(member).get(name, [])
    return next((found for found in reversed(declared) if found.start <= position < found.end), None)


@remembered
def _variables(member: Member) -> dict[str, list[Variable]]:
    named: dict[str, list[Variable]] = {}
    for node in member.nodes:
        if node.type in _DECLARING:
            for variable in _declared_by(node, member.node.end_byte):
                named.setdefault(variable.name, []).append(variable)
    return named


_DECLARING = frozenset(
    {"method_declaration", "constructor_declaration", "lambda_expression", "local_variable_declaration"}
    | {"enhanced_for_statement", "catch_clause", "try_with_resources_statement"}
    | {"instanceof_expression", "type_pattern", "record_pattern_component"}
)


def _declared_by(node: Node, member_end: int) -> Iterator[Variable]:
    start, end = node.start_byte, node.end_byte
    body = node.child_by_field_name("body") or node
    match node.type:
        case "local_variable_declaration":
            block = node.parent or node
            if block.type == "switch_block_statement_group":
                block = block.parent or block
            for declarator in node.children_by_field_name("declarator"):
                yield Variable(
                    syntax.name(declarator), declarator.start_byte, block.end_byte, node, declarator
                )
        case "enhanced_for_statement":
            yield Variable(syntax.name(node), body.start_byte, end, node)
        case "catch_clause":
            caught = syntax.parts(node)[0]
            yield Variable(syntax.name(caught), start, end, caught)
        case "try_with_resources_statement":
            for resource in syntax.parts(node.child_by_field_name("resources")):
                yield Variable(syntax.name(resource), resource.start_byte, body.end_byte, resource, resource)
        case "instanceof_expression":
            yield Variable(syntax.name(node), end, member_end, is_pattern=True)
        case "type_pattern" | "record_pattern_component":
            yield Variable(syntax.text(syntax.parts(node)[-1]), start, member_end, is_pattern=True)
        case _:
            for parameter in parameters_of(node):
                typed = None if parameter.type == "identifier" else parameter
                yield Variable(parameter_name(parameter), start, end, typed)
