"""What a backend provides so that a project's own tests can be traced where they stand."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol, runtime_checkable

import attrs

from traceeval.backend.records import PromptRules, Skipped
from traceeval.graph import Edge
from traceeval.index import Node, ProgramIndex
from traceeval.program import Program
from traceeval.sandbox import Sandbox
from traceeval.source.records import Source

if TYPE_CHECKING:
    from traceeval.backend.suite_report import SuiteReport

STATEMENT = "TEST.txt"
"""The file of an excerpt that says which test runs. As a file it is in every prompt, and in the hash."""

Verdict = Literal["passed", "failed", "skipped", "timeout", "crashed", "untraced"]
"""How a test ended. It is `untraced` if it ran, but the engine may have missed some of its calls."""
Influence = Literal["subprocess", "random data", "generated code"]
"""Something that a test used, and that no excerpt can show."""


@attrs.frozen(kw_only=True)
class SuiteFacts:
    """What a suite ran with. It is stored, so it names no path of the machine and no registry."""

    name: str
    """Tells the suites of one source apart: the project's or module's folder, or "" for the root."""
    runtime: str
    runner: str
    """Its name and version: `pytest 8.3.4`."""
    packages: tuple[str, ...] = ()
    """All that the backend needs to install the same versions again."""
    dependencies: tuple[str, ...] = ()
    """The packages that a prompt names, each with its version."""
    missing: tuple[str, ...] = ()
    """Dependencies that could not be had, each with why."""
    seeds: int = 3
    """How many seeds a test must agree under to become a label, the second witness's included."""


@attrs.frozen(kw_only=True)
class SuiteOptions:
    """How to set a source's suites up."""

    scratch: Path
    """An empty folder that lasts as long as the suites are used."""
    environment: str | None = None
    """The value of the backend's `EnvironmentOption`. With one, nothing is installed."""
    again: SuiteFacts | None = None
    """If given, only this suite is wanted, with these very versions."""
    command: str | None = None
    """The user's own command for running tests, where the backend does not know the runner."""


@attrs.frozen(order=True)
class SuiteTest:
    """One test, or one case of a test with parameters."""

    id: str
    """Unique within the source and the same in every run. It holds the runner's name for the test."""
    file: str
    """Its path in the source."""


@attrs.frozen(kw_only=True)
class SuiteRequest:
    """Which tests to run, and how."""

    engine: str
    """One of `Suite.engines`."""
    seed: int = 0
    """The backend varies with it whatever a graph must not depend on, such as hash order."""
    pattern: str | None = None
    """A regular expression, in syntax that all languages share, to be found in the id of each test run."""
    done: frozenset[SuiteTest] = frozenset()
    """Tests to pass over: they are recorded already, or hung, or killed the runner."""
    alone: tuple[SuiteTest, ...] = ()
    """If given, only these tests, all of one file, are run, in this order, and each is isolated.

    A backend may stop after any of them, and is then asked for the rest.
    """
    logs_calls: bool = False
    """With `alone`, asks for each test's call log. Only a `LoggingRecorder`'s suites are asked."""


@attrs.frozen(kw_only=True)
class WitnessedTest:
    """What an engine saw of one test, from the start of its set-up to the end of its tear-down."""

    test: SuiteTest
    verdict: Verdict
    edges: tuple[Edge, ...] | None = ()
    """None from a second witness that can tell which functions started, but not who called them."""
    entered: tuple[str, ...] = ()
    """Nodes that started with no node beneath, such as the test. Without `edges`, all that started."""
    parameters: str = ""
    """The values that the runner passed to it, as a reader would write them."""
    reads: tuple[str, ...] = ()
    """The source's files that it read as data. Needed only from isolated runs."""
    influences: tuple[Influence, ...] = ()
    """Needed from isolated runs. Report random data from the whole suite's too, and builds will repeat."""
    detail: str = ""
    """Why it did not pass."""


@attrs.frozen
class DataRead:
    """A file of the source that top-level code read while it was being loaded."""

    path: str
    by: str
    """The path in the source of the file that was being loaded."""
    line: int | None = None


class Suite(Protocol):
    """The tests of one project under one runner, set up and ready to run."""

    @property
    def facts(self) -> SuiteFacts: ...

    @property
    def engines(self) -> tuple[str, ...]:
        """The probe, then an independent second witness."""

    @property
    def code(self) -> Program:
        """The project's own source files, tests included, under the paths that an excerpt shows."""

    @property
    def nodes(self) -> Sequence[Node]:
        """Every node of `code`. A report refers to them by position."""

    @property
    def test_files(self) -> frozenset[str]:
        """The files of `code` that are tests or serve them. The others are the library."""

    @property
    def source_paths(self) -> Mapping[str, str]:
        """The path in the source of each file, code or data, that an excerpt shows under another."""

    def index(self, excerpt: Program) -> ProgramIndex:
        """Reads an excerpt of `code` as the `Indexer` would, knowing the project's dependencies."""

    def run(self, request: SuiteRequest, sandbox: Sandbox, report: "SuiteReport") -> None:
        """Runs tests in a fresh private copy, through `report.follow`.

        Several threads may call this at once, each with a sandbox of its own. After a test that hangs or
        kills the runner, the core calls it again for the tests that are left.
        """


@runtime_checkable
class LoggingRecorder(Protocol):
    """What a `Recorder` adds to say that its suites heed `SuiteRequest.logs_calls`."""

    logs_calls: bool


class Recorder(Protocol):
    """Finds a source's test suites, and sets them up."""

    language: str
    prompt_rules: PromptRules
    """As for a program, but saying how a test starts."""

    def suites(self, source: Source, options: SuiteOptions, sandbox: Sandbox) -> Iterator[Suite | Skipped]:
        """Each suite, or why it could not be set up. Nothing for a source with no tests in the language.

        It never writes into the source, and starts the source's code only through `sandbox`.
        """
