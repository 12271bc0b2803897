"""Finds the interpreter that runs programs, and what it needs to read."""

import functools
import json
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import attrs

from traceeval.backend import InputError

_OLDEST = (3, 11)
_FIX = "give --python a virtual environment, or the path of its interpreter"
_DESCRIBE = """
import json, platform, sys
print(json.dumps({"implementation": platform.python_implementation(), "version": platform.python_version(),
    "numbers": sys.version_info[:2], "prefixes": [sys.prefix, getattr(sys, "base_prefix", sys.prefix)],
    "path": sys.path, "executable": sys.executable}))
"""


@attrs.frozen
class Interpreter:
    """A Python that can run programs, with the paths that it must be able to read when confined."""

    executable: str
    runtime: str
    """Its name and version."""
    readable: tuple[Path, ...]
    has_packages: bool
    """Whether programs see its site-packages."""


def interpreter_for(environment: str | None) -> Interpreter:
    """Returns the Python of the user's environment, or else our own with only its standard library."""
    return _own() if environment is None else _users(_executable_of(environment))


@functools.cache
def _own() -> Interpreter:
    executable = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
    needed = [Path(executable), Path(sysconfig.get_path("stdlib")), *_libraries(sys.base_prefix)]
    runtime = f"{platform.python_implementation()} {platform.python_version()}"
    return Interpreter(executable, runtime, _grantable(needed), has_packages=False)


def _executable_of(environment: str) -> str:
    # Links stay as they are: a virtual environment is found from the path of its interpreter.
    path = Path(os.path.abspath(os.path.expanduser(environment)))
    if path.is_dir():
        path = path / "bin" / "python"
    if not path.is_file():
        if os.sep not in environment and (found := shutil.which(environment)):
            return os.path.abspath(found)
        raise InputError(f"There is no Python at {environment}; {_FIX}.")
    return str(path)


@functools.cache
def _users(executable: str) -> Interpreter:
    try:
        answer = subprocess.run(
            [executable, "-I", "-c", _DESCRIBE],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
            check=True,
        )
        facts = json.loads(answer.stdout.splitlines()[-1])
        runtime = f"{facts['implementation']} {facts['version']}"
    except (OSError, subprocess.SubprocessError, ValueError, LookupError, TypeError):
        raise InputError(f"{executable} does not run as Python 3; {_FIX}.") from None
    if facts["implementation"] != "CPython" or tuple(facts["numbers"]) < _OLDEST:
        raise InputError(f"{executable} is {runtime}; give --python a CPython 3.11 or later.")
    executable = facts["executable"]  # Behind a shim, such as pyenv's, there is another.
    needed = [Path(executable).resolve(), Path(facts["prefixes"][0], "pyvenv.cfg"), *map(Path, facts["path"])]
    needed += [folder for prefix in facts["prefixes"] for folder in _libraries(prefix)]
    return Interpreter(executable, runtime, _grantable(needed), has_packages=True)


def _libraries(prefix: str) -> list[Path]:
    return [Path(prefix, "lib"), Path(prefix, "lib64"), Path(prefix, "share", "zoneinfo")]


def _grantable(paths: list[Path]) -> tuple[Path, ...]:
    """An editable install can put a whole project on the path, and the corpus may lie in it."""
    private = (Path.home().resolve(), Path.cwd())
    found = {path.resolve() for path in paths if path.exists()}
    safe = {path for path in found if not any(folder.is_relative_to(path) for folder in private)}
    return tuple(sorted(path for path in safe if safe.isdisjoint(path.parents)))
