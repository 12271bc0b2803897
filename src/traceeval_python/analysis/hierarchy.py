"""Works out which classes of a program extend which, following imports and aliases."""

import ast
from collections.abc import Iterator

from traceeval_python.parsing.modules import Module

_MOST_STEPS = 30


def imported_module(statement: ast.ImportFrom, package: str) -> str:
    """The absolute name of the module after `from`."""
    parts = package.split(".") if package and statement.level else []
    parts = parts[: max(0, len(parts) - statement.level + 1)]
    return ".".join([*parts, *filter(None, [statement.module])])


def dotted_name(expression: ast.expr) -> str | None:
    """`a.b.c`, if the expression is no more than that."""
    parts = []
    while isinstance(expression, ast.Attribute):
        parts.append(expression.attr)
        expression = expression.value
    return ".".join([expression.id, *reversed(parts)]) if isinstance(expression, ast.Name) else None


def base_classes(modules: list[Module]) -> dict[str, tuple[str, ...]]:
    """Each class, with the program's classes that it directly extends."""
    names = _Names(modules)
    bases: dict[str, dict[str, None]] = {}
    for module in modules:
        for definition in module.definitions:
            if isinstance(definition.syntax, ast.ClassDef):
                found = bases.setdefault(definition.name, {})
                for base in definition.syntax.bases:
                    spelling = dotted_name(base.value if isinstance(base, ast.Subscript) else base)
                    if spelling and (name := names.class_meant(spelling, definition.scope, definition.name)):
                        found[name] = None
    return {name: tuple(found) for name, found in bases.items()}


class _Names:
    def __init__(self, modules: list[Module]) -> None:
        definitions = [definition for module in modules for definition in module.definitions]
        self._classes = {found.name for found in definitions if isinstance(found.syntax, ast.ClassDef)}
        self._around = {found.name: found.scope for found in definitions}
        self._aliases: dict[str, str] = {}
        self._stars: dict[str, list[str]] = {}
        for module in modules:
            self._read(module.name, module.tree.body, module)
            for definition in module.definitions:
                if not isinstance(definition.syntax, ast.Lambda):
                    self._read(definition.name, definition.syntax.body, module)

    def _read(self, scope: str, body: list[ast.stmt], module: Module) -> None:
        for statement in _statements(body):
            match statement:
                case ast.Import(names=aliases):
                    for alias in aliases:
                        top = alias.name.partition(".")[0]
                        self._aliases[f"{scope}.{alias.asname or top}"] = alias.name if alias.asname else top
                case ast.ImportFrom(names=[ast.alias(name="*")]):
                    self._stars.setdefault(scope, []).append(imported_module(statement, module.package))
                case ast.ImportFrom(names=aliases):
                    origin = imported_module(statement, module.package)
                    for alias in aliases:
                        self._aliases[f"{scope}.{alias.asname or alias.name}"] = f"{origin}.{alias.name}"
                case ast.Assign(targets=[ast.Name(id=name)], value=value) if spelling := dotted_name(value):
                    self._aliases[f"{scope}.{name}"] = f"{module.name}.{spelling}"

    def class_meant(self, spelling: str, scope: str | None, subclass: str) -> str | None:
        while scope is not None:
            if name := self._follow(f"{scope}.{spelling}", subclass):
                return name
            scope = self._around.get(scope)
        return None

    def _follow(self, name: str, subclass: str) -> str | None:
        pending = [name]
        for name in pending:
            if name in self._classes and name != subclass:
                return name
            parts = name.split(".")
            for cut in range(len(parts), 0, -1):
                head, tail = ".".join(parts[:cut]), parts[cut:]
                for target in [*filter(None, [self._aliases.get(head)]), *self._stars.get(head, ())]:
                    if (next_name := ".".join([target, *tail])) not in pending and len(pending) < _MOST_STEPS:
                        pending.append(next_name)
        return None


def _statements(body: list[ast.stmt]) -> Iterator[ast.AST]:
    """Yields the statements of one scope, at any depth of its blocks."""
    pending: list[ast.AST] = [*body]
    for node in pending:
        yield node
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            pending += [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
