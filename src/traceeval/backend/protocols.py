"""Declares what a backend can provide for its language. Only `Tracer` and `HarnessGenerator` are required.

These objects are shared between threads. Anything warm belongs in the `Sandbox`, which is not shared.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from traceeval.backend.records import (
    Candidate,
    EnvironmentOption,
    HarnessOptions,
    Observation,
    Renamed,
    RunOptions,
    Skipped,
    Slice,
    Target,
)
from traceeval.graph import CallGraph
from traceeval.index import ProgramIndex
from traceeval.program import Program
from traceeval.sandbox import Sandbox
from traceeval.source.records import Origin, Source


class Tracer(Protocol):
    """Runs a program in one language, and reports which of its functions called which."""

    language: str
    suffixes: tuple[str, ...]
    """Of source files, with the dot."""
    default_entry: str
    """The path of a one-file program, and of a model-written driver: `main.py`."""
    engines: tuple[str, ...]
    """The default first, then the second witness if there is one."""
    environment_option: EnvironmentOption | None

    def runtime(self, environment: str | None) -> str:
        """The runtime's name and version. Called for every trace, so it should remember its answer.

        Raises `UnavailableError`, with what to install, or `InputError` for a bad environment.
        """

    def entry(self, program: Program) -> str:
        """The path of the file that starts the program. Raises `InputError` if there is not exactly one."""

    def run(self, program: Program, options: RunOptions, sandbox: Sandbox) -> Observation:
        """Runs the program once. Every process that touches it must start through `sandbox`."""


class HarnessGenerator(Protocol):
    """Turns a source into candidate programs, usually one for each of its tests."""

    language: str
    name: str
    """Recorded in each instance that it makes."""
    default_max_lines: int

    def generate(self, source: Source, options: HarnessOptions) -> Iterator[Candidate | Skipped]:
        """Programs made without running the source, in an order that depends only on the source.

        Yields nothing for a source that has no tests in this language.
        """


@runtime_checkable
class SplittableGenerator(Protocol):
    """A `HarnessGenerator` whose work several processes can share. It must pickle."""

    def strands(self, source: Source, options: HarnessOptions) -> Sequence[Iterator[Candidate | Skipped]]:
        """Splits the generator's output into lazy parts, such as one for each test file.

        `generate` must give the same as taking one item from each part in turn. What a part gives must not
        depend on whether another has been read.
        """


class SourceFetcher(Protocol):
    """Downloads the sources that users name with one scheme, such as `pypi:click==8.1.8`."""

    scheme: str
    """What comes before the colon: `pypi`."""

    def fetch(self, requirement: str, folder: Path) -> Origin:
        """Unpacks the source named after the colon into the empty `folder`, running none of it."""


class Indexer(Protocol):
    """Reads a program's nodes, call sites and classes from its source, without running it."""

    language: str

    def index(self, program: Program) -> ProgramIndex:
        """Indexes a program.

        Within a file, nodes of one kind come in an order that does not depend on names.
        """


class Library(Protocol):
    """One source, parsed once, that lists the functions worth a driver and gives each driver its code."""

    def targets(self) -> Sequence[Target]:
        """The functions that a driver can call, in source order."""

    def around(self, target: Target) -> Slice:
        """What a driver of `target` can reach, to show to whoever writes one."""

    def slice(self, driver: Mapping[str, bytes]) -> Slice:
        """What the driver's files can reach, and as much more as the line budget has room for."""


class Slicer(Protocol):
    """Lets a model write drivers in one language: reads a source as a `Library`, and states the rules."""

    language: str
    driver_rules: str
    """Tells a model how a driver starts and imports the library, and where stand-ins go."""

    def read(self, source: Source, options: HarnessOptions) -> Library: ...


class StaticBaseline(Protocol):
    """Predicts a program's call graph without running it. It answers as `baseline:static`."""

    language: str

    def predict(self, program: Program) -> CallGraph:
        """The graph as far as the source tells it. The same program always gets the same answer."""


class Rewriter(Protocol):
    """Makes altered copies of a program. The core traces each, and drops those that went wrong."""

    language: str

    def rename(self, program: Program) -> Iterator[Renamed]:
        """Copies with new identifiers, files and packages and no comments, the most thorough first.

        Definitions keep their order within each file, which is how old and new nodes are paired.
        """

    def vary_inputs(self, program: Program, driver_files: frozenset[str]) -> Iterator[Program]:
        """A few copies whose driver passes other literals and no longer checks the results."""
