"""`rebuild`: follows a manifest and says which sources came out differently."""

import hashlib
from pathlib import Path
from typing import Any

import attrs

from traceeval.backend.sources import open_source
from traceeval.building.manifest import Entry, Manifest
from traceeval.building.options import BuildOptions
from traceeval.building.source_build import SourceBuild
from traceeval.building.summary import SourceSummary
from traceeval.building.workers.side_by_side import WaitForEarlierVersions, side_by_side
from traceeval.building.workers.workers import Workers
from traceeval.common.textfiles import StrPath
from traceeval.corpus.instance import Instance
from traceeval.corpus.writer import Writer, writing
from traceeval.errors import TraceEvalError
from traceeval.tracing.settings import RunSettings


@attrs.frozen
class Rebuilt:
    """The result of following a manifest: what came out, and which sources differed or failed."""

    found: Manifest
    """The manifest with what really came out."""
    differences: dict[str, str]
    """Source to how it differs."""
    failures: dict[str, str]
    """Source to why it could not be built."""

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
    manifest: Manifest, base: Path, output: StrPath, settings: RunSettings, workers: Workers
) -> Rebuilt:
    """Builds every source of a manifest and compares the results. Its relative folders start at `base`."""
    entries, differences, failures = [], {}, {}
    runtimes: dict[str, str] = {}
    with writing(output) as writer:

        def build(
            entry: Entry, wait_for_earlier_versions: WaitForEarlierVersions
        ) -> list[SourceSummary] | TraceEvalError:
            try:
                return _build(entry, base, writer, settings, workers, wait_for_earlier_versions)
            except TraceEvalError as error:
                return error

        outcomes = side_by_side(build, manifest.sources, workers)
    for entry, built in zip(manifest.sources, outcomes, strict=True):
        if isinstance(built, TraceEvalError):
            failures[entry.source] = str(built)
            entries.append(attrs.evolve(entry, instances=None, hash=None))
            continue
        used = {one.language: one.runtime for one in built if one.ids}
        runtimes |= used
        entries.append(found := _as_found(entry, built, writer.root))
        if found.hash != entry.hash:
            differences[entry.source] = _explain(entry, found, manifest.runtimes, used)
    found_manifest = attrs.evolve(manifest, runtimes=dict(sorted(runtimes.items())), sources=tuple(entries))
    return Rebuilt(found_manifest, differences, failures)


def _build(
    entry: Entry,
    base: Path,
    writer: Writer,
    settings: RunSettings,
    workers: Workers,
    wait_for_earlier_versions: WaitForEarlierVersions,
) -> list[SourceSummary]:
    options = BuildOptions(
        limit=entry.limit,
        max_lines=entry.max_lines,
        languages=(entry.language,) if entry.language else (),
        settings=settings,
    )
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
    return summary.sources


def _as_found(entry: Entry, built: list[SourceSummary], root: Path) -> Entry:
    hashes = sorted(
        Instance(one.language, id, root / one.language / id).content_hash for one in built for id in one.ids
    )
    digest = hashlib.sha256("\n".join(hashes).encode()).hexdigest()
    return attrs.evolve(entry, checksum=built[0].checksum, instances=len(hashes), hash=f"sha256:{digest}")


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
