"""Sets aside what has been damaged since a source was built, so that building it again restores it."""

import contextlib
from pathlib import Path

from traceeval.building.summary import SourceSummary, read_summaries
from traceeval.common.progress import note
from traceeval.common.textfiles.json_text import read_json
from traceeval.corpus import corpus, record
from traceeval.corpus.ids import built_ids
from traceeval.corpus.instance import Instance
from traceeval.corpus.layout import STATE, subfolders
from traceeval.corpus.writer import Writer
from traceeval.errors import InputError
from traceeval.source.records import Origin


def usable_summaries(writer: Writer, name: str) -> list[SourceSummary]:
    """What the last build of a source recorded, or nothing if that record is damaged."""
    try:
        return read_summaries(writer.root, name)
    except InputError:
        relative = f"{STATE}/sources/{name}.json"
        if _is_newer(writer.root / relative, corpus.FORMAT):
            raise
        _set_aside(writer, relative)
        return []


def set_damaged_aside(writer: Writer, origin: Origin, earlier: list[SourceSummary]) -> None:
    """Takes the source's damaged instances out of the corpus. Folders that `build` did not write stay."""
    listed = {(summary.language, id) for summary in earlier for id in summary.ids}
    for language in sorted(subfolders(writer.root)):
        for id in built_ids(writer.root / language, origin.name):
            instance = Instance(language, id, writer.root / language / id)
            try:
                is_damaged = instance.record is None and (language, id) in listed
                if instance.record and instance.record.origin.identity == origin.identity:
                    is_damaged = instance.content_hash != instance.record.content_hash
            except InputError:
                if _is_newer(instance.folder / "instance.json", record.FORMAT):
                    raise
                is_damaged = True
            if is_damaged:
                _set_aside(writer, instance.key)


def _is_newer(path: Path, supported: int) -> bool:
    """A file from a later release is not damaged, and must be left as it is."""
    with contextlib.suppress(InputError):
        match read_json(path):
            case {"format": int(version)}:
                return version > supported
    return False


def _set_aside(writer: Writer, relative: str) -> None:
    note(f"{relative} is damaged, so it is built again. What was there is in {writer.set_aside(relative)}.")
