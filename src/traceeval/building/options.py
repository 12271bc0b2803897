"""What the user chose for a build."""

from datetime import date
from pathlib import Path

import attrs

from traceeval.backend import SuiteFacts
from traceeval.common.dates import as_date
from traceeval.errors import InputError
from traceeval.models import Budget, Model
from traceeval.sandbox import Limits
from traceeval.tracing.settings import RunSettings

BUILD_LIMITS = Limits(timeout=10.0)
"""Less patient than `trace`, since a library's tests include a few that never end."""
DEFAULT_REPAIRS = 2


def _day(given: date | str | None) -> date | None:
    return None if given is None else as_date(given, "--since")


@attrs.frozen(kw_only=True)
class BuildOptions:
    """The options of one build, checked against each other. They mirror those of `traceeval build`."""

    limit: int | None = None
    max_lines: int | None = None
    min_edges: int | None = None
    min_calls: int | None = None
    since: date | None = attrs.field(default=None, converter=_day)
    languages: tuple[str, ...] = ()
    repository: str | None = None
    settings: RunSettings = attrs.Factory(lambda: RunSettings(BUILD_LIMITS))
    model: Model | None = None
    repairs: int = DEFAULT_REPAIRS
    budget: Budget = attrs.Factory(Budget)
    concurrent_requests: int | None = None
    log: Path | None = None
    in_place: bool = False
    tests: str | None = None
    """A regular expression for the ids of the tests to run in place."""
    test_command: str | None = None
    families_only: bool = False
    """Leaves out the tests that find no family. Like the next two, it comes only from a manifest."""
    slow: tuple[str, ...] | None = None
    """The programs that are known to time out. With a list, the summary names all that did."""
    suites: tuple[SuiteFacts, ...] = ()
    """The only suites to set up, with these very versions."""

    def __attrs_post_init__(self) -> None:
        for name in ("limit", "max_lines", "min_edges", "min_calls"):
            if getattr(self, name) is not None and getattr(self, name) < 1:
                raise InputError(f"{name} is {getattr(self, name)}; give 1 or more.")
        if self.in_place and self.model:
            raise InputError("Tests in place need no drivers; leave out --model, or build once more with it.")
        if not self.in_place and (self.tests or self.test_command):
            raise InputError("--tests and --test-command are for a project's own runner; add --in-place.")
        if self.in_place and (self.min_edges or self.min_calls):
            raise InputError("--min-edges and --min-calls are for programs that run alone; leave them out.")
        if self.repairs < 0:
            raise InputError(f"repairs is {self.repairs}; give 0 or more.")
