"""What tracing and confinement cost, as ratios against the plain runtime in the same run.

Usage: python benchmarks/tracing.py [--language L]... [--rounds N] [--only PART]...
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path

import traceeval
from traceeval.backend import Program
from traceeval.backend.registry import installed
from traceeval.source.folder import read_program
from traceeval_js.parsing.dialects import needs_transpiling
from traceeval_js.parsing.outline import outline

HERE = Path(__file__).resolve().parent
CONFORMANCE = HERE.parent / "tests" / "conformance"
LANGUAGES = ("python", "javascript", "java")
PARTS = ("workload", "small", "memory", "log")
LOGGED_CALLS = 500_000
JAVA_PROGRAMS = 8
"""A plain `javac` takes about a second, so only this many small programs are launched."""

# As lean as the traced program's, so that no setting of the user's slows just the plain side.
PLAIN_ENV = {"PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8", "PYTHONDONTWRITEBYTECODE": "1"}


def call(*command: str | Path | None, cwd: Path) -> None:
    subprocess.run(list(map(str, command)), cwd=cwd, env=PLAIN_ENV, check=True, capture_output=True)


def compile_plain(program: Path, classes: Path) -> None:
    call(shutil.which("javac"), "-encoding", "UTF-8", "-d", classes, *program.rglob("*.java"), cwd=program)


def run_plain(language: str, program: Path, classes: Path) -> None:
    if language == "python":
        call(sys.executable, "main.py", cwd=program)
    elif language == "javascript":
        call(shutil.which("node"), next(program.glob("main.*js")), cwd=program)
    else:
        call(shutil.which("java"), "-cp", classes, "Main", cwd=program)


def median_seconds(rounds: int, *sides: Callable[[], object]) -> list[float]:
    """The sides take turns, so that a change in load hits them alike. The first round only warms up."""
    times: list[list[float]] = [[] for _ in sides]
    for _ in range(rounds + 1):
        for side, measured in zip(sides, times, strict=True):
            started = time.perf_counter()
            side()
            measured.append(time.perf_counter() - started)
    return [statistics.median(measured[1:]) for measured in times]


def workload(language: str, rounds: int, classes: Path) -> str:
    program = HERE / "workloads" / language
    if language == "java":
        compile_plain(program, classes)
    plain, traced = median_seconds(
        rounds, lambda: run_plain(language, program, classes), lambda: traceeval.trace(program)
    )
    return f"workload: {traced / plain:.2f} times as long traced ({traced:.2f} s against {plain:.2f} s)"


def never_compiled(folder: Path) -> Program:
    """A warm compiler keeps its output, and the plain side compiles every time."""
    files = read_program(folder).files
    return Program({**files, "Main.java": files["Main.java"] + f"\n// {uuid.uuid4()}\n".encode()})


def runs_in_plain_node(folder: Path) -> bool:
    """TypeScript and JSX do not, so there is no launch to compare them with."""
    return not any(map(needs_transpiling, outline(read_program(folder)).modules))


def small_programs(language: str, rounds: int, classes: Path) -> list[str]:
    programs = sorted((CONFORMANCE / language).iterdir())
    if language == "java":
        programs = [program for program in programs if (program / "Main.java").exists()][:JAVA_PROGRAMS]
    elif language == "javascript":
        programs = [program for program in programs if runs_in_plain_node(program)]

    def launch_each() -> None:
        for program in programs:
            if language == "java":
                compile_plain(program, classes)
            run_plain(language, program, classes)

    def trace_each(*, confine: bool) -> None:
        given = map(never_compiled, programs) if language == "java" else programs
        if not all(trace.ok for trace in traceeval.trace_many(given, jobs=1, confine=confine)):
            raise SystemExit("A program could not be traced, so there is nothing to measure.")

    sides = launch_each, lambda: trace_each(confine=True), lambda: trace_each(confine=False)
    plain, confined, unconfined = (1000 * total / len(programs) for total in median_seconds(rounds, *sides))
    return [
        f"{len(programs)} small programs: {plain / confined:.2f} times the plain rate "
        f"({confined:.1f} ms each against {plain:.1f} ms)",
        f"confinement: adds {confined - unconfined:.1f} ms, or {confined / unconfined - 1:.0%}",
    ]


def python_memory() -> str:
    def peak(calls: int) -> int:
        source = (
            f"def f(): pass\nfor _ in range({calls}): f()\n"
            "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
        )
        return int(traceeval.trace(source=source).stdout)

    return f"memory: {peak(10_000_000) / peak(10_000):.2f} times as much for 1,000 times the calls"


def calling(language: str, calls: int) -> str:
    """A program that does nothing but make this many calls, half of them from a function."""
    turns = calls // 2
    return {
        "python": f"def g(): pass\ndef f(): g()\nfor _ in range({turns}): f()",
        "javascript": f"function g() {{}} function f() {{ g(); }} for (let n = 0; n < {turns}; n++) f();",
        "java": "public class Main { static void g() {} static void f() { g(); }"
        f" public static void main(String[] args) {{ for (int n = 0; n < {turns}; n++) f(); }} }}",
    }[language]


def call_log(language: str, rounds: int) -> list[str]:
    """What logging calls costs. Memory is measured in a new process, for its peak."""
    first, second = installed().tracer(language).engines
    source = calling(language, LOGGED_CALLS)

    def tracing(engine: str, *, logs: bool) -> Callable[[], object]:
        return lambda: traceeval.trace(
            source=source, language=language, engine=engine, calls=logs, timeout=300
        )

    sides = tracing(first, logs=False), tracing(first, logs=True), tracing(second, logs=True)
    unlogged, probed, witnessed = median_seconds(rounds, *sides)
    script = (
        "import sys, traceeval\n"
        "log = traceeval.trace(source=sys.argv[1], language=sys.argv[2], calls=True, timeout=300).calls\n"
        "print(len(log), open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    command = (sys.executable, "-c", script, calling(language, 10_000_000), language)
    length, peak = map(int, subprocess.run(command, check=True, capture_output=True).stdout.split())
    return [
        f"call log: {LOGGED_CALLS:,} calls take {probed / unlogged:.1f} times as long as without it under "
        f"{first} ({probed:.2f} s against {unlogged:.2f} s), and {witnessed / unlogged:.1f} under {second}",
        f"call log: the process that holds {length:,} calls peaks at {peak / 1024:.0f} MiB",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--language", action="append", choices=LANGUAGES)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", action="append", choices=PARTS)
    arguments = parser.parse_args()
    parts, rounds = arguments.only or PARTS, arguments.rounds
    for language in arguments.language or LANGUAGES:
        with tempfile.TemporaryDirectory() as classes:
            lines = [workload(language, rounds, Path(classes))] if "workload" in parts else []
            lines += small_programs(language, rounds, Path(classes)) if "small" in parts else []
        if "memory" in parts and language == "python" and sys.platform == "linux":
            lines.append(python_memory())
        if "log" in parts and sys.platform == "linux":
            lines += call_log(language, rounds)
        print("\n".join(f"{language} {line}" for line in lines), flush=True)


if __name__ == "__main__":
    main()
