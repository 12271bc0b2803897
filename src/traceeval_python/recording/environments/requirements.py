"""Turns the ways in which projects write a dependency into standard requirements."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import attrs
from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from traceeval_python.recording.environments.folders import Folder, string, strings

LAST_WITH_PKG_RESOURCES = "setuptools<81"

_COMMENT_OR_OPTION = re.compile(r"(^|\s)#.*|\s--(hash|config-settings|\w+-option)\b.*")
_INCLUDE = re.compile(r"(-r|--requirement|-c|--constraint)[\s=]*(\S+)")
_PATH = re.compile(r"(?:file:/*)?([^\[\]\s:;@]+)(?:\[(.*)\])?")
_ROOT = re.compile(r"(file:/*)?(\{tox_?(inidir|root)\}|\{root(:\w+)?\}|\$\{PROJECT_ROOT\})")


@attrs.frozen
class Local:
    """A dependency on the project in a folder of the same source."""

    folder: str
    extras: frozenset[str] = frozenset()


@attrs.frozen
class Constraint:
    """A limit on the version of a package, which holds only if something else needs the package."""

    requirement: Requirement


Dependency = Requirement | Local | Constraint


def name_of(requirement: Requirement) -> str:
    """Returns the canonical name of the required package, by which requirements are compared."""
    return canonicalize_name(requirement.name)


def parse(text: str) -> Requirement | None:
    """Parses a standard requirement, or returns None if the text is not one."""
    try:
        return Requirement(text)
    except InvalidRequirement:
        return None


def applies(requirement: Requirement, markers: Mapping[str, str], extra: str = "") -> bool:
    """Says whether a requirement's marker holds for this interpreter and extra."""
    try:
        return requirement.marker is None or requirement.marker.evaluate({**markers, "extra": extra})
    except (UndefinedComparison, UndefinedEnvironmentName, ValueError):
        return False


def from_file(folder: Folder, name: str) -> list[Dependency]:
    """The dependencies in a requirements file, and in those that it includes."""
    return from_lines(folder, [f"-r {name}"])


def from_lines(folder: Folder, lines: Iterable[str]) -> list[Dependency]:
    """Reads the lines of a requirements file as pip does.

    Options that name another index are not followed.
    """
    return list(_read(folder, lines, "", set()))


def _read(folder: Folder, lines: Iterable[str], beside: str, seen: set[str]) -> Iterator[Dependency]:
    for raw in lines:
        line = _ROOT.sub(".", _COMMENT_OR_OPTION.sub("", raw)).strip()
        line = re.sub(r"^(-e|--editable)[\s=]*", "", line)
        if include := _INCLUDE.match(line):
            name = posixpath.normpath(posixpath.join(beside, include[2]))
            if name not in seen:
                seen.add(name)
                inner = folder.text(name).replace("\\\n", " ").splitlines()
                found = _read(folder, inner, posixpath.dirname(name), seen)
                if include[1].lstrip("-").startswith("c"):
                    found = (Constraint(one) for one in found if isinstance(one, Requirement))
                yield from found
        elif requirement := parse(line):
            yield requirement
        elif (path := _PATH.fullmatch(line)) and not line.startswith("-") and folder.has_folder(path[1]):
            yield Local(folder.locate(path[1]), frozenset(re.findall(r"[\w.-]+", path[2] or "")))
        elif (egg := re.search(r"egg=([\w.-]+)", line)) and (named := parse(f"{egg[1]} @ {line.split()[0]}")):
            yield named


def from_table(folder: Folder, entries: Mapping[str, Any]) -> list[Dependency]:
    """The dependencies in one of Poetry's or Pipenv's tables."""
    found: list[Dependency] = []
    for name, entry in entries.items():
        for choice in (entry if isinstance(entry, list) else [entry]) if name != "python" else []:
            extras = strings(choice, "extras")
            if path := string(choice, "path"):
                found += [Local(folder.locate(path), frozenset(extras))] if folder.has_folder(path) else []
                continue
            address = string(choice, "git") or string(choice, "url")
            versions = specifiers(string(choice) or string(choice, "version"))
            pythons = re.findall(r"([<>=!~]+)([\d.*]+)", specifiers(string(choice, "python")))
            markers = [f"python_version {operator} '{version}'" for operator, version in pythons]
            markers += [f"({marker})" for marker in strings(choice, "markers")]
            markers += [f"sys_platform == '{platform}'" for platform in strings(choice, "platform")]
            text = f"{name}[{','.join(extras)}] {f'@ {address}' if address else versions}"
            if requirement := parse(f"{text} ; {' and '.join(markers)}" if markers else text) or parse(name):
                found.append(requirement)
    return found


def specifiers(constraint: str) -> str:
    """Poetry's version constraint in the standard form, which cannot express a choice and drops it."""
    clauses = []
    for operator, version in re.findall(
        r"([<>=!~^]*)\s*(\d[\w.*+!]*)", "" if "|" in constraint else constraint
    ):
        if operator in ("^", "~"):
            version = version.removesuffix(".*")
            numbers = [int(number) for number in re.findall(r"\d+", version)[:3]]
            first_above_zero = next((place for place, number in enumerate(numbers) if number), 2)
            fixed = min(first_above_zero if operator == "^" else 1, len(numbers) - 1)
            clauses += [f">={version}", "<" + ".".join(map(str, [*numbers[:fixed], numbers[fixed] + 1]))]
        else:
            clauses.append(("==" if operator in ("", "=") else operator) + version)
    return ",".join(clauses)
