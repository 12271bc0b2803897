"""The places where code that the probe adds could change a program, or could not run in time."""

import functools
from collections import Counter
from typing import Self

import attrs
from tree_sitter import Node

from traceeval_js.analysis.scopes import bound_names, pattern_parts
from traceeval_js.parsing import names, syntax
from traceeval_js.parsing.outline import MOST_SHARED_MODULES, Definition, Module, Outline
from traceeval_js.parsing.syntax import field, parts, text

_INERT = {"number", "string", "true", "false", "null", "undefined", "regex", "this", "identifier"}
# Closing an iterator or a resource can come before a resumed function has taken the register back.
_CALLED_WHILE_UNWINDING = frozenset({"return", "throw", "[Symbol.dispose]", "[Symbol.asyncDispose]"})
_STEPS_ITERATOR = frozenset({"next", "[Symbol.iterator]"})
_ANY_KEY = "[]"


def may_call(expression: Node) -> bool:
    """Says whether evaluating an expression may run code, and so needs a wrapper.

    A function or class never gets one, since it would lose its inferred name.
    """
    expression = syntax.unparenthesized(expression)
    if expression.type in ("array", "object"):
        return bool(parts(expression))
    return expression.type not in _INERT | syntax.FUNCTIONS | syntax.CLASSES


def can_stand_in_block(function: Definition) -> bool:
    """Whether the body means the same inside `try`, where function declarations are block-scoped."""
    body = function.body
    if body.type != "statement_block":
        return True
    declared: Counter[str] = Counter()
    lexical: list[Node] = []
    for statement in body.named_children:
        while statement.type == "labeled_statement":
            statement = field(statement, "body")
        if statement.type in syntax.FUNCTION_DECLARATIONS:
            declared[syntax.unescape(text(field(statement, "name")))] += 1
        elif statement.type == "lexical_declaration":
            lexical.extend(field(declarator, "name") for declarator in parts(statement))
    if not set(bound_names(function.parameters)).isdisjoint((*declared, *bound_names(lexical))):
        return False
    if not declared:
        return True
    hoisted = _hoisted(body, declared)
    return "eval" not in hoisted and max(hoisted.values()) == 1


def _hoisted(body: Node, declared: Counter[str]) -> Counter[str]:
    """How often each of the declared names is hoisted, and `eval` if that could hoist one more."""
    counts: Counter[str] = Counter()
    pending = list(body.named_children)
    while pending:
        node = pending.pop()
        found: list[Node] = []
        if node.type in syntax.FUNCTION_DECLARATIONS:
            found = [field(node, "name")]
        elif node.type == "variable_declaration":
            found = [field(declarator, "name") for declarator in parts(node)]
        elif node.type == "for_in_statement" and syntax.has_token(node, "var"):
            found = [field(node, "left")]
        elif node.type == "call_expression" and field(node, "function").text == b"eval":
            counts["eval"] += 1
        counts.update(name for name in bound_names(found) if name in declared)
        if node.type not in syntax.FUNCTIONS:
            pending.extend(node.named_children)
    return counts


@attrs.frozen
class EarlyCallees:
    """The functions that may be called while the register still names someone else.

    A parameter's pattern runs getters, traps and iterators before any inserted code can. The probe
    checks every new edge against the stack anyway; for these functions it checks every call.
    """

    _keys: frozenset[str]
    _iterates: bool
    _has_proxies: bool

    @classmethod
    def of(cls, program: Outline) -> Self:
        found = list(map(cls._of_module, program.modules))
        return cls(
            frozenset().union(*(one._keys for one in found)),
            any(one._iterates for one in found),
            any(one._has_proxies for one in found),
        )

    @staticmethod
    @functools.lru_cache(MOST_SHARED_MODULES)
    def _of_module(module: Module) -> "EarlyCallees":
        nodes = [node for function in module.functions for node in pattern_parts(function.parameters)]
        members = (member for node in nodes if node.type == "object_pattern" for member in parts(node))
        iterates = any(node.type == "array_pattern" for node in nodes)
        return EarlyCallees(frozenset(map(_key_read_by, members)), iterates, b"Proxy" in module.source)

    def __contains__(self, function: Definition) -> bool:
        key = function.key
        if key in _CALLED_WHILE_UNWINDING:
            return True
        if self._iterates and (key in _STEPS_ITERATOR or function.is_generator):
            return True
        if syntax.has_token(function.node, "get"):
            reads_it = key in self._keys or _ANY_KEY in self._keys or (self._keys and key.startswith("["))
            return bool(reads_it) or key == "then"
        if not self._keys or key not in ("get", "ownKeys", "getOwnPropertyDescriptor"):
            return False
        is_descriptor = key == "get" and not function.parameters
        return is_descriptor or self._has_proxies


def _key_read_by(member: Node) -> str:
    if member.type == "rest_pattern":
        return _ANY_KEY
    key = member.child_by_field_name("key") or member.child_by_field_name("left") or member
    segment = names.key_segment(key)
    return segment[1:] if segment.startswith(".") else _ANY_KEY
