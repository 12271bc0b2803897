"""Builds one source in one language: first from its tests, and then from drivers that a model writes."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from itertools import chain

import attrs

from traceeval.backend import Candidate, HarnessGenerator, HarnessOptions, Skipped, Source
from traceeval.backend.registry import installed
from traceeval.building.alone.admission import Admission, Rules
from traceeval.building.alone.written import WrittenDrivers
from traceeval.building.gate.checker import Checker
from traceeval.building.gate.gate import Least, Rejection
from traceeval.building.gate.journal import Journal
from traceeval.building.gate.slow import SlowPrograms
from traceeval.building.options import BuildOptions
from traceeval.building.storage.rejections import Rejections
from traceeval.building.storage.stored_instances import Describe, StoredInstances
from traceeval.building.storage.storing import roles_of
from traceeval.building.summary import SourceSummary
from traceeval.building.workers.readiness import Needs
from traceeval.building.workers.workers import Workers
from traceeval.common.progress import progress
from traceeval.corpus.record import Harness, Role
from traceeval.corpus.writer import Writer
from traceeval.models import Asker

DEFAULT_MAX_LINES = 400
_MADE_AHEAD, _MADE_AHEAD_UNDER_CAP = 512, 16
"""How many outputs a generator makes in advance. Under a cap it is few, since they may never be wanted."""


class LanguageBuild:
    """The build of one source in one language, for programs that run alone.

    Call `open`, then `fill` as often as needed, then `summarize`. It works in steps so that a source's
    languages can share one cap.
    """

    def __init__(
        self,
        source: Source,
        language: str,
        options: BuildOptions,
        workers: Workers,
        asker: Asker | None,
        cleanup: contextlib.ExitStack,
    ) -> None:
        registry = installed()
        self.language = language
        self.is_exhausted = False
        self._source, self._options = source, options
        self._workers, self._cleanup = workers, cleanup
        self._tracer = registry.tracer(language)
        generators = [one for one in registry.generators if one.language == language]
        max_lines = options.max_lines or next(
            (one.default_max_lines for one in generators), DEFAULT_MAX_LINES
        )
        support = tuple(name for one in generators for name in getattr(one, "support_files", ()))
        self._rules = Rules(language, self._tracer.suffixes, support, max_lines, options.families_only)
        self._slow = None if options.slow is None else SlowPrograms(options.slow)
        self._harness = HarnessOptions(
            max_lines=max_lines, environment=options.settings.environments.get(language)
        )
        self._rejections = Rejections(source.origin.name, options.log)
        self._outputs = [output for output in map(self._from_first_candidate, generators) if output]
        self._writing: WrittenDrivers | None = None
        if asker and (slicer := registry.slicers.get(language)):
            writing = WrittenDrivers(source, self._tracer, slicer, asker, options, self._harness)
            self._writing = writing if writing.has_work else None

    @property
    def has_candidates(self) -> bool:
        return bool(self._outputs or self._writing)

    @property
    def has_verdicts(self) -> bool:
        return bool(self._rejections.counts)

    @property
    def doubts(self) -> Counter[str]:
        return self._rejections.doubts

    @property
    def failed_requests(self) -> list[str]:
        return self._writing.generator.errors if self._writing else []

    @property
    def count(self) -> int:
        return len(self._admission.stored.ids)

    @property
    def added(self) -> int:
        return self._admission.stored.added

    def open(self, writer: Writer, journal: Journal, fingerprint: str) -> None:
        """Gets ready to add to a corpus. Raises `UnavailableError` if there is work and no runtime for it."""
        self._runtime = self._tracer.runtime(self._harness.environment) if self.has_candidates else ""
        if self.has_candidates:
            self._workers.require(Needs(self.language, self._runtime, self._options.settings))
        stored = StoredInstances(
            writer, self._source, self.language, self._options.repository, journal, fingerprint
        )
        least = Least(self._options.min_edges or 0, self._options.min_calls or 0)
        settings = self._options.settings
        checker = Checker(self.language, self._runtime, settings, self._workers, journal, least, self._slow)
        self._admission = Admission(checker, stored, self._rules)
        self._steps = self._work(checker)
        self.is_exhausted = not self.has_candidates

    def fill(self, more: int | None) -> None:
        """Goes on until `more` instances are added, or there is nothing left to try."""
        self._admission.limit = None if more is None else self.count + more
        with progress(None, f"{self._source.origin.name} ({self.language})", unit="test") as self._bar:
            self.is_exhausted = not next(self._steps, False)

    def summarize(self, fingerprint: str) -> SourceSummary:
        summary = self._admission.stored.summarize(self._runtime, fingerprint, self._rejections.counts)
        slow = tuple(sorted(self._slow.met)) if self._slow else ()
        return attrs.evolve(summary, model=self._writing.summarize() if self._writing else None, slow=slow)

    def _from_first_candidate(
        self, generator: HarnessGenerator
    ) -> tuple[str, Iterator[Candidate | Skipped]] | None:
        """Skips to a generator's first candidate, and returns its name and outputs, or None if
        it has none.
        """
        generated = self._generate(generator)
        for one in generated:
            if isinstance(one, Candidate):
                return generator.name, chain([one], generated)
            self._rejections.add(one, Rejection(one.reason, one.detail))
        return None

    def _generate(self, generator: HarnessGenerator) -> Iterator[Candidate | Skipped]:
        if not any(path.endswith(self._tracer.suffixes) for path in self._source.paths):
            return iter(generator.generate(self._source, self._harness))  # Too little to start a process for.
        ahead = _MADE_AHEAD if self._options.limit is None else _MADE_AHEAD_UNDER_CAP
        generated = self._workers.generate(generator, self._source, self._harness, ahead)
        return self._cleanup.enter_context(contextlib.closing(generated))

    def _work(self, checker: Checker) -> Iterator[bool]:
        """Pauses whenever the cap is reached."""
        admission = self._admission
        for name, generated in self._outputs:
            yield from admission.consider(generated, _made_by(name), self._hear)
        if self._writing:
            yield from self._writing.work(admission, checker, self._hear)

    def _hear(self, generated: Candidate | Skipped, rejection: Rejection | None) -> None:
        self._bar.update()
        if rejection:
            self._rejections.add(generated, rejection)


def _made_by(generator: str) -> Describe:
    def describe(candidate: Candidate) -> tuple[Harness, dict[str, Role]]:
        return Harness(generator), roles_of(candidate)

    return describe
