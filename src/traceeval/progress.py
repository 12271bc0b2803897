"""Progress bars and notes, always on stderr."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tqdm import tqdm

_LOG_INTERVAL = 10
"""Seconds between updates where stderr is a file, which keeps every one."""


def progress(
    items: Iterable[Any] | None, label: str, *, total: int | None = None, unit: str = "program"
) -> "tqdm[Any]":
    """Iterate over it, or give no items and call its `update`."""
    from tqdm import tqdm

    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    live = sys.stderr.isatty() or in_notebook
    return tqdm(
        items,
        desc=label,
        total=total,
        unit=f" {unit[:-1]}ies" if unit.endswith("y") else f" {unit}s",
        file=sys.stderr,
        leave=not live,
        mininterval=0.1 if live else _LOG_INTERVAL,
        # A notebook cannot move up a line, and keeps an empty red box for every bar that it was shown.
        position=0 if in_notebook else None,
        delay=1 if in_notebook else 0,
    )


def note(message: str) -> None:
    from tqdm import tqdm

    tqdm.write(message, file=sys.stderr)
