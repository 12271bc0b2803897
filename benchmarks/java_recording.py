"""What the probe costs a Java suite, against the plain classes and against JaCoCo.

Usage: python benchmarks/java_recording.py SOURCE [--rounds N] [--tests REGEX]

SOURCE is a `maven:` release or a folder, which is built once. All three sides then run its first module's
tests through one runner, in the sandbox, and take turns. A JVM's processor time is given beside its time on
the clock, since other work on the machine changes it less.
"""

import argparse
import os
import statistics
import time

import attrs

from traceeval.backend import Sandbox, SuiteReport, SuiteRequest, WitnessedTest
from traceeval.backend.sources import open_source
from traceeval.recording.running import SUITE_LIMITS, suites_of
from traceeval.tracing.settings import RunSettings
from traceeval_java.fetching.fetch import released_file
from traceeval_java.recording.suite import JavaSuite

JACOCO = "org.jacoco:org.jacoco.agent:0.8.14"
PLAIN = "plain"
"""No classes are instrumented for an engine of this name, so the build's own are run."""
LIMITS = attrs.evolve(SUITE_LIMITS, timeout=600)


def run(suite: JavaSuite, engine: str, pattern: str | None) -> tuple[float, float, set[str]]:
    """Seconds on the clock and of the processor, and the tests that passed."""
    seen: list[WitnessedTest] = []
    start, before = time.perf_counter(), sum(os.times()[:4])
    sandbox = Sandbox(LIMITS)
    suite.run(SuiteRequest(engine=engine, pattern=pattern), sandbox, SuiteReport(suite.nodes, seen.append))
    sandbox.close()
    # A test that passes with no probe in its classes counts as untraced.
    passed = {each.test.id for each in seen if each.verdict in ("passed", "untraced")}
    return time.perf_counter() - start, sum(os.times()[:4]) - before, passed


def compare(suite: JavaSuite, rounds: int, pattern: str | None) -> None:
    agent, launch = released_file(JACOCO, "-runtime.jar"), suite.launch
    own = tuple(option for option in launch.module.jvm_arguments if "jacoco" not in option)
    bare = attrs.evolve(launch, module=attrs.evolve(launch.module, jvm_arguments=own))
    covered = attrs.evolve(
        bare,
        module=attrs.evolve(bare.module, jvm_arguments=(*own, f"-javaagent:{agent}")),
        agent_folders=(*bare.agent_folders, agent.parent),
    )
    sides = {"plain": (bare, PLAIN), "probe": (bare, "probe"), "JaCoCo": (covered, PLAIN)}
    results: dict[str, list[tuple[float, float, set[str]]]] = {name: [] for name in sides}
    for _ in range(rounds):
        for name, (suite.launch, engine) in sides.items():
            results[name].append(run(suite, engine, pattern))
    plain = results["plain"]
    print(
        f"plain: {len(plain[0][2]):,} passed, {statistics.median(one[1] for one in plain):.1f} s of processor"
    )
    for name in ("probe", "JaCoCo"):
        pairs = list(zip(results[name], plain, strict=True))
        clock, processor = (statistics.median(a[i] / b[i] for a, b in pairs) for i in (0, 1))
        changed = len(results[name][0][2] ^ plain[0][2])
        print(f"{name}: {clock:.2f} times plain, {processor:.2f} in processor time; {changed} results differ")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--tests")
    arguments = parser.parse_args()
    settings = RunSettings.of(None, LIMITS, True, None)
    with open_source(arguments.source) as source, suites_of(source, "java", settings) as suites:
        first = next(each for each in suites if isinstance(each, JavaSuite))
        print(f"{source.origin.name}: {os.cpu_count()} cores, {first.facts.runtime}, {first.facts.runner}")
        compare(first, arguments.rounds, arguments.tests)
