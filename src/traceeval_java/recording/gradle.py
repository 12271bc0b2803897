"""Compiles a project with Gradle, whose build our init script trims and describes."""

import functools
import json
import re
from collections.abc import Iterable
from pathlib import Path

from traceeval.backend import Command, Sandbox
from traceeval_java.recording.build_tools import MODULES, Attempt, build, installation, launcher_of
from traceeval_java.recording.modules import Module, Unbuilt
from traceeval_java.recording.project import Project

_SCRIPT = Path(__file__).with_name("describe.gradle")
_NO_GRADLE = "Gradle was not found, and the project has no gradlew; install it, or give --classpath."
_ANDROID = re.compile(rb"com\.android\.(tools\.build|application|library)|plugins\.android")
_NEEDS_ANDROID = (
    "It is an Android project. Only its JVM tests could be recorded, and Gradle cannot compile them without "
    "the Android SDK, which a confined build does not get. Give the folder of a module with --classpath, "
    "naming android.jar and the module's dependencies."
)


def build_with_gradle(folder: Path, project: Project, sandbox: Sandbox) -> list[Module | Unbuilt]:
    """Compiles every Java project of the build in `folder`. One that fails stops only those that need it."""
    launcher, wrapper = launcher_of("gradle", folder / "gradlew"), ("/bin/sh", str(folder / "gradlew"))
    if _is_for_android(folder.glob("*.gradle*")):
        return [Unbuilt(folder, _NEEDS_ANDROID)]
    if launcher is None:
        return [Unbuilt(folder, _NO_GRADLE)]
    modules = build("Gradle", functools.partial(_command, launcher), folder, project, sandbox)
    if any(isinstance(each, Module) for each in modules):
        return modules
    if _is_for_android(folder.glob("*/*.gradle*")):
        return [Unbuilt(folder, _NEEDS_ANDROID)]
    if launcher == wrapper or not (folder / "gradlew").is_file():
        return modules
    # Build scripts are often written for one version of Gradle, which the project's wrapper fetches.
    again = build("The Gradle wrapper", functools.partial(_command, wrapper), folder, project, sandbox)
    return again if any(isinstance(each, Module) for each in again) else modules


def _is_for_android(scripts: Iterable[Path]) -> bool:
    return any(path.is_file() and _ANDROID.search(path.read_bytes()) for path in scripts)


def _command(launcher: tuple[str, ...], attempt: Attempt) -> Command:
    root, settings = attempt.workspace.root, attempt.settings
    mirrors = [
        mirror for mirror in settings.iterfind("mirrors/mirror") if mirror.findtext("blocked") != "true"
    ]
    request = {
        "modules": str(root / MODULES),
        "mirrors": [[mirror.findtext("mirrorOf", ""), mirror.findtext("url", "")] for mirror in mirrors],
        "releases": sorted({jdk.release for jdk in attempt.jdks}),
    }
    (root / "request.json").write_text(json.dumps(request))
    options = [*attempt.jvm_options, f"-Dtraceeval.request={root / 'request.json'}"]
    for proxy in settings.findall("proxies/proxy")[::-1]:
        for protocol in ("http", "https") if proxy.findtext("active") != "false" else ():
            options += [
                f"-D{protocol}.proxy{part}={proxy.findtext(part.lower(), '')}" for part in ("Host", "Port")
            ]
        options.append(f"-Dhttp.nonProxyHosts={proxy.findtext('nonProxyHosts', 'localhost')}")
    argv = (
        *(
            *launcher,
            "--no-daemon",
            "--quiet",
            "--continue",
            "--max-workers=1",
            "--init-script",
            str(_SCRIPT),
        ),
        f"-Dorg.gradle.jvmargs={' '.join(options)}",
        "-Dorg.gradle.configuration-cache=false",
        "-Dorg.gradle.unsafe.configuration-cache=false",
        "-Dorg.gradle.configureondemand=false",
        "-Dorg.gradle.vfs.watch=false",
        "-Porg.gradle.java.installations.auto-download=false",
        f"-Porg.gradle.java.installations.paths={','.join(str(jdk.home) for jdk in attempt.jdks)}",
        "traceevalDescribe",
    )
    env = {"GRADLE_USER_HOME": str(attempt.cache), "GRADLE_OPTS": " ".join(options)}
    return Command(argv, env, (*(installation(launcher[0]) if len(launcher) == 1 else ()), _SCRIPT))
