"""Writes the command that adds an extra or a backend, for error messages.

No command may look one of our names up on an index before they are ours there.
"""

import json
import shlex
import sys
from importlib import metadata, util
from typing import Any

from traceeval.version import __version__

PUBLISHED = False
"""Whether the public index has our packages under their names."""


def how_to_add_extra(extra: str) -> str:
    """Says how to install an extra, by naming the packages in it."""
    declared = (line.partition("; ") for core in _installed_core() for line in core.requires or ())
    wanted = [package for package, _, marker in declared if marker == f"extra == '{extra}'"]
    return f"add traceeval[{extra}] with `{_command(wanted)}`"


def how_to_add_backend(package: str) -> str:
    """Says how to install a backend from where the core came from.

    The command names the core too, or the backend's dependency on it could be looked up on an index.
    """
    origin, name = _origin(), package.replace("-", "_")
    url, legend = origin.get("url", ""), ""
    core_wheel, wheel = (f"{one}-{__version__}-py3-none-any.whl" for one in ("traceeval", name))
    if "dir_info" in origin:
        editable = ["-e"] if origin["dir_info"].get("editable") else []
        wanted = [*editable, url, *editable, f"{url}/src/{name}"]
    elif vcs := origin.get("vcs_info"):
        commit = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
        wanted = [commit, f"{commit}#subdirectory=src/{name}"]
    elif url.endswith(core_wheel):
        wanted = [url, url.removesuffix(core_wheel) + wheel]
    elif PUBLISHED:
        wanted = [f"{package}=={__version__}"]
    else:
        wanted = [f"FOLDER/{core_wheel}", f"FOLDER/{wheel}"]
        legend = ", where FOLDER holds the wheels from `make dist`"
    return f"add {package} with `{_command(wanted)}`{legend}"


def _command(wanted: list[str]) -> str:
    """The command for this interpreter, since the `pip` on the PATH may serve another."""
    if util.find_spec("pip"):
        return shlex.join([sys.executable, "-m", "pip", "install", *wanted])
    return shlex.join(["uv", "pip", "install", "--python", sys.executable, *wanted])


def _origin() -> dict[str, Any]:
    """The core's direct_url.json, which is empty after an install by name."""
    recorded = (core.read_text("direct_url.json") for core in _installed_core())
    return dict(json.loads(next(recorded, None) or "{}"))


def _installed_core() -> list[metadata.Distribution]:
    """The core's metadata, or nothing if it runs from its source without being installed."""
    return list(metadata.distributions(name="traceeval"))[:1]
