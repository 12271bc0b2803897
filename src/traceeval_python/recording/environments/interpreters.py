"""Chooses an interpreter that a project supports."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import uv
from packaging.specifiers import SpecifierSet

from traceeval.backend import InputError, UnavailableError, user_cache
from traceeval.backend.support import note
from traceeval_python.toolchain.interpreter import Interpreter, interpreter_for

_MINORS = range(11, 20)
_DOWNLOAD_SECONDS = 600


def version_of(interpreter: Interpreter) -> str:
    return interpreter.runtime.rpartition(" ")[2].rstrip("+")


def markers_of(interpreter: Interpreter) -> dict[str, str]:
    """Returns an interpreter's environment markers, as far as they may differ from this Python's."""
    version = version_of(interpreter)
    short = ".".join(version.split(".")[:2])
    return {"python_version": short, "python_full_version": version, "implementation_version": version}


def choose_interpreter(supported: SpecifierSet, runtime: str | None) -> Interpreter:
    """Chooses the Python that runs traceeval if the project supports it, or else the oldest that it does.

    `runtime` asks for one that was used before. Another of the same minor version may stand in.
    """
    own = interpreter_for(os.path.realpath(getattr(sys, "_base_executable", sys.executable)))
    if runtime:
        version = runtime.rpartition(" ")[2].rstrip("+")
        if own.runtime == runtime:
            return own
        if not (version.startswith("3.") and version.replace(".", "").isalnum()):
            raise InputError(f"{runtime!r} names no Python; it should read like 'CPython 3.12.1'.")
        if exact := next((one for one in _installed(version) if one.runtime == runtime), None):
            return exact
        supported = SpecifierSet(f"=={'.'.join(version.split('.')[:2])}.*")
    if supported.contains(version_of(own), prereleases=True):
        return own
    minors = [
        f"3.{minor}" for minor in _MINORS if any(f"3.{minor}.{micro}" in supported for micro in range(40))
    ]
    if not minors:
        raise UnavailableError(
            f"The project supports only Python {supported}, and traceeval needs CPython 3.11 or later; "
            "if its tests run on one all the same, give --python an environment with pytest in it."
        )
    for may_download in (False, True):
        for minor in minors[:1] if may_download else minors:
            if may_download:
                note(f"Downloading CPython {minor}, since the project needs Python {supported}.")
                _uv_python("install", "--no-bin", f"cpython@{minor}", UV_PYTHON_INSTALL_DIR=_downloads())
            for found in _installed(minor):
                if supported.contains(version_of(found), prereleases=True):
                    return found
    raise UnavailableError(
        f"The project needs Python {supported}, and none is installed or could be downloaded; install "
        f"CPython {minors[0]} and put it on your PATH, or give --python an environment."
    )


def _downloads() -> str:
    return str(user_cache("python") / "interpreters")


def _installed(version: str) -> Iterator[Interpreter]:
    # pyenv's shims start only the version that is selected, so its folders are searched too.
    pyenv = Path(os.environ.get("PYENV_ROOT") or os.path.expanduser("~/.pyenv"))
    path = os.pathsep.join(
        [os.environ.get("PATH", ""), *map(str, sorted(pyenv.glob("versions/3*/bin"), reverse=True))]
    )
    for places in ({"PATH": path}, {"PATH": "", "UV_PYTHON_INSTALL_DIR": _downloads()}):
        if found := _uv_python("find", "--system", "--no-project", f"cpython@{version}", **places):
            with contextlib.suppress(InputError):
                yield interpreter_for(os.path.realpath(found))


def _uv_python(*arguments: str, **variables: str) -> str:
    """What `uv python` prints, or nothing if it fails. It reads no file of the project."""
    try:
        return subprocess.run(
            [uv.find_uv_bin(), "python", *arguments],
            env={"UV_SYSTEM_CERTS": "1", **os.environ, **variables},
            cwd="/",
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_DOWNLOAD_SECONDS,
            check=True,
        ).stdout.strip()
    except subprocess.SubprocessError:
        return ""
