"""Reads test files as they were written, makes their imports absolute and resolves their names."""

from __future__ import annotations

import ast
import functools
import sys
from collections.abc import Iterator

import attrs

from traceeval.backend import Source
from traceeval_python.converting.names import read_names
from traceeval_python.converting.writing import import_as
from traceeval_python.library.layout import Layout
from traceeval_python.library.units import PARSE_ERRORS, parse
from traceeval_python.parsing import conditions
from traceeval_python.parsing.usage import Function, bound_by, chain_of, imports_of, in_scope

TEST_CASES = ("unittest.TestCase", "unittest.IsolatedAsyncioTestCase", "unittest.case.TestCase")
_SUCCESSORS = {"mock": "unittest.mock", "unittest2": "unittest", "py.test": "pytest"}


@attrs.frozen
class Found:
    """A definition, or the value assigned to a name, and where it is written."""

    file: SuiteFile
    node: ast.AST
    owner: ast.ClassDef | None = None


class SuiteFile:
    """One parsed test file, which can say what the names in it stand for."""

    def __init__(self, suite: Suite, path: str) -> None:
        self.suite = suite
        self.path = path
        self.name = suite.layout.names[path]
        self.tree = self.read()
        self.names = read_names(self.tree)
        self.definitions = definitions(self.tree.body)
        self.imported: dict[str, str] = {}
        self.stars: list[str] = []
        for node in in_scope(self.tree.body):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for name, origin in imports_of(node, ""):
                    if name == "*":
                        self.stars.append(origin.module)
                    else:
                        self.imported.setdefault(name, origin.dotted)

    def read(self) -> ast.Module:
        """A tree of its own for the caller, with one absolute import to a statement and no dead branch."""
        package = self.name if self.path.endswith("/__init__.py") else self.name.rpartition(".")[0]
        tree = parse(self.suite.source.read(self.path), self.path)
        _PlainImports(self.suite.layout, package).visit(tree)
        return tree

    def resolve(self, node: ast.AST, depth: int = 0) -> Found | str | None:
        """What a name stands for: something in the test files, or a dotted name outside them."""
        chain = chain_of(node)
        return self._resolve(chain, depth) if chain else None

    def _resolve(self, chain: tuple[str, ...], depth: int) -> Found | str | None:
        first, *rest = chain
        if depth > 20:
            return None
        if dotted := self.imported.get(first) or self.names.bound.get(first):
            return self._outside([*dotted.split("."), *rest], depth)
        if node := self.definitions.get(first):
            if alias := chain_of(node):
                return self._resolve((*alias, *rest), depth + 1)
            for name in rest:
                node = definitions(node.body).get(name) if isinstance(node, ast.ClassDef) else None
            return Found(self, node) if node else None
        for star in self.stars:
            other = self.suite.module(star)
            if other and (found := other._resolve(chain, depth + 1)):
                return found
            if star in ("unittest", "pytest") and first in ("TestCase", "raises", "mark", "fixture", "skip"):
                return ".".join((star, *chain))
        return None

    def _outside(self, parts: list[str], depth: int) -> Found | str | None:
        for length in range(len(parts) - 1, 0, -1):
            if other := self.suite.module(".".join(parts[:length])):
                return other._resolve(tuple(parts[length:]), depth + 1)
        return ".".join(parts)

    def dotted(self, node: ast.AST) -> str:
        """The outside name that an expression is or calls, such as `pytest.mark.skip`, or nothing."""
        found = self.resolve(node.func if isinstance(node, ast.Call) else node)
        return found if isinstance(found, str) else ""

    def lineage(self, node: ast.ClassDef, depth: int = 0) -> list[Found | str]:
        """A class and its bases, in the order that methods are looked up."""
        order: list[Found | str] = [Found(self, node)]
        for base in node.bases if depth < 20 else ():
            found = self.resolve(base.value if isinstance(base, ast.Subscript) else base)
            if isinstance(found, Found) and isinstance(found.node, ast.ClassDef) and found.node is not node:
                order += found.file.lineage(found.node, depth + 1)
            elif isinstance(found, str):
                order.append(found)
        # Keeping the last mention of a shared base puts it after all that derive from it.
        return list(dict.fromkeys(reversed(order)))[::-1]

    @functools.cached_property
    def visible(self) -> dict[str, Found]:
        """Its definitions, with those that it imports from other test files."""
        starred = [other for star in self.stars if (other := self.suite.module(star))]
        names = [
            *(name for other in starred for name in other.definitions),
            *self.imported,
            *self.definitions,
        ]
        return {name: found for name in names if isinstance(found := self._resolve((name,), 0), Found)}

    @functools.cached_property
    def conftests(self) -> list[SuiteFile]:
        return self.suite.conftests(self.path)


def definitions(body: list[ast.stmt]) -> dict[str, ast.AST]:
    """Each name that a block binds, with its last definition or assigned value."""
    found: dict[str, ast.AST] = {}
    values: dict[ast.AST, ast.AST] = {}
    for node in in_scope(body):
        if isinstance(node, ast.Assign):
            values.update(dict.fromkeys(node.targets, node.value))
        elif isinstance(node, ast.AnnAssign) and node.value:
            values[node.target] = node.value
        elif name := bound_by(node):
            found[name] = node if isinstance(node, Function | ast.ClassDef) else values.get(node, ast.Pass())
    return found


def members(lineage: list[Found | str]) -> dict[str, Found]:
    """What each attribute of a class is, inherited ones included."""
    found: dict[str, Found] = {}
    for base in lineage:
        if isinstance(base, Found) and isinstance(base.node, ast.ClassDef):
            for name, node in definitions(base.node.body).items():
                found.setdefault(name, Found(base.file, node, base.node))
    return found


class Suite:
    """The test files of a source, each parsed when it is first needed."""

    def __init__(self, source: Source, layout: Layout) -> None:
        self.source = source
        self.layout = layout
        self._files: dict[str, SuiteFile] = {}

    def file(self, path: str) -> SuiteFile:
        """Returns a parsed test file. Raises one of `PARSE_ERRORS` if it is not Python."""
        if path not in self._files:
            self._files[path] = SuiteFile(self, path)
        return self._files[path]

    def module(self, name: str) -> SuiteFile | None:
        return self._readable(self.layout.paths.get(name))

    def _readable(self, path: str | None) -> SuiteFile | None:
        try:
            return self.file(path) if path in self.layout.test_side else None
        except PARSE_ERRORS:
            return None

    def conftests(self, path: str) -> list[SuiteFile]:
        """Lists the conftest.py files that apply to a file, nearest first, each followed by its plug-ins."""
        return list(self._conftests(path.split("/")[:-1]))

    def _conftests(self, folders: list[str]) -> Iterator[SuiteFile]:
        for depth in range(len(folders), -1, -1):
            if conftest := self._readable("/".join([*folders[:depth], "conftest.py"])):
                yield conftest
                for node in ast.walk(conftest.definitions.get("pytest_plugins", ast.Pass())):
                    if isinstance(node, ast.Constant) and (plugin := self.module(str(node.value))):
                        yield plugin


class _PlainImports(ast.NodeTransformer):
    def __init__(self, layout: Layout, package: str) -> None:
        self._layout = layout
        self._package = package

    def generic_visit(self, node: ast.AST) -> ast.AST:
        return node if isinstance(node, ast.expr) else super().generic_visit(node)

    def visit_If(self, node: ast.If) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        outcome = conditions.outcome(node.test)
        return node if outcome is None else (node.body if outcome else node.orelse) or ast.Pass()

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> list[ast.stmt]:
        statements = []
        for local, origin in imports_of(node, self._package):
            module = self._real_name(origin.module, origin.name)
            if (module, origin.name) == ("unittest.mock", "mock"):
                statements.append(import_as("unittest", "mock", local))
            elif origin.binds_top and (module == origin.module or "." in origin.module):
                statements.append(import_as(module, None, module))
            else:
                statements.append(import_as(module, origin.name, local))
        return statements

    visit_ImportFrom = visit_Import

    def _real_name(self, module: str, name: str | None) -> str:
        """Test runners put a test's own folder on the import path, and a program has only its root there."""
        layout = self._layout
        if (
            module.partition(".")[0] in layout.top_names
            or module.partition(".")[0] in sys.stdlib_module_names
        ):
            return module
        package = self._package
        while package:
            near = f"{package}.{module}"
            # A plain folder loses to any installed package of its name, unless it has what is asked for.
            has_it = near not in layout.paths and f"{near}.{name}" in (layout.paths.keys() | layout.folders)
            if has_it or layout.paths.get(near) in layout.test_side:
                return near
            package = package.rpartition(".")[0]
        return _SUCCESSORS.get(module, module)
