"""Ends the process as Python would, but without taking the interpreter apart where nobody could tell."""

import _signal  # type: ignore[import-not-found]
import sys
from atexit import _run_exitfuncs
from collections.abc import Callable
from gc import get_objects, get_referents
from os import P_ALL, WEXITED, WNOHANG, WNOWAIT, getpid, kill
from resource import RUSAGE_CHILDREN, getrusage
from types import BuiltinFunctionType, FunctionType
from typing import Any
from weakref import CallableProxyType, ProxyType, ReferenceType

if sys.platform == "linux":
    from os import waitid

# Through these, no hook of a program's metaclass runs.
_ancestors = type.__dict__["__mro__"].__get__
_namespace = type.__dict__["__dict__"].__get__
_WEAK = (ReferenceType, ProxyType, CallableProxyType)
_FORGETFUL = ("WeakSet.__init__.", "WeakKeyDictionary.__init__.")
# Common objects of the standard library, each with how to tell that its finalizer has nothing left to do.
_IS_SPENT: dict[str, Callable[[Any], bool]] = {
    "builtins.generator": lambda generator: not generator.gi_suspended,
    "builtins.coroutine": lambda coroutine: coroutine.cr_frame is None,
    "builtins.async_generator": lambda generator: generator.ag_frame is None,
    "_io.StringIO": lambda _: True,
    "_io.BytesIO": lambda _: True,
}
_STREAMS = (sys.stdout, sys.stderr)


def status_of(request: SystemExit) -> int:
    """Returns the exit status for a `SystemExit`, and prints its message if it has one, as Python does."""
    code = request.code
    if code is None:
        return 0
    if isinstance(code, int):
        return int.__and__(code, 0xFF)
    print(code, file=sys.stderr or _STREAMS[1])
    return 1


def show_uncaught(error: BaseException) -> int:
    """Returns the exit status."""
    trace = error.__traceback__
    while trace is not None and trace.tb_frame.f_globals.get("__package__") == __package__:
        trace = trace.tb_next
    error.__traceback__ = trace
    sys.last_type, sys.last_value, sys.last_traceback = type(error), error, trace
    try:
        sys.excepthook(type(error), error, trace)
    except SystemExit as request:
        return status_of(request)
    except BaseException as second:
        sys.__excepthook__(type(second), second, second.__traceback__)
    return -int(_signal.SIGINT) if type(error) is KeyboardInterrupt else 1


def die_of(number: int) -> None:
    """Ends this process by a signal, so that its parent sees the signal and not an exit status."""
    _signal.signal(number, _signal.SIG_DFL)
    kill(getpid(), number)


def run_exit_hooks() -> None:
    """Waits for threads first."""
    shutdown = getattr(sys.modules.get("threading"), "_shutdown", None)
    if shutdown is not None:
        shutdown()
    _run_exitfuncs()


def has_had_children() -> bool:
    """Says whether this process has started another, whether that has ended or is still running."""
    if getrusage(RUSAGE_CHILDREN).ru_minflt:
        return True
    if sys.platform != "linux":
        return False
    try:
        waitid(P_ALL, 0, WEXITED | WNOHANG | WNOWAIT)
    except ChildProcessError:
        return False
    return True


def flush_quietly() -> None:
    """Flushes the standard streams and ignores errors, as Python does when the script has run."""
    for name in ("stderr", "stdout"):
        try:  # noqa: SIM105 - `suppress` would use the built-ins that the program may have patched.
            getattr(sys, name).flush()
        except Exception:
            pass


def flush() -> bool:
    """Flushes the standard streams. Returns False if that fails, or if the program has replaced them."""
    if getattr(sys, "stdout", None) is not _STREAMS[0] or getattr(sys, "stderr", None) is not _STREAMS[1]:
        return False
    try:
        for stream in _STREAMS:
            stream.flush()
    except (OSError, ValueError):
        return False
    return True


def finalizers_are_pending() -> bool:
    """Whether freeing what the program made could run code. What was frozen before it is not listed."""
    objects = get_objects()
    kinds = list(map(type, objects))
    for kind in dict(zip(map(id, kinds), kinds, strict=True)).values():
        if issubclass(kind, _WEAK):
            references = [item for item in objects if type(item) is kind]
            if not all(map(_is_bookkeeping, get_referents(*references))):
                return True
        if any("__del__" in _namespace(ancestor) for ancestor in _ancestors(kind)):
            is_spent = _IS_SPENT.get(f"{kind.__module__}.{kind.__name__}") if type(kind) is type else None
            if is_spent is None or not all(is_spent(item) for item in objects if type(item) is kind):
                return True
    return False


def _is_bookkeeping(callback: object) -> bool:
    """Whether a callback only makes an abstract class, thread-local or weak collection forget a member.

    They are known by name. Should Python rename one, the process merely ends the slow way.
    """
    if type(callback) is BuiltinFunctionType:
        return callback.__name__ in ("_destroy", "_localdummy_destroyed")
    return type(callback) is FunctionType and callback.__qualname__.startswith(_FORGETFUL)
