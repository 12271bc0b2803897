"""Translates the `expect(x).toBe(y)` assertions of jest, vitest and jasmine."""

from collections.abc import Sequence

from tree_sitter import Node

from traceeval.backend.reasons import MOCKS, SkipError
from traceeval_js.converting import checks, errors
from traceeval_js.converting.checks import Check, Operand, Writer, equals, holds, unsupported
from traceeval_js.converting.frameworks import Link
from traceeval_js.parsing.syntax import parts, string_value

MODIFIERS = frozenset({"not", "resolves", "rejects"})
_MATCHERS = {
    "toBe": checks.SAME,
    "toEqual": checks.DEEP,
    "toStrictEqual": checks.DEEP_STRICT,
    "toBeTruthy": checks.TRUTHY,
    "toBeTrue": checks.CONSTANTS["true"],
    "toBeFalse": checks.CONSTANTS["false"],
    "toBeNull": checks.CONSTANTS["null"],
    "toBeUndefined": checks.CONSTANTS["undefined"],
    "toBeNaN": checks.CONSTANTS["NaN"],
    "toBeGreaterThan": checks.ABOVE,
    "toBeGreaterThanOrEqual": checks.AT_LEAST,
    "toBeLessThan": checks.BELOW,
    "toBeLessThanOrEqual": checks.AT_MOST,
    "toBeInstanceOf": checks.INSTANCE,
    "toBeTypeOf": equals("typeof $0", "$1"),
    "toHaveLength": checks.LENGTH,
    "toContain": checks.CONTAINS,
    "toContainEqual": checks.CONTAINS_EQUAL,
    "toMatch": holds("(typeof $1 === 'string' ? $0.includes($1) : $1.test($0))", "typeof $0 === 'string'"),
}
_OPPOSITES = {"toBeFalsy": "toBeTruthy", "toBeDefined": "toBeUndefined"}
_THROWS = ("toThrow", "toThrowError")


def write_matcher(writer: Writer, subject_node: Node, links: Sequence[Link]) -> None:
    """Writes the check for one `expect`. `links` are any modifiers, and then one called matcher."""
    words = [link.word for link in links]
    name, args, negated = words[-1], links[-1].args or [], words.count("not") % 2 == 1
    subject = writer.operand(subject_node)
    if "rejects" in words and name in _THROWS and not negated:
        errors.throws(writer, subject, args, strings="part", is_async=True)
    elif "resolves" in words and name in _THROWS and negated:
        errors.does_not_throw(writer, subject, is_async=True)
    elif "rejects" in words or "resolves" in words:
        value, inner = writer.name("outcome"), writer.nested()
        _write(inner, Operand(value), name, args, negated)
        if "resolves" in words:
            writer.later(
                writer.fill("$0", [subject]),
                value,
                inner,
            )
        else:
            errors.throws(writer, subject, [], strings="part", is_async=True, wants_error=True)
            writer.later(writer.steps.pop(), value, inner)
    else:
        _write(writer, subject, name, args, negated)


def _write(writer: Writer, subject: Operand, name: str, args: list[Node], negated: bool) -> None:
    if name in _OPPOSITES:
        name, negated = _OPPOSITES[name], not negated
    if any(word in name for word in ("Called", "Returned", "Snapshot")):
        raise SkipError(MOCKS, name)
    if name in _THROWS and negated:
        errors.does_not_throw(writer, subject)
    elif name in _THROWS:
        errors.throws(writer, subject, args, strings="part")
    elif name == "toMatchObject" and args and not negated:
        if args[0].type == "object":
            writer.contains_fields(subject, args[0], checks.DEEP)
        else:
            writer.check(checks.DEEP, [subject, writer.operand(args[0])])
    elif name == "toHaveProperty" and args:
        _property(writer, subject, args, negated)
    else:
        writer.check(_check(name, args), [subject, *map(writer.operand, args)], negated=negated)


def _check(name: str, args: list[Node]) -> Check:
    if name == "toBeCloseTo":
        return holds("Math.abs($0 - $1) < " + ("10 ** -$2 / 2" if len(args) > 1 else "0.005"))
    if name == "toMatch" and args and args[0].type == "regex":
        return checks.MATCHES
    if name not in _MATCHERS:
        raise unsupported(name)
    return _MATCHERS[name]


def _property(writer: Writer, subject: Operand, args: list[Node], negated: bool) -> None:
    path = string_value(args[0])
    if args[0].type == "array" and parts(args[0]):
        keys = [writer.render(key) for key in parts(args[0])]
    elif path and all(key.replace("-", "_").isidentifier() or key.isdigit() for key in path.split(".")):
        keys = [f"'{key}'" for key in path.split(".")]
    else:
        raise unsupported("toHaveProperty with a computed path")
    subject = writer.hold(subject)
    owner = Operand(writer.fill("$0", [subject]) + "".join(f"?.[{key}]" for key in keys[:-1]))
    if len(args) == 1:
        writer.check(holds("$0 != null && $1 in Object($0)"), [owner, Operand(keys[-1])], negated=negated)
    else:
        value = Operand(f"{owner.code}?.[{keys[-1]}]")
        writer.check(checks.DEEP, [value, writer.operand(args[1])], negated=negated)
