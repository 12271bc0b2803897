"""Turns the patterns of `--tests` into one regular expression that any runner's language can use."""

import re
from collections.abc import Iterable

from traceeval.errors import InputError

_SPECIAL = re.compile(r"[\\^$.|?+()\[\]{}]")


def tests_pattern(patterns: str | Iterable[str] | None) -> str | None:
    """Joins the user's patterns into one regular expression, or returns None if there are none.

    A pattern selects the tests whose id contains it, and `*` in it stands for any text.

    One with `::` names a test or class, and so does not select those whose names merely begin like it.
    """
    if patterns is None or not (given := [patterns] if isinstance(patterns, str) else list(patterns)):
        return None
    if not all(pattern.strip() for pattern in given):
        raise InputError("A pattern for the tests is blank; give part of a test's id, such as its file.")
    return "|".join(_expression(pattern.strip().removeprefix("./")) for pattern in given)


def _expression(pattern: str) -> str:
    ending = r"(?!\w)" if "::" in pattern and pattern[-1].isalnum() else ""
    return _SPECIAL.sub(r"\\\g<0>", pattern).replace("*", ".*") + ending
