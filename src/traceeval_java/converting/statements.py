"""Collects the plain statements that take the place of one assertion."""

from collections.abc import Callable
from typing import Protocol

import attrs
from tree_sitter import Node

from traceeval_java.analysis.jdk_api import jdk_type
from traceeval_java.analysis.model import Type
from traceeval_java.converting.conditions import THROWABLE, Condition, Value, instance_of
from traceeval_java.converting.frameworks import UnsupportedError
from traceeval_java.library.declarations import Declaration
from traceeval_java.parsing import syntax

FUNCTION = Type("->")
"""Stands for the type of a lambda or method reference."""
_COMPOUND = frozenset(
    {"binary_expression", "ternary_expression", "cast_expression", "instanceof_expression"}
    | {"assignment_expression", "unary_expression", "update_expression", "lambda_expression"}
    | {"array_creation_expression", "switch_expression"}
)
_STATEMENT_EXPRESSIONS = frozenset(
    {"method_invocation", "object_creation_expression", "assignment_expression", "update_expression"}
)


class Rewriting(Protocol):
    """The rewriter of the member that the assertion stands in."""

    scope: Declaration
    """The innermost member around the code that is being rewritten."""

    def text(self, node: Node) -> str:
        """Returns a node's source with the assertions in it rewritten."""

    def lambda_body(self, node: Node) -> str:
        """A block if the body is one or asserts, else the expression."""

    def fresh(self, name: str) -> str:
        """A name that the member does not use."""


@attrs.define
class Statements:
    """Builds up the lines of Java that replace one assertion."""

    rewriting: Rewriting
    lines: list[str] = attrs.Factory(list)

    def type_of(self, node: Node) -> Type:
        is_function = node.type in ("lambda_expression", "method_reference")
        return FUNCTION if is_function else self.rewriting.scope.file.meanings.type_of(node)

    def value(self, node: Node) -> Value:
        return Value(self.rewriting.text(node), self.type_of(node), node.type not in _COMPOUND)

    def pinned(self, node: Node, name: str) -> Value:
        """Evaluated here, so that it can be read any number of times."""
        value = self.value(node)
        if node.type in ("identifier", "this", "true", "false") or node.type.endswith("_literal"):
            return value
        variable = self.rewriting.fresh(name)
        self.lines.append(f"var {variable} = {value.text};")
        return Value(variable, value.type)

    def message(self, node: Node | None) -> str:
        """The argument for `AssertionError`."""
        is_plain = node and self.type_of(node) is not FUNCTION and node.type != "null_literal"
        return self.rewriting.text(node) if node and is_plain else ""

    def check(self, condition: Condition, message: str = "") -> None:
        self.lines.append(f"if ({condition.fails}) throw new AssertionError({message});")

    def attempt(self, code: Node | str, handler: Callable[[str], str]) -> None:
        """Runs a block, or the body of a lambda or method reference. `handler` gets what it throws."""
        body = code if isinstance(code, str) else self._body(code)
        caught = self.rewriting.fresh("caught")
        self.lines.append(f"try {body} catch (Throwable {caught}) {{ {handler(caught)} }}")

    def must_not_throw(self, code: Node) -> None:
        self.attempt(code, lambda caught: f"throw new AssertionError({caught});")

    def thrown_by(self, code: Node | str) -> Value:
        """What the code throws, or null."""
        thrown = self.rewriting.fresh("thrown")
        self.lines.append(f"Throwable {thrown} = null;")
        self.attempt(code, lambda caught: f"{thrown} = {caught};")
        return Value(thrown, jdk_type(THROWABLE))

    def must_throw(self, code: Node | str, class_value: Value) -> Value:
        thrown = self.thrown_by(code)
        self.check(instance_of(thrown, class_value), thrown.text)
        return thrown

    def _body(self, code: Node) -> str:
        if code.type == "method_reference":
            holder, name = self.value(code.named_children[0]), syntax.text(code.children[-1])
            return f"{{ new {holder}(); }}" if name == "new" else f"{{ {holder}.{name}(); }}"
        body = code.child_by_field_name("body")
        if code.type != "lambda_expression" or body is None:
            raise UnsupportedError("code under test that is not written as a lambda")
        if returns(body):
            raise UnsupportedError("a return in the code that an assertion runs")
        text = self.rewriting.lambda_body(body)
        if text.startswith("{"):
            return text
        discard = "" if body.type in _STATEMENT_EXPRESSIONS else f"Object {self.rewriting.fresh('result')} = "
        return f"{{ {discard}{text}; }}"


def returns(node: Node) -> bool:
    """Says whether code has a `return` of its own, which would leave the test if the code were inlined."""
    if node.type in ("lambda_expression", "class_body"):
        return False
    return node.type == "return_statement" or any(map(returns, node.named_children))


def cast(value: Value, class_value: Value) -> str:
    """Writes the expression that casts a value to a class, given as a literal or as a `Class` object."""
    if class_value.text.endswith(".class") and class_value.is_primary:
        return f"(({class_value.text.removesuffix('.class')}) {value})"
    return f"{class_value}.cast({value.text})"
