"""Grows a set of kept units until everything that they refer to is in it."""

from collections.abc import Container, Hashable, Iterable, Iterator
from typing import Any, Literal

import attrs

from traceeval.backend import count_lines, reasons
from traceeval.backend.reasons import SkipError
from traceeval_js.resolution import Resolved, is_relative, joined, package_name
from traceeval_js.slicing.modules import Modules
from traceeval_js.slicing.reasons import DATA_FILE, MISSING_FILE, NEEDS_BUNDLER
from traceeval_js.slicing.triggers import Key
from traceeval_js.slicing.units import Module, Unit
from traceeval_js.slicing.uses import Import, Uses


@attrs.frozen
class Link:
    """An import that plain Node cannot follow without a package.json."""

    importer: str
    specifier: str
    target: str
    needs: Literal["main", "alias", "manifest"]


@attrs.frozen
class Problem:
    reason: str
    detail: str


class Reach:
    """Every collection here keeps its order and only grows, so an attempt is undone by cutting it back."""

    def __init__(self, modules: Modules, driver_paths: Container[str]) -> None:
        self._modules = modules
        self._driver_paths = driver_paths
        self.kept: dict[Unit, None] = {}
        self.included: dict[str, Module] = {}
        self.data: dict[str, bytes] = {}
        self.links: dict[Link, None] = {}
        self.requirements: dict[str, None] = {}
        self.problems: dict[Problem, None] = {}
        self._referred: dict[Hashable, None] = {}
        self._pending: list[Unit] = []
        self.code_lines = 0
        self.comment_lines = 0

    def add_driver(self, path: str, uses: Uses) -> None:
        self._refer(None, uses)
        for imported in uses.imports:
            self._follow(path, attrs.evolve(imported, lazy=False))
        self._settle()

    def add_units(self, units: Iterable[Unit]) -> None:
        for unit in units:
            self.included.setdefault(unit.module.path, unit.module)
            self._pending.append(unit)
        self._settle()

    def fill(self, budget: int, *, comments: bool) -> None:
        """Adds unneeded definitions, each with all that it needs, as long as there is room."""
        tried: set[Unit] = set()
        while spare := [unit for unit in self._dropped() if unit not in tried]:
            tried.update(spare)
            # What runs on loading comes first, since the library may count on its effects.
            for unit in sorted(spare, key=lambda unit: not unit.has_effects()):
                if unit not in self.kept and self.lines(comments=comments) + unit.code_lines <= budget:
                    self._attempt(unit, budget, comments)

    def lines(self, *, comments: bool) -> int:
        return self.code_lines + comments * self.comment_lines

    def _dropped(self) -> Iterator[Unit]:
        for module in self.included.values():
            # Test helpers are not filled up: the room is the library's.
            if not self._modules.layout.is_test_code(module.path):
                yield from (
                    unit for unit in module.units if unit.parent in self.kept and unit not in self.kept
                )

    def _attempt(self, unit: Unit, budget: int, comments: bool) -> None:
        state: list[dict[Any, Any]] = [self.problems, self.requirements, self.links]
        state += [self.kept, self.included, self.data, self._referred]
        sizes = [len(collection) for collection in state]
        lines = self.code_lines, self.comment_lines
        self._pending.append(unit)
        while self._pending and self.lines(comments=comments) <= budget:
            self._keep(self._pending.pop())
        asks_for_more = [len(collection) for collection in state[:3]] != sizes[:3]
        if asks_for_more or self.lines(comments=comments) > budget:
            self._pending.clear()
            self.code_lines, self.comment_lines = lines
            for collection, size in zip(state, sizes, strict=True):
                while len(collection) > size:
                    collection.popitem()

    def _settle(self) -> None:
        while self._pending:
            self._keep(self._pending.pop())

    def _keep(self, unit: Unit) -> None:
        if unit in self.kept:
            return
        self.kept[unit] = None
        self.code_lines += unit.code_lines
        self.comment_lines += unit.comment_lines
        self._wake(unit.children)
        self._refer(unit.module, unit.uses)
        for imported in unit.uses.imports:
            self._follow(unit.module.path, imported)

    def _refer(self, module: Module | None, uses: Uses) -> None:
        for name in sorted(uses.properties):
            self._note(("property", name), "", self.included.values())
        if module is not None:
            for name in sorted(uses.variables):
                self._note(("variable", name), module.path, [module])
            for name in sorted(uses.indexed):
                self._note(("indexed", name), module.path, [module])

    def _note(self, key: Key, path: str, modules: Iterable[Module]) -> None:
        if (key, path) not in self._referred:
            self._referred[key, path] = None
            for module in modules:
                self._wake(module.waiting_for.get(key, ()))

    def _wake(self, units: Iterable[Unit]) -> None:
        for unit in units:
            if unit.parent in self.kept and any(
                all((key, "" if key[0] == "property" else unit.module.path) in self._referred for key in keys)
                for keys in unit.triggers
            ):
                self._pending.append(unit)

    def _follow(self, importer: str, imported: Import) -> None:
        if self._driver_provides(importer, imported.specifier):
            return
        target = self._modules.resolver.resolve(importer, imported.specifier, is_esm=imported.is_esm)
        try:
            if target.kind == "file":
                self._include(importer, imported, target)
            elif target.kind == "missing":
                raise SkipError(MISSING_FILE, imported.specifier)
            elif target.kind == "package":
                if not (requirement := self._modules.resolver.requirement(target.name)):
                    raise SkipError(reasons.THIRD_PARTY, imported.specifier)
                self.requirements[requirement] = None
        except SkipError as error:
            # The gate finds out whether the program really does without it.
            if not (imported.guarded or imported.lazy):
                self.problems[Problem(error.reason, error.detail)] = None

    def _driver_provides(self, importer: str, specifier: str) -> bool:
        if is_relative(specifier):
            stems = [joined(importer, specifier)]
        else:
            stems = [f"node_modules/{specifier}"]
            if f"node_modules/{package_name(specifier)}/package.json" in self._driver_paths:
                return True
        endings = ("", ".js", "/index.js")
        return any(stem + ending in self._driver_paths for stem in stems for ending in endings)

    def _include(self, importer: str, imported: Import, target: Resolved) -> None:
        path, specifier = target.name, imported.specifier
        if path.endswith(".json") and not imported.is_esm:
            self._include_data(importer, specifier, path)
            return
        if path not in self.included:
            self.included[path] = self._modules.get(path)
            self._pending.append(self.included[path].root)
        if target.route == "alias":
            self.links[Link(importer, specifier, path, "alias")] = None
        elif imported.is_esm and target.route != "exact":
            # Only an edit of the library, or a loader that hides it from the tracer, would make this run.
            raise SkipError(NEEDS_BUNDLER, f"{specifier} in {importer}")
        elif target.route == "main":
            self.links[Link(importer, specifier, path, "main")] = None

    def _include_data(self, importer: str, specifier: str, path: str) -> None:
        """Node tries `x.json.js` where there is no `x.json`, so the importer stays as it is."""
        if not is_relative(specifier):
            raise SkipError(DATA_FILE, specifier)
        if path.rpartition("/")[2] == "package.json":
            self.links[Link(importer, specifier, path, "manifest")] = None
            return
        written = joined(importer, specifier)
        stand_in = f"{path}.js" if written == path else path.removesuffix("on")
        if stand_in not in self.data:
            self.data[stand_in] = f"module.exports = {self._modules.data(path)};\n".encode()
            self.code_lines += count_lines({stand_in: self.data[stand_in]})
