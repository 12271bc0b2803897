"""The fetcher against repositories made here: folders, and a loopback server that wants a password."""

import base64
import functools
import hashlib
import http.server
import shutil
import threading
import zipfile

import pytest

from traceeval import UnavailableError
from traceeval.errors import InputError, TraceEvalError
from traceeval_java.fetching import settings as maven_settings
from traceeval_java.fetching.fetch import MavenFetcher
from traceeval_java.fetching.settings import repositories
from traceeval_java.toolchain import agent_build

POM = """<project xmlns="http://maven.apache.org/POM/4.0.0">
    <parent><groupId>org.demo</groupId><artifactId>parent</artifactId><version>9</version></parent>
    <version>1.0</version><scm><connection>scm:git:https://example.org/demo/tool.git</connection></scm>
</project>"""
PARENT = "<project><licenses><license><name>MIT</name></license></licenses></project>"


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "the repository/org/demo/tool/1.0"
    folder.mkdir(parents=True)
    for classifier, names in {"sources": ["a/A.java", "LICENSE"], "test-sources": ["a/ATest.java"]}.items():
        jar = folder / f"tool-1.0-{classifier}.jar"
        with zipfile.ZipFile(jar, "w") as archive:
            for name in names:
                archive.writestr(name, name)
        jar.with_suffix(".jar.sha1").write_text(f"{hashlib.sha1(jar.read_bytes()).hexdigest()}  {jar.name}")
    (folder / "tool-1.0.pom").write_text(POM)
    metadata = "<metadata><versioning><release>1.0</release></versioning></metadata>"
    (folder.parent / "maven-metadata.xml").write_text(metadata)
    (folder / "../../parent/9").mkdir(parents=True)
    (folder / "../../parent/9/parent-9.pom").write_text(PARENT)
    return tmp_path / "the repository"


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("MAVEN_HOME", str(tmp_path / "maven"))
    monkeypatch.delenv("MAVEN_ARGS", raising=False)
    (tmp_path / ".m2").mkdir()

    def write(body, encoding="utf-8"):
        (tmp_path / ".m2/settings.xml").write_text(f"<settings>{body}</settings>", encoding)

    return write


def mirror(url, of="*"):
    return f"<mirrors><mirror><id>ours</id><mirrorOf>{of}</mirrorOf><url>{url}</url></mirror></mirrors>"


def fetch(tmp_path, requirement="org.demo:tool:1.0"):
    (tmp_path / "out").mkdir(exist_ok=True)
    return MavenFetcher().fetch(requirement, tmp_path / "out")


@pytest.mark.parametrize(
    ("requirement", "encoding"), [("org.demo:tool:1.0", "utf-8-sig"), ("org.demo:tool", "utf-16")]
)
def test_both_jars_become_a_maven_layout(tmp_path, repository, settings, requirement, encoding):
    settings(mirror(repository.as_uri()), encoding)
    origin = fetch(tmp_path, requirement)
    assert (origin.name, origin.version, origin.declared_licence) == ("org.demo:tool", "1.0", "MIT")
    assert origin.upstream == "https://example.org/demo/tool.git"
    for path in ("src/main/java/a/A.java", "src/test/java/a/ATest.java", "LICENSE"):
        assert (tmp_path / "out" / path).is_file()


def test_a_jar_that_differs_from_its_checksum_is_refused(tmp_path, repository, settings):
    settings(mirror(repository.as_uri()))
    (repository / "org/demo/tool/1.0/tool-1.0-sources.jar.sha1").write_text("0" * 40)
    with pytest.raises(TraceEvalError, match="does not match its checksum"):
        fetch(tmp_path)


@pytest.mark.parametrize(
    ("requirement", "message"),
    [
        ("org.demo:tool:2.0", "in none of your Maven repositories"),
        ("org.demo:absent", "in none of your Maven repositories"),
        ("org.demo:parent:9", "publishes no sources jar"),
        ("tool", "GROUP:ARTIFACT:VERSION"),
        ("org.demo:..:1.0", "GROUP:ARTIFACT:VERSION"),
        ("-Dx:tool:1.0", "GROUP:ARTIFACT:VERSION"),
    ],
)
def test_errors_name_the_cause(tmp_path, repository, settings, requirement, message):
    settings(mirror(repository.as_uri()))
    with pytest.raises(InputError, match=message):
        fetch(tmp_path, requirement)


def test_credentials_come_from_the_mirrors_server(tmp_path, repository, settings, monkeypatch):
    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] == "Basic " + base64.b64encode(b"me:secret").decode():
                super().do_GET()
            else:
                self.send_error(401)

    with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=repository)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        login = "<id>ours</id><username>me</username><password>${env.TOKEN}</password>"
        settings(
            mirror(f"http://127.0.0.1:{server.server_port}/") + f"<servers><server>{login}</server></servers>"
        )
        try:
            monkeypatch.setenv("TOKEN", "secret")
            assert fetch(tmp_path).version == "1.0"
            monkeypatch.setenv("TOKEN", "wrong")
            with pytest.raises(TraceEvalError, match="401"):
                fetch(tmp_path)
        finally:
            server.shutdown()


def test_repositories_follow_profiles_mirrors_and_offline(settings):
    profiles = "".join(
        f"<profile><id>{name}</id><repositories><repository><id>{name}</id><url>file:///{name}</url>"
        "</repository></repositories></profile>"
        for name in ("on", "off")
    )
    body = (
        f"<profiles>{profiles}</profiles><activeProfiles><activeProfile>on</activeProfile></activeProfiles>"
    )
    for pattern, expected in {
        "*": ["local", "ours"],
        "*,!on": ["local", "on", "ours"],
        "external:*": ["local", "on", "ours"],
        "on": ["local", "ours", "central"],
    }.items():
        settings(body + mirror("file:///mirror", pattern))
        assert [found.id for found in repositories()] == expected
    settings("<offline>true</offline>")
    assert [found.id for found in repositories()] == ["local"]


def test_broken_settings_are_named(settings):
    settings("<mirrors>")
    with pytest.raises(InputError, match=r"settings\.xml cannot be read"):
        repositories()


def test_the_default_repository_is_mavens_own_or_the_wheels(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(agent_build, "BUILT", tmp_path)
    if shutil.which("mvn"):
        assert maven_settings.repositories()[-1].url.startswith("http")
    monkeypatch.setattr(agent_build, "default_repository", lambda: None)
    monkeypatch.setattr(maven_settings, "_settings_files", tuple)
    with pytest.raises(UnavailableError, match="install Maven"):
        maven_settings.repositories()
    (tmp_path / agent_build.fingerprint()).mkdir()
    (tmp_path / agent_build.fingerprint() / agent_build.CENTRAL).write_text("https://example.org/maven")
    assert maven_settings.repositories()[-1].url == "https://example.org/maven"
