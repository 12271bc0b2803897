"""Gives a suite or an installer its own processes and view of the files, and a suite its own network."""

import _socket as socket
import contextlib
import fcntl
import os
import signal
import struct
from typing import Any, NoReturn

from . import view
from .syscalls import prctl, syscall

_MOUNTS, _IPC, _USERS, _PIDS, _NETWORK = 0x20000, 0x8000000, 0x10000000, 0x20000000, 0x40000000
_SET_PARENT_DEATH_SIGNAL = 1
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


def enter(request: dict[str, Any]) -> None:
    """Moves a job into new namespaces.

    Returns in a grandchild, which becomes the job. The caller stays behind and ends as the job does.
    """
    outer_pid = os.getpid()
    is_suite = request["access"] == "suite"
    _unshare(_MOUNTS | _IPC | _PIDS | (_NETWORK if is_suite else 0))
    if is_suite:
        _start_loopback()
    status_in, status_out = os.pipe()
    if first := os.fork():
        _end_as_the_job_does(first, status_in)
    prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    view.enter(request, outer_pid)
    if job := os.fork():
        _reap_until_it_ends(job, status_out)
    os.setsid()
    # The warden's descriptor leads out of the view, to where the device's mode could be changed.
    if request["line"] is None:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)


def _unshare(kinds: int) -> None:
    user, group = os.geteuid(), os.getegid()
    # Root does without a user namespace where it can, since other users' files are closed to it in one.
    with contextlib.suppress(PermissionError):
        syscall("unshare", kinds)
        return
    syscall("unshare", kinds | _USERS)
    maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in maps.items():
        with open(f"/proc/self/{name}", "w") as stream:
            stream.write(text)


def _start_loopback() -> None:
    with contextlib.closing(socket.socket(socket.AF_INET, socket.SOCK_DGRAM)) as handle:
        fcntl.ioctl(handle.fileno(), _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))


def _keep_only(fd: int) -> None:
    os.closerange(0, fd)
    os.closerange(fd + 1, fd + 1024)


def _reap_until_it_ends(job: int, status_out: int) -> NoReturn:
    """The first process of the namespace. When it ends, the kernel ends all the others."""
    _keep_only(status_out)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    while (ended := os.wait())[0] != job:
        pass
    os.write(status_out, b"%d" % ended[1])
    os._exit(0)


def _end_as_the_job_does(first: int, status_in: int) -> NoReturn:
    _keep_only(status_in)
    own_status = os.waitpid(first, 0)[1]
    code = os.waitstatus_to_exitcode(int(os.read(status_in, 32) or own_status))
    if code < 0:
        with contextlib.suppress(OSError):  # SIGKILL has no handler to take away.
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    os._exit(code)
