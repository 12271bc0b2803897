"""Building the jar on first use, with a stand-in for Maven, which would need a network."""

import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.java.helpers import needs_java
from traceeval.errors import UnavailableError
from traceeval_java.toolchain import agent_build, agent_jar


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """An unbuilt copy of the agent's sources, and a folder of tools that holds a JDK."""
    shutil.copytree(
        agent_build.SOURCES, tmp_path / "package" / "agent", ignore=shutil.ignore_patterns("target")
    )
    monkeypatch.setattr(agent_build, "SOURCES", tmp_path / "package" / "agent")
    monkeypatch.setattr(agent_build, "BUILT", tmp_path / "package" / "built")
    monkeypatch.setattr(agent_build, "fingerprint", agent_build.fingerprint.__wrapped__)
    monkeypatch.setattr(agent_build, "default_repository", lambda: None)  # It would run Maven too, once.
    folder = tmp_path / "jdk" / "bin"
    folder.mkdir(parents=True)
    (folder.parent / "release").write_text('JAVA_VERSION="17"')
    script(folder / "java", "echo list > jdk-api.zip")
    script(folder / "javac", "")
    monkeypatch.setenv("JAVA_HOME", str(folder.parent))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(folder))
    return folder


def script(path, commands):
    path.write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\n{commands}\n")
    path.chmod(0o755)


def add_maven(tools):
    jars = 'for jar in agent agent-runner agent-maven; do cp pom.xml "target/$jar.jar"; done'
    script(tools / "mvn", f"echo built >> '{tools}/log'; mkdir target; {jars}")


def test_it_is_built_once_the_tools_are_there_and_once_only(tools):
    with pytest.raises(UnavailableError, match="Maven was not found; install it"):
        agent_jar.agent_jar()
    add_maven(tools)
    with ThreadPoolExecutor(4) as threads:
        (jar,) = set(threads.map(lambda _: agent_jar.agent_jar(), range(4)))
    assert jar.is_relative_to(agent_build.BUILT)
    assert (tools / "log").read_text() == "built\n"


def test_changed_sources_are_built_again(tools):
    add_maven(tools)
    agent_jar.agent_jar()
    (agent_build.SOURCES / "pom.xml").write_text("changed")
    assert agent_jar.agent_jar().read_text() == "changed"


def test_a_read_only_package_builds_into_the_users_cache(tools, tmp_path, monkeypatch):
    add_maven(tools)
    monkeypatch.setattr(agent_jar, "_can_write", lambda folder: False)  # Root can write anywhere.
    assert agent_jar.agent_jar().is_relative_to((tmp_path / "cache").resolve())
    assert not agent_build.BUILT.exists()


def test_a_failed_build_says_why_and_leaves_nothing(tools):
    script(tools / "mvn", "echo no repository; exit 1")
    with pytest.raises(UnavailableError, match=r"(?s)mvn failed.*no repository"):
        agent_jar.agent_jar()
    assert [path.name for path in agent_build.BUILT.iterdir()] == [".lock"]


@needs_java
def test_the_real_jar_keeps_asm_in_its_own_package_with_its_licence():
    with zipfile.ZipFile(agent_jar.agent_jar()) as jar:
        names = jar.namelist()
    assert {"traceeval/agent/asm/ClassReader.class", "META-INF/LICENSE-ASM"} <= set(names)
    assert all(name.startswith("traceeval/agent/") for name in names if name.endswith(".class"))
