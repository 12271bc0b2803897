"""Takes out of a library what cannot be loaded here, so that it costs only the tests that need it."""

import ast
from collections.abc import Callable, Iterable, Iterator

from traceeval.backend import Program
from traceeval.backend.reasons import SkipError
from traceeval_python.cutting.symbols import Symbols, bound_names, imported
from traceeval_python.parsing.modules import Module, parse_program
from traceeval_python.parsing.usage import Function, parameters
from traceeval_python.tracing.shim.naming import first_line

Obstacle = Callable[[str, str | None], SkipError | None]
"""Says why a module, or a name in it, cannot be imported, if it cannot."""

_CONSTRUCTORS = ("__init__", "__new__")
"""A class can do without any other method. Without these, top-level code that makes an instance fails."""


class Loadable:
    """A library without the parts that cannot be loaded here.

    Its `files` lack each plain import that would fail, and each definition that rests on one.
    """

    def __init__(self, library: Program, obstacle: Obstacle) -> None:
        modules = parse_program(library)
        self._symbols = Symbols(modules)
        self._lost: dict[str, SkipError] = {}
        self._dropped: set[ast.AST] = set()
        self._uses: dict[ast.AST, set[str]] = {}
        for module in modules:
            for node in module.tree.body:
                for alias, (name, origin, member) in _aliases(module, node):
                    if error := obstacle(origin if member else alias.name, member):
                        self._lose(module, alias, [name], error)
        count = 0
        while count < len(self._dropped):
            count = len(self._dropped)
            for module in modules:
                self._spread(module)
        self.files = {module.path: self._written(module) for module in modules}

    def check(self, driver: Program) -> None:
        """Raises the `SkipError` of anything lost that the driver's files refer to."""
        for module in parse_program(driver) if self._lost else ():
            if error := self._first(self._symbols.used_by(module, [module.tree])):
                raise SkipError(error.reason, error.detail)

    def _first(self, symbols: set[str]) -> SkipError | None:
        return next((self._lost[symbol] for symbol in sorted(symbols & self._lost.keys())), None)

    def _lose(self, module: Module, node: ast.AST, names: Iterable[str], error: SkipError) -> None:
        self._dropped.add(node)
        self._lost |= {f"{module.name}:{name}": error for name in names}

    def _spread(self, module: Module) -> None:
        for node in module.tree.body:
            for alias, (name, origin, member) in _aliases(module, node):
                one = ast.ImportFrom(origin, [alias], 0)
                if member and name != "*" and (error := self._needs_lost(module, alias, [one])):
                    self._lose(module, alias, [name], error)
            if isinstance(node, ast.Import | ast.ImportFrom):
                continue
            pieces: list[ast.AST] = [node]
            if isinstance(node, ast.ClassDef):
                methods = [one for one in node.body if isinstance(one, Function)]
                pieces = [*node.decorator_list, *node.bases, *node.keywords]
                pieces += (one for one in node.body if one not in methods)
                for method in methods:
                    if error := self._needs_lost(module, method, [method]):
                        self._dropped.add(method)
                        if method.name in _CONSTRUCTORS:
                            self._lose(module, node, [node.name], error)
            if error := self._needs_lost(module, node, pieces):
                self._lose(module, node, bound_names([node]), error)

    def _needs_lost(self, module: Module, key: ast.AST, nodes: list[ast.AST]) -> SkipError | None:
        if key not in self._uses:
            local = [*(one.arg for one in parameters(key.args))] if isinstance(key, Function) else []
            if isinstance(key, Function) and not key.decorator_list and _postpones_annotations(module):
                nodes = [*key.body, *key.args.defaults, *filter(None, key.args.kw_defaults)]
            self._uses[key] = self._symbols.used_by(module, nodes, frozenset(local))
        return self._first(self._uses[key])

    def _written(self, module: Module) -> bytes:
        lines = module.source.splitlines(keepends=True)
        for node in reversed(module.tree.body):
            kept = [alias for alias, _ in _aliases(module, node) if alias not in self._dropped]
            if isinstance(node, ast.Import | ast.ImportFrom) and len(kept) < len(node.names):
                node.names = kept
                lines[_span(node)] = [f"{ast.unparse(node)}\n".encode(module.encoding)] if kept else []
            elif node in self._dropped:
                del lines[_span(node)]
            elif isinstance(node, ast.ClassDef):
                is_emptied = self._dropped.issuperset(node.body)
                for member in reversed([one for one in node.body if one in self._dropped]):
                    indentation = lines[member.lineno - 1][: member.col_offset]
                    lines[_span(member)] = [indentation + b"...\n"] * is_emptied
        return b"".join(lines)


def _aliases(module: Module, node: ast.stmt) -> Iterator[tuple[ast.alias, tuple[str, str, str | None]]]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield from zip(node.names, imported(module, node), strict=True)


def _postpones_annotations(module: Module) -> bool:
    imports = (node for node in module.tree.body if isinstance(node, ast.ImportFrom))
    return any(
        one.module == "__future__" and name.name == "annotations" for one in imports for name in one.names
    )


def _span(node: ast.stmt) -> slice:
    first = first_line(node) if isinstance(node, Function | ast.ClassDef) else node.lineno
    return slice(first - 1, node.end_lineno)
