"""What is decided about a project's build without running a build tool."""

import json
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

import traceeval
from tests.java.helpers import needs_java
from tests.support import write
from traceeval.backend.sources import open_source
from traceeval.errors import TraceEvalError
from traceeval_java.fetching.settings import settings_for_builds
from traceeval_java.recording import maven, recorder
from traceeval_java.recording.modules import Module, Unbuilt, read_modules
from traceeval_java.recording.project import Project
from traceeval_java.toolchain.jdk import Jdk

JDK = Jdk(Path("/jdk"), "17.0.1", ())


def module(tmp_path, **fields):
    lists = dict.fromkeys(
        ("outputs", "test_classes", "class_path", "includes", "excludes", "tags", "excluded_tags"), ()
    )
    described = {"folder": str(tmp_path / "copy"), "working_folder": "", "properties": {}, "environment": {}}
    line = json.dumps(described | lists | fields).encode()
    [read] = read_modules(line, tmp_path / "copy", tmp_path / "cache", [JDK])
    return read


def test_a_build_cannot_name_files_outside_its_copy_and_cache(tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/link.jar").symlink_to(tmp_path / "private")
    entries = [str(tmp_path / name) for name in ("copy/classes", "cache/a.jar", "cache/link.jar", "private")]
    read = module(tmp_path, class_path=entries, working_folder="..", java_home=str(tmp_path))
    assert read.class_path == (tmp_path / "copy/classes", tmp_path / "cache/a.jar")
    assert (read.working_folder, read.jdk) == (tmp_path / "copy", JDK)
    assert isinstance(module(tmp_path, folder=str(tmp_path)), Unbuilt)


@pytest.mark.parametrize(
    ("pattern", "fits"),
    [
        ("**/*Test.java", True),
        ("CartTest", True),
        ("shop.cart.Cart*", True),
        ("**/cart/**", True),
        ("**/Cart*.*", True),
        ("%regex[.*Cart.*]", True),
        ("**/*IT.java", False),
        ("shop/*Test.class", False),
    ],
)
def test_a_build_chooses_test_classes_by_pattern(tmp_path, pattern, fits):
    assert module(tmp_path, includes=[pattern]).runs("shop.cart.CartTest") is fits
    assert module(tmp_path, excludes=[pattern]).runs("shop.cart.CartTest") is not fits


@needs_java
def test_a_build_gets_the_mirrors_and_no_password(tmp_path, monkeypatch):
    (tmp_path / "settings.xml").write_text("""<settings>
      <servers><server><id>own</id><username>me</username><password>secret</password></server></servers>
      <mirrors>
        <mirror><id>own</id><mirrorOf>*</mirrorOf><url>https://me:secret@own.example/m2</url></mirror>
      </mirrors>
      <proxies><proxy><host>proxy.example</host><password>secret</password></proxy></proxies>
      <profiles><profile><id>a</id><properties><key>secret</key></properties></profile></profiles>
    </settings>""")
    monkeypatch.setenv("MAVEN_ARGS", f"-s {tmp_path / 'settings.xml'}")
    shared = ElementTree.tostring(settings_for_builds()).decode()
    assert "<url>https://own.example/m2</url>" in shared
    assert "<host>proxy.example</host>" in shared
    assert "secret" not in shared


def test_functions_get_their_own_lines_only_in_the_copy_that_is_compiled(tmp_path):
    written = "class A {\r\n  // café\r\n  Object f() { return g(x -> 1, y -> 2); }\r\n}".encode("latin-1")
    (tmp_path / "source").mkdir()
    (tmp_path / "source/A.java").write_bytes(written)
    with open_source(tmp_path / "source") as source:
        project = Project(source, tmp_path / "copy")
        spread = "class A {\n  // café\n  Object f() { return g(\nx -> 1\n, \ny -> 2\n); }\n}"
        assert project.as_compiled("A.java") == (spread.encode("latin-1"), [4, 5, 6, 7])
        (tmp_path / "run").mkdir()
        project.copy_built(tmp_path / "run", None)
    assert (tmp_path / "run/A.java").read_bytes() == written


@needs_java
@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({}, "no pom.xml or build.gradle; give its dependencies with --classpath"),
        ({"build.gradle": "apply plugin: 'com.android.library'"}, "Android project. Only its JVM tests"),
    ],
)
def test_a_project_that_cannot_be_built_is_told_why(tmp_path, files, said):
    for name, text in {"ATest.java": "import org.junit.Test; class ATest {}", **files}.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(TraceEvalError, match=said):
        traceeval.record(tmp_path, languages="java")


@pytest.mark.parametrize("pom_builds", [False, True])
def test_gradle_builds_from_its_settings_what_a_pom_beside_it_does_not(tmp_path, monkeypatch, pom_builds):
    files = (
        "pom.xml",
        "settings.gradle",
        "src/test/java/A.java",
        "extra/build.gradle",
        "extra/src/test/java/B.java",
    )
    root = write(tmp_path, dict.fromkeys(files, ""))
    started = []

    def built(folder):
        return Module(
            folder=folder, jdk=None, outputs=(), test_classes=(), class_path=(), working_folder=folder
        )

    def gradle(folder, *_):
        started.append(folder)
        return [built(root), built(root / "extra")]

    by_maven = [built(root) if pom_builds else Unbuilt(root, "an old POM")]
    monkeypatch.setattr(recorder, "build_with_maven", lambda *_: by_maven)
    monkeypatch.setattr(recorder, "build_with_gradle", gradle)
    project = SimpleNamespace(
        root=root,
        source=SimpleNamespace(origin=SimpleNamespace(kind="folder")),
        name_of=lambda folder: folder.relative_to(root).as_posix(),
    )
    found = recorder._builds(project, [root / path for path in files if path.endswith(".java")], None)
    assert [module for modules in found for module in modules] == [built(root), built(root / "extra")]
    assert started == [root]


UNRESOLVED = "Failed to execute goal on project s: Could not resolve dependencies for project o:s:jar:1: "


def build_in_turns(tmp_path, monkeypatch, failures):
    """What Maven's builds end with if they fail like this, and what each was told to add and leave out."""
    told, left = [], iter(failures)

    def build(tool, command, *_):
        told.append(command.args[-2:])
        cause = next(left, None)
        return [module(tmp_path, **({"failure": cause} if cause else {}))]

    monkeypatch.setattr(maven, "build", build)
    monkeypatch.setattr(maven, "launcher_of", lambda *_: ("mvn",))
    project = SimpleNamespace(source=SimpleNamespace(origin=SimpleNamespace(kind="folder")))
    return maven.build_with_maven(tmp_path / "copy", project, None), told


@pytest.mark.parametrize(
    ("cause", "without"),
    [
        ("Could not find artifact org.rare:catch:jar:2.4 in central", ["org.rare:catch"]),
        (
            "The following artifacts could not be resolved: a.b:core:jar:2, a.b:notes:jar:tests:2: Could not",
            ["a.b:core", "a.b:notes"],
        ),
        (
            "Failed to collect dependencies at a:top:jar:1 -> a:deep:jar:1: "
            "Failed to read artifact descriptor for a:deep:jar:1: Could not transfer",
            ["a:deep"],
        ),
        ("org.rare:catch:jar:2.4 was not found in during a previous attempt.", ["org.rare:catch"]),
    ],
)
def test_maven_builds_again_without_a_dependency_that_cannot_be_had(tmp_path, monkeypatch, cause, without):
    [built], told = build_in_turns(tmp_path, monkeypatch, [UNRESOLVED + cause])
    assert isinstance(built, Module)
    assert told == [([], []), ([], without)]


@pytest.mark.parametrize("goal", ["compile", "testCompile"])
def test_a_test_that_does_not_compile_is_left_out_but_library_code_is_not(tmp_path, monkeypatch, goal):
    path = write(tmp_path, {"copy/src/A.java": ""}) / "copy/src/A.java"
    missing = f"{UNRESOLVED}Could not find artifact org.rare:catch:jar:2.4 in central"
    broken = f"Failed to execute goal org.m:maven-compiler-plugin:3:{goal}: {path}:[3,1] no such package"
    found, _ = build_in_turns(tmp_path, monkeypatch, [missing, broken])
    assert path.exists() is (goal == "compile")
    if goal == "compile":
        assert found == [Unbuilt(tmp_path / "copy", missing)]
    else:
        assert (found[0], type(found[1])) == (Unbuilt(path, broken), Module)


def test_a_test_that_needs_a_package_of_java_8_gets_it_and_stays(tmp_path, monkeypatch):
    path = write(tmp_path, {"copy/src/A.java": ""}) / "copy/src/A.java"
    cause = f"maven-compiler-plugin:3:testCompile: {path}:[3,1] package javax.xml.bind.util does not exist"
    [built], told = build_in_turns(tmp_path, monkeypatch, [cause])
    assert (type(built), path.exists()) == (Module, True)
    assert told == [([], []), (["org.glassfish.jaxb:jaxb-runtime:2.3.2"], [])]
