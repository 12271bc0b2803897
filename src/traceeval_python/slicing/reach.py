"""Follows names from a driver to every unit that it needs.

A unit is *kept* when it must be defined, and *live* when it may also be called. Methods are found by
name: one is live when its class is, and live code looks up its name on any object.
"""

from __future__ import annotations

import ast
import copy
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from traceeval_python.slicing import implicit
from traceeval_python.slicing.project import Project, continue_import
from traceeval_python.slicing.relations import Relations
from traceeval_python.slicing.units import Module, Unit
from traceeval_python.slicing.usage import Chain, Import, Need, Usage


class Reach:
    def __init__(self, project: Project, relations: Relations, *, tight: bool = False) -> None:
        self.tight = tight
        """For a slice that does not fit otherwise: no blank lines between definitions, and an operator
        in library code keeps its special methods only where it is applied to `self`."""
        self.project = project
        self.relations = relations
        self.lines = 0
        self.kept: dict[Unit, bool] = {}
        """Each unit, and whether it is live."""
        self.modules: dict[Module, None] = {}
        self.outside: dict[str, bool] = {}
        """Imported names that the source does not provide, and whether the import is sure to run."""
        self._attributes: set[str] = set()
        self._prefixes: set[str] = set()
        self._open: dict[Unit | Module, None] = {}
        """Live classes, and modules passed around as values: their members are found by name."""
        self._imported: set[Module] = set()
        self._to_import: dict[Module, Module] = {}
        """Modules that something relies on having been loaded, each with a package that loads it."""
        self._followed: set[tuple[Module, Chain, bool]] = set()
        self._waiting: deque[tuple[Unit, bool]] = deque()

    def fork(self) -> Reach:
        """A copy to try an addition on."""
        twin = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, dict | set | deque):
                setattr(twin, name, value.copy())
        return twin

    def start(self, usage: Usage, scope: Module | None = None) -> None:
        """Adds what a driver uses. Its free names are those of `scope`."""
        self._use(usage, scope, None, live=True, certain=True)

    def keep(self, unit: Unit, live: bool) -> None:
        if unit not in self.kept:
            self.kept[unit] = False
            self.lines += len(unit.lines) + (0 if self.tight else len(unit.spacing))
            self._waiting.append((unit, False))
        if live and not self.kept[unit]:
            self.kept[unit] = True
            self._waiting.append((unit, True))

    def keep_loaded(self, unit: Unit) -> None:
        """Keeps a statement of another module, and the imports that make it run."""
        self.keep(unit, True)
        if top := self.project.module(unit.module.name.partition(".")[0]):
            self._to_import.setdefault(unit.module, top)

    def settle(self, budget: float) -> bool:
        """Follows everything added so far. Gives up, returning False, once past `budget` lines."""
        while self.lines <= budget:
            if not self._waiting:
                self._complete()
            if not self._waiting:
                return True
            unit, live = self._waiting.popleft()
            if live:
                self._enliven(unit)
            else:
                self._define(unit)
        return False

    def files(self) -> Iterator[tuple[Module, bytes]]:
        return (
            (module, module.render(self.kept, spaced=not self.tight))
            for module in self.modules
            if module.path
        )

    def _complete(self) -> None:
        """Adds what no name asks for, and the program still needs in order to start."""
        for module, package in list(self._to_import.items()):
            loaders = self.project.loaders(package)
            while module not in self._imported and module in loaders:
                module, unit = loaders[module]
                self.keep(unit, False)
        for module in list(self.modules):
            for unit, star in module.stars:
                source = self.project.module(star.module) if unit in self.kept else None
                if source and any(
                    declared in self.kept for declared, _ in source.bindings.get("__all__", ())
                ):
                    for name in sorted(source.declared_exports or ()):
                        self._member(source, (name,), live=False)
        if self._waiting:
            return
        for unit in list(self.kept):
            for choices in unit.choices:
                if not any(choice in self.kept for choice in choices):
                    self.keep(min(choices, key=_cost_as_placeholder), False)

    def _define(self, unit: Unit) -> None:
        for needed in [*unit.module.preamble, *filter(None, [unit.parent])]:
            self.keep(needed, False)
        self._present(unit.module)
        self._use(unit.head, unit.module, unit if unit.is_class else unit.owner, live=False, certain=True)
        if unit.is_class:
            introspected = self.relations.ancestry(unit).introspected
            for name, member in _members(unit):
                if name in implicit.ON_DEFINITION or (introspected and not member.is_function):
                    self.keep(member, name in implicit.ON_DEFINITION)

    def _enliven(self, unit: Unit) -> None:
        self._use(unit.head, unit.module, unit if unit.is_class else unit.owner, live=True, certain=True)
        self._use(unit.body, unit.module, None, live=True, certain=False)
        if unit.is_class:
            ancestry = self.relations.ancestry(unit)
            whole = ancestry.opaque or not (unit.module.is_library or _is_test_class(unit))
            prefixes = tuple(ancestry.prefixes)
            for name, member in _members(unit):
                is_field = ancestry.introspected and not member.is_function
                if (
                    whole
                    or is_field
                    or implicit.always_runs(name, tight=self.tight)
                    or name.startswith(prefixes)
                ):
                    self.keep(member, True)
            for owner in [unit, *ancestry.classes]:
                for name, member in _members(owner):
                    is_enum_hook = name[0] == "_" == name[-1] and name[1:2] != "_"
                    if is_enum_hook or name.removesuffix("=") in ancestry.callbacks:
                        self.keep(member, True)
            self._open_up(unit)
        for module in list(self.modules):
            self._apply_effects(module, [unit])

    def _apply_effects(self, module: Module, subjects: Iterable[Unit]) -> None:
        effects = self.relations.effects(module)
        for subject in subjects:
            if subject.module is module or not module.is_library:
                for effect in effects.get(subject, ()):
                    self.keep(effect, True)

    def _present(self, module: Module) -> None:
        if module not in self.modules:
            self.modules[module] = None
            self._apply_effects(module, [unit for unit, live in self.kept.items() if live])
            if "." in module.name:
                self._load(module.name.rpartition(".")[0], certain=True)

    def _load(self, name: str, *, certain: bool) -> Module | None:
        module = self.project.module(name)
        if module is None:
            self.outside[name] = certain or self.outside.get(name, False)
            if "." in name and name.partition(".")[0] in self.project.layout.top_names:
                self._load(name.rpartition(".")[0], certain=certain)
        else:
            self._present(module)
        return module

    def _use(
        self, usage: Usage, module: Module | None, owner: Unit | None, *, live: bool, certain: bool
    ) -> None:
        for origin in usage.imports:
            self._import(origin, certain)
        for (source, chain), need in usage.references.items():
            is_live = need is Need.USED or (need is Need.HELD and live)
            if source:
                self._follow(source, chain, is_live)
            elif module:
                for member in owner.members.get(chain[0], ()) if owner else ():
                    self.keep(member, is_live)
                    self._look_up(chain[1:])
                self._name(module, chain, is_live)
        for text in usage.dotted:
            self._dotted(text)
        if module and ("globals",) in usage.calls:
            self._open_up(module)
        if live or usage.calls:
            self._look_up(usage.attributes, usage.prefixes)
            if not (self.tight and module and module.is_library):
                self._look_up(usage.operators)

    def _import(self, origin: Import, certain: bool) -> None:
        is_mock = (origin.module, origin.name) == ("unittest", "mock")
        module = self._load(
            "unittest.mock" if is_mock else origin.module, certain=certain and not origin.guarded
        )
        if module is None:
            return
        self._imported.add(module)
        if origin.name and origin.name != "*":
            full = f"{module.name}.{origin.name}"
            if submodule := self.project.submodule(module, origin.name):
                self._present(submodule)
                self._imported.add(submodule)
            elif full in self.project.errors:
                self._load(full, certain=certain and not origin.guarded)
            else:
                self._member(module, (origin.name,), live=False)

    def _follow(self, origin: Import, rest: Chain, live: bool) -> None:
        start, chain = continue_import(origin, rest)
        if module := self.project.module(start):
            self._member(module, chain, live=live)

    def _member(self, module: Module, chain: Chain, *, live: bool) -> None:
        """Follows attributes of a module."""
        if not chain:
            if live:
                self._open_up(module)
        elif submodule := self.project.submodule(module, chain[0]):
            self._present(submodule)
            self._to_import.setdefault(submodule, module)
            self._member(submodule, chain[1:], live=live)
        elif self.project.bindings(module, chain[0]):
            self._name(module, chain, live)
        elif not implicit.is_dunder(chain[0]):
            self._name(module, ("__getattr__",), True)
            self._look_up(chain)

    def _name(self, module: Module, chain: Chain, live: bool) -> None:
        """Follows a global name."""
        if (module, chain, live) in self._followed:
            return
        self._followed.add((module, chain, live))
        if chain[0] == "__doc__" and ast.get_docstring(module.tree) is not None:
            self.keep(next(unit for unit in module.units if unit.node is module.tree.body[0]), False)
        bindings = self.project.bindings(module, chain[0])
        for unit, origin in bindings:
            self.keep(unit, live)
            if origin is None:
                self._look_up(chain[1:])
                continue
            self._follow(origin, chain[1:], live)
            source = self.project.module(origin.module)
            if source and chain[0].startswith("_") and chain[0] not in unit.names:
                self._name(source, ("__all__",), False)
        if not bindings and module.is_package and self.project.submodule(module, chain[0]):
            self._member(module, chain, live=live)
        elif not bindings:
            self._look_up(chain[1:])

    def _dotted(self, text: str) -> None:
        top, *rest = text.split(".")
        module = self.project.module(top) if top in self.project.layout.top_names else None
        if module and (self.project.submodule(module, rest[0]) or self.project.bindings(module, rest[0])):
            self._member(module, tuple(rest), live=True)

    def _look_up(self, attributes: Iterable[str], prefixes: Iterable[str] = ()) -> None:
        names, starts = set(attributes) - self._attributes, set(prefixes) - self._prefixes
        if names or starts:
            self._attributes |= names
            self._prefixes |= starts
            for scope in list(self._open):
                self._match(scope, _matcher(names, starts))

    def _open_up(self, scope: Unit | Module) -> None:
        if scope not in self._open:
            self._open[scope] = None
            self._match(scope, _matcher(self._attributes, self._prefixes))

    def _match(self, scope: Unit | Module, wanted: Callable[[str], bool]) -> None:
        if isinstance(scope, Module):
            starred = [self.project.module(star.module) for _, star in scope.stars]
            for name in [
                name for module in [scope, *starred] if module for name in module.bindings if wanted(name)
            ]:
                self._member(scope, (name,), live=True)
            return
        for name, members in scope.members.items():
            if wanted(name):
                for member in members:
                    self.keep(member, True)
        if wanted("__doc__") and isinstance(scope.node, ast.ClassDef) and ast.get_docstring(scope.node):
            for unit in scope.module.units:
                if unit.node is scope.node.body[0]:
                    self.keep(unit, False)


def _matcher(names: set[str], prefixes: set[str]) -> Callable[[str], bool]:
    starts = tuple(prefixes)
    return lambda name: name in names or name.startswith(starts)


def _members(unit: Unit) -> list[tuple[str, Unit]]:
    return [(name, member) for name, members in unit.members.items() for member in members]


def _is_test_class(unit: Unit) -> bool:
    """Other classes of a test file are sample data, which a library may inspect in any way."""
    return any("test" in name.lower() or name == "setUp" for name in [*unit.names, *unit.members])


def _cost_as_placeholder(unit: Unit) -> int:
    brings_more = 20 * len(unit.head.references) + 100 * any(map(implicit.is_dunder, unit.names))
    return len(unit.lines) + brings_more + 1000 * (not unit.module.is_library and unit.is_function)
