"""Runs the tests of one JavaScript project, and reports what each one called."""

import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs

from traceeval.backend import (
    Command,
    Outcome,
    Program,
    ProgramIndex,
    Sandbox,
    Skipped,
    SuiteFacts,
    SuiteReport,
    SuiteRequest,
    SuiteTest,
    Workspace,
)
from traceeval_js.analysis.indexer import JavaScriptIndexer
from traceeval_js.analysis.packages import inside
from traceeval_js.recording import runners
from traceeval_js.recording.copies import Copies
from traceeval_js.recording.runners import SHIM
from traceeval_js.recording.scripts import Invocation
from traceeval_js.tracing.diagnosis import SHIM as TRACING_SHIM

NO_TEST_FILES = "its test script names no file that exists"

_CHECKED_CALLS = 100_000
"""Under any seed but the first, the probe reads the real stack for this many calls, and not its register."""
_REGISTERS_TESTS = re.compile(rb"(?<![.\w])(describe|context|it|specify|suite|test)(\.\w+)?\s*\(")
_WITH_OWN_FILES = ("jest", "vitest", "mocha")


class JavaScriptSuite:
    """The tests of one package, ready to run under its own runner. It implements `Suite`."""

    engines = ("probe", "v8-counts")
    source_paths: Mapping[str, str] = {}

    def __init__(self, copies: Copies, invocation: Invocation, facts: SuiteFacts, advice: str = "") -> None:
        """`advice` is added to the message if the runner fails."""
        self.facts, self.test_files = facts, copies.test_files
        self.code = Program({**copies.code.files, **copies.settings})
        self.nodes = copies.probed.nodes
        self._copies, self._invocation, self._folder, self._advice = copies, invocation, facts.name, advice

    def index(self, excerpt: Program) -> ProgramIndex:
        return JavaScriptIndexer().index(excerpt)

    def run(self, request: SuiteRequest, sandbox: Sandbox, report: SuiteReport) -> None:
        report.loading_reads.update(self._copies.imports.data())
        if self._invocation.runner == "command":
            self._run_commands(request, sandbox, report)
            return
        with self._copies.fresh(self._folder, sandbox, is_probed=request.engine == "probe") as workspace:
            if request.alone:
                files: list[str | None] = [request.alone[0].file]
            elif self._invocation.runner in _WITH_OWN_FILES:
                files = [None]
            else:
                files = [*self._script_files(request, workspace, report)]
            for file in files:
                command, events = self._command(request, file, workspace)
                report.follow(command, workspace, sandbox, events)
        if self._advice:
            advice = f"\nIt may need {self._advice}"
            report.cut_short = report.cut_short and report.cut_short + advice
            report.problems[:] = [attrs.evolve(one, detail=one.detail + advice) for one in report.problems]

    def _script_files(self, request: SuiteRequest, workspace: Workspace, report: SuiteReport) -> list[str]:
        folder, node = workspace.program / self._folder, self._copies.tools.node
        found = runners.script_files(self._invocation, folder, node.version[0])
        files = dict.fromkeys(inside(self._folder, path) for path in found)
        if not files:
            detail = " ".join(self._invocation.patterns)
            report.problems.append(Skipped(reason=NO_TEST_FILES, file=self._folder, detail=detail))
        return [path for path in files if SuiteTest(path, path) not in request.done]

    def _command(self, request: SuiteRequest, file: str | None, workspace: Workspace) -> tuple[Command, Path]:
        """The command that runs one file or all, and the file that it reports to."""
        runner, is_probed = self._invocation.runner, request.engine == "probe"
        own = Path(tempfile.mkdtemp(dir=workspace.root))
        told = {
            "runner": runner if runner in (*_WITH_OWN_FILES, "command") else "script",
            "engine": request.engine,
            "root": f"{workspace.program}/",
            "originals": f"{self._copies.originals}/",
            "plan": str(self._copies.plan(is_probed=is_probed)),
            "events": str(own / "events"),
            "claims": str(own),
            "checkedCalls": _CHECKED_CALLS if request.seed else 0,
            "pattern": request.pattern,
            "done": [test.id for test in request.done if file in (None, test.file)],
            "alone": [test.id for test in request.alone],
            "file": file,
            "helpers": self._helpers if runner == "mocha" and request.alone else [],
        }
        (own / "request").write_text(json.dumps(told))
        if runner in _WITH_OWN_FILES:
            version = self.facts.runner.partition(" ")[2]
            extra, env = runners.arguments(runner, version, workspace.program / self._folder)
        else:
            extra, env = ["./" + (file or "").removeprefix(self._folder).lstrip("/")], {}
        env["TRACEEVAL_RECORDING"] = str(own / "request")
        line = runners.command_line(self._invocation, extra)
        return self._copies.command(line, workspace, self._folder, env, (SHIM, TRACING_SHIM)), own / "events"

    @cached_property
    def _helpers(self) -> list[str]:
        """Mocha loads set-up files as it does tests, and a test that runs alone still needs them."""
        files = self._copies.code.files
        return [path for path, content in files.items() if not _REGISTERS_TESTS.search(content)]

    def _run_commands(self, request: SuiteRequest, sandbox: Sandbox, report: SuiteReport) -> None:
        """Runs the user's command for each test file, which is then one test."""
        tests = request.alone or [
            test
            for test in (SuiteTest(path, path) for path in self._copies.repository.test_files(self._folder))
            if test not in request.done and re.search(request.pattern or "", test.id)
        ]
        report.expected = len(tests)
        for test in tests:
            with self._copies.fresh(self._folder, sandbox, is_probed=request.engine == "probe") as workspace:
                command, events = self._command(request, test.file, workspace)
                with events.open("x+b") as stream:
                    execution = sandbox.run(command, workspace)
                    findings = stream.read()
                said = workspace.scrub(f"{execution.stdout}\n{execution.stderr}").strip()
            event = self._as_event(test, findings, is_probed=request.engine == "probe")
            if execution.outcome is Outcome.TIMEOUT:
                event |= {
                    "verdict": "timeout",
                    "edges": [],
                    "entered": [],
                    "detail": "--timeout allows more.",
                }
            elif execution.outcome is not Outcome.OK:
                event |= {"verdict": "failed", "detail": said}
            if witnessed := report.take(event):
                report.add(witnessed)

    def _as_event(self, test: SuiteTest, findings: bytes, *, is_probed: bool) -> dict[str, Any]:
        """The end of a test that passed, from what shim/runners/command.cjs told of it."""
        seen: defaultdict[str, set[Any]] = defaultdict(set)
        for kind, value in map(json.loads, findings.split(b"\n")[:-1]):
            seen[kind].add(value)
        positions = self._copies.probed.positions
        edges = [[positions[number] for number in divmod(edge, len(positions))] for edge in seen["edges"]]
        entered = [positions[number] for number in seen["entered"]]
        ran = {self.nodes[position].file for position in (*entered, *(callee for _, callee in edges))}
        trouble = min(seen["lost"], default="")
        if test.file not in ran:
            trouble = "The command did not load this file; put {file} in it where the runner takes a file."
        elif seen["built"] and ran <= self.test_files:
            trouble = f"It tests built output, {min(seen['built'])}, that is not made from the source."
        return {
            "event": "end",
            "test": test.id,
            "file": test.file,
            "verdict": "untraced" if trouble else "passed",
            "edges": ([] if trouble else edges) if is_probed else None,
            "entered": [] if trouble else entered,
            "reads": [json.loads(read)[0] for read in seen["reads"]],
            "influences": seen["influences"],
            "detail": trouble,
        }
