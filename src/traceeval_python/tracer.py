"""Runs a Python program in the sandbox and reads what the runner witnessed."""

import os
import re
import sys
from pathlib import Path

import attrs

from traceeval.backend import (
    Command,
    EnvironmentOption,
    Execution,
    Failure,
    Fork,
    Observation,
    Outcome,
    Program,
    RunOptions,
    Sandbox,
    Workspace,
)
from traceeval.errors import InputError
from traceeval_python.environment import Interpreter, interpreter_for
from traceeval_python.parsing import ENTRY, SUFFIXES
from traceeval_python.runner import report

_RUNNER = Path(report.__file__).resolve().with_name("__init__.py")
_PURE_PROBE = "TRACEEVAL_PURE_PROBE"
_HEAVY_IMPORT = re.compile(
    rb"(?:import|from) (?:asyncio|concurrent|datetime|decimal|fractions|logging|pathlib|pickle|queue"
    rb"|tempfile|textwrap|threading|traceback|unittest)\b"
)


class PythonTracer:
    language = "python"
    suffixes: tuple[str, ...] = SUFFIXES
    default_entry = ENTRY
    engines: tuple[str, ...] = ("probe", "settrace")
    environment_option: EnvironmentOption | None = EnvironmentOption(
        "python", "A virtual environment, or its interpreter, whose packages Python programs may import."
    )

    def runtime(self, environment: str | None) -> str:
        return interpreter_for(environment).runtime

    def entry(self, program: Program) -> str:
        if ENTRY not in program.files:
            raise InputError(
                f"It has no {ENTRY}; add one that starts the program, or give the folder that has."
            )
        return ENTRY

    def run(self, program: Program, options: RunOptions, sandbox: Sandbox) -> Observation:
        interpreter = interpreter_for(options.environment)
        env = {"PYTHONHASHSEED": str(options.seed or 0)}
        with sandbox.workspace(program) as workspace:
            if options.engine is None:
                command = Command(
                    (_plain_python(interpreter, workspace), "-B", "-s", ENTRY), env, interpreter.readable
                )
                return Observation(execution=_scrubbed(sandbox.run(command, workspace), workspace))
            sources = program.sources(SUFFIXES)
            own_names = sorted({part for path in sources for part in path.removesuffix(".py").split("/")})
            if interpreter.has_packages:
                env["TRACEEVAL_WITH_PACKAGES"] = "1"
            if os.environ.get(_PURE_PROBE) == "1":
                env[_PURE_PROBE] = "1"
            # A larger interpreter forks more slowly, and native modules in it cannot be loaded anew.
            if sys.stdlib_module_names.isdisjoint(own_names) and any(
                map(_HEAVY_IMPORT.search, sources.values())
            ):
                env["TRACEEVAL_HEAVY"] = "1"
            payload = {
                "root": str(workspace.root),
                "folder": str(workspace.program),
                "entry": ENTRY,
                "sources": sources,
                "own_names": own_names,
                "engine": options.engine,
                "seed": options.seed,
                "file_bytes": int(sandbox.limits.file_mib * 2**20),
            }
            fork = Fork(interpreter.executable, _RUNNER, payload, env, interpreter.readable)
            execution = _scrubbed(sandbox.run(fork, workspace), workspace)
            return _observation(execution, workspace.read(report.FILE_NAME))


def _plain_python(interpreter: Interpreter, workspace: Workspace) -> str:
    """An empty virtual environment hides all packages and, unlike `-S`, changes nothing else."""
    if interpreter.has_packages:
        return interpreter.executable
    link = workspace.root / "bin" / "python"
    link.parent.mkdir()
    link.symlink_to(interpreter.executable)
    home = os.fsencode(os.path.dirname(interpreter.executable))
    (workspace.root / "pyvenv.cfg").write_bytes(b"home = %s\ninclude-system-site-packages = false\n" % home)
    return str(link)


def _scrubbed(execution: Execution, workspace: Workspace) -> Execution:
    return (
        attrs.evolve(execution, stderr=workspace.scrub(execution.stderr)) if execution.stderr else execution
    )


def _observation(execution: Execution, written: bytes | None) -> Observation:
    def failed(outcome: Outcome, evidence: str) -> Observation:
        return Observation(execution=execution, failure=Failure(outcome, evidence))

    if not written:
        last_words = execution.stderr.strip().rpartition("\n")[2]
        if last_words.startswith("MemoryError"):
            return failed(Outcome.OUT_OF_MEMORY, "MemoryError while compiling it; --max-memory allows more.")
        return failed(Outcome.TRACER_ERROR, f"the tracer's report is missing. {last_words}".strip())
    if written.startswith(report.FULL):
        return failed(Outcome.TRACER_ERROR, "the graph does not fit in its file; --max-file allows more.")
    try:
        nodes, edges, notes = _read_records(written)
    except (ValueError, IndexError):
        return failed(Outcome.TRACER_ERROR, "the tracer's report was damaged.")
    if execution.outcome is not Outcome.OK:
        if report.SYNTAX_ERROR in notes:
            return failed(Outcome.SYNTAX_ERROR, notes[report.SYNTAX_ERROR])
        if report.OUT_OF_MEMORY in notes:
            return failed(Outcome.OUT_OF_MEMORY, f"{notes[report.OUT_OF_MEMORY]}; --max-memory allows more.")
    elif report.LOST in notes:
        return failed(Outcome.TRACER_ERROR, notes[report.LOST])
    elif report.WHOLE not in notes:
        return failed(
            Outcome.TRACER_ERROR, "it ended before the engine could confirm that it saw every call."
        )
    return Observation(
        execution=execution, nodes=nodes, edges=edges, started_process=report.STARTED_PROCESS in notes
    )


def _read_records(written: bytes) -> tuple[tuple[str, ...], tuple[tuple[str, str], ...], dict[str, str]]:
    nodes: list[str] = []
    edges = []
    notes: dict[str, str] = {}
    for record in written.rstrip(b"\0").decode("utf-8", "surrogatepass").split("\0"):
        kind, text = record[0], record[1:]
        if kind == report.NODE:
            nodes.append(text)
        elif kind == report.EDGE:
            caller, callee = text.split(" ")
            edges.append((nodes[int(caller)], nodes[int(callee)]))
        else:
            notes.setdefault(kind, text)
    return tuple(nodes), tuple(edges), notes
