"""Finds the user's JDK, or says what to install."""

import functools
import glob
import os
import re
import shutil
import subprocess
from pathlib import Path

import attrs

from traceeval.backend import UnavailableError

OLDEST = 17
OLDEST_FOR_TESTS = 11
_PLACES = (
    "/usr/lib/jvm/*",
    "/Library/Java/JavaVirtualMachines/*/Contents/Home",
    "~/.sdkman/candidates/java/*",
    "~/.jdks/*",
)
_INSTALL = f"install a JDK, {OLDEST} or later (`apt install default-jdk-headless`, `brew install openjdk`)"


@attrs.frozen
class Jdk:
    """One installed JDK, with the paths that a confined JVM must be able to read."""

    home: Path
    version: str
    readable: tuple[Path, ...]
    """Its folder, and what it links to elsewhere: distributions keep its settings in /etc."""

    @property
    def release(self) -> int:
        """The number that Java goes by: 8 for 1.8.0, 17 for 17.0.2."""
        return _release(self.version)

    @property
    def java(self) -> str:
        return str(self.home / "bin" / "java")


def find_jdk() -> Jdk:
    """Returns the JDK that `JAVA_HOME` names, or else the one on the `PATH`."""
    return _find(os.environ.get("JAVA_HOME", ""), os.environ.get("PATH", os.defpath))


def installed_jdks() -> list[Jdk]:
    """Lists the default JDK, and then from old to new the others that can run a project's tests."""
    default = find_jdk()
    named = [Path(value) for name, value in os.environ.items() if name.startswith("JAVA_HOME_")]
    found = [Path(home) for pattern in _PLACES for home in glob.glob(os.path.expanduser(pattern))]
    others = [
        Jdk(home, described[1], (home, *_linked_from(home)))
        for home in {home.resolve() for home in (*named, *found)} - {default.home}
        if (home / "bin" / "javac").is_file() and (described := _from_release_file(home))
    ]
    usable = (jdk for jdk in others if jdk.release >= OLDEST_FOR_TESTS)
    return [default, *sorted(usable, key=lambda jdk: (jdk.release, jdk.home))]


def _release(version: str) -> int:
    return int(re.findall(r"\d+", version.removeprefix("1."))[0])


@functools.cache
def _find(java_home: str, path: str) -> Jdk:
    if java_home:
        fix = f"{_INSTALL} and point JAVA_HOME at it, or unset JAVA_HOME"
        launcher = shutil.which("java", path=os.path.join(java_home, "bin"))
        if launcher is None:
            raise UnavailableError(f"JAVA_HOME is {java_home}, which has no bin/java; {fix}.")
    else:
        fix = f"{_INSTALL}, or point JAVA_HOME at one"
        launcher = shutil.which("javac", path=path) or shutil.which("java", path=path)
        if launcher is None:
            raise UnavailableError(f"No JDK was found; {fix}.")
    described = _from_release_file(Path(launcher).resolve().parent.parent) or _by_asking(Path(launcher))
    if described is None:
        raise UnavailableError(f"{launcher} belongs to no working JDK; {fix}.")
    home, version = described
    if _release(version) < OLDEST:
        raise UnavailableError(f"The Java in {home} is version {version}, which is too old; {fix}.")
    if not (home / "bin" / "javac").is_file():
        raise UnavailableError(f"The Java in {home} is only a JRE, with no compiler; {fix}.")
    return Jdk(home, version, (home, *_linked_from(home)))


def _from_release_file(home: Path) -> tuple[Path, str] | None:
    try:
        found = re.search(r'^JAVA_VERSION="(\d[^"]*)"', (home / "release").read_text(errors="replace"), re.M)
    except OSError:
        return None
    return (home, found[1]) if found else None


def _by_asking(launcher: Path) -> tuple[Path, str] | None:
    """Asks a launcher where its JDK is, since macOS and version managers put wrappers on the `PATH`."""
    try:
        said = subprocess.run(
            [launcher.with_name("java"), "-XshowSettings:properties", "-version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
        ).stderr.decode(errors="replace")
    except (OSError, subprocess.TimeoutExpired):
        return None
    home = re.search(r"^\s*java\.home = (.+)$", said, re.M)
    version = re.search(r'version "(\d[^"]*)"', said)
    if version is None:
        return None
    return (Path(home[1]) if home else launcher.parent.parent).resolve(), version[1]


def _linked_from(home: Path) -> list[Path]:
    targets = set()
    for part in (home / "conf", home / "lib"):
        for path in (part, *part.rglob("*")):
            if path.is_symlink() and not path.resolve().is_relative_to(home):
                targets.add(path.resolve())
    return sorted(targets)
