"""Runs a Python program in the sandbox and reads what the shim witnessed."""

import functools
import os
import re
import sys
from pathlib import Path
from typing import Any

import attrs

from traceeval.backend import (
    Command,
    Conditions,
    EnvironmentOption,
    Execution,
    Failure,
    Fork,
    InputError,
    Observation,
    Outcome,
    Program,
    RunOptions,
    Sandbox,
    Workspace,
    read_call_log,
    read_report,
)
from traceeval.backend.conditions import FEWEST_SEEDS, SEEDS_FOR_HASH_ORDER
from traceeval.backend.probe_report import Note
from traceeval_python.analysis.hash_order import may_rest_on_hash_order
from traceeval_python.parsing.modules import ENTRY, SUFFIXES
from traceeval_python.toolchain.interpreter import Interpreter, interpreter_for
from traceeval_python.tracing.compiled_files import CompiledFiles

_SHIM = Path(__file__).resolve().parent / "shim" / "__init__.py"
_IMPORT_MACHINERY = re.compile(rb"meta_path|path_hooks|__import__|sys\.modules|addaudithook")
_RUNS_FILES = re.compile(rb"\b(?:exec|eval|pdb|bdb|trace|profile|cProfile|runcode|runsource)\b|Loader")
_HEAVY_IMPORT = re.compile(
    rb"(?:import|from) (?:asyncio|concurrent|datetime|decimal|fractions|logging|pathlib|pickle|queue"
    rb"|tempfile|textwrap|threading|traceback|unittest)\b"
)
_compiled = CompiledFiles()


class PythonTracer:
    """Runs a Python program, and reports the calls that it made. It implements `Tracer`."""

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
        is_judged = options.seed is not None and not options.is_scouting
        has_sets = is_judged and any(map(may_rest_on_hash_order, program.sources(SUFFIXES).values()))
        orders = SEEDS_FOR_HASH_ORDER if has_sets else FEWEST_SEEDS
        env = {"PYTHONHASHSEED": str(_hash_seed(options.seed or 0, orders))}
        with sandbox.workspace(program) as workspace:
            if options.engine is None:
                argv = (_plain_python(interpreter, workspace), "-B", "-s", ENTRY)
                execution = _scrubbed(
                    sandbox.run(Command(argv, env, interpreter.readable), workspace), workspace
                )
                return Observation(execution=execution, failure=_memory_failure(execution))
            payload = _payload(program, options, workspace, sandbox)
            env |= _settings(interpreter, payload)
            kind = (interpreter.executable, "TRACEEVAL_PURE_PROBE" in env, options.logs_calls)
            # A run under a later seed gives no label either: it has only to agree with one.
            if reuses := bool(options.is_scouting or options.seed) and payload["engine"] == "probe":
                payload["compiled"] = _compiled.recall(kind, payload["sources"])
            fork = Fork(interpreter.executable, _SHIM, payload, env, interpreter.readable)
            execution = _scrubbed(sandbox.run(fork, workspace), workspace)
            if reuses:
                _compiled.keep(kind, payload["sources"], workspace)
            seen = _observation(execution, workspace)
            if options.logs_calls:
                log = read_call_log(workspace, seen.nodes, sandbox.limits.calls)
                seen = attrs.evolve(seen, call_log=log)
        return attrs.evolve(seen, seeds=max(seen.seeds, orders))


def _hash_seed(seed: int, orders: int) -> int:
    """Each needs a warm interpreter of its own, so neighbouring seeds share `orders` of them."""
    return seed - seed % (FEWEST_SEEDS * SEEDS_FOR_HASH_ORDER) + seed % orders


def _payload(program: Program, options: RunOptions, workspace: Workspace, sandbox: Sandbox) -> dict[str, Any]:
    sources = program.sources(SUFFIXES)
    conditions = Conditions.of(options.seed)
    return {
        "root": str(workspace.root),
        "folder": str(workspace.program),
        "entry": ENTRY,
        "sources": sources,
        "own_names": sorted({part for path in sources for part in path.removesuffix(".py").split("/")}),
        "watches_imports": any(_mentions(_IMPORT_MACHINERY, source) for source in sources.values()),
        "may_compile": any(_mentions(_RUNS_FILES, source) for source in sources.values()),
        "engine": "counting" if options.counts_calls else options.engine,
        "most_calls": sandbox.limits.calls if options.logs_calls else None,
        "compiled": None,
        "conditions": conditions and attrs.astuple(conditions),
        "seed": options.seed,
        "file_bytes": int(sandbox.limits.file_mib * 2**20),
    }


@functools.lru_cache(maxsize=8192)
def _mentions(pattern: re.Pattern[bytes], source: bytes) -> bool:
    """A library's files are run again and again."""
    return pattern.search(source) is not None


def _settings(interpreter: Interpreter, payload: dict[str, Any]) -> dict[str, str]:
    """Which of the warm interpreters the program is forked from."""
    # A larger one forks more slowly, and its native modules could not be hidden and loaded anew.
    may_preload = not payload["watches_imports"] and sys.stdlib_module_names.isdisjoint(payload["own_names"])
    wanted = {
        "TRACEEVAL_HEAVY": may_preload
        and any(_mentions(_HEAVY_IMPORT, one) for one in payload["sources"].values()),
        "TRACEEVAL_WITH_PACKAGES": interpreter.has_packages,
        "TRACEEVAL_PURE_PROBE": os.environ.get("TRACEEVAL_PURE_PROBE") == "1",
    }
    return {name: "1" for name, is_wanted in wanted.items() if is_wanted}


def _memory_failure(execution: Execution) -> Failure | None:
    last_words = execution.stderr.strip().rpartition("\n")[2]
    if execution.outcome is Outcome.CRASH and last_words.startswith("MemoryError"):
        return Failure(Outcome.OUT_OF_MEMORY, "MemoryError; --max-memory allows more.")
    return None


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


def _observation(execution: Execution, workspace: Workspace) -> Observation:
    report = read_report(workspace)
    if report.damage and (failure := _memory_failure(execution)):
        return Observation(execution=execution, failure=failure)
    if execution.outcome is not Outcome.OK:
        # An engine that loses track lets the program go on, so the crash is the program's own.
        report = report.without(Note.LOST)
    return report.observation(execution)
