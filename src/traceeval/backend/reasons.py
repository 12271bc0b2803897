"""Reasons for skipping a test that all languages share, and an exception that carries one."""

from traceeval.backend.records import Skipped

TOO_LONG = "over the line budget (raise --max-lines)"
DOES_NOT_PARSE = "needs a file that does not parse"
THIRD_PARTY = "imports a third-party package"
NO_LIBRARY_CODE = "uses no library code"
MARKED_SKIP = "marked to be skipped or to fail"
UNSUPPORTED = "uses an unsupported feature of its test framework"


class SkipError(Exception):
    """Raised from deep in a generator: this test, or this file, gives no program."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def skipped(self, file: str, test: str) -> Skipped:
        return Skipped(reason=self.reason, file=file, test=test, detail=self.detail)


def skipped_after(error: Exception, file: str, test: str, *, if_unforeseen: str) -> Skipped:
    """One odd test must not end a build, whatever it raises."""
    skip = (
        error
        if isinstance(error, SkipError)
        else SkipError(if_unforeseen, f"{type(error).__name__}: {error}")
    )
    return skip.skipped(file, test)
