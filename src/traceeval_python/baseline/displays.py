"""Evaluates tuples, lists, sets, dictionaries and comprehensions."""

import ast

from traceeval_python.baseline import objects, protocols
from traceeval_python.baseline.branches import branch
from traceeval_python.baseline.evaluation import (
    assign,
    evaluate,
)
from traceeval_python.baseline.values import (
    NUMBER,
    UNKNOWN,
    Instance,
    Values,
    constant,
    given,
    union,
)
from traceeval_python.baseline.world import Frame

_LONGEST_TUPLE = 16


def spread(frame: Frame, listed: list[ast.expr]) -> tuple[list[Values], Values]:
    """Evaluates a list of expressions, some perhaps starred.

    Returns the values whose position is known, and then all the others together.
    """
    positional: list[Values] = []
    more: Values = ()
    for node in listed:
        values = evaluate(frame, node.value if isinstance(node, ast.Starred) else node)
        if isinstance(node, ast.Starred):
            frame.site = node
            rows = [
                v for v in values if type(v) is Instance and v.of.name == "tuple" and v.length is not None
            ]
            lengths = {row.length or 0 for row in rows}
            if more or len(rows) < len(values) or len(lengths) != 1:
                more = union(more, protocols.iterate(frame, values))
            else:
                keys = map(constant, range(lengths.pop()))
                positional += [union(*[row.get(frame, key) for row in rows]) for key in keys]
        elif more:
            more = union(more, values)
        else:
            positional.append(values)
    return positional, more


def sequence(frame: Frame, node: ast.Tuple | ast.List | ast.Set) -> Values:
    """Evaluates a tuple, list or set that is written out. Only a short tuple keeps its length."""
    positional, more = spread(frame, node.elts)
    is_fixed = isinstance(node, ast.Tuple) and not more and len(positional) <= _LONGEST_TUPLE
    made = frame.world.allocate(
        frame, type(node).__name__.lower(), len(positional) if is_fixed else None, node
    )
    for position, values in enumerate(positional):
        made.put(constant(position) if position < _LONGEST_TUPLE else NUMBER, values)
    made.put(NUMBER, more)
    if isinstance(node, ast.Set):
        _hash(frame, node, made.items.values)
    return (made,)


def _hash(frame: Frame, site: ast.AST, keys: Values) -> None:
    frame.site = site
    protocols.send(frame, tuple(key for key in keys if type(key) is Instance), "__hash__")


def dictionary(frame: Frame, node: ast.Dict) -> Values:
    """Evaluates a dictionary that is written out, including its `**` entries and the hashing of its keys."""
    made = frame.world.allocate(frame, "dict", tag=node)
    for key, value in zip(node.keys, node.values, strict=True):
        if key is not None:
            made.put(evaluate(frame, key), evaluate(frame, value))
        else:
            other = evaluate(frame, value)
            frame.site = value
            objects.call(frame, objects.attribute(frame, (made,), "update"), given(other))
    _hash(frame, node, made.keys.values)
    return (made,)


def comprehension(frame: Frame, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Values:
    """Evaluates a comprehension or generator expression to a container of what it can produce."""
    kinds = {ast.ListComp: "list", ast.SetComp: "set", ast.DictComp: "dict", ast.GeneratorExp: "_Iterator"}
    made = frame.world.allocate(frame, kinds[type(node)], tag=node)
    before, frame.locals = frame.locals, dict(frame.locals)
    if all(_enters(frame, loop) for loop in node.generators):
        if isinstance(node, ast.DictComp):
            made.put(evaluate(frame, node.key), evaluate(frame, node.value))
        else:
            made.put(NUMBER, evaluate(frame, node.elt))
        if isinstance(node, ast.DictComp | ast.SetComp):
            _hash(frame, node, union(made.keys.values, made.items.values * isinstance(node, ast.SetComp)))
    frame.locals = before
    return (made,)


def _enters(frame: Frame, loop: ast.comprehension) -> bool:
    if not (items := items_of(frame, loop.iter, bool(loop.is_async))):
        return False
    assign(frame, loop.target, items)
    for condition in loop.ifs:
        if (passed := branch(frame, condition)[0]) is None:
            return False
        frame.locals = passed
    return True


def items_of(frame: Frame, node: ast.expr, is_async: bool) -> Values:
    """Evaluates the iterable of a `for` or `async for`, and returns the items that it can give."""
    iterables = evaluate(frame, node) or UNKNOWN
    frame.site = (node, "items")
    return (protocols.iterate_async if is_async else protocols.iterate)(frame, iterables)
