"""Joins the results of a source's suites into one recording."""

from collections.abc import Iterable

import attrs

from traceeval.backend import Node, Origin, Skipped, Suite, WitnessedTest
from traceeval.graph import Edge
from traceeval.recording.recording import RecordedSuite, RecordedTest, Recording


class Merger:
    """Gathers the results of several suites, and makes one `Recording` of them.

    If two suites give one name to nodes of different files, the later one's gets its suite's name in front.
    """

    def __init__(self) -> None:
        self.problems: list[Skipped] = []
        self._suites: list[RecordedSuite] = []
        self._nodes: dict[str, Node] = {}
        self._tests: dict[str, RecordedTest] = {}
        self._loading: set[Edge] = set()

    def add(
        self, language: str, suite: Suite, tests: Iterable[WitnessedTest], loading: Iterable[Edge]
    ) -> None:
        self._suites.append(RecordedSuite(language, suite.facts))
        renamed = {}
        for node in suite.nodes:
            file = suite.source_paths.get(node.file, node.file)
            if node.name in self._nodes and self._nodes[node.name].file != file:
                renamed[node.name] = f"{suite.facts.name or language}/{node.name}"
            name = renamed.get(node.name, node.name)
            self._nodes.setdefault(name, attrs.evolve(node, name=name, file=file))

        def named(edges: Iterable[Edge]) -> tuple[Edge, ...]:
            if not renamed:
                return tuple(edges)
            return tuple(sorted((renamed.get(a, a), renamed.get(b, b)) for a, b in edges))

        self._loading.update(named(loading))
        for one in tests:
            id = (
                one.test.id
                if one.test.id not in self._tests
                else f"{suite.facts.name or language}/{one.test.id}"
            )
            self._tests[id] = RecordedTest(
                id=id,
                file=one.test.file,
                language=language,
                verdict=one.verdict,
                edges=() if one.verdict == "untraced" else named(one.edges or ()),
                entered=() if one.verdict == "untraced" else tuple(renamed.get(a, a) for a in one.entered),
                detail=one.detail,
            )

    def recording(self, origin: Origin, *, is_isolated: bool) -> Recording:
        return Recording(
            origin=origin,
            is_isolated=is_isolated,
            suites=tuple(self._suites),
            nodes=self._nodes,
            tests=self._tests,
            loading_edges=tuple(sorted(self._loading)),
            problems=tuple(self.problems),
        )
