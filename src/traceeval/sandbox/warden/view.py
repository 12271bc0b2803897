"""Builds the file system that a suite or an installer sees: what it may use, at the usual paths."""

import contextlib
import os
import struct
from typing import Any

from .landlock import SYSTEM_READABLE
from .syscalls import syscall

DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty")
PRIVATE = ("/tmp", "/var/tmp", "/dev/shm", "/dev/pts")
"""The job has its own of each, empty at the start."""
_DEVICE_LINKS = {
    "ptmx": "pts/ptmx",
    "fd": "/proc/self/fd",
    **{name: f"/proc/self/fd/{fd}" for fd, name in enumerate(("stdin", "stdout", "stderr"))},
}
_NO_SUID, _NO_DEVICES, _NO_EXEC, _BIND, _RECURSIVE, _PRIVATE = 2, 4, 8, 0x1000, 0x4000, 0x40000
_AT_RECURSIVE, _DETACH = 0x8000, 2
_READ_ONLY = struct.pack("4Q", 1, 0, 0, 0)
_MOST_LINKS = 40


def enter(request: dict[str, Any], first_pid: int) -> None:
    """Makes the view this process's root. It must be the first process of new mount and PID namespaces."""
    _mount("none", "/", "", _RECURSIVE | _PRIVATE)
    root = os.path.join(request["scratch"], "root")
    os.makedirs(root)
    _mount("tmpfs", root, "tmpfs", _NO_SUID | _NO_DEVICES, "mode=755")
    _add_private_folders(root, request)
    _add_proc(root, first_pid)
    system = [path for path in (*SYSTEM_READABLE, *DEVICES) if not path.startswith("/proc/")]
    readable = [*system, *request["readable"]]
    _add_outside_paths(root, readable, request["writable"])
    for path in (*readable, *request["writable"], request["cwd"], request["argv"][0]):
        _copy_links(root, path)
    for path in request["env"]["PATH"].split(":"):
        _copy_links(root, path)
    if request["access"] == "suite":
        _add_hosts(root)
    _make_read_only(root, 0)
    os.chdir(root)
    syscall("pivot_root", b".", b".")
    syscall("umount2", b".", _DETACH)
    os.chdir("/")


def _mount(source: str, target: str, kind: str, flags: int, options: str = "") -> None:
    try:
        syscall("mount", os.fsencode(source), os.fsencode(target), kind.encode(), flags, options.encode())
    except OSError as error:
        raise OSError(error.errno, error.strerror, source) from None


def _make_read_only(target: str, flags: int = _AT_RECURSIVE) -> None:
    syscall("mount_setattr", 0, os.fsencode(target), flags, _READ_ONLY, len(_READ_ONLY))


def _add_private_folders(root: str, request: dict[str, Any]) -> None:
    for folder in PRIVATE:
        os.makedirs(root + folder)
    for folder in ("/tmp", "/var/tmp"):
        os.makedirs(on_disk := request["scratch"] + folder)
        _mount(on_disk, root + folder, "", _BIND)
    _mount("tmpfs", f"{root}/dev/shm", "tmpfs", _NO_SUID | _NO_DEVICES, f"size={request['memory_bytes']}")
    _mount("devpts", f"{root}/dev/pts", "devpts", _NO_SUID | _NO_EXEC, "newinstance,ptmxmode=0666")
    for name, target in _DEVICE_LINKS.items():
        os.symlink(target, f"{root}/dev/{name}")


def _add_proc(root: str, first_pid: int) -> None:
    os.mkdir(proc := f"{root}/proc")
    _mount("proc", proc, "proc", _NO_SUID | _NO_DEVICES | _NO_EXEC)
    # Numbers go on from the machine's, so files that are named after a process differ from run to run.
    with contextlib.suppress(OSError), open(f"{proc}/sys/kernel/ns_last_pid", "w") as stream:
        stream.write(str(first_pid))
    _make_read_only(proc)


def _add_outside_paths(root: str, readable: list[str], writable: list[str]) -> None:
    paths = {os.path.realpath(path): False for path in readable}
    paths |= {os.path.realpath(path): True for path in writable}
    added: dict[str, bool] = {}
    for path, is_writable in sorted(paths.items()):
        around = [added[folder] for folder in added if path.startswith(folder + "/")]
        if not os.path.exists(path) or any(around) or (around and not is_writable):
            continue
        if not os.path.lexists(target := root + path):
            os.makedirs(target if os.path.isdir(path) else os.path.dirname(target), exist_ok=True)
            if not os.path.isdir(path):
                os.close(os.open(target, os.O_CREAT))
        _mount(path, target, "", _BIND | _RECURSIVE)
        if not is_writable:
            _make_read_only(target)
        added[path] = is_writable


def _copy_links(root: str, path: str) -> None:
    """Copies the symbolic links on the way to a path, so that it leads to the same place in the view."""
    reached, ahead, links = "/", path.split("/"), 0
    while ahead and links < _MOST_LINKS:
        step = os.path.normpath(os.path.join(reached, ahead.pop(0)))
        if not os.path.islink(step):
            reached = step
            continue
        links += 1
        target = os.readlink(step)
        if not os.path.lexists(root + step):
            os.makedirs(root + reached, exist_ok=True)
            os.symlink(target, root + step)
        ahead[:0] = target.split("/")
        reached = "/" if target.startswith("/") else reached


def _add_hosts(root: str) -> None:
    """The machine's own name must lead to loopback too, which is the only address that a suite has."""
    os.makedirs(f"{root}/etc", exist_ok=True)
    with contextlib.suppress(FileExistsError), open(f"{root}/etc/hosts", "x") as stream:
        stream.write(f"127.0.0.1 localhost {os.uname().nodename}\n")
        if os.path.exists("/proc/net/if_inet6"):
            stream.write("::1 localhost ip6-localhost\n")
