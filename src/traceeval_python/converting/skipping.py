"""Names the reasons for skipping a test that only Python has."""

NOT_SOURCE = "needs a compiled or generated module"
TOO_MANY_CASES = "further parameter sets of a test that has many"
NAME_CLASH = "the library has its own top-level main.py"
BAD_DOCTEST = "doctest is malformed"
INTERNAL = "could not be converted (please report it)"
