"""Says what each Python file of a source is called when imported, and whether it is library or test."""

import posixpath
import re
import sys
from pathlib import PurePosixPath

from traceeval.backend import Source

_TEST_FOLDERS = frozenset({"test", "tests", "unittests", "unit_tests", "testsuite"})
_TEST_FILE = re.compile(r"(.*_tests?|test.*)\.py")
_DEFINES_TEST = re.compile(rb"^[ \t]*(async )?def test", re.MULTILINE)
_SIDE_FOLDERS = frozenset({"benchmarks", "doc", "docs", "examples"})
_SIDE_UNLESS_PACKAGE = frozenset(
    {"bench", "benchmark", "build", "ci", "demos", "dist", "misc", "scripts", "tools"}
)
_SIDE_FILES = frozenset({"setup.py", "noxfile.py", "versioneer.py", "ez_setup.py", "fabfile.py"})
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")


class Layout:
    """Maps a source's Python files to module names, and tells its library from its tests."""

    def __init__(self, source: Source, near: str = "") -> None:
        """Where several projects of the source use one name, it means the one nearest to the file `near`."""
        self._source = source
        self._all = frozenset(source.paths)
        self._namespaces: dict[str, bool] = {}
        python = [path for path in source.paths if path.endswith(".py")]
        self.names = {path: self._name(path) for path in python}
        """Each file's module name."""
        self.test_side = frozenset(path for path in python if self._is_test_side(path))
        """Tests, and the helpers and fixtures beside them."""
        library = [path for path in python if path not in self.test_side and not self._is_side(path)]
        self.paths: dict[str, str] = {}
        """Each module name's file. Of two with one name, a library's wins, then a package."""
        roots = {path: self._root(path) for path in python}
        self._roots_of_top: dict[str, set[str]] = {}
        for path in (*library, *self.test_side):
            self._roots_of_top.setdefault(self._top(path), set()).add(roots[path])
        chosen = dict(self.view_from(near))
        library_tops = set(map(self._top, library))
        for path in self.test_side:
            top = self._top(path)
            # A folder of tests called `typing` must not take that name, nor may a neighbour's `tests`.
            is_hidden = top in sys.stdlib_module_names or chosen.get(top, roots[path]) != roots[path]
            if is_hidden and top not in library_tops:
                self.names[path] = re.sub(r"\W", "_", f"_{roots[path]}") + f".{self.names[path]}"

        def precedence(path: str) -> tuple[bool, bool, int]:
            is_nearest = chosen.get(self._top(path)) == roots[path]
            return not is_nearest, not path.endswith("/__init__.py"), path.count("/")

        for path in sorted(library, key=precedence):
            self.paths.setdefault(self.names[path], path)
        self.library = tuple(sorted(self.paths.values()))
        for path in sorted(self.test_side, key=lambda path: (precedence(path)[0], path)):
            self.paths.setdefault(self.names[path], path)
        self.folders = frozenset(
            name.rsplit(".", depth)[0] for name in self.paths for depth in range(1, name.count(".") + 1)
        )
        """The names that have submodules, namespace packages included."""
        self.top_names = frozenset(name.partition(".")[0] for name in self.paths)

    def view_from(self, path: str) -> tuple[tuple[str, str], ...]:
        """For each top-level name that several folders provide, the one that is nearest to a file."""

        def distance(root: str) -> tuple[int, int, str]:
            return -len(posixpath.commonpath([root, path])), root.count("/") + bool(root), root

        contested = sorted((top, roots) for top, roots in self._roots_of_top.items() if len(roots) > 1)
        return tuple((top, min(roots, key=distance)) for top, roots in contested)

    def _top(self, path: str) -> str:
        return self.names[path].partition(".")[0]

    def _root(self, path: str) -> str:
        """The folder that must be on the import path for a file to have its name."""
        return "/".join(path.removesuffix("/__init__.py").split("/")[: -1 - self.names[path].count(".")])

    def test_files(self) -> list[str]:
        """Every file that may hold tests: unittest suites do not all follow pytest's naming."""
        return sorted(path for path in self.test_side if PurePosixPath(path).name != "conftest.py")

    def _is_test_side(self, path: str) -> bool:
        *folders, name = path.split("/")
        if name == "conftest.py" or name.startswith("test_") or _TEST_FOLDERS.intersection(folders):
            return True
        # A library's `test.py` may hold tools for its users, and no tests.
        if _TEST_FILE.fullmatch(name) and _DEFINES_TEST.search(self._source.read(path)):
            return True
        # Inside a package, `testing` is what a library offers to its users' tests.
        return folders[:1] == ["testing"]

    def _is_side(self, path: str) -> bool:
        parts = path.split("/")
        if "__init__.py" in self._all:
            return path == "setup.py"
        importable = all(part.isidentifier() for part in self.names[path].split("."))
        if parts[0] in _SIDE_UNLESS_PACKAGE and f"{parts[0]}/__init__.py" not in self._all:
            return True
        return not importable or path in _SIDE_FILES or parts[0] in _SIDE_FOLDERS or parts[0].startswith(".")

    def _name(self, path: str) -> str:
        *folders, file = path.split("/")
        tail = [] if file == "__init__.py" else [file.removesuffix(".py")]
        if "__init__.py" in self._all and not any(name in self._all for name in _PROJECT_FILES):
            return ".".join([self._source.origin.name.rpartition("/")[2].replace("-", "_"), *folders, *tail])
        start = 0
        for depth, folder in enumerate(folders):
            here = "/".join(folders[: depth + 1])
            if f"{here}/__init__.py" in self._all:
                if start < depth and not self._is_namespace(folders[start : depth + 1]):
                    start = depth
                break
            is_project = any(f"{here}/{name}" in self._all for name in _PROJECT_FILES)
            holds_sources = folder in ("src", "lib") and not self._is_namespace([folder, ""])
            if is_project or holds_sources or not folder.isidentifier():
                start = depth + 1
        return ".".join(folders[start:] + tail) or "__init__"

    def _is_namespace(self, parts: list[str]) -> bool:
        """Whether any file imports a package by a name that includes the plain folders above it."""
        dotted = ".".join(parts)
        if dotted not in self._namespaces:
            outer = re.escape(".".join(parts[:-1]))
            pattern = re.compile(rf"(?:from|import) +{re.escape(dotted)}|from +{outer} +import".encode())
            self._namespaces[dotted] = any(
                pattern.search(self._source.read(path)) for path in self._source.paths if path.endswith(".py")
            )
        return self._namespaces[dotted]
