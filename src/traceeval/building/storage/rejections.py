"""Counts what a build turns away, and logs the evidence if the user asked for it."""

import threading
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from traceeval.backend import Candidate, Skipped
from traceeval.backend.reasons import NEEDS_ITS_RUNNER
from traceeval.building.gate.gate import Rejection
from traceeval.building.gate.reasons import OF_OUTCOME
from traceeval.common.textfiles.json_text import json_bytes
from traceeval.sandbox import Outcome

LOG_FORMAT = 1
_FAILURES = (OF_OUTCOME[Outcome.CRASH], OF_OUTCOME[Outcome.COMPILE_ERROR])
_LOGGING = threading.Lock()


class Rejections:
    """Counts the rejections of one source in one language, and appends each to the user's log."""

    def __init__(self, source_name: str, log: Path | None) -> None:
        self.counts: Counter[str] = Counter()
        self.doubts: Counter[str] = Counter()
        """For each way in which the machine may have failed, how many rejections it may have caused."""
        self._source_name, self._log = source_name, log

    def add(self, generated: Candidate | Skipped, rejection: Rejection) -> None:
        if isinstance(generated, Candidate) and generated.lacks and rejection.reason in _FAILURES:
            detail = f"It lacks {generated.lacks}. {rejection.detail}"
            rejection = Rejection(NEEDS_ITS_RUNNER, detail, rejection.doubt)
        self.counts[rejection.reason] += 1
        if rejection.doubt:
            self.doubts[rejection.doubt] += 1
        if self._log:
            files: Mapping[str, bytes] = {}
            if isinstance(generated, Candidate):
                files = (generated.driver if generated.is_whole else generated.program).files
            entry = {
                "format": LOG_FORMAT,
                "source": self._source_name,
                "file": generated.file,
                "test": generated.test,
                "reason": rejection.reason,
                "detail": rejection.detail,
                "program": {path: content.decode(errors="replace") for path, content in files.items()},
            }
            with _LOGGING, self._log.open("ab") as log:
                log.write(json_bytes(entry, indent=None))
