"""Runs a Python program in the sandbox and reads what the runner witnessed."""

import os
import re
import sys
from pathlib import Path
from typing import Any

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
_IMPORT_MACHINERY = (b"meta_path", b"path_hooks", b"__import__", b"sys.modules", b"addaudithook")
_RUNS_FILES = re.compile(rb"\b(?:exec|eval|pdb|bdb|trace|profile|cProfile|runcode|runsource)\b|Loader")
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
                argv = (_plain_python(interpreter, workspace), "-B", "-s", ENTRY)
                execution = _scrubbed(
                    sandbox.run(Command(argv, env, interpreter.readable), workspace), workspace
                )
                return Observation(execution=execution, failure=_memory_failure(execution))
            payload = _payload(program, options, workspace, sandbox)
            env |= _settings(interpreter, payload)
            fork = Fork(interpreter.executable, _RUNNER, payload, env, interpreter.readable)
            execution = _scrubbed(sandbox.run(fork, workspace), workspace)
            return _observation(execution, workspace.read(report.FILE_NAME))


def _payload(program: Program, options: RunOptions, workspace: Workspace, sandbox: Sandbox) -> dict[str, Any]:
    sources = program.sources(SUFFIXES)
    return {
        "root": str(workspace.root),
        "folder": str(workspace.program),
        "entry": ENTRY,
        "sources": sources,
        "own_names": sorted({part for path in sources for part in path.removesuffix(".py").split("/")}),
        "watches_imports": any(word in source for source in sources.values() for word in _IMPORT_MACHINERY),
        "may_compile": any(map(_RUNS_FILES.search, sources.values())),
        "engine": options.engine,
        "seed": options.seed,
        "file_bytes": int(sandbox.limits.file_mib * 2**20),
    }


def _settings(interpreter: Interpreter, payload: dict[str, Any]) -> dict[str, str]:
    """Which of the warm interpreters the program is forked from."""
    # A larger one forks more slowly, and its native modules could not be hidden and loaded anew.
    may_preload = not payload["watches_imports"] and sys.stdlib_module_names.isdisjoint(payload["own_names"])
    wanted = {
        "TRACEEVAL_HEAVY": may_preload and any(map(_HEAVY_IMPORT.search, payload["sources"].values())),
        "TRACEEVAL_WITH_PACKAGES": interpreter.has_packages,
        "TRACEEVAL_PURE_PROBE": os.environ.get("TRACEEVAL_PURE_PROBE") == "1",
    }
    return {name: "1" for name, is_wanted in wanted.items() if is_wanted}


def _memory_failure(execution: Execution) -> Failure | None:
    if execution.outcome is Outcome.CRASH and _last_words(execution).startswith("MemoryError"):
        return Failure(Outcome.OUT_OF_MEMORY, "MemoryError; --max-memory allows more.")
    return None


def _last_words(execution: Execution) -> str:
    return execution.stderr.strip().rpartition("\n")[2]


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
        missing = Failure(
            Outcome.TRACER_ERROR, f"the tracer's report is missing. {_last_words(execution)}".strip()
        )
        return Observation(execution=execution, failure=_memory_failure(execution) or missing)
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
        execution=execution,
        nodes=tuple(nodes),
        edges=edges,
        started_process=report.STARTED_PROCESS in notes,
        node_files=nodes,
    )


def _read_records(written: bytes) -> tuple[dict[str, str], tuple[tuple[str, str], ...], dict[str, str]]:
    """Nodes with their files, edges, and notes."""
    nodes: list[tuple[str, str]] = []
    edges, file = [], ""
    notes: dict[str, str] = {}
    for record in written.rstrip(b"\0").decode("utf-8", "surrogatepass").split("\0"):
        kind, text = record[0], record[1:]
        if kind == report.NODE:
            nodes.append((text, file))
        elif kind == report.EDGE:
            caller, callee = text.split(" ")
            edges.append((nodes[int(caller)][0], nodes[int(callee)][0]))
        elif kind == report.FILE:
            file = text
        else:
            notes.setdefault(kind, text)
    return dict(nodes), tuple(edges), notes
