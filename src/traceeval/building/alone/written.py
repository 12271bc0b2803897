"""Takes the drivers that a model writes through the gate, reply by reply, and has failed ones repaired."""

import functools
import math
from collections.abc import Collection, Iterator, Mapping, Sequence

import attrs

from traceeval.backend import Candidate, HarnessOptions, Node, Program, Skipped, Slicer, Source, Tracer
from traceeval.backend.reasons import TOO_LONG, SkipError
from traceeval.backend.registry import installed
from traceeval.building.alone.admission import Admission, Listener
from traceeval.building.alone.edges import Calls
from traceeval.building.gate import reasons
from traceeval.building.gate.checker import Checker
from traceeval.building.gate.gate import Least, Rejection
from traceeval.building.model_drivers.generator import WAVE, Attempt, ModelHarnessGenerator
from traceeval.building.model_drivers.prompts import INPUTS_ASKED_FOR, Complaint
from traceeval.building.options import BuildOptions
from traceeval.building.storage.rejections import Rejections
from traceeval.building.summary import ModelYield
from traceeval.corpus.record import Harness, Role
from traceeval.cutting.cut import TooLongError
from traceeval.graph import Edge
from traceeval.models import Asker

_ALREADY_THERE = (reasons.DUPLICATE, reasons.NEAR_COPY)
_MOST_EDGES_QUOTED = 30
_LIBRARIES_KEPT = 8


class WrittenDrivers:
    """Gets drivers from a model for one source in one language, and has those that fail repaired."""

    def __init__(
        self,
        source: Source,
        tracer: Tracer,
        slicer: Slicer,
        asker: Asker,
        options: BuildOptions,
        harness: HarnessOptions,
    ) -> None:
        self._source, self._tracer, self._harness, self._model = source, tracer, harness, asker.model.name
        self.generator = ModelHarnessGenerator(
            tracer, slicer, asker, options.repairs, harness.max_lines, self._cut_around
        )
        self._passed_over = Rejections(source.origin.name, options.log)
        self._accepted = [0] * (options.repairs + 1)
        self._programs = [0] * (options.repairs + 1)
        self._nodes = functools.lru_cache(_LIBRARIES_KEPT)(self._read_nodes)

    @property
    def has_work(self) -> bool:
        return self.generator.has_work(self._source, self._harness)

    def work(self, admission: Admission, checker: Checker, hear: Listener) -> Iterator[bool]:
        """Asks wave after wave as it is advanced, and pauses whenever the cap is reached."""
        self._admission, self._checker = admission, checker
        generator = self.generator
        generator.reached, generator.least = admission.stored.reached, _as_rule(checker.least)
        while self.has_work:
            yield from admission.wait_for_room()
            generator.wave = min(WAVE, math.ceil(admission.room / INPUTS_ASKED_FOR))
            attempts = generator.ask(self._source, self._harness)
            for skipped in generator.passed_over:
                self._passed_over.add(skipped, Rejection(skipped.reason, skipped.detail))
            generator.passed_over.clear()
            for attempt in attempts:
                yield from admission.wait_for_room()
                yield from self._take(attempt, hear)

    def summarize(self) -> ModelYield:
        return ModelYield(
            model=self._model,
            asked=tuple(self.generator.asked),
            accepted=tuple(self._accepted),
            programs=tuple(self._programs),
            tokens=self.generator.tokens,
            stopped_by_budget=self.generator.stopped_by_budget,
            not_offered=dict(self._passed_over.counts.most_common()),
        )

    def _take(self, attempt: Attempt, hear: Listener) -> Iterator[bool]:
        """Takes one reply's runs through the gate by themselves, so that its family has no other driver."""
        numbers = {generated.test: number for number, generated in attempt.outputs.items()}
        complaints: dict[int, Complaint] = {}
        observed: dict[str, str] = {}

        def listen(generated: Candidate | Skipped, rejection: Rejection | None) -> None:
            if rejection and rejection.reason not in _ALREADY_THERE:
                evidence = "\n".join(filter(None, (rejection.detail, observed.get(generated.test))))
                complaints[numbers[generated.test]] = Complaint(rejection.reason, evidence)
                rejection = attrs.evolve(rejection, detail=evidence)
            hear(generated, rejection)

        outputs = list(attempt.outputs.values())
        on_target: list[Candidate | Skipped] = [one for one in outputs if isinstance(one, Skipped)]
        for candidate, seen in self._checker.scout(one for one in outputs if isinstance(one, Candidate)):
            if isinstance(seen, Rejection):
                listen(candidate, seen)
                continue
            reason, observed[candidate.test] = self._judge(candidate, seen.edges, attempt)
            if reason:
                listen(candidate, Rejection(reason))
            else:
                on_target.append(candidate)
        ids = self._admission.stored.ids
        before, earlier = len(ids), (self._accepted[attempt.round], self._programs[attempt.round])

        def count() -> None:
            self._accepted[attempt.round] = earlier[0] + (len(ids) > before)
            self._programs[attempt.round] = earlier[1] + len(ids) - before

        for pause in self._admission.consider(on_target, self._describe, listen):
            count()  # A build that has reached its cap never goes on from here.
            yield pause
        count()
        # Duplicates are no complaints: their reply was sound, and asking again would bring the same.
        if 2 * len(complaints) > len(outputs):
            self.generator.repair(attempt, complaints)

    def _judge(
        self, candidate: Candidate, edges: Collection[Edge], attempt: Attempt
    ) -> tuple[str | None, str]:
        """Why a run is not what was asked for, if it is not, and its edges as a repair quotes them."""
        files = candidate.program.files
        nodes = self._nodes(tuple((path, files[path]) for path in sorted(candidate.library_files)))
        top_level = {node.name for node in nodes or () if node.kind == "top_level"}
        functions = {node.name for node in nodes or ()} - top_level
        driven = sorted(Calls.of(edges, top_level).driven)
        reason = None
        if {target.node for target in attempt.targets}.isdisjoint(name for edge in driven for name in edge):
            reason = reasons.TARGET_DID_NOT_RUN
        elif nodes is not None and not any(len(functions.intersection(edge)) == 2 for edge in driven):
            reason = reasons.NO_LIBRARY_EDGE
        return reason, _quoted(driven)

    def _read_nodes(self, files: tuple[tuple[str, bytes], ...]) -> Sequence[Node] | None:
        """Indexes a library.

        Without an indexer it gives None, and the gate alone judges whether enough ran.
        """
        indexer = installed().indexers.get(self._tracer.language)
        return indexer.index(Program(dict(files))).nodes if indexer and files else None

    def _cut_around(self, library: Mapping[str, bytes], functions: Sequence[str]) -> Mapping[str, bytes]:
        try:
            return self._admission.harvest.library(library).scissors.around(
                functions, self._harness.max_lines
            )
        except TooLongError as error:
            raise SkipError(TOO_LONG, str(error)) from None

    def _describe(self, candidate: Candidate) -> tuple[Harness, dict[str, Role]]:
        written = tuple(path for path in candidate.program.files if path not in candidate.library_files)
        roles: dict[str, Role] = dict.fromkeys(candidate.library_files, "library")
        roles |= dict.fromkeys(written, "stand_in")
        if (entry := self._tracer.entry(candidate.program)) in written:
            roles[entry] = "driver"
        return Harness(ModelHarnessGenerator.name, self._model, written), roles


def _quoted(edges: Sequence[Edge]) -> str:
    if not edges:
        return "No call was observed."
    lines = [f"{caller} -> {callee}" for caller, callee in edges[:_MOST_EDGES_QUOTED]]
    if len(edges) > len(lines):
        lines.append(f"and {len(edges) - len(lines)} more")
    return "\n".join(["The calls that were observed:", *lines])


def _as_rule(least: Least) -> str:
    amounts = ((least.edges, "different pairs of caller and callee"), (least.calls, "calls"))
    wanted = " and ".join(f"{count} {unit}" for count, unit in amounts if count)
    return wanted and f"it has at least {wanted}"
