"""Chooses where the inspector engine watches each function: at the first code that its body runs."""

import attrs
from tree_sitter import Node

from traceeval_js.parsing import syntax
from traceeval_js.parsing.outline import Definition
from traceeval_js.parsing.syntax import field, parts

# A class has no place of its own to stop at, and calls in its heritage or fields are seen anyway.
_RUNS_NOTHING = syntax.FUNCTION_DECLARATIONS | {"empty_statement", "class_declaration"}


@attrs.frozen
class Breakpoint:
    """The place in a function's source at which the inspector sees that its body has started."""

    offset: int
    """V8 moves it forward to the next place where it can stop."""
    in_loop: bool = False
    """Whether one run of the body may pass it more than once."""


def breakpoint_of(function: Definition) -> Breakpoint:
    """Places a function's breakpoint at the first code that its body runs, or else at its closing brace."""
    body = function.body
    if body.type != "statement_block":
        return _before(body)
    return _first_in(parts(body)) or Breakpoint(body.end_byte - 1)


def needs_pause(function: Definition) -> bool:
    """Evaluating a condition before `super()` makes V8 take `this` for bound, and the call then fails."""
    while function.node.type == "arrow_function" and function.parent is not None:
        function = function.parent
    owner = function.parent
    return owner is not None and owner.constructor is function and owner.heritage is not None


def _before(expression: Node) -> Breakpoint:
    # At the expression itself, V8 would take a function that starts there for the one meant.
    return Breakpoint(expression.start_byte - 1)


def _first_in(statements: list[Node]) -> Breakpoint | None:
    return next(filter(None, map(_first, statements)), None)


def _first(statement: Node) -> Breakpoint | None:
    """Source order is not enough: a pattern or loop variable is assigned after what follows it has run."""
    match statement.type:
        case kind if kind in _RUNS_NOTHING:
            return None
        case "statement_block":
            return _first_in(parts(statement))
        case "labeled_statement":
            return _first(field(statement, "body"))
        case "try_statement":
            blocks = (statement, statement.child_by_field_name("finalizer"))
            return _first_in([field(block, "body") for block in blocks if block is not None])
        case "lexical_declaration" | "variable_declaration" | "using_declaration":
            values = (declarator.child_by_field_name("value") for declarator in parts(statement))
            return next((_before(value) for value in values if value is not None), None)
        case "for_in_statement":
            return _before(field(statement, "right"))
        case "for_statement":
            return _first_in_for(statement)
        case "while_statement":
            return Breakpoint(statement.start_byte, in_loop=True)
        case "do_statement":
            return _looping(statement)
    return Breakpoint(statement.start_byte)


def _first_in_for(loop: Node) -> Breakpoint | None:
    if start := _first(field(loop, "initializer")):
        return start
    condition = field(loop, "condition")
    return _looping(loop) if condition.type == "empty_statement" else Breakpoint(condition.start_byte, True)


def _looping(loop: Node) -> Breakpoint:
    start = _first(field(loop, "body"))
    return Breakpoint(start.offset if start else loop.start_byte, in_loop=True)
