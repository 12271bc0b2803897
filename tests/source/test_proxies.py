"""Each fetcher goes through the proxy that is set in its own tool's file, and nowhere else."""

import base64
import io
import json
import os
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from traceeval.errors import InputError, TraceEvalError
from traceeval.source.download import download
from traceeval_java.fetching.fetch import MavenFetcher
from traceeval_java.fetching.proxies import proxy_for
from traceeval_js.fetching.npm import NpmFetcher
from traceeval_python.fetching.pypi import PyPIFetcher


class ProxyAndRegistry(BaseHTTPRequestHandler):
    """One loopback port plays both. Asked directly, and so without a whole URL, it has nothing."""

    def do_GET(self):
        is_known = self.headers["Proxy-Authorization"] == "Basic " + base64.b64encode(b"me:s3cret").decode()
        is_direct = self.path.startswith("/")
        body = self.server.pages.get(urlsplit(self.path).path, b"") if is_known and not is_direct else b""
        self.send_response(200 if body else 404 if is_known or is_direct else 407)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_CONNECT(self):
        self.server.tunnels.append(self.path)
        self.send_error(407)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.lower().startswith(("pip_", "npm_config_", "maven_")):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), ProxyAndRegistry) as server:
        server.pages, server.tunnels, server.host = {}, [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def tarball(name, text):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        member = tarfile.TarInfo(f"package/{name}")
        member.size = len(text)
        archive.addfile(member, io.BytesIO(text.encode()))
    return stream.getvalue()


def test_pip_conf(server, tmp_path, monkeypatch):
    server.pages["/simple/thing/"] = b'<a href="/thing-1.0.tar.gz">it</a>'
    server.pages["/thing-1.0.tar.gz"] = tarball("thing.py", "pass")
    settings = f"index-url = http://{server.host}/simple\nextra-index-url =\nproxy = me:s3cret@{server.host}"
    (tmp_path / "pip.conf").write_text(f"[global]\n{settings}\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    PyPIFetcher().fetch("thing", tmp_path / "out")
    assert (tmp_path / "out/thing.py").read_text() == "pass"


def test_npmrc(server, tmp_path, monkeypatch):
    manifest = {"name": "thing", "version": "1.0.0"}
    release = manifest | {"dist": {"tarball": f"http://{server.host}/thing.tgz"}}
    server.pages["/thing"] = json.dumps({"name": "thing", "versions": {"1.0.0": release}}).encode()
    server.pages["/thing.tgz"] = tarball("package.json", json.dumps(manifest))
    settings = f"registry=http://{server.host}/\nproxy=http://me:s3cret@{server.host}\nfetch-retries=0\n"
    (tmp_path / "npmrc").write_text(settings)
    monkeypatch.setenv("npm_config_userconfig", str(tmp_path / "npmrc"))
    monkeypatch.setenv("npm_config_cache", str(tmp_path / "cache"))
    assert NpmFetcher().fetch("thing@1.0.0", tmp_path / "out").version == "1.0.0"


def test_settings_xml(server, tmp_path, monkeypatch):
    with zipfile.ZipFile(jar := io.BytesIO(), "w") as archive:
        archive.writestr("A.java", "class A {}")
    server.pages["/org/thing/1.0/thing-1.0-sources.jar"] = jar.getvalue()
    (tmp_path / ".m2").mkdir()
    (tmp_path / ".m2/settings.xml").write_text(f"""<settings>
        <mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>http://{server.host}</url></mirror></mirrors>
        <proxies><proxy>
            <host>127.0.0.1</host><port>{server.server_port}</port>
            <username>me</username><password>${{env.SECRET}}</password>
        </proxy></proxies>
    </settings>""")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("MAVEN_HOME", str(tmp_path))
    monkeypatch.setenv("SECRET", "s3cret")
    MavenFetcher().fetch("org:thing:1.0", tmp_path / "out")
    assert (tmp_path / "out/src/main/java/A.java").read_text() == "class A {}"


def test_the_environments_proxy_holds_unless_one_is_given(server, tmp_path, monkeypatch):
    server.pages["/file"] = b"content"
    monkeypatch.setenv("http_proxy", f"http://me:s3cret@{server.host}")
    download(f"http://{server.host}/file", tmp_path / "file")
    assert (tmp_path / "file").read_text() == "content"
    with pytest.raises(TraceEvalError, match="through the proxy"):
        download(f"http://{server.host}/file", tmp_path / "file", proxy=server.host)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_refusal_names_the_proxy_but_not_the_password(server, tmp_path, scheme):
    with pytest.raises(TraceEvalError, match="check the proxy's address and password") as caught:
        download(f"{scheme}://{server.host}/file", tmp_path / "file", proxy=f"me:wr0ng@{server.host}")
    assert "wr0ng" not in str(caught.value)
    assert (server.host in server.tunnels) == (scheme == "https")


@pytest.mark.parametrize(
    ("url", "proxies", "expected"),
    [
        ("https://a.example", [{"host": "p"}], "http://p:8080"),
        ("https://a.example", [{"host": "p"}, {"host": "q", "protocol": "https"}], "http://q:8080"),
        ("http://a.example", [{"host": "q", "protocol": "https"}], None),
        ("https://a.example", [{"host": "p", "active": "false"}, {"host": "q", "port": "1"}], "http://q:1"),
        ("https://a.example", [{"host": "p", "nonProxyHosts": "other | *.EXAMPLE"}], None),
        ("file:///folder", [{"host": "p"}], None),
        (
            "http://a.example",
            [{"host": "p", "username": "a\\b", "password": "@/"}],
            "http://a%5Cb:%40%2F@p:8080",
        ),
    ],
)
def test_mavens_choice_of_proxy(url, proxies, expected):
    assert proxy_for(url, proxies) == expected


def test_an_encrypted_proxy_password_is_named():
    with pytest.raises(InputError, match=r"proxy p in settings\.xml is encrypted"):
        proxy_for("https://a.example", [{"host": "p", "username": "me", "password": "{abc=}"}])
