"""Reads what a test runner's probe reports, in one format for all languages. See docs/backends.md."""

import json
import os
import re
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import attrs

from traceeval.backend.call_files import read_call_log
from traceeval.backend.records import Skipped
from traceeval.backend.suites import DataRead, SuiteTest, Verdict, WitnessedTest
from traceeval.errors import TraceEvalError
from traceeval.graph import Edge
from traceeval.index import Node
from traceeval.sandbox import Command, Execution, Outcome, Sandbox, Workspace

if TYPE_CHECKING:
    from traceeval.call_log import CallLog

NOT_LOADED = "its file could not be loaded"

_PATIENCE_BETWEEN_TESTS = 10
"""Loading a large suite may take this many times as long as one test."""
_NO_TIMEOUT = 1e9
_DETAIL_CHARACTERS = 1000
_STACK = re.compile(r"^([ \t]+at .*)(?:\n[ \t]+at .*)+", re.MULTILINE)
"""As Node and Java print one. Only its first frame is kept, or it would crowd out the message above it."""


class SuiteReport:
    """Takes the results of one call of `Suite.run` as they come, so that an interruption loses none."""

    def __init__(self, nodes: Sequence[Node], on_test: Callable[[WitnessedTest], None]) -> None:
        self.loading_edges: set[Edge] = set()
        self.loading_reads: set[DataRead] = set()
        self.problems: list[Skipped] = []
        """Files that could not be loaded, and the like."""
        self.unloadable: set[SuiteTest] = set()
        """Files that hung or killed the runner while they were loaded, each with its path as its id."""
        self.expected: int | None = None
        """How many tests the runner is going to run, if it says."""
        self.cut_short: str | None = None
        """What happened, if a runner ended before it had said that it was done."""
        self.call_logs: dict[SuiteTest, CallLog] = {}
        """Of the tests whose log was asked for, is within the limit, and has exactly the test's edges."""
        self.add = on_test
        """Takes one test. `follow` calls it, and so may a backend that works a result out afterwards."""
        self._nodes = nodes
        self._running: dict[SuiteTest, float] = {}
        self._loading: str | None = None
        self._edges_by_numbers: dict[tuple[int, int], Edge] = {}
        self._last_event = 0.0
        self._log_files: dict[WitnessedTest, str] = {}
        self._is_done = False
        self._unread = b""

    def follow(self, command: Command, workspace: Workspace, sandbox: Sandbox, events: Path) -> Execution:
        """Runs a test runner whose probe appends events to a new file in the workspace.

        A test that takes longer than the sandbox's timeout, or that the runner does not survive, is added
        with that verdict.
        """
        timeout = sandbox.limits.timeout
        self._last_event, self._is_done, self._unread = time.monotonic(), False, b""
        # Opened before the runner starts, which could otherwise put a link in its place.
        with open(os.open(events, os.O_RDONLY | os.O_CREAT | os.O_EXCL, 0o600), "rb") as stream:

            def is_late() -> bool:
                self._read(stream)
                if self._running:
                    return time.monotonic() - min(self._running.values()) > timeout
                patience = 1 if self._is_done or self._loading else _PATIENCE_BETWEEN_TESTS
                return time.monotonic() - self._last_event > timeout * patience

            limits = attrs.evolve(sandbox.limits, timeout=_NO_TIMEOUT)
            execution = sandbox.run(command, workspace, limits=limits, watch=is_late)
            self._read(stream)
        self._read_call_logs(workspace, sandbox.limits.calls)
        if self._running or not self._is_done:
            self._blame(execution, workspace, timeout)
        return execution

    def _read_call_logs(self, workspace: Workspace, most: int) -> None:
        for witnessed, prefix in self._log_files.items():
            # Top-level code that calls no node is not in the test's graph, and so not in its log.
            ran = {*witnessed.entered, *(node for edge in witnessed.edges or () for node in edge)}
            names = [node.name if node.name in ran else None for node in self._nodes]
            log = read_call_log(workspace, names, most, prefix)
            if 0 < len(log) <= most and log.edges() == set(witnessed.edges or ()):
                self.call_logs[witnessed.test] = log
        self._log_files.clear()

    def _blame(self, execution: Execution, workspace: Workspace, timeout: float) -> None:
        output = _STACK.sub(r"\1", f"{execution.stdout}\n{execution.stderr}")
        said = workspace.scrub(output).strip()[-_DETAIL_CHARACTERS:]
        verdict: Verdict = "crashed"
        self.cut_short = f"The runner ended ({execution.outcome}, status {execution.exit_code}). {said}"
        if execution.outcome is Outcome.TIMEOUT:
            verdict, self.cut_short = "timeout", f"It was stopped after {timeout:g} s; --timeout allows more."
        elif execution.outcome is Outcome.OUT_OF_MEMORY:
            self.cut_short = "It ran out of memory; --max-memory allows more."
        # Of tests that ran side by side only the oldest is known to have hung. The others run again.
        for test in list(self._running)[: 1 if verdict == "timeout" else None]:
            self.add(WitnessedTest(test=test, verdict=verdict, detail=self.cut_short))
        if self._loading and not self._running:
            self.unloadable.add(SuiteTest(self._loading, self._loading))
            self.problems.append(Skipped(reason=NOT_LOADED, file=self._loading, detail=self.cut_short))
        self._running.clear()
        self._loading = None

    def _read(self, stream: BinaryIO) -> None:
        *lines, self._unread = (self._unread + stream.read()).split(b"\n")
        for line in filter(None, lines):
            self._last_event = time.monotonic()
            try:
                witnessed = self.take(json.loads(line))
            except (ValueError, LookupError, TypeError, RecursionError) as error:
                raise TraceEvalError(
                    f"The probe's report is damaged ({error!r}); a test may have written to it, so leave "
                    "that one out with --tests."
                ) from None
            if witnessed:
                self.add(witnessed)

    def take(self, event: dict[str, Any]) -> WitnessedTest | None:
        """Notes one event, and returns the test if it is a test's end."""
        match event["event"]:
            case "collected":
                self.expected = int(event["count"])
            case "loading":
                self._loading = event["file"]
            case "start":
                self._running[SuiteTest(event["test"], event["file"])] = self._last_event
            case "end":
                test = SuiteTest(event["test"], event["file"])
                self._running.pop(test, None)
                witnessed = self._witnessed(test, event)
                if event.get("calls") is not None:
                    self._log_files[witnessed] = f"calls{int(event['calls'])}"
                return witnessed
            case "loaded":
                self.loading_edges.update(self._edges(event.get("edges", ())))
                self.loading_reads.update(DataRead(*read) for read in event.get("reads", ()))
            case "problem":
                detail = event.get("detail", "")[-_DETAIL_CHARACTERS:]
                self.problems.append(Skipped(reason=event["reason"], file=event["file"], detail=detail))
            case "done":
                self._is_done = True
            case unknown:
                raise ValueError(unknown)
        return None

    def _witnessed(self, test: SuiteTest, event: dict[str, Any]) -> WitnessedTest:
        edges = event.get("edges", ())
        return WitnessedTest(
            test=test,
            verdict=event["verdict"],
            edges=None if edges is None else tuple(sorted(set(self._edges(edges)))),
            entered=tuple(sorted({self._nodes[number].name for number in event.get("entered", ())})),
            parameters=event.get("parameters", ""),
            reads=tuple(sorted(set(event.get("reads", ())))),
            influences=tuple(sorted(set(event.get("influences", ())))),
            detail=event.get("detail", "")[-_DETAIL_CHARACTERS:],
        )

    def _edges(self, pairs: Iterable[Sequence[int]]) -> Iterable[Edge]:
        """Tests share their edges, which keeps a large suite small in memory."""
        known, nodes = self._edges_by_numbers, self._nodes
        for caller, callee in pairs:
            yield known.setdefault((caller, callee), (nodes[caller].name, nodes[callee].name))
