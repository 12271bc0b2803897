"""Builds one source in all its languages, unless it has been built in just this way before."""

import contextlib
import math
from collections import Counter

from traceeval.backend import Source
from traceeval.backend.registry import installed
from traceeval.building.alone.language_build import LanguageBuild
from traceeval.building.gate.journal import Journal
from traceeval.building.in_place.language_build import InPlaceLanguageBuild
from traceeval.building.options import BuildOptions
from traceeval.building.questions import add_items
from traceeval.building.storage.folder_names import named_apart
from traceeval.building.storage.repair import set_damaged_aside, usable_summaries
from traceeval.building.summary import IN_PLACE_ADVICE, BuildSummary, SourceSummary, write_summaries
from traceeval.building.workers.workers import Workers
from traceeval.common.languages import KNOWN_BACKENDS, canonical_language
from traceeval.common.progress import note
from traceeval.corpus.instance import Instance
from traceeval.corpus.writer import Writer, short_hash, slug
from traceeval.errors import TraceEvalError, UnavailableError
from traceeval.models import Asker
from traceeval.recording.record import languages_to_record
from traceeval.source.copying import source_digest


class SourceBuild:
    """The build of one source: repairs what is damaged, fills each language, and stores the summary."""

    def __init__(
        self, source: Source, options: BuildOptions, writer: Writer, workers: Workers, asker: Asker | None
    ) -> None:
        source = named_apart(source, writer.root)
        self._source, self._options, self._writer = source, options, writer
        self._workers, self._asker = workers, asker
        origin = source.origin
        self._name = f"{slug(origin.name)}_{short_hash(*origin.identity)}"
        self._languages = sorted(set(map(canonical_language, options.languages)) or installed().tracers)
        if options.in_place:
            self._name += "_in-place"
            self._languages = languages_to_record(options.languages, options.settings)
        self._fingerprint = self._take_fingerprint()
        self._failures: list[TraceEvalError] = []
        self._added = 0

    def run(self) -> BuildSummary:
        earlier = usable_summaries(self._writer, self._name)
        set_damaged_aside(self._writer, self._source.origin, earlier)
        journal = Journal(self._writer.work / f"{self._name}.jsonl")
        with contextlib.ExitStack() as cleanup:
            built = self._if_unchanged(earlier) or self._build(journal, cleanup)
        if built:
            others = [one for one in earlier if one.language not in {new.language for new in built}]
            write_summaries(self._writer, self._name, [*others, *built])
        if all(one.fingerprint for one in built):
            journal.discard()
        self._explain_gaps(built)
        return BuildSummary(built, self._failures, self._added)

    def _take_fingerprint(self) -> str:
        options = self._options
        model = self._asker and self._asker.model
        return short_hash(
            (installed().releases, source_digest(self._source), self._languages),
            (options.limit, options.max_lines, options.repository, options.tests, options.test_command),
            (options.min_edges, options.min_calls, *filter(None, [options.since, options.families_only])),
            (options.settings.limits, options.settings.confine, sorted(options.settings.environments)),
            model and (model.name, dict(model.identity), model.settings.shaping, options.repairs),
        )

    def _if_unchanged(self, earlier: list[SourceSummary]) -> list[SourceSummary]:
        # An environment's packages may have changed, and a log needs the rejections' evidence.
        if self._options.settings.environments or self._options.log:
            return []
        same = [one for one in earlier if one.fingerprint == self._fingerprint]
        return same if all(map(self._still_holds, same)) else []

    def _still_holds(self, summary: SourceSummary) -> bool:
        try:
            runtime = summary.runtime and installed().tracer(summary.language).runtime(None)
        except UnavailableError:
            return False
        folder = self._writer.root / summary.language
        return runtime == summary.runtime and all((folder / id).is_dir() for id in summary.ids)

    def _build(self, journal: Journal, cleanup: contextlib.ExitStack) -> list[SourceSummary]:
        builds = []
        for language in self._languages:
            try:
                build = self._language_build(language, cleanup)
                if build.has_candidates or build.has_verdicts:
                    build.open(self._writer, journal, self._fingerprint)
                    builds.append(build)
            except UnavailableError as error:
                self._failures.append(error)
        self._fill(builds)
        self._added = sum(build.added for build in builds)
        if errors := [error for build in builds for error in build.failed_requests]:
            message = (
                f"{len(errors)} requests failed ({errors[0]}); run the same command again to retry them."
            )
            self._failures.append(TraceEvalError(message))
        summaries = [build.summarize(self._fingerprint) for build in builds]
        self._add_items(summaries, builds)
        doubts = sum((build.doubts for build in builds), Counter[str]())
        for cause, count in doubts.items():
            note(
                f"Warning: {count:,} of {self._source.origin.name}'s rejections may be no fault of the "
                f"program, since {cause}; the same command tries them again."
            )
        if self._failures or doubts or any(one.model and one.model.stopped_by_budget for one in summaries):
            return [one.unfinished() for one in summaries]
        return summaries

    def _add_items(
        self, built: list[SourceSummary], builds: list[LanguageBuild | InPlaceLanguageBuild]
    ) -> None:
        root = self._writer.root
        ready = {
            paths: suite
            for build in builds
            if isinstance(build, InPlaceLanguageBuild)
            for paths, suite in build.suites_with_instances.items()
        }
        instances = (Instance(one.language, id, root / one.language / id) for one in built for id in one.ids)
        outcome = add_items(instances, self._writer, self._options.settings, self._workers, ready)
        if failures := outcome.failures:
            note(
                f"Warning: the calls of {len(failures):,} of {self._source.origin.name}'s instances could "
                "not be logged, so they have only a graph; `traceeval questions` tries them again."
            )

    def _language_build(
        self, language: str, cleanup: contextlib.ExitStack
    ) -> LanguageBuild | InPlaceLanguageBuild:
        if self._options.in_place:
            return InPlaceLanguageBuild(self._source, language, self._options, self._workers, cleanup)
        return LanguageBuild(self._source, language, self._options, self._workers, self._asker, cleanup)

    def _fill(self, builds: list[LanguageBuild | InPlaceLanguageBuild]) -> None:
        """Languages share the cap evenly, and what one cannot use goes to the others."""
        limit = self._options.limit
        while active := [build for build in builds if not build.is_exhausted]:
            for position, build in enumerate(active):
                if limit is None:
                    build.fill(None)
                elif (room := limit - sum(one.count for one in builds)) > 0:
                    build.fill(math.ceil(room / (len(active) - position)))
                else:
                    return

    def _explain_gaps(self, built: list[SourceSummary]) -> None:
        registry, origin = installed(), self._source.origin
        lacking = [
            registry.missing(known.language)
            for known in KNOWN_BACKENDS
            if known.language not in registry.tracers
            and any(path.endswith(known.suffixes) for path in self._source.paths)
        ]
        if self._failures or any(one.ids for one in built):
            for error in lacking:
                note(f"Part of {origin.name} was not looked at. {error}")
        elif built:
            message = f"No program of {origin.name} was accepted; `build --log FILE` gives the evidence."
            if any(one.lost_to_conversion for one in built):
                message += f" {IN_PLACE_ADVICE}"
            self._failures.append(TraceEvalError(message))
        else:
            self._failures.append(lacking[0] if lacking else self._nothing_to_try())

    def _nothing_to_try(self) -> TraceEvalError:
        origin = self._source.origin
        if self._asker:
            return TraceEvalError(f"{origin.name} has no functions to write drivers for; check the source.")
        fix = "give a folder that has some"
        if origin.kind not in ("folder", "git"):
            fix = f"try its repository, {origin.upstream}" if origin.upstream else "try its repository's URL"
        if self._options.in_place:
            return TraceEvalError(f"{origin.name} has no tests that traceeval can find; {fix}.")
        return TraceEvalError(f"{origin.name} has no tests to make programs from; {fix}, or use --model.")
