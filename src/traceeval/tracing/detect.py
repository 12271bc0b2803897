"""Tells a program's language from its files."""

from traceeval.backend import Tracer
from traceeval.backend.registry import installed
from traceeval.common.languages import KNOWN_BACKENDS
from traceeval.errors import InputError
from traceeval.program import Program


def tracer_for(program: Program) -> Tracer:
    """The tracer that finds an entry. Raises `InputError`, or `UnavailableError` for a missing backend."""
    registry = installed()
    runnable, complaints = [], []
    for tracer in registry.tracers.values():
        if program.sources(tracer.suffixes):
            try:
                tracer.entry(program)
                runnable.append(tracer)
            except InputError as error:
                complaints.append(str(error))
    if len(runnable) == 1:
        return runnable[0]
    if runnable:
        languages = " and ".join(tracer.language for tracer in runnable)
        raise InputError(f"It has entries in {languages}; choose one with --language.")
    for known in KNOWN_BACKENDS:
        if known.language not in registry.tracers and program.sources(known.suffixes):
            raise registry.missing(known.language)
    if complaints:
        raise InputError(" ".join(complaints))
    languages = ", ".join(registry.tracers) or "any installed backend"
    raise InputError(f"It has no source files for {languages}; give the folder with the entry file.")
