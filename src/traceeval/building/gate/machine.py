"""Tells a failure of the machine from a failure of a program, so that only the latter is remembered."""

import os
import shutil
import signal
import sys
import tempfile

from traceeval.sandbox import Limits, Outcome
from traceeval.sandbox.records import MIB
from traceeval.tracing.result import Trace

_NEARLY_FULL = 64 * MIB
_FEW = 256
"""A limit on open files or threads below this may be too tight. A JVM needs dozens of each."""
_OVERLOADED = 4
"""Tasks for each core. Up to this load, the sandbox stretches a timeout by the time spent waiting."""


def require_room() -> None:
    """Raises `OSError` if a run could not write its files. Only a real write finds a spent quota."""
    try:
        with tempfile.TemporaryFile() as stream:
            stream.write(bytes(MIB))
    except OSError as error:
        raise OSError(error.errno, error.strerror, tempfile.gettempdir()) from None


def doubt(limits: Limits, trace: Trace | None, *, timed_out: bool = False) -> str:
    """Why the machine may be to blame for a run that has just gone wrong. Empty if nothing suggests it."""
    if trace and trace.outcome is Outcome.SIGNAL and trace.exit_code == -signal.SIGKILL:
        return "a run was killed, perhaps for lack of memory"
    if trace and trace.outcome is Outcome.TRACER_ERROR and trace.exit_code is None:
        return "a tracer's own process ended or gave no answer"
    timed_out = timed_out or bool(trace and trace.outcome is Outcome.TIMEOUT)
    if timed_out and os.getloadavg()[0] > _OVERLOADED * (os.cpu_count() or 1):
        return "the machine is overloaded"
    if shutil.disk_usage(tempfile.gettempdir()).free < _NEARLY_FULL:
        return "the temporary folder is nearly full"
    return _tight_limit(limits)


def _tight_limit(limits: Limits) -> str:
    import resource  # Windows has none, and can still read what a build wrote.

    # The sandbox sets the first two itself, up to the hard limit. A run inherits the others as they are.
    soft, hard = 0, 1
    for flag, kind, which, needed in (
        ("f", resource.RLIMIT_FSIZE, hard, limits.file_mib * MIB),
        ("d", resource.RLIMIT_DATA, hard, limits.memory_mib * MIB),
        ("v", resource.RLIMIT_AS, soft, sys.maxsize),
        ("t", resource.RLIMIT_CPU, soft, limits.timeout * (os.cpu_count() or 1)),
        ("n", resource.RLIMIT_NOFILE, soft, _FEW),
        ("u", resource.RLIMIT_NPROC, soft, _FEW),
    ):
        allowed = resource.getrlimit(kind)[which]
        if allowed != resource.RLIM_INFINITY and allowed < needed:
            return f"`ulimit -{flag}` allows less than a run may need"
    return ""
