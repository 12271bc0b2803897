"""Builds a wheel by running a package's own build code, confined, with no network and no credentials."""

import os
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import attrs
import pyproject_hooks

from traceeval.backend import INSTALL_LIMITS, Access, Command, Outcome, Sandbox, Workspace
from traceeval_python.recording.environments.folders import Folder, string, strings, table
from traceeval_python.recording.environments.requirements import LAST_WITH_PKG_RESOURCES
from traceeval_python.toolchain.interpreter import Interpreter

_LIMITS = attrs.evolve(INSTALL_LIMITS, timeout=600)
_VERSION_VARIABLES = (
    *("SETUPTOOLS_SCM_PRETEND_VERSION", "PDM_BUILD_SCM_VERSION", "PBR_VERSION"),
    *("POETRY_DYNAMIC_VERSIONING_BYPASS", "UV_DYNAMIC_VERSIONING_BYPASS"),
)


class BuildError(Exception):
    """Reports that a package's build failed. The message is a short cause."""


def build_wheel(
    folder: Folder,
    version: str,
    workspace: Workspace,
    sandbox: Sandbox,
    provide: Callable[[list[str]], Interpreter],
) -> Path:
    """Builds the project in `folder`, whose source has been copied to the workspace's `program`.

    `provide` gives an environment with the build's requirements. `version` is for builds that would ask git.
    """
    system = table(folder.toml(), "build-system")
    requires = strings(system, "requires") if "requires" in system else ["setuptools", "wheel"]
    if "pkg_resources" in folder.text("setup.py"):
        requires.append(LAST_WITH_PKG_RESOURCES)
    python = provide(requires)

    def run(
        cmd: Sequence[str], cwd: str | None = None, extra_environ: Mapping[str, str] | None = None
    ) -> None:
        *_, script, _, exchange = cmd
        env = {**dict.fromkeys(_VERSION_VARIABLES, version), **(extra_environ or {})}
        env["PATH"] = f"{Path(python.executable).parent}:/usr/local/bin:/usr/bin:/bin"
        command = Command(
            (python.executable, *cmd[1:]),
            env,
            (*python.readable, Path(script)),
            access=Access.SUITE,
            cwd=Path(cwd or workspace.program),
            writable=(Path(exchange),),
        )
        execution = sandbox.run(command, workspace, limits=_LIMITS)
        if execution.outcome is not Outcome.OK:
            raise BuildError(
                _cause(workspace.scrub(execution.stderr)) or f"it ended with {execution.outcome}"
            )
        if not _is_plain_file(Path(exchange).resolve() / "output.json"):
            raise BuildError("its build backend gave no answer")

    backend = string(system, "build-backend") or "setuptools.build_meta:__legacy__"
    (output := workspace.root / "wheel").mkdir()
    try:
        hooks = pyproject_hooks.BuildBackendHookCaller(
            str(workspace.program / folder.path), backend, strings(system, "backend-path"), run
        )
        with warnings.catch_warnings(action="ignore"):  # The backend's are for the package's authors.
            if more := strings(hooks.get_requires_for_build_wheel()):
                python = provide(requires + more)
            wheel = output / os.path.basename(hooks.build_wheel(str(output)))
    except (pyproject_hooks.BackendUnavailable, pyproject_hooks.HookMissing):
        raise BuildError(f"its build backend, {backend}, could not be loaded") from None
    except (ValueError, TypeError, LookupError) as error:
        raise BuildError(f"its build backend is not set up as the standard says: {error}") from None
    if not _is_plain_file(wheel):
        raise BuildError("its build made no wheel")
    return wheel


def _is_plain_file(path: Path) -> bool:
    """A build may leave a link, to have us read a file that it could not."""
    return path.is_file() and path.resolve() == path


def _cause(output: str) -> str:
    lines = strings(output)
    errors = [line for line in lines if re.search(r"error\b|exception\b", line, re.IGNORECASE)]
    last = (errors or lines or [""])[-1]
    return "".join(filter(str.isprintable, re.sub(r"(?<![\w.])/[^\s'\"]*/|\w+://\S+", "", last)))[:160]
