"""Makes a driver import each name from the module that defines it.

A reader then finds each name at once, and the package's `__init__.py` need not be shown.
"""

import ast

from traceeval_python.converting.names import Names
from traceeval_python.converting.writing import Writer, import_as, name_node
from traceeval_python.library.project import Project
from traceeval_python.library.units import Module
from traceeval_python.parsing.usage import chain_of


def defining_module(project: Project, module: Module, name: str) -> tuple[str, str]:
    """Where a name comes from, following re-exports for as long as there is only one way."""
    for _ in range(20):
        bindings = project.bindings(module, name)
        origins = set(bindings)
        origin = origins.pop() if len(origins) == 1 else None
        source = project.module(origin.module) if origin else None
        if not (origin and origin.name and source and source.is_library) or source is module:
            break
        module, name = source, origin.name
    return module.name, name


class Shortcuts(ast.NodeTransformer):
    """Rewrites a test's imports and dotted names to point at the modules that define them."""

    def __init__(self, project: Project, writer: Writer, names: Names) -> None:
        self._project = project
        self._writer = writer
        self._names = names

    def _library(self, name: str | None) -> Module | None:
        path = self._project.layout.paths.get(name or "")
        return (
            self._project.module(name)
            if name and path and path not in self._project.layout.test_side
            else None
        )

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | list[ast.stmt]:
        module = self._library(node.module)
        if module is None:
            return node
        wanted = [(alias.name, alias.asname or alias.name) for alias in node.names]
        if node.names[0].name == "*":
            wanted = [
                (name, name) for name in sorted(self._names.used) if self._project.exports(module, name)
            ]
        return [
            import_as(*defining_module(self._project, module, name), local) for name, local in wanted
        ] or ast.Pass()

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        chain = chain_of(node.value)
        root = self._names.bound.get(chain[0]) if chain else None
        module = self._library(".".join((root, *chain[1:]))) if chain and root else None
        if module and node.attr not in self._names.patched and self._is_reached_plainly(module):
            home, name = defining_module(self._project, module, node.attr)
            if home != module.name:
                return name_node(self._writer.imported(home, name))
        return self.generic_visit(node)

    def _is_reached_plainly(self, module: Module) -> bool:
        """Says whether a dotted name reaches a module.

        A package may hide it behind a function of that name.
        """
        above, _, last = module.name.rpartition(".")
        package = self._project.module(above) if above else None
        return package is None or self._project.submodule(package, last) is module
