"""Progress and notes, always on stderr: a bar for someone who watches, and plain lines for a log."""

import contextlib
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from traceeval.common.text import printable, printable_lines

if TYPE_CHECKING:
    from tqdm import tqdm

_LOG_INTERVAL = 60
"""Seconds between the lines of a log, which keeps every one."""


def progress(
    items: Iterable[Any] | None, label: str, *, total: int | None = None, done: int = 0, unit: str = "program"
) -> "tqdm[Any]":
    """Shows how far some work is. Iterate over it, or give no items and call its `update`."""
    from tqdm import tqdm

    style: dict[str, Any]
    if _in_notebook():
        # A notebook cannot move up a line, and keeps an empty red box for every bar that it was shown.
        style = {"file": sys.stderr, "leave": False, "position": 0, "delay": 1}
    elif is_watched():
        style = {"file": sys.stderr, "leave": False}
    else:
        counts = "{n} of {total}" if total else "{n}"
        layout = "{desc}: " + counts + "{unit} in {elapsed}{postfix}"
        style = {"file": _Log(), "bar_format": layout, "position": 0, "mininterval": _LOG_INTERVAL}
    units = f" {unit[:-1]}ies" if unit.endswith("y") else f" {unit}s"
    return tqdm(items, desc=printable(label), total=total, initial=done, unit=units, miniters=1, **style)


def note(message: str) -> None:
    """Tells the user something. The work goes on if stderr is closed, or if nobody reads it any more."""
    from tqdm import tqdm

    if sys.stderr is not None:
        with contextlib.suppress(OSError, ValueError):
            tqdm.write(printable_lines(message), file=sys.stderr)


def is_watched() -> bool:
    """Whether stderr is a terminal or a notebook, where a line can be drawn again."""
    return _in_notebook() or (sys.stderr is not None and not sys.stderr.closed and sys.stderr.isatty())


def _in_notebook() -> bool:
    return type(sys.stderr).__module__.startswith("ipykernel")


class _Log:
    """The file that a bar draws on when nobody watches. Each drawing becomes a line of its own."""

    def __init__(self) -> None:
        self._latest = ""

    def write(self, drawing: str) -> None:
        if (line := drawing.strip()) and line != self._latest:
            self._latest = line
            note(line)
