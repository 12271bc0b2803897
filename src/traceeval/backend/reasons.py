"""Reasons for skipping a test that all languages share."""

TOO_LONG = "over the line budget (raise --max-lines)"
DOES_NOT_PARSE = "needs a file that does not parse"
THIRD_PARTY = "imports a third-party package"
NO_LIBRARY_CODE = "uses no library code"
MARKED_SKIP = "marked to be skipped or to fail"
UNSUPPORTED = "uses an unsupported feature of its test framework"
