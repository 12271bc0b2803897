"""Copies of a program whose driver passes other literals and checks nothing."""

import ast
import random
from collections.abc import Callable, Iterator

from traceeval.backend import Program
from traceeval_python.converting.conversion import SKIP
from traceeval_python.parsing.modules import parse

_Literal = ast.Constant | ast.List | ast.Tuple | ast.Set | ast.Dict
_NAMES_AS_ARGUMENTS = frozenset({"getattr", "setattr", "hasattr", "delattr", "open", "encode", "decode"})


def twins(program: Program, driver_files: frozenset[str]) -> Iterator[Program]:
    """The boldest first: they are the most likely to change the graph, and to crash."""
    plans: list[tuple[Callable[[_Literal], None], float]] = [
        *[(_empty, 1), (_shorten, 1), (_shift, 1), (_lengthen, 1), (_zero, 1)],
        *[(_empty, 0.5), (_shift, 0.3), (_empty, 0.2), (_zero, 0.3)],
    ]
    seen: list[dict[str, str]] = []
    for seed, (change, share) in enumerate(plans):
        trees = {path: parse(program.files[path]) for path in sorted(driver_files) if path.endswith(".py")}
        drivers = {path: Unchecked().visit(tree) for path, tree in trees.items() if tree is not None}
        seen = seen or [_texts(drivers)]
        literals = [literal for tree in drivers.values() for literal in literals_in(tree)]
        count = min(len(literals), max(1, round(share * len(literals))))
        for literal in random.Random(seed).sample(literals, count):
            change(literal)
        if (texts := _texts(drivers)) not in seen:
            seen.append(texts)
            yield Program({**program.files, **{path: text.encode() for path, text in texts.items()}})


def _texts(trees: dict[str, ast.Module]) -> dict[str, str]:
    return {path: f"{ast.unparse(tree)}\n" for path, tree in trees.items()}


class Unchecked(ast.NodeTransformer):
    """What a check evaluated is still evaluated, and still tested for truth."""

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        if isinstance(node.test, ast.Constant):
            return ast.Pass()
        if isinstance(node.test, ast.Compare | ast.UnaryOp):
            return ast.Expr(node.test)
        return ast.Expr(ast.Call(ast.Name("bool", ast.Load()), [node.test], []))

    def visit_Raise(self, node: ast.Raise) -> ast.stmt:
        match node.exc:
            case ast.Name(id="AssertionError") | ast.Call(func=ast.Name(id="AssertionError")):
                return ast.Pass()
            # pytest's failures become these. So does a skip, which must still end the program.
            case ast.Call(func=ast.Name(id="BaseException")) if ast.unparse(node) != SKIP:
                return ast.Pass()
        return node


def literals_in(node: ast.AST, is_input: bool = False) -> Iterator[_Literal]:
    """The literals that are passed or stored. Those that results are compared with change nothing."""
    if isinstance(node, ast.JoinedStr | ast.pattern | ast.Raise):
        return
    if is_input and isinstance(node, _Literal) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
        yield node
    if isinstance(node, ast.Call):
        yield from literals_in(node.func)
        takes_names = getattr(node.func, "attr", getattr(node.func, "id", "")) in _NAMES_AS_ARGUMENTS
        for argument in (*node.args, *node.keywords):
            yield from literals_in(argument, not takes_names)
    elif isinstance(node, ast.Assign | ast.AnnAssign | ast.For):
        given = node.iter if isinstance(node, ast.For) else node.value
        for child in ast.iter_child_nodes(node):
            yield from literals_in(child, child is given)
    else:
        for child in ast.iter_child_nodes(node):
            yield from literals_in(child, is_input and not isinstance(node, ast.Subscript | ast.Compare))


def _resize(literal: _Literal, size: Callable[[int], int]) -> None:
    """Tuples are left alone: their length is usually part of what they mean."""

    def resized(items: list[ast.expr]) -> list[ast.expr]:
        return (items * 3)[: size(len(items))]

    if isinstance(literal, ast.List | ast.Set):
        literal.elts = resized(literal.elts) or (literal.elts[:1] if isinstance(literal, ast.Set) else [])
    elif isinstance(literal, ast.Dict):
        literal.keys, literal.values = (
            literal.keys[: size(len(literal.keys))],
            literal.values[: size(len(literal.keys))],
        )
    elif isinstance(literal, ast.Constant) and isinstance(literal.value, str | bytes):
        literal.value = (literal.value * 3)[: size(len(literal.value))]


def _empty(literal: _Literal) -> None:
    _resize(literal, lambda _: 0)


def _shorten(literal: _Literal) -> None:
    _resize(literal, lambda length: (length + 1) // 2)


def _lengthen(literal: _Literal) -> None:
    _resize(literal, lambda length: 3 * length)


def _zero(literal: _Literal) -> None:
    if isinstance(literal, ast.Constant) and isinstance(literal.value, int | float):
        literal.value = type(literal.value)(not literal.value)


def _shift(literal: _Literal) -> None:
    if not isinstance(literal, ast.Constant):
        return
    value = literal.value
    if isinstance(value, bool):
        literal.value = not value
    elif isinstance(value, int | float):
        literal.value = value + 1 + value % 3
    elif isinstance(value, str):
        literal.value = value.translate(str.maketrans("0123456789abcxyz", "3579024681bcayzx"))
