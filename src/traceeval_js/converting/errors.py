"""Writes the checks that a function throws or a promise is rejected, and with what error."""

import re
from collections.abc import Sequence
from typing import Literal

from tree_sitter import Node

from traceeval_js.converting import checks
from traceeval_js.converting.checks import Check, Operand, Writer, unsupported
from traceeval_js.parsing.shapes import FUNCTION_VALUES, key_name
from traceeval_js.parsing.syntax import field, parts, string_value, text

Strings = Literal["part", "whole"]
"""How much of an error's message a string has to be."""

# A validator that is no function of the program: it stores the error and returns true.
_CAPTURE = "Reflect.set.bind(null, caught, 'error')"
_MESSAGE = "String($0?.message ?? $0)"
_ANY_EXPECTATION = (
    "assert.ok(typeof $1 === 'string' ? {string} : $1 instanceof RegExp ? $1.test({message})"
    " : typeof $1 === 'function' ? $0 instanceof $1 : {other})"
)
_SAME_ERROR = (
    "$0.message === $1.message && Object.keys($1).every((key) => util.isDeepStrictEqual($0[key], $1[key]))"
)


def throws(
    writer: Writer,
    subject: Operand,
    expectations: Sequence[Node],
    *,
    strings: Strings,
    is_async: bool = False,
    wants_error: bool = False,
    same_error: bool = False,
) -> None:
    """Writes the check that a function throws, or a promise is rejected, with the expected error.

    `same_error` says that an expected error must be the very one that was thrown.
    """
    call = "assert.rejects" if is_async else "assert.throws"
    expectations = [node for node in expectations if node.type not in ("null", "undefined")]
    simple = _validator(writer, expectations[0], strings) if len(expectations) == 1 else None
    if not wants_error and (simple or not expectations):
        writer.steps.append(
            writer.fill(f"{call}($0, $1)" if simple else f"{call}($0)", [subject, Operand(simple or "")])
        )
        writer.is_promise = is_async
        return
    capture = writer.fill(f"{call}($0, {_CAPTURE})", [subject])
    error = Operand(writer.fill("caught.error"))
    inner = writer.nested()
    for node in expectations:
        _expect(inner, error, node, strings, same_error)
    if is_async:
        inner.steps += [error.code] * wants_error
        writer.later(capture, "", inner)
    else:
        writer.steps += [capture, *inner.steps]
        writer.value = error.code


def does_not_throw(writer: Writer, subject: Operand, *, is_async: bool = False) -> None:
    """Writes the check that a function does not throw, or that a promise is not rejected."""
    writer.steps.append(
        writer.fill("assert.doesNotReject($0)" if is_async else "assert.doesNotThrow($0)", [subject])
    )
    writer.is_promise = is_async


def _is_class(node: Node) -> bool:
    """Other names are told apart at run time, since `assert.throws` takes a string for its own message."""
    return node.type == "identifier" and bool(re.fullmatch(r"([A-Z]\w*)?(Error|Exception)", text(node)))


def _validator(writer: Writer, node: Node, strings: Strings) -> str | None:
    """The second argument of `assert.throws`, where one says the same."""
    if _is_class(node):
        return writer.render(node)
    if node.type == "regex" or (node.type == "string" and strings == "whole"):
        return f"{{ message: {text(node)} }}"
    if (message := string_value(node)) and message.isprintable() and strings == "part":
        pattern = re.sub(r"[\\^$.*+?()\[\]{}|/]", r"\\\g<0>", message)
        return f"{{ message: /{pattern}/ }}"
    return None


def _expect(writer: Writer, error: Operand, node: Node, strings: Strings, same_error: bool) -> None:
    if node.type == "object":
        _expect_fields(writer, error, node)
        return
    string = f"{_MESSAGE}.includes($1)" if strings == "part" else f"{_MESSAGE} === $1"
    operands = [error, writer.operand(node)]
    if _is_class(node):
        writer.check(checks.INSTANCE, operands)
    elif node.type == "regex":
        writer.check(Check(f"assert.match({_MESSAGE}, $1)"), operands)
    elif node.type in ("string", "template_string"):
        writer.check(checks.holds(string), operands)
    elif node.type in FUNCTION_VALUES:
        writer.check(Check("assert.notStrictEqual($1($0), false)"), operands)
    else:
        other = "$0 === $1" if same_error else _SAME_ERROR
        writer.check(Check(_ANY_EXPECTATION.format(string=string, message=_MESSAGE, other=other)), operands)


def _expect_fields(writer: Writer, error: Operand, fields: Node) -> None:
    for pair in parts(fields):
        if pair.type not in ("pair", "shorthand_property_identifier"):
            raise unsupported("an expected error that is not written out")
        key, value = (
            (key_name(field(pair, "key")), field(pair, "value"))
            if pair.type == "pair"
            else (text(pair), pair)
        )
        expected = writer.operand(value)
        if key in ("instanceOf", "is"):
            writer.check(checks.INSTANCE if key == "instanceOf" else checks.SAME, [error, expected])
        elif key.isidentifier():
            check = checks.MATCHES if value.type == "regex" else checks.DEEP
            writer.check(check, [Operand(f"{error.code}.{key}"), expected])
        else:
            raise unsupported("an expected error with computed keys")
