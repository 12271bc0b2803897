"""Recognizes a run that is finished and up to date, so that asking for it again costs almost nothing.

A receipt is only a short cut. Without one that fits, every prompt is written and every reply is read again.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import attrs

from traceeval.answering.run import ANSWERS_FILE, INFO_FILE, REPLIES_FILE, Run
from traceeval.answering.summary import Summary
from traceeval.common.shapes import structured
from traceeval.common.textfiles import StrPath
from traceeval.common.textfiles.json_text import json_bytes
from traceeval.common.textfiles.versions import read_stored
from traceeval.common.textfiles.whole import write_whole
from traceeval.corpus.changes import settled_before, state_of
from traceeval.corpus.corpus import Corpus
from traceeval.errors import InputError
from traceeval.models.records import digest

FORMAT = 1
RECEIPT_FILE = ".receipt.json"

_OUR_CODE = Path(__file__).parents[1]


@attrs.frozen
class _Stored:
    settled: int
    seal: str
    summary: Summary


class Receipt:
    """Ties a run's folder and its summary to all that they were made from.

    That is the files of the instances, traceeval's own code, and `asked`: JSON data on the model, the
    prompt and the selection.
    """

    def __init__(self, folder: StrPath, asked: object, read: Sequence[Corpus]) -> None:
        self._folder = Path(folder)
        self._asked = asked
        self._read = read

    def redeem(self, corpus: Corpus) -> Run | None:
        """The run in the folder, if nothing that it was made from has changed, and nor has it."""
        path = self._folder / RECEIPT_FILE
        try:
            stored = structured(read_stored(path, FORMAT), _Stored, str(path))
            if stored.seal != self._seal(self._state(stored.settled), stored.summary):
                return None
        except (InputError, OSError):
            return None
        run = Run.load(self._folder, corpus=corpus)
        run.keep_summary(stored.summary)
        return run

    def begin(self) -> None:
        """Notes the state of the files before they are read, so that a change during the run counts too."""
        self._settled = settled_before()
        self._state_before = self._state(self._settled)

    def issue(self, summary: Summary) -> None:
        """Vouches for the run that is now in the folder."""
        stored = _Stored(self._settled, self._seal(self._state_before, summary), summary)
        write_whole(self._folder / RECEIPT_FILE, json_bytes({"format": FORMAT} | attrs.asdict(stored)))

    def _state(self, settled: int) -> str:
        folders = [state_of(corpus.folders(), settled) for corpus in self._read]
        return digest([self._asked, state_of([_OUR_CODE], settled), folders])

    def _seal(self, state: str, summary: Summary) -> str:
        parts: list[object] = [state, attrs.asdict(summary)]
        for name in (INFO_FILE, ANSWERS_FILE, REPLIES_FILE):
            with (self._folder / name).open("rb") as stream:
                parts.append(hashlib.file_digest(stream, "sha256").hexdigest())
        return digest(parts)
