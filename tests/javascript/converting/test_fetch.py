"""Fetches through the real npm, from a registry on loopback."""

import base64
import hashlib
import io
import json
import os
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from traceeval.errors import InputError, TraceEvalError
from traceeval_js.fetching.npm import NpmFetcher, _licence, _upstream


def archive_of(manifest):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, content in {"package.json": json.dumps(manifest), "LICENSE": "MIT"}.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content.encode()))
    return buffer.getvalue()


@pytest.fixture
def registry(tmp_path, monkeypatch):
    """Serves `@own/thing` to those with the token. Version 2.0.0 does not match its checksum."""
    pages = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            is_known = self.headers["Authorization"] == "Bearer sesame"
            body = pages.get(self.path.lower()) if is_known else None
            self.send_response(200 if body else 404 if is_known else 401)
            self.end_headers()
            self.wfile.write(body or b"{}")

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    address = f"//127.0.0.1:{server.server_port}/"
    scripts = dict.fromkeys(["prepack", "prepare", "install"], f"touch '{tmp_path / 'ran'}'")
    manifest = {"name": "@own/thing", "version": "1.0.0", "license": "MIT", "repository": "own/thing"}
    pages["/thing.tgz"] = archive = archive_of({**manifest, "scripts": scripts})
    versions = {}
    for version, content in {"1.0.0": archive, "2.0.0": b"other"}.items():
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(content).digest()).decode()
        dist = {"tarball": f"http:{address}thing.tgz", "integrity": integrity}
        versions[version] = {**manifest, "version": version, "dist": dist}
    pages["/@own%2fthing"] = json.dumps({"name": "@own/thing", "versions": versions}).encode()
    (tmp_path / "npmrc").write_text(
        f"registry=http:{address}\n{address}:_authToken=sesame\nfetch-retries=0\n"
    )
    for name in [name for name in os.environ if name.lower().startswith("npm_config_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("npm_config_userconfig", str(tmp_path / "npmrc"))
    monkeypatch.setenv("npm_config_cache", str(tmp_path / "cache"))
    monkeypatch.setenv("npm_config_noproxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    yield archive
    server.shutdown()
    server.server_close()


def test_fetches_with_the_users_settings_and_runs_nothing(registry, tmp_path):
    origin = NpmFetcher().fetch("@own/thing@1.0.0", tmp_path / "out")
    assert (origin.name, origin.version, origin.declared_licence) == ("@own/thing", "1.0.0", "MIT")
    assert origin.upstream == "https://github.com/own/thing"
    assert origin.checksum == "sha256:" + hashlib.sha256(registry).hexdigest()
    assert (tmp_path / "out" / "LICENSE").exists()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("requirement", "message"),
    [
        ("absent", "does not have absent"),
        ("@own/thing@3.0.0", "no version 3.0.0"),
        ("@own/thing@2.0.0", "checksum"),
    ],
)
def test_failures_name_their_cause(registry, tmp_path, requirement, message):
    with pytest.raises(TraceEvalError, match=message):
        NpmFetcher().fetch(requirement, tmp_path / "out")


@pytest.mark.parametrize(
    "requirement", ["", "--help", ".", "./x", "a/b", "a@file:x", "a@../x", "a.tgz", "a@b.tgz", "a;b"]
)
def test_only_registry_names_reach_npm(tmp_path, monkeypatch, requirement):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="names no package"):
        NpmFetcher().fetch(requirement, tmp_path)


@pytest.mark.parametrize(
    "url",
    [
        "github:a/b",
        "git+https://token@github.com/a/b.git",
        "git@github.com:a/b.git",
        "git+ssh://git@github.com/a/b#v1",
    ],
)
def test_spellings_of_a_repository(url):
    assert _upstream({"repository": {"url": url}}) == "https://github.com/a/b"


def test_the_old_list_of_licences():
    assert _licence({"licenses": [{"type": "MIT"}, {"type": "ISC"}]}) == "MIT OR ISC"
