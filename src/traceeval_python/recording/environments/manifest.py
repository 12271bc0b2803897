"""Reads what a project says about itself in its files, without running any of them."""

import ast
import contextlib
import re
import warnings
from typing import Any

import attrs
from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from traceeval_python.recording.environments import requirements
from traceeval_python.recording.environments.folders import Folder, at, items, string, strings, table
from traceeval_python.recording.environments.requirements import Dependency, from_lines, from_table, name_of


@attrs.frozen
class Manifest:
    """A project's own declarations. A build may add to them, since setup.py can compute anything."""

    name: str
    """In its canonical form, or empty if it is not written out."""
    version: str
    pythons: SpecifierSet
    is_package: bool
    """Whether it is meant to be built and installed."""
    dependencies: list[Dependency]
    extras: dict[str, list[Dependency]]
    tests_require: list[Dependency]
    entry_points: dict[str, dict[str, Any]]
    import_roots: tuple[str, ...]
    """From the source's root."""


def read_manifest(folder: Folder) -> Manifest:
    """Reads a project's declarations from pyproject.toml, setup.cfg and the text of setup.py."""
    pyproject, config = folder.toml(), folder.ini("setup.cfg")
    project, poetry = table(pyproject, "project"), table(pyproject, "tool", "poetry")
    setup = {**table(config, "metadata"), **table(config, "options"), **_setup_arguments(folder)}
    described = project | {key: value for key, value in (setup | poetry).items() if key not in project}
    extras = table(config, "options.extras_require") | table(setup, "extras_require")
    extras |= table(project, "optional-dependencies")
    always, optional = _poetry_dependencies(folder, poetry)
    declined = (at(poetry, "package-mode"), at(pyproject, "tool", "uv", "package"))
    name = string(described, "name")
    return Manifest(
        name=canonicalize_name(name) if requirements.parse(name) else "",
        version=string(described, "version"),
        pythons=_pythons(
            string(project, "requires-python")
            or requirements.specifiers(string(poetry, "dependencies", "python"))
            or string(setup, "python_requires")
        ),
        is_package=bool(name or has_setup_script(folder)) and False not in declined,
        dependencies=from_lines(
            folder, strings(project, "dependencies") or strings(setup, "install_requires")
        )
        or always,
        extras=optional
        | {canonicalize_name(key): from_lines(folder, strings(extras, key)) for key in extras},
        tests_require=from_lines(folder, strings(setup, "tests_require")),
        entry_points={
            group: table(project, "entry-points", group) for group in table(project, "entry-points")
        }
        | {"console_scripts": table(described, "scripts")},
        import_roots=_import_roots(folder, setup),
    )


def has_setup_script(folder: Folder) -> bool:
    """Says whether the folder has a setup.py that builds a package. Ordinary modules have that name too."""
    return bool(re.search(r"\b(setuptools|distutils|skbuild)\b", folder.text("setup.py")))


def _pythons(text: str) -> SpecifierSet:
    try:
        return SpecifierSet(text)
    except InvalidSpecifier:
        return SpecifierSet()


def _poetry_dependencies(
    folder: Folder, poetry: dict[str, Any]
) -> tuple[list[Dependency], dict[str, list[Dependency]]]:
    entries = table(poetry, "dependencies")
    always = from_table(folder, {name: entry for name, entry in entries.items() if not at(entry, "optional")})
    named = [one for one in from_table(folder, entries) if isinstance(one, Requirement)]
    extras: dict[str, list[Dependency]] = {}
    for extra in table(poetry, "extras"):
        members = set(map(canonicalize_name, strings(poetry, "extras", extra)))
        extras[canonicalize_name(extra)] = [one for one in named if name_of(one) in members]
    return always, extras


def _setup_arguments(folder: Folder) -> dict[str, Any]:
    """The arguments of `setup()` that are literals, or names of literals."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(folder.text("setup.py"))
    except (SyntaxError, ValueError, RecursionError):
        return {}
    assigned = {
        target.id: statement.value
        for statement in module.body
        if isinstance(statement, ast.Assign)
        for target in statement.targets
        if isinstance(target, ast.Name)
    }
    arguments = {}
    for call in ast.walk(module):
        if isinstance(call, ast.Call) and ast.unparse(call.func).rpartition(".")[2] == "setup":
            for keyword in call.keywords:
                value = keyword.value
                value = assigned.get(value.id, value) if isinstance(value, ast.Name) else value
                with contextlib.suppress(ValueError, TypeError):
                    arguments[keyword.arg or ""] = ast.literal_eval(value)
    return arguments


def _import_roots(folder: Folder, setup: dict[str, Any]) -> tuple[str, ...]:
    tool = table(folder.toml(), "tool")
    hatch = strings(tool, "hatch", "build", "targets", "wheel", "packages")
    named = [
        *strings(tool, "setuptools", "package-dir", ""),
        *strings(tool, "setuptools", "packages", "find", "where"),
        *(string(package, "from") for package in items(tool, "poetry", "packages")),
        *(package.rstrip("/").rpartition("/")[0] for package in hatch),
        *strings(tool, "pdm", "build", "package-dir"),
        *strings(tool, "maturin", "python-source"),
        *strings(setup, "package_dir", ""),
        *(line[1:].strip() for line in strings(setup, "package_dir") if line.startswith("=")),
    ]
    if not named:
        in_src = any(path.startswith("src/") and path.endswith(".py") for path in folder.files)
        named = ["src", ""] if in_src and not folder.has("src/__init__.py") else [""]
    return tuple(dict.fromkeys(folder.locate(name) for name in named if folder.has_folder(name)))
