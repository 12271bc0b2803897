"""Sets up the environment in which a project's own tests run."""

import json
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from traceeval.backend import InputError, Sandbox, Source, TraceEvalError
from traceeval.backend.support import note
from traceeval_python.recording.environments import own_package
from traceeval_python.recording.environments.cache import cached
from traceeval_python.recording.environments.folders import Folder
from traceeval_python.recording.environments.installer import Installer
from traceeval_python.recording.environments.interpreters import choose_interpreter, markers_of
from traceeval_python.recording.environments.manifest import Manifest, read_manifest
from traceeval_python.recording.environments.needs import find_needs
from traceeval_python.recording.environments.packages import Packages
from traceeval_python.recording.environments.projects import Project
from traceeval_python.recording.environments.requirements import parse
from traceeval_python.recording.environments.runners import substitute, tasks_of
from traceeval_python.toolchain.interpreter import Interpreter, interpreter_for

_LIST_PACKAGES = """
import importlib.metadata, json
print(json.dumps([[one.metadata["Name"], one.version] for one in importlib.metadata.distributions()]))
"""


@attrs.frozen
class Environment:
    """Where a project's tests run. Its packages are a stranger's code, so start its Python only confined."""

    interpreter: Interpreter
    packages: tuple[str, ...]
    """As `name==version`, sorted, and without the project and its siblings."""
    missing: tuple[str, ...]
    """The dependencies that could not be had, each with a short cause."""
    import_roots: tuple[str, ...]
    """The folders, from the source's root, that the project and its siblings are imported from."""
    generated: Path | None
    """The files that building the project added to its tree, laid out from the source's root."""


def set_up(
    source: Source,
    project: Project,
    sandbox: Sandbox,
    *,
    given: str | None = None,
    pins: Sequence[str] | None = None,
    runtime: str | None = None,
) -> Environment:
    """An environment with pytest, the project's dependencies and its metadata, but none of its modules.

    `given` is the user's own environment, into which nothing is installed. `pins` and `runtime` are the
    packages and the interpreter's runtime of an earlier environment, which is then set up again.
    """
    folder = Folder(source, project.folder)
    if given is not None:
        return _users(folder, given)
    exact = None if pins is None else list(map(_pin, pins))
    python = choose_interpreter(read_manifest(folder).pythons, runtime)
    label = "/".join(filter(None, (source.origin.name, project.folder)))
    note(f"Setting up an environment for {label} on {python.runtime}.")
    packages = Packages(Installer(sandbox, python))
    digest = own_package.digest_of(folder)
    own: dict[str, own_package.OwnPackage] = {}

    def describe(other: Folder) -> Manifest:
        own[other.path] = own_package.prepare(other, digest, packages)
        return own[other.path].manifest

    needs = find_needs(folder, markers_of(python), describe)
    wheels = list({one.manifest.name: one.wheel for one in reversed(own.values()) if one.wheel}.values())
    if exact is None:
        provision = packages.provide(needs.requirements, needs.constraints, needs.own_names, wheels)
    else:
        provision = packages.provide(exact, (), needs.own_names, wheels, exactly=True)
    if not _has_pytest(provision.packages) and "pytest" not in needs.own_names:
        cause = next(
            (line for line in provision.missing if line.startswith("pytest")), "it is not among the packages"
        )
        raise TraceEvalError(
            f"pytest could not be installed ({cause}); check pip's index and its password, "
            "or give --python an environment."
        )
    faults = [f"the build of {one.manifest.name or label}: {one.fault}" for one in own.values() if one.fault]
    return Environment(
        provision.interpreter,
        provision.packages,
        (*provision.missing, *faults),
        _import_roots(folder, [one.manifest for one in own.values()]),
        _merged([one.generated for one in own.values() if one.generated]),
    )


def _pin(text: str) -> Requirement:
    pin = parse(text)
    if pin is None or pin.marker or [clause.operator for clause in pin.specifier] != ["=="]:
        raise InputError(
            f"{text!r} is stored as a package of the environment; it should read like name==1.0."
        )
    return pin


def _has_pytest(packages: Sequence[str]) -> bool:
    return any(package.startswith("pytest==") for package in packages)


def _import_roots(folder: Folder, manifests: list[Manifest]) -> tuple[str, ...]:
    on_path = substitute(tasks_of(folder)[0].variables.get("PYTHONPATH", "")).split(":")
    added = [folder.locate(name) for name in on_path if name and folder.has_folder(name)]
    return tuple(dict.fromkeys([*(root for manifest in manifests for root in manifest.import_roots), *added]))


def _merged(folders: list[Path]) -> Path | None:
    """One folder with the files of all."""

    def make(place: Path) -> dict[str, Any]:
        for folder in folders:
            shutil.copytree(folder, place / "files", dirs_exist_ok=True)
        return {}

    if len(folders) < 2:
        return folders[0] if folders else None
    return cached("generated", list(map(str, folders)), make)[0] / "files"


def _users(folder: Folder, given: str) -> Environment:
    python = interpreter_for(given)
    manifests: list[Manifest] = []

    def describe(other: Folder) -> Manifest:
        manifests.append(read_manifest(other))
        return manifests[-1]

    own_names = find_needs(folder, markers_of(python), describe).own_names
    listed = subprocess.run([python.executable, "-I", "-c", _LIST_PACKAGES], capture_output=True, check=False)
    found = json.loads(listed.stdout.splitlines()[-1]) if listed.returncode == 0 else []
    # Where two folders on the path hold one package, the first is imported.
    versions = {canonicalize_name(name): version for name, version in reversed(found) if name}
    if "pytest" not in versions:
        raise InputError(
            f"{given} has no pytest; install it there, or leave --python out to have an environment set up."
        )
    packages = sorted(f"{name}=={version}" for name, version in versions.items() if name not in own_names)
    # Tests start the scripts of the environment's packages.
    python = attrs.evolve(python, readable=(*python.readable, Path(python.executable).parent))
    return Environment(python, tuple(packages), (), _import_roots(folder, manifests), None)
