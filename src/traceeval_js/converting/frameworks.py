"""Tells which expressions of a test file belong to a test framework, under whatever local name."""

import attrs
from tree_sitter import Node

from traceeval_js.analysis.resolution import is_relative
from traceeval_js.analysis.scopes import Variable
from traceeval_js.converting.variables import GLOBAL, Variables
from traceeval_js.parsing.shapes import (
    FUNCTION_VALUES,
    arguments,
    callee_name,
    key_name,
    parameters,
    required,
)
from traceeval_js.parsing.syntax import field, parts, string_value, text, unparenthesized, walk

_PACKAGES = {
    **dict.fromkeys(("tape", "tape-catch", "blue-tape", "fresh-tape", "tape-promise/tape"), ("tape", "test")),
    **dict.fromkeys(("tap", "libtap"), ("tap", "")),
    **dict.fromkeys(("mocha", "@jest/globals"), ("globals", "")),
    **dict.fromkeys(("chai", "chai/register-should", "chai/register-expect"), ("chai", "")),
    **dict.fromkeys(("should", "should/as-function"), ("should", "should")),
    "ava": ("ava", "test"),
    "node:test": ("node:test", "test"),
    "vitest": ("vitest", ""),
    "expect": ("globals", "expect"),
    "expect.js": ("expect.js", "expect"),
}
"""A specifier's framework, and what its export is when it is called."""

ROLES = {
    **dict.fromkeys(("test", "it", "specify", "xit", "xtest", "fit"), "test"),
    **dict.fromkeys(("describe", "context", "suite", "xdescribe", "xcontext", "fdescribe"), "suite"),
    **dict.fromkeys(("before", "beforeAll", "suiteSetup"), "before_all"),
    **dict.fromkeys(("beforeEach", "setup"), "before_each"),
    **dict.fromkeys(("afterEach", "teardown", "tearDown"), "after_each"),
    **dict.fromkeys(("after", "afterAll", "suiteTeardown", "onFinish"), "after_all"),
}
_CHECKERS = frozenset({"expect", "should", "assert", "chai"})
_GLOBALS = _CHECKERS | {*ROLES, "jest", "vi", "jasmine", "spyOn", "QUnit"}


@attrs.frozen
class Link:
    """One step of `a.b(c).d`. A call of a call has no word."""

    word: str
    args: list[Node] | None = None
    node: Node | None = None
    """The whole expression up to here."""


@attrs.frozen
class Chain:
    """An expression that starts at a test framework, such as `expect(a).to.equal(b)`, as a list of steps."""

    framework: str
    links: tuple[Link, ...] = ()
    context: Node | None = None
    """The `t` that it starts from, if it does."""

    @property
    def words(self) -> list[str]:
        return [link.word for link in self.links]

    def then(self, link: Link) -> "Chain":
        if link.word == "default":
            return self
        if self.links:
            *start, last = self.links
            is_open = last.args is None or (last.word, last.args) == ("should", [])
            if is_open and not link.word:
                return attrs.evolve(self, links=(*start, attrs.evolve(link, word=last.word)))
            # In `require('node:test').describe`, the export is not called after all.
            is_export = last == Link("test") and link.word in (*ROLES, "mock")
            is_plugin = self.framework == "chai" and last.word == "use"
            if is_plugin or (is_export and self.framework != "globals"):
                return attrs.evolve(self, links=(*start, link))
        return attrs.evolve(self, links=(*self.links, link))


def unchain(node: Node) -> tuple[Node, list[Link]]:
    """The start of `a.b(c).d`, and each property and call as a link of its own."""
    links = []
    while True:
        if node.type == "member_expression":
            links.append(Link(text(field(node, "property")), None, node))
            node = field(node, "object")
        elif node.type == "non_null_expression":
            node = parts(node)[0]
        elif node.type == "subscript_expression" and (word := string_value(field(node, "index"))):
            links.append(Link(word, None, node))
            node = field(node, "object")
        elif node.type == "call_expression" and required(node) is None:
            listed = field(node, "arguments")
            links.append(Link("", arguments(node) if listed.type == "arguments" else [listed], node))
            node = field(node, "function")
        else:
            return node, links[::-1]


def package_chain(specifier: str | None) -> Chain | None:
    """Returns the chain that importing a package starts, or None if it is no known test framework."""
    if specifier not in _PACKAGES:
        return None
    framework, word = _PACKAGES[specifier]
    return Chain(framework, (Link(word),) if word else ())


class Frameworks:
    """Recognizes the expressions of one file that lead to a test framework."""

    def __init__(self, variables: Variables, global_runner: str) -> None:
        self._variables = variables
        self._global_runner = global_runner
        self._bound: dict[Variable, Chain] = {}
        self.contexts: dict[Variable, str] = {}
        """The parameters, such as tape's `t`, that carry a test's assertions, each with its framework."""
        self.names = set(_GLOBALS)
        """No identifier outside these can belong to a framework."""
        self.imports: set[int] = set()
        """The ids of the declarators, assignments and imports that only name a part of one."""
        for node in variables.nodes:
            if node.type == "import_statement":
                self._read_import(node)
            elif node.type == "variable_declarator" and (value := node.child_by_field_name("value")):
                self._read_binding(node, field(node, "name"), value)
            elif node.type == "assignment_expression":
                self._read_binding(node, field(node, "left"), field(node, "right"))
            elif node.type == "call_expression":
                self._read_wrapper(node)
        # `var expect;` and `expect = window.expect` go with the `expect = require(...)` beside them.
        for node in variables.nodes if self._bound else ():
            if node.type in ("variable_declarator", "assignment_expression"):
                target = parts(node)[0]
                if text(target) in self.names and variables.named_by(target) in self._bound:
                    self.imports.add(node.id)

    def add_context(self, function: Node, name: str, framework: str) -> None:
        self.contexts[function.id, name] = framework
        self.names.add(name)

    def chain(self, node: Node) -> Chain | None:
        start, links = unchain(node)
        chain = self._start(start)
        for link in links if chain else ():
            assert chain is not None
            chain = chain.then(link)
        return chain

    def _start(self, node: Node) -> Chain | None:
        if (choice := unparenthesized(node)).type == "ternary_expression":
            return self._running_branch(choice)
        if node.type not in ("identifier", "shorthand_property_identifier"):
            return package_chain(required(node))
        if text(node) not in self.names:
            return None
        scope, name = variable = self._variables.named_by(node)
        if variable in self.contexts:
            return Chain(self.contexts[variable], (), node)
        if chain := self._bound.get(variable):
            return Chain("tap", (), node) if chain == Chain("tap") else chain
        if scope == GLOBAL and name in _GLOBALS:
            return Chain("chai") if name == "chai" else Chain(self._global_runner, (Link(name),))
        return None

    def _running_branch(self, choice: Node) -> Chain | None:
        """Picks the branch of `supported ? it : it.skip` that runs the test, which then has to pass."""
        for branch in parts(choice)[1:]:
            chain = self.chain(branch)
            is_name = chain and not chain.context and [link.args for link in chain.links] == [None]
            if chain and is_name and chain.words[0] in ROLES and not chain.words[0].startswith("x"):
                return chain
        return None

    def _bind(self, name: Node, chain: Chain) -> None:
        self._bound[self._variables.named_by(name)] = chain
        self.names.add(text(name))

    def _read_import(self, statement: Node) -> None:
        required_by = parts(statement)[0]
        source = statement.child_by_field_name("source") or field(required_by, "source")
        specifier = string_value(source)
        if not (chain := package_chain(specifier)):
            return
        self.imports.add(statement.id)
        if required_by.type == "import_require_clause":
            self._bind(parts(required_by)[0], chain)
        for part in (
            part for clause in parts(statement) if clause.type == "import_clause" for part in parts(clause)
        ):
            if part.type == "named_imports":
                for item in parts(part):
                    word = key_name(field(item, "name"))
                    is_root = chain.framework == "tap" and word == "t"
                    self._bind(parts(item)[-1], chain if is_root else chain.then(Link(word, None, item)))
            else:
                self._bind(part if part.type == "identifier" else parts(part)[0], chain)

    def _read_wrapper(self, call: Node) -> None:
        """A universal module hands its factory the imports: `factory(require('chai'))`."""
        wrapper = unparenthesized(field(call, "function"))
        if wrapper.type not in FUNCTION_VALUES:
            return
        for name, factory in zip(map(text, parameters(wrapper)), arguments(call), strict=False):
            if (factory := unparenthesized(factory)).type not in FUNCTION_VALUES:
                continue
            for inner in (node for node in walk(wrapper) if callee_name(node) == name):
                for parameter, given in zip(parameters(factory), arguments(inner), strict=False):
                    if parameter.type == "identifier" and (chain := self.chain(given)):
                        self._bind(parameter, chain)
                        self.imports.add(given.id)

    def _read_binding(self, node: Node, target: Node, value: Node) -> None:
        chain = self.chain(value) or self._passed_on_by_helper(target, value)
        if chain is None or (chain.context and chain.framework != "tap"):
            return
        if any(link.args is not None and (link.args or link.word != "should") for link in chain.links):
            return
        if chain.words[:1] == ["context"] and chain.context:
            return
        chain = attrs.evolve(chain, context=None)
        if target.type == "identifier":
            self._bind(target, chain)
        elif target.type == "object_pattern":
            for item in parts(target):
                if item.type == "pair_pattern":
                    self._bind(
                        field(item, "value"), chain.then(Link(key_name(field(item, "key")), None, item))
                    )
                else:
                    self._bind(item, chain.then(Link(text(item), None, item)))
        elif text(target).partition(".")[0] not in ("global", "globalThis", "exports", "module"):
            return
        self.imports.add(node.id)

    def _passed_on_by_helper(self, target: Node, value: Node) -> Chain | None:
        """`const { expect } = require('./setup')`, where the helper hands on an assertion library's."""
        start, links = unchain(value)
        if not is_relative(required(start) or "") or any(link.args is not None for link in links):
            return None
        if target.type == "object_pattern" and [text(item) for item in parts(target)] == ["expect"]:
            return Chain("globals")
        is_expect = text(target) == "expect" and [link.word for link in links][-1:] == ["expect"]
        return Chain("globals", (Link("expect"),)) if is_expect else None
