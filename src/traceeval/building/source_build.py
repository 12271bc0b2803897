"""Builds one source in one language."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from itertools import chain

import attrs

from traceeval.backend import Candidate, HarnessGenerator, HarnessOptions, Skipped, Source
from traceeval.backend.registry import installed
from traceeval.building.admission import Admission, Rules
from traceeval.building.checker import Checker
from traceeval.building.gate import Rejection
from traceeval.building.journal import Journal
from traceeval.building.options import BuildOptions
from traceeval.building.shelf import Describe, Shelf
from traceeval.building.storing import count_idle
from traceeval.building.summary import SourceSummary
from traceeval.building.workers import Workers
from traceeval.corpus.record import Harness, Role, plain, structured
from traceeval.corpus.writer import Writer, read_state, short_hash, slug
from traceeval.progress import progress
from traceeval.textfiles import json_bytes
from traceeval.version import __version__

DEFAULT_MAX_LINES = 400


def hash_source(source: Source) -> str:
    digest = hashlib.sha256()
    for path in source.paths:
        digest.update(f"{path!a}".encode() + hashlib.sha256(source.read(path)).digest())
    return digest.hexdigest()


class SourceBuild:
    def __init__(self, source: Source, source_hash: str, language: str, options: BuildOptions) -> None:
        self._source, self._source_hash, self._language, self._options = (
            source,
            source_hash,
            language,
            options,
        )
        self._tracer = installed().tracer(language)
        self._generators = [one for one in installed().generators if one.language == language]
        default_lines = next((one.default_max_lines for one in self._generators), DEFAULT_MAX_LINES)
        self._harness_options = HarnessOptions(
            max_lines=options.max_lines or default_lines,
            environment=options.settings.environments.get(language),
        )
        origin = source.origin
        self._name = f"{slug(origin.name)}_{short_hash(origin.kind, origin.name, origin.version, language)}"
        self._rejected: Counter[str] = Counter()

    def run(self, writer: Writer, workers: Workers) -> SourceSummary | None:
        """None if the source has nothing to offer in this language."""
        stored = read_state(writer.root, f"sources/{self._name}.json")
        journal = Journal(writer.work / f"{self._name}.jsonl")
        if stored and (summary := self._if_unchanged(stored, writer)):
            journal.discard()
            return summary
        offers = list(self._offers())
        if not offers:
            return None
        runtime = self._tracer.runtime(self._harness_options.environment)
        fingerprint = self._fingerprint(runtime)
        options = self._options
        shelf = Shelf(writer, self._source, self._language, options.repository, journal, fingerprint)
        checker = Checker(self._language, runtime, options.settings, workers, journal)
        support = tuple(name for one in self._generators for name in getattr(one, "support_files", ()))
        rules = Rules(self._tracer.suffixes, support, self._harness_options.max_lines)
        admission = Admission(checker, shelf, rules, options.limit)
        with progress(None, f"{self._source.origin.name} ({self._language})", unit="test") as self._bar:
            for generator, offered in offers:
                admission.offer(offered, _made_by(generator), self._hear)
        summary = self._summarize(shelf, runtime, fingerprint)
        writer.write_state(f"sources/{self._name}.json", plain(summary))
        journal.discard()
        return summary

    def _offers(self) -> Iterator[tuple[HarnessGenerator, Iterator[Candidate | Skipped]]]:
        for generator in self._generators:
            offered = iter(generator.generate(self._source, self._harness_options))
            if (first := next(offered, None)) is not None:
                yield generator, chain([first], offered)

    def _fingerprint(self, runtime: str) -> str:
        options, names = self._options, [generator.name for generator in self._generators]
        chosen = options.limit, self._harness_options.max_lines, options.repository, options.settings.limits
        has_environment = self._harness_options.environment is not None
        conditions = runtime, options.settings.confine, has_environment
        return short_hash(__version__, self._source_hash, names, chosen, conditions)

    def _if_unchanged(self, stored: object, writer: Writer) -> SourceSummary | None:
        # An environment's packages may have changed, and a log needs the rejections' evidence.
        if self._harness_options.environment or self._options.log:
            return None
        summary = structured(stored, SourceSummary, f"The record of {self._source.origin.name}")
        is_whole = all((writer.root / self._language / id).is_dir() for id in summary.ids)
        is_same = summary.fingerprint == self._fingerprint(self._tracer.runtime(None))
        return summary if is_whole and is_same else None

    def _hear(self, offered: Candidate | Skipped, rejection: Rejection | None) -> None:
        self._bar.update()
        if rejection is None:
            return
        self._rejected[rejection.reason] += 1
        if self._options.log:
            files = offered.program.files if isinstance(offered, Candidate) else {}
            entry = {
                "format": 1,
                "source": self._source.origin.name,
                "file": offered.file,
                "test": offered.test,
                **attrs.asdict(rejection),
                "program": {path: content.decode(errors="replace") for path, content in files.items()},
            }
            with self._options.log.open("ab") as log:
                log.write(json_bytes(entry, indent=None))

    def _summarize(self, shelf: Shelf, runtime: str, fingerprint: str) -> SourceSummary:
        counts = [count_idle(shelf.instance(id)) for id in shelf.ids]
        origin = self._source.origin
        return SourceSummary(
            kind=origin.kind,
            name=origin.name,
            version=origin.version,
            checksum=origin.checksum,
            language=self._language,
            runtime=runtime,
            fingerprint=fingerprint,
            ids=tuple(sorted(shelf.ids)),
            rejected=dict(sorted(self._rejected.items())),
            functions=sum(functions for _, functions in counts),
            functions_idle=sum(idle for idle, _ in counts),
        )


def _made_by(generator: HarnessGenerator) -> Describe:
    def describe(candidate: Candidate) -> tuple[Harness, dict[str, Role]]:
        library = candidate.library_files
        return Harness(generator.name), {
            path: "library" if path in library else "driver" for path in candidate.program.files
        }

    return describe
