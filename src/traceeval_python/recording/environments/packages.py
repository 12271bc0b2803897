"""Gets as many of a list of requirements as can be had, and installs them into a cached environment."""

import contextlib
import hashlib
import re
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import attrs
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from traceeval.backend import InputError, Program, Source
from traceeval.backend.support import note, write_whole
from traceeval_python.fetching.pypi import PyPIFetcher
from traceeval_python.recording.environments.cache import cached
from traceeval_python.recording.environments.folders import Folder
from traceeval_python.recording.environments.installer import Installer, UvError
from traceeval_python.recording.environments.interpreters import markers_of
from traceeval_python.recording.environments.requirements import applies, name_of, parse
from traceeval_python.recording.environments.wheels import BuildError, build_wheel
from traceeval_python.toolchain.interpreter import Interpreter

_RETRY_SECONDS = 600
"""How long it is believed that something cannot be had."""
_NO_WHEEL = re.compile(r"Wheels are required for `([\w.-]+)`")
_BROKEN_FILE = re.compile(r"Failed to (?:download|install|read|unzip)[^`\n]*[`(]([\w.-]+)==")
_COMPILED = (".c", ".cc", ".cpp", ".pyx", ".rs", ".f", ".f90")


@attrs.frozen
class Provision:
    """A virtual environment, with what is in it and what could not be had."""

    interpreter: Interpreter
    packages: tuple[str, ...]
    missing: tuple[str, ...]


class Packages:
    """Makes cached virtual environments for one interpreter, with as many requirements as can be had."""

    def __init__(self, installer: Installer) -> None:
        self.installer = installer
        self._build_faults: dict[str, str] = {}
        """Why each source archive that was tried gave no wheel."""
        self._being_provided: list[list[str]] = []

    def provide(
        self,
        requirements: Sequence[Requirement],
        constraints: Sequence[Requirement] = (),
        excluded: Iterable[str] = (),
        wheels: Sequence[Path] = (),
        *,
        exactly: bool = False,
    ) -> Provision:
        """An environment with the requirements and `wheels`. In a conflict, the earlier requirement wins.

        With `exactly`, no dependency is added and no other version stands in for one that cannot be had.
        """
        attempt = _Attempt(list(requirements), list(constraints), sorted(excluded), exactly)

        def make(_: Path) -> dict[str, Any]:
            while True:
                try:
                    packages = self._resolve(attempt)
                    self._venv(packages, wheels)
                except UvError as error:
                    if not self._build_what_lacks_a_wheel(error.said, attempt):
                        attempt.give_way(error, self._build_faults)
                else:
                    return {"packages": packages, "missing": attempt.missing(packages), "time": time.time()}

        key = [self.installer.reach, *map(_texts, (requirements, constraints, attempt.excluded)), exactly]
        _, facts = cached("resolutions", key, make, lambda facts: not facts["missing"] or is_recent(facts))
        return Provision(
            self._venv(facts["packages"], wheels), tuple(facts["packages"]), tuple(facts["missing"])
        )

    def for_build(self, requires: list[str]) -> Interpreter:
        """An environment in which a package can be built, with Python's headers readable."""
        python = self.installer.python
        wanted = [one for one in map(parse, requires) if one and applies(one, markers_of(python))]
        if requires in self._being_provided:
            raise BuildError("it is needed in order to build itself")
        self._being_provided.append(requires)
        try:
            provided = self.provide(wanted).interpreter
        finally:
            self._being_provided.pop()
        return attrs.evolve(
            provided, readable=(*provided.readable, Path(python.executable).parents[1] / "include")
        )

    def _resolve(self, attempt: "_Attempt") -> list[str]:
        """Resolves, and builds releases that lack a wheel, since the last with one may be years older."""
        while True:
            resolution = self.installer.resolve(
                attempt.requirements, attempt.constraints, attempt.excluded, alone=attempt.exactly
            )
            if not any(
                self._build_if_it_lacks_a_wheel(release, attempt) for release in resolution.passed_over
            ):
                return resolution.packages

    def _build_if_it_lacks_a_wheel(self, release: str, attempt: "_Attempt") -> bool:
        try:
            self.installer.resolve([release], (), (), alone=True)
        except UvError as error:
            return self._build_what_lacks_a_wheel(error.said, attempt)
        return False

    def _venv(self, packages: list[str], wheels: Sequence[Path]) -> Interpreter:
        def make(folder: Path) -> dict[str, Any]:
            self.installer.install(folder / "venv", packages, wheels)
            return {}

        python = self.installer.python
        digests = [hashlib.sha256(wheel.read_bytes()).hexdigest() for wheel in wheels]
        venv = cached("environments", [self.installer.identity, packages, digests], make)[0] / "venv"
        return Interpreter(
            str(venv / "bin" / "python"), python.runtime, (*python.readable, venv), has_packages=True
        )

    def _build_what_lacks_a_wheel(self, said: str, attempt: "_Attempt") -> bool:
        """Whether a new wheel was built."""
        for name in _NO_WHEEL.findall(said):
            named = re.search(rf"(?<![\w.-]){re.escape(name)}([<>=!~]\S*) ha(?:s|ve) no usable wheels", said)
            wanted = parse(name + (named[1] if named else "")) or Requirement(name)
            for other in (*attempt.requirements, *attempt.constraints):
                if name_of(other) == name:
                    wanted.specifier &= other.specifier
            if str(wanted) not in self._build_faults:
                self._build_faults[str(wanted)] = "it has no wheel for this Python"
                try:
                    self._build(wanted, at_any_cost=attempt.exactly)
                except (BuildError, InputError) as error:
                    cause = error if isinstance(error, BuildError) else "the index has no usable source of it"
                    self._build_faults[str(wanted)] = f"it has no wheel, and {cause}"
                else:
                    return True
        return False

    def _build(self, wanted: Requirement, *, at_any_cost: bool) -> None:
        installer = self.installer
        with installer.sandbox.workspace(Program({})) as workspace:
            origin = PyPIFetcher().fetch(str(wanted), root := workspace.program)
            paths = tuple(path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())
            if not at_any_cost and any(path.endswith(_COMPILED) for path in paths):
                # An old release seldom compiles for a newer Python, and takes minutes to fail.
                with contextlib.suppress(UvError):
                    installer.resolve([wanted.name], (), (), alone=True)
                    raise BuildError("would have to be compiled")
            note(f"Building {wanted.name} {origin.version}, which has no wheel.")
            try:
                folder = Folder(Source(root, paths, origin), "")
                wheel = build_wheel(folder, str(origin.version), workspace, installer.sandbox, self.for_build)
            except BuildError as error:
                raise BuildError(f"does not build: {error}") from None
            # The wheels are shared between projects, so no build may supply another package's.
            if canonicalize_name(wheel.name.partition("-")[0]) != name_of(wanted):
                raise BuildError("its build makes another package")
            write_whole(installer.wheelhouse / wheel.name, wheel.read_bytes())


def is_recent(facts: dict[str, Any]) -> bool:
    """Says whether a cached result is too new for its failures to be worth another try."""
    return bool(time.time() - facts["time"] < _RETRY_SECONDS)


def _texts(values: Iterable[object]) -> list[str]:
    return list(map(str, values))


class _Attempt:
    """What is asked of the resolver. It is loosened one step at a time until it can be met."""

    def __init__(
        self,
        requirements: list[Requirement],
        constraints: list[Requirement],
        excluded: list[str],
        exactly: bool,
    ) -> None:
        self.requirements = [one for one in requirements if not one.url]
        self.constraints, self.excluded, self.exactly = constraints, excluded, exactly
        self._given_up = {
            name_of(one): (one.name, "it is given by an address, and only releases are installed")
            for one in requirements
            if one.url
        }

    def missing(self, packages: list[str]) -> list[str]:
        installed = dict(package.split("==") for package in packages)
        return [
            f"{wanted}: {cause}" + (f"; {installed[name]} is used instead" if name in installed else "")
            for name, (wanted, cause) in sorted(self._given_up.items())
            if name not in installed or not _allows(wanted, installed[name])
        ]

    def give_way(self, error: UvError, build_faults: dict[str, str]) -> None:
        """Gives up the least that the error blames: a locked version, then a version, then a package."""
        if broken := _BROKEN_FILE.search(error.said):
            name: str = canonicalize_name(broken[1])
            if name not in self.excluded:
                self.excluded.append(name)
                self._given_up[name] = (name, "its wheel could not be downloaded or unpacked")
                return
        if "No solution found" not in error.said:
            raise error
        reasoning = error.said.partition("hint:")[0]
        blamed = set(map(canonicalize_name, re.findall(r"(?<![\w.-])[A-Za-z0-9][\w.-]*\w", reasoning)))
        unavailable = _unavailable(error.said, build_faults)
        asked = [one for one in (*self.requirements, *self.constraints) if name_of(one) in blamed]
        if not asked:
            raise error
        suspects = [one for one in asked if name_of(one) in unavailable] or asked
        culprit = ([one for one in suspects if one.specifier] or suspects)[-1]
        name = name_of(culprit)
        causes = [
            cause if other == name else f"it needs {other}, but {cause}"
            for other, cause in unavailable.items()
        ]
        cause = unavailable.get(name) or next(iter(causes), "it conflicts with the other requirements")
        self._given_up.setdefault(name, (f"{culprit.name}{culprit.specifier}", cause))
        self.constraints = [one for one in self.constraints if one is not culprit]
        loose = Requirement(f"{culprit.name}[{','.join(culprit.extras)}]")
        stand_in = [loose] if culprit.specifier and not self.exactly else []
        self.requirements = [
            new for one in self.requirements for new in (stand_in if one is culprit else [one])
        ]


def _allows(wanted: str, version: str) -> bool:
    specifier = Requirement(wanted).specifier
    return bool(specifier) and specifier.contains(version, prereleases=True)


def _unavailable(said: str, build_faults: dict[str, str]) -> dict[str, str]:
    """The packages that uv says cannot be had at all, with causes that name no index."""
    signs = {
        r"([\w.-]+) was not found in": "the index does not have it",
        r"there is no version of ([\w.-]+)": "the index does not have that version",
        r"there are no versions of ([\w.-]+)": "the index has no version of it",
        r"([\w.-]+)(?:[<>=!~]\S*)? ha(?:s|ve) no (?:usable )?wheels": "it has no wheel for this system",
    }
    found: dict[str, str] = {
        canonicalize_name(name): cause for sign, cause in signs.items() for name in re.findall(sign, said)
    }
    built = {name_of(Requirement(wanted)): fault for wanted, fault in build_faults.items()}
    return found | {name: built[name] for name in _NO_WHEEL.findall(said) if name in built}
