"""What goes into the sandbox, and what comes out."""

import enum
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from traceeval.errors import InputError

MIB = 1 << 20
_LONGEST_LOG = 2_000_000_000


def _positive(_: object, limit: "attrs.Attribute[Any]", value: float) -> None:
    if not isinstance(value, int | float) or not 0 < value < math.inf:
        raise InputError(f"The {limit.name} limit is {value!r}; give a number above zero.")


def _fits_a_log(_: object, limit: "attrs.Attribute[Any]", value: float) -> None:
    if not isinstance(value, int) or value > _LONGEST_LOG:
        raise InputError(f"The {limit.name} limit is {value!r}; give a whole number up to {_LONGEST_LOG:,}.")


@attrs.frozen(kw_only=True)
class Limits:
    """What one run of a program may use."""

    timeout: float = attrs.field(default=30.0, validator=_positive)
    """Seconds."""
    memory_mib: int = attrs.field(default=2048, validator=_positive)
    processes: int = attrs.field(default=32, validator=_positive)
    """Alive at once, the first included."""
    file_mib: int = attrs.field(default=64, validator=_positive)
    """The size of any one file that it writes."""
    output_mib: int = attrs.field(default=8, validator=_positive)
    """Standard output and standard error together. A suite or an installer goes on, and the end is kept."""
    calls: int = attrs.field(default=20_000_000, validator=[_positive, _fits_a_log])
    """The length of its call log, if it keeps one. A call takes eight bytes."""


INSTALL_LIMITS = Limits(timeout=1800, memory_mib=8192, processes=512, file_mib=4096)
"""For a package manager or a build tool."""


class Access(enum.StrEnum):
    """What a command may reach, by the kind of work that it does. docs/safety.md has the details."""

    PROGRAM = "program"
    """Its own files, and no socket."""
    SUITE = "suite"
    """A project's tests: also the system's harmless files, and servers that they start themselves."""
    INSTALL = "install"
    """A package manager or build tool: also the system's harmless files, and the network."""


class Outcome(enum.StrEnum):
    """How a run ended: well, with a fault of the program, at a limit, or with a fault of the tracer."""

    OK = "ok"
    INVALID_PROGRAM = "invalid_program"
    SYNTAX_ERROR = "syntax_error"
    COMPILE_ERROR = "compile_error"
    CRASH = "crash"
    SIGNAL = "signal"
    TIMEOUT = "timeout"
    OUT_OF_MEMORY = "out_of_memory"
    TOO_MUCH_OUTPUT = "too_much_output"
    TOO_MANY_CALLS = "too_many_calls"
    TRACER_ERROR = "tracer_error"


@attrs.frozen
class Command:
    """A process to start. `argv[0]` is an absolute path, and no shell is involved."""

    argv: tuple[str, ...]
    env: Mapping[str, str] = attrs.Factory(dict)
    """Added to the scrubbed environment."""
    readable: tuple[Path, ...] = ()
    """What its runtime needs to read and execute, besides the system's libraries."""
    access: Access = attrs.field(default=Access.PROGRAM, kw_only=True)
    cwd: Path | None = attrs.field(default=None, kw_only=True)
    """Its working directory, if that is not the workspace's `program`."""
    writable: tuple[Path, ...] = attrs.field(default=(), kw_only=True)
    """Existing folders that it may read and write besides the workspace."""


@attrs.frozen
class Fork:
    """A run in a fork of a warm Python interpreter, which is much quicker than a `Command`.

    The interpreter starts once, with `-S`, and imports `module`: a file, or the `__init__.py` of a
    package. That may import only the standard library and itself, and loads what it wants to keep warm.
    Each run forks the interpreter, confines the child and calls the module's `run(payload)` there. When
    that returns or raises, the child ends as Python does.
    """

    python: str
    module: Path
    payload: Any
    """Plain data: strings, bytes, numbers, lists and dicts."""
    env: Mapping[str, str] = attrs.Factory(dict)
    """The interpreter's from its start, so each distinct one gets an interpreter of its own."""
    readable: tuple[Path, ...] = ()


@attrs.frozen
class Execution:
    """How a process in the sandbox ended."""

    outcome: Outcome
    """`OK`, `CRASH`, `SIGNAL`, a limit that it ran into, or `TRACER_ERROR` if its supervisor died."""
    exit_code: int | None
    """Negative for a signal; None if it was stopped."""
    stdout: str
    stderr: str
    started_process: bool
    """Known only for a confined job with `Access.PROGRAM`."""
    confinement: str
