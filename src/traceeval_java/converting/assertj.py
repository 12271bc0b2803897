"""Translates AssertJ's chains into plain statements, with one check for each link."""

import re
from collections.abc import Callable

from tree_sitter import Node

from traceeval_java.analysis.model import Type
from traceeval_java.converting import conditions
from traceeval_java.converting.conditions import Condition, Value, all_of, as_list, compare, size_of, truth
from traceeval_java.converting.frameworks import UnsupportedError
from traceeval_java.converting.statements import Statements
from traceeval_java.parsing import syntax
from traceeval_java.parsing.signatures import arguments_of

_DESCRIPTIONS = ("as", "describedAs", "withFailMessage", "overridingErrorMessage")
_NAMED_EXCEPTION = re.compile(r"assertThat(\w*Exception)")
_TEXT = Type("java.lang.String")
_ZERO = Value("0", Type("int"))


def _equal(actual: Value, expected: Value) -> Condition:
    return conditions.equal(expected, actual, deep=True)


def _is_empty(actual: Value) -> Condition:
    return compare(size_of(actual), "==", 0) if actual.type.dimensions else truth(f"{actual}.isEmpty()")


def _calls(method: str) -> Callable[[Value, Value], Condition]:
    return lambda actual, argument: truth(f"{actual}.{method}({argument.text})")


def _orders(operator: str) -> Callable[[Value, Value], Condition]:
    return lambda actual, bound: conditions.ordered(actual, operator, bound)


def _contains(actual: Value, element: Value) -> Condition:
    holder = as_list(actual) if actual.type.dimensions else actual
    return truth(f"{holder}.contains({element.text})")


def _about_message(method: str) -> Callable[[Value, Value], Condition]:
    return lambda thrown, text: truth(f"{thrown}.getMessage().{method}({text.text})")


_PLAIN: dict[str, Callable[[Value], Condition]] = {
    "isTrue": truth,
    "isFalse": lambda actual: ~truth(actual),
    "isNull": conditions.is_null,
    "doesNotThrowAnyException": conditions.is_null,
    "isNotNull": lambda actual: ~conditions.is_null(actual),
    "isEmpty": _is_empty,
    "isNotEmpty": lambda actual: ~_is_empty(actual),
    "isBlank": lambda actual: truth(f"{actual}.isBlank()"),
    "isNotBlank": lambda actual: ~truth(f"{actual}.isBlank()"),
    "isPresent": lambda actual: truth(f"{actual}.isPresent()"),
    "isNotPresent": lambda actual: ~truth(f"{actual}.isPresent()"),
    "isZero": lambda actual: compare(actual, "==", 0),
    "isNotZero": lambda actual: ~compare(actual, "==", 0),
    "isOne": lambda actual: compare(actual, "==", 1),
    "isPositive": lambda actual: conditions.ordered(actual, ">", _ZERO),
    "isNegative": lambda actual: conditions.ordered(actual, "<", _ZERO),
    **dict.fromkeys(
        ("hasNoCause", "withNoCause"), lambda thrown: compare(f"{thrown}.getCause()", "==", "null")
    ),
}
_WITH_VALUE: dict[str, Callable[[Value, Value], Condition]] = {
    "isEqualTo": _equal,
    "isNotEqualTo": lambda actual, other: ~conditions.equal(other, actual, negated=True, deep=True),
    "isSameAs": conditions.same,
    "isNotSameAs": lambda actual, other: ~conditions.same(actual, other),
    "isInstanceOf": conditions.instance_of,
    "isExactlyInstanceOf": lambda actual, wanted: conditions.same(Value(f"{actual}.getClass()"), wanted),
    "hasSize": lambda actual, size: compare(size_of(actual), "==", size),
    "hasToString": lambda actual, text: _equal(Value(f"{actual}.toString()", _TEXT), text),
    "hasValue": lambda actual, value: _equal(Value(f"{actual}.get()"), value),
    "hasSameHashCodeAs": lambda actual, other: compare(f"{actual}.hashCode()", "==", f"{other}.hashCode()"),
    "isEqualByComparingTo": _orders("=="),
    "isGreaterThan": _orders(">"),
    "isGreaterThanOrEqualTo": _orders(">="),
    "isLessThan": _orders("<"),
    "isLessThanOrEqualTo": _orders("<="),
    "isEqualToIgnoringCase": _calls("equalsIgnoreCase"),
    **{name: _calls(name) for name in ("startsWith", "endsWith", "matches", "containsKey", "containsValue")},
    "doesNotContainKey": lambda actual, key: ~_calls("containsKey")(actual, key),
    **{
        prefix + ending: _about_message(method)
        for prefix in ("hasMessage", "withMessage")
        for ending, method in (
            ("", "equals"),
            ("Containing", "contains"),
            ("StartingWith", "startsWith"),
            ("EndingWith", "endsWith"),
            ("Matching", "matches"),
        )
    },
    **dict.fromkeys(
        ("hasCauseInstanceOf", "withCauseInstanceOf"),
        lambda thrown, wanted: conditions.instance_of(Value(f"{thrown}.getCause()"), wanted),
    ),
}


def rewrite(chain: list[Node], out: Statements) -> None:
    """Adds the statements for one AssertJ assertion.

    `chain` holds its calls, from `assertThat...` outwards.
    """
    first, *links = chain
    links = [link for link in links if syntax.name(link) not in _DESCRIPTIONS]
    name, arguments = syntax.name(first), arguments_of(first)
    named = _NAMED_EXCEPTION.fullmatch(name)
    if name == "assertThat" and len(arguments) == 1:
        actual = out.pinned(arguments[0], "actual")
    elif name in ("assertThatThrownBy", "assertThatCode"):
        actual = out.thrown_by(arguments[0])
        if name == "assertThatThrownBy":
            out.check(~conditions.is_null(actual))
    elif (named or name == "assertThatExceptionOfType") and links and syntax.name(links[0]) == "isThrownBy":
        code = arguments_of(links.pop(0))[0]
        if name == "assertThatNoException":
            return out.must_not_throw(code)
        actual = out.must_throw(code, _exception_class(named[1]) if named else out.value(arguments[0]))
    else:
        raise UnsupportedError(name)
    for link in links:
        out.check(_condition(actual, link, out))
    return None


def _exception_class(name: str) -> Value:
    return Value(f"java.io.{name}.class" if name == "IOException" else f"{name}.class")


def _condition(actual: Value, link: Node, out: Statements) -> Condition:
    name, arguments = syntax.name(link), arguments_of(link)
    if name in _PLAIN and not arguments:
        return _PLAIN[name](actual)
    if name in ("isCloseTo", "isEqualTo") and syntax.name(arguments[-1]) in ("within", "offset"):
        tolerance = out.value(arguments_of(arguments[-1])[0])
        return compare(f"Math.abs({actual} - {out.value(arguments[0])})", "<=", tolerance)
    values = [out.value(argument) for argument in arguments]
    if name in _WITH_VALUE and len(values) == 1:
        return _WITH_VALUE[name](actual, values[0])
    match name:
        case "contains" if actual.type.simple_name == "Optional":
            return _WITH_VALUE["hasValue"](actual, values[0])
        case "contains":
            return all_of(_contains(actual, value) for value in values)
        case "doesNotContain" if not any(value.type.dimensions or value.type.is_unknown for value in values):
            return all_of(~_contains(actual, value) for value in values)
        case "containsExactly":
            return truth(f"{as_list(actual)}.equals({conditions.list_of(values)})")
        case "containsExactlyElementsOf":
            return truth(f"{as_list(actual)}.equals({as_list(values[0])})")
        case "containsExactlyInAnyOrder":
            return conditions.same_elements(actual, values)
        case "containsEntry":
            return conditions.has_entry(actual, *values)
        case "isBetween":
            return all_of(
                conditions.ordered(actual, *bound) for bound in zip((">=", "<="), values, strict=True)
            )
    raise UnsupportedError(f"AssertJ's {name}")
