"""Why a test in place gives no instance. docs/projects.md says what to do about each."""

from traceeval.backend.suites import Influence, Verdict

FAILS_ALONE = "does not pass as the only test run"
IN_LIBRARY = "it is written in a file of the library, as a doctest is"
LARGE_DATA = "rests on a data file that is too large to show, or is not text"
LARGE_PARAMETERS = "its parameters are too long to show"

OF_VERDICT: dict[Verdict, str] = {
    "failed": "the test fails (see --log)",
    "skipped": "the runner skips it",
    "timeout": "timed out (raise --timeout)",
    "crashed": "the test kills its runner (see --log)",
    "untraced": "could not be traced (see --log)",
}
OF_INFLUENCE: dict[Influence, str] = {
    "subprocess": "rests on another process",
    "random data": "rests on random data",
    "generated code": "rests on code that it generates",
}
