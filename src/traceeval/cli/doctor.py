"""The `doctor` command, which shows what is installed and how to get what is missing."""

import platform

import click

from traceeval.backend.registry import installed
from traceeval.cli.options import show
from traceeval.common.languages import KNOWN_BACKENDS
from traceeval.errors import TraceEvalError
from traceeval.program import Program
from traceeval.sandbox import Command, Limits, Outcome, confinement, pool
from traceeval.sandbox.sandbox import namespace_fault
from traceeval.version import __version__


@click.command()
def command() -> None:
    """Show the backends, runtimes and confinement found, and how to get what is missing."""
    registry = installed()
    rows = {
        "traceeval": f"{__version__} on Python {platform.python_version()}",
        "confinement": _confinement(),
        "test suites": _suites(),
    }
    for language, tracer in registry.tracers.items():
        try:
            rows[language] = f"{tracer.runtime(None)}; engines: {', '.join(tracer.engines)}"
        except TraceEvalError as error:
            rows[language] = f"unavailable. {error}"
    registry.load_everything()
    for name, problem in registry.problems.items():
        rows[name] = f"broken: {problem}; upgrade it."
    for known in KNOWN_BACKENDS:
        rows.setdefault(known.language, f"not installed; {known.how_to_add}.")
    width = max(map(len, rows))
    for name, finding in rows.items():
        show(f"{name:<{width}}  {finding}")


def _suites() -> str:
    try:
        found = confinement.available()
    except TraceEvalError:
        return "unavailable without confinement"
    fault = namespace_fault() if found == confinement.LINUX else "this system has none"
    if fault is None:
        return f"{confinement.LINUX_NAMESPACES}; they may start servers of their own"
    return f"{found}; tests that need a socket, /dev/shm or a terminal fail for want of namespaces ({fault})"


def _confinement() -> str:
    """Tried for real, since a container may forbid what its kernel has."""
    try:
        with pool.borrow(Limits(), confine=True) as sandbox, sandbox.workspace(Program({})) as workspace:
            execution = sandbox.run(Command(("/bin/sh", "-c", "exit 0")), workspace)
    except TraceEvalError as error:
        return f"unavailable. {error}"
    if execution.outcome is not Outcome.OK:
        return f"broken: a trivial program ended with {execution.outcome}. {execution.stderr}"
    return execution.confinement
