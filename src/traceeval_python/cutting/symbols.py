"""Says what the names in a piece of code refer to, as the symbols that parts are linked by.

A module's variable is `pkg.mod:name`. A member of something unknown is `.name`.
"""

import ast
import builtins
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from traceeval_python.parsing.modules import Module

_MOST_ALIASES = 12
"""In a chain of imports of one name, which may be a circle."""
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_BUILT_IN = frozenset(vars(builtins))


class Symbols:
    """Resolves names to symbols, from the top-level names of all modules and the origins of their imports."""

    def __init__(self, modules: Sequence[Module]) -> None:
        self._modules = {module.name: module for module in modules}
        self._packages = {name[:end] for name in self._modules for end, dot in enumerate(name) if dot == "."}
        self._bound: dict[str, set[str]] = {}
        self._imports: defaultdict[tuple[str, str], list[tuple[str, str | None]]] = defaultdict(list)
        self._stars: defaultdict[str, list[str]] = defaultdict(list)
        self._resolved: dict[tuple[str, str], tuple[set[str], set[str]]] = {}
        for module in modules:
            self._bound[module.name] = set(bound_names(module.tree.body))
            for node in _outside_scopes(module.tree.body):
                for name, origin, member in imported(module, node):
                    if name == "*":
                        self._stars[module.name].append(origin)
                    else:
                        self._imports[module.name, name].append((origin, member))

    def used_by(
        self, module: Module, nodes: Iterable[ast.AST], local: frozenset[str] = frozenset()
    ) -> set[str]:
        """Everything that this syntax may refer to. `local` names are not the module's."""
        found: set[str] = set()
        everything = [inner for node in nodes for inner in ast.walk(node)]
        inner_modules: defaultdict[str, set[str]] = defaultdict(set)
        for node in everything:
            for name, origin, member in imported(module, node):
                symbols, modules = self._resolve(origin, member) if member else (set(), {origin})
                found |= symbols
                inner_modules[name] |= modules
        for node in everything:
            if isinstance(node, ast.Attribute):
                found.add(f".{node.attr}")
                for owner in self._modules_meant(module, node.value, local, inner_modules):
                    found |= self._resolve(owner, node.attr)[0]
            elif isinstance(node, ast.Name) and node.id not in local:
                found |= self._resolve(module.name, node.id)[0]
        return found

    def variable(self, module: Module, expression: ast.expr, local: frozenset[str] = frozenset()) -> set[str]:
        """The symbols of the project's own top-level variable that `a.b[c].d` starts from."""
        return {
            symbol
            for symbol in self._start_of(module, expression, local)
            if not symbol.endswith(":*") and tuple(symbol.rsplit(":", 1)) not in self._imports
        }

    def _start_of(self, module: Module, expression: ast.expr, local: frozenset[str]) -> set[str]:
        while isinstance(expression, ast.Attribute | ast.Subscript | ast.Call):
            inner = expression.func if isinstance(expression, ast.Call) else expression.value
            if isinstance(expression, ast.Attribute) and (
                owners := self._modules_meant(module, inner, local, {})
            ):
                if self._modules_meant(module, expression, local, {}):
                    return set()
                return {symbol for owner in owners for symbol in self._resolve(owner, expression.attr)[0]}
            expression = inner
        if isinstance(expression, ast.Name) and expression.id not in local:
            symbols, modules = self._resolve(module.name, expression.id)
            return set() if modules else set(symbols)
        return set()

    def _modules_meant(
        self, module: Module, expression: ast.expr, local: frozenset[str], inner: dict[str, set[str]]
    ) -> set[str]:
        members = []
        while isinstance(expression, ast.Attribute):
            members.append(expression.attr)
            expression = expression.value
        if not isinstance(expression, ast.Name):
            return set()
        modules = inner.get(expression.id) or (
            set() if expression.id in local else self._resolve(module.name, expression.id)[1]
        )
        for member in reversed(members):
            modules = {found for owner in modules for found in self._resolve(owner, member)[1]}
        return modules

    def _resolve(self, module: str, name: str, depth: int = 0) -> tuple[set[str], set[str]]:
        """The symbols along a name's chain of imports, and the project's modules that it may stand for."""
        if (module, name) in self._resolved:
            return self._resolved[module, name]
        symbols: set[str] = set()
        modules: set[str] = set()
        self._resolved[module, name] = symbols, modules
        if f"{module}.{name}" in self._modules or f"{module}.{name}" in self._packages:
            modules.add(f"{module}.{name}")
        origins = self._imports.get((module, name), [])
        if name in self._bound.get(module, ()):
            symbols.add(f"{module}:{name}")
        elif module in self._stars and name not in _BUILT_IN:
            symbols.add(f"{module}:*")
            origins = [(origin, name) for origin in self._stars[module]]
        elif "__getattr__" in self._bound.get(module, ()) and name not in _BUILT_IN:
            symbols.add(f"{module}:__getattr__")
        for origin, member in origins if depth < _MOST_ALIASES else ():
            if member:
                more = self._resolve(origin, member, depth + 1)
                symbols |= more[0]
                modules |= more[1]
            elif origin in self._modules or origin in self._packages:
                modules.add(origin)
        return symbols, modules


def imported(module: Module, node: ast.AST) -> Iterator[tuple[str, str, str | None]]:
    """Lists what an import binds: the local name, the module, and the name there (None for the module
    itself).
    """
    if isinstance(node, ast.Import):
        for alias in node.names:
            top = alias.name.partition(".")[0]
            yield (alias.asname, alias.name, None) if alias.asname else (top, top, None)
    elif isinstance(node, ast.ImportFrom):
        parts = module.package.split(".")
        start = parts[: len(parts) - node.level + 1] if node.level else []
        origin = ".".join(filter(None, (*start, node.module)))
        yield from ((alias.asname or alias.name, origin, alias.name) for alias in node.names)


def bound_names(statements: Iterable[ast.AST]) -> Iterator[str]:
    """The names that these statements bind in their own scope."""
    for node in _outside_scopes(statements):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]


def _outside_scopes(statements: Iterable[ast.AST]) -> Iterator[ast.AST]:
    pending = list(statements)
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, _SCOPES):
            pending += (
                child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.comprehension)
            )
