"""Finds Node, and the user's own packages."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

import attrs

from traceeval.backend import InputError, UnavailableError

OLDEST_MAJOR = 20
_FIX = f"install Node.js {OLDEST_MAJOR} or later from nodejs.org and put `node` on the PATH"
# A version manager's `node` is a script, so ask for the real one, and for the libraries that it loads.
_DESCRIBE = (
    "[process.version, process.execPath].concat(process.report ? process.report.getReport().sharedObjects"
    " : []).join('\\n')"
)


@attrs.frozen
class NodeRuntime:
    """One installed Node, with the files and flags that it needs in order to run confined."""

    executable: Path
    version: tuple[int, ...]
    libraries: tuple[Path, ...]

    def __str__(self) -> str:
        return "Node.js " + ".".join(map(str, self.version))

    @property
    def readable(self) -> tuple[Path, ...]:
        # Distributions keep parts of Node's standard library, and its locale data, in /usr/share.
        shared = ("/usr/share/nodejs", "/usr/share/icu", f"{self.executable.parents[1]}/ssl/openssl.cnf")
        return (self.executable, *self.libraries, *map(Path, shared))

    @property
    def flags(self) -> tuple[str, ...]:
        """Older releases must be asked to tell ES modules by their syntax."""
        asked = (20, 10) <= self.version < (20, 19) or (21, 1) <= self.version < (22, 7)
        return ("--experimental-detect-module",) if asked else ()


def find_node() -> NodeRuntime:
    """The Node that the variable TRACEEVAL_NODE names, or else the one on the PATH."""
    return _node_on(os.environ.get("PATH", os.defpath), os.environ.get("TRACEEVAL_NODE", ""))


@functools.cache
def _node_on(search_path: str, chosen: str) -> NodeRuntime:
    command = shutil.which("node", path=search_path) or shutil.which("nodejs", path=search_path)
    if chosen and not (command := shutil.which(os.path.expanduser(chosen), path=search_path)):
        raise UnavailableError(f"TRACEEVAL_NODE is {chosen}, which is no program; set it to a `node` file.")
    if command is None:
        raise UnavailableError(f"JavaScript needs Node.js, and there is none on the PATH; {_FIX}.")
    env = {name: value for name, value in os.environ.items() if not name.startswith("NODE_")}
    try:
        answer = subprocess.run(
            (command, "-p", _DESCRIBE), capture_output=True, check=True, env=env, timeout=60
        )
        spelling, *paths = os.fsdecode(answer.stdout).splitlines()
        version = tuple(int(number) for number in spelling.lstrip("v").partition("-")[0].split("."))
        if version < (OLDEST_MAJOR,):
            raise UnavailableError(f"{command} is Node.js {spelling}, which is too old; {_FIX}.")
        executable, *libraries = (Path(path).resolve() for path in paths if os.path.isabs(path))
    except (OSError, ValueError, subprocess.SubprocessError):
        raise UnavailableError(f"{command} does not run as Node.js; {_FIX}.") from None
    return NodeRuntime(executable, version, tuple(libraries))


def find_packages(environment: str) -> Path:
    """The `node_modules` folder that the user means, given itself or the project that holds it."""
    folder = Path(environment).expanduser()
    for candidate in (folder, folder / "node_modules"):
        if candidate.resolve().name == "node_modules" and candidate.is_dir():
            return candidate.resolve()
    cause = "is no node_modules folder, and holds none" if folder.exists() else "does not exist"
    raise InputError(f"{environment} {cause}; run `npm install` and give that folder to --node-modules.")
