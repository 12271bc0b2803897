"""Keeps a project and its suites' versions in the corpus, so that `verify` needs nothing else."""

import contextlib
import io
import re
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import attrs

from traceeval.backend import Origin, Skipped, Source, Suite, SuiteFacts, unpack
from traceeval.common.shapes import plain, structured
from traceeval.common.textfiles.json_text import json_bytes
from traceeval.common.textfiles.versions import read_stored
from traceeval.corpus.layout import STATE
from traceeval.corpus.parquet.corpus_files import is_own_file
from traceeval.corpus.record import InPlace
from traceeval.corpus.writer import Writer, short_hash, slug
from traceeval.errors import InputError
from traceeval.recording.running import SUITE_LIMITS, suites_of
from traceeval.sandbox import Limits
from traceeval.source.copying import source_digest
from traceeval.source.folder import list_source
from traceeval.tracing.settings import RunSettings

FORMAT = 1
_SECRETS = re.compile(r"(?:.*/)?\.env(?:\.(?:.*\.)?local)?|\.netrc|\.pypirc")


@attrs.frozen(kw_only=True)
class StoredSuite:
    """All that it takes to set a suite up again, besides the project's files."""

    origin: Origin
    facts: SuiteFacts
    command: str | None = None


def without_secrets(source: Source) -> Source:
    """Leaves out of a local folder the files in which developers keep keys, since a corpus gets passed on."""
    if source.origin.kind != "folder":
        return source
    return attrs.evolve(source, paths=tuple(path for path in source.paths if not _SECRETS.fullmatch(path)))


def store_project(writer: Writer, source: Source, suite: StoredSuite) -> InPlace:
    """Saves a project's files and a suite's facts in the corpus, and returns where they are."""
    stem = f"{STATE}/projects/{slug(source.origin.name)}"
    stored = InPlace(
        project=f"{stem}_{source_digest(source)[:16]}.zip", suite=f"{stem}_{short_hash(suite)}.json"
    )
    if not (writer.root / stored.project).exists():
        writer.replace_file(stored.project, _zipped(source))
    writer.replace_file(stored.suite, json_bytes({"format": FORMAT, **plain(suite)}))
    return stored


def read_suite(path: Path) -> StoredSuite:
    """Reads the facts that `store_project` saved."""
    return structured(read_stored(path, FORMAT), StoredSuite, str(path))


@contextlib.contextmanager
def stored_project(root: Path, stored: InPlace) -> Iterator[tuple[Source, StoredSuite]]:
    """Unpacks the project into a temporary folder."""
    for path in (stored.project, stored.suite):
        if not is_own_file(root, path):
            raise InputError(f"{root} lacks {path}, which its test needs; restore it, or build again.")
    suite = read_suite(root / stored.suite)
    with tempfile.TemporaryDirectory(prefix="traceeval-source-") as scratch:
        unpack(root / stored.project, Path(scratch), name=str(root / stored.project))
        yield Source(Path(scratch), list_source(Path(scratch)), suite.origin), suite


def with_suite_limits(settings: RunSettings) -> RunSettings:
    """The same settings, with no limit below what a suite needs."""
    given, least = attrs.asdict(settings.limits), attrs.asdict(SUITE_LIMITS)
    return attrs.evolve(settings, limits=Limits(**{name: max(given[name], least[name]) for name in given}))


@contextlib.contextmanager
def suite_again(
    root: Path, language: str, stored: InPlace, settings: RunSettings
) -> Iterator[tuple[Suite | Skipped, StoredSuite]]:
    """Sets a stored suite up, or says why that cannot be done."""
    with (
        stored_project(root, stored) as (source, suite),
        suites_of(source, language, settings, command=suite.command, again=suite.facts) as found,
    ):
        yield next(found, Skipped(reason="it was not found", file="")), suite


def _zipped(source: Source) -> bytes:
    """The same files always give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in source.paths:
            member = zipfile.ZipInfo(path.encode(errors="replace").decode())
            is_executable = (source.root / path).stat().st_mode & 0o100
            member.external_attr = (0o100755 if is_executable else 0o100644) << 16
            archive.writestr(member, source.read(path), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
