"""What a model is asked when it writes or repairs a driver."""

import re

from traceeval.backend import Slice, Target
from traceeval.markup import code_fence
from traceeval.models import Message

_TASK = """\
Write a short driver program that exercises `{target}` of the library below.

- The library's files stay as they are. Do not repeat them.
- The driver calls `{target}` with realistic inputs, so that it goes on to call other library functions.
- It ends by itself with exit status 0, and does the same thing on every run: no clock, randomness, \
input, network or other process.
- It uses no test framework and no package that is not shown or in the standard library.
{stand_ins}
{driver_rules}

The library:

{files}

Answer with a line `File: {entry}` and then the driver in a code fence."""

_STAND_INS = """\
- These imports are not installed: {imports}. Write a minimal stand-in for each, as a further file under its \
own `File:` line.
"""

_REPAIR = """\
That was rejected: {reason}.{evidence}

Write all of your files again, corrected, each under its `File:` line."""


def first_request(target: Target, shown: Slice, entry: str, driver_rules: str) -> list[Message]:
    files = "\n\n".join(
        f"File: {path}\n{_fenced(content.decode(errors='replace'))}"
        for path, content in sorted(shown.files.items())
    )
    missing = ", ".join(shown.missing_imports)
    task = _TASK.format(
        target=target.node,
        stand_ins=_STAND_INS.format(imports=missing) if missing else "",
        driver_rules=driver_rules.strip(),
        files=files,
        entry=entry,
    )
    return [{"role": "user", "content": task}]


def repair_request(earlier: list[Message], reply: str, reason: str, evidence: str) -> list[Message]:
    """The whole conversation goes on, so that no two rounds make the same request."""
    advice_for_people = re.compile(r" \([^)]*--[^)]*\)|; --[\w-]+ allows more")
    complaint = _REPAIR.format(
        reason=advice_for_people.sub("", reason),
        evidence=f"\n\n{_fenced(advice_for_people.sub('', evidence))}" if evidence else "",
    )
    answered = {"role": "assistant", "content": reply.strip() or "(nothing)"}
    return [*earlier, answered, {"role": "user", "content": complaint}]


def _fenced(text: str) -> str:
    fence = code_fence(text)
    return f"{fence}\n{text.rstrip()}\n{fence}"
