"""The warden's loop: one request, one forked child, one reply."""

import _socket as socket  # Without the Python wrappers, which cost a child page faults.
import contextlib
import gc
import os
import signal
import struct
import sys
from typing import Any, NoReturn

from . import child, messages, processes, scratch
from .landlock import SYSTEM_READABLE, Ruleset
from .referee import Referee
from .seccomp import Filter
from .syscalls import AUDIT_ARCH, prctl
from .watch import AbandonedError, Watch

_SET_CHILD_SUBREAPER = 36
_DESCRIPTOR = struct.Struct("i")
_MOST_DESCRIPTORS = 64 + len(SYSTEM_READABLE)
"""That the warden holds at once."""


class _Warden:
    def __init__(self, control: int) -> None:
        self.control = control
        self._parent = os.getppid()
        self._filter = Filter() if sys.platform == "linux" and AUDIT_ARCH else None
        self._null = os.open(os.devnull, os.O_RDONLY)
        self._wakeup, alarm = os.pipe()
        os.set_blocking(alarm, False)
        signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.signal(signal.SIGTERM, _abandon)
        # A background job inherits SIGINT ignored, and programs should not.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if sys.platform == "linux":
            prctl(_SET_CHILD_SUBREAPER, 1)

    def run(self, request: dict[str, Any]) -> dict[str, Any] | None:
        """The reply, or None in the child, which is by then confined."""
        ruleset = Ruleset(request["readable"], request["writable"]) if request["confine"] else None
        stdout, child_stdout = os.pipe()
        stderr, child_stderr = os.pipe()
        setup, child_setup = socket.socketpair()
        line: int | None = request["line"]
        pid = os.fork()
        if pid == 0:
            setup.close()
            streams = (self._null, child_stdout, child_stderr) if line is None else (line, line, child_stderr)
            self._become_program(request, streams, ruleset, child_setup)
            return None
        child_setup.close()
        _close(child_stdout, child_stderr, line, ruleset.fd if ruleset else None)
        try:
            complaint, passed, _, _ = setup.recvmsg(1, socket.CMSG_LEN(_DESCRIPTOR.size))
            complaint += setup.recv(4096, socket.MSG_WAITALL)
        finally:
            setup.close()
        listeners = [_DESCRIPTOR.unpack(data)[0] for _, _, data in passed]
        try:
            if complaint.strip():
                processes.end_all(pid)
                return {"error": complaint.decode().strip()}
            referee = Referee(listeners[0], request["writable"], request["processes"]) if listeners else None
            return Watch(pid, request, (stdout, stderr), referee).run(
                self.control, self._wakeup, self._parent
            )
        finally:
            _close(stdout, stderr, *listeners)

    def _become_program(
        self,
        request: dict[str, Any],
        streams: tuple[int, int, int],
        ruleset: Ruleset | None,
        setup: socket.socket,
    ) -> None:
        try:
            child.isolate(request, streams)
            if ruleset:
                assert self._filter is not None
                listener = _DESCRIPTOR.pack(child.confine(ruleset, self._filter))
                setup.sendmsg([b" "], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, listener)])
            os.closerange(3, setup.fileno())
            os.closerange(setup.fileno() + 1, request["last_fd"] + _MOST_DESCRIPTORS)
            if request["argv"]:
                child.execute(request["argv"], request["env"])
            for name, value in request["env"].items():
                os.environ[name] = value
            setup.close()
        except BaseException as error:
            try:
                setup.sendall(f"{error}".encode(errors="replace") or b"unknown error")
            finally:
                os._exit(127)


def _close(*fds: int | None) -> None:
    for fd in fds:
        if fd is not None:
            os.close(fd)


def _abandon(*_: object) -> NoReturn:
    raise AbandonedError


def serve(control: int, root: str) -> Any:
    """Serves until dismissed. Returns, with its payload, only in the child of a `Fork`."""
    warden = _Warden(control)
    # The collector then leaves these pages alone, so that children need not copy them.
    gc.freeze()
    with contextlib.suppress(EOFError, ConnectionError, AbandonedError):
        while (request := messages.receive(control)) is not None:
            reply = warden.run(request)
            if reply is None:
                return request["payload"]
            messages.send(control, reply)
        os._exit(0)
    os.set_blocking(control, False)
    try:
        messages.receive(control)
    except EOFError:
        scratch.remove(root)  # Nobody said goodbye: traceeval was killed and cannot tidy up.
    except BlockingIOError:
        pass
    os._exit(0)
