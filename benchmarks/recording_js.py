"""What recording a JavaScript suite costs, against the plain runner and the runner's own coverage.

Usage: python benchmarks/recording_js.py SOURCE [--rounds N]

SOURCE is a folder or an `npm:` release. All three sides are confined, use one environment, start from a
fresh copy of the source and run one test file at a time. Coverage is the `--coverage` of jest or vitest (the
project must have a provider), node's `--experimental-test-coverage`, and for the others V8's raw output.
"""

import argparse
import os
import re
import resource
import shlex
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import traceeval
from traceeval.backend import INSTALL_LIMITS, Sandbox
from traceeval.backend.sources import open_source
from traceeval.sandbox import pool
from traceeval_js.recording import runners
from traceeval_js.recording.copies import Copies
from traceeval_js.recording.environment import set_up
from traceeval_js.recording.installing import Tools
from traceeval_js.recording.projects import Project, Repository
from traceeval_js.toolchain.node import find_node

ONE_AT_A_TIME = {
    "jest": "--runInBand --forceExit",
    "vitest": "--run --no-file-parallelism --reporter=dot",
    "node:test": "--test --test-concurrency=1",
}
TOTALS = re.compile(r"^\s*(Tests:? +\d.*|# (?:pass|fail) .*|\d+ (?:passing|failing))", re.M)
COVERAGE = {"jest": "--coverage", "vitest": "--coverage", "node:test": "--experimental-test-coverage"}


def run_plain(copies: Copies, project: Project, with_coverage: bool) -> None:
    invocation, sandbox = project.invocation, Sandbox(INSTALL_LIMITS)
    runner = invocation.runner
    with copies.fresh(project.folder, sandbox, is_probed=False) as workspace:
        line, env = f"{runners.own_line(invocation)} {ONE_AT_A_TIME.get(runner, '')} ", {}
        if with_coverage and runner in COVERAGE:
            line += COVERAGE[runner]
        elif with_coverage:
            env["NODE_V8_COVERAGE"] = str(workspace.tmp)
        elif runner == "jest":
            line += "--coverage=false"
        if runner not in ("jest", "vitest", "mocha"):
            line += " " + shlex.join(runners.script_files(invocation, workspace.program / project.folder, 20))
        line = " ".join([*invocation.variables, line])
        ended = sandbox.run(copies.command(line, workspace, project.folder, env), workspace)
    sandbox.close()
    totals = TOTALS.findall(re.sub(r"\x1b\[[\d;]*m", "", ended.stdout + ended.stderr))
    assert totals, ended.stdout + ended.stderr
    print(f"  {'coverage' if with_coverage else 'plain'} says: {'; '.join(totals)}", flush=True)


def seconds(work: Callable[[], object]) -> tuple[float, float]:
    """By the clock, and of the processor, which a busy machine disturbs less."""

    def now() -> tuple[float, float]:
        # A process's time counts once it has ended.
        pool.close_idle()
        used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return time.perf_counter(), sum(one.ru_utime + one.ru_stime for one in used)

    before = now()
    work()
    after = now()
    return after[0] - before[0], after[1] - before[1]


def compare(spec: str, rounds: int) -> None:
    with open_source(spec) as source, tempfile.TemporaryDirectory() as scratch:
        repository, sandbox = Repository(source), Sandbox()
        (project,) = repository.projects(None)
        tools = Tools.make(find_node(), Path(scratch, "bin"))
        environment = set_up(repository, project.root, (), tools, sandbox)
        sandbox.close()
        copies = Copies(repository, project.root, environment, tools, Path(scratch, "code"))
        sides = {
            "plain": lambda: run_plain(copies, project, False),
            "record": lambda: print(
                "  record says:", traceeval.record(source.root, languages="javascript").summary()["verdicts"]
            ),
            "coverage": lambda: run_plain(copies, project, True),
        }
        times = [{name: seconds(work) for name, work in sides.items()} for _ in range(rounds)]
    for kind, clock in enumerate(("By the clock", "Processor time")):
        plain = statistics.median(one["plain"][kind] for one in times)
        ratios = (
            f"{name} {statistics.median(one[name][kind] / one['plain'][kind] for one in times):.2f} times"
            for name in ("record", "coverage")
        )
        print(f"{clock}: plain {plain:.1f} s, {', '.join(ratios)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    print(f"{os.cpu_count()} cores, {find_node()}")
    compare(arguments.source, arguments.rounds)
