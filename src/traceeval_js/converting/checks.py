"""The checks that assertions of any library come down to, written with `node:assert`.

Where the two do not mean quite the same, the check here errs on the strict side: better to lose a
test than to pass a wrong expectation.
"""

import json
import re
from collections.abc import Callable, Sequence

import attrs
from tree_sitter import Node

from traceeval.backend import reasons
from traceeval.backend.reasons import SkipError
from traceeval_js.parsing.shapes import COMPUTED, key_name
from traceeval_js.parsing.syntax import field, parts, text, walk

_CONSTANT = frozenset({"identifier", "number", "string", "true", "false", "null", "undefined", "this"})
_PRIMARY = (_CONSTANT - {"number"}) | {
    *("call_expression", "member_expression", "subscript_expression", "parenthesized_expression"),
    *("array", "regex", "template_string"),
}
_DATA = (_CONSTANT - {"identifier", "this"}) | {
    *("object", "array", "pair", "property_identifier", "string_fragment", "escape_sequence"),
    *("unary_expression", "comment"),
}
_SLOT = re.compile(r"\$(\d)")
TEMPORARIES = ("actual", "expected", "further")


@attrs.frozen
class Check:
    """The template of one check, and of its negation if it has one.

    In it `$0` is the subject, `$1` and `$2` are arguments, and `assert` is `node:assert`.
    """

    positive: str
    negative: str | None = None

    @property
    def arity(self) -> int:
        return max(map(int, _SLOT.findall(self.positive)), default=-1) + 1


def holds(condition: str, given: str = "") -> Check:
    """Makes the check that a condition is true. `given` must be true whether or not the check is negated."""
    guard = f"{given} && " if given else ""
    return Check(f"assert.ok({guard}{condition})", f"assert.ok({guard}!({condition}))")


def equals(left: str, right: str) -> Check:
    """Makes the check that two expressions are strictly equal."""
    return Check(f"assert.strictEqual({left}, {right})", f"assert.notStrictEqual({left}, {right})")


TRUTHY = Check("assert.ok($0)", "assert.ok(!$0)")
SAME = equals("$0", "$1")
IDENTICAL = Check(SAME.positive, "assert.ok($0 !== $1)")
LOOSELY_SAME = Check("assert.equal($0, $1)", "assert.notEqual($0, $1)")
DEEP_STRICT = Check("assert.deepStrictEqual($0, $1)", "assert.notDeepStrictEqual($0, $1)")
DEEP_LOOSE = Check("assert.deepEqual($0, $1)", "assert.notDeepEqual($0, $1)")
DEEP = Check(DEEP_STRICT.positive, DEEP_LOOSE.negative)
"""For equality that ignores prototypes, and so lies between the two."""
MATCHES = Check("assert.match($0, $1)", "assert.doesNotMatch($0, $1)")
INSTANCE = holds("$0 instanceof $1")
EXISTS = Check("assert.notEqual($0, null)", "assert.equal($0, null)")
ABOVE, AT_LEAST, BELOW, AT_MOST = (holds(f"$0 {sign} $1") for sign in (">", ">=", "<", "<="))
CLOSE = holds("Math.abs($0 - $1) <= $2")
LENGTH = equals("$0.length", "$1")
CONTAINS = holds("(typeof $0 === 'string' ? $0 : [...$0]).includes($1)")
CONTAINS_EQUAL = Check(
    "assert.ok([...$0].some((item) => util.isDeepStrictEqual(item, $1)))",
    "assert.ok(![...$0].some((item) => JSON.stringify(item) === JSON.stringify($1)))",
)
EMPTY = equals("$0.length ?? $0.size ?? Object.keys($0).length", "0")
HAS = holds("$1 in Object($0)", "$0 != null")
HAS_OWN = holds("Object.hasOwn($0, $1)")
NO_ERROR = Check("assert.ifError($0 || null)")
CONSTANTS = {name: equals("$0", name) for name in ("true", "false", "null", "undefined", "NaN")}


def of_type(name: str) -> Check:
    """Makes the check that the subject has a type, named as chai and should.js name it."""
    name = name.lower()
    if name in ("string", "number", "boolean", "function", "symbol", "bigint", "undefined"):
        return equals("typeof $0", f"'{name}'")
    return equals("Object.prototype.toString.call($0).slice(8, -1).toLowerCase()", json.dumps(name))


def unsupported(what: str) -> SkipError:
    """Makes the error that skips a test because one of its features has no translation."""
    return SkipError(reasons.UNSUPPORTED, what)


def _is_plain_data(node: Node | None) -> bool:
    """Whether it is a literal that holds an object, and nothing that is computed."""
    kinds = {part.type for part in walk(node)} if node else set()
    return "object" in kinds and kinds <= _DATA


@attrs.frozen
class Operand:
    """The code of one value in a check, with the syntax node that it came from."""

    code: str
    node: Node | None = None
    """None for a variable of ours, or a property of one."""

    @property
    def kind(self) -> str:
        return self.node.type if self.node else "identifier"


@attrs.define
class Writer:
    """Collects the expressions that replace one assertion, in order."""

    name: Callable[[str], str]
    """Gives one of our variables a name that the file does not use."""
    render: Callable[[Node], str]
    steps: list[str] = attrs.Factory(list)
    value: str | None = None
    """What the assertion evaluates to, if that is of use."""
    is_promise: bool = False
    """Whether the last step is a promise that settles once the check is made."""

    def operand(self, node: Node) -> Operand:
        if node.type == "spread_element":
            raise unsupported("spread arguments in an assertion")
        return Operand(self.render(node), node)

    def check(self, check: Check, operands: Sequence[Operand], *, negated: bool = False) -> None:
        template = check.negative if negated else check.positive
        if template is None:
            raise unsupported("a negated assertion")
        if check is DEEP and not negated and len(operands) > 1 and _is_plain_data(operands[1].node):
            # The copy has no prototypes, so an instance can equal the literal that describes it.
            template = "assert.deepStrictEqual(structuredClone($0), $1)"
        padded = [*operands, *[Operand("undefined")] * 3]
        slots = [int(slot) for slot in _SLOT.findall(template)]
        if slots != sorted(set(slots)) or "=>" in template:
            # Each argument is evaluated once, and in the order written.
            padded = [self.hold(padded[slot], slot) for slot in range(max(slots, default=-1) + 1)]
        self.steps.append(self.fill(template, padded))

    def hold(self, operand: Operand, slot: int = 0) -> Operand:
        """An operand that can be read any number of times."""
        if operand.kind in _CONSTANT:
            return operand
        variable = self.name(TEMPORARIES[slot])
        self.steps.append(f"{variable} = {operand.code}")
        return Operand(variable)

    def fill(self, template: str, operands: Sequence[Operand] = ()) -> str:
        template = re.sub(r"\b(assert|util|caught)\b(?!')", lambda match: self.name(match[0]), template)

        def place(match: re.Match[str]) -> str:
            operand = operands[int(match[1])]
            before, after = template[: match.start()], template[match.end() :]
            is_argument = before.endswith(("(", ", ")) and after.startswith((",", ")"))
            return operand.code if is_argument or operand.kind in _PRIMARY else f"({operand.code})"

        return _SLOT.sub(place, template)

    def contains_fields(self, subject: Operand, pattern: Node, leaf: Check, *, nested: bool = True) -> None:
        """Checks each field of an object literal, and no other."""
        if pattern.type != "object":
            raise unsupported("a partial match against anything but an object literal")
        subject = self.hold(subject)
        self.check(EXISTS, [subject])
        for pair in parts(pattern):
            is_shorthand = pair.type == "shorthand_property_identifier"
            key = (
                text(pair)
                if is_shorthand
                else key_name(field(pair, "key"))
                if pair.type == "pair"
                else COMPUTED
            )
            if key == COMPUTED:
                raise unsupported("a partial match with computed keys")
            inner = Operand(
                self.fill("$0", [subject]) + (f".{key}" if key.isidentifier() else f"[{json.dumps(key)}]")
            )
            value = pair if is_shorthand else field(pair, "value")
            if nested and value.type == "object" and parts(value):
                self.contains_fields(inner, value, leaf)
            else:
                self.check(leaf, [inner, self.operand(value)])

    def nested(self) -> "Writer":
        return Writer(self.name, self.render)

    def later(self, promise: str, parameter: str, inner: "Writer") -> None:
        """Makes the checks of `inner` once the promise is fulfilled."""
        self.steps.append(
            f"{promise}.then(({parameter}) => {inner.expression()})" if inner.steps else promise
        )
        self.is_promise = True

    def expression(self) -> str:
        return self.steps[0] if len(self.steps) == 1 else f"({', '.join(self.steps)})"
