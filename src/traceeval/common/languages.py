"""Lists how people spell languages, and which package adds each. Any other name can be a language too."""

from typing import NamedTuple

from traceeval.common.installing import how_to_add_backend

DEFAULT_SOURCE_LANGUAGE = "python"
"""Of a notebook cell, or of `trace(source=...)`."""

_SHORT_FORMS = {
    **dict.fromkeys(("py", "py3", "python3"), "python"),
    **dict.fromkeys(("js", "node", "nodejs", "node.js", "ecmascript", "ts", "typescript"), "javascript"),
}


class KnownBackend(NamedTuple):
    """A backend that the core can recommend, with the source scheme and file suffixes that call for it."""

    language: str
    package: str
    scheme: str
    suffixes: tuple[str, ...]

    @property
    def how_to_add(self) -> str:
        return how_to_add_backend(self.package)


KNOWN_BACKENDS = (
    KnownBackend("python", "traceeval-python", "pypi", (".py",)),
    KnownBackend(
        "javascript", "traceeval-js", "npm", (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".tsx", ".jsx")
    ),
    KnownBackend("java", "traceeval-java", "maven", (".java",)),
)


def canonical_language(name: str) -> str:
    """Turns a language's name as a user typed it, perhaps short or in capitals, into the one we use."""
    folded = name.strip().lower()
    return _SHORT_FORMS.get(folded, folded)
