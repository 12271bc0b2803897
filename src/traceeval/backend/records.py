"""The values that pass between the core and a backend."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import attrs

from traceeval.backend.conditions import FEWEST_SEEDS
from traceeval.graph import Edge
from traceeval.index import ProgramIndex
from traceeval.program import Program
from traceeval.sandbox import Execution, Outcome

if TYPE_CHECKING:
    from traceeval.call_log import CallLog


@attrs.frozen
class EnvironmentOption:
    """The flag through which users hand a backend their own packages."""

    flag: str
    """Without dashes in front: `node-modules`."""
    help: str


@attrs.frozen(kw_only=True)
class RunOptions:
    """How a tracer is to run a program this time: the engine, the seed, and what to record besides edges."""

    engine: str | None
    """One of `Tracer.engines`, or None to run the program untraced, as a user would."""
    seed: int | None = None
    """The gate counts from 0. The backend varies with it whatever a graph must not depend on: hash order,
    random numbers, and the `Conditions` of that seed."""
    environment: str | None = None
    """The value of the backend's `EnvironmentOption`. None means the standard library alone."""
    is_scouting: bool = False
    """The program has a whole library, and its graph only guides the cut. Its nodes need be only those of
    the files that it loaded, and the tracer may reuse what it made of a file for an earlier such run."""
    library_files: frozenset[str] = frozenset()
    """When scouting, the files that other such runs share, for a tracer that compiles them apart."""
    counts_calls: bool = False
    """Asks for `Observation.calls`. It is not given together with `logs_calls`."""
    logs_calls: bool = False
    """Asks for `Observation.call_log`. The tracer ends a program at its first call past `Limits.calls`."""


@attrs.frozen
class Failure:
    """Why a run failed, where the backend knows more than the exit status tells."""

    outcome: Outcome
    evidence: str


@attrs.frozen(kw_only=True)
class Observation:
    """What a tracer saw of one run. The core decides the outcome, and drops a partial graph."""

    execution: Execution | None
    """None if the program never started, and then `failure` says why."""
    failure: Failure | None = None
    """Outranks the execution's outcome, unless the sandbox stopped the run. A signal outranks
    `TRACER_ERROR`, since no tracer can finish its report then."""
    nodes: tuple[str, ...] = ()
    edges: tuple[Edge, ...] = ()
    """In first-seen order."""
    aliases: Mapping[str, str] = attrs.Factory(dict)
    started_process: bool = False
    """For what the sandbox cannot see: workers, and any process where nothing is confined."""
    index: ProgramIndex | None = None
    """Used in place of the `Indexer`'s. To build a corpus, a backend needs one or the other."""
    node_files: Mapping[str, str] | None = None
    """Each node's file, if the tracer knows. Then only the programs that a build keeps are indexed."""
    seeds: int = FEWEST_SEEDS
    """How many seeds the program must agree under. More if it read the clock, or may rest on hash order."""
    calls: int | None = None
    """How many times the body of a node started, if that was asked for and the tracer can count."""
    call_log: "CallLog | None" = None
    """If that was asked for and the tracer can keep one; also of a run that failed. See `read_call_log`."""


@attrs.frozen(kw_only=True)
class HarnessOptions:
    """What a generator must keep to: the budget of lines, and the user's own packages if there are any."""

    max_lines: int
    environment: str | None = None


@attrs.frozen(kw_only=True)
class Candidate:
    """A program that has yet to pass the gate."""

    program: Program
    library_files: frozenset[str]
    """The library's files. The others are the driver."""
    file: str
    """The path in the source that the driver came from."""
    test: str
    """Its name in that file, with its parameters' id."""
    requirements: tuple[str, ...] = ()
    """Packages of the user's environment that it imports, as `name==version`."""
    lacks: str = ""
    """What its test runner would provide and the driver does not. If the program fails, that is blamed."""
    is_whole: bool = False
    """Whether the library is whole, for the core to cut after a run. Otherwise the program stays as it is."""

    @property
    def driver(self) -> Program:
        """Its files without the library's."""
        files = self.program.files
        return Program({path: files[path] for path in files if path not in self.library_files})


@attrs.frozen(kw_only=True)
class Skipped:
    """A test, or a whole file, that gave no candidate."""

    reason: str
    """A short fixed phrase that a user can act on. Rejections are counted under it."""
    file: str
    test: str = ""
    detail: str = ""


@attrs.frozen(kw_only=True)
class Slice:
    """The part of a library that some code can reach, verbatim."""

    files: Mapping[str, bytes]
    requirements: tuple[str, ...] = ()
    """As in `Candidate`."""
    missing_imports: tuple[str, ...] = ()
    """Third-party imports that the environment lacks."""
    is_whole: bool = False
    """As in `Candidate`."""


@attrs.frozen(kw_only=True)
class Target:
    """A function of a library that a driver could be written for."""

    node: str
    """Its name in any program that holds it."""
    file: str
    """The path in the source."""


@attrs.frozen(kw_only=True)
class PromptRules:
    """What a prompt must say about one language."""

    language: str
    title: str
    """As people write it: `JavaScript`."""
    rules: str
    """How nodes are named, and the corners of what counts as an edge, with tiny examples."""
    dialect_rules: str = ""
    """What a prompt adds for code that has a `ProgramIndex.dialect`."""


@attrs.frozen(kw_only=True)
class Renamed:
    """A copy of a program under other names, and where each of its files went."""

    program: Program
    paths: Mapping[str, str]
    """Each old path to its new one."""
