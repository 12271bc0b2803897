"""Finds out which confinement this machine supports, and what a confined job may read."""

import functools
import glob
import os
import sys
from collections.abc import Iterable

from traceeval.errors import UnavailableError
from traceeval.sandbox.records import Access

LINUX = "landlock+seccomp"
LINUX_NAMESPACES = "landlock+seccomp+namespaces"
"""What a suite or an installer gets where the machine allows it."""
MACOS = "sandbox-exec"
NONE = "none"

_SANDBOX_EXEC = "/usr/bin/sandbox-exec"
_MACOS_READABLE = ("/System", "/usr/lib", "/usr/share", "/bin", "/usr/bin", "/private/var/db/timezone")
# The files that test suites, build tools and their runtimes expect of a system, and that hold no secrets.
_HARMLESS = (
    *("/sbin", "/usr/sbin", "/usr/share", "/usr/include", "/usr/local/bin", "/usr/local/include"),
    *("/usr/local/share", "/etc/alternatives", "/etc/passwd", "/etc/group", "/etc/nsswitch.conf"),
    *(
        "/etc/host.conf",
        "/etc/gai.conf",
        "/etc/services",
        "/etc/protocols",
        "/etc/localtime",
        "/etc/timezone",
    ),
    *("/etc/os-release", "/etc/lsb-release", "/etc/debian_version", "/etc/shells", "/etc/locale.alias"),
    *("/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/fonts", "/etc/terminfo", "/etc/magic"),
    *("/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ca-certificates", "/etc/pki/ca-trust", "/etc/pki/java"),
    *("/etc/pki/tls/certs", "/etc/pki/tls/cert.pem", "/etc/java*", "/etc/python3*"),
    *("/etc/maven/m2.conf", "/etc/maven/logging", "/sys/fs/cgroup", "/sys/kernel/mm/transparent_hugepage"),
)
_NAME_SERVICE = ("/etc/hosts", "/etc/resolv.conf")


def system_files(access: Access) -> list[str]:
    """What this kind of job may read besides the libraries that every program may."""
    if access is Access.PROGRAM:
        return []
    patterns = _HARMLESS + (_NAME_SERVICE if access is Access.INSTALL else ())
    return [path for pattern in patterns for path in glob.glob(pattern)]


def refusal(reason: str) -> UnavailableError:
    """Makes the error that says why programs cannot be confined here, and what the user can do."""
    return UnavailableError(
        f"Programs cannot be confined here ({reason}); use Linux 5.13 or later with Landlock enabled, or, "
        "if you trust the code, run it with your own rights: --unconfined, or confine=False in Python."
    )


@functools.cache
def available() -> str:
    """Names the confinement that this machine supports. Raises `UnavailableError` if there is none."""
    if sys.platform == "darwin" and os.path.exists(_SANDBOX_EXEC):
        return MACOS
    if sys.platform != "linux":
        raise refusal(f"there is no confinement for {sys.platform}")
    from traceeval.sandbox.warden import landlock, syscalls

    if syscalls.AUDIT_ARCH is None or sys.maxsize < 2**32:
        raise refusal(f"there is no system-call filter for this {syscalls.MACHINE} Python")
    try:
        landlock.abi()
    except OSError as error:
        raise refusal(error.strerror or "no Landlock") from None
    return LINUX


def under_sandbox_exec(
    argv: Iterable[str], readable: Iterable[str], writable: Iterable[str], access: Access = Access.PROGRAM
) -> list[str]:
    """Wraps a command in macOS's `sandbox-exec`. Paths go as parameters, so none can alter the profile."""
    paths = {f"READ{number}": os.path.realpath(path) for number, path in enumerate(readable)}
    reads = [f'(subpath "{path}")' for path in _MACOS_READABLE]
    reads += [f'(subpath (param "{name}"))' for name in paths]
    written = {f"WRITE{number}": os.path.realpath(path) for number, path in enumerate(writable)}
    writes = [f'(subpath (param "{name}"))' for name in written]
    profile = f"""(version 1)
(deny default)
(allow process-fork process-exec sysctl-read file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow file-read* (literal "/" "/dev/random" "/dev/urandom" "/dev/zero") {" ".join(reads)})
(allow file-read* file-write* (literal "/dev/null") {" ".join(writes)})"""
    if access is Access.INSTALL:
        profile += """
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip "localhost:*"))"""
    parameters = [f"-D{name}={path}" for name, path in (paths | written).items()]
    return [_SANDBOX_EXEC, *parameters, "-p", profile, *argv]
