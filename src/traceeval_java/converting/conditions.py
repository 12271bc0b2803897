"""Writes the Java expressions that decide a check. Where types are not known, they err towards failing."""

from collections.abc import Iterable

import attrs

from traceeval_java.analysis.model import UNKNOWN, Type
from traceeval_java.converting.frameworks import UnsupportedError

THROWABLE = "java.lang.Throwable"
FLOATING = ("float", "double")


@attrs.frozen
class Value:
    """The text of a Java expression, with its static type."""

    text: str
    type: Type = UNKNOWN
    is_primary: bool = True
    """Whether it can stand beside any operator as it is."""

    def __str__(self) -> str:
        return self.text if self.is_primary else f"({self.text})"

    @property
    def is_reference(self) -> bool:
        return not self.type.is_unknown and not self.type.is_primitive

    @property
    def as_object(self) -> str:
        return str(self) if self.is_reference else f"(Object) {self}"


@attrs.frozen
class Condition:
    """A check as two Java expressions: one is true when it holds, and the other when it fails."""

    holds: str
    fails: str

    def __invert__(self) -> "Condition":
        return Condition(self.fails, self.holds)


def truth(primary: object) -> Condition:
    """Makes a condition of a boolean expression, which must need no parentheses after a `!`."""
    return Condition(str(primary), f"!{primary}")


def compare(left: object, operator: str, right: object) -> Condition:
    """Makes the condition `left operator right`, with a negation that is also right for NaN."""
    holds = f"{left} {operator} {right}"
    # With NaN, `a < b` and `a >= b` are both false.
    return Condition(holds, f"{left} != {right}" if operator == "==" else f"!({holds})")


def all_of(conditions: Iterable[Condition]) -> Condition:
    """Joins conditions with `&&`. With none, the result always holds."""
    listed = list(conditions)
    if len(listed) == 1:
        return listed[0]
    return truth("(" + (" && ".join(condition.holds for condition in listed) or "true") + ")")


def any_of(conditions: Iterable[Condition]) -> Condition:
    """Joins conditions with `||`. With none, the result never holds."""
    return truth("(" + (" || ".join(condition.holds for condition in conditions) or "false") + ")")


def is_null(value: Value) -> Condition:
    """Makes the condition that a value is null. A primitive is boxed first, so that it compiles."""
    return compare(value.as_object if value.type.is_primitive else value, "==", "null")


def same(one: Value, other: Value) -> Condition:
    """Makes the condition that two values are the same object, whatever their static types."""
    return compare(f"(Object) {one}", "==", other.as_object)


def instance_of(value: Value, class_value: Value) -> Condition:
    """Makes the condition that a value is an instance of a class, with `instanceof` for a class literal."""
    if class_value.text.endswith(".class") and class_value.is_primary:
        subject = value if value.type.erased == THROWABLE else f"(Object) {value}"
        return truth(f"({subject} instanceof {class_value.text.removesuffix('.class')})")
    return truth(f"{class_value}.isInstance({value.text})")


def deep_equal(one: Value, other: Value) -> Condition:
    """Makes the condition that two values are equal, comparing arrays element by element."""
    return truth(f"java.util.Objects.deepEquals({one.text}, {other.text})")


def equal(expected: Value, actual: Value, *, negated: bool = False, deep: bool = False) -> Condition:
    """Makes the condition of `assertEquals`: by value if either side is primitive, and else with `equals`.

    Boxing makes 1 differ from 1L. That can only fail a check, unless the check is `negated`.
    """
    types = (expected.type, actual.type)
    primitives = {known.name for known in types if known.is_primitive}
    if primitives and all(known.unboxed or known.is_unknown for known in types):
        names = {known.unboxed for known in types}
        if names.intersection(FLOATING):
            box = "Double" if "double" in names or None in names else "Float"
            return compare(f"{box}.compare({expected.text}, {actual.text})", "==", 0)
        if negated or None not in names or primitives.isdisjoint(("int", "boolean")):
            return compare(expected, "==", actual)
    if negated and all(known.is_unknown for known in types):
        raise UnsupportedError("an inequality between two values of unknown type")
    if expected.type.is_string and expected.text.startswith('"') and expected.is_primary:
        return truth(f"{expected}.equals({actual.text})")
    # Objects.equals would not ask the object.
    if expected.text == actual.text and expected.type.cls and expected.type.cls.is_in_program:
        return truth(f"{expected}.equals({actual.text})")
    return (
        deep_equal(expected, actual)
        if deep
        else truth(f"java.util.Objects.equals({expected.text}, {actual.text})")
    )


def close(expected: Value, actual: Value, delta: Value) -> Condition:
    """Makes the condition that two numbers differ by at most `delta`.

    It evaluates `expected` and `actual` twice, unless `expected` is a plain number.
    """
    near = compare(f"Math.abs((double) {actual} - {expected})", "<=", delta)
    if is_number(expected):
        return near
    return any_of([compare(f"Double.compare({expected.text}, {actual.text})", "==", 0), near])


def is_number(value: Value) -> bool:
    """Says whether an expression is just a numeric literal, perhaps with a minus sign."""
    return value.text.lstrip("-.")[:1].isdigit() and not set(value.text).intersection(" (/*")


def ordered(value: Value, operator: str, bound: Value) -> Condition:
    """Makes a comparison such as `<`: with the operator for numbers, and with `compareTo` for objects."""
    if value.type.unboxed or bound.type.unboxed:
        return compare(value, operator, bound)
    return compare(f"{value}.compareTo({bound.text})", operator, 0)


def size_of(value: Value) -> str:
    """Writes the expression for the length of an array or of text, or for the size of a collection."""
    if value.type.dimensions:
        return f"{value}.length"
    is_text = value.type.simple_name in ("String", "CharSequence", "StringBuilder", "StringBuffer")
    return f"{value}.length()" if is_text else f"{value}.size()"


def as_list(value: Value) -> str:
    """Writes the expression for a list of the elements of an iterable, or of an array of objects."""
    if value.type.dimensions:
        if value.type.array(-1).is_primitive:
            raise UnsupportedError("a check of the elements of a primitive array")
        return f"java.util.Arrays.asList({value.text})"
    return f"java.util.stream.StreamSupport.stream({value}.spliterator(), false).toList()"


def list_of(values: Iterable[Value]) -> str:
    """Writes the expression for a list of these values, as objects."""
    return f"java.util.Arrays.<Object>asList({', '.join(value.text for value in values)})"


def same_elements(value: Value, elements: Iterable[Value]) -> Condition:
    """Makes the condition that a value has just these elements, each as often, in any order."""
    collectors = "java.util.stream.Collectors"
    counted = (
        f".stream().collect({collectors}.groupingBy(java.util.Optional::ofNullable, {collectors}.counting()))"
    )
    return truth(f"{as_list(value)}{counted}.equals({list_of(elements)}{counted})")


def has_entry(value: Value, key: Value, expected: Value) -> Condition:
    """Makes the condition that a map holds the expected value under a key."""
    return truth(
        f"{value}.entrySet().contains(new java.util.AbstractMap.SimpleEntry<>({key.text}, {expected.text}))"
    )
