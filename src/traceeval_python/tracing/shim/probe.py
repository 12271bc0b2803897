"""The default engine: a check inserted where each body starts, which looks at the real stack.

The check reaches everything it needs through the constants of its code object, so the program's
globals, locals and built-ins gain nothing, and patching them breaks nothing.
"""

import ast
import sys
from collections.abc import Iterable
from types import CodeType
from typing import Any

from . import marks, observers
from .naming import Definition
from .native import IS_COMPILED, Mark
from .report import WHOLE, Witness

_PLACEHOLDER = b"\0traceeval\0"
_HELPERS = {
    _PLACEHOLDER + b"frame": sys._getframe,
    _PLACEHOLDER + b"id": id,
    _PLACEHOLDER + b"bottom": ValueError,
}
_LOAD = ast.Load()


class Probe:
    """The default engine, which inserts a check at the start of each function and reports the
    edges it sees.
    """

    def __init__(self, numbers: dict[str, int], report: Witness) -> None:
        self._report = report
        self._marks: dict[str, marks.Mark] = {}
        self._by_number: dict[int, marks.Mark] = {}
        self.add(numbers)

    def add(self, numbers: dict[str, int]) -> None:
        """Makes more nodes known, before their file is compiled."""
        for name, number in numbers.items():
            if name not in self._marks:
                self._marks[name] = self._by_number[number] = Mark(number, self._report)

    def compile(self, tree: ast.Module, filename: str, module: str, functions: list[Definition]) -> CodeType:
        names = [function.name for function in functions]
        return self.bind(self.instrument(tree, filename, module, functions), filename, module, names)

    @staticmethod
    def instrument(tree: ast.Module, filename: str, module: str, functions: list[Definition]) -> CodeType:
        """The code with a placeholder for each node, which can be stored."""
        has_lambda = any(isinstance(function.syntax, ast.Lambda) for function in functions)
        quoted = quoted_annotations(tree) if has_lambda else set()
        for function in functions:
            syntax, placeholder = function.syntax, placeholder_of(function.name)
            if not isinstance(syntax, ast.Lambda):
                _insert_check(syntax.body, placeholder)
            elif syntax not in quoted:
                at = place_of(syntax.body)
                syntax.body = ast.BoolOp(
                    ast.Or(), [_enter(ast.Constant(placeholder, **at), at), syntax.body], **at
                )
        return compile(tree, filename, "exec", dont_inherit=True)

    def bind(self, code: CodeType, filename: str, module: str, names: list[str]) -> CodeType:
        values: dict[bytes, object] = {
            **_HELPERS,
            **{placeholder_of(name): self._marks[name] for name in names},
        }
        return _bind(code, filename, self._marks[module], values)

    def start(self, sources: list[bytes]) -> None:
        observers.hide_shim_from(sources)
        self._report.note(WHOLE)

    def forget(self, nodes: Iterable[int]) -> None:
        """Reports calls of these nodes again, though they have been seen before."""
        for number in nodes:
            self._by_number[number].forget()

    def finish(self) -> None:
        """Nothing can turn a probe off, so there is nothing to check."""


def placeholder_of(node: str) -> bytes:
    """Returns the constant that stands for a node in instrumented code, until `Probe.bind` replaces it."""
    return _PLACEHOLDER + b":" + node.encode("utf-8", "surrogatepass")


def place_of(node: ast.stmt | ast.expr) -> dict[str, Any]:
    """Inserted code stands on the line of what follows it, so that it adds no line of its own."""
    line, column = node.lineno, node.col_offset
    return {"lineno": line, "col_offset": column, "end_lineno": line, "end_col_offset": column}


def is_docstring(first: ast.stmt) -> bool:
    """Whether a body's first statement must stay its first."""
    return (
        isinstance(first, ast.Expr)
        and isinstance(first.value, ast.Constant)
        and type(first.value.value) is str
    )


def _enter(mark: ast.expr, at: dict[str, Any]) -> ast.expr:
    if IS_COMPILED:
        return ast.UnaryOp(ast.USub(), mark, **at)
    return ast.Call(ast.Attribute(mark, "enter", _LOAD, **at), [], [], **at)


def _call(helper: bytes, argument: ast.expr, at: dict[str, Any]) -> ast.expr:
    # The compiler warns about calling a constant, but not through an `or`, which it then drops.
    callee = ast.BoolOp(ast.Or(), [ast.Constant(None, **at), ast.Constant(_PLACEHOLDER + helper, **at)], **at)
    return ast.Call(callee, [argument], [], **at)


def _insert_check(body: list[ast.stmt], placeholder: bytes) -> None:
    """Inserts, after any docstring, `-mark` for the compiled probe and else:

    try:
        if id(frame(1).f_code) not in mark.settled:
            mark.enter()
    except ValueError:  # No frame beneath.
        pass
    """
    position = int(is_docstring(body[0]))
    at = place_of(body[min(position, len(body) - 1)])
    mark = ast.Constant(placeholder, **at)
    if IS_COMPILED:
        body.insert(position, ast.Expr(_enter(mark, at), **at))
        return
    caller = ast.Attribute(_call(b"frame", ast.Constant(1, **at), at), "f_code", _LOAD, **at)
    is_new = ast.Compare(
        _call(b"id", caller, at), [ast.NotIn()], [ast.Attribute(mark, "settled", _LOAD, **at)], **at
    )
    check = ast.If(is_new, [ast.Expr(_enter(mark, at), **at)], [], **at)
    bottom = ast.ExceptHandler(ast.Constant(_PLACEHOLDER + b"bottom", **at), None, [ast.Pass(**at)], **at)
    body.insert(position, ast.Try([check], [bottom], [], [], **at))


def quoted_annotations(tree: ast.Module) -> set[ast.AST]:
    """The parts of annotations that become text, which the program can print. They never run."""
    futures = (s for s in tree.body if isinstance(s, ast.ImportFrom) and s.module == "__future__")
    if not any(alias.name == "annotations" for statement in futures for alias in statement.names):
        return set()
    annotations = (
        getattr(node, "annotation", None) or getattr(node, "returns", None) for node in ast.walk(tree)
    )
    return {part for node in annotations if node for part in ast.walk(node)}


def _bind(code: CodeType, filename: str, owner: marks.Mark, values: dict[bytes, object]) -> CodeType:
    """Swaps placeholders for their values. Code with no probe of its own belongs to the code around it."""
    constants = [values.get(value, value) if type(value) is bytes else value for value in code.co_consts]
    for value in constants:
        if type(value) is Mark:
            owner = value
    constants = [
        _bind(value, filename, owner, values) if type(value) is CodeType else value for value in constants
    ]
    return code.replace(co_consts=(*constants, owner), co_filename=filename)
