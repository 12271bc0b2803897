"""Finds and ends the processes below this one. On Linux the warden adopts orphans, so none gets away."""

import contextlib
import os
import signal
from collections.abc import Iterator
from typing import NamedTuple

_PAGE = os.sysconf("SC_PAGE_SIZE")


class Process(NamedTuple):
    """The ids and the resident memory of one running process."""

    pid: int
    parent: int
    group: int
    resident_bytes: int


def inspect(pid: int, proc: str = "/proc") -> Process | None:
    """Reads a process's entry in /proc, or returns None if it has gone."""
    try:
        with open(f"{proc}/{pid}/stat", "rb", buffering=0) as stream:
            fields = stream.read(4096).rpartition(b")")[2].split()
        return Process(pid, int(fields[1]), int(fields[2]), int(fields[21]) * _PAGE)
    except (OSError, IndexError):
        return None


def _numbered(folder: str) -> Iterator[int]:
    with contextlib.suppress(OSError):
        yield from (int(name) for name in os.listdir(folder) if name.isdigit())


def all_pids() -> Iterator[int]:
    """Lists the ids of all the processes in /proc."""
    return _numbered("/proc")


def descendants() -> list[Process]:
    """Lists every process below this one, parents before their children."""
    children: dict[int, list[Process]] = {}
    for process in filter(None, map(inspect, all_pids())):
        children.setdefault(process.parent, []).append(process)
    found = children.pop(os.getpid(), [])
    for process in found:
        found.extend(children.pop(process.pid, ()))
    return found


def in_namespace(proc: str) -> list[Process]:
    """The processes in a job's own /proc, without the first, which is the sandbox's."""
    return [process for pid in _numbered(proc) if pid != 1 and (process := inspect(pid, proc))]


def proportional_bytes(process: Process, proc: str) -> int:
    """Its resident memory, with each page that it shares divided among the sharers. It is slow to read."""
    try:
        with open(f"{proc}/{process.pid}/smaps_rollup", "rb") as stream:
            return sum(int(line.split()[1]) * 1024 for line in stream if line.startswith(b"Pss:"))
    except PermissionError:
        return process.resident_bytes
    except OSError:
        return 0


def is_descendant(pid: int) -> bool:
    """Says whether a process is below this one, by following its parents upwards."""
    while process := inspect(pid):
        if process.parent == os.getpid():
            return True
        pid = process.parent
    return False


def seconds_kept_waiting(pid: int, proc: str) -> float:
    """The longest that any thread of the process was ready to run but had no core."""
    longest = 0
    for thread in _numbered(f"{proc}/{pid}/task"):
        with contextlib.suppress(OSError), open(f"{proc}/{pid}/task/{thread}/schedstat") as stream:
            longest = max(longest, int(stream.read().split()[1]))
    return longest / 1e9


def kill(pid: int) -> None:
    """Kills a process, or a group if `pid` is negative. One that has gone or is out of reach is ignored."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.kill(pid, signal.SIGKILL)


def end_all(first: int) -> None:
    """Kills and reaps everything below this process. `first` leads the program's process group."""
    kill(-first)
    with contextlib.suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for process in descendants():
                    kill(process.pid)
                os.waitpid(-1, 0)
