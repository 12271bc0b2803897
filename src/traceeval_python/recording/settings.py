"""The few of a project's pytest settings that decide what its test modules are called."""

import configparser
import contextlib
import shlex
import tomllib
from typing import Any

import attrs

from traceeval.backend import Source

_INI_SECTIONS = {
    "pytest.ini": "pytest",
    ".pytest.ini": "pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}
_IN_PYTESTS_ORDER = (
    "pytest.toml",
    ".pytest.toml",
    "pytest.ini",
    ".pytest.ini",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
)


@attrs.frozen
class PytestSettings:
    """Read here only for naming. pytest reads the same file for itself."""

    test_patterns: tuple[str, ...] = ("test_*.py", "*_test.py")
    imports_by_path: bool = False
    """Whether it imports a test module under its path from the root, as with `--import-mode=importlib`."""


def pytest_settings(source: Source, folder: str, arguments: tuple[str, ...]) -> PytestSettings:
    """`folder` is empty or ends with a slash."""
    options: dict[str, Any] = {}
    for name in _IN_PYTESTS_ORDER:
        if folder + name in source.paths:
            with contextlib.suppress(ValueError, configparser.Error):
                options = options or _options(name, source.read(folder + name).decode("utf-8-sig"))
    words = [*_words(options.get("addopts", "")), *arguments]
    patterns = _words(options.get("python_files", "")) or PytestSettings().test_patterns
    return PytestSettings(
        tuple(patterns), any(word.removeprefix("--import-mode=") == "importlib" for word in words)
    )


def _options(name: str, text: str) -> dict[str, Any]:
    if name.endswith(".toml"):
        document = tomllib.loads(text)
        table = document.get("tool", document).get("pytest", {})
        return dict(table.get("ini_options", table))
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    return dict(parser[_INI_SECTIONS[name]]) if parser.has_section(_INI_SECTIONS[name]) else {}


def _words(value: Any) -> list[str]:
    with contextlib.suppress(ValueError):
        return shlex.split(value) if isinstance(value, str) else [str(word) for word in value]
    return []
