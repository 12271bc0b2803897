"""What a prompt shows of a test besides code: which test it is, its parameters and its data files."""

from collections.abc import Collection, Iterable

from traceeval.backend import STATEMENT, Part, Source, Span, Suite
from traceeval.building.gate.gate import RejectedError
from traceeval.building.in_place.reasons import LARGE_DATA, LARGE_PARAMETERS
from traceeval.cutting.codebase import Codebase
from traceeval.program import LABEL_FILES
from traceeval.recording.running import Isolated

_MOST_DATA_LINES = 300
_MOST_DATA_BYTES = 12_000
"""For all of a test's data files together."""
_MOST_PARAMETER_CHARACTERS = 4000


class Inputs:
    """Finds the inputs of one suite's tests."""

    def __init__(self, source: Source, suite: Suite, codebase: Codebase, suffixes: tuple[str, ...]) -> None:
        self._source, self._facts, self._codebase, self._suffixes = source, suite.facts, codebase, suffixes
        self._known = frozenset(source.paths)
        self._shown_as = {path: shown for shown, path in suite.source_paths.items()}

    def data_files(self, isolated: Isolated, needs: Collection[Part]) -> dict[str, bytes]:
        """The files that the test read, and those that the top-level code which it rests on read."""
        if len(isolated.witnessed.parameters) > _MOST_PARAMETER_CHARACTERS:
            raise RejectedError(LARGE_PARAMETERS)
        paths = set(isolated.witnessed.reads)
        for read in isolated.loading_reads:
            file = self._shown_as.get(read.by, read.by)
            part = None if read.line is None else self._codebase.part_at(file, Span(read.line, read.line))
            if part in needs if part else any(self._codebase.file[one] == file for one in needs):
                paths.add(read.path)
        files: dict[str, bytes] = {}
        for path in sorted(paths & self._known):
            if (self._source.root / path).stat().st_size > _MOST_DATA_BYTES:
                raise RejectedError(LARGE_DATA, path)
            files[self._data_path(path)] = content = self._source.read(path)
            together = b"".join(files.values())
            if (
                not _is_text(content)
                or len(together) > _MOST_DATA_BYTES
                or together.count(b"\n") > _MOST_DATA_LINES
            ):
                raise RejectedError(LARGE_DATA, path)
        return files

    def statement(self, isolated: Isolated, loaded_later: Iterable[str]) -> bytes:
        """Writes the file that tells a reader which test is meant, and what it ran with.

        `loaded_later` is the top-level code that makes calls during any test of the family.
        """
        seen, facts = isolated.witnessed, self._facts
        fields = {
            "Test": seen.test.id,
            "Its file": self._shown_as.get(seen.test.file, seen.test.file),
            "Parameters": seen.parameters,
            "Runner": f"{facts.runner}, on {facts.runtime} under Linux",
            "Installed": ", ".join(facts.dependencies),
            "Not yet loaded when the test starts": ", ".join(sorted(loaded_later)),
        }
        text = "".join(f"{name}: {value}\n" for name, value in fields.items() if value)
        return text.encode(errors="backslashreplace")

    def _data_path(self, path: str) -> str:
        """Data must not pass for code, or for one of an instance's own files."""
        shown = self._shown_as.get(path, path)
        is_taken = shown in (*LABEL_FILES, STATEMENT, "README.md") or shown.endswith(self._suffixes)
        return f"{shown}.txt" if is_taken else shown


def _is_text(content: bytes) -> bool:
    return b"\0" not in content and content.decode(errors="ignore").encode() == content
