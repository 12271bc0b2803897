"""Finds the tests that pytest would collect under a project's own naming settings, to count them."""

import ast
import configparser
import contextlib
import fnmatch
import functools
import tomllib
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from traceeval.backend import Source
from traceeval_python.converting.marks import is_fixture
from traceeval_python.converting.suite import Found, SuiteFile, members
from traceeval_python.parsing.usage import Function

_DEFAULTS = {"python_files": "test_*.py *_test.py", "python_classes": "Test", "python_functions": "test"}
# In pytest's order of precedence, each with the section that holds the settings.
_FILES = {
    "pytest.toml": "pytest",
    ".pytest.toml": "pytest",
    "pytest.ini": "pytest",
    ".pytest.ini": "pytest",
    "pyproject.toml": "tool.pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}


class Naming:
    """The naming settings that apply to each file of a source."""

    def __init__(self, source: Source) -> None:
        self._source, self._paths = source, frozenset(source.paths)
        self._in_folder = functools.cache(self._read)

    def is_test_file(self, path: str) -> bool:
        """Whether the project has naming settings, and pytest looks into this file under them."""
        if not _DEFAULTS.keys() & self._in_folder(PurePosixPath(path).parent):
            return False
        return any(map(PurePosixPath(path).match, self._patterns(path, "python_files")))

    def tests_in(self, file: SuiteFile) -> Iterator[str]:
        """The names of a file's tests, each after those of its classes."""

        def matches(name: str, setting: str) -> bool:
            patterns = self._patterns(file.path, setting)
            return any(name.startswith(one) or fnmatch.fnmatchcase(name, one) for one in patterns)

        def within(inside: dict[str, Found], classes: tuple[str, ...]) -> Iterator[str]:
            if getattr(getattr(inside.get("__test__"), "node", None), "value", True) is False:
                return
            for name, found in inside.items():
                if isinstance(node := found.node, Function) and matches(name, "python_functions"):
                    if not any(is_fixture(found.file, item) for item in node.decorator_list):
                        yield ".".join((*classes, name))
                elif isinstance(node, ast.ClassDef) and matches(name, "python_classes"):
                    inner = members(found.file.lineage(node))
                    if "__init__" not in inner and name not in classes:
                        yield from within(inner, (*classes, name))

        return within({name: Found(file, node) for name, node in file.definitions.items()}, ())

    def _patterns(self, path: str, setting: str) -> list[str]:
        written = self._in_folder(PurePosixPath(path).parent).get(setting, _DEFAULTS[setting])
        return list(map(str, written)) if isinstance(written, list) else str(written).split()

    def _read(self, folder: PurePosixPath) -> dict[str, Any]:
        for name, section in _FILES.items():
            if (path := str(folder / name)) in self._paths:
                with contextlib.suppress(ValueError, LookupError, TypeError, configparser.Error):
                    return _section(self._source.read(path).decode("utf-8-sig"), name, section)
        return self._in_folder(folder.parent) if folder.name else {}


def _section(text: str, file_name: str, section: str) -> dict[str, Any]:
    if file_name.endswith(".toml"):
        table = dict(functools.reduce(lambda outer, key: outer[key], section.split("."), tomllib.loads(text)))
        return dict(table.get("ini_options", table))
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    return dict(parser[section])
