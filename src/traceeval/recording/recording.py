"""A recording: the call graph of each test of a project, and of its whole suite."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from traceeval.backend import Node, Origin, Skipped, SuiteFacts
from traceeval.backend.suites import Verdict
from traceeval.common.textfiles import StrPath
from traceeval.errors import InputError
from traceeval.graph import CallGraph, Edge

if TYPE_CHECKING:
    import networkx


@attrs.frozen(kw_only=True, repr=False)
class RecordedTest:
    """One test, from the start of its set-up to the end of its tear-down."""

    id: str
    file: str
    language: str
    verdict: Verdict
    """`passed`, `failed`, `skipped`, `timeout`, `crashed` or `untraced`. The last three have no edges."""
    edges: tuple[Edge, ...]
    entered: tuple[str, ...]
    """The nodes that the runner called itself, such as the test and its fixtures."""
    detail: str = ""
    """Why it did not pass."""

    @property
    def passed(self) -> bool:
        return self.verdict == "passed"

    @property
    def graph(self) -> CallGraph:
        """The test's call graph. Its nodes are only those that ran."""
        return CallGraph(self.edges, self.entered, language=self.language)

    def __repr__(self) -> str:
        return f"<Test {self.id}: {self.verdict}, {len(self.edges)} edges>"


@attrs.frozen
class RecordedSuite:
    """What one of a recording's suites ran with."""

    language: str
    facts: SuiteFacts


@attrs.frozen(kw_only=True, repr=False, slots=False)
class Recording:
    """The call graphs of a project's own tests."""

    origin: Origin
    is_isolated: bool
    """Whether each test has the graph that it has as the only test run."""
    suites: tuple[RecordedSuite, ...]
    nodes: Mapping[str, Node]
    """Each node of the project, run or not, with its `file` in the source and the `spans` of its lines."""
    tests: Mapping[str, RecordedTest]
    loading_edges: tuple[Edge, ...]
    problems: tuple[Skipped, ...]
    """Test files that could not be loaded, and suites that could not be set up."""

    @classmethod
    def load(cls, folder: StrPath) -> "Recording":
        """Reads what `record` wrote."""
        from traceeval.recording.store import read_recording

        return read_recording(Path(folder).expanduser())

    @cached_property
    def graph(self) -> CallGraph:
        """The edges of all tests together, and every node of the project."""
        return self._graph({edge for test in self.tests.values() for edge in test.edges})

    @cached_property
    def loading_graph(self) -> CallGraph:
        """The calls made while files were loaded and tests collected, which belong to no test."""
        return self._graph(self.loading_edges)

    def tests_reaching(self, function: str) -> list[str]:
        """The ids of the tests in which a node ran. The end of its name will do, if it fits only one."""
        name = self._node_named(function)
        return [
            id
            for id, test in self.tests.items()
            if name in test.entered or any(name in edge for edge in test.edges)
        ]

    def to_dict(self) -> dict[str, list[str]]:
        return self.graph.to_dict()

    def to_networkx(self) -> "networkx.DiGraph[str]":
        return self.graph.to_networkx()

    def to_dot(self) -> str:
        return self.graph.to_dot()

    def to_mermaid(self) -> str:
        return self.graph.to_mermaid()

    def to_graphml(self) -> str:
        return self.graph.to_graphml()

    def summary(self) -> dict[str, Any]:
        """What `record --json` prints."""
        verdicts = Counter(test.verdict for test in self.tests.values())
        return {
            "tests": len(self.tests),
            "passed": verdicts["passed"],
            "verdicts": dict(verdicts.most_common()),
            "nodes": len(self.nodes),
            "edges": len(self.graph.edges),
            "missing": [lack for suite in self.suites for lack in suite.facts.missing],
            "problems": [attrs.asdict(problem) for problem in self.problems],
        }

    def _graph(self, edges: Iterable[Edge]) -> CallGraph:
        languages = {suite.language for suite in self.suites}
        aliases = {alias: name for name, node in self.nodes.items() for alias in node.aliases}
        language = languages.pop() if len(languages) == 1 else None
        return CallGraph(
            edges, self.nodes, language=language, aliases=aliases, definitions=self.nodes.values()
        )

    def _node_named(self, function: str) -> str:
        if (function := function.strip()) in self.nodes:
            return function
        endings = (f".{function}", f":{function}")
        fits = [
            name for name in self.nodes if name.endswith(endings) or name.partition("(")[0].endswith(endings)
        ]
        if len(fits) == 1:
            return fits[0]
        fix = f"give one of {', '.join(sorted(fits)[:10])}" if fits else "see the recording's `nodes`"
        raise InputError(f"{'Several nodes are' if fits else 'No node is'} named {function!r}; {fix}.")

    def _repr_html_(self) -> str:
        from traceeval.recording.display import recording_html

        return recording_html(self)

    def __str__(self) -> str:
        from traceeval.recording.display import recording_text

        return recording_text(self)

    def __repr__(self) -> str:
        return (
            f"<Recording of {self.origin.name}: {len(self.tests):,} tests, {len(self.graph.edges):,} edges>"
        )
