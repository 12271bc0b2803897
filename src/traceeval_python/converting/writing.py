"""Writes new statements into a test's code without disturbing its names."""

import ast
import builtins
from collections.abc import Iterable, Sequence

from traceeval_python.library.units import parse
from traceeval_python.parsing.modules import parse_expression

Part = ast.AST | Sequence[ast.AST]

_MODULES = frozenset(
    {"asyncio", "collections", "contextlib", "importlib", "io", "logging", "os", "pathlib", "queue", "re"}
    | {"sys", "tempfile", "traceback", "types", "warnings"}
)


def name_node(name: str) -> ast.Name:
    """Makes the expression that reads a variable."""
    return ast.Name(name, ast.Load())


def unparse(statements: Iterable[ast.stmt]) -> str:
    """Turns statements into source text that ends with one newline."""
    module = ast.Module(list(statements), [])
    return ast.unparse(ast.fix_missing_locations(module)).strip("\n") + "\n"


class Writer:
    """Builds code from templates, and chooses names and imports that do not clash with the test's own."""

    def __init__(self, bound: dict[str, str | None]) -> None:
        self._bound = dict(bound)
        self._imports: dict[tuple[str, str | None], str] = {}

    def fresh(self, name: str) -> str:
        """A name like `name` that nothing else binds."""
        chosen, count = name, 1
        while chosen in self._bound or hasattr(builtins, chosen):
            count += 1
            chosen = f"{name}_{count}"
        self._bound[chosen] = None
        return chosen

    def imported(self, module: str, name: str | None = None) -> str:
        """The local name of a module, or of one of its members."""
        if (module, name) not in self._imports:
            wanted = name or module.rpartition(".")[2]
            is_same = self._bound.get(wanted) == (f"{module}.{name}" if name else module)
            self._imports[module, name] = wanted if is_same else self.fresh(wanted)
        return self._imports[module, name]

    def imports(self) -> list[ast.stmt]:
        return [import_as(module, name, local) for (module, name), local in self._imports.items()]

    def statements(self, template: str, **parts: Part) -> list[ast.stmt]:
        """Fills in the upper-case names, and imports the standard modules that the template uses."""
        filled: ast.Module = _Filler(self, parts).visit(parse(template))
        return filled.body

    def expression(self, template: str, **parts: Part) -> ast.expr:
        filled: ast.Expression = _Filler(self, parts).visit(parse_expression(template))
        return filled.body

    def standard(self, name: str) -> ast.expr | None:
        """How to spell a template's built-in or module here, or None if it is neither."""
        if name == "mock":
            return name_node(self.imported("unittest", "mock"))
        if name in _MODULES:
            return name_node(self.imported(name))
        if hasattr(builtins, name) and name in self._bound:
            return ast.Attribute(name_node(self.imported("builtins")), name, ast.Load())
        return None

    def unsupported(self, feature: str) -> ast.expr:
        """Stands for framework code that has no translation: a slice that reaches it is skipped."""
        return ast.Attribute(name_node(self.imported("pytest")), feature, ast.Load())


def import_as(module: str, name: str | None, local: str) -> ast.stmt:
    """Makes the statement that imports a module, or one name from it, as `local`."""
    alias = ast.alias(name or module, None if local == (name or module) else local)
    return ast.ImportFrom(module, [alias], 0) if name else ast.Import([alias])


class _Filler(ast.NodeTransformer):
    def __init__(self, writer: Writer, parts: dict[str, Part]) -> None:
        self._writer = writer
        self._parts = parts

    def visit_Name(self, node: ast.Name) -> Part:
        return self._parts[node.id] if node.id in self._parts else self._writer.standard(node.id) or node

    def visit_Expr(self, node: ast.Expr) -> Part:
        if isinstance(node.value, ast.Name) and isinstance(block := self._parts.get(node.value.id), list):
            return block
        return self.generic_visit(node)


def arguments(call: ast.Call, names: str, *, required: int) -> dict[str, ast.expr] | None:
    """A call's arguments by parameter name, or None if they do not plainly fit the signature."""
    order = names.split()
    if len(call.args) > len(order) or any(isinstance(arg, ast.Starred) for arg in call.args):
        return None
    found = dict(zip(order, call.args, strict=False))
    for keyword in call.keywords:
        if keyword.arg is None or keyword.arg not in order:
            return None
        found[keyword.arg] = keyword.value
    return found if all(name in found for name in order[:required]) else None


def is_none(node: ast.expr | None) -> bool:
    """Says whether an argument is missing or is the literal `None`."""
    return node is None or (isinstance(node, ast.Constant) and node.value is None)
