"""Reads the configuration files in one folder of a source. A value of the wrong type counts as absent."""

import configparser
import functools
import json
import posixpath
import tomllib
from typing import Any

from traceeval.backend import Source
from traceeval.backend.support import note


class Folder:
    """Reads the files in and below one folder of a source. Only the source's own files can be read."""

    def __init__(self, source: Source, path: str) -> None:
        self.source = source
        self.path = path
        """From the source's root, which is itself the empty string."""
        self._parsed: dict[str, dict[str, Any]] = {}

    @functools.cached_property
    def files(self) -> tuple[str, ...]:
        """Every file below it, as a path from it."""
        prefix = f"{self.path}/" if self.path else ""
        return tuple(path.removeprefix(prefix) for path in self.source.paths if path.startswith(prefix))

    @functools.cached_property
    def _all_paths(self) -> frozenset[str]:
        return frozenset(self.source.paths)

    def locate(self, name: str) -> str:
        """The path from the source's root of something that is named from this folder."""
        path = posixpath.normpath(posixpath.join(self.path, name))
        return "" if path == "." else path

    def has(self, name: str) -> bool:
        return self.locate(name) in self._all_paths

    def has_folder(self, name: str) -> bool:
        path = self.locate(name)
        return not path or any(file.startswith(f"{path}/") for file in self.source.paths)

    def text(self, name: str) -> str:
        """The file's text, which is empty if there is no such file."""
        data = self.source.read(self.locate(name)) if self.has(name) else b""
        return data.decode(json.detect_encoding(data), "replace").lstrip("\ufeff").replace("\r\n", "\n")

    def toml(self, name: str = "pyproject.toml") -> dict[str, Any]:
        if name not in self._parsed:
            try:
                self._parsed[name] = tomllib.loads(self.text(name))
            except (tomllib.TOMLDecodeError, RecursionError) as error:
                note(f"{self.locate(name)} is passed over, because it is not valid TOML: {error}.")
                self._parsed[name] = {}
        return self._parsed[name]

    def ini(self, name: str, text: str | None = None) -> dict[str, dict[str, str]]:
        """The sections of an INI file, or of INI text that is kept in the file of that name."""
        if (key := f"{name} as INI") not in self._parsed:
            parser = configparser.ConfigParser(interpolation=None, strict=False)
            try:
                parser.read_string(self.text(name) if text is None else text)
            except configparser.Error:
                note(f"{self.locate(name)} is read only in part, because it is not a valid INI file.")
            self._parsed[key] = {section: dict(parser[section]) for section in parser.sections()}
        return self._parsed[key]


def at(value: object, *keys: str) -> Any:
    """Returns the value under these nested keys of a configuration, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def table(value: object, *keys: str) -> dict[str, Any]:
    """Returns the table under these nested keys, or an empty one."""
    found = at(value, *keys)
    return {str(key): item for key, item in found.items()} if isinstance(found, dict) else {}


def items(value: object, *keys: str) -> list[Any]:
    """Returns the list under these nested keys, or an empty one."""
    found = at(value, *keys)
    return list(found) if isinstance(found, list | tuple) else []


def string(value: object, *keys: str) -> str:
    """Returns the string under these nested keys, or an empty one."""
    found = at(value, *keys)
    return found if isinstance(found, str) else ""


def strings(value: object, *keys: str) -> list[str]:
    """Returns the strings of the list under these keys, or the lines of a string there. Blank ones go."""
    lines = string(value, *keys).splitlines() or items(value, *keys)
    return [line.strip() for line in lines if isinstance(line, str) and line.strip()]
