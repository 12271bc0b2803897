"""Parses one test file, and gathers what is known of its frameworks, tests and variables."""

import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node

from traceeval_js.analysis.scopes import Variable, declared_names
from traceeval_js.converting import methods
from traceeval_js.converting.contexts import ContextUse, study
from traceeval_js.converting.frameworks import Chain, Frameworks
from traceeval_js.converting.registrations import Registration, read_registration
from traceeval_js.converting.variables import Variables
from traceeval_js.library.modules import Modules, parse_as_written, read_code
from traceeval_js.parsing import dialects
from traceeval_js.parsing.outline import read_module
from traceeval_js.parsing.shapes import (
    arguments,
    callee_name,
    dotted,
    enclosing_function,
    has_module_syntax,
    parameters,
    required,
)
from traceeval_js.parsing.syntax import FUNCTIONS, field, is_typescript, parts, string_value, text

NODE_ASSERT = ("assert", "node:assert")


class ParsedFile:
    """A test file or a helper of tests, with its scopes, frameworks and registrations worked out."""

    def __init__(
        self, path: str, modules: Modules, *, is_helper: bool = False, edited: bytes | None = None
    ) -> None:
        """A helper stays where it is, and a test's code moves to the program's top folder."""
        self.path = path
        self.modules = modules
        self.location = path if is_helper else "main.js"
        self.content, self.root = (
            (edited, parse_as_written(edited, path)) if edited else read_code(modules.layout, path)
        )
        self.is_esm = modules.layout.is_declared_esm(path) or has_module_syntax(self.root)
        self.module = read_module(path, self.content)
        self.is_transpiled = dialects.needs_transpiling(self.module)
        manifest = modules.layout.package_of(path)[1]
        listed = manifest.get("devDependencies")
        self._tools = set(listed) if isinstance(listed, dict) else set()
        self.variables = Variables(self.root)
        self.frameworks = Frameworks(self.variables, "vitest" if "vitest" in self._tools else "globals")
        self.registrations: dict[int, Registration] = {}
        """By the id of the call."""
        self.callbacks: dict[int, Registration] = {}
        """By the id of the function."""
        self.own_assert = self._plain_assert()
        """The file's own import of `assert`, where ours can take its place."""
        self._words = set(re.findall(r"[\w$]+", self.content.decode(errors="replace")))
        self._context_uses: dict[Variable, ContextUse] = {}
        calls = [node for node in self.variables.nodes if node.type == "call_expression"]
        if is_helper:
            self._guess_contexts(calls)
        known = -1
        while known != (known := len(self.frameworks.contexts)):
            for call in calls:
                self._read_call(call)
        self._assert_is_free = self._is_assert_free()
        self.counting = {
            function.id
            for call in calls
            if callee_name(call) in ("expect.assertions", "expect.hasAssertions")
            and (function := enclosing_function(call))
        }
        """The ids of the jest tests that count their assertions."""

    @property
    def entry(self) -> str:
        """The name of a driver that is made from it."""
        if not self.is_transpiled:
            return "main.mjs" if self.is_esm else "main.js"
        return "main" + (posixpath.splitext(self.path)[1] if is_typescript(self.path) else ".jsx")

    def name(self, wanted: str) -> str:
        """A name for a variable of ours that hides none of the file's."""
        if wanted == "assert":
            if self._assert_is_free:
                return wanted
            wanted = "nodeAssert"
        while wanted in self._words:
            wanted += "_"
        return wanted

    def assertion_library(self, imported: str, default: str) -> str:
        """Which library is behind a global such as `expect`, going by package.json."""
        if imported in ("chai", "should", "expect.js"):
            return imported
        named = [
            name
            for name in (default, "chai")
            if name in self._tools or f"'{name}'".encode() in self.content.replace(b'"', b"'")
        ]
        return named[0] if named else "chai" if default == "expect.js" else default

    def context_use(self, variable: Variable) -> ContextUse | None:
        """Returns how the `t` in a variable is used, or None for a helper's parameter, which is always
        counted.
        """
        if variable not in self._context_uses:
            if (registration := self.callbacks.get(variable[0])) and registration.function:
                body = field(registration.function, "body")
                references = self.variables.references(registration.function, variable[1])
                if registration.role != "test" and not references:
                    registration = None
            elif variable[0] == self.root.id:
                body, references = self.root, list(self._root_references(variable))
            else:
                return None
            is_test = registration is not None and registration.role == "test"
            self._context_uses[variable] = study(
                registration if is_test else None, body, references, self.frameworks
            )
        return self._context_uses[variable]

    def root_contexts(self) -> list[str]:
        """The names under which the file has tap's own test object."""
        names = sorted({name for part in parts(self.root) for name in declared_names(part)})
        return [name for name in names if any(self._root_references((self.root.id, name)))]

    def _root_references(self, variable: Variable) -> Iterator[Node]:
        if variable[1] not in self.frameworks.names:
            return
        for node in self.variables.nodes:
            if (
                node.type == "identifier"
                and text(node) == variable[1]
                and self.variables.named_by(node) == variable
            ):
                chain, parent = self.frameworks.chain(node), node.parent
                is_use = parent is not None and parent.type in ("member_expression", "arguments")
                if chain and chain.context and is_use and not self._is_in_import(node):
                    yield node

    def _is_in_import(self, node: Node | None) -> bool:
        while node is not None and node.id not in self.frameworks.imports:
            node = node.parent
        return node is not None

    def _read_call(self, call: Node) -> None:
        chain = self.frameworks.chain(call)
        if chain and (registration := read_registration(chain, self.variables)):
            self.registrations[call.id] = registration
            if function := registration.function:
                self.callbacks[function.id] = registration
                if context := registration.context:
                    self.frameworks.add_context(function, text(context), registration.framework)
        elif (
            not chain
            and self.frameworks.names
            and (function := self.variables.function_of(field(call, "function")))
        ):
            for argument, parameter in zip(arguments(call), parameters(function), strict=False):
                passed = self.frameworks.chain(argument) if argument.type == "identifier" else None
                if passed and passed.context and parameter.type == "identifier":
                    self.frameworks.add_context(function, text(parameter), passed.framework)

    def _guess_contexts(self, calls: list[Node]) -> None:
        """A helper's callers are in other files, so a `t` that is used as a test's is taken for one."""
        framework = next((name for name in ("tape", "tap", "ava") if name in self._tools), "node:test")
        for call in calls:
            name, _, method = callee_name(call).partition(".")
            is_assertion = methods.is_assertion(framework, method) or method.startswith("assert.")
            if name in ("t", "st", "tt") and is_assertion:
                declaring = self.variables.named_by(dotted(field(call, "function"))[0])[0]
                scope: Node | None = call
                while scope is not None and scope.id != declaring:
                    scope = scope.parent
                if scope is not None and scope.type in FUNCTIONS and name in map(text, parameters(scope)):
                    self.frameworks.add_context(scope, name, framework)

    def _plain_assert(self) -> Node | None:
        for statement in parts(self.root):
            if statement.type == "import_statement" and statement.child_by_field_name("source"):
                clause, source = parts(statement)[0], string_value(field(statement, "source"))
                if source in NODE_ASSERT and text(clause) == "assert":
                    return statement
            for part in parts(statement):
                value = part.child_by_field_name("value") if part.type == "variable_declarator" else None
                if (
                    value is not None
                    and required(value) in NODE_ASSERT
                    and text(field(part, "name")) == "assert"
                ):
                    return part
        return None

    def _is_assert_free(self) -> bool:
        for node in self.variables.nodes:
            if (
                node.type in ("identifier", "shorthand_property_identifier_pattern")
                and node.text == b"assert"
            ):
                scope = self.variables.named_by(node)[0]
                chain: Chain | None = self.frameworks.chain(node)
                is_ours = self.own_assert is not None and scope == self.root.id
                if not (is_ours or self._is_in_import(node) or (chain and not chain.context)):
                    return False
        return True
