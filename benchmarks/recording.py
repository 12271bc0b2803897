"""What recording a Python suite costs, against plain pytest and coverage.py with a context for each test.

Usage: python benchmarks/recording.py [SOURCE] [--rounds N] [--growth]

SOURCE is a release or a folder that you trust: its plain runs are not confined. All three sides use one
environment and start from a fresh copy of the source. `--growth` measures made-up suites instead.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from uv import find_uv_bin

import traceeval
from traceeval.backend import Sandbox, Source, copy_source
from traceeval.backend.sources import open_source
from traceeval_python.recording.environments import Environment, find_projects, set_up

COVERAGE = "[run]\ndynamic_context = test_function\nsource = .\n"


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def run_pytest(source: Source, environment: Environment, coverage: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        copy_source(source, Path(scratch))
        Path(scratch, "contexts.ini").write_text(COVERAGE)
        path = [
            *(f"{scratch}/{root}" for root in environment.import_roots),
            *([coverage] if coverage else []),
        ]
        env = {"PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8", "PYTHONPATH": ":".join(map(str, path))}
        under = ["-m", "coverage", "run", "--rcfile=contexts.ini"] if coverage else []
        command = [environment.interpreter.executable, *under, "-m", "pytest", "-q", "--tb=line"]
        ended = subprocess.run(command, cwd=scratch, env=env, capture_output=True, text=True)
        assert " passed" in ended.stdout, ended.stdout + ended.stderr


def compare(spec: str, rounds: int) -> None:
    with open_source(spec) as source, tempfile.TemporaryDirectory() as scratch:
        sandbox = Sandbox()
        environment = set_up(source, find_projects(source)[0], sandbox)
        sandbox.close()
        python = environment.interpreter.executable
        install = [
            find_uv_bin(),
            "pip",
            "install",
            "-q",
            "--python",
            python,
            "--compile-bytecode",
            "--target",
        ]
        subprocess.run([*install, scratch, "coverage"], check=True)
        sides = {
            "plain": lambda: run_pytest(source, environment, None),
            "record": lambda: traceeval.record(source.root, languages="python"),
            "coverage.py": lambda: run_pytest(source, environment, Path(scratch)),
        }
        tests = len(sides["record"]().tests)
        times = [{name: seconds(work) for name, work in sides.items()} for _ in range(rounds)]
    print(f"{spec}: {tests:,} tests, plain {statistics.median(one['plain'] for one in times):.1f} s")
    for name in ("record", "coverage.py"):
        print(f"  {name}: {statistics.median(one[name] / one['plain'] for one in times):.2f} times plain")


def made_up(tests: int, calls: int) -> tuple[float, int]:
    """The seconds of recording such a suite, and the most MiB that its runner or traceeval held."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "lib.py").write_text("def leaf(): ...\ndef work(n):\n    for _ in range(n): leaf()\n")
        Path(scratch, "test_it.py").write_text(
            f"import lib, pytest, resource\n@pytest.mark.parametrize('n', range({tests}))\n"
            f"def test_it(n):\n    lib.work({calls})\n"
            "def test_memory():\n    raise Exception(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)\n"
        )
        start = time.perf_counter()
        recording = traceeval.record(scratch, languages="python")
        elapsed = time.perf_counter() - start
    runner = int(recording.tests["test_it.py::test_memory"].detail.split()[-1])
    return elapsed, max(runner, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss) // 1024


def growth() -> None:
    made_up(1, 1)
    (_, few), (_, many) = made_up(1, 10**4), made_up(1, 10**7)
    print(f"Peak memory: {few} MiB for 10,000 calls, {many} MiB for 10,000,000")
    (small, _), (large, _) = made_up(1000, 10), made_up(10_000, 10)
    print(f"10,000 tests take {large / small:.1f} times as long as 1,000")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", default="pypi:click==8.1.8")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--growth", action="store_true")
    arguments = parser.parse_args()
    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}")
    growth() if arguments.growth else compare(arguments.source, arguments.rounds)
