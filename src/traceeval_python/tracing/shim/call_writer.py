"""Writes the call log, in the files that the core's `read_call_log` reads."""

from collections.abc import Callable
from os import O_CREAT, O_WRONLY, close, register_at_fork, write
from os import open as open_descriptor

from .report import LOST, Witness, mapped_file

NO_CALL = -1
_CALLS_IN_A_FILE = 1 << 17
_HEAD_BYTES = _CALL_BYTES = 8
_SIZE = _HEAD_BYTES + _CALLS_IN_A_FILE * _CALL_BYTES


class CallWriter:
    """Appends calls to a mapped file, so each is safe once written, however the process ends."""

    def __init__(self, report: Witness, most: int, on_too_many: Callable[[], object]) -> None:
        """`on_too_many` is called after the first call past `most` has been written."""
        self._report, self._most, self._on_too_many = report, most, on_too_many
        self._maps: list[object] = []
        self.close()
        register_at_fork(after_in_child=self.close)

    def open(self, prefix: str) -> None:
        """Starts a new log, in files whose paths begin with `prefix`."""
        memory = mapped_file(f"{prefix}.last", _SIZE)
        self._maps.append(memory)
        self._use(memoryview(memory), prefix)

    def close(self) -> None:
        """Calls from now on are written nowhere."""
        self._use(memoryview(bytearray(_SIZE)), None)

    def _use(self, memory: memoryview, prefix: str | None) -> None:
        self._cells, self._prefix, self._start = memory.cast("i"), prefix, 0

    def append(self, node: int, parent: int) -> int:
        """Returns the call's position.

        Python changes threads and runs signal handlers only at a call or at the end of a loop's turn. There
        is neither between reading the length and writing it, so no lock is needed.
        """
        cells = self._cells
        while (row := (position := cells[0]) - self._start) == _CALLS_IN_A_FILE:
            self._save(position)
        cells[2 * row + 2] = node
        cells[2 * row + 3] = parent
        cells[0] = position + 1
        if position == self._most and self._prefix:
            self._on_too_many()
        return position

    def _save(self, length: int) -> None:
        """Makes room. Several threads may do this at once, and then they write the same bytes."""
        full = self._cells[2:].tobytes()
        if self._start + _CALLS_IN_A_FILE != length:
            return
        if self._prefix is None:
            self._cells[0] = self._start
            return
        try:
            descriptor = open_descriptor(
                f"{self._prefix}.{length // _CALLS_IN_A_FILE - 1}", O_WRONLY | O_CREAT, 0o600
            )
            try:
                while full:
                    full = full[write(descriptor, full) :]
            finally:
                close(descriptor)
        except OSError as error:
            self._report.note(LOST, f"the call log could not be written ({error.strerror}).")
        if self._start < length:
            self._start = length
