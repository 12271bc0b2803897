"""Finds the named groups of dependencies that a project declares, wherever it keeps them."""

import re
from collections.abc import Iterator
from typing import Any

import attrs
from packaging.utils import canonicalize_name

from traceeval_python.recording.environments.folders import Folder, items, string, strings, table
from traceeval_python.recording.environments.manifest import Manifest
from traceeval_python.recording.environments.requirements import (
    Dependency,
    Local,
    from_file,
    from_lines,
    from_table,
)
from traceeval_python.recording.environments.runners import tasks_of

_FOR_TESTS = re.compile(r"(dev-)?(unit-?)?(py)?test(s|ing)?(-(core|base|common|unit))?")
_FOR_DEVELOPMENT = re.compile(r"dev(el|elop|elopment)?|ci|local")
_MAIN = re.compile(r"|base|main|common|core|prod(uction)?")
_REQUIREMENTS_FILE = re.compile(
    r"((tests?|testing|ci|requirements|requires|reqs)/)?([\w.-]*requirements?[\w.-]*)\.(txt|in)"
    r"|(requirements|requires|reqs)/[\w.-]+\.(txt|in)"
)


@attrs.frozen
class Groups:
    """A project's dependencies besides those of the package itself, by what they are for."""

    main: list[Dependency]
    """Those in a plain requirements.txt or Pipfile."""
    tests: list[Dependency]
    development: list[Dependency]
    others: list[Dependency]


def read_groups(folder: Folder, manifest: Manifest) -> Groups:
    """Collects a project's groups of dependencies, and sorts them by their names and by what
    test tasks use.
    """
    named = [*_declared(folder), *_requirements_files(folder), ("test", manifest.tests_require)]
    named += [(extra, [Local(folder.path, frozenset([extra]))]) for extra in manifest.extras]
    groups = Groups([], [], [], [])
    for task in tasks_of(folder):
        asked_for: set[str] = set(map(canonicalize_name, task.groups))
        groups.tests.extend(from_lines(folder, task.dependencies))
        groups.tests.extend([Local(folder.path, frozenset(task.extras))] if task.extras else [])
        groups.tests.extend(one for name, group in named if name in asked_for for one in group)
    for name, dependencies in named:
        if _FOR_TESTS.fullmatch(name):
            groups.tests.extend(dependencies)
        elif _FOR_DEVELOPMENT.fullmatch(name):
            groups.development.extend(dependencies)
        else:
            (groups.others if name else groups.main).extend(dependencies)
    return groups


def _declared(folder: Folder) -> Iterator[tuple[str, list[Dependency]]]:
    tool = table(folder.toml(), "tool")
    standard: dict[str, Any] = {
        canonicalize_name(name): group for name, group in table(folder.toml(), "dependency-groups").items()
    }
    for name in standard:
        yield name, from_lines(folder, _members(standard, name, set()))
    for name, group in table(tool, "poetry", "group").items():
        yield canonicalize_name(name), from_table(folder, table(group, "dependencies"))
    for name, group in table(tool, "pdm", "dev-dependencies").items():
        yield canonicalize_name(name), from_lines(folder, strings(group))
    yield "dev", from_table(folder, table(tool, "poetry", "dev-dependencies"))
    yield (
        "dev",
        from_lines(
            folder, strings(tool, "uv", "dev-dependencies") + strings(tool, "rye", "dev-dependencies")
        ),
    )
    yield "dev", from_table(folder, table(folder.toml("Pipfile"), "dev-packages"))
    yield "", from_table(folder, table(folder.toml("Pipfile"), "packages"))


def _members(groups: dict[str, Any], name: str, seen: set[str]) -> Iterator[str]:
    if name not in seen:
        seen.add(name)
        for member in items(groups, name):
            yield from strings(member) or _members(
                groups, canonicalize_name(string(member, "include-group")), seen
            )


def _requirements_files(folder: Folder) -> Iterator[tuple[str, list[Dependency]]]:
    """Each file's group is what is left of its path without the word `requirements`."""
    for path in filter(_REQUIREMENTS_FILE.fullmatch, folder.files):
        stem, _, suffix = path.rpartition(".")
        if suffix == "txt" or not folder.has(f"{stem}.txt"):
            words = re.split(r"[/_.-]+", re.sub(r"requirements?|requires|reqs", "", stem.lower()))
            name = "-".join(dict.fromkeys(filter(None, words)))
            yield "" if _MAIN.fullmatch(name) else name, from_file(folder, path)
