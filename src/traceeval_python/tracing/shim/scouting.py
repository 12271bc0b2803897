"""Spares a run that gives no label from compiling what an earlier such run has compiled."""

import marshal
import os
from types import CodeType

from .loading import Engine, SourceFile
from .logging_probe import LoggingProbe
from .naming import Namer, module_name
from .probe import Probe
from .report import COMPILED_FILE


class ScoutedFile(SourceFile):
    """A source file whose compiled code is reused between scouting runs.

    `stored` is what an earlier run left for it. If there is none, this run leaves its own at `place`.
    """

    def __init__(self, folder: str, path: str, source: bytes, stored: bytes | None, place: str) -> None:
        super().__init__(folder, path, source)
        self._place = place
        self._stored: tuple[list[str], bytes] | None = marshal.loads(stored) if stored else None
        self._probe: Probe | LoggingProbe | None = None

    def parse(self, namer: Namer) -> None:
        if self._stored is None:
            super().parse(namer)

    def names(self) -> list[str]:
        return self._stored[0] if self._stored else super().names()

    def compile(self, engine: Engine) -> None:
        assert isinstance(engine, Probe | LoggingProbe)
        self._probe = engine
        if self._stored is None:
            super().compile(engine)

    def _compiled(self, engine: Engine) -> CodeType:
        assert self.tree is not None
        assert self._probe is not None
        unbound = self._probe.instrument(self.tree, self.filename, module_name(self.path), self.functions)
        self._stored = self.names(), marshal.dumps(unbound)
        # A run may be stopped at any moment, and must leave no half of a file.
        with open(f"{self._place}.new", "wb") as stream:
            marshal.dump(self._stored, stream)
        os.rename(f"{self._place}.new", self._place)
        return self._bound(unbound)

    def load(self) -> None:
        if self.code is None and self._stored:
            self.code = self._bound(marshal.loads(self._stored[1]))

    def _bound(self, unbound: CodeType) -> CodeType:
        assert self._probe is not None
        return self._probe.bind(unbound, self.filename, module_name(self.path), self.names())


def scouted_files(
    root: str, folder: str, sources: dict[str, bytes], stored: dict[str, bytes]
) -> list[SourceFile]:
    """Makes the source files of a scouting run, each with its stored code if an earlier run compiled it."""
    return [
        ScoutedFile(folder, path, source, stored.get(path), f"{root}/{COMPILED_FILE}{number}")
        for number, (path, source) in enumerate(sources.items())
    ]
