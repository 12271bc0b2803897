"""Translates the assertions that are one call each: those of tape, tap and ava, and chai's `assert`."""

from tree_sitter import Node

from traceeval.backend.reasons import MOCKS, SkipError
from traceeval_js.converting import checks, errors
from traceeval_js.converting.checks import Check, Operand, Writer, holds, unsupported
from traceeval_js.parsing.shapes import FUNCTION_VALUES

_Table = dict[str, tuple[Check, bool]]


def _table(*rows: tuple[Check, str, str]) -> _Table:
    """Each row has a check, the names that make it, and the names that make its opposite."""
    return {
        name: (check, negated)
        for check, *names in rows
        for negated, listed in zip((False, True), names, strict=True)
        for name in listed.split()
    }


_FAIL = Check("assert.fail()")
_TAPE = _table(
    (checks.TRUTHY, "ok true assert", "notOk false notok assertNot"),
    (
        checks.IDENTICAL,
        "equal equals isEqual strictEqual strictEquals is strictIs isStrict isStrictly",
        "notEqual notEquals isNotEqual doesNotEqual isInequal notStrictEqual notStrictEquals"
        " isNot not inequal",
    ),
    (checks.LOOSELY_SAME, "looseEqual looseEquals", "notLooseEqual notLooseEquals"),
    (
        checks.DEEP_STRICT,
        "deepEqual deepEquals isEquivalent same",
        "notDeepEqual notDeepEquals notEquivalent notDeeply notSame isNotDeepEqual isNotDeeply"
        " isNotEquivalent isInequivalent",
    ),
    (checks.DEEP_LOOSE, "deepLooseEqual", "notDeepLooseEqual"),
    (checks.MATCHES, "match", "doesNotMatch"),
    (checks.NO_ERROR, "error ifError ifErr iferror", ""),
    (_FAIL, "fail", ""),
)
_TAP = _TAPE | _table(
    (
        checks.DEEP_LOOSE,
        "same deepEqual deepEquals equivalent isEquivalent looseEqual looseEquals isLoose looseIs",
        "notSame notDeepEqual notDeepEquals inequivalent notEquivalent looseInequal notDeep deepInequal",
    ),
    (
        checks.DEEP_STRICT,
        "strictSame strictDeepEqual strictDeepEquals strictEquivalent sameStrict deepIs isDeeply isDeep",
        "strictNotSame strictInequivalent strictDeepInequal notSameStrict deepNot notDeeply notStrictSame",
    ),
    (
        holds(
            "(typeof $1 === 'string' ? typeof $0 === $1 || $0?.constructor?.name === $1 : $0 instanceof $1)"
        ),
        "type isa isA",
        "",
    ),
    (checks.HAS, "hasProp", ""),
    (checks.HAS_OWN, "hasOwnProp", ""),
)
_AVA = _table(
    (checks.TRUTHY, "truthy assert ok", "falsy notOk"),
    (checks.CONSTANTS["true"], "true", ""),
    (checks.CONSTANTS["false"], "false", ""),
    (checks.SAME, "is", "not"),
    (checks.DEEP_STRICT, "deepEqual same", "notDeepEqual notSame"),
    (checks.MATCHES, "regex", "notRegex"),
    (checks.NO_ERROR, "ifError", ""),
    (_FAIL, "fail", ""),
)
_CHAI = _table(
    (checks.TRUTHY, "assert ok isOk", "notOk isNotOk"),
    (checks.LOOSELY_SAME, "equal", "notEqual"),
    (checks.IDENTICAL, "strictEqual", "notStrictEqual"),
    (checks.DEEP, "deepEqual deepStrictEqual", "notDeepEqual notDeepStrictEqual"),
    *((checks.CONSTANTS[name.lower()], f"is{name}", f"isNot{name}") for name in ("True", "False", "Null")),
    (checks.CONSTANTS["undefined"], "isUndefined", "isDefined"),
    (checks.CONSTANTS["NaN"], "isNaN", "isNotNaN"),
    *(
        (checks.of_type(name), f"is{name}", f"isNot{name}")
        for name in ("Function", "Object", "Array", "String", "Number", "Boolean")
    ),
    (
        checks.equals("Object.prototype.toString.call($0).slice(8, -1).toLowerCase()", "$1.toLowerCase()"),
        "typeOf",
        "notTypeOf",
    ),
    (checks.EXISTS, "exists", "notExists"),
    (checks.INSTANCE, "instanceOf", "notInstanceOf"),
    (checks.MATCHES, "match", "notMatch"),
    (checks.CONTAINS, "include", "notInclude"),
    (checks.HAS, "property", "notProperty"),
    (checks.equals("$0[$1]", "$2"), "propertyVal", "notPropertyVal"),
    (checks.LENGTH, "lengthOf", ""),
    (checks.EMPTY, "isEmpty", "isNotEmpty"),
    (checks.ABOVE, "isAbove", ""),
    (checks.AT_LEAST, "isAtLeast", ""),
    (checks.BELOW, "isBelow", ""),
    (checks.AT_MOST, "isAtMost", ""),
    (checks.CLOSE, "closeTo approximately", ""),
    (checks.NO_ERROR, "ifError", ""),
    (_FAIL, "fail", ""),
)
_TABLES = {"tape": _TAPE, "tap": _TAP, "ava": _AVA, "chai": _CHAI}
_THROWS = frozenset({"throws", "throw", "Throw"})
_DOES_NOT_THROW = frozenset({"doesNotThrow", "notThrows", "notThrow"})
_REJECTS = frozenset({"rejects", "throwsAsync"})
_RESOLVES = frozenset({"resolves", "notThrowsAsync", "doesNotReject"})
_PARTIAL = frozenset({"has", "hasStrict", "like", "similar", "contains", "includes", "include"})
ASYNCHRONOUS = _REJECTS | _RESOLVES
_SPECIAL = _THROWS | _DOES_NOT_THROW | ASYNCHRONOUS | _PARTIAL | {"pass", "skip"}


def is_assertion(framework: str, method: str) -> bool:
    """Says whether a framework's method is an assertion that this module knows."""
    return framework in _TABLES and (method in _TABLES[framework] or method in _SPECIAL)


def write_method(writer: Writer, framework: str, method: str, args: list[Node], *, is_used: bool) -> None:
    """Writes the check for one call of an assertion method, without its message.

    `is_used` says that the code goes on with the assertion's value.
    """
    if "napshot" in method or method in ("mock", "capture", "intercept", "mockRequire"):
        raise SkipError(MOCKS, method)
    if not is_assertion(framework, method):
        raise unsupported(method)
    subject = writer.operand(args[0]) if args else Operand("undefined")
    if method in ("pass", "skip"):
        writer.check(checks.TRUTHY, [Operand("true")])
    elif method in _THROWS | _REJECTS:
        _throws(writer, framework, subject, args[1:], is_async=method in _REJECTS, is_used=is_used)
    elif method in _DOES_NOT_THROW | _RESOLVES:
        errors.does_not_throw(writer, subject, is_async=method in _RESOLVES)
    elif framework != "chai" and (method in _PARTIAL or (framework, method) == ("tap", "match")):
        _partial(writer, method, subject, args[1:])
    elif method in _TABLES[framework]:
        check, negated = _TABLES[framework][method]
        operands = [subject, *map(writer.operand, args[1 : check.arity])]
        writer.check(check, operands, negated=negated)
    else:
        raise unsupported(method)


def _throws(
    writer: Writer, framework: str, subject: Operand, rest: list[Node], *, is_async: bool, is_used: bool
) -> None:
    if framework == "chai":
        errors.throws(writer, subject, rest[:2], strings="part", wants_error=is_used, same_error=True)
        return
    if framework == "ava":
        errors.throws(writer, subject, rest[:1], strings="whole", is_async=is_async, wants_error=is_used)
        return
    # In tape and tap a string is the assertion's own message.
    expected = [
        node for node in rest[:2] if node.type not in ("string", "template_string", "binary_expression")
    ][:1]
    if (
        framework == "tape"
        and rest[:1] == expected
        and expected
        and expected[0].type not in ("null", "undefined")
    ):
        call = "assert.rejects" if is_async else "assert.throws"
        writer.check(Check(f"{call}($0, $1)"), [subject, writer.operand(expected[0])])
        writer.is_promise = is_async
    elif expected and expected[0].type in FUNCTION_VALUES:
        raise unsupported("a function as the expected error")
    else:
        expected = expected if framework == "tap" else []
        errors.throws(writer, subject, expected, strings="part", is_async=is_async, wants_error=is_used)


def _partial(writer: Writer, method: str, subject: Operand, rest: list[Node]) -> None:
    if not rest:
        raise unsupported(method)
    pattern = rest[0]
    if method == "match" and pattern.type == "regex":
        writer.check(Check("assert.match(String($0), $1)"), [subject, writer.operand(pattern)])
    elif method == "match" and pattern.type in ("string", "template_string"):
        writer.check(holds("String($0).includes($1)"), [subject, writer.operand(pattern)])
    elif pattern.type == "object":
        writer.contains_fields(subject, pattern, checks.DEEP)
    else:
        writer.check(checks.DEEP, [subject, writer.operand(pattern)])
