"""What the user chose for a build."""

from pathlib import Path

import attrs

from traceeval.errors import InputError
from traceeval.sandbox import Limits
from traceeval.tracing.settings import RunSettings

BUILD_LIMITS = Limits(timeout=10.0)
"""Less patient than `trace`, since a library's tests include a few that never end."""


@attrs.frozen(kw_only=True)
class BuildOptions:
    limit: int | None = None
    max_lines: int | None = None
    languages: tuple[str, ...] = ()
    repository: str | None = None
    settings: RunSettings = RunSettings(BUILD_LIMITS)
    log: Path | None = None

    def __attrs_post_init__(self) -> None:
        for name in ("limit", "max_lines"):
            if getattr(self, name) is not None and getattr(self, name) < 1:
                raise InputError(f"{name} is {getattr(self, name)}; give 1 or more.")
