"""Errors meant for users. Each message is a sentence that names the cause and the fix."""


class TraceEvalError(Exception):
    """The work failed."""

    exit_status = 1


class InputError(TraceEvalError, ValueError):
    """Wrong usage, or input that cannot be read."""

    exit_status = 2


class UnavailableError(TraceEvalError):
    """A backend, runtime, extra or confinement that the work needs is missing."""

    exit_status = 2
