"""Finds the files that some code loads, and what would keep it from loading."""

import posixpath
from collections.abc import Container, Iterable
from typing import Literal

import attrs

from traceeval.backend import reasons
from traceeval.backend.reasons import SkipError
from traceeval_js.analysis.imports import Import, computed_prefixes
from traceeval_js.analysis.resolution import Resolved, is_relative, joined, package_name
from traceeval_js.library.modules import Modules
from traceeval_js.library.reasons import DATA_FILE, MISSING_FILE
from traceeval_js.parsing import dialects, syntax
from traceeval_js.parsing.outline import Module


@attrs.frozen
class Link:
    """An import that cannot be followed without a package.json or a tsconfig.json."""

    importer: str
    specifier: str
    target: str
    needs: Literal["main", "alias", "manifest", "paths"]


class Closure:
    """The files that can be reached by imports. `provided` are a driver's own paths."""

    def __init__(self, modules: Modules, provided: Container[str] = ()) -> None:
        self._modules, self._provided = modules, provided
        self.included: dict[str, Module] = {}
        self.data: dict[str, bytes] = {}
        """JSON files, as modules."""
        self.links: dict[Link, None] = {}
        self.requirements: set[str] = set()
        self.problems: list[SkipError] = []
        """What is certain to fail. The gate finds out about an import in a branch or a function."""
        self._visited: set[tuple[str, bool]] = set()

    def add(self, module: Module, imports: Iterable[Import], *, is_certain: bool = True) -> "Closure":
        """Follows the imports of a driver, whose functions all count as running."""
        pending = [(module, found, is_certain and not found.is_guarded) for found in imports][::-1]
        while pending:
            importer, found, is_sure = pending.pop()
            try:
                reached = self._follow(importer, found)
            except SkipError as error:
                self.problems += [error] * is_sure
                continue
            for one, loads in reached:
                if (one.path, is_sure and loads) not in self._visited:
                    self._visited.add((one.path, is_sure and loads))
                    pending += (
                        (one, inner, is_sure and loads and not (inner.is_guarded or inner.is_lazy))
                        for inner in reversed(self._modules.imports(one))
                    )
        return self

    def add_file(self, path: str) -> "Closure":
        """Adds a file and what it imports. Raises `SkipError` if the file itself cannot be used."""
        module = self.included[path] = self._modules.get(path)
        imports = self._modules.imports(module)
        self.add(module, [found for found in imports if not found.is_lazy]).add(
            module, imports, is_certain=False
        )
        for one in self._named_as_it_runs(module):
            self.add(one, self._modules.imports(one), is_certain=False)
        return self

    def _follow(self, importer: Module, found: Import) -> list[tuple[Module, bool]]:
        """The modules that an import leads to, each with whether it is loaded for certain."""
        if self._is_provided(importer.path, found.specifier):
            return []
        target = self._modules.resolver.resolve(importer.path, found.specifier, is_esm=found.is_esm)
        if target.kind == "missing":
            raise SkipError(MISSING_FILE, found.specifier)
        if target.kind == "package":
            if not (requirement := self._modules.resolver.requirement(target.name)):
                raise SkipError(reasons.THIRD_PARTY, found.specifier)
            self.requirements.add(requirement)
        if target.kind != "file":
            return []
        if target.name.endswith(".json") and (not found.is_esm or dialects.needs_transpiling(importer)):
            self._include_data(importer.path, found.specifier, target.name)
            return []
        is_new = target.name not in self.included
        module = self.included[target.name] = self._modules.get(target.name)
        self._link(importer, found.specifier, target)
        return [(module, True), *((one, False) for one in (self._named_as_it_runs(module) if is_new else ()))]

    def _link(self, importer: Module, specifier: str, target: Resolved) -> None:
        if target.route == "main":
            self.links[Link(importer.path, specifier, target.name, "main")] = None
        elif target.route == "alias":
            needs: Literal["paths", "alias"] = "paths" if dialects.needs_transpiling(importer) else "alias"
            self.links[Link(importer.path, specifier, target.name, needs)] = None

    def _named_as_it_runs(self, module: Module) -> list[Module]:
        """The library's files that an import with a computed name may mean."""
        layout, found = self._modules.layout, []
        for prefix in computed_prefixes(module):
            start = joined(module.path, prefix + "x")[:-1]
            for path in layout.paths:
                if path.startswith(start) and path not in self.included and layout.is_library(path):
                    try:
                        found.append(self._modules.get(path))
                    except SkipError:
                        continue
                    self.included[path] = found[-1]
        return found

    def _is_provided(self, importer: str, specifier: str) -> bool:
        stem = joined(importer, specifier) if is_relative(specifier) else f"node_modules/{specifier}"
        endings = ("", *syntax.SUFFIXES, "/index.js")
        return f"node_modules/{package_name(specifier)}/package.json" in self._provided or any(
            stem + ending in self._provided for ending in endings
        )

    def _include_data(self, importer: str, specifier: str, path: str) -> None:
        """Node tries `x.json.js` where there is no `x.json`, so the importer stays as it is."""
        if not is_relative(specifier):
            raise SkipError(DATA_FILE, specifier)
        if posixpath.basename(path) == "package.json":
            self.links[Link(importer, specifier, path, "manifest")] = None
            return
        stand_in = f"{path}.js" if joined(importer, specifier) == path else path.removesuffix("on")
        if stand_in not in self.data:
            self.data[stand_in] = f"module.exports = {self._modules.data(path)};\n".encode()
