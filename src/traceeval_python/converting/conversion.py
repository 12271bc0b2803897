"""Rewrites a test file so that it needs no test framework.

Whatever has no translation still names the framework, so that tests which reach it are skipped.
"""

import ast
import copy
import unittest

from traceeval_python.converting import assertions, builtin_fixtures, contexts
from traceeval_python.converting.marks import is_fixture, read_mark
from traceeval_python.converting.shortcuts import Shortcuts
from traceeval_python.converting.suite import TEST_CASES, Found, SuiteFile, members
from traceeval_python.converting.writing import Writer, name_node, unparse
from traceeval_python.library.project import Project
from traceeval_python.parsing.usage import Function, chain_of, parameters

CLEANUPS = "_cleanups"
"""The attribute of a test case that holds an `ExitStack`."""
CLEANUP_METHODS = {
    "addCleanup": "callback",
    "addClassCleanup": "callback",
    "enterContext": "enter_context",
    "enterClassContext": "enter_context",
    "doCleanups": "close",
}
_HOOKS = frozenset(
    {"setUp", "tearDown", "setUpClass", "tearDownClass", "asyncSetUp", "asyncTearDown", "__init__"}
)
_CASE_ONLY = frozenset(
    {"fail", "skipTest", "subTest", "failureException", "_testMethodName", *CLEANUP_METHODS}
)
_ASSERTIONS = frozenset(name for name in dir(unittest.TestCase) if name.startswith("assert")).union(
    assertions.ALIASES, assertions.NAMES
)
SKIP = "raise BaseException('skipped: the test does not apply here')"


def convert(file: SuiteFile, project: Project) -> bytes:
    """Returns the text of a test file with the framework's features translated into plain Python."""
    tree = file.read()
    writer = Writer(file.names.bound)
    Shortcuts(project, writer, file.names).visit(tree)
    Converter(file, writer).visit(tree)
    futures = [node for node in tree.body if isinstance(node, ast.ImportFrom) and node.module == "__future__"]
    present = {ast.dump(node) for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)}
    added = [node for node in writer.imports() if ast.dump(node) not in present]
    return unparse([*futures, *added, *(node for node in tree.body if node not in futures)]).encode()


class Converter(ast.NodeTransformer):
    """Walks a test file and replaces the framework's decorators, assertions and fixtures."""

    def __init__(self, file: SuiteFile, writer: Writer) -> None:
        self._file = file
        self._writer = writer
        classes = [node for node in ast.walk(file.tree) if isinstance(node, ast.ClassDef)]
        self._overridden = {name for node in classes for name in members(file.lineage(node))}
        self._mixes_bases = any(len(node.bases) > 1 for node in classes)
        self._inherited: set[str] | None = None
        """What the enclosing class gets from its bases in the test files; None if it may get more."""
        self._aliases: dict[str, ast.expr] = {}
        """Locals such as `eq = self.assertEqual`."""
        self._fixtures: dict[str, str] = {}
        self._caught: set[str] = set()

    def _kind(self, node: ast.AST | None) -> str:
        """The framework's name for what is called: `pytest.raises`, `assertEqual`; else nothing."""
        if not isinstance(node, ast.Call):
            return ""
        function = (
            self._aliases.get(node.func.id, node.func) if isinstance(node.func, ast.Name) else node.func
        )
        dotted = self._file.dotted(function)
        return dotted if dotted.startswith("pytest.") else self._case_method(function)

    def _case_method(self, node: ast.AST) -> str:
        if not isinstance(node, ast.Attribute) or (
            node.attr in self._overridden and not _is_super(node.value)
        ):
            return ""
        if node.attr in _ASSERTIONS or (
            node.attr in _CASE_ONLY and chain_of(node.value) in (("self",), ("cls",))
        ):
            # `TestCase.assertEqual(self, a, b)` has its arguments one place along.
            return "" if self._file.dotted(node.value) else assertions.ALIASES.get(node.attr, node.attr)
        return ""

    def _block(self, body: list[ast.stmt]) -> list[ast.stmt]:
        holder = ast.Module(body, [])
        self.generic_visit(holder)
        return holder.body or [ast.Pass()]

    def _inside(self, call: ast.Call) -> ast.Call:
        """The call with its arguments converted, and what it calls left alone."""
        return ast.Call(
            call.func, [self.visit(arg) for arg in call.args], [self.visit(key) for key in call.keywords]
        )

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if (
            isinstance(node, ast.stmt | ast.ExceptHandler | ast.match_case)
            and getattr(node, "body", None) == []
        ):
            node.body = [ast.Pass()]  # type: ignore[union-attr]
        if isinstance(node, ast.Try) and not node.handlers and not node.finalbody:
            node.finalbody = [ast.Pass()]
        return node

    def _undecorate(self, node: Function | ast.ClassDef) -> None:
        file = self._file
        node.decorator_list = [
            item for item in node.decorator_list if not (read_mark(file, item) or is_fixture(file, item))
        ]

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        self._undecorate(node)
        lineage = self._file.lineage(node)
        is_known = any(base in TEST_CASES for base in lineage) and not self._mixes_bases
        outer, self._inherited = self._inherited, set(members(lineage[1:])) if is_known else None
        node.bases = [base for base in node.bases if self._file.dotted(base) not in TEST_CASES]
        self.generic_visit(node)
        self._inherited = outer
        if node.col_offset == 0:
            # For the slicer to keep if it drops every other member.
            node.body.append(ast.Expr(ast.Constant(...)))
        return node

    def visit_FunctionDef(self, node: Function) -> ast.AST:
        is_fixture_user = node.name.startswith("test") or any(
            is_fixture(self._file, item) for item in node.decorator_list
        )
        self._undecorate(node)
        outer = self._aliases, self._fixtures, self._caught
        self._aliases, self._fixtures, self._caught = dict(outer[0]), dict(outer[1]), set(outer[2])
        for arg in parameters(node.args):
            is_own = any(arg.arg in file.definitions for file in [self._file, *self._file.conftests])
            may_be_given = is_fixture_user or arg.arg not in ("request", "tmpdir")
            if arg.arg in builtin_fixtures.FIXTURE_NAMES and may_be_given and not is_own:
                self._fixtures[arg.arg] = arg.arg
            else:
                self._fixtures.pop(arg.arg, None)
            if is_fixture_user:
                arg.annotation = node.returns = None
        self.generic_visit(node)
        self._aliases, self._fixtures, self._caught = outer
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_Expr(self, node: ast.Expr) -> ast.AST | list[ast.stmt]:
        replaced = self._call_statement(node.value, None)
        return self.generic_visit(node) if replaced is None else replaced

    def visit_Return(self, node: ast.Return) -> ast.AST | list[ast.stmt]:
        replaced = self._call_statement(node.value, None) if node.value else None
        return self.generic_visit(node) if replaced is None else [*replaced, ast.Return(None)]

    def visit_Assign(self, node: ast.Assign) -> ast.AST | list[ast.stmt]:
        target = node.targets[0] if len(node.targets) == 1 else None
        if isinstance(target, ast.Name):
            if (
                node.col_offset
                and self._case_method(node.value) in _ASSERTIONS
                and target.id not in _ASSERTIONS
            ):
                self._aliases[target.id] = node.value
                return []
            if self._kind(node.value) in ("pytest.raises", "pytest.importorskip"):
                return self._call_statement(node.value, target) or self.generic_visit(node)
        return self.generic_visit(node)

    def visit_Raise(self, node: ast.Raise) -> ast.AST | list[ast.stmt]:
        skips = node.exc and self._file.dotted(node.exc) in ("unittest.SkipTest", "unittest.case.SkipTest")
        return self._writer.statements(SKIP) if skips else self.generic_visit(node)

    def _call_statement(self, value: ast.expr, target: ast.Name | None) -> list[ast.stmt] | None:
        call = value.value if isinstance(value, ast.Await) else value
        if not isinstance(call, ast.Call):
            return None
        writer, kind = self._writer, self._kind(call)
        if kind in ("fail", "pytest.fail"):
            message = [self.visit(arg) for arg in call.args[:1]]
            return writer.statements(f"raise {contexts.failure(kind)}(MESSAGE)", MESSAGE=message)
        if kind in ("skipTest", "pytest.skip", "pytest.xfail"):
            return writer.statements(SKIP)
        if kind == "pytest.importorskip" and call.args and isinstance(call.args[0], ast.Constant):
            return [ast.Import([ast.alias(str(call.args[0].value), target.id if target else None)])]
        if kind in contexts.SIGNATURES:
            self._caught.update([target.id] if target else [])
            return contexts.calling(writer, kind, self._inside(call), target)
        if kind in _ASSERTIONS:
            return assertions.assertion(writer, kind, self._inside(call))
        return self._hook_call(value, call)

    def _hook_call(self, value: ast.expr, call: ast.Call) -> list[ast.stmt] | None:
        """`super().setUp()` and its like, which reached an empty method of `TestCase`."""
        if not isinstance(call.func, ast.Attribute) or call.func.attr not in _HOOKS:
            return None
        above, hook = call.func.value, call.func.attr
        if self._file.dotted(above) in TEST_CASES:
            return []
        if not _is_super(above) or hook == "__init__":
            return None
        if self._inherited is None:
            return self._writer.statements(f"if hasattr(ABOVE, {hook!r}): CALL", ABOVE=above, CALL=value)
        return None if hook in self._inherited else []

    def visit_With(self, node: ast.With) -> ast.AST | list[ast.stmt]:
        for item in node.items:
            # `FAILS = raises(ValueError)` at the top of the file, then `with FAILS:`.
            named = self._file.resolve(item.context_expr)
            if isinstance(named, Found) and named.file is self._file and isinstance(named.node, ast.Call):
                is_check = self._kind(named.node) in contexts.SIGNATURES
                item.context_expr = copy.deepcopy(named.node) if is_check else item.context_expr
        kinds = [self._kind(item.context_expr) for item in node.items]
        for item, kind in zip(node.items, kinds, strict=True):
            if isinstance(item.optional_vars, ast.Name):
                if kind == "pytest.raises":
                    self._caught.add(item.optional_vars.id)
                elif (
                    isinstance(item.context_expr, ast.Call)
                    and self._fixture_of(item.context_expr.func) == "monkeypatch"
                ):
                    self._fixtures[item.optional_vars.id] = "monkeypatch"
        if not any(kind == "subTest" or kind in contexts.SIGNATURES for kind in kinds):
            return self.generic_visit(node)
        body = self._block(node.body)
        for item, kind in reversed(list(zip(node.items, kinds, strict=True))):
            checked = None
            if kind in contexts.SIGNATURES and isinstance(item.context_expr, ast.Call):
                checked = contexts.around(
                    self._writer, kind, self._inside(item.context_expr), item.optional_vars, body
                )
            if kind != "subTest":
                body = checked or [ast.With([self.visit(item)], body)]
        return body

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        if len(node.ops) == 1 and isinstance(node.ops[0], ast.Eq | ast.NotEq):
            for actual, approx in ((node.left, node.comparators[0]), (node.comparators[0], node.left)):
                if isinstance(approx, ast.Call) and self._kind(approx) == "pytest.approx":
                    close = assertions.approximately(self._writer, self.visit(actual), self._inside(approx))
                    if close:
                        return close if isinstance(node.ops[0], ast.Eq) else ast.UnaryOp(ast.Not(), close)
        return self.generic_visit(node)

    def _fixture_of(self, node: ast.AST) -> str | None:
        chain = chain_of(node)
        return self._fixtures.get(chain[0]) if chain and len(chain) > 1 else None

    def visit_Call(self, node: ast.Call) -> ast.AST:
        chain = chain_of(node.func) or ("",)
        if fixture := self._fixture_of(node.func):
            node = self._inside(node)
            return builtin_fixtures.method_call(self._writer, fixture, chain, node) or ast.Call(
                self.visit(node.func), node.args, node.keywords
            )
        if self._kind(node) == "pytest.importorskip" and node.args:
            return self._writer.expression("importlib.import_module(NAME)", NAME=self.visit(node.args[0]))
        if chain[0] in self._caught and chain[1:] == ("exconly",) and not (node.args or node.keywords):
            template = "''.join(traceback.format_exception_only(CAUGHT.value)).rstrip()"
            return self._writer.expression(template, CAUGHT=name_node(chain[0]))
        if chain[0] in self._caught and chain[1:] == ("match",) and len(node.args) == 1:
            # `span` raises where nothing matches, as the original does.
            template = "bool(re.search(PATTERN, str(CAUGHT.value)).span())"
            return self._writer.expression(
                template, PATTERN=self.visit(node.args[0]), CAUGHT=name_node(chain[0])
            )
        return self.generic_visit(node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if self._file.dotted(node) == "unittest.mock" and chain_of(node) == ("unittest", "mock"):
            return self._writer.expression("mock")
        if isinstance(node.value, ast.Name) and isinstance(node.ctx, ast.Load):
            if fixture := self._fixtures.get(node.value.id):
                return builtin_fixtures.attribute(self._writer, fixture, node.value.id, node.attr)
            if node.value.id in self._caught and node.attr == "typename":
                return self._writer.expression("CAUGHT.type.__name__", CAUGHT=node.value)
            if node.value.id in self._caught and node.attr not in ("value", "type"):
                return self._writer.unsupported(f"ExceptionInfo_{node.attr}")
        method = self._case_method(node)
        if method in CLEANUP_METHODS:
            return self._writer.expression(f"CASE.{CLEANUPS}.{CLEANUP_METHODS[method]}", CASE=node.value)
        if method == "failureException":
            return self._writer.expression("AssertionError")
        return self._writer.unsupported(method) if method else self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        is_alias = node.id in self._aliases and isinstance(node.ctx, ast.Load)
        return self._writer.unsupported(self._case_method(self._aliases[node.id])) if is_alias else node


def _is_super(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and chain_of(node.func) == ("super",)
