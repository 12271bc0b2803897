"""Analyses the calls that syntax makes implicitly: iteration, truth tests, operators and formatting."""

import ast
import builtins
import collections.abc
import numbers
import operator
from collections.abc import Callable
from typing import Any

from traceeval_python.baseline.binding import advance
from traceeval_python.baseline.objects import call, class_of, lookup, special
from traceeval_python.baseline.values import (
    ANY,
    EITHER,
    NUMBER,
    TEXT,
    UNKNOWN,
    Class,
    Closure,
    External,
    Instance,
    Method,
    Scalar,
    Suspended,
    Value,
    Values,
    booleans,
    constant,
    given,
    strings,
    union,
)
from traceeval_python.baseline.world import Frame

ARITHMETIC = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.MatMult: "matmul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.BitAnd: "and",
}
_COMPARISONS = {
    ast.Eq: ("eq", "eq"),
    ast.NotEq: ("ne", "ne"),
    ast.Lt: ("lt", "gt"),
    ast.Gt: ("gt", "lt"),
    ast.LtE: ("le", "ge"),
    ast.GtE: ("ge", "le"),
}
_NOT_IMPLEMENTED = constant(NotImplemented)[0]
_MOST_PAIRS = 24


def send(frame: Frame, receivers: Values, name: str, *arguments: Values) -> Values:
    """Calls a special method on each receiver that has it."""
    results = [
        UNKNOWN
        if type(receiver) is External
        else call(frame, special(frame, receiver, name), given(*arguments))
        for receiver in receivers
    ]
    return union(*results)


def iterate(frame: Frame, iterables: Values) -> Values:
    """Returns the items that a `for` loop over these values can get."""
    return union(*[_items(frame, iterable) for iterable in iterables])


def _items(frame: Frame, iterable: Value) -> Values:
    if type(iterable) is Suspended or type(iterable) is External:
        return next_of(frame, (iterable,))
    if type(iterable) is Instance and iterable.of.is_model:
        if iterable.of.name in ("list", "tuple", "set"):
            return iterable.items.read(frame)
        if iterable.of.name == "dict":
            return iterable.keys.read(frame)
    if methods := special(frame, iterable, "__iter__"):
        return next_of(frame, call(frame, methods))
    return send(frame, (iterable,), "__getitem__", NUMBER)


def next_of(frame: Frame, iterators: Values) -> Values:
    """Advances each iterator or generator, and returns what it can yield."""
    results = [
        advance(frame, iterator).yields.read(frame)
        if type(iterator) is Suspended
        else send(frame, (iterator,), "__next__")
        for iterator in iterators
    ]
    return union(*results)


def iterate_async(frame: Frame, iterables: Values) -> Values:
    """Returns the items that an `async for` loop over these values can get."""
    generators = tuple(value for value in iterables if type(value) is Suspended)
    iterators = union(
        generators, send(frame, tuple(v for v in iterables if v not in generators), "__aiter__")
    )
    results = [
        next_of(frame, (iterator,))
        if type(iterator) is Suspended
        else wait_for(frame, send(frame, (iterator,), "__anext__"))
        for iterator in iterators
    ]
    return union(*results)


def wait_for(frame: Frame, awaitables: Values) -> Values:
    """Analyses an `await`, and returns what it can give."""
    results = []
    for awaitable in awaitables:
        for value in (awaitable,) if type(awaitable) is Suspended else send(frame, (awaitable,), "__await__"):
            results.append(advance(frame, value).returns.read(frame) if type(value) is Suspended else UNKNOWN)
    return union(*results)


def truth(frame: Frame, value: Value) -> bool | None:
    """Says whether a value is true. Returns None if it can go either way."""
    if type(value) is Scalar:
        return None if value.content is ANY else value is _NOT_IMPLEMENTED or bool(value.content)
    if type(value) is External:
        return True if value.name.count(".") == 0 and value.name else None
    if type(value) is Instance:
        if value.length is not None and value.of.name == "tuple":
            return value.length > 0
        if methods := special(frame, value, "__bool__") or special(frame, value, "__len__"):
            call(frame, methods)
            return None
        return None if value.of.is_open else True
    return True


def outcomes(frame: Frame, values: Values) -> tuple[bool, bool]:
    """Says whether a condition with these values can hold, and whether it can fail."""
    answers = {truth(frame, value) for value in values} or {None}
    return answers != {False}, answers != {True}


def _dispatch(frame: Frame, left: Values, right: Values, forward: str, reflected: str) -> Values:
    """Tries the left operand's method, and the right one's where that is missing or may decline."""
    results, declined = [], []
    for operand in left:
        result = call(frame, special(frame, operand, forward), given(right))
        if not result or _NOT_IMPLEMENTED in result or not _is_own(operand):
            declined.append(operand)
        results.append(result)
    for operand in right if declined else ():
        others = tuple(value for value in declined if class_of(frame, value) is not class_of(frame, operand))
        if others and _is_own(operand):
            results.append(call(frame, special(frame, operand, reflected), given(others)))
    return tuple(value for value in union(*results) if value != _NOT_IMPLEMENTED)


def _is_own(value: Value) -> bool:
    return type(value) is Instance and not value.of.is_model


def arithmetic(frame: Frame, name: str, left: Values, right: Values, *, in_place: bool = False) -> Values:
    """Applies a binary operator, such as `add`, through its in-place, plain and reflected methods."""
    if name == "add" and (joined := concatenate(left, right)):
        return joined
    results = []
    if in_place:
        updated = tuple(value for value in left if special(frame, value, f"__i{name}__"))
        results.append(send(frame, updated, f"__i{name}__", right))
        left = tuple(value for value in left if value not in updated)
    results.append(_dispatch(frame, left, right, f"__{name}__", f"__r{name}__"))
    if not all(map(_is_own, right)) or not any(results):
        results += [
            (Scalar(value.kind),) for value in left if type(value) is Scalar and value.content is not None
        ]
    if any(type(value) is External for value in left):
        results.append(UNKNOWN)
    return union(*results) or UNKNOWN


def concatenate(left: Values, right: Values) -> Values:
    """Joins known strings, since the names of methods are often built that way.

    Returns no values unless both sides are known and have few alternatives.
    """
    heads, tails = strings(left), strings(right)
    if not heads or not tails or len(heads) * len(tails) > _MOST_PAIRS:
        return ()
    return union(
        *[constant(head + tail) if len(head + tail) < 60 else TEXT for head in heads for tail in tails]
    )


def compare(frame: Frame, how: ast.cmpop, left: Values, right: Values) -> Values:
    """Evaluates a comparison to its possible results, and calls the special methods behind it."""
    if isinstance(how, ast.Is | ast.IsNot):
        answers = [_same(a, b) for a in left for b in right]
        return booleans(answer if answer is None else answer == isinstance(how, ast.Is) for answer in answers)
    if isinstance(how, ast.In | ast.NotIn):
        for container in right:
            if methods := special(frame, container, "__contains__"):
                call(frame, methods, given(left))
            else:
                compare(frame, ast.Eq(), iterate(frame, (container,)), left)
        return EITHER
    forward, reflected = _COMPARISONS[type(how)]
    if len(left) * len(right) <= _MOST_PAIRS and all(type(value) is Scalar for value in left + right):
        return booleans(_fold(getattr(operator, forward), a, b) for a in left for b in right)
    objects = tuple(value for value in left if type(value) is Instance)
    _dispatch(
        frame,
        objects + tuple(value for value in left if value not in objects)[:1],
        right,
        f"__{forward}__",
        f"__{reflected}__",
    )
    return EITHER


def _fold(test: Callable[[Any, Any], bool], left: Value, right: Value) -> bool | None:
    if type(left) is not Scalar or type(right) is not Scalar or ANY in (left.content, right.content):
        return None
    try:
        return test(left.content, right.content)
    except TypeError:
        return None


def _same(left: Value, right: Value) -> bool | None:
    if type(left) is External or type(right) is External:
        is_named = any(type(value) is External and value.name for value in (left, right))
        return False if is_named and constant(None)[0] in (left, right) else None
    if type(left) is Scalar and type(right) is Scalar:
        return False if left.kind != right.kind else _fold(operator.eq, left, right)
    if left != right:
        return False
    is_unique = type(left) is Class or (type(left) is Instance and left.of.name == "object")
    return True if is_unique else None


def to_text(frame: Frame, values: Values, conversion: str) -> Values:
    """Converts values to text through their special methods. `conversion` is `str`, `repr` or `format`."""
    for value in values:
        if type(value) is Instance:
            send(frame, (value,), f"__{conversion}__", *([TEXT] if conversion == "format" else []))
    return values if conversion != "repr" and strings(values) else TEXT


def is_instance(frame: Frame, value: Value, classes: Values) -> bool | None:
    """Decides `isinstance`, or returns None if it can go either way.

    `classes` holds the possible values of the second argument, each a class or a tuple of classes.
    """
    answers = {_is_instance(frame, value, cls, 0) for cls in classes}
    return answers.pop() if len(answers) == 1 else None


def _is_instance(frame: Frame, value: Value, cls: Value, depth: int) -> bool | None:
    if type(cls) is Instance and cls.of.name == "tuple" and depth < 3:
        answers = {_is_instance(frame, value, item, depth + 1) for item in cls.items.read(frame)}
        return True if True in answers else None if None in answers else False
    if type(value) is External:
        return None
    if type(cls) is Class and cls.metaclass and (hooks := special(frame, cls, "__instancecheck__")):
        call(frame, hooks, given((value,)))
        return None
    actual = class_of(frame, value)
    if type(value) is Class:
        actual = value.metaclass or frame.world.model_class("type")
    if type(cls) is Class and (cls.name == "object" or (actual is not None and cls in actual.ancestors)):
        return True
    if type(cls) is Class and not cls.is_model:
        return False
    name = cls.name.rpartition(".")[2] if type(cls) is Class or type(cls) is External else ""
    real = (
        getattr(builtins, name, None) or getattr(collections.abc, name, None) or getattr(numbers, name, None)
    )
    if actual is None:
        return None if real is None or name == "Callable" or type(value) not in (Closure, Method) else False
    if real is None or actual.is_open or not isinstance(real, type):
        return False if type(value) is Scalar and name else None
    for ancestor in actual.ancestors:
        if ancestor.is_model and issubclass(getattr(builtins, ancestor.name, object), real):
            return True
    needed = getattr(real, "__abstractmethods__", ())
    return None if needed and all(lookup(frame, actual.ancestors, method) for method in needed) else False
