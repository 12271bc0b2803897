"""Finds the projects of a source that have tests, and tells their own code from what is built."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import attrs

from traceeval.backend import Source
from traceeval_js.analysis.packages import MANIFEST, TSCONFIG, Packages, inside
from traceeval_js.library.layout import Layout, is_generated
from traceeval_js.parsing import syntax
from traceeval_js.recording.scripts import Invocation, Runner, find_invocation

LOCKS = ("pnpm-lock.yaml", "yarn.lock", "package-lock.json", "npm-shrinkwrap.json")

_NOT_A_PROJECT = re.compile(r"(^|/)(examples?|demos?|templates?|docs?|website|bench(marks?)?|\.[^/]+)/")
_FOREIGN = re.compile(r"(^|/)(vendor|third[_-]party|bower_components|coverage|\.(?!internal/)[^/]+)/")
_CONFIGURATION = re.compile(
    r"\..*|.*\.conf(ig)?(\.\w+)+|(grunt|gulp)file(\.\w+)+|vitest\.workspace\.\w+", re.I
)
_OUTPUT_FLAG = re.compile(r"(?:\bbabel\b[^&|;]*\s-d|--out-?[dD]ir)[ =]+['\"]?([\w./-]+)")
_SOURCE_MAP = re.compile(rb"^//# sourceMappingURL=\S+\s*\Z", re.M)
_SUPPORT = re.compile(r"(^|/)(_[^/]*\.\w+$|(helpers?|support|setup|mocks?)[./]|__snapshots__/)")
_TIME_ZONE = re.compile(r"""\bTZ\s*[:=]\s*['"]?([\w/+-]+)""")
_IMPORTS: Mapping[Runner, re.Pattern[str]] = {
    "node:test": re.compile(r"""['"]node:test['"]"""),
    "tape": re.compile(r"""(from|require\()\s*['"]tape['"]"""),
}


@attrs.frozen
class Project:
    """A package with tests. Folders are relative to the source, whose root is the empty string."""

    folder: str
    root: str
    """Where its dependencies are installed from: its own folder, or its workspace's."""
    invocation: Invocation | None
    """None if its runner is not known."""


class Repository:
    """What the files of a source say about its JavaScript projects."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._layout = Layout(source)
        self.packages = Packages(source.paths, self._layout.peek)
        self.is_test_code = self._layout.is_test_code

    def text(self, path: str) -> str:
        """Returns a file's text, or an empty string if the source has no such file."""
        return self._layout.peek(path).decode("utf-8-sig", "replace") if path in self.packages.files else ""

    def setting(self, folder: str, key: str) -> dict[str, Any]:
        """A table of a package.json, such as its scripts. Empty if it has none."""
        table = self.packages.manifests.get(folder, {}).get(key)
        return table if isinstance(table, dict) else {}

    def projects(self, command: str | None) -> Iterator[Project]:
        """Each outermost package whose runner is known. Failing that, one whose runner is not."""
        folders = sorted(
            folder
            for folder in self.packages.manifests or ("",)
            if not self.is_test_code(f"{folder}/{MANIFEST}") and not _NOT_A_PROJECT.search(f"{folder}/")
        )
        found: list[str] = []
        for folder in () if command else folders:
            if not any(is_within(folder, outer) for outer in found) and (run := self._invocation(folder)):
                found.append(folder)
                yield Project(folder, self._root_of(folder), run)
        folder = folders[0] if folders else ""
        if not found and (command or self.packages.manifests) and self.test_files(folder):
            run = Invocation("command", (command,)) if command else None
            yield Project(folder, self._root_of(folder), run)

    def test_files(self, folder: str) -> list[str]:
        """The files that look as if they hold tests, for runners that do not say."""
        paths = (path for path in self.source.paths if is_within(path, folder) and self.is_code(path))
        return [path for path in paths if self._layout.may_hold_tests(path) and not _SUPPORT.search(path)]

    def is_code(self, path: str) -> bool:
        """Whether the file is source that the project's authors wrote, and does not configure a tool."""
        folder, name = posixpath.split(path)
        is_configuration = (not folder or folder in self.packages.manifests) and _CONFIGURATION.fullmatch(
            name
        )
        is_foreign = is_configuration or _FOREIGN.search(path) or path in self.links
        return syntax.is_code(path) and not is_foreign and not self.is_built(path)

    def is_built(self, path: str) -> bool:
        """Whether a build step makes, or would make, a file at this path."""
        return f"{path}/".startswith(self._built_folders) or path in self._built_files

    def time_zone(self) -> str | None:
        """The time zone in which the project's continuous integration runs its tests, if it sets one."""
        files = (path for path in self.source.paths if path.startswith((".github/workflows/", ".travis.yml")))
        return next((found[1] for path in files if (found := _TIME_ZONE.search(self.text(path)))), None)

    @cached_property
    def links(self) -> dict[str, str]:
        """The relative links between the source's files. Node resolves a file's imports from its target."""
        root = self.source.root
        targets = {path: os.readlink(root / path) for path in self.source.paths if (root / path).is_symlink()}
        files = self.packages.files
        return {path: to for path, to in targets.items() if inside(posixpath.dirname(path), to) in files}

    @cached_property
    def _built_files(self) -> frozenset[str]:
        paths = (path for path in self.source.paths if path.endswith(syntax.JAVASCRIPT_SUFFIXES))
        contents = ((path, self._layout.peek(path)) for path in paths)
        return frozenset(
            path
            for path, content in contents
            if (_SOURCE_MAP.search(content[-1000:]) or is_generated(path, content))
            and not self._layout.may_hold_tests(path)
        )

    @cached_property
    def _built_folders(self) -> tuple[str, ...]:
        built: set[str] = set()
        for folder, manifest in self.packages.manifests.items():
            names = {
                "dist",
                *_OUTPUT_FLAG.findall(" ; ".join(map(str, self.setting(folder, "scripts").values()))),
            }
            names.add(self.packages.compiler_options(inside(folder, TSCONFIG)).get("outDir", "dist"))
            entries = str([manifest.get(key) for key in ("main", "module", "exports")])
            names.update(re.findall(r"'(?:\./)?(build|out)/", entries))
            built.update(
                inside(folder, str(name)) for name in names if inside("", str(name)) not in ("", "src")
            )
        return tuple(f"{folder}/" for folder in built)

    def _invocation(self, folder: str) -> Invocation | None:
        scripts = self.setting(folder, "scripts")
        found = find_invocation(scripts, lambda path: self.text(inside(folder, path))) or self._implied(
            folder
        )
        if found is not None and found.runner == "node":
            return attrs.evolve(found, runner=next(iter(self._by_imports(folder)), "node"))
        return found

    def _implied(self, folder: str) -> Invocation | None:
        """The runner that the dependencies or the tests themselves point to, where no script names one."""
        inner = [other for other in self.packages.manifests if other != folder and is_within(other, folder)]
        is_workspace = self._is_workspace(folder)
        if is_workspace and any("test" in self.setting(other, "scripts") for other in inner):
            return None
        declared = self.setting(folder, "dependencies") | self.setting(folder, "devDependencies")
        runners: tuple[Runner, ...] = ("vitest", "jest", "mocha")
        if runner := next((name for name in runners if name in declared), None):
            return Invocation(runner, (runner,))
        for runner, files in self._by_imports(folder).items():
            names = (path.removeprefix(folder).lstrip("/") for path in files)
            return Invocation(runner, ("node",), patterns=tuple(names))
        return None

    def _by_imports(self, folder: str) -> dict[Runner, list[str]]:
        paths = [path for path in self.test_files(folder) if self.packages.package_of(path)[0] == folder]
        found = {name: [p for p in paths if one.search(self.text(p))] for name, one in _IMPORTS.items()}
        return {name: files for name, files in found.items() if files}

    def _is_workspace(self, folder: str) -> bool:
        is_declared = "workspaces" in self.packages.manifests.get(folder, {})
        return is_declared or inside(folder, "pnpm-workspace.yaml") in self.packages.files

    def _root_of(self, folder: str) -> str:
        if any(inside(folder, lock) in self.packages.files for lock in LOCKS):
            return folder
        around = (outer for outer in self.packages.manifests if is_within(folder, outer))
        return min(filter(self._is_workspace, around), key=len, default=folder)


def is_within(path: str, folder: str) -> bool:
    """Whether a path is the folder, or leads into it."""
    return not folder or f"{path}/".startswith(f"{folder}/")
