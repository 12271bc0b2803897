"""Picks a report's format, and writes it."""

import sys
from collections.abc import Callable
from pathlib import Path

from traceeval.answering.run import Run
from traceeval.common.textfiles import StrPath
from traceeval.common.textfiles.json_text import json_bytes
from traceeval.common.textfiles.whole import write_whole
from traceeval.errors import InputError
from traceeval.reporting import plain
from traceeval.reporting.assembly import Report, report
from traceeval.reporting.page import MOST_PROGRAMS, page

_TABLE_FORMATS: dict[str, Callable[[Report], str]] = {
    "text": plain.terminal,
    "json": lambda report: json_bytes(report.to_dict()).decode(),
    "csv": plain.comma_separated,
    "markdown": plain.markdown,
    "latex": plain.latex,
}
FORMATS = (*_TABLE_FORMATS, "html")
_SUFFIXES = {
    ".html": "html",
    ".htm": "html",
    ".json": "json",
    ".csv": "csv",
    ".md": "markdown",
    ".tex": "latex",
    ".txt": "text",
}


def render(report: Report, format: str = "text", *, programs: int = MOST_PROGRAMS) -> str:
    """Writes a report as text in one of the formats.

    `programs` is the most that the HTML page shows with source and drawing. Its figures cover all.
    """
    if format not in FORMATS:
        raise InputError(f"There is no format {format!r}; choose one of {', '.join(FORMATS)}.")
    return page(report, programs) if format == "html" else _TABLE_FORMATS[format](report)


def format_of(path: StrPath) -> str:
    """Returns the format that a file's suffix stands for. Raises `InputError` for an unknown one."""
    if (format := _SUFFIXES.get(Path(path).suffix.lower())) is None:
        raise InputError(f"{path} names no format; end it in one of {', '.join(_SUFFIXES)}.")
    return format


def save(report: Report, path: StrPath, *, programs: int = MOST_PROGRAMS) -> None:
    """Writes a report to a file, in the format that the file's name ends in."""
    text = render(report, format_of(path), programs=programs)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    write_whole(Path(path), text.encode())


def publish(run: Run | StrPath, page_path: StrPath) -> Report:
    """Prints a run's scores beside the baselines', and writes its page."""
    made = report(run)
    sys.stdout.write(plain.terminal(made, brief=True))
    save(made, page_path)
    return made
