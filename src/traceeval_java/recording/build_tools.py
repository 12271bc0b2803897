"""What Maven and Gradle have in common here: how they are confined, and which JDK they get."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname
from xml.etree.ElementTree import Element

import attrs

from traceeval.backend import (
    INSTALL_LIMITS,
    Access,
    Command,
    Outcome,
    Program,
    Sandbox,
    Workspace,
    network_env,
    user_cache,
)
from traceeval.backend.support import note
from traceeval_java.fetching.settings import settings_for_builds
from traceeval_java.recording.modules import Module, Unbuilt, read_modules
from traceeval_java.recording.project import Project
from traceeval_java.toolchain.jdk import Jdk, find_jdk, installed_jdks

MODULES = "modules.jsonl"
"""The file in the workspace where the tool describes each module."""
QUICK_JVM = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xss16m")

_BUILD_FILE = re.compile(r"(^|/)(pom\.xml|[^/]*\.gradle(\.kts)?|gradle\.properties|[^/]*\.versions\.toml)$")
_WANTED_JAVA = re.compile(
    r"(?:release version|invalid (?:source|target) release:?|Java compilation initialization error\D*) (\d+)"
)


@attrs.frozen
class Attempt:
    """The folders, JDKs and settings for one run of a build tool, from which its command line is made."""

    folder: Path
    jdks: Sequence[Jdk]
    """The one to run on, and then the others."""
    workspace: Workspace
    cache: Path
    settings: Element
    """The part of the user's Maven settings that a build may see."""

    @property
    def jvm_options(self) -> list[str]:
        # The user's usual JDK is the one that knows their mirror's certificate.
        trusted = find_jdk().home / "lib/security/cacerts"
        places = {"user.home": self.workspace.tmp, "java.io.tmpdir": self.workspace.tmp}
        places |= {"javax.net.ssl.trustStore": trusted} if trusted.is_file() else {}
        return [*QUICK_JVM, "-Xmx3g", "-Dfile.encoding=UTF-8", *(f"-D{k}={v}" for k, v in places.items())]


def build(
    tool: str, command: Callable[[Attempt], Command], folder: Path, project: Project, sandbox: Sandbox
) -> list[Module | Unbuilt]:
    """Compiles the project in `folder` on the default JDK, and again on another if it needs that one."""
    name = project.name_of(folder) or project.source.origin.name
    note(
        f"{tool} is building {name}. It runs the project's own plug-ins with the network open, confined to "
        "a copy and a cache of its own. It gets your mirrors' addresses, and no passwords."
    )
    jdks = installed_jdks()
    modules = _attempt(command, folder, jdks, project, sandbox)
    causes = " ".join(module.cause for module in modules if isinstance(module, Unbuilt))
    wanted = max(map(int, _WANTED_JAVA.findall(causes)), default=0)
    if wanted > jdks[0].release:
        other = next((jdk for jdk in jdks if jdk.release >= wanted), None)
        if other is None:
            fix = f"It needs Java {wanted}; install that JDK, and point JAVA_HOME at it."
            return [Unbuilt(each.folder, fix) if isinstance(each, Unbuilt) else each for each in modules]
    else:
        other = next((jdk for jdk in jdks if causes and jdk.release < jdks[0].release), None)
    if other is None:
        return modules
    again = _attempt(command, folder, [other, *jdks], project, sandbox)
    # The classes on disk are the second build's, so the first one is of use only for its errors.
    return again if any(isinstance(each, Module) for each in (*again, *modules)) else modules


def installation(launcher: str) -> list[Path]:
    """What must be readable for a tool to start: its code, and not its settings, which may hold passwords."""
    home = Path(launcher).parent.parent
    folders = [home / name for name in ("bin", "boot", "lib", "libexec", "conf/logging")]
    # Distributions spread a tool over several folders.
    links = [path for folder in folders for path in folder.glob("*") if path.is_symlink()]
    return [path.resolve() for path in (*folders, *links) if path.exists()]


def launcher_of(tool: str, wrapper: Path) -> tuple[str, ...] | None:
    """The installed tool, or else the project's script that downloads one."""
    if found := shutil.which(tool):
        return (os.path.realpath(found),)
    return ("/bin/sh", str(wrapper)) if wrapper.is_file() else None


def _attempt(
    command: Callable[[Attempt], Command],
    folder: Path,
    jdks: Sequence[Jdk],
    project: Project,
    sandbox: Sandbox,
) -> list[Module | Unbuilt]:
    cache, settings = _cache_of(project), settings_for_builds()
    with sandbox.workspace(Program({})) as workspace:
        own = command(Attempt(folder, jdks, workspace, cache, settings))
        path = os.pathsep.join((str(jdks[0].home / "bin"), "/usr/bin", "/bin"))
        confined = attrs.evolve(
            own,
            env={**network_env(), "JAVA_HOME": str(jdks[0].home), "PATH": path, **own.env},
            readable=(
                *own.readable,
                *(path for jdk in jdks for path in jdk.readable),
                *_folders_in(settings),
            ),
            access=Access.INSTALL,
            cwd=folder,
            writable=(project.root, cache),
        )
        execution = sandbox.run(confined, workspace, limits=INSTALL_LIMITS)
        project.remove_links()
        modules = list(read_modules(workspace.read(MODULES) or b"", project.root, cache, jdks))
    if not modules:
        said = f"{execution.stderr}\n{execution.stdout}"
        ended = (
            "" if execution.outcome in (Outcome.OK, Outcome.CRASH) else f"It ended with {execution.outcome}. "
        )
        modules = [Unbuilt(folder, ended + said.rpartition("* What went wrong:")[2].partition("* Try:")[0])]
    return [
        attrs.evolve(each, cause=_readable(each.cause, project)) if isinstance(each, Unbuilt) else each
        for each in modules
    ]


def _readable(cause: str, project: Project) -> str:
    """A build's error in one line, without colours, the copy's path and repositories' addresses."""
    plain = re.sub(r"\x1b\[[\d;]*m|\[ERROR\]|\(?\w+://[^\s)]+\)?", "", cause).replace(f"{project.root}/", "")
    return " ".join(plain.split())


def _cache_of(project: Project) -> Path:
    """A build can spoil its cache, so it shares one only with builds of the same name and build files."""
    source = project.source
    digest = hashlib.sha256(repr((source.origin.kind, source.origin.name, source.origin.upstream)).encode())
    for path in filter(_BUILD_FILE.search, source.paths):
        digest.update(source.read(path))
    cache = user_cache("java-builds").resolve() / digest.hexdigest()[:16]
    cache.mkdir(parents=True, exist_ok=True)
    return cache


def _folders_in(settings: Element) -> Iterator[Path]:
    for url in settings.iter("url"):
        if (parts := urlsplit(url.text or "")).scheme == "file":
            yield Path(url2pathname(parts.path))
