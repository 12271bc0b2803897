"""What building costs, where the time goes, and how it grows with jobs and with the library.

Usage: python benchmarks/building.py [stages] [jobs] [size]
"""

import contextlib
import io
import json
import os
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

from synthetic import Cost, measure

import traceeval
from traceeval.backend import Program, RunOptions
from traceeval.backend.registry import installed
from traceeval.backend.sources import open_source
from traceeval.building.gate import gate
from traceeval.sandbox import Limits, Sandbox, pool

SOURCES = {
    "python": "pypi:toolz==1.0.0",
    "javascript": "npm:minimist@1.2.8",
    "java": "maven:commons-cli:commons-cli:1.9.0",
}
EMPTY = {"python": b"", "javascript": b"", "java": b"class Main { public static void main(String[] a) {} }"}
LIMIT = 40
SHARED_OUT = {
    "one source": ["pypi:boltons==25.0.0"],
    "five sources": [
        *("pypi:semver==3.0.4", "pypi:funcy==2.0"),
        *("npm:minimist@1.2.8", "npm:flat@5.0.2", "npm:json-schema-traverse@1.0.0"),
    ],
}


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: Counter[str] = Counter()
        self.calls: Counter[str] = Counter()

    def timing(self, function: Callable[..., Any], stage: Callable[..., str]) -> Callable[..., Any]:
        def timed(*arguments: Any) -> Any:
            started = time.perf_counter()
            try:
                return function(*arguments)
            finally:
                self.seconds[stage(*arguments)] += time.perf_counter() - started
                self.calls[stage(*arguments)] += 1

        return timed


def bare_start(language: str) -> float:
    """Seconds that the runtime takes over an empty program, untraced."""
    tracer, times = installed().tracer(language), []
    with pool.borrow(Limits(), confine=True) as sandbox:
        for _ in range(9):
            watch = Stopwatch()
            with mock.patch.object(Sandbox, "run", watch.timing(Sandbox.run, lambda *_: "run")):
                tracer.run(Program({tracer.default_entry: EMPTY[language]}), RunOptions(engine=None), sandbox)
            times.append(watch.seconds["run"])
    return statistics.median(times)


@contextlib.contextmanager
def on_one_core() -> Iterator[None]:
    """Also for every process started meanwhile, so that a compiler's threads count in full."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def stages(scratch: Path) -> Iterator[str]:
    with on_one_core():
        yield from _stages(scratch)


def _stages(scratch: Path) -> Iterator[str]:
    """Downloading is left out."""
    for language, spec in SOURCES.items():
        runs, steps = Stopwatch(), Stopwatch()
        by_engine = runs.timing(gate.witness_in_full, lambda *given: given[2].engine or "untraced")
        with (
            open_source(spec) as source,
            mock.patch.object(gate, "witness_in_full", by_engine),
            mock.patch.object(gate, "scout", steps.timing(gate.scout, lambda _: "gate")),
            mock.patch.object(gate, "screen", steps.timing(gate.screen, lambda _: "gate")),
            mock.patch.object(gate, "confirm", steps.timing(gate.confirm, lambda _: "gate")),
            contextlib.redirect_stderr(io.StringIO()),
        ):
            started = time.perf_counter()
            accepted = len(traceeval.build(source.root, scratch / language, limit=LIMIT, jobs=1))
            total = time.perf_counter() - started
        parts = {
            "generating, cutting, items and storing": total - steps.seconds["gate"],
            "index and baseline": steps.seconds["gate"] - runs.seconds.total(),
            **runs.seconds,
        }
        shares = ", ".join(f"{stage} {seconds / total:.0%}" for stage, seconds in parts.items())
        start = bare_start(language)
        yield (
            f"{language}: {60 * accepted / total:.0f} accepted a core-minute ({accepted} in {total:.1f} s); "
            f"{shares}; "
            f"{runs.calls.total()} runs, whose bare starts of {1000 * start:.0f} ms would be "
            f"{runs.calls.total() * start / total:.0%}"
        )


def build(sources: list[Path], corpus: Path, jobs: int) -> Cost:
    return measure("-m", "traceeval", "build", *sources, "-o", corpus, "--jobs", jobs, "--json")


def jobs(scratch: Path) -> Iterator[str]:
    for name, specs in SHARED_OUT.items():
        with contextlib.ExitStack() as stack:
            roots = [stack.enter_context(open_source(spec)).root for spec in specs]
            one, two = (build(roots, scratch / f"{name} {count}", count) for count in (1, 2))
            again = build(roots, scratch / f"{name} 2", 2)
        yield (
            f"{name}: two jobs are {one.seconds / two.seconds:.2f} times one "
            f"({two.seconds:.1f} s against {one.seconds:.1f} s); unchanged, {again.seconds:.1f} s"
        )


def size(scratch: Path) -> Iterator[str]:
    costs = []
    for modules in (4, 40):
        library = scratch / f"library{modules}"
        (library / "tests").mkdir(parents=True)
        for module in (f"part{number}" for number in range(modules)):
            pairs = (
                f"def inner{n}(x):\n    return x + {n}\n\ndef outer{n}(x):\n    return inner{n}(x)\n\n"
                for n in range(10)
            )
            tests = (f"def test_{n}():\n    assert {module}.outer{n}(0) == {n}\n\n" for n in range(10))
            (library / f"{module}.py").write_text("".join(pairs))
            (library / "tests" / f"test_{module}.py").write_text(f"import {module}\n\n" + "".join(tests))
        costs.append(build([library], scratch / f"corpus{modules}", 1))
    small, large = costs
    counts = [json.loads(cost.stdout)["accepted"] for cost in costs]
    yield f"ten times the library: {large.seconds / small.seconds:.1f} times the time, for {counts} programs"


if __name__ == "__main__":
    parts = {part.__name__: part for part in (stages, jobs, size)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            for line in parts[name](Path(folder)):
                print(line, flush=True)
