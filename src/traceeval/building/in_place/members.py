"""Turns confirmed tests into the members of a family: one excerpt, and a label in that excerpt's names."""

from collections.abc import Sequence

import attrs

from traceeval.backend import STATEMENT, Candidate, Program, Suite, count_lines
from traceeval.building.gate import reasons
from traceeval.building.gate.gate import Confirmed, RejectedError, Screened, static_guess
from traceeval.building.in_place.gate import trials
from traceeval.building.in_place.inputs import Inputs
from traceeval.corpus.record import Witness
from traceeval.cutting.cut import Scissors
from traceeval.cutting.excerpt import Excerpt
from traceeval.cutting.runs import Run
from traceeval.recording.running import Isolated


@attrs.frozen(eq=False)
class Labelled:
    """A test that has passed the gate, with the data files that its prompt must show."""

    isolated: Isolated
    run: Run
    data: dict[str, bytes]


@attrs.frozen
class Member:
    """An instance that is ready to be stored."""

    candidate: Candidate
    seen: Screened
    confirmed: Confirmed
    names: dict[str, str]
    """Its name for each node that has another in the project."""


@attrs.frozen
class FamilyMaker:
    """Makes the families of one suite."""

    language: str
    suite: Suite
    scissors: Scissors
    inputs: Inputs
    budget: int
    confinement: str

    def label(self, isolated: Isolated) -> Labelled:
        """Adds a confirmed test's data files. Raises `RejectedError` if it rests on what cannot be shown."""
        seen = isolated.witnessed
        run = Run(
            name=seen.test.id,
            edges=frozenset(seen.edges or ()),
            entered=frozenset(seen.entered),
            loading=frozenset(isolated.loading_edges),
        )
        return Labelled(isolated, run, self.inputs.data_files(isolated, self.scissors.needs(run)))

    def make(self, tests: Sequence[Labelled]) -> list[Member]:
        """Cuts one excerpt for these tests and makes each a member.

        Raises `TooLongError` if they do not fit.
        """
        extras = self._extras(tests)
        excerpts = self.scissors.cut([test.run for test in tests], self.budget, max(map(count_lines, extras)))
        return [self._member(*parts) for parts in zip(tests, excerpts, extras, strict=True)]

    def fewest_lines(self, test: Labelled) -> int:
        """The length of the shortest instance that this test could give."""
        return self.scissors.fewest_lines(test.run) + count_lines(self._extras([test])[0])

    def _extras(self, tests: Sequence[Labelled]) -> list[dict[str, bytes]]:
        """Each test's files besides its code: its data, and the statement of what was run."""
        nodes = self.scissors.codebase.nodes
        loaded_later = {name for test in tests for name in test.run.ran if nodes[name].kind == "top_level"}
        return [test.data | {STATEMENT: self.inputs.statement(test.isolated, loaded_later)} for test in tests]

    def _member(self, test: Labelled, excerpt: Excerpt, extras: dict[str, bytes]) -> Member:
        codebase, facts = self.scissors.codebase, self.suite.facts
        index = self.suite.index(excerpt.program)
        in_project = excerpt.names_in_project(index.nodes, self.suite.nodes)
        here = {there: name for name, there in in_project.items()}
        if lost := test.run.ran.difference(here):
            raise RejectedError(reasons.NOT_INDEXED, min(lost))
        if len(here) < len(in_project):
            raise RejectedError(reasons.NOT_INDEXED, "Two nodes of the excerpt are one in the project.")
        library_files = frozenset(excerpt.files).difference(codebase.driver_files)
        candidate = Candidate(
            program=Program(excerpt.files | extras),
            library_files=library_files,
            file=test.isolated.witnessed.test.file,
            test=test.run.name,
            requirements=facts.dependencies,
        )
        seen = Screened(
            tuple(sorted({node.name for node in index.nodes})),
            tuple(sorted((here[caller], here[callee]) for caller, callee in test.run.edges)),
            tuple(sorted({node.name for node in index.nodes if node.file in library_files})),
        )
        witnesses = tuple(
            Witness(engine=engine, seed=seed, runtime=facts.runtime, confinement=self.confinement)
            for engine, seed in trials(self.suite)
        )
        confirmed = Confirmed(witnesses, index, static_guess(self.language, candidate.program))
        return Member(
            candidate, seen, confirmed, {there: name for there, name in here.items() if there != name}
        )
