"""Tells from a module's jars which test frameworks it has, and adds what running them takes."""

import functools
import re
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import attrs

from traceeval_java.fetching.fetch import released_file

_JUPITER = "org/junit/jupiter/api/Test.class"
_JUNIT_4 = "org/junit/Test.class"
_JUNIT_3 = "junit/framework/TestCase.class"
_TESTNG = "org/testng/TestNG.class"
_PLATFORM = "org/junit/platform/commons/JUnitException.class"
_MOCKING_AGENT = "net/bytebuddy/agent/Installer.class"
# A build tool adds these itself. Each must be of the version of the library that the last column is in.
_RUNNING_JUPITER = (
    ("org/junit/platform/launcher/Launcher.class", "platform:junit-platform-launcher", _PLATFORM),
    ("org/junit/platform/engine/TestEngine.class", "platform:junit-platform-engine", _PLATFORM),
    ("org/junit/jupiter/engine/JupiterTestEngine.class", "jupiter:junit-jupiter-engine", _JUPITER),
)
_MARKS = {
    _JUPITER,
    _JUNIT_4,
    _JUNIT_3,
    _TESTNG,
    _PLATFORM,
    _MOCKING_AGENT,
    *(row[0] for row in _RUNNING_JUPITER),
}


@attrs.frozen
class _Jar:
    path: Path
    name: str
    version: str
    packages: frozenset[str]
    marks: frozenset[str]

    def __str__(self) -> str:
        return f"{self.name} {self.version}".strip()


class Libraries:
    """The jars on one class path."""

    def __init__(self, class_path: Sequence[Path]) -> None:
        self._jars = [_read(path, path.stat().st_mtime_ns) for path in class_path if zipfile.is_zipfile(path)]
        self.has_jupiter = bool(self._with(_JUPITER))

    @property
    def runner(self) -> str:
        """The frameworks, each with its version. Empty if there is none that we know."""
        marks = (("JUnit", _JUPITER), ("JUnit", _JUNIT_3), ("TestNG", _TESTNG))
        return ", ".join(f"{name} {jar.version}".strip() for name, mark in marks if (jar := self._with(mark)))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(sorted(set(map(str, self._jars))))

    def names_for(self, imports: Iterable[Sequence[str]]) -> tuple[str, ...]:
        """The jars that these imports are from."""
        packages = {"/".join(part for part in names if not part[:1].isupper()) for names in imports}
        packages |= {package.rpartition("/")[0] for package in packages}
        return tuple(sorted({str(jar) for jar in self._jars if not packages.isdisjoint(jar.packages)}))

    @property
    def mocking_agent(self) -> Path | None:
        """What Mockito would attach to its own JVM, which it cannot do from inside the sandbox."""
        jar = self._with(_MOCKING_AGENT)
        return jar.path if jar and jar.name == "byte-buddy-agent" else None

    def missing_runners(self) -> list[Path]:
        """The jars to add after the module's own, downloaded if need be."""
        wanted = [
            f"org.junit.{artifact}:{leader.version}"
            for mark, artifact, like in _RUNNING_JUPITER
            if self.has_jupiter and not self._with(mark) and (leader := self._with(like))
        ]
        if self._with(_JUNIT_3) and not self._with(_JUNIT_4):
            wanted += ["junit:junit:4.13.2", "org.hamcrest:hamcrest-core:1.3"]
        return [released_file(coordinates, ".jar") for coordinates in wanted]

    def _with(self, mark: str) -> _Jar | None:
        return next((jar for jar in self._jars if mark in jar.marks), None)


@functools.lru_cache(maxsize=2048)
def _read(path: Path, changed_at: int) -> _Jar:
    with zipfile.ZipFile(path) as archive:
        entries = archive.namelist()
        manifest = archive.read("META-INF/MANIFEST.MF") if "META-INF/MANIFEST.MF" in entries else b""
    named = re.fullmatch(r"(.+?)-(\d+\..*|\d+)", path.stem)
    stated = re.search(rb"^Implementation-Version: ([\w.-]+)", manifest, re.M)
    name, version = named.groups() if named else (path.stem, stated[1].decode() if stated else "")
    packages = frozenset(entry.rpartition("/")[0] for entry in entries if entry.endswith(".class"))
    return _Jar(path, name, version, packages - {""}, frozenset(_MARKS.intersection(entries)))
