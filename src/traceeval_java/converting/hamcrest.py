"""Translates Hamcrest's `assertThat(actual, matcher)` into a plain condition."""

from collections.abc import Callable

from tree_sitter import Node

from traceeval_java.converting import conditions
from traceeval_java.converting.conditions import Condition, Value, all_of, any_of, as_list, compare, truth
from traceeval_java.converting.frameworks import UnsupportedError, owner_of
from traceeval_java.converting.statements import Statements
from traceeval_java.parsing import syntax
from traceeval_java.parsing.signatures import arguments_of


def _calls(method: str) -> Callable[[Value, Value], Condition]:
    return lambda actual, argument: truth(f"{actual}.{method}({argument.text})")


def _orders(operator: str) -> Callable[[Value, Value], Condition]:
    return lambda actual, bound: conditions.ordered(actual, operator, bound)


_PLAIN: dict[str, Callable[[Value], Condition]] = {
    "nullValue": conditions.is_null,
    "notNullValue": lambda actual: ~conditions.is_null(actual),
    **dict.fromkeys(
        ("empty", "emptyString", "isEmptyString", "anEmptyMap"), lambda it: truth(f"{it}.isEmpty()")
    ),
    "emptyArray": lambda actual: compare(f"{actual}.length", "==", 0),
    "emptyIterable": lambda actual: ~truth(f"{actual}.iterator().hasNext()"),
}
_WITH_VALUE: dict[str, Callable[[Value, Value], Condition]] = {
    "equalTo": conditions.deep_equal,
    **dict.fromkeys(("sameInstance", "theInstance"), conditions.same),
    **dict.fromkeys(("instanceOf", "isA"), conditions.instance_of),
    "containsString": _calls("contains"),
    "startsWith": _calls("startsWith"),
    "endsWith": _calls("endsWith"),
    "equalToIgnoringCase": _calls("equalsIgnoreCase"),
    "greaterThan": _orders(">"),
    "greaterThanOrEqualTo": _orders(">="),
    "lessThan": _orders("<"),
    "lessThanOrEqualTo": _orders("<="),
    "hasKey": _calls("containsKey"),
    "hasValue": _calls("containsValue"),
}
_ABOUT_PART = {
    "hasSize": "{}.size()",
    "aMapWithSize": "{}.size()",
    "arrayWithSize": "{}.length",
    "hasToString": "String.valueOf((Object) {})",
}
_OF_ELEMENTS = {
    "contains": "equals",
    "arrayContaining": "equals",
    "hasItem": "containsAll",
    "hasItems": "containsAll",
    "hasItemInArray": "containsAll",
}
_OTHERS = ("is", "not", "allOf", "anyOf", "closeTo", "containsInAnyOrder", "hasEntry")
_KNOWN = frozenset({*_PLAIN, *_WITH_VALUE, *_ABOUT_PART, *_OF_ELEMENTS, *_OTHERS})


def rewrite(call: Node, out: Statements) -> None:
    """Adds the check for one `assertThat` call. Raises `UnsupportedError` for an unknown matcher."""
    *reason, subject, matcher = arguments_of(call)
    if not reason and out.type_of(matcher).unboxed == "boolean":
        out.check(truth(out.value(matcher)), out.message(subject))
    elif _is_matcher(matcher, out):
        condition = _matches(out.pinned(subject, "actual"), matcher, out)
        out.check(condition, out.message(reason[0] if reason else None))
    else:
        raise UnsupportedError(f"the matcher {syntax.name(matcher) or syntax.text(matcher)[:40]}")


def _is_matcher(node: Node, out: Statements) -> bool:
    """Says whether an argument is a matcher.

    An unknown one raises, since as a value it would equal nothing.
    """
    scope = out.rewriting.scope
    if out.type_of(node).name.endswith("Matcher"):
        raise UnsupportedError("a matcher of the tests' own")
    if node.type != "method_invocation":
        return False
    name, before = syntax.name(node), node.child_by_field_name("object")
    own = scope.file.meanings.overloads.get(node)
    is_imported = (
        before is None
        and not (own and own.candidates)
        and any(line.imported.startswith("org.hamcrest.") for line in scope.file.imports_named("*"))
    )
    if not is_imported and not owner_of(node, scope):
        return False
    if name not in _KNOWN:
        raise UnsupportedError(f"the matcher {name}")
    return True


def _matches_or_equals(actual: Value, node: Node, out: Statements) -> Condition:
    if _is_matcher(node, out):
        return _matches(actual, node, out)
    return conditions.deep_equal(actual, out.value(node))


def _matches(actual: Value, matcher: Node, out: Statements) -> Condition:
    name, arguments = syntax.name(matcher), arguments_of(matcher)
    if name in _PLAIN:
        return _PLAIN[name](actual)
    if name in ("is", "not"):
        inner = _matches_or_equals(actual, arguments[0], out)
        return inner if name == "is" else ~inner
    if name in _ABOUT_PART:
        return _matches_or_equals(Value(_ABOUT_PART[name].format(actual)), arguments[0], out)
    are_matchers = [_is_matcher(argument, out) for argument in arguments]
    if name in ("allOf", "anyOf") and all(are_matchers):
        return (all_of if name == "allOf" else any_of)([_matches(actual, inner, out) for inner in arguments])
    if any(are_matchers) or name in ("allOf", "anyOf"):
        raise UnsupportedError(f"the matcher {name} with these arguments")
    values = [out.value(argument) for argument in arguments]
    if name in _WITH_VALUE and len(values) == 1:
        return _WITH_VALUE[name](actual, values[0])
    if name in _OF_ELEMENTS:
        return truth(f"{as_list(actual)}.{_OF_ELEMENTS[name]}({conditions.list_of(values)})")
    if name == "containsInAnyOrder":
        return conditions.same_elements(actual, values)
    if name == "closeTo":
        return compare(f"Math.abs({actual} - {values[0]})", "<=", values[1])
    if name == "hasEntry":
        return conditions.has_entry(actual, *values)
    raise UnsupportedError(f"the matcher {name} with these arguments")
