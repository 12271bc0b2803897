"""`rebuild`: follows a manifest and says which sources came out differently."""

import hashlib
from pathlib import Path
from typing import Any

import attrs

from traceeval.backend.sources import open_source
from traceeval.building.gate.slow import SlowPrograms
from traceeval.building.in_place.projects import read_suite, with_suite_limits
from traceeval.building.manifest import Entry, Manifest
from traceeval.building.options import BuildOptions
from traceeval.building.source_build import SourceBuild
from traceeval.building.summary import SourceSummary
from traceeval.building.variants import add_variants
from traceeval.building.workers.side_by_side import WaitForEarlierVersions, side_by_side
from traceeval.building.workers.workers import Workers
from traceeval.common.textfiles import StrPath
from traceeval.corpus.corpus import Corpus, load
from traceeval.corpus.splits import Key
from traceeval.corpus.writer import Writer, writing
from traceeval.errors import InputError, TraceEvalError
from traceeval.recording.selection import tests_pattern
from traceeval.tracing.settings import RunSettings

_PATIENCE = 10
_LADDER_CALLS = 20_000
"""Room for the lowest three rungs. `vary --kind longer` adds the others."""


@attrs.frozen
class Rebuilt:
    """The result of following a manifest: what came out, and which sources differed or failed."""

    found: Manifest
    """The manifest with what really came out."""
    differences: dict[str, str]
    """Source to how it differs."""
    failures: dict[str, str]
    """Source to why it could not be built."""
    sides: dict[Key, str]
    """The split of each instance, if the manifest gives its sources one."""

    @property
    def instances(self) -> int:
        return sum(entry.instances or 0 for entry in self.found.sources)

    def to_dict(self) -> dict[str, Any]:
        return {
            "sources": len(self.found.sources),
            "instances": self.instances,
            "differing": self.differences | self.failures,
        }

    def __str__(self) -> str:
        problems = self.differences | self.failures
        total = (
            f"{self.instances:,} instances from {len(self.found.sources)} sources; {len(problems)} differ."
        )
        return "\n".join([*(f"{source}: {problem}" for source, problem in problems.items()), total])


def rebuild(
    manifest: Manifest,
    base: Path,
    output: StrPath,
    settings: RunSettings,
    workers: Workers,
    split: str | None = None,
) -> Rebuilt:
    """Builds the sources of a manifest, or of one `split`, and compares the results.

    The manifest's relative folders start at `base`.
    """
    chosen = [entry for entry in manifest.sources if split in (None, entry.split)]
    if not chosen:
        raise InputError(f"The manifest puts no source in {split}; leave out --split.")
    entries, differences, failures = [], {}, {}
    runtimes: dict[str, str] = {}
    sides: dict[Key, str] = {}
    with writing(output) as writer:

        def build(
            entry: Entry, wait_for_earlier_versions: WaitForEarlierVersions
        ) -> list[SourceSummary] | TraceEvalError:
            try:
                options = _options(entry, _patience(settings, manifest, entry))
                return _build(entry, base, writer, options, workers, wait_for_earlier_versions)
            except TraceEvalError as error:
                return error

        outcomes = side_by_side(build, chosen, workers)
    for entry, built in zip(chosen, outcomes, strict=True):
        if isinstance(built, TraceEvalError):
            failures[entry.source] = str(built)
            entries.append(attrs.evolve(entry, instances=None, hash=None))
            continue
        used = {one.language: one.runtime for one in built if one.ids}
        runtimes |= used
        keys = [(one.language, id) for one in built for id in one.ids]
        sides |= dict.fromkeys(keys, entry.split) if entry.split else {}
        instances = load(writer.root).with_keys(sorted(keys))
        slow = _add_variants(entry, instances, _patience(settings, manifest, entry), workers)
        entries.append(found := _as_found(entry, built, load(writer.root).with_keys(sorted(keys)), slow))
        if found.hash != entry.hash:
            differences[entry.source] = _explain(entry, found, manifest.runtimes, used)
    found_manifest = attrs.evolve(manifest, runtimes=dict(sorted(runtimes.items())), sources=tuple(entries))
    return Rebuilt(found_manifest, differences, failures, sides)


def _patience(settings: RunSettings, manifest: Manifest, entry: Entry) -> RunSettings:
    """What is too slow is decided once, and listed. After that, a slower machine must not add to it."""
    if entry.in_place:
        return with_suite_limits(settings)
    if manifest.timeout is None:
        return settings
    timeout = max(settings.limits.timeout, _PATIENCE * manifest.timeout) if entry.hash else manifest.timeout
    return attrs.evolve(settings, limits=attrs.evolve(settings.limits, timeout=timeout))


def _options(entry: Entry, settings: RunSettings) -> BuildOptions:
    return BuildOptions(
        limit=entry.limit,
        max_lines=entry.max_lines,
        languages=(entry.language,) if entry.language else (),
        repository=entry.repository,
        in_place=entry.in_place,
        tests=tests_pattern(entry.tests),
        families_only=entry.families_only,
        slow=entry.slow,
        suites=entry.suites,
        settings=settings,
    )


def _build(
    entry: Entry,
    base: Path,
    writer: Writer,
    options: BuildOptions,
    workers: Workers,
    wait_for_earlier_versions: WaitForEarlierVersions,
) -> list[SourceSummary]:
    with open_source(base / entry.source if (base / entry.source).is_dir() else entry.source) as source:
        if entry.checksum and source.origin.checksum != entry.checksum:
            raise TraceEvalError(
                f"Its checksum is {source.origin.checksum}, not {entry.checksum}, so it was not built; "
                "check which registry you are set up for."
            )
        wait_for_earlier_versions(source.origin.name)
        summary = SourceBuild(source, options, writer, workers, None).run()
    if summary.failures:
        raise summary.failures[0]
    if entry.in_place and not entry.hash and (hung := [id for one in summary.sources for id in one.slow]):
        raise TraceEvalError(
            f'{hung[0]} timed out, and might not on another machine; choose other tests under "tests".'
        )
    return summary.sources


def _add_variants(entry: Entry, instances: Corpus, settings: RunSettings, workers: Workers) -> set[str]:
    """Makes the variants that an entry asks for, and returns the keys of those that were too slow."""
    slow = SlowPrograms(entry.slow)
    if entry.renamed:
        add_variants(instances.sample(entry.renamed), ["renamed"], settings, workers, slow=slow)
    if entry.ladders:
        settings = attrs.evolve(settings, limits=attrs.evolve(settings.limits, calls=_LADDER_CALLS))
        longest = _longest_of_families(instances, entry.ladders)
        add_variants(longest, ["longer"], settings, workers, slow=slow)
    return slow.met


def _longest_of_families(instances: Corpus, count: int) -> Corpus:
    """The largest graphs, which most often have irregular runs, with at most one of any family."""
    ranked = sorted(instances, key=lambda one: (len(one.graph.edges), one.id))
    best = {one.family or one.id: one for one in ranked}.values()
    chosen = sorted(best, key=lambda one: (len(one.graph.edges), one.id))[-count:]
    return instances.with_keys(sorted((one.language, one.id) for one in chosen))


def _as_found(entry: Entry, built: list[SourceSummary], instances: Corpus, slow: set[str]) -> Entry:
    kinds = [kind for kind, count in (("renamed", entry.renamed), ("longer", entry.ladders)) if count]
    hashes = sorted(one.content_hash for one in instances.select(variants=kinds))
    digest = hashlib.sha256("\n".join(hashes).encode()).hexdigest()
    stored = sorted({one.record.in_place.suite for one in instances if one.record and one.record.in_place})
    return attrs.evolve(
        entry,
        checksum=built[0].checksum,
        instances=len(instances),
        hash=f"sha256:{digest}",
        slow=() if entry.in_place else tuple(sorted(slow.union(entry.slow, *(one.slow for one in built)))),
        suites=entry.suites or tuple(read_suite(instances.layout.root / path).facts for path in stored),
    )


def _explain(expected: Entry, found: Entry, pinned: dict[str, str], used: dict[str, str]) -> str:
    if expected.hash is None:
        return "The manifest has no hash for it; --update records one."
    cause = f"It gave {found.instances} instances, not {expected.instances}."
    if found.instances == expected.instances:
        cause = "It gave as many instances as expected, with other content."
    for language, runtime in used.items():
        if pinned.get(language, runtime) != runtime:
            cause += f" The manifest was made on {pinned[language]}, and this is {runtime}."
    return cause
