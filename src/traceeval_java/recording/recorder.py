"""Finds a source's Java builds, and sets up a suite for each module that has tests."""

from collections.abc import Iterator
from pathlib import Path

from traceeval.backend import Sandbox, Skipped, Source, Suite, SuiteOptions, TraceEvalError
from traceeval_java.prompt import RULES_IN_PLACE
from traceeval_java.recording.code import NAMES_A_FRAMEWORK, Code
from traceeval_java.recording.gradle import build_with_gradle
from traceeval_java.recording.javac import build_with_javac
from traceeval_java.recording.libraries import Libraries
from traceeval_java.recording.maven import add_published_pom, build_with_maven
from traceeval_java.recording.modules import Module, Unbuilt
from traceeval_java.recording.project import Project, is_java
from traceeval_java.recording.suite import JavaSuite
from traceeval_java.toolchain.classpath import class_path
from traceeval_java.toolchain.jdk import find_jdk

DOES_NOT_BUILD = "it does not build"
OTHER_VERSIONS = "its build now chooses other versions"
NO_FRAMEWORK = "its tests are not for JUnit or TestNG"

_NO_BUILD = "It has no pom.xml or build.gradle; give its dependencies with --classpath."
_GRADLE_FILES = ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")
_BUILD_FILES = ("pom.xml", *_GRADLE_FILES)
_DETAIL_CHARACTERS = 900


class JavaRecorder:
    """Builds a source with Maven, Gradle or javac, and sets up its JUnit and TestNG suites."""

    language = "java"
    prompt_rules = RULES_IN_PLACE
    logs_calls = True

    def suites(self, source: Source, options: SuiteOptions, sandbox: Sandbox) -> Iterator[Suite | Skipped]:
        tests = [
            path for path in source.paths if is_java(path) and NAMES_A_FRAMEWORK.search(source.read(path))
        ]
        if not tests:
            return
        find_jdk()
        libraries = class_path(options.environment)
        project = Project(source, options.scratch / "project")
        wanted = project.root / options.again.name if options.again else None
        places = [project.root / path for path in tests]
        if libraries:
            builds: Iterator[list[Module | Unbuilt]] = iter([[build_with_javac(project, libraries, sandbox)]])
        else:
            builds = _builds(
                project, [each for each in places if each.is_relative_to(wanted or project.root)], sandbox
            )
        for modules in builds:
            for module in modules:
                if isinstance(module, Unbuilt):
                    detail = module.cause[:_DETAIL_CHARACTERS]
                    yield Skipped(reason=DOES_NOT_BUILD, file=project.name_of(module.folder), detail=detail)
                elif wanted in (None, module.folder):
                    yield from _suite(project, module, modules, options, sandbox)


def _builds(project: Project, tests: list[Path], sandbox: Sandbox) -> Iterator[list[Module | Unbuilt]]:
    """Builds from the top down, until every folder with a build file and tests has been reached."""
    if project.source.origin.kind == "maven":
        add_published_pom(project)
    folders = {
        folder
        for parent in {test.parent for test in tests}
        for folder in (parent, *parent.parents)
        if folder.is_relative_to(project.root)
        and "src" not in project.name_of(folder).split("/")[1:-1]
        and any((folder / name).is_file() for name in _BUILD_FILES)
    }
    if not folders:
        yield [Unbuilt(project.root, _NO_BUILD)]
    reached: set[Path] = set()
    gradle_builds: list[Path] = []
    for folder in sorted(folders, key=lambda folder: (len(folder.parts), folder)):
        if folder in reached:
            continue
        modules = build_with_maven(folder, project, sandbox) if (folder / "pom.xml").is_file() else []
        # A POM beside Gradle's scripts may be an old one that is no longer kept up.
        if not _any_built(modules) and (top := _untried_gradle_build(folder, project.root, gradle_builds)):
            gradle_builds.append(top)
            by_gradle = [one for one in build_with_gradle(top, project, sandbox) if one.folder not in reached]
            modules = by_gradle if _any_built(by_gradle) or not modules else modules
        reached.update(module.folder for module in modules)
        yield modules


def _any_built(modules: list[Module | Unbuilt]) -> bool:
    return any(isinstance(module, Module) for module in modules)


def _untried_gradle_build(folder: Path, root: Path, tried: list[Path]) -> Path | None:
    """The top of the Gradle build that a folder belongs to, which is where its settings are."""
    if not any((folder / name).is_file() for name in _GRADLE_FILES):
        return None
    above = (one for one in (folder, *folder.parents) if one.is_relative_to(root))
    top = next((one for one in above if one in tried or any(one.glob("settings.gradle*"))), folder)
    return None if top in tried else top


def _suite(
    project: Project, module: Module, modules: list[Module | Unbuilt], options: SuiteOptions, sandbox: Sandbox
) -> Iterator[Suite | Skipped]:
    """Yields a module's suite, or why it has none. A module without tests yields nothing."""
    if not any(classes.is_dir() and any(classes.rglob("*.class")) for classes in module.test_classes):
        return
    name = project.name_of(module.folder)
    outputs = (output for each in modules if isinstance(each, Module) for output in each.outputs)
    code, libraries = Code(project, module, outputs), Libraries(module.class_path)
    lacking = set(options.again.packages if options.again and not options.environment else ()) - set(
        libraries.names
    )
    if lacking:
        yield Skipped(
            reason=OTHER_VERSIONS, file=name, detail=f"Give --classpath, with {', '.join(sorted(lacking))}."
        )
    elif code.test_classes and not libraries.runner:
        yield Skipped(reason=NO_FRAMEWORK, file=name)
    elif code.test_classes:
        try:
            suite = JavaSuite(project, module, code, libraries, sandbox)
        except TraceEvalError as error:
            yield Skipped(reason=DOES_NOT_BUILD, file=name, detail=str(error))
        else:
            yield suite
