"""The modules of one source, parsed on demand, and what their names stand for."""

import builtins
from collections import deque
from collections.abc import Callable

import attrs

from traceeval.backend import Source
from traceeval_python.slicing.layout import Layout
from traceeval_python.slicing.units import PARSE_ERRORS, Binding, Module, Unit
from traceeval_python.slicing.usage import Chain, Import

Meaning = Unit | Module | str
"""A definition or a module of the source, or the dotted name of something outside it."""


class Project:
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
        self._bindings: dict[tuple[Module, str], list[Binding]] = {}
        self._loaders: dict[Module, dict[Module, tuple[Module, Unit]]] = {}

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

    def bindings(self, module: Module, name: str) -> list[Binding]:
        """Every statement that may give the name its value, star imports included."""
        key = (module, name)
        if key not in self._bindings:
            self._bindings[key] = found = list(module.bindings.get(name, ()))
            unknown = []
            for unit, star in module.stars:
                source = self.module(star.module)
                binding = (unit, attrs.evolve(star, name=name))
                if source is None:
                    unknown.append(binding)
                elif self.exports(source, name):
                    found.append(binding)
            if not found and not name.startswith("_"):
                found += [item for item in unknown if not hasattr(builtins, name) or item[1].module == "math"]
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
        for _, origin in module.bindings.get(name, ()):
            if origin is None or origin.dotted != full:
                return None
        return self.module(full)

    def meanings(self, module: Module, chain: Chain, depth: int = 0) -> list[Meaning]:
        """What a dotted name in a module may stand for. An attribute of a definition stands for it."""
        if not chain:
            return [module]
        if depth > 20:
            return []
        if depth and (submodule := self.submodule(module, chain[0])):
            return self.meanings(submodule, chain[1:], depth + 1)
        found: list[Meaning] = []
        for unit, origin in self.bindings(module, chain[0]):
            if origin is None:
                found.append(unit)
                continue
            start, rest = continue_import(origin, chain[1:])
            source = self.module(start)
            found += self.meanings(source, rest, depth + 1) if source else [".".join((start, *rest))]
        if not found and hasattr(builtins, chain[0]):
            return [".".join(("builtins", *chain))]
        return found

    def loaders(self, start: Module) -> dict[Module, tuple[Module, Unit]]:
        """Each module that importing `start` loads, with the module and statement that load it first."""
        if start not in self._loaders:
            self._loaders[start] = found = {}
            waiting = deque([start])
            while waiting:
                module = waiting.popleft()
                for unit in module.units:
                    for origin in unit.head.imports:
                        for name in (origin.module, f"{origin.module}.{origin.name}"):
                            target = self.module(name)
                            if target and target is not start and target not in found:
                                found[target] = (module, unit)
                                waiting.append(target)
        return self._loaders[start]


def continue_import(origin: Import, rest: Chain) -> tuple[str, Chain]:
    """The module to start from, and the chain in it, for an imported name and its attributes."""
    if origin.name:
        return origin.module, (origin.name, *rest)
    return (origin.module.partition(".")[0] if origin.binds_top else origin.module), rest


def describe_error(path: str, error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return f"{path}, line {error.lineno}: {error.msg}"
    return f"{path}: {error.strerror if isinstance(error, OSError) else type(error).__name__}"
