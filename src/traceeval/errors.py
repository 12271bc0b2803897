"""Errors meant for users. Each message is a sentence that names the cause and the fix."""


class TraceEvalError(Exception):
    """The base of the errors that are meant for users. Raised by itself, it means that the work failed."""

    exit_status = 1


class InputError(TraceEvalError, ValueError):
    """Reports wrong usage, or input that cannot be read."""

    exit_status = 2


class UnavailableError(TraceEvalError):
    """Reports that a backend, runtime, extra or confinement which the work needs is missing."""

    exit_status = 2
