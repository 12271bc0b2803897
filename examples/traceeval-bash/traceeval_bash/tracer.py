"""Traces Bash with its DEBUG trap, leaving the source as it is."""

import functools
import posixpath
import shutil
import subprocess
from pathlib import Path

from traceeval.backend import (
    Command,
    InputError,
    Observation,
    Program,
    RunOptions,
    Sandbox,
    UnavailableError,
    read_report,
)
from traceeval_bash.indexer import SUFFIXES, BashIndexer, module_name

PROBE = Path(__file__).with_name("probe.bash")


@functools.cache
def _bash() -> tuple[Path, str]:
    if path := shutil.which("bash"):
        version = subprocess.check_output([path, "-c", "echo $BASH_VERSION"], text=True, env={}).strip()
        if int(version.partition(".")[0]) >= 4:
            return Path(path).resolve(), f"Bash {version}"
    raise UnavailableError("Bash 4 or later was not found; install it.")


class BashTracer:
    language = "bash"
    suffixes: tuple[str, ...] = SUFFIXES
    default_entry = "main.sh"
    engines: tuple[str, ...] = ("probe",)
    environment_option = None

    def runtime(self, environment: str | None) -> str:
        return _bash()[1]

    def entry(self, program: Program) -> str:
        if self.default_entry not in program.files:
            raise InputError("A Bash program starts at main.sh, and there is none; add it.")
        return self.default_entry

    def run(self, program: Program, options: RunOptions, sandbox: Sandbox) -> Observation:
        bash = _bash()[0]
        with sandbox.workspace(program) as workspace:
            traced = {
                "BASH_ENV": str(PROBE),
                "TRACEEVAL_REPORT": str(workspace.root / "report"),
                "TRACEEVAL_MOST_CALLS": str(sandbox.limits.calls if options.logs_calls else 0),
            }
            command = Command(
                (str(bash), self.default_entry), traced if options.engine else {}, (bash, PROBE)
            )
            execution = sandbox.run(command, workspace)
            if options.engine is None:
                return Observation(execution=execution)
            nodes = [node.name for node in BashIndexer().index(program).nodes]
            report = read_report(workspace, nodes, lambda frame: _node(workspace.scrub(frame)))
        return report.observation(execution, logs_calls=options.logs_calls)


def _node(frame: str) -> str:
    """Names a frame, which the probe spells as its file, a tab and its function."""
    path, _, function = frame.rpartition("\t")
    module = module_name(posixpath.normpath(path))
    return f"{module}.{function}" if function else module
