"""Evaluates expressions, and assigns to targets."""

import ast
import builtins
from collections.abc import Callable
from typing import Any

from traceeval_python.baseline import objects, protocols
from traceeval_python.baseline.values import (
    ANY,
    EITHER,
    NONE,
    NUMBER,
    TEXT,
    UNKNOWN,
    Arguments,
    Class,
    Closure,
    External,
    Instance,
    Scalar,
    Suspended,
    Values,
    booleans,
    constant,
    given,
    names_among,
    strings,
    union,
)
from traceeval_python.baseline.world import Frame
from traceeval_python.runner.naming import Function

Locals = dict[str, Values]

_UNARY = {ast.USub: "__neg__", ast.UAdd: "__pos__", ast.Invert: "__invert__"}
_CONVERSIONS = {ord("r"): "repr", ord("a"): "repr", ord("s"): "str"}
_TYPE_TESTS = ("isinstance", "callable", "hasattr")
_LONGEST_TUPLE = 16


def evaluate(frame: Frame, node: ast.expr) -> Values:
    world = frame.world
    if not world.step() or (rule := _RULES.get(type(node))) is None:
        return UNKNOWN
    world.depth += 1
    values = rule(frame, node)
    world.depth -= 1
    return values


def _name(frame: Frame, node: ast.Name) -> Values:
    name, world = node.id, frame.world
    if name in frame.locals and (name not in world.rebound or isinstance(frame.syntax, ast.ClassDef)):
        return frame.locals[name]
    scope: Frame | None = frame.declared.get(name, frame)
    while scope is not None:
        is_visible = not isinstance(scope.syntax, ast.ClassDef)
        if is_visible and (found := scope.variables[name].read(frame)):
            return found
        scope = scope.outer
    if frame.module is None or hasattr(builtins, name):
        return world.modelled(name) or (External(f"builtins.{name}"),)
    return UNKNOWN if name.startswith("__") else ()


def set_variable(frame: Frame, name: str, values: Values) -> None:
    frame.locals[name] = values
    frame.declared.get(name, frame).variables[name].add(values)


def assign(frame: Frame, target: ast.expr, values: Values) -> None:
    if isinstance(target, ast.Name):
        set_variable(frame, target.id, values)
    elif isinstance(target, ast.Attribute):
        owners = evaluate(frame, target.value)
        frame.site = target
        objects.set_attribute(frame, owners, target.attr, values)
    elif isinstance(target, ast.Subscript):
        owners, keys = evaluate(frame, target.value), evaluate(frame, target.slice)
        frame.site = target
        protocols.send(frame, owners, "__setitem__", keys, values)
    elif isinstance(target, ast.Tuple | ast.List):
        _unpack(frame, target, values)


def _unpack(frame: Frame, target: ast.Tuple | ast.List, values: Values) -> None:
    frame.site = target
    has_star = any(isinstance(part, ast.Starred) for part in target.elts)
    rows = [v for v in values if type(v) is Instance and v.of.name in ("tuple", "list") and not has_star]
    items = protocols.iterate(frame, tuple(value for value in values if value not in rows))
    for position, part in enumerate(target.elts):
        if isinstance(part, ast.Starred):
            assign(frame, part.value, container(frame, part, "list", items))
        else:
            assign(frame, part, union(items, *[row.get(frame, constant(position)) for row in rows]))


def container(frame: Frame, site: ast.AST, kind: str, items: Values) -> Values:
    made = frame.world.allocate(frame, kind, tag=site)
    made.put(NUMBER, items)
    return (made,)


def joined(first: Locals, second: Locals) -> Locals:
    merged = first | second
    for name, values in first.items():
        if merged[name] is not values:
            merged[name] = union(values, merged[name])
    return merged


def branch(frame: Frame, test: ast.expr) -> tuple[Locals | None, Locals | None]:
    """The variables where a test has passed, and where it has failed. None where it cannot."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not) and frame.world.step():
        passed, failed = branch(frame, test.operand)
        return failed, passed
    if isinstance(test, ast.BoolOp):
        return _branch_on_chain(frame, test)
    subject = _subject_of(test)
    if subject is not None and len(frame.locals.get(subject, ())) > 1 and subject not in frame.world.rebound:
        before = frame.locals
        sides: tuple[list[Any], list[Any]] = ([], [])
        for value in before[subject]:
            frame.locals = before | {subject: (value,)}
            for side, is_possible in zip(sides, _outcomes(frame, test), strict=True):
                side += [value] * is_possible
        frame.locals = before
        passed, failed = (before | {subject: tuple(side)} if side else None for side in sides)
        return passed, failed
    can_pass, can_fail = _outcomes(frame, test)
    return dict(frame.locals) if can_pass else None, dict(frame.locals) if can_fail else None


def _outcomes(frame: Frame, test: ast.expr) -> tuple[bool, bool]:
    values = evaluate(frame, test)
    frame.site = test
    return protocols.outcomes(frame, values)


def _branch_on_chain(frame: Frame, test: ast.BoolOp) -> tuple[Locals | None, Locals | None]:
    is_and = isinstance(test.op, ast.And)
    cut_short: Locals | None = None
    going_on: Locals | None = None
    for operand in test.values:
        passed, failed = branch(frame, operand)
        going_on, stopped = (passed, failed) if is_and else (failed, passed)
        if stopped is not None:
            cut_short = stopped if cut_short is None else joined(cut_short, stopped)
        if going_on is None:
            break
        frame.locals = going_on
    return (going_on, cut_short) if is_and else (cut_short, going_on)


def _subject_of(test: ast.expr) -> str | None:
    """The variable whose values a test sorts."""
    match test:
        case ast.Name(id=name) | ast.Compare(left=ast.Name(id=name), ops=[ast.Is() | ast.IsNot()]):
            return name
        case ast.Compare(left=ast.Name(id=name), comparators=[ast.Constant()]):
            return name
        case ast.Call(func=ast.Name(id=function), args=[ast.Name(id=name), *_]) if function in _TYPE_TESTS:
            return name
    return None


def _conditional(frame: Frame, node: ast.IfExp) -> Values:
    before, results = frame.locals, []
    for state, result in zip(branch(frame, node.test), (node.body, node.orelse), strict=True):
        if state is not None:
            frame.locals = state
            results.append(evaluate(frame, result))
            before = frame.locals | before
    frame.locals = before
    return union(*results)


def _boolean(frame: Frame, node: ast.BoolOp) -> Values:
    stops_on, results = isinstance(node.op, ast.Or), []
    for operand in node.values[:-1]:
        values = evaluate(frame, operand)
        frame.site = operand
        answers = [protocols.truth(frame, value) for value in values]
        results.append(
            tuple(v for v, answer in zip(values, answers, strict=True) if answer in (stops_on, None))
        )
        if answers and all(answer is stops_on for answer in answers):
            return union(*results)
    return union(*results, evaluate(frame, node.values[-1]))


def _call(frame: Frame, node: ast.Call) -> Values:
    callees = evaluate(frame, node.func)
    arguments = arguments_of(frame, node.args, node.keywords)
    frame.site = node
    return objects.call(frame, callees, arguments)


def arguments_of(frame: Frame, listed: list[ast.expr], named: list[ast.keyword]) -> Arguments:
    positional, more = _spread(frame, listed)
    keywords: list[tuple[str, Values]] = []
    maybe: list[tuple[str | None, Values]] = []
    for keyword in named:
        values = evaluate(frame, keyword.value)
        if keyword.arg is not None:
            keywords.append((keyword.arg, values))
            continue
        for mapping in values:
            if type(mapping) is not Instance:
                maybe.append((None, UNKNOWN))
                continue
            for key in mapping.keys.read(frame):
                name, items = names_among((key,))[0], mapping.get(frame, (key,))
                if name is not None and mapping.length and len(values) == 1:
                    keywords.append((name, items))
                else:
                    maybe.append((name, items))
    return Arguments(tuple(positional), tuple(keywords), more, tuple(maybe))


def _spread(frame: Frame, listed: list[ast.expr]) -> tuple[list[Values], Values]:
    """The values whose position is known, and the others."""
    positional: list[Values] = []
    more: Values = ()
    for node in listed:
        values = evaluate(frame, node.value if isinstance(node, ast.Starred) else node)
        if isinstance(node, ast.Starred):
            frame.site = node
            rows = [
                v for v in values if type(v) is Instance and v.of.name == "tuple" and v.length is not None
            ]
            lengths = {row.length or 0 for row in rows}
            if more or len(rows) < len(values) or len(lengths) != 1:
                more = union(more, protocols.iterate(frame, values))
            else:
                keys = map(constant, range(lengths.pop()))
                positional += [union(*[row.get(frame, key) for row in rows]) for key in keys]
        elif more:
            more = union(more, values)
        else:
            positional.append(values)
    return positional, more


def _sequence(frame: Frame, node: ast.Tuple | ast.List | ast.Set) -> Values:
    positional, more = _spread(frame, node.elts)
    is_fixed = isinstance(node, ast.Tuple) and not more and len(positional) <= _LONGEST_TUPLE
    made = frame.world.allocate(
        frame, type(node).__name__.lower(), len(positional) if is_fixed else None, node
    )
    for position, values in enumerate(positional):
        made.put(constant(position) if position < _LONGEST_TUPLE else NUMBER, values)
    made.put(NUMBER, more)
    if isinstance(node, ast.Set):
        _hash(frame, node, made.items.values)
    return (made,)


def _hash(frame: Frame, site: ast.AST, keys: Values) -> None:
    frame.site = site
    protocols.send(frame, tuple(key for key in keys if type(key) is Instance), "__hash__")


def _dictionary(frame: Frame, node: ast.Dict) -> Values:
    made = frame.world.allocate(frame, "dict", tag=node)
    for key, value in zip(node.keys, node.values, strict=True):
        if key is not None:
            made.put(evaluate(frame, key), evaluate(frame, value))
        else:
            other = evaluate(frame, value)
            frame.site = value
            objects.call(frame, objects.attribute(frame, (made,), "update"), given(other))
    _hash(frame, node, made.keys.values)
    return (made,)


def _comprehension(
    frame: Frame, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
) -> Values:
    kinds = {ast.ListComp: "list", ast.SetComp: "set", ast.DictComp: "dict", ast.GeneratorExp: "_Iterator"}
    made = frame.world.allocate(frame, kinds[type(node)], tag=node)
    before, frame.locals = frame.locals, dict(frame.locals)
    if all(_enters(frame, loop) for loop in node.generators):
        if isinstance(node, ast.DictComp):
            made.put(evaluate(frame, node.key), evaluate(frame, node.value))
        else:
            made.put(NUMBER, evaluate(frame, node.elt))
        if isinstance(node, ast.DictComp | ast.SetComp):
            _hash(frame, node, union(made.keys.values, made.items.values * isinstance(node, ast.SetComp)))
    frame.locals = before
    return (made,)


def _enters(frame: Frame, loop: ast.comprehension) -> bool:
    if not (items := items_of(frame, loop.iter, bool(loop.is_async))):
        return False
    assign(frame, loop.target, items)
    for condition in loop.ifs:
        if (passed := branch(frame, condition)[0]) is None:
            return False
        frame.locals = passed
    return True


def items_of(frame: Frame, node: ast.expr, is_async: bool) -> Values:
    iterables = evaluate(frame, node) or UNKNOWN
    frame.site = (node, "items")
    return (protocols.iterate_async if is_async else protocols.iterate)(frame, iterables)


def _attribute(frame: Frame, node: ast.Attribute) -> Values:
    owners = evaluate(frame, node.value)
    frame.site = node
    return objects.attribute(frame, owners, node.attr)


def _subscript(frame: Frame, node: ast.Subscript) -> Values:
    owners, keys = evaluate(frame, node.value), evaluate(frame, node.slice)
    frame.site = node
    results = []
    for owner in owners:
        if type(owner) is Class and not objects.special(frame, owner, "__getitem__"):
            hooks = objects.lookup(frame, owner.ancestors, "__class_getitem__")
            results.append(objects.call(frame, class_methods(frame, hooks, owner), given(keys)) or (owner,))
        else:
            results.append(protocols.send(frame, (owner,), "__getitem__", keys))
    return union(*results)


def class_methods(frame: Frame, functions: Values, cls: Class) -> Values:
    """Binds methods that take the class whether or not they are marked so."""
    plain = tuple(function for function in functions if type(function) is Closure)
    marked = tuple(function for function in functions if function not in plain)
    return union(objects.bind(frame, plain, cls, cls), objects.bind(frame, marked, None, cls))


def _slice(frame: Frame, node: ast.Slice) -> Values:
    made = frame.world.allocate(frame, "slice", tag=node)
    for name, part in (("start", node.lower), ("stop", node.upper), ("step", node.step)):
        made.attributes[name].add(evaluate(frame, part) if part else NONE)
    return (made,)


def _binary(frame: Frame, node: ast.BinOp) -> Values:
    left, right = evaluate(frame, node.left), evaluate(frame, node.right)
    frame.site = node
    if isinstance(node.op, ast.Mod) and (templates := strings(left)):
        return union(*[_interpolate(frame, template, right) for template in templates])
    return protocols.arithmetic(frame, protocols.ARITHMETIC[type(node.op)], left, right)


def _interpolate(frame: Frame, template: str, operands: Values) -> Values:
    rows = tuple(value for value in operands if type(value) is Instance and value.of.name == "tuple")
    parts = union(protocols.iterate(frame, rows), tuple(value for value in operands if value not in rows))
    for conversion in ("str", "repr"):
        if f"%{conversion[0]}" in template:
            protocols.to_text(frame, parts, conversion)
    if template.count("%") == 1 and "%s" in template:
        head, _, tail = template.partition("%s")
        return protocols.concatenate(protocols.concatenate(constant(head), parts), constant(tail)) or TEXT
    return TEXT


def _unary(frame: Frame, node: ast.UnaryOp) -> Values:
    operands = evaluate(frame, node.operand)
    frame.site = node
    if isinstance(node.op, ast.Not):
        answers = [protocols.truth(frame, operand) for operand in operands]
        return booleans(None if answer is None else not answer for answer in answers) or EITHER
    scalars = [(Scalar(operand.kind, ANY),) for operand in operands if type(operand) is Scalar]
    return union(protocols.send(frame, operands, _UNARY[type(node.op)]), *scalars)


def _compare(frame: Frame, node: ast.Compare) -> Values:
    left, result = evaluate(frame, node.left), EITHER
    for how, comparator in zip(node.ops, node.comparators, strict=True):
        right = evaluate(frame, comparator)
        frame.site = (comparator, "compared")
        result, left = protocols.compare(frame, how, left, right), right
    return result if result and len(node.ops) == 1 else EITHER


def _template(frame: Frame, node: ast.JoinedStr) -> Values:
    text = constant("")
    for part in node.values:
        text = protocols.concatenate(text, evaluate(frame, part))
    return text or TEXT


def _formatted(frame: Frame, node: ast.FormattedValue) -> Values:
    values = evaluate(frame, node.value)
    frame.site = node
    text = protocols.to_text(frame, values, _CONVERSIONS.get(node.conversion, "format"))
    if node.format_spec is None:
        return text
    evaluate(frame, node.format_spec)
    return TEXT


def closure(frame: Frame, node: Function) -> Values:
    signature = node.args
    ordered = signature.posonlyargs + signature.args
    pairs = [*zip(reversed(ordered), reversed(signature.defaults), strict=False)]
    for parameter, default in (*pairs, *zip(signature.kwonlyargs, signature.kw_defaults, strict=True)):
        if default is not None:
            frame.variables[node, parameter.arg].add(evaluate(frame, default) or UNKNOWN)
    return (Closure(node, frame),)


def _named(frame: Frame, node: ast.NamedExpr) -> Values:
    values = evaluate(frame, node.value)
    assign(frame, node.target, values)
    return values


def _yield(frame: Frame, node: ast.Yield) -> Values:
    frame.yields.add(evaluate(frame, node.value) if node.value else NONE)
    return union(NONE, frame.sent.read(frame))


def _yield_from(frame: Frame, node: ast.YieldFrom) -> Values:
    sources = evaluate(frame, node.value)
    frame.site = node
    frame.yields.add(protocols.iterate(frame, sources))
    return (
        union(*[source.frame.returns.read(frame) for source in sources if type(source) is Suspended])
        or UNKNOWN
    )


def _await(frame: Frame, node: ast.Await) -> Values:
    awaitables = evaluate(frame, node.value)
    frame.site = node
    return protocols.wait_for(frame, awaitables)


_RULES: dict[type, Callable[[Frame, Any], Values]] = {
    ast.Constant: lambda frame, node: constant(node.value),
    ast.Name: _name,
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Slice: _slice,
    ast.Call: _call,
    ast.Lambda: closure,
    ast.IfExp: _conditional,
    ast.BoolOp: _boolean,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.Compare: _compare,
    ast.JoinedStr: _template,
    ast.FormattedValue: _formatted,
    ast.NamedExpr: _named,
    ast.Dict: _dictionary,
    ast.Yield: _yield,
    ast.YieldFrom: _yield_from,
    ast.Await: _await,
    **dict.fromkeys((ast.Tuple, ast.List, ast.Set), _sequence),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), _comprehension),
}
