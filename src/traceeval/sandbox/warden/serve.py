"""The warden's loop: one request, one forked child, one reply."""

import _socket as socket  # Without the Python wrappers, which cost a child page faults.
import contextlib
import gc
import os
import signal
import struct
import sys
from typing import Any, NamedTuple, NoReturn

from . import child, messages, namespaces, processes, scratch, view
from .landlock import SYSTEM_READABLE, Ruleset, system_rules
from .referee import Referee
from .seccomp import Filter
from .syscalls import AUDIT_ARCH, prctl
from .watch import AbandonedError, DismissedError, Watch

_SET_CHILD_SUBREAPER = 36
_DESCRIPTOR = struct.Struct("i")
_MOST_DESCRIPTORS = 64 + len(SYSTEM_READABLE)
"""That the warden holds at once."""


class _Child(NamedTuple):
    pid: int
    confined: bool
    setup: socket.socket
    stdout: int
    stderr: int


class _Warden:
    def __init__(self, control: int) -> None:
        self.control = control
        self._parent = os.getppid()
        self._waiting: _Child | None = None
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

    def fork(self, like: dict[str, Any]) -> dict[str, Any] | None:
        """Makes a child that waits for a request like this one. In that child, returns it once confined."""
        stdout, child_stdout = os.pipe()
        stderr, child_stderr = os.pipe()
        setup, child_setup = socket.socketpair()
        line: int | None = like["line"]
        if like["confine"]:
            system_rules()
        pid = os.fork()
        if pid == 0:
            setup.close()
            streams = (self._null, child_stdout, child_stderr) if line is None else (line, line, child_stderr)
            return self._become_program(like, streams, child_setup)
        child_setup.close()
        _close(child_stdout, child_stderr, line)
        self._waiting = _Child(pid, like["confine"], setup, stdout, stderr)
        return None

    def has_child_for(self, request: dict[str, Any]) -> bool:
        waiting = self._waiting
        suits = waiting and waiting.confined == request["confine"] and request["access"] == "program"
        if waiting and (not suits or os.waitpid(waiting.pid, os.WNOHANG)[0]):
            self.dismiss()
        return self._waiting is not None

    def dismiss(self) -> None:
        if waiting := self._waiting:
            self._waiting = None
            waiting.setup.close()  # It ends when it sees that.
            _close(waiting.stdout, waiting.stderr)
            with contextlib.suppress(ChildProcessError):
                os.waitpid(waiting.pid, 0)

    def run(self, request: dict[str, Any]) -> dict[str, Any]:
        """Hands the request to the waiting child, and returns the reply."""
        assert self._waiting is not None
        (pid, _, setup, stdout, stderr), self._waiting = self._waiting, None
        complaint = b""
        passed: list[tuple[int, int, bytes]] = []
        # A child that failed early has gone without reading the request, but its complaint is there.
        with contextlib.suppress(ConnectionError):
            messages.send(setup.fileno(), request)
        with contextlib.suppress(ConnectionError):
            complaint, passed, _, _ = setup.recvmsg(1, socket.CMSG_LEN(_DESCRIPTOR.size))
            complaint += setup.recv(4096, socket.MSG_WAITALL)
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
        self, like: dict[str, Any], streams: tuple[int, int, int], setup: socket.socket
    ) -> dict[str, Any]:
        try:
            os.close(self.control)
            child.isolate(streams, like["mark"])
            if like["scratch"]:
                namespaces.enter(like)
            ruleset = Ruleset() if like["confine"] else None
            if ruleset:
                is_program = like["access"] == "program"
                rules = self._filter if is_program else Filter(like["access"], bool(like["scratch"]))
                assert rules is not None
                listener = _DESCRIPTOR.pack(child.drop_rights(rules))
                setup.sendmsg([b" "], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, listener)])
            request: dict[str, Any] = messages.receive(setup.fileno())
            child.limit(request)
            if ruleset and request["scratch"]:
                # The view holds only what the job may read.
                ruleset.enforce(["/"], [*request["writable"], *view.PRIVATE, *view.DEVICES])
            elif ruleset:
                ruleset.enforce(request["readable"], request["writable"])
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
        return request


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
        with contextlib.suppress(DismissedError):
            while (request := messages.receive(control)) is not None:
                if request in (messages.STOP, messages.GO):
                    continue  # The job had ended already.
                if not warden.has_child_for(request) and (own := warden.fork(request)):
                    return own["payload"]
                messages.send(control, warden.run(request))
                # The next child gets ready while traceeval is busy with this reply.
                if (
                    request["line"] is None
                    and request["access"] == "program"
                    and (own := warden.fork(request))
                ):
                    return own["payload"]
        warden.dismiss()
        os._exit(0)
    os.set_blocking(control, False)
    try:
        messages.receive(control)
    except EOFError:
        scratch.remove(root)  # Nobody said goodbye: traceeval was killed and cannot tidy up.
    except BlockingIOError:
        pass
    os._exit(0)
