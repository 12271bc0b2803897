"""Writes the command that adds an extra or a backend from wherever the core was installed from.

No command may look one of our names up on an index before they are ours there.
"""

import json
import os
import platform
import shlex
import sys
from importlib import metadata, util
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urljoin, urlsplit

from traceeval.version import __version__

PUBLISHED = False
"""Whether the public index has our packages under their names."""

_UNKNOWN_FOLDER = "FOLDER"


def how_to_add_extra(extra: str) -> str:
    """Returns the clause for an error message that tells the user how to install an extra."""
    return f"add traceeval[{extra}] with `{install_command(_origin(), extra=extra)}`"


def how_to_add_backend(package: str) -> str:
    """Returns the clause for an error message that tells the user how to install a backend."""
    command = install_command(_origin(), backend=package)
    is_open = _UNKNOWN_FOLDER in shlex.split(command)
    legend = f", where {_UNKNOWN_FOLDER} holds the wheels from `make dist`" if is_open else ""
    return f"add {package} with `{command}`{legend}"


def install_command(origin: dict[str, Any], *, extra: str = "", backend: str = "") -> str:
    """Writes the command that installs an extra or a backend.

    `origin` is the core's direct_url.json, which is empty after an install by name.
    """
    extras = f"[{extra}]" if extra else ""
    clone = _local_path(origin.get("url", "")) if "dir_info" in origin else None
    if clone and (clone / (_project_folder(backend) if backend else "pyproject.toml")).exists():
        # The core comes along, since the clone may have moved on to another version.
        editable = ["-e"] if origin["dir_info"].get("editable") else []
        wanted = [*editable, f"{clone}{extras}"]
        if backend:
            wanted += [*editable, str(clone / _project_folder(backend))]
    else:
        wanted = (_from_repository(origin, backend) or _from_wheels(origin, backend)) if backend else []
        # For pip the installed core is enough. uv looks the name up unless it is told the origin.
        if _is_uv() and _is_within_reach(origin):
            wanted.append(f"traceeval{extras} @ {_pinned(origin, origin.get('subdirectory'))}")
        elif not backend:
            wanted.append(f"traceeval{extras}")
    # Bound to this interpreter: the `pip` on the PATH may serve another, which lacks the core.
    if _is_uv():
        return shlex.join(["uv", "pip", "install", "--python", sys.executable, *wanted])
    return shlex.join([sys.executable, "-m", "pip", "install", *wanted])


def _is_uv() -> bool:
    return util.find_spec("pip") is None and _core_file("INSTALLER").strip() == "uv"


def _is_within_reach(origin: dict[str, Any]) -> bool:
    path = _local_path(origin.get("url", ""))
    return path.exists() if path else "url" in origin


def _pinned(origin: dict[str, Any], subdirectory: object) -> str:
    vcs = origin.get("vcs_info")
    url: str = f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}" if vcs else origin["url"]
    return f"{url}#subdirectory={subdirectory}" if subdirectory else url


def _from_repository(origin: dict[str, Any], backend: str) -> list[str]:
    """Names a backend within the git URL, or the archive of the repository, that the core came from."""
    if "vcs_info" not in origin and ("archive_info" not in origin or _is_built_core(origin["url"])):
        return []
    # No `name @` in front: older pips refuse that before a URL that has no host.
    return [_pinned(origin, PurePosixPath(origin.get("subdirectory", ""), _project_folder(backend)))]


def _from_wheels(origin: dict[str, Any], backend: str) -> list[str]:
    """Names the wheel's file, since with `--find-links` alone an index's package could still win."""
    url = origin.get("url", "")
    stem = f"{backend.replace('-', '_')}-{__version__}"
    portable = f"{stem}-py3-none-any.whl"
    core = _local_path(url)
    if url and core is None:
        return [urljoin(url, portable)]
    # pip keeps no record of a --find-links, but the variable may still be set.
    links = [_local_path(link) or Path(link) for link in os.environ.get("PIP_FIND_LINKS", "").split()]
    for folder in [*([core.parent] if core else []), *links]:
        for wheel in (*_compiled_wheels(folder, stem), folder / portable):
            if os.path.isfile(wheel):
                return ["--find-links", str(folder.absolute()), str(wheel.absolute())]
    if PUBLISHED:
        return [f"{backend}=={__version__}"]
    return ["--find-links", _UNKNOWN_FOLDER, f"{_UNKNOWN_FOLDER}/{portable}"]


def _compiled_wheels(folder: Path, stem: str) -> list[Path]:
    if sys.platform != "linux" or sys.implementation.name != "cpython" or platform.libc_ver()[0] != "glibc":
        return []
    python = f"cp{sys.version_info.major}{sys.version_info.minor}"
    return sorted(folder.glob(f"{stem}-{python}-{python}{sys.abiflags}-manylinux*_{platform.machine()}.whl"))


def _is_built_core(url: str) -> bool:
    return urlsplit(url).path.endswith((".whl", f"/traceeval-{__version__}.tar.gz"))


def _project_folder(backend: str) -> str:
    return "src/" + backend.replace("-", "_")


def _local_path(url: str) -> Path | None:
    from urllib.request import url2pathname  # Slow to import, and only errors need it.

    parts = urlsplit(url)
    return Path(url2pathname(parts.path)) if parts.scheme == "file" else None


def _origin() -> dict[str, Any]:
    try:
        return dict(json.loads(_core_file("direct_url.json") or "{}"))
    except ValueError:
        return {}


def _core_file(name: str) -> str:
    try:
        return metadata.distribution("traceeval").read_text(name) or ""
    except metadata.PackageNotFoundError:
        return ""
