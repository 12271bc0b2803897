"""Runs a Java program in a fresh JVM, under the agent or without it."""

import os
import re
import struct
from pathlib import Path

import attrs

from traceeval.backend import (
    Command,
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
)
from traceeval_java.agent_jar import agent_jar
from traceeval_java.classpath import class_path
from traceeval_java.compiler import QUIET_JVM, Compiled, compile_program
from traceeval_java.entry import find_entry
from traceeval_java.jdk import Jdk, find_jdk
from traceeval_java.syntax import SUFFIXES

# Only under G1 does JDK 17 start from its archived heap. The counts keep a large machine's threads few.
_PROGRAM_JVM = ("-XX:+UseG1GC", "-XX:ParallelGCThreads=2", "-XX:CICompilerCount=2")
# Most programs end before compiling their code would pay. Those that do not are compiled moments later.
_LATER_JIT = "-XX:CompileThresholdScaling=10"
_JVM_OWN_MIB = 160
_HEAP_SHARE = 0.85
_LEAST_HEAP_MIB = 16
_FIRST_HEAP_MIB = 64

# As in Report.java.
_PAIR = struct.Struct(">ii")
_OPENED, _STARTED_PROCESS, _FAILED = (0, 1), (0, 2), (0, 3)
_AGENT_FAILED = re.compile(r"^traceeval agent failed: (.*)", re.M)

_PARAMETER = re.compile(r"[(,]([^,)\[]+)")

_UNCAUGHT = r'(?:Exception in thread "main" |^Caused by: )'
_OUT_OF_MEMORY = re.compile(
    rf"{_UNCAUGHT}java\.lang\.OutOfMemoryError: (?:Java heap|GC overhead|Metaspace|Requested array|"
    r"Required (?:array )?length|[Uu]nable to (?:create|allocate)|Cannot reserve).*(?:\n\tat .*){0,6}"
    r'|OutOfMemoryError thrown from the UncaughtExceptionHandler in thread "main"',
    re.M,
)
_JVM_OUT_OF_MEMORY = re.compile(
    r"^# There is insufficient memory for the Java Runtime|^Error occurred during initialization of VM\n"
    r".*(?:OutOfMemoryError|Could not (?:reserve|allocate)|[Uu]nable to (?:create|allocate)|Failed to)",
    re.M,
)
_FILE_TOO_LARGE = re.compile(rf"{_UNCAUGHT}java\.io\.IOException: File too large", re.M)


class JavaTracer:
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
        compiled = compile_program(program, jdk, libraries, sandbox)
        if isinstance(compiled, Failure):
            return Observation(execution=None, failure=compiled)
        if failure := compiled.failure(options.engine):
            return Observation(execution=None, failure=failure)
        with sandbox.workspace(program) as workspace:
            Program(compiled.classes(options.engine)).write_to(_made(workspace.root / "classes"))
            (workspace.root / "frames").write_bytes(compiled.frames)
            main_class = find_entry(program).binary_name
            command = _command(jdk, libraries, main_class, options, workspace, sandbox.limits.memory_mib)
            execution = sandbox.run(command, workspace)
            report = workspace.read("report")
        if failure := _limit_passed(execution, sandbox):
            return Observation(execution=execution, failure=failure)
        if options.engine is None:
            return Observation(execution=execution)
        seen = _read_report(report or b"", compiled, execution)
        # Only the compiler knows which of the user's jars a parameter's type is from.
        return attrs.evolve(seen, index=_index_with_types_of(seen.nodes, program)) if libraries else seen


def _index_with_types_of(nodes: tuple[str, ...], program: Program) -> ProgramIndex:
    from traceeval_java.indexer import index_program

    return index_program(program, {name for node in nodes for name in _PARAMETER.findall(node)})


def _made(folder: Path) -> Path:
    folder.mkdir()
    return folder


def _command(
    jdk: Jdk,
    libraries: tuple[Path, ...],
    main_class: str,
    options: RunOptions,
    workspace: Workspace,
    memory_mib: int,
) -> Command:
    # Relative paths are the same in every run, and have none of the characters that the JVM splits at.
    jar = agent_jar()
    (workspace.root / "agent.jar").symlink_to(jar)
    heap = max(_LEAST_HEAP_MIB, int((memory_mib - _JVM_OWN_MIB) * _HEAP_SHARE))
    argv = [jdk.java, *QUIET_JVM, *_PROGRAM_JVM, _LATER_JIT]
    argv += [f"-Xmx{heap}m", f"-Xms{min(heap, _FIRST_HEAP_MIB)}m"]
    argv += [f"-Djava.io.tmpdir={workspace.tmp}", f"-Duser.home={workspace.tmp}"]
    if options.engine is not None:
        # This is -javaagent, less the --add-modules that makes the JVM discard its archived module graph.
        # -Xbootclasspath/a does that too, so the jar's manifest puts it on the boot class path.
        argv.append(f"-agentlib:instrument=../agent.jar={options.seed or 0},{options.engine},..")
    # The program's folder for its resources; the jar again for any JVM that the program starts.
    argv += ["-cp", os.pathsep.join(("../classes", ".", *map(str, libraries), "../agent.jar")), main_class]
    return Command(tuple(argv), readable=(*jdk.readable, jar, *libraries))


def _limit_passed(execution: Execution, sandbox: Sandbox) -> Failure | None:
    """The JVM turns the sandbox's limits into errors of its own."""
    if execution.outcome is Outcome.OK:
        return None
    limits = sandbox.limits
    error = _OUT_OF_MEMORY.search(execution.stderr)
    if error or _JVM_OUT_OF_MEMORY.search(execution.stdout):
        said = f"\n{error[0]}" if error else ""
        return Failure(
            Outcome.OUT_OF_MEMORY,
            f"it needed more than {limits.memory_mib} MiB; --max-memory allows more.{said}",
        )
    if _FILE_TOO_LARGE.search(execution.stderr):
        return Failure(
            Outcome.TOO_MUCH_OUTPUT, f"a file passed {limits.file_mib} MiB; --max-file allows more."
        )
    return None


def _read_report(report: bytes, compiled: Compiled, execution: Execution) -> Observation:
    names = dict(enumerate(compiled.nodes, 1))
    pairs = [] if len(report) % _PAIR.size else list(_PAIR.iter_unpack(report))
    calls = [pair for pair in pairs if pair not in (_OPENED, _STARTED_PROCESS)]
    complaint = _AGENT_FAILED.search(execution.stderr) if execution.outcome is not Outcome.OK else None
    if complaint or _FAILED in pairs:
        cause = f" ({complaint[1]})" if complaint else ""
        return _broken(execution, f"the agent could not go on{cause}.")
    if pairs[:1] != [_OPENED] or not all(caller in names and callee in names for caller, callee in calls):
        said = (execution.stderr or execution.stdout).strip()[:500] if execution.exit_code else ""
        return _broken(execution, f"the agent's report is missing or was overwritten. {said}".strip())
    edges = tuple((names[caller], names[callee]) for caller, callee in calls)
    callers = {caller for caller, _ in edges}
    return Observation(
        execution=execution,
        nodes=tuple(name for name in names.values() if name in callers or not name.endswith(":<clinit>()")),
        edges=edges,
        started_process=_STARTED_PROCESS in pairs,
        node_files=compiled.node_files,
    )


def _broken(execution: Execution, evidence: str) -> Observation:
    return Observation(execution=execution, failure=Failure(Outcome.TRACER_ERROR, evidence))
