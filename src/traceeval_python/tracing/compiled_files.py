"""Keeps what runs have compiled of a library, so that the next run of it starts at once."""

import threading
from collections.abc import Hashable, Mapping

from traceeval.backend import Workspace
from traceeval_python.parsing.modules import ENTRY
from traceeval_python.tracing.shim.report import COMPILED_FILE

_MOST_BYTES = 128 << 20


class CompiledFiles:
    """Caches the bytecode of library files between runs.

    The bytes are read only inside the sandbox, and only by runs that give no label.
    """

    def __init__(self) -> None:
        self._kept: dict[tuple[Hashable, str, bytes], bytes] = {}
        self._size = 0
        self._lock = threading.Lock()

    def recall(self, interpreter: Hashable, sources: Mapping[str, bytes]) -> dict[str, bytes]:
        """Returns the bytecode, by path, of those of these files that an earlier run has compiled."""
        found = {path: self._kept.get((interpreter, path, source)) for path, source in sources.items()}
        return {path: compiled for path, compiled in found.items() if compiled}

    def keep(self, interpreter: Hashable, sources: Mapping[str, bytes], workspace: Workspace) -> None:
        """Takes what the run in `workspace` has left."""
        with self._lock:
            if self._size > _MOST_BYTES:
                self._kept, self._size = {}, 0
            for number, (path, source) in enumerate(sources.items()):
                is_wanted = path != ENTRY and (interpreter, path, source) not in self._kept
                if is_wanted and (compiled := workspace.read(f"{COMPILED_FILE}{number}")):
                    self._kept[interpreter, path, source] = compiled
                    self._size += len(source) + len(compiled)
