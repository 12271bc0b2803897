"""Parses the modules of one source on demand, and says what their names stand for."""

import builtins
from collections.abc import Callable

import attrs

from traceeval.backend import Source
from traceeval_python.library.layout import Layout
from traceeval_python.library.units import PARSE_ERRORS, Module
from traceeval_python.parsing.usage import Import


class Project:
    """The modules of a source, with their imports, star imports and submodules resolved."""

    def __init__(
        self, source: Source, layout: Layout, rewrite_test: Callable[[str], bytes] | None = None
    ) -> None:
        """`rewrite_test` gives the text of a test-side file. Without it, those cannot be imported."""
        self.source = source
        self.layout = layout
        self.errors: dict[str, str] = {}
        """Why a module's file could not be read, by module name."""
        self._rewrite_test = rewrite_test
        self._modules: dict[str, Module | None] = {}
        self._bindings: dict[tuple[Module, str], list[Import | None]] = {}

    def module(self, name: str) -> Module | None:
        if name not in self._modules:
            self._modules[name] = self._read(name)
        return self._modules[name]

    def _read(self, name: str) -> Module | None:
        path = self.layout.paths.get(name)
        if path is None:
            return Module(name, "", b"", is_library=False) if name in self.layout.folders else None
        try:
            if path not in self.layout.test_side:
                return Module(name, path, self.source.read(path), is_library=True)
            if self._rewrite_test:
                return Module(name, path, self._rewrite_test(path), is_library=False)
        except (*PARSE_ERRORS, OSError) as error:
            self.errors[name] = describe_error(path, error)
        return None

    def bindings(self, module: Module, name: str) -> list[Import | None]:
        """Every statement that may give the name its value, star imports included."""
        key = (module, name)
        if key not in self._bindings:
            self._bindings[key] = found = list(module.bindings.get(name, ()))
            unknown = []
            for star in module.stars:
                source = self.module(star.module)
                binding = attrs.evolve(star, name=name)
                if source is None:
                    unknown.append(binding)
                elif self.exports(source, name):
                    found.append(binding)
            if not found and not name.startswith("_"):
                found += [item for item in unknown if not hasattr(builtins, name) or item.module == "math"]
        return self._bindings[key]

    def exports(self, module: Module, name: str) -> bool:
        """Whether a star import of the module gives the name."""
        if module.declared_exports is not None:
            return name in module.declared_exports
        return not name.startswith("_") and bool(self.bindings(module, name))

    def submodule(self, module: Module, name: str) -> Module | None:
        """The submodule that `module.name` is, unless the package binds that name to something else."""
        full = f"{module.name}.{name}"
        if full not in self.layout.paths and full not in self.layout.folders:
            return None
        for origin in module.bindings.get(name, ()):
            if origin is None or origin.dotted != full:
                return None
        return self.module(full)


def describe_error(path: str, error: BaseException) -> str:
    """Says in one line why a file could not be read or parsed."""
    if isinstance(error, SyntaxError):
        return f"{path}, line {error.lineno}: {error.msg}"
    return f"{path}: {error.strerror if isinstance(error, OSError) else type(error).__name__}"
