"""Finds what a specifier names, as Node does, and as test runners do where Node would not."""

import json
import posixpath
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal

import attrs

from traceeval_js.analysis.packages import Packages, inside
from traceeval_js.parsing import syntax

_BUILT_IN = frozenset(
    """assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel
    dns domain events fs http http2 https inspector module net os path perf_hooks process punycode
    querystring readline repl stream string_decoder sys timers tls trace_events tty url util v8 vm wasi
    worker_threads zlib""".split()  # noqa: SIM905
)
_ENDINGS = ("", ".js", ".json", ".mjs", ".cjs", *syntax.TYPESCRIPT_SUFFIXES, ".jsx")
# TypeScript names a module by the file that it will be compiled to.
_COMPILED_FROM = {".js": (".ts", ".tsx", ".jsx"), ".jsx": (".tsx",), ".mjs": (".mts",), ".cjs": (".cts",)}


@attrs.frozen
class Resolved:
    """What an import's specifier turned out to name: a built-in, a package, a file or nothing."""

    kind: Literal["built_in", "package", "file", "missing"]
    name: str = ""
    """The path of a file, or the name of a package."""
    route: Literal["exact", "completed", "main", "alias"] = "exact"
    """How a file was found: as written, with an ending or `index` added, or through a package.json."""


def is_relative(specifier: str) -> bool:
    """Says whether a specifier is a path from the importing file, such as `./a` or `..`."""
    return specifier in (".", "..") or specifier.startswith(("./", "../"))


def joined(importer: str, specifier: str) -> str:
    """Returns the path from the root that a relative specifier spells, without adding any ending."""
    return inside(posixpath.dirname(importer), specifier)


def relative_specifier(importer: str, path: str) -> str:
    """Writes the specifier by which one file imports another. It starts with `./` or `../`."""
    relative = posixpath.relpath("/" + path, "/" + posixpath.dirname(importer))
    return relative if relative.startswith("../") else f"./{relative}"


def package_name(specifier: str) -> str:
    """Returns the package in a specifier: `a` for `a/b`, and `@scope/a` for `@scope/a/b`."""
    return "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])


class Resolver:
    """Resolves the imports of one project or program. `environment` is the user's node_modules."""

    def __init__(self, layout: Packages, environment: str | None = None) -> None:
        self._layout = layout
        self._environment = Path(environment).expanduser() if environment else None
        self._own_packages: dict[str, str] = {}
        for folder in sorted(layout.manifests, key=len, reverse=True):
            name = layout.manifests[folder].get("name")
            if isinstance(name, str) and not layout.is_test_code(posixpath.join(folder, "package.json")):
                self._own_packages[name] = folder
        self._known: dict[tuple[str, str, bool], Resolved] = {}
        self._requirements: dict[str, str | None] = {}

    def resolve(self, importer: str, specifier: str, *, is_esm: bool) -> Resolved:
        key = (importer, specifier, is_esm)
        if key not in self._known:
            self._known[key] = self._resolve(importer, specifier, "import" if is_esm else "require")
        return self._known[key]

    def has_stand_in(self, path: str) -> bool:
        """Whether the program itself holds this file of a third-party package."""
        return "/" in path and f"node_modules/{path}" in self._layout.files

    def requirement(self, package: str) -> str | None:
        """`name==version`, if the user's environment has the package."""
        if self._environment and package not in self._requirements:
            self._requirements[package] = None
            for folder in (self._environment, self._environment / "node_modules"):
                try:
                    version = json.loads((folder / package / "package.json").read_bytes())["version"]
                except (OSError, ValueError, LookupError, TypeError):
                    continue
                self._requirements[package] = f"{package}=={version}"
        return self._requirements.get(package)

    def _resolve(self, importer: str, specifier: str, condition: str) -> Resolved:
        name = package_name(specifier)
        if specifier.startswith(("node:", "data:")) or name in _BUILT_IN:
            return Resolved("built_in", specifier)
        if is_relative(specifier):
            is_folder = posixpath.basename(specifier) in ("", ".", "..")
            found = self._path(joined(importer, specifier), condition, is_folder=is_folder)
            return found or Resolved("missing", specifier)
        if aliased := self._by_compiler_options(importer, specifier, condition):
            return Resolved("file", aliased.name, "alias")
        if specifier.startswith("#"):
            folder, manifest = self._layout.package_of(importer)
            path = self._mapped(folder, manifest.get("imports"), specifier, condition)
        elif name in self._own_packages:
            folder, subpath = self._own_packages[name], "." + specifier.removeprefix(name)
            found = self._path(inside(folder, subpath), condition, is_folder=subpath == ".")
            path = self._exported(folder, subpath, condition) or (found.name if found else None)
        else:
            return Resolved("missing" if specifier.startswith("/") else "package", name or specifier)
        return Resolved("file", path, "alias") if path else Resolved("missing", specifier)

    def _by_compiler_options(self, importer: str, specifier: str, condition: str) -> Resolved | None:
        options = self._layout.compiler_options(importer)
        paths = [
            target.replace("*", middle)
            for entry, middle in _matching(options.get("paths", {}), specifier)
            for target in _targets(entry, condition)
        ]
        if "baseUrl" in options:
            paths.append(inside(options["baseUrl"], specifier))
        return next(filter(None, (self._path(path, condition, is_folder=False) for path in paths)), None)

    def _path(self, path: str, condition: str, *, is_folder: bool) -> Resolved | None:
        if not is_folder and (file := self._file(path)):
            return Resolved("file", file, "exact" if file == path else "completed")
        manifest = self._layout.manifests.get(path, {})
        index = self._file(inside(path, "index"))
        # A checkout may lack its built `main`, and then the fields that name the source are the way in.
        mains = [manifest.get(key) for key in ("main", "source", "module")]
        for main in (inside(path, main) for main in mains if isinstance(main, str)):
            if file := self._file(main) or self._file(inside(main, "index")):
                return Resolved("file", file, "completed" if file == index else "main")
        if index:
            return Resolved("file", index, "completed" if index.endswith((".js", ".json")) else "main")
        unbuilt = self._file(inside(path, "src/index")) if manifest else None
        file = self._exported(path, ".", condition) or unbuilt
        return Resolved("file", file, "main") if file else None

    def _file(self, path: str) -> str | None:
        stem, suffix = posixpath.splitext(path)
        options = [path + ending for ending in _ENDINGS] + [
            stem + end for end in _COMPILED_FROM.get(suffix, ())
        ]
        return next((option for option in options if option in self._layout.files), None)

    def _exported(self, folder: str, subpath: str, condition: str) -> str | None:
        exports = self._layout.manifests.get(folder, {}).get("exports")
        if not (isinstance(exports, dict) and any(key.startswith(".") for key in exports)):
            exports = {".": exports}
        return self._mapped(folder, exports, subpath, condition)

    def _mapped(self, folder: str, table: object, wanted: str, condition: str) -> str | None:
        """Looks a specifier up in an `exports` or `imports` field."""
        if not isinstance(table, dict):
            return None
        for entry, middle in _matching(table, wanted):
            for target in _targets(entry, condition):
                if path := self._file(inside(folder, target.replace("*", middle))):
                    return path
        return None


def _matching(table: Mapping[str, object], wanted: str) -> Iterator[tuple[object, str]]:
    """The entries whose pattern fits a specifier, the closest first, each with what its star stands for."""
    for pattern in sorted(table, key=lambda pattern: (pattern != wanted, -pattern.find("*"))):
        start, star, end = pattern.partition("*")
        if pattern == wanted or (star and wanted.startswith(start) and wanted.endswith(end)):
            yield table[pattern], wanted[len(start) : len(wanted) - len(end)]


def _targets(entry: object, condition: str) -> Iterator[str]:
    if isinstance(entry, str):
        yield entry
    elif isinstance(entry, list):
        for option in entry:
            yield from _targets(option, condition)
    elif isinstance(entry, dict):
        for key, option in entry.items():
            if key in (condition, "node", "default"):
                yield from _targets(option, condition)
