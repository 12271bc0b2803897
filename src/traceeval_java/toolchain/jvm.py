"""Builds the command that starts a JVM, and recognizes when a JVM has run into a limit."""

import os
import re
from pathlib import Path

from traceeval.backend import Command, Execution, Failure, Limits, Outcome, RunOptions, Sandbox, Workspace
from traceeval.backend.conditions import Conditions
from traceeval_java.toolchain.agent_jar import agent_jar
from traceeval_java.toolchain.jdk import Jdk

EVERY_JVM = (
    "-XX:+IgnoreUnrecognizedVMOptions",
    "-XX:-UsePerfData",
    "-XX:-UseContainerSupport",
    "-Xlog:disable",
    "-Dfile.encoding=UTF-8",
    # Moving the JDK's archived classes to a random address would copy all their pages at each start.
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:ArchiveRelocationMode=0",
)
# Only under G1 does JDK 17 start from its archived heap. The counts keep a large machine's threads few.
_PROGRAM_JVM = ("-XX:+UseG1GC", "-XX:ParallelGCThreads=2", "-XX:CICompilerCount=2")
# Most programs end before compiling their code would pay. Those that do not are compiled moments later.
_LATER_JIT = "-XX:CompileThresholdScaling=10"
_JVM_OWN_MIB = 160
_HEAP_SHARE = 0.85
_LEAST_HEAP_MIB = 16
_FIRST_HEAP_MIB = 64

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


def program_command(
    jdk: Jdk,
    libraries: tuple[Path, ...],
    main_class: str,
    options: RunOptions,
    workspace: Workspace,
    limits: Limits,
) -> Command:
    """Builds the command that runs a compiled program, with the agent if the options name an engine."""
    # Relative paths are the same in every run, and have none of the characters that the JVM splits at.
    jar = agent_jar()
    (workspace.root / "agent.jar").symlink_to(jar)
    heap = max(_LEAST_HEAP_MIB, int((limits.memory_mib - _JVM_OWN_MIB) * _HEAP_SHARE))
    argv = [jdk.java, *EVERY_JVM, *_PROGRAM_JVM, _LATER_JIT]
    argv += [f"-Xmx{heap}m", f"-Xms{min(heap, _FIRST_HEAP_MIB)}m"]
    argv += [f"-Djava.io.tmpdir={workspace.tmp}", f"-Duser.home={workspace.tmp}"]
    if options.engine is not None:
        if conditions := Conditions.of(options.seed):
            language, country = conditions.locale.split("_")
            argv += [f"-Duser.language={language}", f"-Duser.country={country}"]
            argv += [f"-Duser.timezone={conditions.time_zone}", f"-Dtraceeval.clock={conditions.clock}"]
            argv.append(f"-Dtraceeval.oversleep={round(conditions.oversleep * 1000)}")
        if options.counts_calls:
            argv.append("-Dtraceeval.counts=true")
        if options.logs_calls:
            argv += logging_options("../calls", limits)
        # This is -javaagent, less the --add-modules that makes the JVM discard its archived module graph.
        # -Xbootclasspath/a does that too, so the jar's manifest puts it on the boot class path.
        argv.append(f"-agentlib:instrument=../agent.jar={options.seed or 0},{options.engine},..")
    own = ("../classes", "../library.jar") if options.is_scouting else ("../classes",)
    # The program's folder for its resources; the jar again for any JVM that the program starts.
    argv += ["-cp", os.pathsep.join((*own, ".", *map(str, libraries), "../agent.jar")), main_class]
    return Command(tuple(argv), readable=(*jdk.readable, jar, *libraries))


def logging_options(prefix: str, limits: Limits) -> list[str]:
    """What makes the agent log every call, in files whose paths start with `prefix`."""
    return [f"-Dtraceeval.calls={prefix}", f"-Dtraceeval.mostCalls={limits.calls}"]


def limit_passed(execution: Execution, sandbox: Sandbox) -> Failure | None:
    """Returns the limit that a failed run met, if any. The JVM reports those as errors of its own."""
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
