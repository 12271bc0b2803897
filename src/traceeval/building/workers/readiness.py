"""Checks that a worker would witness a program exactly as this machine would."""

import attrs

from traceeval.backend.registry import installed
from traceeval.errors import TraceEvalError
from traceeval.sandbox import confinement
from traceeval.tracing.settings import RunSettings
from traceeval.version import __version__


@attrs.frozen
class Needs:
    """The runtime, settings and versions that a worker must share with the machine that runs the build."""

    language: str
    runtime: str
    settings: RunSettings
    version: str = __version__
    backend_version: str | None = attrs.Factory(
        lambda needs: installed().releases.get(needs.language), takes_self=True
    )


def shortfall(needs: Needs) -> str | None:
    """Says in a sentence what this worker lacks, or returns None. It is meant to run on the worker."""
    if needs.version != __version__:
        return f"It has traceeval {__version__}, not {needs.version}; install the same on both."
    try:
        runtime = installed().tracer(needs.language).runtime(needs.settings.environments.get(needs.language))
        if needs.settings.confine:
            confinement.available()
    except TraceEvalError as error:
        return str(error)
    if (backend := installed().releases.get(needs.language)) != needs.backend_version:
        return f"Its backend is version {backend}, not {needs.backend_version}; install the same on both."
    if runtime != needs.runtime:
        return f"It has {runtime}, not {needs.runtime}; install the same on both."
    return None
