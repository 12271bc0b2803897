"""Uses Landlock to limit which files a process may read and write."""

import functools
import os
import stat
import struct
from collections.abc import Iterable

from .syscalls import syscall

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_DEVICES = 1 << 6 | 1 << 11
_TRUNCATE, _IOCTL_DEVICE = 1 << 14, 1 << 15
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL_DEVICE
_RIGHTS_KNOWN_TO_ABI = {1: 13, 2: 14, 3: 15, 4: 15, 5: 16, 6: 16, 7: 16, 8: 16}
_RIGHTS_KNOWN_SINCE = 17
"""The last of them is the right to connect to a Unix socket by its path."""
_SCOPE_SOCKETS_AND_SIGNALS = 3

# Not all of /usr or /etc: containers keep projects in /usr/src, and /etc holds secrets.
SYSTEM_READABLE = (
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/local/lib"),
    *("/usr/share/zoneinfo", "/usr/share/locale", "/nix/store"),
    *("/etc/ld.so.cache", "/etc/mime.types", "/etc/ssl/openssl.cnf", "/etc/crypto-policies"),
    *("/dev/random", "/dev/urandom", "/dev/zero", "/sys/devices/system/cpu"),
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/stat"),
)


def abi() -> int:
    """Asks the kernel which version of Landlock it has. Raises `OSError` if it has none."""
    return syscall("landlock_create_ruleset", 0, 0, 1)


@functools.cache
def _handled() -> tuple[int, bytes]:
    """The rights that this kernel knows, and the attributes of a ruleset that handles them all."""
    version = abi()
    rights = (1 << _RIGHTS_KNOWN_TO_ABI.get(version, _RIGHTS_KNOWN_SINCE)) - 1
    return rights, struct.pack("QQQ", rights, 0, _SCOPE_SOCKETS_AND_SIGNALS if version >= 6 else 0)


def _open_rule(path: str, rights: int) -> tuple[int, bytes] | None:
    """A descriptor for the path, and the rule that refers to it."""
    try:
        fd = os.open(path, os.O_PATH)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None
    if not stat.S_ISDIR(os.fstat(fd).st_mode):
        rights &= _FILE_RIGHTS
    return fd, struct.pack("=Qi", rights & _handled()[0], fd)


@functools.cache
def system_rules() -> tuple[tuple[int, bytes], ...]:
    """Opens the rules for the system's own files. They never change, so the warden keeps them open."""
    paths = dict.fromkeys(map(os.path.realpath, SYSTEM_READABLE), _READ) | {"/dev/null": _FILE_RIGHTS}
    return tuple(filter(None, [_open_rule(path, rights) for path, rights in paths.items()]))


class Ruleset:
    """The Landlock rules for one program. It can be made before the program's own paths are known."""

    def __init__(self) -> None:
        attributes = _handled()[1]
        rules = system_rules()
        self.fd = syscall("landlock_create_ruleset", attributes, len(attributes), 0)
        for _, rule in rules:
            syscall("landlock_add_rule", self.fd, 1, rule, 0)

    def enforce(self, readable: Iterable[str], writable: Iterable[str]) -> None:
        for path in ("/proc/self", *readable):
            self._allow(path, _READ)
        for path in writable:
            self._allow(path, ~_MAKE_DEVICES)
        syscall("landlock_restrict_self", self.fd, 0)

    def _allow(self, path: str, rights: int) -> None:
        if opened := _open_rule(path, rights):
            try:
                syscall("landlock_add_rule", self.fd, 1, opened[1], 0)
            finally:
                os.close(opened[0])
