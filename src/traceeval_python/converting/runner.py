"""Writes the end of `main.py`: what the framework would do to run one case of one test."""

import ast
import copy

from traceeval.backend import reasons
from traceeval.backend.reasons import UNKNOWN_FIXTURE, SkipError
from traceeval_python.converting import builtin_fixtures
from traceeval_python.converting.collection import Callee, Case
from traceeval_python.converting.conversion import CLEANUP_METHODS, CLEANUPS, SKIP
from traceeval_python.converting.marks import Mark
from traceeval_python.converting.parameters import Row, arguments_of, requested
from traceeval_python.converting.shortcuts import Shortcuts
from traceeval_python.converting.suite import Found, SuiteFile, definitions
from traceeval_python.converting.writing import Writer, name_node
from traceeval_python.library.project import Project
from traceeval_python.library.units import Module
from traceeval_python.parsing.usage import Function, in_scope

_MODULE_HOOKS = (("setUpModule", "tearDownModule"), ("setup_module", "teardown_module"))
_CLASS_HOOKS = (("setUpClass", "tearDownClass"), ("setup_class", "teardown_class"))
_METHOD_HOOKS = (
    ("setup_method", "teardown_method"),
    ("setup", "teardown"),
    ("setUp", "tearDown"),
    ("asyncSetUp", "asyncTearDown"),
)


class Runner:
    """Writes the statements that set up one case of a test, call it and tear it down."""

    def __init__(self, project: Project, main: Module, case: Case, rows: list[Row]) -> None:
        self._project = project
        self._case = case
        self._rows = rows
        self._writer = Writer(_globals_of(main, case.file))
        self._stack: ast.Name | None = None
        self._loop: ast.Name | None = None
        self._instance: ast.expr | None = None
        self._values: dict[tuple[str, int], ast.expr] = {}
        self._params: dict[str, ast.expr] = {}
        self._setting_up: set[tuple[str, int]] = set()
        self._before: list[ast.stmt] = []
        self._after: list[ast.stmt] = []

    def statements(self) -> list[ast.stmt]:
        case = self._case
        if _yields(case.callee.node):
            raise SkipError(reasons.UNSUPPORTED, "a test that yields")
        if any(
            case.callee.file.dotted(item).startswith("hypothesis.")
            for item in case.callee.node.decorator_list
        ):
            raise SkipError(reasons.UNSUPPORTED, "hypothesis")
        marks = [*case.marks, *(mark for row in self._rows for mark in row.marks)]
        guards = [statement for mark in marks for statement in self._obey(mark)]
        targets = [self._target(row) for row in self._rows]
        self._set_up()
        subject = self._callee(case.callee)
        given = [ast.keyword(name, self._value(name)) for name in arguments_of(case)]
        run = ast.Expr(self._finished(case.callee.node, ast.Call(subject, [], given)))
        body = [*self._before, run, *reversed(self._after)]
        if self._stack:
            template = "with contextlib.ExitStack() as STACK: BODY"
            body = self._writer.statements(template, STACK=self._stack, BODY=body)
        for row, target in reversed(list(zip(self._rows, targets, strict=True))):
            template = "for TARGET in VALUE: BODY" if row.is_loop else "TARGET = VALUE\nBODY"
            value = self._borrow(row.value, unwrap=row.is_tuple)
            body = self._writer.statements(template, TARGET=target, VALUE=value, BODY=body)
        return [*self._writer.imports(), *guards, *body]

    def _obey(self, mark: Mark) -> list[ast.stmt]:
        condition = mark.argument(0, "condition")
        if mark.name == "filterwarnings":
            return [statement for arg in mark.call.args for statement in self._filter(arg)]
        if mark.name not in ("skip", "skipif", "skipunless", "xfail"):
            return []
        written = (
            found.node
            if condition and isinstance(found := mark.file.resolve(condition), Found)
            else condition
        )
        is_text = isinstance(written, ast.JoinedStr) or isinstance(getattr(written, "value", None), str)
        if is_text and mark.name in ("skipif", "xfail"):
            raise SkipError(reasons.NEEDS_ITS_RUNNER, f"{mark.name} with its condition in a string")
        applies = mark.name != "skipunless"
        if mark.name == "skip" or condition is None or isinstance(condition, ast.Constant):
            if mark.name == "skip" or bool(getattr(condition, "value", True)) == applies:
                raise SkipError(reasons.MARKED_SKIP, mark.name)
            return []
        template = f"if {'' if applies else 'not'} CONDITION: {SKIP}"
        return self._writer.statements(
            template, CONDITION=self._borrow(Found(mark.file, condition, mark.owner))
        )

    def _filter(self, rule: ast.expr) -> list[ast.stmt]:
        if not isinstance(rule, ast.Constant):
            raise SkipError(reasons.UNSUPPORTED, "a computed warning filter")
        action, message, category, *_ = [*(part.strip() for part in str(rule.value).split(":")), "", ""]
        module, _, name = (category or "Warning").rpartition(".")
        if module == "pytest":
            return []
        kind = name_node(self._writer.imported(module, name) if module else name)
        return self._writer.statements(f"warnings.filterwarnings({action!r}, {message!r}, KIND)", KIND=kind)

    def _target(self, row: Row) -> ast.expr:
        variables: list[ast.expr] = []
        for name in row.names:
            variables.append(name_node(self._writer.fresh(f"{name}_param" if name in row.indirect else name)))
            if name in row.indirect:
                self._params[name] = variables[-1]
            else:
                self._values[name, 0] = variables[-1]
        return ast.Tuple(variables, ast.Store()) if row.is_tuple else variables[0]

    def _set_up(self) -> None:
        case, writer = self._case, self._writer
        in_module = case.file.visible
        self._hooks(_MODULE_HOOKS, in_module, None, "sys.modules[__name__]")
        if case.classes:
            owner = writer.expression(".".join(case.classes))
            if any(
                base.file.names.attributes.intersection(CLEANUP_METHODS)
                for base in case.lineage
                if isinstance(base, Found)
            ):
                self._add(f"OWNER.{CLEANUPS} = STACK", OWNER=owner, STACK=self._cleanups())
            self._hooks(_CLASS_HOOKS, case.members, owner, ".".join(case.classes))
            self._instance = name_node(writer.fresh("case"))
            self._add("CASE = OWNER()", CASE=self._instance, OWNER=owner)
            self._hooks(
                _METHOD_HOOKS[:1], case.members, self._instance, ast.unparse(self._callee(case.callee))
            )
        else:
            self._hooks((("setup_function", "teardown_function"),), in_module, None, case.callee.name)
        for name in requested(case):
            self._value(name)
        self._hooks(_METHOD_HOOKS[1:], case.members, self._instance, "None")

    def _hooks(
        self,
        pairs: tuple[tuple[str, str], ...],
        defined: dict[str, Found],
        holder: ast.expr | None,
        subject: str,
    ) -> None:
        """Calls those of the set-up and tear-down functions that exist, passing `subject` if they take it."""
        for pair in pairs:
            for name, place in zip(pair, (self._before, self._after), strict=True):
                found = defined.get(name)
                if not (found and isinstance(found.node, Function)) or self._is_fixture(found.node):
                    continue
                is_bound = holder is not None and (
                    holder is self._instance or bool(found.node.decorator_list)
                )
                takes = len(found.node.args.args) - len(found.node.args.defaults) > is_bound
                function = ast.Attribute(holder, name, ast.Load()) if holder else name_node(name)
                given = [self._writer.expression(subject)] if takes and not _is_patched(found.node) else []
                place.append(ast.Expr(self._finished(found.node, ast.Call(function, given, []))))

    def _is_fixture(self, node: Function) -> bool:
        return any(fixture.callee.node is node for found in self._case.fixtures.values() for fixture in found)

    def _value(self, name: str, depth: int = 0, asker: str = "") -> ast.expr:
        """Sets a fixture up, once. `depth` counts the nearer fixtures that override it."""
        if name == "request":
            template = "types.SimpleNamespace(addfinalizer=STACK.callback{})"
            template = template.format(", param=PARAM" * (asker in self._params))
            return self._writer.expression(
                template, STACK=self._cleanups(), PARAM=self._params.get(asker, [])
            )
        if (name, depth) in self._values:
            return self._values[name, depth]
        if (name, depth) in self._setting_up:
            raise SkipError(UNKNOWN_FIXTURE, f"{name} depends on itself")
        self._setting_up.add((name, depth))
        found = self._case.fixtures.get(name, [])[depth:]
        variable = name_node(self._writer.fresh(f"{name}_value" if found else name))
        if found:
            self._call_fixture(name, depth, found[0].callee, variable)
        elif name in builtin_fixtures.SET_UP:
            handlers = name_node(self._writer.imported("logging.handlers")) if name == "caplog" else variable
            self._add(builtin_fixtures.SET_UP[name], NAME=variable, STACK=self._cleanups(), HANDLERS=handlers)
        else:
            raise SkipError(UNKNOWN_FIXTURE, name)
        self._values[name, depth] = variable
        return variable

    def _call_fixture(self, name: str, depth: int, callee: Callee, variable: ast.expr) -> None:
        given = [
            ast.keyword(wanted, self._value(wanted, depth + 1 if wanted == name else 0, name))
            for wanted in callee.wanted()
        ]
        call = ast.Call(self._callee(callee), [], given)
        if not _yields(callee.node):
            self._add("NAME = VALUE", NAME=variable, VALUE=self._finished(callee.node, call))
            return
        steps = name_node(self._writer.fresh(f"{name}_steps"))
        advance = "anext" if isinstance(callee.node, ast.AsyncFunctionDef) else "next"
        first, last = (
            self._finished(callee.node, self._writer.expression(template, STEPS=steps))
            for template in (f"{advance}(STEPS)", f"{advance}(STEPS, None)")
        )
        self._add("STEPS = CALL\nNAME = FIRST", STEPS=steps, CALL=call, NAME=variable, FIRST=first)
        self._after.append(ast.Expr(last))

    def _callee(self, callee: Callee) -> ast.expr:
        if callee.owner and self._instance:
            return ast.Attribute(self._instance, callee.name, ast.Load())
        return self._global(callee.file, callee.name)

    def _global(self, file: SuiteFile, name: str) -> ast.Name:
        return name_node(name if file is self._case.file else self._writer.imported(file.name, name))

    def _finished(self, function: Function, call: ast.expr) -> ast.expr:
        if not isinstance(function, ast.AsyncFunctionDef):
            return call
        if self._loop is None:
            self._loop = name_node(self._writer.fresh("loop"))
            self._add(
                "LOOP = STACK.enter_context(asyncio.Runner()).get_loop()",
                LOOP=self._loop,
                STACK=self._cleanups(),
            )
        return self._writer.expression("LOOP.run_until_complete(CALL)", LOOP=self._loop, CALL=call)

    def _cleanups(self) -> ast.Name:
        self._stack = self._stack or name_node(self._writer.fresh("cleanups"))
        return self._stack

    def _add(self, template: str, **parts: ast.AST) -> None:
        self._before += self._writer.statements(template, **parts)

    def _borrow(self, found: Found, *, unwrap: bool = False) -> ast.expr:
        """An expression from a decorator, spelled so that it means the same at the end of `main.py`."""
        file, runner = found.file, self
        in_class = definitions(found.owner.body) if found.owner else {}

        class Respell(Shortcuts):
            def visit_Name(self, node: ast.Name) -> ast.AST:
                if found.owner and node.id in in_class:
                    return ast.Attribute(runner._global(file, found.owner.name), node.id, ast.Load())
                is_global = node.id in file.definitions or node.id in file.imported or file.resolve(node)
                return runner._global(file, node.id) if is_global else node

            def visit_Call(self, node: ast.Call) -> ast.AST:
                is_plain = file.dotted(node) == "pytest.param" and all(
                    item.arg == "id" for item in node.keywords
                )
                if is_plain and node.args:
                    values = [self.visit(arg) for arg in node.args]
                    return ast.Tuple(values, ast.Load()) if unwrap else values[0]
                return self.generic_visit(node)

        respelled: ast.expr = Respell(self._project, self._writer, file.names).visit(
            copy.deepcopy(found.node)
        )
        return respelled


def _globals_of(main: Module, file: SuiteFile) -> dict[str, str | None]:
    names: dict[str, str | None] = dict.fromkeys(file.names.used if main.stars else ())
    for name, bindings in main.bindings.items():
        origins = {origin.dotted if origin else None for origin in bindings}
        names[name] = origins.pop() if len(origins) == 1 else None
    return names


def _yields(function: Function) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in in_scope(function.body))


def _is_patched(function: Function) -> bool:
    return any(isinstance(item, ast.Call) for item in function.decorator_list)
