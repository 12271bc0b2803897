"""Builds the agent jar from `tracing/shim/`. The build hook loads this file alone, without the core."""

import contextlib
import functools
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
SOURCES = _PACKAGE / "tracing" / "shim"
BUILT = _PACKAGE / "built"
JAR = "agent.jar"
RUNNER_JAR = "agent-runner.jar"
MAVEN_JAR = "agent-maven.jar"
JDK_API = "jdk-api.zip"
CENTRAL = "central.txt"
"""The default repository of the Maven that built the jar, for users who have no Maven."""

_TIMEOUT_SECONDS = 900
_OUTPUT_LINES = 8


class BuildError(Exception):
    """Reports that the agent could not be built. The message is a clause with the cause and the fix."""


def _source_files() -> list[Path]:
    return [SOURCES / "pom.xml", *sorted(path for path in (SOURCES / "src").rglob("*") if path.is_file())]


@functools.cache
def fingerprint() -> str:
    """Hashes the agent's sources to name a build's folder, so that changed sources never meet an old jar."""
    digest = hashlib.sha256()
    for path in _source_files():
        digest.update(path.relative_to(SOURCES).as_posix().encode() + b"\0" + path.read_bytes() + b"\0")
    return digest.hexdigest()[:16]


def is_built(folder: Path) -> bool:
    """Says whether a folder holds a finished build: the agent jar and the list of the JDK's signatures."""
    return (folder / JAR).is_file() and (folder / JDK_API).is_file()


def build(folder: Path, java_home: Path | None = None) -> None:
    """Builds the agent into `folder`, whole or not at all. Any number of processes may try at once."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with _lock(folder.parent):
        if is_built(folder):
            return
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".draft-") as scratch:
            products = _build_in(Path(scratch), java_home)
            shutil.rmtree(folder, ignore_errors=True)
            products.rename(folder)


def _build_in(scratch: Path, java_home: Path | None) -> Path:
    environment = dict(os.environ)
    if java_home:
        environment["JAVA_HOME"] = str(java_home)
    home = environment.get("JAVA_HOME")
    java = shutil.which("java", path=os.path.join(home, "bin") if home else None)
    maven = shutil.which("mvn")
    if java is None:
        raise BuildError("no JDK was found; install one, 17 or later")
    if maven is None:
        raise BuildError("Maven was not found; install it (`apt install maven`, `brew install maven`)")
    for path in _source_files():
        copy = scratch / path.relative_to(SOURCES)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    environment["MAVEN_OPTS"] = f"-XX:TieredStopAtLevel=1 {environment.get('MAVEN_OPTS', '')}"
    _run([maven, "--batch-mode", "--quiet", "package"], scratch, environment)
    products = scratch / "products"
    products.mkdir()
    for jar in (JAR, RUNNER_JAR, MAVEN_JAR):
        (scratch / "target" / jar).rename(products / jar)
    _run(
        [java, "-XX:TieredStopAtLevel=1", "-cp", JAR, "traceeval.agent.api.JdkApi", JDK_API],
        products,
        environment,
    )
    if central := default_repository():
        (products / CENTRAL).write_text(central)
    return products


@functools.cache
def default_repository() -> str | None:
    """Returns the repository's address that the installed Maven has built in, or None without Maven."""
    for home in _maven_homes():
        for jar in sorted(home.glob("lib/maven-model-builder*.jar")):
            with contextlib.suppress(OSError, KeyError, zipfile.BadZipFile), zipfile.ZipFile(jar) as archive:
                root_pom = archive.read("org/apache/maven/model/pom-4.0.0.xml").decode()
                if found := re.search(r"<id>central</id>.*?<url>(.*?)</url>", root_pom, re.DOTALL):
                    return found[1].strip()
    return None


def _maven_homes() -> Iterator[Path]:
    if launcher := shutil.which("mvn"):
        yield Path(launcher).resolve().parent.parent
        # The launcher may be a package manager's wrapper, and then only Maven knows.
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            said = subprocess.run([launcher, "--version"], capture_output=True, timeout=60).stdout
            yield from map(Path, re.findall(r"Maven home: ([^\r\n]+)", os.fsdecode(said)))


def _run(argv: list[str], folder: Path, environment: dict[str, str]) -> None:
    tool = Path(argv[0]).name
    try:
        ended = subprocess.run(
            argv,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BuildError(f"{tool} did not run to its end ({error}); check that it works") from None
    if ended.returncode:
        said = "\n".join(ended.stdout.decode(errors="replace").strip().splitlines()[:_OUTPUT_LINES])
        raise BuildError(
            f"{tool} failed; check that the JDK is 17 or later and that Maven reaches its repository. "
            f"It said:\n{said}"
        )


@contextlib.contextmanager
def _lock(folder: Path) -> Iterator[None]:
    with open(folder / ".lock", "wb") as lock:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX)
        yield
