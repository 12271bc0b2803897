"""A library, read once and sliced for many drivers."""

import contextlib
import functools
import math
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence

import attrs

from traceeval.backend import HarnessOptions, Slice, Source, Target, count_lines
from traceeval_python.slicing import implicit, siblings
from traceeval_python.slicing.layout import Layout
from traceeval_python.slicing.packages import installed_packages
from traceeval_python.slicing.project import Project
from traceeval_python.slicing.reach import Reach
from traceeval_python.slicing.relations import Relations
from traceeval_python.slicing.scanner import usage_of_script
from traceeval_python.slicing.units import PARSE_ERRORS, Module, Unit, parse
from traceeval_python.slicing.usage import Usage

FRAMEWORKS = frozenset(
    {"pytest", "_pytest", "unittest", "unittest2", "doctest", "nose", "hypothesis", "testtools"}
)

_DRIVER_RULES = """\
Write `main.py`. It is run as a script by Python 3.11 or later, with its own folder first on the import path.
- Import each name from the file that defines it. That file's module is its path, with dots for slashes and \
without `.py`. Do not copy or redefine library code.
- Call the library with small fixed inputs, and check the results with plain `assert`. The script must exit \
with status 0.
- Use no test framework, network, subprocess, clock, randomness or input, and no file that it did not write.
- A stand-in for a missing package `name` is the file `name.py` beside `main.py`, or `name/__init__.py` with \
a file for each submodule that is imported. Define only what the library uses.\
"""


@attrs.define
class Imports:
    """What a slice imports from outside itself."""

    frameworks: list[str] = attrs.Factory(list)
    unreadable: list[str] = attrs.Factory(list)
    """Errors in files of the source."""
    not_source: list[str] = attrs.Factory(list)
    """Modules of the library that have no Python file."""
    missing: list[str] = attrs.Factory(list)
    requirements: set[str] = attrs.Factory(set)

    @property
    def obstacles(self) -> set[str]:
        return {*self.frameworks, *self.unreadable, *self.not_source, *self.missing}


class PythonLibrary:
    def __init__(
        self,
        source: Source,
        options: HarnessOptions,
        rewrite_test: Callable[[str], bytes] | None = None,
        near: str = "",
    ) -> None:
        self.project = Project(source, Layout(source, near), rewrite_test)
        self._relations = Relations(self.project)
        self._options = options
        self._lock = threading.Lock()

    @functools.cached_property
    def _packages(self) -> dict[str, list[str]]:
        return installed_packages(self._options.environment)

    def reach(self, usages: list[Usage], scope: Module | None, budget: float) -> tuple[Reach, bool]:
        """What drivers reach, and whether it fits. If it does not, the reach is unfinished."""
        for tight in (False, True):
            reach = Reach(self.project, self._relations, tight=tight)
            for usage in usages:
                reach.start(usage, scope)
            if reach.settle(budget):
                return reach, True
        return reach, False

    def imports(self, reach: Reach) -> Imports:
        found = Imports()
        for name, certain in sorted(reach.outside.items()):
            top = name.partition(".")[0]
            if name in self.project.errors:
                found.unreadable += [self.project.errors[name]] * certain
            elif top in self.project.layout.top_names and self._has_package_above(name):
                found.not_source += [name] * certain
            elif top in FRAMEWORKS and name != "unittest.mock":
                found.frameworks.append(name)
            elif implicit.is_standard(name):
                continue
            elif top in self._packages:
                found.requirements.update(self._packages[top])
            elif certain:
                found.missing.append(name)
        return found

    def _has_package_above(self, name: str) -> bool:
        """False under a bare namespace, which other distributions may share."""
        return any(
            name.rsplit(".", depth)[0] in self.project.layout.paths for depth in range(name.count(".") + 1)
        )

    def fill(self, reach: Reach, budget: int) -> Reach:
        """Adds uncalled code that brings no new obstacle or requirement."""
        before = self.imports(reach)

        def is_allowed(trial: Reach) -> bool:
            after = self.imports(trial)
            same_driver = all(unit.module.is_library for unit in list(trial.kept)[len(reach.kept) :])
            return same_driver and (after.obstacles, after.requirements) == (
                before.obstacles,
                before.requirements,
            )

        return siblings.fill(reach, budget, is_allowed)

    def targets(self) -> Sequence[Target]:
        with self._lock:
            return list(self._targets)

    @functools.cached_property
    def _targets(self) -> dict[Target, list[Unit]]:
        found: dict[Target, list[Unit]] = {}
        for path in self.project.layout.library:
            module = self.project.module(self.project.layout.names[path])
            for unit in module.units if module else ():
                if unit.is_function and all(part.names for part in _outwards(unit)):
                    names = [part.names[0] for part in _outwards(unit)][::-1]
                    found.setdefault(Target(node=".".join([unit.module.name, *names]), file=path), []).append(
                        unit
                    )
        return found

    def around(self, target: Target) -> Slice:
        with self._lock:
            reach = Reach(self.project, self._relations)
            for unit in self._targets[target]:
                for part in _outwards(unit):
                    reach.keep(part, True)
            reach.settle(math.inf)
            return _slice(reach, self.imports(reach), set())

    def slice(self, driver: Mapping[str, bytes]) -> Slice:
        with self._lock:
            budget = self._options.max_lines - count_lines(driver)
            reach, _ = self.reach(list(_usages(driver)), None, budget)
            reach.settle(math.inf)
            reach = self.fill(reach, budget)
            supplied = {path.partition("/")[0].removesuffix(".py") for path in driver}
            return _slice(reach, self.imports(reach), supplied)


def _outwards(unit: Unit | None) -> Iterator[Unit]:
    """A definition, then the classes around it."""
    while unit:
        yield unit
        unit = unit.owner


def _usages(driver: Mapping[str, bytes]) -> Iterator[Usage]:
    for path, content in sorted(driver.items()):
        # The gate reports a file that does not parse, with the runtime's own message.
        with contextlib.suppress(*PARSE_ERRORS):
            if path.endswith(".py"):
                yield usage_of_script(parse(content, path).body)


def _slice(reach: Reach, imports: Imports, supplied: set[str]) -> Slice:
    return Slice(
        files=dict(sorted((module.program_path, content) for module, content in reach.files())),
        requirements=tuple(sorted(imports.requirements)),
        missing_imports=tuple(name for name in imports.missing if name.partition(".")[0] not in supplied),
    )


class PythonSlicer:
    language = "python"
    driver_rules = _DRIVER_RULES

    def read(self, source: Source, options: HarnessOptions) -> PythonLibrary:
        return PythonLibrary(source, options)
