"""Recognizes the calls with which test runners are given tests, groups of them and hooks."""

from typing import Literal

from tree_sitter import Node

from traceeval_js.parsing import syntax
from traceeval_js.parsing.outline import Module
from traceeval_js.parsing.shapes import FUNCTION_VALUES, arguments, dotted

Role = Literal["test", "group", "hook"]

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("it", "test", "specify", "tape", "xit", "xtest", "fit"), "test"),
    **dict.fromkeys(("describe", "context", "suite", "xdescribe", "fdescribe", "xcontext"), "group"),
    **dict.fromkeys(("before", "after", "beforeEach", "afterEach", "beforeAll", "afterAll"), "hook"),
    **dict.fromkeys(("setup", "teardown", "suiteSetup", "suiteTeardown"), "hook"),
}


def registrations_in(module: Module) -> list[Node]:
    """The calls in a file that register a test or a group."""
    calls = syntax.find_all(module.root, frozenset({"call_expression"}), module.path)
    return [call for call in calls if role_of(call) in ("test", "group")]


def role_of(call: Node) -> Role | None:
    """What a call such as `it(...)`, `describe.each(rows)(...)` or `test.before(...)` registers."""
    if call.type != "call_expression" or not (given := arguments(call)):
        return None
    callee, words = call, list[str]()
    while callee.type == "call_expression":
        callee, keys = dotted(syntax.field(callee, "function"))
        words[:0] = keys
    first = syntax.text(callee) if callee.type == "identifier" else ""
    roles = [_ROLES[word] for word in (first, *words) if word in _ROLES]
    is_titled = len(given) > 1 and given[0].type in ("string", "template_string")
    if not roles or (first not in _ROLES and not is_titled):
        return None
    return roles[-1] if roles[-1] == "hook" or len(given) > 1 or given[0].type in FUNCTION_VALUES else None
