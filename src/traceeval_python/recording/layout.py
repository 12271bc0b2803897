"""Tells tests from library code, and gives each file the path that spells the name it is imported by."""

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase

from traceeval_python.recording.environments import Project
from traceeval_python.tracing.shim.naming import module_name

_TEST_FOLDER = re.compile(
    r"(?:.*[_-])?(?:tests?|testing|testsuite|specs?|unittests?)(?:[_-].*)?|t", re.IGNORECASE
)
_IMPORT = re.compile(
    rb"^[ \t]*(?:from[ \t]+(\w[\w.]*)[ \t]+import[ \t(]+(\w*)|import[ \t]+(\w[\w.]*))", re.MULTILINE
)


class Layout:
    """Sorts one project's files into tests and library code, and says where an excerpt shows each.

    Paths start at the source's root, and folders are empty or end with a slash.
    """

    def __init__(
        self, code: Mapping[str, bytes], folder: str, import_roots: Collection[str], project: Project
    ) -> None:
        self._code, self._folder, self._project = code, folder, project
        self._roots = sorted(import_roots, key=len, reverse=True)
        self._imported = {name for source in code.values() for name in _imported_names(source)}
        self._test_modules = {path for path in code if self._is_test_module(path)}
        folders = {folder for path in self._test_modules for folder in _folders_above(path)}
        test_folders = tuple(
            one
            for one in folders
            if len(one) > len(folder) and _TEST_FOLDER.fullmatch(posixpath.basename(one[:-1]))
        )
        self.tests = self._test_modules | {
            path
            for path in code
            if path.startswith(test_folders) or "/tests/" in f"/{path.removeprefix(folder)}"
        }
        """The files that are tests or serve them."""

    def shown_paths(self, data: Iterable[str]) -> dict[str, str]:
        """The path in an excerpt of each file. A data file stays beside the code that it lies beside."""
        roots = {path: self._root_of(path) for path in self._code}
        bearers = defaultdict(list)
        for path, root in roots.items():
            bearers[module_name(path.removeprefix(root))].append(path)
        for paths in bearers.values():
            # Of files that share a name, only one that is installed under it keeps it.
            owner = next(
                (path for path in paths if roots[path] in self._roots and path not in self.tests), None
            )
            for path in paths if len(paths) > 1 else ():
                if path != owner:
                    roots[path] = self._folder if path.startswith(self._folder) else ""
        beside = {posixpath.dirname(path) + "/": root for path, root in roots.items()}
        for path in data:
            roots[path] = next((beside[one] for one in _folders_above(path) if one in beside), self._folder)
        shown: dict[str, str] = {}
        taken: set[str] = set()
        for path, root in roots.items():
            name = next(one for one in _ever_longer(path, root) if one not in taken)
            taken.add(name)
            shown[path] = name
        return shown

    def _is_test_module(self, path: str) -> bool:
        name = posixpath.basename(path)
        patterns = self._project.test_patterns
        return name == "conftest.py" or any(
            fnmatchcase(path, f"*{pattern}") if "/" in pattern else fnmatchcase(name, pattern)
            for pattern in patterns
        )

    def _root_of(self, path: str) -> str:
        """The folder that the file is imported from."""
        outside = [one for one in _folders_above(path) if f"{one}__init__.py" not in self._code] or [""]
        declared = next((root for root in self._roots if path.startswith(root)), self._folder)
        if path in self._test_modules:
            by_path = declared if f"{posixpath.dirname(path)}/__init__.py" in self._code else self._folder
            return by_path if self._project.imports_by_path else outside[0]
        package = outside[0] + path.removeprefix(outside[0]).partition("/")[0].removesuffix(".py")

        def is_imported_from(root: str) -> bool:
            return package.removeprefix(root).replace("/", ".") in self._imported

        # A folder without `__init__.py` may be a namespace package, or be put on the import path.
        for root in reversed(outside[1:]):
            if is_imported_from(root):
                return root
        is_inside_package = len(outside) < len(_folders_above(package))
        is_standard = posixpath.basename(package) in sys.stdlib_module_names
        return (
            outside[0]
            if is_imported_from(outside[0]) and not (is_inside_package or is_standard)
            else declared
        )


def _folders_above(path: str) -> list[str]:
    """The nearest first, down to the root."""
    return [path[: position + 1] for position in reversed(range(len(path))) if path[position] == "/"] + [""]


def _imported_names(source: bytes) -> Iterator[str]:
    """Each module that it imports by an absolute name, and the packages above those."""
    for origin, first, plain in _IMPORT.findall(source):
        parts = (plain or origin + b"." + first).decode(errors="replace").split(".")
        yield from (".".join(parts[: end + 1]) for end in range(len(parts)))


def _ever_longer(path: str, root: str) -> Iterator[str]:
    yield path.removeprefix(root)
    while True:
        yield path
        path = f"_/{path}"
