"""Lets a backend that cannot cut libraries form families all the same, by showing each library whole."""

from collections.abc import Mapping, Sequence

import attrs

from traceeval.backend import Candidate, Part, Program, Span


class NoCutter:
    """A `ProgramCutter` for any language, to which a file is one part that is never left out."""

    def __init__(self, language: str) -> None:
        self.language = language

    def outline(self, code: Program) -> Mapping[str, Sequence[Part]]:
        return _Uncut(code).parts

    def mark(self, text: str) -> str:
        """Returns a blank line, which is valid in any language."""
        return ""

    def outline_library(self, library: Program) -> "_Uncut":
        return _Uncut(library)


class _Uncut:
    def __init__(self, library: Program) -> None:
        self._library = library
        self.parts = {
            path: [Part(lines=Span(1, len(content.splitlines())), defines=frozenset([path]))]
            for path, content in library.files.items()
            if content
        }

    def used_by(self, driver: Program) -> frozenset[str]:
        return frozenset(self.parts)

    def finish(self, family: Sequence[Candidate]) -> Sequence[Candidate]:
        """Gives each member the library as it came, with its empty files too."""
        files = self._library.files
        return [
            attrs.evolve(one, program=Program({**files, **one.driver.files}), library_files=frozenset(files))
            for one in family
        ]
