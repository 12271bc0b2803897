"""The user's JDK and class path."""

import subprocess
import zipfile

import pytest

import traceeval
from tests.java.helpers import MAIN, needs_java, program
from traceeval.backend import RunOptions, Sandbox
from traceeval.errors import InputError, UnavailableError
from traceeval_java.toolchain.classpath import class_path
from traceeval_java.toolchain.jdk import find_jdk
from traceeval_java.tracing.tracer import JavaTracer

_LIBRARY = {
    "Each": "public class Each { public interface Step { void on(Item i); } "
    "public static void run(Step s) { s.on(new Item()); } }",
    "Item": "public class Item { }",
    "Processor": """@javax.annotation.processing.SupportedAnnotationTypes("*")
        public class Processor extends javax.annotation.processing.AbstractProcessor {
        public Processor() { throw new Error("a processor ran"); }
        public boolean process(java.util.Set<? extends javax.lang.model.element.TypeElement> a,
            javax.annotation.processing.RoundEnvironment r) { return false; } }""",
    "Plugin": """public class Plugin implements com.sun.source.util.Plugin {
        public String getName() { return "p"; } public boolean autoStart() { return true; }
        public void init(com.sun.source.util.JavacTask t, String... a) {
            throw new Error("a plug-in ran"); } }""",
}


def fake_java(home, version, *tools):
    (home / "bin").mkdir(parents=True)
    (home / "release").write_text(f'JAVA_VERSION="{version}"\n')
    for tool in tools:
        (home / "bin" / tool).touch(0o755)
    return home


@pytest.mark.parametrize(
    ("version", "tools", "cause"),
    [
        ("17.0.2", (), "has no bin/java"),
        ("21", ("java",), "only a JRE"),
        ("11.0.20", ("java", "javac"), "version 11.0.20, which is too old"),
        ("1.8.0_292", ("java", "javac"), "too old"),
    ],
)
def test_an_unusable_java_home(tmp_path, monkeypatch, version, tools, cause):
    monkeypatch.setenv("JAVA_HOME", str(fake_java(tmp_path, version, *tools)))
    with pytest.raises(UnavailableError, match=f"{cause}.*install a JDK, 17 or later"):
        traceeval.trace(source="class Main { public static void main(String[] a) {} }", language="java")


def test_the_path_is_searched_without_java_home(tmp_path, monkeypatch):
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "jdk" / "bin"))
    with pytest.raises(UnavailableError, match="No JDK was found"):
        find_jdk()
    fake_java(tmp_path / "jdk", "21.0.1", "java", "javac")
    assert find_jdk().version == "21.0.1"


def test_a_version_managers_stand_in_is_asked_for_its_jdk(tmp_path, monkeypatch):
    home = fake_java(tmp_path / "jdk", "21.0.1", "java", "javac")
    shims = tmp_path / "manager" / "shims"
    shims.mkdir(parents=True)
    (shims / "java").write_text(f"#!/bin/sh\necho '  java.home = {home}\nopenjdk version \"21.0.1\"' >&2\n")
    (shims / "java").chmod(0o755)
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", str(shims))
    assert find_jdk().home == home.resolve()


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("missing.jar", "does not exist"),
        ("notes.txt", "not a jar"),
        ("*", "matches no jar"),
        (".", "your home"),
    ],
)
def test_a_bad_class_path(tmp_path, monkeypatch, entry, cause):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "notes.txt").write_text("text")
    with pytest.raises(InputError, match=cause):
        class_path(str(tmp_path / entry))


@needs_java
def test_third_party_code_is_see_through_read_only_and_never_runs_in_the_compiler(tmp_path):
    for name, source in _LIBRARY.items():
        (tmp_path / f"{name}.java").write_text(f"package third.party; {source}")
    javac = [find_jdk().home / "bin" / "javac", "-J-XX:TieredStopAtLevel=1", "-d", tmp_path]
    subprocess.run([*javac, *tmp_path.glob("*.java")], check=True)
    (tmp_path / "my lib").mkdir()
    with zipfile.ZipFile(tmp_path / "my lib" / "party.jar", "w") as jar:
        for compiled in tmp_path.rglob("*.class"):
            jar.write(compiled, compiled.relative_to(tmp_path))
        jar.writestr("META-INF/services/javax.annotation.processing.Processor", "third.party.Processor")
        jar.writestr("META-INF/services/com.sun.source.util.Plugin", "third.party.Plugin")
        jar.writestr("other/party/data.txt", "")
    source = program(f"""import java.util.*; import third.party.*;
        public class Main extends Each {{
            static void take(Item item, Step step) {{ }}
            public static void main(String[] args) {{
                Each.run(item -> take(item, null));
                try {{ new java.io.FileOutputStream("{jar.filename}", true).close(); }}
                catch (java.io.IOException e) {{ System.out.print("refused"); }}
            }}
        }}""")
    sandbox = Sandbox()
    try:
        seen = JavaTracer().run(
            source, RunOptions(engine="probe", environment=f"{tmp_path}/my lib/*"), sandbox
        )
    finally:
        sandbox.close()
    take = "Main:take(third.party.Item,third.party.Each.Step)"
    assert seen.edges == ((MAIN, f"{MAIN}.<lambda1>"), (f"{MAIN}.<lambda1>", take))
    assert {node.name for node in seen.index.nodes} == set(seen.nodes)
    assert seen.execution.stdout == "refused"
