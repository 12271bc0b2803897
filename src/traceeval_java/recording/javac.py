"""Compiles a project against the user's own class path, with no build tool and no network."""

import os
import re
import shutil
from pathlib import Path

from traceeval.backend import INSTALL_LIMITS, Access, Command, Outcome, Program, Sandbox
from traceeval_java.recording.build_tools import QUICK_JVM
from traceeval_java.recording.modules import Module, Output, Unbuilt
from traceeval_java.recording.project import Project
from traceeval_java.toolchain.jdk import find_jdk

_PACKAGE = re.compile(rb"^\s*package\s+([\w.]+)", re.M)
_TEST_FOLDER = re.compile(r"(^|/)(tests?|testFixtures)(/|$)")
_FOR_DEVICES = re.compile(r"(^|/)src/androidTest/")
_ERROR_LINES = 12


def build_with_javac(project: Project, libraries: tuple[Path, ...], sandbox: Sandbox) -> Module | Unbuilt:
    """Compiles all the Java files as one module. Each folder of sources brings its `resources` along."""
    jdk, classes = find_jdk(), project.root / "traceeval-classes"
    files = [path for path in project.java_files if not _FOR_DEVICES.search(path)]
    roots = dict.fromkeys(_root_of(path, project) for path in files)
    classes.mkdir(exist_ok=True)
    for root in roots:
        if root != project.root and (resources := root.with_name("resources")).is_dir():
            shutil.copytree(resources, classes, dirs_exist_ok=True)
    with sandbox.workspace(Program({})) as workspace:
        listed = workspace.root / "sources"
        listed.write_text("".join('"{}"\n'.format(path.replace('"', '\\"')) for path in files))
        argv = (
            *(str(jdk.home / "bin/javac"), *(f"-J{option}" for option in QUICK_JVM)),
            *("-g", "-parameters", "-nowarn", "-encoding", "UTF-8", "-implicit:none", "-d", str(classes)),
            *(("-proc:full",) if jdk.release >= 21 else ()),
            *("-cp", os.pathsep.join(map(str, libraries)), f"@{listed}"),
        )
        readable = (*jdk.readable, *libraries)
        command = Command(argv, {}, readable, access=Access.SUITE, cwd=project.root, writable=(project.root,))
        execution = sandbox.run(command, workspace, limits=INSTALL_LIMITS)
    project.remove_links()
    if execution.outcome is not Outcome.OK:
        said = "\n".join(execution.stderr.splitlines()[:_ERROR_LINES])
        return Unbuilt(project.root, f"Check that --classpath has all its dependencies. javac said:\n{said}")
    return Module(
        folder=project.root,
        jdk=jdk,
        outputs=tuple(
            Output(classes, (root,), bool(_TEST_FOLDER.search(project.name_of(root)))) for root in roots
        ),
        test_classes=(classes,),
        class_path=(classes, *libraries),
        working_folder=project.root,
    )


def _root_of(path: str, project: Project) -> Path:
    package = _PACKAGE.search(project.source.read(path))
    inner = "/" + package[1].decode().replace(".", "/") if package else ""
    return project.root / f"/{path}".rpartition("/")[0].removesuffix(inner).lstrip("/")
