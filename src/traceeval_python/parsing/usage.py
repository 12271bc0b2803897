"""Reads names, imports and scopes off a syntax tree."""

import ast
from collections.abc import Iterable, Iterator

import attrs

Function = ast.FunctionDef | ast.AsyncFunctionDef
Chain = tuple[str, ...]
"""A name and the attributes after it: `a.b.c`."""


@attrs.frozen
class Import:
    """What one name of an import statement refers to."""

    module: str
    """Absolute, as the importing file would spell it."""
    name: str | None
    """What is taken from the module, or None for the module itself."""
    binds_top: bool = False
    """`import a.b` loads `a.b` and gives `a`."""

    @property
    def dotted(self) -> str:
        """The full name of what it binds."""
        if self.name:
            return f"{self.module}.{self.name}"
        return self.module.partition(".")[0] if self.binds_top else self.module


def chain_of(node: ast.AST) -> Chain | None:
    """Returns the names in a dotted expression such as `a.b.c`, or None for any other expression."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return (node.id, *reversed(parts)) if isinstance(node, ast.Name) else None


def imports_of(node: ast.Import | ast.ImportFrom, package: str) -> list[tuple[str, Import]]:
    """The name that each part of an import statement binds, with what it binds it to."""
    if isinstance(node, ast.Import):
        return [
            (
                alias.asname or alias.name.partition(".")[0],
                Import(alias.name, None, not alias.asname),
            )
            for alias in node.names
        ]
    module = node.module or ""
    if node.level:
        parts = package.split(".")
        module = ".".join(filter(None, [*parts[: max(0, len(parts) - node.level + 1)], module]))
    return [(alias.asname or alias.name, Import(module, alias.name, False)) for alias in node.names]


def in_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes and their descendants, not entering definitions or comprehensions."""
    waiting = list(nodes)[::-1]
    while waiting:
        node = waiting.pop()
        yield node
        if not isinstance(node, Function | ast.ClassDef | ast.Lambda | ast.comprehension):
            waiting.extend(reversed(list(ast.iter_child_nodes(node))))


def bound_by(node: ast.AST) -> str | None:
    """The name that this very node binds, imports aside."""
    if isinstance(node, ast.Name):
        return node.id if isinstance(node.ctx, ast.Store) else None
    if isinstance(node, Function | ast.ClassDef | ast.ExceptHandler | ast.MatchAs | ast.MatchStar):
        return node.name
    return None


def parameters(arguments: ast.arguments) -> list[ast.arg]:
    """Returns all the parameters of a function, with the starred ones last."""
    starred = [arg for arg in (arguments.vararg, arguments.kwarg) if arg]
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, *starred]
