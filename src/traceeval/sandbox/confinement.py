"""Which confinement this machine offers."""

import functools
import os
import sys
from collections.abc import Iterable

from traceeval.errors import UnavailableError

LINUX = "landlock+seccomp"
MACOS = "sandbox-exec"
NONE = "none"

_SANDBOX_EXEC = "/usr/bin/sandbox-exec"
_MACOS_READABLE = ("/System", "/usr/lib", "/usr/share", "/bin", "/usr/bin", "/private/var/db/timezone")


def refusal(reason: str) -> UnavailableError:
    return UnavailableError(
        f"Programs cannot be confined here ({reason}); use Linux 5.13 or later with Landlock enabled, or, "
        "if you trust the code, run it with your own rights: --unconfined, or confine=False in Python."
    )


@functools.cache
def available() -> str:
    """Raises `UnavailableError` where there is none."""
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


def under_sandbox_exec(argv: Iterable[str], readable: Iterable[str], writable: str) -> list[str]:
    """The command line for macOS. Paths travel as parameters, so none can alter the profile."""
    paths = {f"READ{number}": os.path.realpath(path) for number, path in enumerate(readable)}
    reads = [f'(subpath "{path}")' for path in _MACOS_READABLE]
    reads += [f'(subpath (param "{name}"))' for name in paths]
    profile = f"""(version 1)
(deny default)
(allow process-fork process-exec sysctl-read file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow file-read* (literal "/" "/dev/random" "/dev/urandom" "/dev/zero") {" ".join(reads)})
(allow file-read* file-write* (literal "/dev/null") (subpath (param "WRITE")))"""
    parameters = [f"-D{name}={path}" for name, path in {**paths, "WRITE": writable}.items()]
    return [_SANDBOX_EXEC, *parameters, "-p", profile, *argv]
