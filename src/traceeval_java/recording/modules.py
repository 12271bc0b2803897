"""A module of a project, as its build tool describes it once it is compiled."""

import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from traceeval_java.toolchain.jdk import Jdk


@attrs.frozen
class Output:
    """A folder of classes, and the folders of sources that it was compiled from."""

    classes: Path
    roots: tuple[Path, ...]
    is_test: bool


@attrs.frozen(kw_only=True)
class Module:
    """All that it takes to run one module's tests without its build tool."""

    folder: Path
    jdk: Jdk
    outputs: tuple[Output, ...]
    test_classes: tuple[Path, ...]
    class_path: tuple[Path, ...]
    working_folder: Path
    jvm_arguments: tuple[str, ...] = ()
    environment: Mapping[str, str] = attrs.Factory(dict)
    includes: tuple[str, ...] = ()
    """Patterns for the paths of test classes. With none, every class may be one."""
    excludes: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    excluded_tags: tuple[str, ...] = ()

    def runs(self, binary_name: str) -> bool:
        """Whether the build looks for tests in this class."""
        paths = {binary_name.replace(".", "/"), binary_name.partition("$")[0].replace(".", "/")}

        def fits(patterns: Iterable[str]) -> bool:
            return any(
                _as_regex(pattern).fullmatch(f"{path}.class") for pattern in patterns for path in paths
            )

        return (not self.includes or fits(self.includes)) and not fits(self.excludes)


@attrs.frozen
class Unbuilt:
    """A module that gave no classes, and why."""

    folder: Path
    cause: str
    files: tuple[Path, ...] = ()
    """The source files that the compiler found errors in."""


def read_modules(lines: bytes, project: Path, cache: Path, jdks: Sequence[Jdk]) -> Iterator[Module | Unbuilt]:
    """Reads what our Maven extension or Gradle script wrote. The first of the JDKs is the build's own.

    A build can write anything there, so paths outside its copy and its cache are dropped.
    """
    for line in lines.splitlines():
        try:
            described = json.loads(line)
            [folder] = _within([described["folder"]], project)
            if "failure" in described:
                yield Unbuilt(folder, described["failure"], _blamed_files(described["failure"], project))
            else:
                yield _module(described, folder, project, cache, jdks)
        except (ValueError, LookupError, TypeError) as error:
            yield Unbuilt(project, f"Its description cannot be read ({error}).")


def _module(
    described: dict[str, Any], folder: Path, project: Path, cache: Path, jdks: Sequence[Jdk]
) -> Module:
    home = Path(described.get("java_home") or jdks[0].home).resolve()
    return Module(
        folder=folder,
        jdk=next((jdk for jdk in jdks if jdk.home == home), jdks[0]),
        outputs=tuple(
            Output(place, _within((folder / root for root in roots), project), is_test)
            for classes, roots, is_test in described["outputs"]
            for place in _within([classes], project)
        ),
        test_classes=_within(described["test_classes"], project),
        class_path=_within((folder / entry for entry in described["class_path"]), project, cache),
        working_folder=(*_within([folder / described["working_folder"]], project), folder)[0],
        jvm_arguments=(
            *shlex.split(described.get("argument_line", "")),
            *map(str, described.get("arguments", ())),
            *(f"-D{name}={value}" for name, value in described["properties"].items()),
        ),
        environment={name: str(value) for name, value in described["environment"].items()},
        includes=tuple(described["includes"]),
        excludes=tuple(described["excludes"]),
        tags=tuple(described["tags"]),
        excluded_tags=tuple(described["excluded_tags"]),
    )


def _blamed_files(cause: str, project: Path) -> tuple[Path, ...]:
    named = re.findall(rf"({re.escape(str(project))}/.*?\.java):\[\d", cause)
    return tuple(path for path in _within(named, project) if path.is_file())


def _within(paths: Iterable[str | Path], *folders: Path) -> tuple[Path, ...]:
    resolved = dict.fromkeys(Path(os.path.realpath(path)) for path in paths)
    return tuple(path for path in resolved if any(map(path.is_relative_to, folders)))


def _as_regex(pattern: str) -> re.Pattern[str]:
    """A pattern of Surefire's or Gradle's, which may name a class, its source or its class file."""
    if written := re.fullmatch(r"%regex\[(.*)\]", pattern):
        return re.compile(written[1])
    stem = re.sub(r"\.(java|class|\*)$", "", pattern).replace(".", "/").removeprefix("/")
    wildcards = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    parts = re.split(r"(\*\*/?|\*|\?)", f"{stem}**" if stem.endswith("/") else stem)
    return re.compile(
        "(.*/)?" + "".join(wildcards.get(part) or re.escape(part) for part in parts) + r"\.class"
    )
