"""Installs a project's dependencies with its own package manager, confined and with install scripts off."""

import functools
import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from traceeval.backend import (
    INSTALL_LIMITS,
    Access,
    Command,
    Program,
    Sandbox,
    TraceEvalError,
    UnavailableError,
    network_env,
)
from traceeval_js.analysis.packages import MANIFEST
from traceeval_js.toolchain.node import NodeRuntime

DEPENDENCIES = ("dependencies", "devDependencies", "optionalDependencies")

_PNPM_BY_LOCK = {"5": "7", "6": "8"}
_NOT_IN_REGISTRY = re.compile(r"git|https?:|file:\.\./|link:|[\w-]+/")
_UNAVAILABLE = re.compile(
    r"(?:No matching version found for |404 +(?:The requested resource )?')(@?[^@\s]+)@"
)
_ADDRESS = re.compile(r"\w+://\S+")
_MOST_LEFT_OUT = 8


@attrs.frozen
class Tools:
    """Node and the package managers, as commands in the sandbox reach them."""

    node: NodeRuntime
    folder: Path
    """Holds a link to each program, and goes on the PATH."""
    readable: tuple[Path, ...]

    @staticmethod
    def make(node: NodeRuntime, folder: Path) -> "Tools":
        folder.mkdir()
        (folder / "node").symlink_to(node.executable)
        readable = [folder, *node.readable]
        for name in ("npm", "npx"):
            if found := shutil.which(name, path=node.executable.parent) or shutil.which(name):
                (folder / name).symlink_to(program := Path(found).resolve())
                readable.append(program.parents[1] if program.name.endswith("-cli.js") else program)
        return Tools(node, folder, tuple(readable))

    @property
    def path(self) -> str:
        return f"{self.folder}:/usr/bin:/bin"


class Installer:
    """Fills the node_modules of a copy of a project."""

    def __init__(self, folder: Path, managers: Path, tools: Tools, sandbox: Sandbox) -> None:
        """pnpm or yarn is installed in `managers`, if the project needs it."""
        self.missing: list[str] = []
        self._folder, self._managers, self._tools, self._sandbox = folder, managers, tools, sandbox
        if not (tools.folder / "npm").exists():
            raise UnavailableError("Installing needs npm, which comes with Node.js; or give --node-modules.")

    def install(self, manifest: Mapping[str, Any], pins: Sequence[str]) -> None:
        """Installs the locked versions, or else the pinned ones, or else all that can be had."""
        if pins:
            (self._folder / "package-lock.json").write_text(json.dumps(_lock_of(pins)))
        elif attempts := list(self._locked(manifest)):
            for lock, attempt in attempts:
                if not (failure := self._run(attempt)):
                    if attempt is not attempts[0][1]:
                        self.missing.append(f"some versions in {lock}, which is out of date")
                    return
            self.missing.append(f"the versions in {lock} ({_cause(failure)})")
            for packages in [*self._folder.glob("node_modules"), *self._folder.glob("*/*/node_modules")]:
                shutil.rmtree(packages, ignore_errors=True)
            for name in ("package-lock.json", "npm-shrinkwrap.json", "yarn.lock"):
                (self._folder / name).unlink(missing_ok=True)
        self._install_what_can_be_had()

    def _locked(self, manifest: Mapping[str, Any]) -> Iterator[tuple[str, tuple[str, ...]]]:
        """The commands to try in turn, each with its lock file."""
        name, _, version = str(manifest.get("packageManager", "")).partition("+")[0].partition("@")
        version = version if re.fullmatch(r"\d[\w.-]*", version) else ""
        locks = {"pnpm": "pnpm-lock.yaml", "npm": "package-lock.json", "yarn": "yarn.lock"}
        present = [manager for manager, lock in locks.items() if (self._folder / lock).exists()]
        if (self._folder / "npm-shrinkwrap.json").exists():
            locks["npm"], present = "npm-shrinkwrap.json", ["npm"]
        elif (self._folder / "pnpm-workspace.yaml").exists() and not present:
            yield "pnpm-workspace.yaml", (self._manager("pnpm", "pnpm@10"), "install", "--ignore-scripts")
        if not present:
            return
        manager = name if name in present else present[0]
        lock, version = locks[manager], version if manager == name else ""
        text = (self._folder / lock).read_text(errors="replace")
        if manager == "npm":
            yield lock, ("npm", "ci")
            yield lock, ("npm", "install", "--legacy-peer-deps")
        elif manager == "pnpm":
            format = re.search(r"lockfileVersion: '?(\d)", text)
            # Later releases than 10 need Node 22, and write the same format.
            is_usable = version and (int(version.split(".")[0]) <= 10 or self._tools.node.version >= (22, 13))
            version = version if is_usable else _PNPM_BY_LOCK.get(format[1] if format else "", "10")
            install = (self._manager("pnpm", f"pnpm@{version}"), "install", "--ignore-scripts")
            yield lock, (*install, "--frozen-lockfile")
            yield lock, (*install, "--no-frozen-lockfile")
        elif "__metadata:" in text:
            is_published = version and not version.startswith(("1.", "2."))
            yarn = self._manager("yarn", f"@yarnpkg/cli-dist@{version if is_published else 4}")
            yield lock, (yarn, "install", "--mode=skip-build")
        else:
            registry = _registries()["registry"].rstrip("/")
            (self._folder / lock).write_text(text.replace("https://registry.yarnpkg.com", registry))
            yarn = self._manager("yarn", "yarn@1")
            flags = ("--ignore-scripts", "--ignore-engines", "--non-interactive", "--network-timeout=600000")
            yield lock, (yarn, "install", *flags)

    def _manager(self, name: str, requirement: str) -> str:
        (self._managers / MANIFEST).write_text("{}")
        if failure := self._run(("npm", "install", requirement), self._managers):
            raise TraceEvalError(
                f"{requirement} could not be installed ({_cause(failure)}); give --node-modules."
            )
        return str(self._managers / "node_modules" / ".bin" / name)

    def _install_what_can_be_had(self) -> None:
        for _ in range(_MOST_LEFT_OUT):
            failure = self._run(("npm", "install"))
            if "ERESOLVE" in failure:
                failure = self._run(("npm", "install", "--legacy-peer-deps"))
            if not failure:
                return
            if not self._leave_out(set(_UNAVAILABLE.findall(failure))):
                break
        lacks = "".join(f" It could not get {lack} either." for lack in self.missing)
        raise TraceEvalError(
            f"npm failed ({_cause(failure)}); install by hand, and give --node-modules.{lacks}"
        )

    def _leave_out(self, names: set[str]) -> bool:
        """Drops the dependencies that the registry lacks, or else those that come from elsewhere."""
        before = len(self.missing)
        why = (
            "the registry does not have it" if names else "it could not be fetched from outside the registry"
        )
        for path in (path for path in self._folder.rglob(MANIFEST) if "node_modules" not in path.parts):
            manifest = read_manifest(path.parent)
            for table in (table for key in DEPENDENCIES if isinstance(table := manifest.get(key), dict)):
                for name, wanted in list(table.items()):
                    if name in names if names else _NOT_IN_REGISTRY.match(str(wanted)):
                        del table[name]
                        self.missing.append(f"{name} ({why})")
                        path.write_text(json.dumps(manifest))
        return len(self.missing) > before

    def _run(self, argv: Sequence[str], folder: Path | None = None) -> str:
        """What it said if it failed, and nothing otherwise."""
        settings = _registries() | dict.fromkeys(
            ("audit", "fund", "update-notifier", "engine-strict"), "false"
        )
        settings |= {"ignore-scripts": "true", "manage-package-manager-versions": "false", "include": "dev"}
        env = network_env() | {
            "PATH": self._tools.path,
            "CI": "true",
            "YARN_ENABLE_IMMUTABLE_INSTALLS": "false",
            "YARN_ENABLE_SCRIPTS": "false",
            "YARN_IGNORE_PATH": "1",
            "YARN_NODE_LINKER": "node-modules",
            "YARN_NPM_REGISTRY_SERVER": settings["registry"].rstrip("/"),
        }
        # In the environment they outrank the project's own .npmrc.
        env |= {
            f"npm_config_{key if ':' in key else key.replace('-', '_')}": settings[key] for key in settings
        }
        certificates = [Path(settings["cafile"])] if "cafile" in settings else []
        command = Command(
            (str(self._tools.folder / argv[0]), *argv[1:]),
            env,
            (*self._tools.readable, *certificates),
            access=Access.INSTALL,
            cwd=folder or self._folder,
            writable=(self._folder.parent, self._managers),
        )
        with self._sandbox.workspace(Program({})) as workspace:
            execution = self._sandbox.run(command, workspace, limits=INSTALL_LIMITS)
        return (
            "" if execution.exit_code == 0 else f"{execution.stdout}\n{execution.stderr}\n{execution.outcome}"
        )


def read_manifest(folder: Path) -> dict[str, Any]:
    """Reads a folder's package.json. Returns an empty table if it is missing or holds no object."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


def pins_of(folder: Path) -> list[str]:
    """What npm has installed, as `a@1.0.0`, or `a>b@2.0.0` for a package that only `a` sees."""
    try:
        packages = json.loads((folder / "node_modules" / ".package-lock.json").read_bytes())["packages"]
    except FileNotFoundError:
        return []
    return sorted(
        f"{path.removeprefix('node_modules/').replace('/node_modules/', '>')}@"
        + (f"npm:{facts['name']}@" if "name" in facts else "")
        + facts["version"]
        for path, facts in packages.items()
        if path.startswith("node_modules/") and "version" in facts
    )


def _lock_of(pins: Sequence[str]) -> dict[str, Any]:
    """A lock file in npm's first format, which needs nothing but versions."""
    lock: dict[str, Any] = {"lockfileVersion": 1, "requires": True}
    for pin in pins:
        *outer, last = pin.split(">")
        name, version = last[: (at := last.index("@", 1))], last[at + 1 :]
        entry = lock
        for part in (*outer, name):
            entry = entry.setdefault("dependencies", {}).setdefault(part, {})
        entry["version"] = version
    return lock


@functools.cache
def _registries() -> dict[str, str]:
    """Where the user's npm fetches from. Credentials are left behind."""
    try:
        answer = subprocess.run(
            ("npm", "config", "list", "--json"), capture_output=True, check=True, cwd=os.sep, timeout=120
        )
        settings = json.loads(answer.stdout)
    except (OSError, ValueError, subprocess.SubprocessError):
        raise UnavailableError("`npm config list` fails; repair npm, or give --node-modules.") from None
    return {
        key: re.sub(r"(?<=//)[^/]*@", "", value)
        for key, value in settings.items()
        if isinstance(value, str) and re.fullmatch(r"(@.+:)?registry|cafile", key)
    }


def _cause(output: str) -> str:
    """The first lines that tell of an error, without addresses, since they may be stored."""
    lines = [line.strip() for line in output.splitlines() if re.search("error|ERR_|YN00(01|35)", line, re.I)]
    text = " ".join((lines or output.strip().splitlines()[-3:])[:3]).replace("npm error ", "")
    return re.sub(r"(?<![\w@.-])/\S+", "…", _ADDRESS.sub("…", text))[:300]
