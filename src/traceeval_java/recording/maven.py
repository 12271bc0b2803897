"""Compiles a project with Maven, whose build our extension trims and describes."""

import functools
import re
from pathlib import Path
from xml.etree import ElementTree

from traceeval.backend import Command, Sandbox
from traceeval.backend.support import note
from traceeval_java.fetching.fetch import released_file
from traceeval_java.recording.build_tools import MODULES, Attempt, build, installation, launcher_of
from traceeval_java.recording.modules import Module, Unbuilt
from traceeval_java.recording.project import Project
from traceeval_java.toolchain.agent_jar import maven_extension_jar

_NO_MAVEN = "Maven was not found; install it (`apt install maven`), or give --classpath."
_FAILED_PLUGIN = re.compile(r"(?:Failed to execute goal|Plugin|The plugin) [\w.-]+:([\w.-]+):")
_ESSENTIAL = frozenset({"maven-compiler-plugin", "maven-resources-plugin"})
_UNRESOLVED = re.compile(
    r"(?:Could not find artifact|descriptor for|could not be resolved:|,|(?<=for project )\S+:) "
    r"([\w.-]+:[\w.-]+):[\w-]+:"
)
_MISSING_PACKAGE = re.compile(r"package ([\w.]+) does not exist")
_DROPPED_FROM_THE_JDK = {
    "javax.activation": "javax.activation:javax.activation-api:1.2.0",
    "javax.annotation": "javax.annotation:javax.annotation-api:1.3.2",
    "javax.jws": "javax.jws:javax.jws-api:1.1",
    "javax.xml.bind": "org.glassfish.jaxb:jaxb-runtime:2.3.2",
    "javax.xml.soap": "javax.xml.soap:javax.xml.soap-api:1.4.0",
    "javax.xml.ws": "javax.xml.ws:jaxws-api:2.3.1",
}
"""The packages that Java 8 had and Java 11 lost, each with the release that stands in for it."""
_MOST_BUILDS = 7


def build_with_maven(folder: Path, project: Project, sandbox: Sandbox) -> list[Module | Unbuilt]:
    """Compiles every module under the POM in `folder`. One that fails stops only those that need it.

    It builds again with a package that the JDK has dropped, and without a plug-in that fails, a dependency
    that cannot be had, or a test that does not compile. The library's own code is never left out.
    """
    launcher = launcher_of("mvn", folder / "mvnw")
    if launcher is None:
        return [Unbuilt(folder, _NO_MAVEN)]
    is_published = project.source.origin.kind == "maven"
    added: set[str] = set()
    without: set[str] = set()
    first_failures: dict[Path, Unbuilt] = {}
    left_out: list[Unbuilt] = []
    for builds_left in reversed(range(_MOST_BUILDS)):
        command = functools.partial(_command, launcher, is_published, sorted(added), sorted(without))
        modules = build("Maven", command, folder, project, sandbox)
        failures = [each for each in modules if isinstance(each, Unbuilt)]
        if builds_left and (needed := {one for each in failures for one in _stand_ins(each.cause)} - added):
            note(f"The build starts again with {', '.join(sorted(needed))}, for what Java 8 had built in.")
            added |= needed
            continue
        first_failures = {each.folder: each for each in failures} | first_failures
        obstacles = {name for each in failures for name in _obstacles(each.cause)} - without
        tests = {path: each.cause for each in failures if ":testCompile" in each.cause for path in each.files}
        if not (builds_left and (obstacles or tests)):
            break
        if obstacles:
            note(f"The build starts again without {', '.join(sorted(obstacles))}, which stopped it.")
        without |= obstacles
        for path, cause in tests.items():
            path.unlink()
            left_out.append(Unbuilt(path, cause))
    # What fails once a dependency is left out says less than that the dependency cannot be had.
    return [*left_out, *(first_failures[one.folder] if one in failures else one for one in modules)]


def _obstacles(cause: str) -> set[str]:
    """The dependencies, as `group:artifact`, or else the plug-ins, that a module's failure blames."""
    if "Could not resolve dependencies" in cause:
        return set(_UNRESOLVED.findall(cause))
    return set(_FAILED_PLUGIN.findall(cause)) - _ESSENTIAL


def _stand_ins(cause: str) -> set[str]:
    """The releases of the JDK's former packages that a compiler's errors ask for."""
    return {
        release
        for missing in _MISSING_PACKAGE.findall(cause)
        for package, release in _DROPPED_FROM_THE_JDK.items()
        if f"{missing}.".startswith(f"{package}.")
    }


def add_published_pom(project: Project) -> None:
    """Gives a `maven:` source the POM that it was released with, less any modules."""
    origin = project.source.origin
    pom = released_file(f"{origin.name}:{origin.version}", ".pom").read_bytes()
    (project.root / "pom.xml").write_bytes(re.sub(rb"(?s)<modules>.*?</modules>", b"", pom))
    # Tests often open their data by its path in the repository, which the jar does not keep.
    for path in project.source.paths:
        if path.startswith("src/test/java/") and not path.endswith(".java"):
            data = project.root / path.replace("/java/", "/resources/", 1)
            data.parent.mkdir(parents=True, exist_ok=True)
            data.write_bytes(project.source.read(path))


def _command(
    launcher: tuple[str, ...], is_published: bool, added: list[str], without: list[str], attempt: Attempt
) -> Command:
    root, extension = attempt.workspace.root, maven_extension_jar()
    (root / "settings.xml").write_bytes(ElementTree.tostring(attempt.settings))
    (root / "global.xml").write_text("<settings/>")
    properties = {
        "maven.repo.local": attempt.cache / "repository",
        "maven.ext.class.path": extension,
        "traceeval.modules": root / MODULES,
        "traceeval.published": is_published,
        "traceeval.with": ",".join(added),
        "traceeval.without": ",".join(without),
        "maven.artifact.threads": 16,
        "aether.dependencyCollector.impl": "bf",
        "maven.test.skip": "false",
        "maven.compiler.debug": "true",
        "maven.compiler.failOnWarning": "false",
    }
    argv = (
        *(*launcher, "--batch-mode", "--quiet", "--fail-at-end"),
        *("--settings", str(root / "settings.xml"), "--global-settings", str(root / "global.xml")),
        *(f"-D{name}={value}" for name, value in properties.items()),
        "process-test-classes",
    )
    env = {
        "MAVEN_OPTS": " ".join(attempt.jvm_options),
        "MAVEN_SKIP_RC": "1",
        "MAVEN_USER_HOME": str(attempt.cache),
    }
    tool = installation(launcher[0]) if len(launcher) == 1 else []
    return Command(argv, env, (*tool, extension))
