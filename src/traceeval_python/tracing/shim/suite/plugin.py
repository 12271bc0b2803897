"""The pytest plug-in that says which test is running, and that isolates tests by forking."""

import gc
import json
import os
import re
import threading
from collections import Counter
from collections.abc import Generator
from os import _exit, close, fork, getpid, waitpid, write
from os import open as open_descriptor
from typing import Any

import pytest

from .randomness import Randomness
from .surroundings import Surroundings
from .tracing import Tracing
from .values import written

_NOT_LOADED = "its file could not be loaded"
_NEEDS_A_FRESH_COPY = 3
_encode = json.JSONEncoder().encode


class Plugin:
    """Writes the events that `SuiteReport` reads. Tests patch anything, so it holds on to what it uses."""

    def __init__(self, plan: dict[str, Any], tracing: Tracing) -> None:
        self._plan, self._tracing = plan, tracing
        self._done = set(plan["done"])
        self._ids: dict[pytest.Item, str] = {}
        self._reports: list[pytest.TestReport] = []
        self._was_called = False
        self._process = getpid()
        self._surroundings = (
            Surroundings(plan["root"], plan["home"], tracing.files) if plan["alone"] else None
        )

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(
        self, early_config: pytest.Config, args: list[str]
    ) -> Generator[None, Any, None]:
        """Turns off what would move tests to other processes, or take over the trace function."""
        known = early_config.known_args_namespace
        if hasattr(known, "numprocesses"):
            args.append("-n0")
        if hasattr(known, "no_cov"):
            args.append("--no-cov")
            known.no_cov = True
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        """An isolated test's file is the only one loaded, whatever paths the project's settings name."""
        if self._plan["file"]:
            session.config.args[:] = [self._plan["file"]]

    def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
        return self._from_root(collection_path) in self._done or None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        is_file = isinstance(collector, pytest.File)
        if is_file:
            self._say("loading", file=self._from_root(collector.path))
        report = (yield).get_result()
        if is_file:
            self._say("loading", file=None)
        if report.failed:
            file = self._from_root(collector.path)
            self._say("problem", file=file, reason=_NOT_LOADED, detail=self._scrubbed(report.longreprtext))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, Any, None]:
        counts: Counter[str] = Counter()
        for item in items:
            counts[item.nodeid] += 1
            repeat = f" #{counts[item.nodeid]}" if counts[item.nodeid] > 1 else ""
            self._ids[item] = self._plan["prefix"] + self._scrubbed(item.nodeid) + repeat
        yield
        by_id = {self._ids.setdefault(item, self._plan["prefix"] + item.nodeid): item for item in items}
        if self._plan["alone"]:
            items[:] = [by_id[id] for id in self._plan["alone"] if id in by_id]
        else:
            pattern = re.compile(self._plan["pattern"] or "")
            items[:] = [item for id, item in by_id.items() if id not in self._done and pattern.search(id)]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        reads = sorted(self._surroundings.loading_reads) if self._surroundings else []
        self._say("loaded", edges=self._tracing.take()["edges"], reads=reads)
        self._say("collected", count=len(session.items))
        if not self._surroundings:
            self._tracing.start()
            return None
        gc.collect()
        if threading.active_count() > 1:
            # A fork would lose those threads, so this process serves one test.
            self._tracing.start()
            del session.items[1:]
            return None
        for item in list(session.items):
            if (status := self._fork(session, item)) == _NEEDS_A_FRESH_COPY:
                break
            if status:
                _exit(1)
        self._say("done")
        _exit(0)

    def _fork(self, session: pytest.Session, item: pytest.Item) -> int:
        """Runs one test in a copy of this process, which has loaded the test's file and run nothing."""
        assert self._surroundings is not None
        if child := fork():
            return os.waitstatus_to_exitcode(waitpid(child, 0)[1])
        try:
            self._process, session.items[:] = getpid(), [item]
            self._tracing.start()
            item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        except BaseException:
            _exit(1)
        _exit(_NEEDS_A_FRESH_COPY if self._surroundings.has_written else 0)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        test = {"test": self._ids[item], "file": self._from_root(item.path)}
        self._say("start", **test)
        self._reports, self._was_called = [], False
        shown = {"parameters": self._parameters(item)} if self._surroundings else {}
        if self._surroundings:
            self._surroundings.start_test()
        randomness = Randomness(self._tracing.files)
        self._tracing.take()
        log = self._tracing.start_log(self._plan["alone"].index(test["test"])) if self._surroundings else {}
        outcome = yield
        self._tracing.end_log()
        seen = self._tracing.take() | log
        touched = self._surroundings.end_test() if self._surroundings else {"influences": []}
        touched["influences"] += _influences(item, has_drawn=randomness.stop())
        if outcome.excinfo is None:
            self._say("end", **test, **seen, **shown, **touched, **self._verdict())

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self) -> Generator[None, Any, None]:
        self._was_called = True
        yield

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._reports.append(report)

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        has_ended = exitstatus in (
            pytest.ExitCode.OK,
            pytest.ExitCode.TESTS_FAILED,
            pytest.ExitCode.NO_TESTS_COLLECTED,
        )
        if has_ended and not (session.shouldstop or session.shouldfail):
            self._say("done")

    def _verdict(self) -> dict[str, str]:
        if failed := next((one for one in self._reports if one.outcome not in ("passed", "skipped")), None):
            crash = getattr(failed.longrepr, "reprcrash", None)
            return {
                "verdict": "failed",
                "detail": self._scrubbed(crash.message if crash else failed.longreprtext),
            }
        if not any(one.when == "call" and one.passed for one in self._reports):
            return {"verdict": "skipped"}
        doubt = self._tracing.doubt() if self._was_called else "A plug-in ran it in another process."
        return {"verdict": "untraced", "detail": doubt} if doubt else {"verdict": "passed"}

    def _parameters(self, item: pytest.Item) -> str:
        parameters = getattr(getattr(item, "callspec", None), "params", {})
        return self._scrubbed(", ".join(f"{name}={written(value)}" for name, value in parameters.items()))

    def _from_root(self, path: object) -> str:
        return str(path).removeprefix(self._plan["root"] + "/")

    def _scrubbed(self, text: str) -> str:
        """Removes from a text the path of the private copy, which differs from run to run."""
        return text.replace(self._plan["root"] + "/", "")

    def _say(self, event: str, **fields: object) -> None:
        if getpid() == self._process:
            descriptor = open_descriptor(self._plan["events"], os.O_WRONLY | os.O_APPEND)
            write(descriptor, (_encode({"event": event, **fields}) + "\n").encode())
            close(descriptor)


def _influences(item: pytest.Item, *, has_drawn: bool) -> list[str]:
    influences = []
    if not isinstance(item, pytest.Function):
        influences.append("generated code")  # A doctest, or a plug-in's own kind of test.
    elif hasattr(item.function, "is_hypothesis_test") or "faker" in item.fixturenames:
        has_drawn = True
    return [*influences, "random data"] if has_drawn else influences
