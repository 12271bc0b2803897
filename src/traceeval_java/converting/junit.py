"""Translates JUnit's assertions and assumptions into plain statements. A false assumption fails too."""

from collections.abc import Callable

from tree_sitter import Node

from traceeval_java.analysis.model import NULL, Type
from traceeval_java.converting import conditions
from traceeval_java.converting.conditions import FLOATING, Condition, Value, compare, truth
from traceeval_java.converting.frameworks import JUNIT5, UnsupportedError
from traceeval_java.converting.statements import FUNCTION, Statements, cast
from traceeval_java.parsing import syntax
from traceeval_java.parsing.signatures import arguments_of

_OF_ONE: dict[str, Callable[[Value], Condition]] = {
    "assertTrue": truth,
    "assumeTrue": truth,
    "assertFalse": lambda value: ~truth(value),
    "assumeFalse": lambda value: ~truth(value),
    "assertNull": conditions.is_null,
    "assertNotNull": lambda value: ~conditions.is_null(value),
}
_OF_TWO: dict[str, Callable[[Value, Value], Condition]] = {
    "assertEquals": conditions.equal,
    "assertNotEquals": lambda one, other: ~conditions.equal(one, other, negated=True),
    "assertSame": conditions.same,
    "assertNotSame": lambda one, other: ~conditions.same(one, other),
    "assertArrayEquals": conditions.deep_equal,
    "assertIterableEquals": lambda one, other: truth(
        f"{conditions.as_list(one)}.equals({conditions.as_list(other)})"
    ),
}
_MAY_HAVE_DELTA = ("assertEquals", "assertNotEquals", "assertArrayEquals")
_GIVES_VALUE = ("assertThrows", "assertThrowsExactly", "assertInstanceOf")


def rewrite(call: Node, owner: str, out: Statements) -> str | None:
    """Adds the statements for one JUnit assertion, and returns the expression for its value if it has one."""
    name, arguments = syntax.name(call), arguments_of(call)
    message_last = owner.startswith(JUNIT5)
    if name in _OF_ONE:
        (subject,), message = _split(arguments, 1, message_last)
        if out.type_of(subject) is FUNCTION:
            raise UnsupportedError(f"{name} with a supplier")
        out.check(_OF_ONE[name](out.value(subject)), out.message(message))
    elif name in _MAY_HAVE_DELTA and _has_delta(
        name, [out.type_of(node) for node in arguments], message_last
    ):
        _rewrite_with_delta(name, *_split(arguments, 3, message_last), out)
    elif name in _OF_TWO:
        (expected, actual), message = _split(arguments, 2, message_last)
        out.check(_OF_TWO[name](out.value(expected), out.value(actual)), out.message(message))
    elif name in _GIVES_VALUE:
        (expected, subject), _ = _split(arguments, 2, message_last)
        return _rewrite_class_check(name, out.pinned(expected, "expected"), subject, out)
    elif name == "assertDoesNotThrow":
        out.must_not_throw(arguments[0])
    elif name == "assertAll":
        for argument in arguments[1:] if arguments and out.type_of(arguments[0]).is_string else arguments:
            out.must_not_throw(argument)
    elif name == "fail":
        failure = f"throw new AssertionError({out.message(arguments[0] if arguments else None)});"
        out.lines.append(failure if _can_throw_plainly(call) else f"if (true) {failure}")
    else:
        raise UnsupportedError(name)
    return None


def _split(arguments: list[Node], count: int, message_last: bool) -> tuple[list[Node], Node | None]:
    if len(arguments) == count:
        return arguments, None
    if len(arguments) != count + 1:
        raise UnsupportedError("an assertion with unusual arguments")
    return (arguments[:-1], arguments[-1]) if message_last else (arguments[1:], arguments[0])


def _has_delta(name: str, types: list[Type], message_last: bool) -> bool:
    """Says whether an assertion has a tolerance.

    Of three arguments, one is a message or a tolerance. A wrong guess is safe, since a message that is taken
    for a number does not compile.
    """
    if len(types) != 3:
        return len(types) == 4
    compared = [known.array(-1) if name == "assertArrayEquals" else known for known in types[:2]]
    if types[2].dimensions or any(known is NULL for known in types):
        return False
    if not all(known.is_unknown or known.unboxed for known in (*compared, types[2])):
        return False
    if message_last and types[2].is_unknown:
        return name == "assertNotEquals" or any(known.unboxed in FLOATING for known in compared)
    return True


def _rewrite_with_delta(name: str, arguments: list[Node], message: Node | None, out: Statements) -> None:
    expected = out.value(arguments[0])
    if conditions.is_number(expected):
        actual = out.value(arguments[1])
    else:
        expected, actual = out.pinned(arguments[0], "expected"), out.pinned(arguments[1], "actual")
    if name == "assertArrayEquals":
        delta, index = out.pinned(arguments[2], "delta"), out.rewriting.fresh("index")
        out.check(compare(f"{expected}.length", "==", f"{actual}.length"), out.message(message))
        near = conditions.close(Value(f"{expected}[{index}]"), Value(f"{actual}[{index}]"), delta)
        out.lines.append(f"for (int {index} = 0; {index} < {expected}.length; {index}++)")
        out.lines.append(f"    if ({near.fails}) throw new AssertionError({out.message(message)});")
    else:
        # A tolerance that calls something is evaluated even when the two values are equal.
        calls = "(" in syntax.text(arguments[2]) and not conditions.is_number(expected)
        delta = out.pinned(arguments[2], "delta") if calls else out.value(arguments[2])
        near = conditions.close(expected, actual, delta)
        out.check(near if name == "assertEquals" else ~near, out.message(message))


def _rewrite_class_check(name: str, expected: Value, subject: Node, out: Statements) -> str:
    if name == "assertInstanceOf":
        found = out.pinned(subject, "actual")
        out.check(conditions.instance_of(found, expected))
        return (
            cast(Value(f"(Object) {found}"), expected)
            if expected.text.endswith(".class")
            else cast(found, expected)
        )
    thrown = out.must_throw(subject, expected)
    if name == "assertThrowsExactly":
        out.check(compare(f"{thrown}.getClass()", "==", expected), thrown.text)
    return cast(thrown, expected)


def _can_throw_plainly(call: Node) -> bool:
    """Whether a bare `throw` leaves no statement unreachable, which javac refuses."""
    statement = call.parent
    block = statement.parent if statement else None
    if block is None or block.type != "block" or syntax.parts(block)[-1] != statement or block.parent is None:
        return False
    around = block.parent
    if around.type == "if_statement":
        return around.child_by_field_name("alternative") is None
    return around.type == "try_statement" and syntax.child_of_type(around, "catch_clause") is not None
