"""Reads a source's library once, and hands it whole to each of its drivers."""

import ast
import functools
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence

from traceeval.backend import HarnessOptions, Program, Slice, Source, Target, reasons
from traceeval.backend.reasons import SkipError
from traceeval_python.converting.skipping import NOT_SOURCE
from traceeval_python.library.layout import Layout
from traceeval_python.library.loadable import Loadable
from traceeval_python.library.packages import installed_packages
from traceeval_python.library.project import Project
from traceeval_python.library.units import Module
from traceeval_python.parsing.modules import parse_program
from traceeval_python.parsing.usage import Function, imports_of, in_scope

_DRIVER_RULES = """\
Write `main.py`. It is run as a script by Python 3.11 or later, with its own folder first on the import path.
- Import each name from the file that defines it. That file's module is its path, with dots for slashes and \
without `.py`. Do not copy or redefine library code.
- Read no file that the driver did not write.
- A stand-in for a missing package `name` is the file `name.py` beside `main.py`, or `name/__init__.py` with \
a file for each submodule that is imported. Define only what the library uses. Without a stand-in, the \
import is taken out of the library with each definition that uses it, and the rest still works.\
"""


class PythonLibrary:
    """A source's Python library, which turns a driver into a program. `near` is as in `Layout`."""

    def __init__(
        self,
        source: Source,
        options: HarnessOptions,
        rewrite_test: Callable[[str], bytes] | None = None,
        near: str = "",
    ) -> None:
        self.project = Project(source, Layout(source, near), rewrite_test)
        self._options = options
        self._lock = threading.Lock()
        self.loadable = functools.cache(self._loadable)

    def obstacle(self, module: str, member: str | None = None) -> SkipError | None:
        """Why a program cannot import a module, or take a submodule from it, if it cannot."""
        project, top = self.project, module.partition(".")[0]
        for name in (module, f"{module}.{member}"):
            if project.module(name) is None and name in project.errors:
                return SkipError(reasons.DOES_NOT_PARSE, project.errors[name])
        if project.module(module):
            return None
        # Other distributions may share a bare namespace.
        if any(module.rsplit(".", n)[0] in project.layout.paths for n in range(module.count(".") + 1)):
            return SkipError(NOT_SOURCE, module)
        if top in sys.stdlib_module_names or top == "__main__" or top in self._packages:
            return None
        return SkipError(reasons.THIRD_PARTY, module)

    def requirements(self, imports: set[str]) -> tuple[str, ...]:
        """The user's packages that the library imports, and those among a driver's `imports`."""
        tops = {name.partition(".")[0] for name in imports | self._imports if not self.project.module(name)}
        tops -= sys.stdlib_module_names
        return tuple(sorted({requirement for top in tops for requirement in self._packages.get(top, ())}))

    def targets(self) -> Sequence[Target]:
        with self._lock:
            found = (
                Target(node=name, file=module.path)
                for module in self._modules
                for name in _functions(module.name, module.tree.body)
            )
            return list(dict.fromkeys(found))

    def around(self, target: Target) -> Slice:
        with self._lock:
            # Unless the target needs a stand-in, only what a driver gets without one is shown.
            files, home = self.loadable(frozenset()).files, self._homes[target.file]
            (left,) = parse_program(Program({home.program_path: files[home.program_path]}))
            if target.node not in _functions(home.name, left.tree.body):
                files = dict(self._files.files)
            return Slice(files=files, missing_imports=self._missing_imports, is_whole=True)

    def slice(self, driver: Mapping[str, bytes]) -> Slice:
        with self._lock:
            supplied = frozenset(path.partition("/")[0].removesuffix(".py") for path in driver)
            files = self.loadable(supplied - {"main"}).files
            return Slice(files=files, requirements=self.requirements(set()), is_whole=True)

    def _loadable(self, supplied: frozenset[str] = frozenset()) -> Loadable:
        """Returns the library less what cannot load. `supplied` are the packages that a driver has stand-ins
        for.
        """

        def obstacle(module: str, member: str | None) -> SkipError | None:
            if self.project.layout.paths.get(module) in self.project.layout.test_side:
                return SkipError(NOT_SOURCE, module)
            return None if module.partition(".")[0] in supplied else self.obstacle(module, member)

        return Loadable(self._files, obstacle)

    @functools.cached_property
    def _modules(self) -> list[Module]:
        layout = self.project.layout
        found = (self.project.module(layout.names[path]) for path in layout.library)
        # That name is the driver's.
        return [module for module in found if module and module.name.partition(".")[0] != "main"]

    @functools.cached_property
    def _homes(self) -> dict[str, Module]:
        return {module.path: module for module in self._modules}

    @functools.cached_property
    def _files(self) -> Program:
        return Program({module.program_path: module.content for module in self._modules})

    @functools.cached_property
    def _imports(self) -> set[str]:
        modules = self._modules if self._packages else ()
        return {name for module in modules for name in _imports_in(module, list(ast.walk(module.tree)))}

    @functools.cached_property
    def _missing_imports(self) -> tuple[str, ...]:
        names = {name for module in self._modules for name in _imports_in(module, module.tree.body)}
        errors = filter(None, map(self.obstacle, sorted(names)))
        return tuple(error.detail for error in errors if error.reason == reasons.THIRD_PARTY)

    @functools.cached_property
    def _packages(self) -> dict[str, list[str]]:
        return installed_packages(self._options.environment)


def _imports_in(module: Module, nodes: Sequence[ast.AST]) -> set[str]:
    statements = (node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom))
    return {origin.module for node in statements for _, origin in imports_of(node, module.package)}


def _functions(scope: str, body: list[ast.stmt]) -> Iterator[str]:
    for node in in_scope(body):
        if isinstance(node, Function):
            yield f"{scope}.{node.name}"
        elif isinstance(node, ast.ClassDef):
            yield from _functions(f"{scope}.{node.name}", node.body)


class PythonSlicer:
    """Reads a source's Python library for the drivers that a model writes, and gives the rules for them."""

    language = "python"
    driver_rules = _DRIVER_RULES

    def read(self, source: Source, options: HarnessOptions) -> PythonLibrary:
        return PythonLibrary(source, options)
