"""Names every definition, as docs/call-graphs.md says. Both engines and all static analysis use this."""

import ast
from collections.abc import Iterator

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

STUB_BODY = 'raise SystemExit("left out")'
"""A function whose body starts so stands for one that was cut from a library, and is no node."""

_BLOCKS = frozenset({"body", "handlers", "orelse", "finalbody", "cases"})
_NAMED = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
# Already in order, and Python 3.11 misplaces their parts.
_TEMPLATES = frozenset({"JoinedStr", "FormattedValue", "TemplateStr", "Interpolation"})


class Definition:
    """A function, lambda or class."""

    __slots__ = ("name", "scope", "syntax")

    def __init__(self, name: str, scope: str, syntax: Function | ast.ClassDef) -> None:
        self.name = name
        self.scope = scope
        """The name of the module, class or function around it."""
        self.syntax = syntax


def module_name(path: str) -> str:
    """Returns the dotted name of the module at a path. A package's `__init__.py` has the package's name."""
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def is_stub(node: ast.AST) -> bool:
    """Says whether a function is a stub, whose body starts by raising `SystemExit("left out")`."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        match node.body[0]:
            case ast.Raise(ast.Call(ast.Name("SystemExit"), [ast.Constant("left out")])):
                return True
    return False


def first_line(syntax: Function | ast.ClassDef) -> int:
    """Where a definition starts, with its decorators."""
    if isinstance(syntax, ast.Lambda) or not syntax.decorator_list:
        return syntax.lineno
    return syntax.decorator_list[0].lineno


class Namer:
    """Gives definitions their names as nodes.

    Use one for each program, and give it the files in sorted order: lambdas are counted across shared names.
    """

    def __init__(self) -> None:
        self._lambdas: dict[str, int] = {}

    def definitions(self, path: str, source: bytes, tree: ast.Module) -> list[Definition]:
        """Names the definitions of one file, and returns them in source order."""
        # Most of a tree is expressions, which matter only on the few lines that hold a lambda.
        lines = [n for n, line in enumerate(source.splitlines(), 1) if b"lambda" in line]
        found: list[Definition] = []
        module = module_name(path)
        pending: list[tuple[ast.AST, str]] = [(statement, module) for statement in reversed(tree.body)]
        while pending:
            node, scope = pending.pop()
            if lines and _may_hold_lambda(node, lines):
                self._name_lambdas(node, scope, found)
            if is_stub(node):
                continue
            if isinstance(node, _NAMED):
                found.append(Definition(f"{scope}.{node.name}", scope, node))
                scope = found[-1].name
            for field in reversed(node._fields):
                if field in _BLOCKS:
                    pending += [(inner, scope) for inner in reversed(getattr(node, field))]
        return found

    def _name_lambdas(self, statement: ast.AST, scope: str, found: list[Definition]) -> None:
        pending = [(part, scope) for part in reversed(_parts(statement))]
        while pending:
            node, scope = pending.pop()
            inner = scope
            if isinstance(node, ast.Lambda):
                number = self._lambdas[scope] = self._lambdas.get(scope, 0) + 1
                inner = f"{scope}.<lambda{number}>"
                found.append(Definition(inner, scope, node))
            body = getattr(node, "body", None)
            pending += [(part, inner if part is body else scope) for part in reversed(_parts(node))]


def _may_hold_lambda(node: ast.AST, lines: list[int]) -> bool:
    if not isinstance(node, ast.stmt):
        return True
    first, last = node.lineno, node.end_lineno or node.lineno
    if isinstance(node, _NAMED):
        first, last = first_line(node), node.body[0].lineno
    return any(first <= line <= last for line in lines)


def _parts(node: ast.AST) -> list[ast.AST]:
    """The outermost expressions and patterns in a node, in source order."""
    parts = list(_positioned_children(node))
    if len(parts) > 1 and type(node).__name__ not in _TEMPLATES:
        parts.sort(key=lambda part: (part.lineno, part.col_offset))  # type: ignore[attr-defined]
    return parts


def _positioned_children(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt | ast.ExceptHandler | ast.match_case):
            continue
        if hasattr(child, "lineno"):
            yield child
        elif child._fields:
            yield from _positioned_children(child)
