"""Keeps a suite's results as they come, so that an interrupted run can go on."""

import contextlib
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from traceeval.backend import Node, Skipped, SuiteReport, SuiteTest, WitnessedTest
from traceeval.common.textfiles.json_text import json_bytes
from traceeval.graph import Edge

_CERTAIN = ("passed", "skipped")
"""Only these are kept. Any other verdict may be the machine's fault, so a later run tries again."""


class SuiteLog:
    """The results of one pass over a suite. Its file holds events as a probe reports them."""

    def __init__(self, path: Path, nodes: Sequence[Node]) -> None:
        self.tests: dict[SuiteTest, WitnessedTest] = {}
        self._path = path
        self._numbers = {node.name: number for number, node in enumerate(nodes)}
        earlier = SuiteReport(nodes, lambda _: None)
        self.loading_edges = earlier.loading_edges
        self.problems: list[Skipped] = []
        self.is_complete = False
        for line in path.read_bytes().split(b"\n") if path.exists() else ():
            # A line may be blank, or cut short by a kill or a full disk.
            with contextlib.suppress(ValueError, LookupError, TypeError):
                event = json.loads(line)
                if witnessed := earlier.take(event):
                    self.tests[witnessed.test] = witnessed
                self.is_complete = event["event"] == "done"

    def add(self, witnessed: WitnessedTest) -> None:
        self.tests[witnessed.test] = witnessed
        if witnessed.verdict in _CERTAIN:
            self._append({"event": "end", **as_event(witnessed, self._numbers)})

    def include(self, report: SuiteReport) -> None:
        """Adds what a run reported besides its tests."""
        if edges := report.loading_edges - self.loading_edges:
            self.loading_edges |= edges
            self._append({"event": "loaded", "edges": numbered(edges, self._numbers)})
        for problem in report.problems:
            if not any(
                (problem.file, problem.reason) == (known.file, known.reason) for known in self.problems
            ):
                self.problems.append(problem)

    def complete(self) -> None:
        self.is_complete = True
        if not self.problems and all(one.verdict in _CERTAIN for one in self.tests.values()):
            self._append({"event": "done"})

    def _append(self, event: dict[str, Any]) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab") as stream:
            # The newline in front keeps this event apart from one that was cut short.
            stream.write(b"\n" + json_bytes(event, indent=None))


def as_event(witnessed: WitnessedTest, numbers: Mapping[str, int]) -> dict[str, Any]:
    """A test's result as a probe reports it."""
    return {
        "test": witnessed.test.id,
        "file": witnessed.test.file,
        "verdict": witnessed.verdict,
        "edges": numbered(witnessed.edges or (), numbers),
        "entered": [numbers[name] for name in witnessed.entered],
        "influences": list(witnessed.influences),
        "detail": witnessed.detail,
    }


def is_left_to_chance(witnessed: WitnessedTest) -> bool:
    """Whether it drew random data. Its calls may differ next time, so a build must choose nothing by them."""
    return "random data" in witnessed.influences


def numbered(edges: Iterable[Edge], numbers: Mapping[str, int]) -> list[tuple[int, int]]:
    """Turns edges into sorted pairs of node numbers, which is how files store them."""
    return sorted((numbers[caller], numbers[callee]) for caller, callee in edges)
