"""Reads the calls that register a test, a suite or a hook."""

import attrs
from tree_sitter import Node

from traceeval.backend import reasons
from traceeval.backend.reasons import SkipError
from traceeval_js.converting.frameworks import ROLES, Chain
from traceeval_js.converting.variables import Variables
from traceeval_js.parsing.shapes import key_name, parameters
from traceeval_js.parsing.syntax import field, parts, string_value, text

WITH_CONTEXT = frozenset({"tape", "tap", "ava", "node:test"})
"""The frameworks that hand each test an object."""
TIMING = frozenset({"timeout", "slow", "retries"})
_SKIPS = frozenset({"skip", "todo", "failing", "fails"})
_NEUTRAL = TIMING | {
    "only",
    "serial",
    "concurrent",
    "sequential",
    "always",
    "cb",
    "each",
    "skipIf",
    "runIf",
    "",
}
_NOT_CALLBACKS = frozenset({"string", "template_string", "number", "object", "binary_expression"})


@attrs.frozen(kw_only=True)
class Registration:
    """One call that registers a test, a suite or a hook, such as `it("adds", () => ...)`."""

    role: str
    """One of the values of `ROLES`."""
    framework: str
    title: str
    callback: Node | None
    """As it is written in the call, which may be by name."""
    function: Node | None
    extra: list[Node]
    """The arguments of an ava macro."""
    table: Node | None
    """The rows of `.each`."""
    must_end: bool
    """Whether it is over only once it calls `end`, fulfils a plan or settles a promise."""
    obstacle: SkipError | None

    @property
    def context(self) -> Node | None:
        """The parameter that receives the framework's object."""
        listed = parameters(self.function) if self.function else []
        if not listed or self.framework not in WITH_CONTEXT or listed[0].type != "identifier":
            return None
        is_old_tap_hook = self.role != "test" and text(listed[0]) in ("done", "cb", "next")
        return None if is_old_tap_hook else listed[0]


def read_registration(chain: Chain, variables: Variables) -> Registration | None:
    """Reads a framework's call as a registration, or returns None if it registers nothing."""
    words = chain.words
    calls = [link for link in chain.links if link.args is not None and link.word not in TIMING]
    if not calls or (chain.links[-1].args is None) or (chain.context and words[0] == "context"):
        return None
    given = calls[-1].args or []
    is_root_marker = chain.framework == "tap" and words[0] in ("skip", "todo", "only") and len(given) > 1
    role = "test" if is_root_marker else ROLES.get(words[0])
    table = next((link.args[0] for link in calls if link.word == "each" and link.args), None)
    if role is None or (len(calls) == 1 and calls[0].word in ("each", "skipIf", "runIf", "extend")):
        return None
    if chain.context and role == "after_each" and words[0] != "afterEach":
        role = "after_all"
    callback = next((node for node in given if variables.function_of(node)), None)
    function = variables.function_of(callback) if callback else None
    obstacle = None
    if _SKIPS.intersection(words) or words[0].startswith("x") or any(map(_says_skip, given)):
        obstacle = SkipError(reasons.MARKED_SKIP)
    elif unknown := [word for word in words[1:] if word not in _NEUTRAL]:
        obstacle = SkipError(reasons.UNSUPPORTED, f"{words[0]}.{unknown[0]}")
    elif table and table.type == "template_string":
        obstacle = SkipError(reasons.UNSUPPORTED, "a table written as a template")
    elif function is None and all(node.type in _NOT_CALLBACKS for node in given):
        obstacle = SkipError(reasons.MARKED_SKIP, "it has no body")
    elif function is None or "generator" in function.type:
        obstacle = SkipError(reasons.UNSUPPORTED, "its body is not a plain function in this file")
    named = given[0] if given and given[0] != callback else None
    return Registration(
        role=role,
        framework=chain.framework,
        title=" ".join((string_value(named) or text(named)).split()) if named else "",
        callback=callback,
        function=function,
        extra=given[given.index(callback) + 1 :] if callback and chain.framework == "ava" else [],
        table=table,
        must_end=chain.framework in ("tape", "tap") or "cb" in words,
        obstacle=obstacle,
    )


def _says_skip(options: Node) -> bool:
    """A skip that depends on something is not taken: the test then has to pass."""
    return options.type == "object" and any(
        pair.type == "pair"
        and key_name(field(pair, "key")) in _SKIPS
        and field(pair, "value").type in ("true", "string")
        for pair in parts(options)
    )
