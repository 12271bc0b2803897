"""Translates assertions that read as sentences: chai's `expect` and `should`, should.js and expect.js."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from traceeval.backend.reasons import MOCKS, SkipError
from traceeval_js.converting import checks, errors
from traceeval_js.converting.checks import Check, Operand, Writer, holds, unsupported
from traceeval_js.converting.frameworks import Link
from traceeval_js.parsing.syntax import string_value, text


def _named(*rows: tuple[Check, str]) -> dict[str, Check]:
    return {name: check for check, names in rows for name in names.split()}


FILLERS = frozenset(
    {"to", "be", "been", "is", "that", "which", "and", "has", "have", "with", "at", "of", "same", "but"}
    | {"does", "still", "also", "a", "an", "the", "it"}
)
_FLAGS = frozenset({"not", "deep", "own", "all", "any", "only", "ordered", "nested", "length", "lengthOf"})
_FLAGS_WHEN_BARE = frozenset({"include", "includes", "contain", "contains"})
_TYPES = ("String", "Number", "Boolean", "Function", "Array", "Date")
_PROPERTIES = {
    **checks.CONSTANTS,
    **{name.title(): checks.CONSTANTS[name] for name in ("true", "false", "null", "undefined")},
    **{name: checks.of_type(name) for name in _TYPES},
    **_named(
        (checks.TRUTHY, "ok"),
        (checks.EXISTS, "exist exists"),
        (checks.EMPTY, "empty"),
        (holds("typeof $0 === 'object'"), "Object"),
        (holds("$0 instanceof Error"), "Error"),
        (holds("Number.isFinite($0)"), "finite"),
        (holds("Object.isFrozen($0)"), "frozen"),
    ),
}
_COMPARISONS = _named(
    (checks.ABOVE, "above gt greaterThan"),
    (checks.AT_LEAST, "least gte greaterThanOrEqual aboveOrEqual"),
    (checks.BELOW, "below lt lessThan"),
    (checks.AT_MOST, "most lte lessThanOrEqual belowOrEqual"),
    (holds("$1 <= $0 && $0 <= $2"), "within"),
)
_METHODS = _COMPARISONS | _named(
    (checks.IDENTICAL, "equal equals eq exactly be"),
    (checks.DEEP, "eql eqls deepEqual"),
    (checks.INSTANCE, "instanceof instanceOf"),
    (checks.CLOSE, "closeTo approximately"),
    (checks.equals("$0.length ?? $0.size", "$1"), "length lengthOf"),
    (checks.equals("typeof $0", "$1"), "type"),
    (checks.CONTAINS, "include includes contain contains"),
    (holds("$0.includes($1)", "typeof $0 === 'string'"), "string"),
    (holds("$0.startsWith($1)"), "startWith"),
    (holds("$0.endsWith($1)"), "endWith"),
    (holds("$1.includes($0)"), "oneOf"),
    (holds("typeof (typeof $0 === 'function' ? $0.prototype : $0)[$1] === 'function'"), "respondTo"),
    (holds("$1($0)"), "satisfy satisfies"),
    (
        Check(
            "assert.ok(typeof $0 === 'string' ? $0.includes($1)"
            " : $0.some((item) => util.isDeepStrictEqual(item, $1)))"
        ),
        "containEql includeEql",
    ),
)
_MATCHES = Check("assert.match(String($0), $1)", "assert.doesNotMatch(String($0), $1)")
_THROWS = frozenset({"throw", "throws", "Throw", "throwError", "throwException"})
OPENERS = FILLERS | _FLAGS | _THROWS | {*_PROPERTIES, *_METHODS, "match"}
"""The words that can follow `.should`."""


class Sentence:
    """Writes the checks for one chain of words about a subject, such as `.to.have.length(2)`."""

    def __init__(self, writer: Writer, subject: Operand, library: str) -> None:
        self._writer = writer
        self._subject = subject
        self._library = library
        self._flags: set[str] = set()

    def write(self, links: Sequence[Link]) -> None:
        claims = [link for link in links if link.args is not None or link.word in _PROPERTIES]
        if not claims or claims[-1] is not links[-1]:
            raise unsupported(
                f"an assertion that ends in {links[-1].word}" if links else "an empty assertion"
            )
        if len(claims) > 1:
            self._subject = self._writer.hold(self._subject)
        for link in links:
            if any(link is claim for claim in claims):
                is_last = link is links[-1]
                # The libraries disagree on how far a `not` reaches.
                if "not" in self._flags and not is_last:
                    raise unsupported("an assertion that goes on after a negated part")
                self._claim(link.word, link.args or [], is_last)
            elif link.word in _FLAGS | _FLAGS_WHEN_BARE:
                self._flags.add("include" if link.word in _FLAGS_WHEN_BARE else link.word.removesuffix("Of"))
            elif link.word not in FILLERS:
                raise unsupported(link.word)

    def _check(self, check: Check, args: Sequence[Node] = (), subject: Operand | None = None) -> None:
        operands = [subject or self._subject, *map(self._writer.operand, args[: max(check.arity - 1, 0)])]
        self._writer.check(check, operands, negated="not" in self._flags)

    def _claim(self, word: str, args: list[Node], is_last: bool) -> None:
        deep, negated = "deep" in self._flags, "not" in self._flags
        if word in _PROPERTIES:
            self._check(_PROPERTIES[word])
        elif word in _THROWS:
            self._throws(args, is_last)
        elif not args or word.startswith("called"):
            raise SkipError(MOCKS, word) if word.startswith("called") else unsupported(word)
        elif word in ("a", "an"):
            name = string_value(args[0])
            self._check(checks.of_type(name) if name else checks.INSTANCE, args)
        elif "nested" in self._flags:
            self._nested_property(word, args, is_last)
        elif word in ("property", "ownProperty", "haveOwnProperty"):
            self._property(
                self._writer.operand(args[0]),
                args,
                is_own=word != "property" or "own" in self._flags,
                is_last=is_last,
            )
        elif word in ("keys", "key", "members"):
            self._collection(word, args)
        elif word in _FLAGS_WHEN_BARE and args[0].type == "object" and not negated:
            self._includes_object(args[0])
        elif word in _FLAGS_WHEN_BARE and deep:
            self._check(checks.CONTAINS_EQUAL, args)
        elif word in ("match", "matches"):
            self._check(_MATCHES, args)
        elif word in _COMPARISONS and "length" in self._flags:
            self._check(_COMPARISONS[word], args, Operand(self._writer.fill("$0.length", [self._subject])))
        elif word == "eql" and self._library == "expect.js":
            self._check(checks.DEEP_LOOSE, args)
        elif _METHODS.get(word) is checks.IDENTICAL and not deep and text(args[0]) == "0":
            self._check(holds("$0 === $1"), args)  # Unlike `strictEqual`, this takes -0 for 0.
        elif word in _METHODS:
            self._check(checks.DEEP if deep and _METHODS[word] is checks.IDENTICAL else _METHODS[word], args)
        else:
            raise unsupported(word)

    def _throws(self, args: list[Node], is_last: bool) -> None:
        if "not" in self._flags:
            errors.does_not_throw(self._writer, self._subject)
            return
        strings: errors.Strings = "whole" if self._library == "should" else "part"
        errors.throws(
            self._writer,
            self._subject,
            args[:2],
            strings=strings,
            wants_error=not is_last,
            same_error=self._library == "chai",
        )
        self._subject = Operand(self._writer.value or "")

    def _nested_property(self, word: str, args: list[Node], is_last: bool) -> None:
        path = string_value(args[0]) or ""
        if word != "property" or not re.fullmatch(r"[\w$-]+(\.[\w$-]+|\[\d+\])*", path):
            raise unsupported(f"nested.{word} without a plain path")
        *above, last = re.findall(r"[\w$-]+", path)
        owner = self._writer.fill("$0", [self._writer.hold(self._subject)])
        self._subject = Operand(f"({owner}" + "".join(f"?.['{key}']" for key in above) + " ?? {})")
        self._property(Operand(f"'{last}'"), args, is_own=False, is_last=is_last)

    def _property(self, name: Operand, args: list[Node], *, is_own: bool, is_last: bool) -> None:
        writer = self._writer
        owner, key = writer.hold(self._subject), writer.hold(name, 2)
        value = Operand(writer.fill("$0[", [owner]) + f"{key.code}]")
        negated = "not" in self._flags
        if len(args) == 1 or not negated:
            writer.check(checks.HAS_OWN if is_own else checks.HAS, [owner, key], negated=negated)
        if len(args) > 1:
            is_deep = "deep" in self._flags or self._library == "should"
            self._check(checks.DEEP if is_deep else checks.IDENTICAL, args[1:], value)
        if not is_last:
            writer.steps.append(f"{writer.name('actual')} = {value.code}")
            self._subject = Operand(writer.name("actual"))

    def _includes_object(self, pattern: Node) -> None:
        subject = self._writer.hold(self._subject)
        self._writer.check(holds("!Array.isArray($0)"), [subject])
        leaf = checks.DEEP if "deep" in self._flags else checks.IDENTICAL
        self._writer.contains_fields(subject, pattern, leaf, nested=False)

    def _collection(self, word: str, args: list[Node]) -> None:
        writer, flags = self._writer, self._flags
        if (
            "not" in flags
            and (word == "members" or "any" not in flags)
            and (len(args) > 1 or args[0].type != "string")
        ):
            raise unsupported(f"not.{word}")
        if any(node.type == "object" for node in args):
            raise unsupported(f"{word} given as an object")
        found = writer.fill("[...$0]" if word == "members" else "Object.keys($0)", [self._subject])
        listed = ", ".join(map(writer.render, args))
        wanted = f"[...{writer.render(args[0])}]" if word == "members" else f"[{listed}].flat()"
        actual, expected = writer.name("actual"), writer.name("expected")
        writer.steps += [
            f"{actual} = {found}",
            f"{expected} = {wanted}",
        ]
        operands = [Operand(actual), Operand(expected)]
        if "ordered" in flags:
            writer.check(checks.DEEP, operands)
            return
        is_same = "util.isDeepStrictEqual(one, other)" if "deep" in flags else "one === other"
        condition = f"$1.{'some' if 'any' in flags else 'every'}((one) => $0.some((other) => {is_same}))"
        is_part = flags & {"include", "any", "not"} or (self._library == "expect.js" and "only" not in flags)
        if not is_part:
            condition += f" && $0.length === $1.length && $0.every((one) => $1.some((other) => {is_same}))"
        writer.check(holds(condition), operands, negated="not" in flags)
