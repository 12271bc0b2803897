"""Reasons for skipping a test that all languages share, and an exception that carries one."""

import errno

from traceeval.backend.records import Skipped

TOO_LONG = "over the line budget (raise --max-lines)"
DOES_NOT_PARSE = "needs a file that does not parse"
THIRD_PARTY = "imports a third-party package"
NO_LIBRARY_CODE = "uses no library code"
MARKED_SKIP = "marked to be skipped or to fail"
UNSUPPORTED = "uses an unsupported feature of its test framework"
NEEDS_ITS_RUNNER = "only its own test runner can run it (use --in-place)"
UNKNOWN_FIXTURE = "needs a fixture that is not supported"
MOCKS = "uses its test framework's mocks or snapshots"
NO_KNOWN_TESTS = "has no test in a supported style"
RUN_IN_PLACE = frozenset({THIRD_PARTY, UNSUPPORTED, NEEDS_ITS_RUNNER, UNKNOWN_FIXTURE, MOCKS, NO_KNOWN_TESTS})
"""The reasons that do not arise when tests are recorded under their own runner."""

_OF_THE_MACHINE = (
    errno.ENOSPC,
    errno.EDQUOT,
    errno.EFBIG,
    errno.ENOMEM,
    errno.EMFILE,
    errno.ENFILE,
    errno.EIO,
)


class SkipError(Exception):
    """Says that a test, or a whole file, gives no program. Raise it from anywhere inside a generator."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def skipped(self, file: str, test: str) -> Skipped:
        return Skipped(reason=self.reason, file=file, test=test, detail=self.detail)


def skipped_after(error: Exception, file: str, test: str, *, if_unforeseen: str) -> Skipped:
    """Turns any error in converting a test into a `Skipped`, so that one odd test cannot end a build.

    A failure of the machine, such as a lack of memory, is raised again.
    """
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno in _OF_THE_MACHINE):
        raise error
    skip = (
        error
        if isinstance(error, SkipError)
        else SkipError(if_unforeseen, f"{type(error).__name__}: {error}")
    )
    return skip.skipped(file, test)
