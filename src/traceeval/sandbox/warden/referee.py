"""Decides the system calls that the filter cannot: they depend on who or what they aim at."""

import contextlib
import errno
import fcntl
import os
import struct

from . import processes
from .seccomp import CHANGES_FILE, STARTS_PROCESS
from .syscalls import NUMBERS

_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_QUESTION = struct.Struct("QIIiIQ6Q")
_CONTINUE = 1
_AT_FDCWD = -100
_PATH_MAX = 4096
_NAMES = {number: name for name, number in NUMBERS.items()}


class Referee:
    """Allows or refuses the system calls that one job's filter passes up, and counts its new processes."""

    def __init__(self, listener: int, writable: list[str], max_processes: int) -> None:
        self.listener = listener
        self.processes_started = 0
        self._writable = tuple(os.path.realpath(folder) + "/" for folder in writable)
        self._max_processes = max_processes

    def answer_one(self) -> None:
        question = bytearray(_QUESTION.size)
        # Either step fails if the asking thread has died meanwhile.
        with contextlib.suppress(FileNotFoundError, InterruptedError):
            fcntl.ioctl(self.listener, _RECEIVE, question)
            identity, thread, _, number, _, _, *arguments = _QUESTION.unpack(question)
            refusal = self._refusal(_NAMES[number], thread, arguments)
            answer = struct.pack("QqiI", identity, 0, -refusal, 0 if refusal else _CONTINUE)
            fcntl.ioctl(self.listener, _SEND, answer)

    def _refusal(self, call: str, thread: int, arguments: list[int]) -> int:
        """The error number to refuse with, or 0."""
        if call in STARTS_PROCESS:
            self.processes_started += 1
            room = self._max_processes
            return 0 if self.processes_started < room or len(processes.descendants()) < room else errno.EAGAIN
        if call in CHANGES_FILE:
            try:
                target = _file_meant(thread, arguments, *CHANGES_FILE[call])
            except OSError:
                return errno.EACCES
            return 0 if (target + "/").startswith(self._writable) else errno.EACCES
        target_id = _signed(arguments[0])
        if call == "setpriority":
            if target_id != os.PRIO_PROCESS:
                return errno.EPERM
            target_id = _signed(arguments[1]) or thread
        if target_id < 0:
            groups = {process.group for process in processes.descendants()}
            return 0 if -target_id in groups else errno.EPERM
        if processes.is_descendant(target_id):
            return 0
        return errno.EPERM if os.path.exists(f"/proc/{target_id}") else errno.ESRCH


def _signed(argument: int) -> int:
    return (argument + 2**31) % 2**32 - 2**31


def _file_meant(thread: int, arguments: list[int], fd_at: int | None, path_at: int | None) -> str:
    home = f"/proc/{thread}"
    fd = _AT_FDCWD if fd_at is None else _signed(arguments[fd_at])
    base = f"{home}/cwd" if fd == _AT_FDCWD else f"{home}/fd/{fd}"
    path = ""
    if path_at is not None and arguments[path_at]:
        with open(f"{home}/mem", "rb", buffering=0) as memory:
            raw = os.pread(memory.fileno(), _PATH_MAX, arguments[path_at] % 2**63)
        path = os.fsdecode(raw.partition(b"\0")[0])
    if path.startswith("/proc/self/"):
        path = home + path.removeprefix("/proc/self")
    return os.path.realpath(os.path.join(base, path))
