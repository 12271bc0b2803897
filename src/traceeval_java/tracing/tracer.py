"""Runs a Java program in a fresh JVM, under the agent or without it."""

import re
from pathlib import Path

import attrs

from traceeval.backend import (
    EnvironmentOption,
    Execution,
    Failure,
    Observation,
    Outcome,
    Program,
    ProgramIndex,
    RunOptions,
    Sandbox,
    Workspace,
    read_call_log,
    read_report,
)
from traceeval_java.parsing.entry import find_entry
from traceeval_java.parsing.syntax import SUFFIXES
from traceeval_java.toolchain.agent_jar import agent_jar
from traceeval_java.toolchain.classpath import class_path
from traceeval_java.toolchain.compiler import Compiled, compile_library, compile_program
from traceeval_java.toolchain.jdk import find_jdk
from traceeval_java.toolchain.jvm import limit_passed, program_command

_AGENT_FAILED = re.compile(r"^traceeval agent failed: (.*)", re.M)
_PARAMETER = re.compile(r"[(,]([^,)\[]+)")


class JavaTracer:
    """Compiles and runs a Java program, and reports the calls that it made. It implements `Tracer`."""

    language = "java"
    suffixes: tuple[str, ...] = SUFFIXES
    default_entry = "Main.java"
    engines: tuple[str, ...] = ("probe", "stackwalk")
    environment_option: EnvironmentOption | None = EnvironmentOption(
        "classpath", "Jars and folders of classes that Java programs may use, written as for `java -cp`."
    )

    def runtime(self, environment: str | None) -> str:
        version = find_jdk().version
        agent_jar()
        class_path(environment)
        return f"Java {version}"

    def entry(self, program: Program) -> str:
        return find_entry(program).path

    def run(self, program: Program, options: RunOptions, sandbox: Sandbox) -> Observation:
        jdk, libraries = find_jdk(), class_path(options.environment)
        library: Compiled | None = None
        if options.is_scouting and options.engine == "probe" and options.library_files:
            shared = Program({path: program.files[path] for path in sorted(options.library_files)})
            apart = compile_library(shared, jdk, libraries, sandbox)
            if isinstance(apart, Failure):
                return Observation(execution=None, failure=apart)
            if failure := apart.failure(options.engine):
                return Observation(execution=None, failure=failure)
            library = apart
            program = Program(
                {path: program.files[path] for path in program.files if path not in shared.files}
            )
        compiled = compile_program(program, jdk, libraries, sandbox, library)
        if isinstance(compiled, Failure):
            return Observation(execution=None, failure=compiled)
        if failure := compiled.failure(options.engine):
            return Observation(execution=None, failure=failure)
        with sandbox.workspace(program) as workspace:
            if library:
                compiled = compiled.after(library)
                (workspace.root / "library.jar").write_bytes(library.jar)
            Program(compiled.classes(options.engine)).write_to(_made(workspace.root / "classes"))
            (workspace.root / "frames").write_bytes(compiled.frames)
            main_class = find_entry(program).binary_name
            command = program_command(jdk, libraries, main_class, options, workspace, sandbox.limits)
            execution = sandbox.run(command, workspace)
            if failure := limit_passed(execution, sandbox):
                return Observation(execution=execution, failure=failure)
            if options.engine is None:
                return Observation(execution=execution)
            seen = _observation(workspace, compiled, execution)
            if options.logs_calls:
                # A static initializer that calls no node is not in the graph, and so not in the log.
                in_graph = set(seen.nodes)
                names = [name if name in in_graph else None for name in compiled.nodes]
                seen = attrs.evolve(seen, call_log=read_call_log(workspace, names, sandbox.limits.calls))
        if options.counts_calls and seen.calls is None:
            # A JVM that halts writes no count, and then each edge stands for one call.
            seen = attrs.evolve(seen, calls=len(seen.edges))
        if options.is_scouting:
            return seen
        # Only the compiler knows which of the user's jars a parameter's type is from.
        return attrs.evolve(seen, index=_index_with_types_of(seen.nodes, program)) if libraries else seen


def _observation(workspace: Workspace, compiled: Compiled, execution: Execution) -> Observation:
    # The agent gives its cause on stderr, since often the cause is that it cannot write its report.
    if execution.outcome is not Outcome.OK and (complaint := _AGENT_FAILED.search(execution.stderr)):
        failure = Failure(Outcome.TRACER_ERROR, f"the agent could not go on ({complaint[1]}).")
        return Observation(execution=execution, failure=failure)
    seen = read_report(workspace, (None, *compiled.nodes)).observation(execution)
    callers = {caller for caller, _ in seen.edges}
    nodes = tuple(name for name in seen.nodes if name in callers or not name.endswith(":<clinit>()"))
    return attrs.evolve(seen, nodes=nodes, node_files=compiled.node_files)


def _index_with_types_of(nodes: tuple[str, ...], program: Program) -> ProgramIndex:
    from traceeval_java.analysis.indexer import index_program

    return index_program(program, {name for node in nodes for name in _PARAMETER.findall(node)})


def _made(folder: Path) -> Path:
    folder.mkdir()
    return folder
