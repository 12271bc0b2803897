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

    live = sys.stderr.isatty() or "ipykernel" in sys.modules
    return tqdm(
        items,
        desc=label,
        total=total,
        unit=f" {unit}s",
        file=sys.stderr,
        leave=not live,
        mininterval=0.1 if live else _LOG_INTERVAL,
    )


def note(message: str) -> None:
    from tqdm import tqdm

    tqdm.write(message, file=sys.stderr)
