"""Analyses conditions, and what each of their outcomes says about the variables."""

import ast
from typing import Any

from traceeval_python.baseline import protocols
from traceeval_python.baseline.evaluation import (
    Locals,
    evaluate,
    joined,
)
from traceeval_python.baseline.values import (
    Values,
    union,
)
from traceeval_python.baseline.world import Frame

_TYPE_TESTS = ("isinstance", "callable", "hasattr")


def branch(frame: Frame, test: ast.expr) -> tuple[Locals | None, Locals | None]:
    """Returns the variables as they are if a condition holds, and as they are if it fails.

    Either is None if that outcome is impossible.
    """
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not) and frame.world.step():
        passed, failed = branch(frame, test.operand)
        return failed, passed
    if isinstance(test, ast.BoolOp):
        return _branch_on_chain(frame, test)
    subject = _subject_of(test)
    if subject is not None and len(frame.locals.get(subject, ())) > 1 and subject not in frame.world.rebound:
        before = frame.locals
        sides: tuple[list[Any], list[Any]] = ([], [])
        for value in before[subject]:
            frame.locals = before | {subject: (value,)}
            for side, is_possible in zip(sides, _outcomes(frame, test), strict=True):
                side += [value] * is_possible
        frame.locals = before
        passed, failed = (before | {subject: tuple(side)} if side else None for side in sides)
        return passed, failed
    can_pass, can_fail = _outcomes(frame, test)
    return dict(frame.locals) if can_pass else None, dict(frame.locals) if can_fail else None


def _outcomes(frame: Frame, test: ast.expr) -> tuple[bool, bool]:
    values = evaluate(frame, test)
    frame.site = test
    return protocols.outcomes(frame, values)


def _branch_on_chain(frame: Frame, test: ast.BoolOp) -> tuple[Locals | None, Locals | None]:
    is_and = isinstance(test.op, ast.And)
    cut_short: Locals | None = None
    going_on: Locals | None = None
    for operand in test.values:
        passed, failed = branch(frame, operand)
        going_on, stopped = (passed, failed) if is_and else (failed, passed)
        if stopped is not None:
            cut_short = stopped if cut_short is None else joined(cut_short, stopped)
        if going_on is None:
            break
        frame.locals = going_on
    return (going_on, cut_short) if is_and else (cut_short, going_on)


def _subject_of(test: ast.expr) -> str | None:
    """The variable whose values a test sorts."""
    match test:
        case ast.Name(id=name) | ast.Compare(left=ast.Name(id=name), ops=[ast.Is() | ast.IsNot()]):
            return name
        case ast.Compare(left=ast.Name(id=name), comparators=[ast.Constant()]):
            return name
        case ast.Call(func=ast.Name(id=function), args=[ast.Name(id=name), *_]) if function in _TYPE_TESTS:
            return name
    return None


def conditional(frame: Frame, node: ast.IfExp) -> Values:
    """Evaluates `a if test else b`, leaving out a side that cannot be taken."""
    before, results = frame.locals, []
    for state, result in zip(branch(frame, node.test), (node.body, node.orelse), strict=True):
        if state is not None:
            frame.locals = state
            results.append(evaluate(frame, result))
            before = frame.locals | before
    frame.locals = before
    return union(*results)


def boolean(frame: Frame, node: ast.BoolOp) -> Values:
    """Evaluates `and` or `or`, stopping at an operand that is sure to decide the result."""
    stops_on, results = isinstance(node.op, ast.Or), []
    for operand in node.values[:-1]:
        values = evaluate(frame, operand)
        frame.site = operand
        answers = [protocols.truth(frame, value) for value in values]
        results.append(
            tuple(v for v, answer in zip(values, answers, strict=True) if answer in (stops_on, None))
        )
        if answers and all(answer is stops_on for answer in answers):
            return union(*results)
    return union(*results, evaluate(frame, node.values[-1]))
