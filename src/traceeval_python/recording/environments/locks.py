"""Reads the versions that a project has locked."""

import json
import posixpath
from collections.abc import Iterator, Mapping

from packaging.requirements import Requirement
from packaging.version import Version

from traceeval_python.recording.environments.folders import Folder, at, items, string, strings, table
from traceeval_python.recording.environments.requirements import applies, name_of, parse

_TOML_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")


def locked_versions(folder: Folder, markers: Mapping[str, str]) -> list[Requirement]:
    """Returns one exact version for each package in the nearest lock file, which may be a workspace's."""
    choices: dict[str, list[tuple[bool, Version, Requirement]]] = {}
    for name, version, conditions in _entries(folder):
        if (pin := parse(f"{name}=={version}")) and len(pin.specifier) == 1 and "*" not in version:
            conditional = filter(None, (parse(f"{pin} ; {condition}") for condition in conditions))
            fits = not conditions or any(applies(one, markers) for one in conditional)
            # A local version, such as 2.1+cpu, comes from an index that the user's pip may not know.
            public = Version(Version(version).public)
            choices.setdefault(name_of(pin), []).append((fits, public, Requirement(f"{name}=={public}")))
    if not choices and folder.path:
        return locked_versions(Folder(folder.source, posixpath.dirname(folder.path)), markers)
    return [max(found, key=lambda choice: choice[:2])[2] for found in choices.values()]


def _entries(folder: Folder) -> Iterator[tuple[str, str, list[str]]]:
    """Each package's name and version, and the markers of which one must hold."""
    if name := next(filter(folder.has, _TOML_LOCKS), None):
        for package in items(folder.toml(name), "package") + items(folder.toml(name), "packages"):
            conditions = [
                line for key in ("resolution-markers", "markers", "marker") for line in strings(package, key)
            ]
            conditions += strings(list(table(package, "markers").values()))
            if not (at(package, "source", "git") or string(package, "source", "type") == "git"):
                yield string(package, "name"), string(package, "version"), conditions
        return
    try:
        lock = json.loads(folder.text("Pipfile.lock"))
    except (ValueError, RecursionError):
        return
    for name, entry in (table(lock, "develop") | table(lock, "default")).items():
        yield name, string(entry, "version").lstrip("="), strings(entry, "markers")
