"""Takes the checks out of a driver, and lists the literals that it passes or stores."""

import ast
import itertools
from collections.abc import Iterator

from traceeval.backend import Input, Inputs, Program
from traceeval.backend.inputs import Scalar
from traceeval_python.parsing.modules import ENTRY, parse, parse_strictly
from traceeval_python.rewriting.twins import Unchecked, literals_in

GUARD = "try: pass\nexcept Exception: pass"
_DECLARATIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def inputs_of(driver: Program) -> Inputs:
    """Takes the checks out of a driver and its helpers, and lists the literals of its entry."""
    files = dict(driver.files)
    for path, content in driver.sources((".py",)).items():
        if tree := parse(content):
            tree = _WithoutChecks().visit(tree)
            files[path] = f"{ast.unparse(_guarded(tree) if path == ENTRY else tree)}\n".encode()
    return Inputs(Program(files), list(literals_of(files.get(ENTRY, b""))), _spell)


class _WithoutChecks(Unchecked):
    def visit_Raise(self, node: ast.Raise) -> ast.stmt:
        match node.exc:
            case ast.Call(ast.Name("BaseException"), [ast.Constant("nothing was raised")]):
                return ast.Pass()
        return super().visit_Raise(node)


def _guarded(tree: ast.Module) -> ast.Module:
    """Puts what follows the last definition or import in a `try`, since an input may make it raise."""
    start = max((n + 1 for n, node in enumerate(tree.body) if isinstance(node, _DECLARATIONS)), default=0)
    if tree.body[start:]:
        guard = parse_strictly(GUARD).body[0]
        assert isinstance(guard, ast.Try)
        guard.body, tree.body[start:] = tree.body[start:], [guard]
    return tree


def literals_of(source: bytes) -> Iterator[Input]:
    """Yields the literals that the entry passes or stores, given its text."""
    starts = [0, *itertools.accumulate(map(len, source.splitlines(keepends=True)))]

    def place(node: ast.expr) -> tuple[int, int]:
        last = (node.end_lineno or node.lineno) - 1
        return starts[node.lineno - 1] + node.col_offset, starts[last] + (node.end_col_offset or 0)

    for node in literals_in(parse(source) or ast.Module([], [])):
        start, end = place(node)
        if isinstance(node, ast.List) and node.elts:
            yield Input(ENTRY, start + 1, end - 1, tuple(map(ast.unparse, node.elts)))
        elif isinstance(node, ast.Constant) and isinstance(node.value, bytes):
            yield Input(ENTRY, start, end, node.value.decode("latin-1"))
        elif isinstance(node, ast.Constant) and isinstance(node.value, Scalar) and node.value != float("inf"):
            yield Input(ENTRY, start, end, node.value)


def _spell(value: Scalar, old: str) -> str:
    if isinstance(value, str) and old.startswith("b"):
        return repr(value.encode("latin-1", "replace"))
    return repr(value)
