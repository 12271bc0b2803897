"""Holds the rule that evaluates each kind of expression."""

import ast

from traceeval_python.baseline import objects, protocols
from traceeval_python.baseline.branches import boolean, conditional
from traceeval_python.baseline.displays import comprehension, dictionary, sequence, spread
from traceeval_python.baseline.evaluation import (
    RULES,
    assign,
    evaluate,
    variable,
)
from traceeval_python.baseline.values import (
    ANY,
    EITHER,
    NONE,
    TEXT,
    UNKNOWN,
    Arguments,
    Class,
    Closure,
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
from traceeval_python.tracing.shim.naming import Function

_UNARY = {ast.USub: "__neg__", ast.UAdd: "__pos__", ast.Invert: "__invert__"}
_CONVERSIONS = {ord("r"): "repr", ord("a"): "repr", ord("s"): "str"}


def _call(frame: Frame, node: ast.Call) -> Values:
    callees = evaluate(frame, node.func)
    arguments = arguments_of(frame, node.args, node.keywords)
    frame.site = node
    return objects.call(frame, callees, arguments)


def arguments_of(frame: Frame, listed: list[ast.expr], named: list[ast.keyword]) -> Arguments:
    """Evaluates the arguments of a call, unpacking `*` and `**` as far as their contents are known."""
    positional, more = spread(frame, listed)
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
    """Makes the value of a `def` or `lambda`, and evaluates its default arguments."""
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


RULES |= {
    ast.Constant: lambda frame, node: constant(node.value),
    ast.Name: variable,
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Slice: _slice,
    ast.Call: _call,
    ast.Lambda: closure,
    ast.IfExp: conditional,
    ast.BoolOp: boolean,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.Compare: _compare,
    ast.JoinedStr: _template,
    ast.FormattedValue: _formatted,
    ast.NamedExpr: _named,
    ast.Dict: dictionary,
    ast.Yield: _yield,
    ast.YieldFrom: _yield_from,
    ast.Await: _await,
    **dict.fromkeys((ast.Tuple, ast.List, ast.Set), sequence),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), comprehension),
}
