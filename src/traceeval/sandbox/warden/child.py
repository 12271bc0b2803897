"""What a forked child does before it becomes the program."""

# After a fork, each object that is touched costs a page fault, so this avoids the Python wrappers.
import _signal as signal  # type: ignore[import-not-found]
import os
import resource
import struct
import sys
from typing import Any, NoReturn

from .seccomp import Filter
from .syscalls import prctl, syscall

_SET_PARENT_DEATH_SIGNAL, _SET_NO_NEW_PRIVILEGES = 1, 38
_CAPABILITY_HEADER = struct.pack("Ii", 0x20080522, 0)
_READ_ANY_FILE = 1 << 2


def isolate(streams: tuple[int, int, int], mark: int) -> None:
    """Gives a child its own session, streams and signal handling.

    Every program gets this, confined or not.
    """
    os.setsid()
    if sys.platform == "linux":
        prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        _lower(resource.RLIMIT_RTTIME, mark)
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for number, fd in enumerate(streams):
        os.dup2(fd, number)
    _lower(resource.RLIMIT_CORE, 0)


def limit(request: dict[str, Any]) -> None:
    """Enters the job's working directory, and sets its limits on file size and, on Linux, memory."""
    os.chdir(request["cwd"])
    _lower(resource.RLIMIT_FSIZE, request["file_bytes"])
    if sys.platform == "linux":
        # Not RLIMIT_AS: V8 and the JVM reserve huge address ranges that they never use.
        _lower(resource.RLIMIT_DATA, request["memory_bytes"])


def _lower(limit: int, value: int) -> None:
    ceiling = resource.getrlimit(limit)[1]
    if ceiling != resource.RLIM_INFINITY:
        value = min(value, ceiling)
    resource.setrlimit(limit, (value, value))


def drop_rights(syscall_filter: Filter) -> int:
    """Gives up privileges and installs the filter. Returns the descriptor that the warden must listen on."""
    prctl(_SET_NO_NEW_PRIVILEGES, 1)
    # Root may use a runtime in another user's home, and Landlock still decides what can be read.
    for kept in (_READ_ANY_FILE, 0) if os.geteuid() == 0 else (0,):
        try:
            syscall("capset", _CAPABILITY_HEADER, struct.pack("6I", kept, kept, 0, 0, 0, 0))
            break
        except PermissionError:
            if not kept:
                raise
    return syscall_filter.install()


def execute(argv: list[str], env: dict[str, str]) -> NoReturn:
    """Replaces this process with the program, after restoring the signals that Python ignores."""
    # Python ignores these two, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execve(argv[0], argv, env)
