"""Synthetic corpora, and measuring a whole process. Shared by the benchmarks."""

import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from traceeval import CallGraph
from traceeval.backend import CallSite, Node, ProgramIndex, PromptRules, Span
from traceeval.corpus.record import (
    Harness,
    InstanceOrigin,
    InstanceRecord,
    Licence,
    Witness,
    content_hash,
    instance_json,
)

PER_SOURCE = 100
NAMES = [f"step{number}" for number in range(20)]
NODES = ["main", *(f"lib.{name}" for name in NAMES)]
GOLD = CallGraph(itertools.pairwise(NODES), ["lib"])
REPLY = json.dumps(GOLD.to_dict())


def _library(source: int) -> bytes:
    """Unlike any other source's, so that `split` finds no near-duplicates between them."""
    chance = random.Random(source)

    def step() -> str:
        operator = chance.choice("+-*^")
        return f"    value = (value {operator} {chance.randrange(999)}) % {chance.randrange(2, 999)}\n"

    callees = [*NAMES[1:], "int"]
    return "".join(
        f"def {name}(value):\n{step()}{step()}    return {callee}(value)\n\n"
        for name, callee in zip(NAMES, callees, strict=True)
    ).encode()


def make_corpus(folder: Path, size: int) -> None:
    """Programs of about 100 lines and 20 edges, in sources of 100."""
    index = ProgramIndex(
        tuple(Node(f"lib.{name}", "function", "lib.py", (Span(1, 4),), name) for name in NAMES),
        tuple(CallSite(caller, name, 4) for caller, name in zip(NODES, NAMES, strict=False)),
    )
    rules = PromptRules(language="python", title="Python", rules="A function is named by its path.\n" * 30)
    for number in range(size):
        if number % PER_SOURCE == 0:
            source, library = f"lib{number // PER_SOURCE}", _library(number // PER_SOURCE)
        files = {"lib.py": library, "main.py": f"import lib\nlib.step0({number})\n".encode()}
        record = InstanceRecord(
            language="python",
            content_hash=content_hash(files, GOLD),
            origin=InstanceOrigin(kind="folder", name=source, repository=source, file="t.py", test="t"),
            licence=Licence("MIT"),
            harness=Harness("synthetic"),
            files={"lib.py": "library", "main.py": "driver"},
            witnesses=(Witness(engine=None, seed=None, runtime="none", confinement="none"),),
            nodes=tuple(sorted(GOLD.nodes)),
            library_nodes=tuple(NODES[1:]),
        )
        home = folder / "python" / f"{source}_{number:06}"
        home.mkdir(parents=True)
        for name, content in files.items():
            (home / name).write_bytes(content)
        (home / "callgraph.json").write_text(REPLY)
        (home / "instance.json").write_bytes(instance_json(record, index, rules, GOLD))


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    """Of the process, and of all that it started and waited for."""
    peak_mib: float
    stdout: str


def measure(*arguments: object) -> Cost:
    """Runs Python with these arguments."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENAI_")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package is not compiled at each start.
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        started = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, *map(str, arguments)], env=environment, stdout=stdout, stderr=stderr
        )
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        stdout.seek(0)
        stderr.seek(0)
        if child.returncode:
            sys.exit(stdout.read() + stderr.read())
        peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Cost(seconds, usage.ru_utime + usage.ru_stime, peak, stdout.read())
