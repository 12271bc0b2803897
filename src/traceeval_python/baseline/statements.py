"""Follows the flow of control through a body. Each rule says whether its statement can complete."""

import ast
import sys
from collections.abc import Callable
from typing import Any

from traceeval_python.analysis.hierarchy import imported_module
from traceeval_python.baseline import objects, protocols
from traceeval_python.baseline.branches import branch
from traceeval_python.baseline.classes import define_class, fill_class
from traceeval_python.baseline.displays import items_of
from traceeval_python.baseline.evaluation import (
    Locals,
    assign,
    evaluate,
    joined,
    set_variable,
)
from traceeval_python.baseline.expressions import closure
from traceeval_python.baseline.values import (
    NONE,
    UNKNOWN,
    Class,
    External,
    Instance,
    Namespace,
    Values,
    constant,
    given,
    strings,
    union,
)
from traceeval_python.baseline.world import Frame


def execute(frame: Frame) -> None:
    """Analyses the body of a module, class or function once, from its parameters' present values."""
    syntax = frame.syntax
    if isinstance(syntax, ast.ClassDef):
        fill_class(frame, _block)
        return
    frame.locals = {}
    for name, cell in frame.parameters.items():
        set_variable(frame, str(name), cell.read(frame))
    if isinstance(syntax, ast.Lambda):
        frame.returns.add(evaluate(frame, syntax.body))
    elif isinstance(syntax, ast.Module | ast.FunctionDef | ast.AsyncFunctionDef) and _block(
        frame, syntax.body
    ):
        frame.returns.add(NONE)


def _block(frame: Frame, statements: list[ast.stmt]) -> bool:
    world = frame.world
    if not world.step():
        return True
    world.depth += 1
    completes = all(_RULES.get(type(statement), _ignore)(frame, statement) for statement in statements)
    world.depth -= 1
    return completes


def _paths(frame: Frame, *paths: tuple[Locals | None, list[ast.stmt]]) -> bool:
    """Runs alternatives, each from its own state, and goes on with what any of them left."""
    ends = []
    for state, statements in paths:
        if state is not None:
            frame.locals = dict(state)
            if _block(frame, statements):
                ends.append(frame.locals)
    return _merge(frame, ends)


def _merge(frame: Frame, ends: list[Locals]) -> bool:
    if ends:
        frame.locals = ends[0]
    for end in ends[1:]:
        frame.locals = joined(frame.locals, end)
    return bool(ends)


def _ignore(frame: Frame, node: ast.stmt) -> bool:
    return True


def _expression(frame: Frame, node: ast.Expr) -> bool:
    evaluate(frame, node.value)
    return True


def _assign(frame: Frame, node: ast.Assign | ast.AnnAssign) -> bool:
    if node.value is not None:
        values = evaluate(frame, node.value)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            assign(frame, target, values)
    return True


def _augment(frame: Frame, node: ast.AugAssign) -> bool:
    left, right = evaluate(frame, node.target), evaluate(frame, node.value)
    frame.site = node
    name = protocols.ARITHMETIC[type(node.op)]
    assign(frame, node.target, protocols.arithmetic(frame, name, left, right, in_place=True))
    return True


def _delete(frame: Frame, node: ast.Delete) -> bool:
    for target in node.targets:
        owners = evaluate(
            frame, target.value if isinstance(target, ast.Attribute | ast.Subscript) else target
        )
        keys = evaluate(frame, target.slice) if isinstance(target, ast.Subscript) else ()
        frame.site = target
        if isinstance(target, ast.Subscript):
            protocols.send(frame, owners, "__delitem__", keys)
        elif isinstance(target, ast.Attribute):
            protocols.send(frame, owners, "__delattr__", constant(target.attr))
            for owner in owners:
                deleters = objects.descriptor_methods(frame, owner, target.attr, "__delete__")
                objects.call(frame, deleters, given((owner,)))
        else:
            protocols.send(frame, owners, "__del__")
    return True


def _return(frame: Frame, node: ast.Return) -> bool:
    frame.returns.add(evaluate(frame, node.value) if node.value else NONE)
    return False


def _raise(frame: Frame, node: ast.Raise) -> bool:
    for raised in filter(None, (node.exc, node.cause)):
        for value in evaluate(frame, raised):
            frame.site = node
            frame.world.raised.add(objects.call(frame, (value,)) if type(value) is Class else (value,))
    return False


def _assert(frame: Frame, node: ast.Assert) -> bool:
    """The program is taken to pass its own checks, so the message is not evaluated."""
    before = frame.locals
    frame.locals = branch(frame, node.test)[0] or before
    return True


def _if(frame: Frame, node: ast.If) -> bool:
    ends: list[Locals] = []
    while True:
        passed, failed = branch(frame, node.test)
        if _paths(frame, (passed, node.body)):
            ends.append(frame.locals)
        match node.orelse:
            case [ast.If() as node] if failed is not None:
                frame.locals = failed
            case rest:
                return _merge(frame, [*ends, frame.locals] if _paths(frame, (failed, rest)) else ends)


def _loop(frame: Frame, node: ast.For | ast.AsyncFor | ast.While) -> bool:
    items: Values = ()
    if not isinstance(node, ast.While):
        items = items_of(frame, node.iter, isinstance(node, ast.AsyncFor))
    jumps: list[Locals] = []
    outer_jumps, frame.jumps = frame.jumps, jumps
    # The body is analysed twice, so that it sees the values which one round leaves to the next.
    for _ in range(2):
        before = dict(frame.locals)
        entered = None
        if isinstance(node, ast.While):
            entered = branch(frame, node.test)[0]
        elif items:
            assign(frame, node.target, items)
            entered = frame.locals
        ends = [frame.locals] if _paths(frame, (entered, node.body)) else []
        _merge(frame, [before, *ends, *jumps])
        if all(frame.locals[name] == values for name, values in before.items()):
            break
    frame.jumps = outer_jumps
    after = dict(frame.locals)
    return _merge(frame, [frame.locals, after] if _block(frame, node.orelse) else [after] * bool(jumps))


def _jump(frame: Frame, node: ast.Break | ast.Continue) -> bool:
    frame.jumps.append(frame.locals)
    return False


def _with(frame: Frame, node: ast.With | ast.AsyncWith) -> bool:
    def protocol(managers: Values, name: str, site: ast.withitem, *arguments: Values) -> Values:
        frame.site = site
        if isinstance(node, ast.With):
            return protocols.send(frame, managers, f"__{name}__", *arguments)
        return protocols.wait_for(frame, protocols.send(frame, managers, f"__a{name}__", *arguments))

    entered = []
    for item in node.items:
        entered.append((item, managers := evaluate(frame, item.context_expr)))
        values = protocol(managers, "enter", item)
        if item.optional_vars is not None:
            assign(frame, item.optional_vars, values or UNKNOWN)
    _block(frame, node.body)
    for item, managers in reversed(entered):
        protocol(managers, "exit", item, *[NONE + UNKNOWN] * 3)
    return not isinstance(node.body[-1], ast.Return)


def _try(frame: Frame, node: ast.Try | ast.TryStar) -> bool:
    before, ends = dict(frame.locals), []
    completes = _block(frame, node.body)
    interrupted = joined(before, frame.locals)
    if completes and _block(frame, node.orelse):
        ends.append(frame.locals)
    for handler in () if _only_imports_what_exists(frame, node.body) else node.handlers:
        frame.locals = dict(interrupted)
        classes = evaluate(frame, handler.type) if handler.type else UNKNOWN
        raised = [error for error in frame.world.raised.read(frame) if type(error) is Instance]
        caught = tuple(error for error in raised if protocols.is_instance(frame, error, classes) is not False)
        if not caught and classes and all(type(cls) is Class and not cls.is_model for cls in classes):
            continue
        if handler.name:
            set_variable(frame, handler.name, caught or UNKNOWN)
        if _block(frame, handler.body):
            ends.append(frame.locals)
    completes = _merge(frame, ends)
    return _block(frame, node.finalbody) and completes


def _only_imports_what_exists(frame: Frame, body: list[ast.stmt]) -> bool:
    def exists(statement: ast.stmt) -> bool:
        match statement:
            case ast.Import(names=[ast.alias(name=name)]) | ast.ImportFrom(module=str(name), level=0):
                return name.partition(".")[0] in sys.stdlib_module_names or frame.world.has_module(name)
        return False

    return all(map(exists, body))


def _match(frame: Frame, node: ast.Match) -> bool:
    subjects = evaluate(frame, node.subject)
    before, ends = frame.locals, [frame.locals]
    for case in node.cases:
        frame.locals = dict(before)
        if _may_match(frame, case.pattern, subjects):
            state = branch(frame, case.guard)[0] if case.guard else frame.locals
            if _paths(frame, (state, case.body)):
                ends.append(frame.locals)
    return _merge(frame, ends)


def _may_match(frame: Frame, pattern: ast.pattern, subjects: Values) -> bool:
    subjects = subjects or UNKNOWN
    frame.site = pattern
    parts: list[tuple[ast.pattern, Values]] = []
    match pattern:
        case ast.MatchValue(value=value):
            return protocols.outcomes(
                frame, protocols.compare(frame, ast.Eq(), subjects, evaluate(frame, value))
            )[0]
        case ast.MatchOr(patterns=patterns):
            return any([_may_match(frame, choice, subjects) for choice in patterns])  # noqa: C419
        case ast.MatchAs(pattern=inner, name=name):
            parts = [(inner, subjects)] if inner else []
            set_variable(frame, name or "_", subjects)
        case ast.MatchStar(name=name):
            set_variable(frame, name or "_", UNKNOWN)
        case ast.MatchSequence(patterns=patterns):
            parts = [(inner, protocols.iterate(frame, subjects)) for inner in patterns]
        case ast.MatchMapping(keys=keys, patterns=patterns):
            items = [protocols.send(frame, subjects, "__getitem__", evaluate(frame, key)) for key in keys]
            parts = list(zip(patterns, items, strict=True))
        case ast.MatchClass():
            classes = evaluate(frame, pattern.cls)
            subjects = tuple(s for s in subjects if protocols.is_instance(frame, s, classes) is not False)
            names = strings(protocols.iterate(frame, objects.attribute(frame, classes, "__match_args__")))
            names = names or next((cls.fields for cls in classes if type(cls) is Class), [])
            named = [*zip(names, pattern.patterns, strict=False)]
            named += zip(pattern.kwd_attrs, pattern.kwd_patterns, strict=True)
            parts = [(inner, objects.attribute(frame, subjects, name)) for name, inner in named]
            parts += [(inner, subjects) for inner in pattern.patterns[len(names) :]]
    return bool(subjects) and all(_may_match(frame, inner, values) for inner, values in parts)


def _define(frame: Frame, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> bool:
    decorators = [(decorator, evaluate(frame, decorator)) for decorator in node.decorator_list]
    values = define_class(frame, node, _block) if isinstance(node, ast.ClassDef) else closure(frame, node)
    for site, callees in reversed(decorators):
        frame.site = (site, "applied")
        # A decorator without a model is taken to change nothing.
        known = tuple(callee for callee in callees if type(callee) is not External)
        decorated = objects.call(frame, known, given(values))
        values = union(decorated, values if not decorated or known != callees else ())
    set_variable(frame, node.name, values)
    return True


def _import(frame: Frame, node: ast.Import) -> bool:
    for alias in node.names:
        module, top = frame.world.import_module(alias.name), alias.name.partition(".")[0]
        set_variable(frame, alias.asname or top, module if alias.asname else frame.world.import_module(top))
    return True


def _import_from(frame: Frame, node: ast.ImportFrom) -> bool:
    world = frame.world
    origin = imported_module(node, frame.module.package if frame.module else "")
    modules = world.import_module(origin)
    frame.site = node
    for alias in node.names:
        if alias.name != "*":
            values = objects.attribute(frame, modules, alias.name)
            if not values and world.has_module(f"{origin}.{alias.name}"):
                values = world.import_module(f"{origin}.{alias.name}")
            set_variable(frame, alias.asname or alias.name, values)
        elif type(modules[0]) is Namespace:
            variables = modules[0].frame.variables
            listed = strings(protocols.iterate(frame, variables["__all__"].values)) or []
            for name, cell in list(variables.items()):
                if type(name) is str and cell.values and (name in listed or not name.startswith("_")):
                    set_variable(frame, name, cell.read(frame))
    return True


def _declare(frame: Frame, node: ast.Global | ast.Nonlocal) -> bool:
    for name in node.names:
        home = frame.top if isinstance(node, ast.Global) else frame.outer or frame
        while home.outer is not None and not home.variables[name].values:
            home = home.outer
        frame.declared[name] = home
    return True


_RULES: dict[type, Callable[[Frame, Any], bool]] = {
    ast.Expr: _expression,
    ast.AugAssign: _augment,
    ast.Delete: _delete,
    ast.Return: _return,
    ast.Raise: _raise,
    ast.Assert: _assert,
    ast.If: _if,
    ast.Match: _match,
    ast.Import: _import,
    ast.ImportFrom: _import_from,
    **dict.fromkeys((ast.Assign, ast.AnnAssign), _assign),
    **dict.fromkeys((ast.For, ast.AsyncFor, ast.While), _loop),
    **dict.fromkeys((ast.Break, ast.Continue), _jump),
    **dict.fromkeys((ast.With, ast.AsyncWith), _with),
    **dict.fromkeys((ast.Try, ast.TryStar), _try),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef), _define),
    **dict.fromkeys((ast.Global, ast.Nonlocal), _declare),
}
