"""The system-call filter: what is refused outright, and what the referee is asked about."""

import ctypes
import errno
import struct

from .syscalls import AUDIT_ARCH, FIRST_UNREVIEWED, NUMBERS, syscall

STARTS_PROCESS = ("clone", "fork", "vfork")
AIMS_AT_PROCESS = (
    *("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "prlimit64"),
    *("sched_setaffinity", "sched_setattr", "sched_setparam", "sched_setscheduler"),
)
"""Their first argument is a process, or 0 for the caller."""
CHANGES_FILE: dict[str, tuple[int | None, int | None]] = {
    **dict.fromkeys(("chmod", "chown", "lchown", "utime", "utimes", "truncate"), (None, 0)),
    **dict.fromkeys(("fchmod", "fchown"), (0, None)),
    **dict.fromkeys(("fchmodat", "fchmodat2", "fchownat", "futimesat", "utimensat"), (0, 1)),
}
"""Changes that Landlock lets through, with the positions of their descriptor and path."""

_SHARED_WITH_THE_MACHINE = (
    *("mq_open", "mq_unlink", "shmget", "shmat", "shmctl"),
    *("semget", "semop", "semctl", "semtimedop", "msgget", "msgsnd", "msgrcv", "msgctl"),
)
_REFUSED = {
    errno.EACCES: ("socket",),
    errno.EPERM: (
        *("ptrace", "unshare", "setns", "bpf", "perf_event_open", "open_by_handle_at", "ioprio_set"),
        *("add_key", "request_key", "keyctl"),
        *_SHARED_WITH_THE_MACHINE,
    ),
    # Runtimes fall back to older calls, whose arguments a filter can see.
    errno.ENOSYS: ("clone3", "io_uring_setup", "pidfd_send_signal"),
    errno.EOPNOTSUPP: (
        *("setxattr", "lsetxattr", "fsetxattr", "removexattr", "lremovexattr", "fremovexattr"),
        "fallocate",
    ),
}
_CLONE_THREAD, _CLONE_NEWUSER = 0x10000, 0x10000000
_SOCK_DGRAM_OR_RAW = 2
_UNIX, _IPV4, _IPV6, _NETLINK, _NETLINK_ROUTE = 1, 2, 10, 16, 0
# The first ones direct SIGIO at another process; the last two ioctls change a file's attributes.
_REFUSED_FCNTLS = (8, 15)
_REFUSED_IOCTLS = (0x8901, 0x8902, 0x40086602, 0x401C5820)

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_ALLOW, _ASK, _ERRNO, _KILL = 0x7FFF0000, 0x7FC00000, 0x50000, 0x80000000
_DENY = _ERRNO | errno.EPERM
_SET_FILTER, _NEW_LISTENER, _KEEP_SPECULATION, _WAIT_KILLABLE = 1, 8, 4, 32

_Code = list[tuple[int, int, int, int]]


def _answer(action: int) -> _Code:
    return [(_RETURN, 0, 0, action)]


def _when(test: int, value: int, then: _Code) -> _Code:
    return [(test, 0, len(then), value), *then]


def _argument(position: int) -> _Code:
    return [(_LOAD, 0, 0, 16 + 8 * position)]


def _refusing(position: int, values: tuple[int, ...]) -> _Code:
    refusals = [step for value in values for step in _when(_IF_EQUAL, value, _answer(_DENY))]
    return _argument(position) + refusals + _answer(_ALLOW)


def _sockets_of(*families: int) -> _Code:
    """Allows these families, and the netlink socket through which a process lists its interfaces."""
    refusal = _answer(_ERRNO | errno.EACCES)
    allowed = [step for family in families for step in _when(_IF_EQUAL, family, _answer(_ALLOW))]
    routes = _argument(2) + _when(_IF_EQUAL, _NETLINK_ROUTE, _answer(_ALLOW)) + refusal
    return _argument(0) + allowed + _when(_IF_EQUAL, _NETLINK, routes) + refusal


def _rules(access: str, has_namespaces: bool) -> dict[str, _Code]:
    rules = _program_rules()
    if access == "program":
        return rules
    # A signal can make a call fail while it waits for the referee, and shells do not try a fork again.
    del rules["fork"], rules["vfork"]
    rules["clone"] = _argument(0) + _when(_IF_ANY_BIT, _CLONE_NEWUSER, _answer(_DENY)) + _answer(_ALLOW)
    if access == "install":
        rules["socket"] = _sockets_of(_IPV4, _IPV6)
    if has_namespaces:
        # No other process can be named there, and every file that is not the job's is mounted read-only.
        for name in (*AIMS_AT_PROCESS, "setpriority", "fcntl", *CHANGES_FILE, *_SHARED_WITH_THE_MACHINE):
            del rules[name]
        if access == "suite":
            rules["socket"] = _sockets_of(_UNIX, _IPV4, _IPV6)
            del rules["socketpair"]
    return rules


def _program_rules() -> dict[str, _Code]:
    rules = {name: _answer(_ERRNO | code) for code, names in _REFUSED.items() for name in names}
    rules |= dict.fromkeys((*STARTS_PROCESS, *CHANGES_FILE, "setpriority"), _answer(_ASK))
    rules |= dict.fromkeys(
        AIMS_AT_PROCESS, _argument(0) + _when(_IF_EQUAL, 0, _answer(_ALLOW)) + _answer(_ASK)
    )
    rules["clone"] = (
        _argument(0)
        + _when(_IF_ANY_BIT, _CLONE_NEWUSER, _answer(_DENY))
        + _when(_IF_ANY_BIT, _CLONE_THREAD, _answer(_ALLOW))
        + _answer(_ASK)
    )
    # Event loops need a pair of sockets, but a datagram pair could be pointed at any local service.
    rules["socketpair"] = _argument(1) + _when(_IF_ANY_BIT, _SOCK_DGRAM_OR_RAW, _answer(_DENY))
    rules["socketpair"] += _answer(_ALLOW)
    rules["fcntl"] = _refusing(1, _REFUSED_FCNTLS)
    rules["ioctl"] = _refusing(1, _REFUSED_IOCTLS)
    return rules


class Filter:
    """The filter for one kind of job. A program's is assembled once in the warden, for all its children."""

    def __init__(self, access: str = "program", has_namespaces: bool = False) -> None:
        assert AUDIT_ARCH is not None
        code: _Code = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, AUDIT_ARCH), *_answer(_KILL), (_LOAD, 0, 0, 0)]
        code += _when(_IF_AT_LEAST, FIRST_UNREVIEWED, _answer(_ERRNO | errno.ENOSYS))
        for name, rule in _rules(access, has_namespaces).items():
            if name in NUMBERS:
                code += _when(_IF_EQUAL, NUMBERS[name], rule)
        code += _answer(_ALLOW)
        self._code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in code))
        self._program = struct.pack("HP", len(code), ctypes.addressof(self._code))

    def install(self) -> int:
        """Returns the descriptor on which the referee's questions arrive."""
        flags = _NEW_LISTENER | _KEEP_SPECULATION
        try:
            return syscall("seccomp", _SET_FILTER, flags | _WAIT_KILLABLE, self._program)
        except OSError as error:
            if error.errno != errno.EINVAL:
                raise
            return syscall("seccomp", _SET_FILTER, flags, self._program)  # Before Linux 5.19.
