"""Studies how a test uses the object that tape, tap, ava or `node:test` hands it.

These frameworks record a failure and go on, count assertions, and wait for an end. Where a test relies
on none of that, its `t` vanishes. Otherwise `t` becomes a plain record of counts, checked at exit.
"""

import attrs
from tree_sitter import Node

from traceeval_js.converting import methods
from traceeval_js.converting.frameworks import ROLES, Chain, Frameworks
from traceeval_js.converting.registrations import Registration
from traceeval_js.parsing.shapes import own_nodes
from traceeval_js.parsing.syntax import field, text

WITHOUT_EFFECT = frozenset(
    {"comment", "diagnostic", "log", "timeout", "timeoutAfter", "setTimeout", "runOnly"}
)
_STRAIGHT = frozenset(
    {"statement_block", "expression_statement", "if_statement", "else_clause", "await_expression"}
    | {"for_statement", "for_in_statement", "while_statement", "variable_declarator"}
    | {"lexical_declaration", "variable_declaration"}
)


@attrs.frozen(kw_only=True)
class ContextUse:
    """How a test uses its `t`. `is_counted` says that it needs a record of counts in its place."""

    is_counted: bool
    assertions: int
    subtests: int
    """How many registrations of subtests are written, whether or not in loops."""
    calls_end: bool


def study(
    registration: Registration | None, body: Node, references: list[Node], frameworks: Frameworks
) -> ContextUse:
    """Works out from the references to a test's `t` whether its assertions must be counted.

    Without a registration, the context is tap's root, and the body is the file.
    """
    assertions: list[Node] = []
    subtests: list[Node] = []
    ends: list[Node] = []
    plans: list[tuple[Node, str]] = []
    is_counted = False
    for reference in references:
        call, chain = _call_on(reference, frameworks)
        word = chain.words[0] if chain else ""
        if call is None or chain is None:
            is_counted = True
        elif word == "test":
            subtests.append(call)
        elif word in ("end", "done"):
            ends.append(call)
            is_counted |= bool(chain.links[0].args)
        elif word == "plan":
            plans.append((call, "".join(map(text, chain.links[0].args or ()))))
        elif word not in (*WITHOUT_EFFECT, "on") and (word == "context" or word not in ROLES):
            assertions.append(call)
            is_counted |= word == "context" or chain.words[-1] in methods.ASYNCHRONOUS
            is_counted |= not _is_straight(call, body)
    if assertions or not subtests:
        returns = any(node.type == "return_statement" for node in own_nodes(body))
        counted = [*assertions, *subtests]
        for call, number in plans:
            is_fixed = all(_is_direct(node, body) for node in (call, *counted))
            is_counted |= returns or not is_fixed or number != str(len(counted))
        if ends:
            is_counted |= returns or len(ends) > 1 or not _is_direct(ends[0], body)
        elif registration and registration.must_end and not plans and not subtests:
            is_counted |= not text(registration.function or body).startswith("async")
    return ContextUse(
        is_counted=is_counted, assertions=len(assertions), subtests=len(subtests), calls_end=bool(ends)
    )


def _call_on(reference: Node, frameworks: Frameworks) -> tuple[Node | None, Chain | None]:
    """The call `t.a.b(...)` that starts with this `t`."""
    node = reference
    while (parent := node.parent) and parent.type in ("member_expression", "subscript_expression"):
        if field(parent, "object") != node:
            return None, None
        node = parent
    if node == reference or parent is None or parent.type != "call_expression":
        return None, None
    return parent, frameworks.chain(parent)


def _is_straight(call: Node, body: Node) -> bool:
    """Whether an error thrown here is sure to leave the test."""
    node: Node | None = call
    while node is not None and node != body:
        if node != call and node.type not in _STRAIGHT:
            return False
        node = node.parent
    return True


def _is_direct(call: Node, body: Node) -> bool:
    """Whether it runs exactly once when the body runs to its end."""
    node = call.parent
    while node is not None and node.type in ("await_expression", "expression_statement"):
        node = node.parent
    return call == body or node == body
