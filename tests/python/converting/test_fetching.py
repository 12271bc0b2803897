import base64
import hashlib
import io
import os
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import attrs
import pytest

from traceeval.backend import Origin
from traceeval.errors import InputError, TraceEvalError
from traceeval_python.fetching import pypi

METADATA = """Name: My.Lib
License: UNKNOWN
Classifier: License :: OSI Approved :: MIT License
Project-URL: Funding, https://github.com/sponsors/org
Project-URL: Issues, https://github.com/org/my-lib/issues
"""


def sdist():
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        for name, text in {"PKG-INFO": METADATA, "setup.py": "open('ran', 'w')"}.items():
            member = tarfile.TarInfo(f"top/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return stream.getvalue()


ARCHIVE = sdist()
DIGEST = hashlib.sha256(ARCHIVE).hexdigest()


class Index(BaseHTTPRequestHandler):
    def do_GET(self):
        here = f"http://127.0.0.1:{self.server.server_port}"
        page = f"""
            <a href="{here}/files/My.Lib-1.0.tar.gz#sha256={DIGEST}">a</a>
            <a href="../../files/my_lib-0.9.tar.gz#sha256={"0" * 64}">b</a>
            <a href="../../files/my_lib-2.0.tar.gz" data-yanked>c</a>
            <a href="../../files/my_lib-3.0rc1.tar.gz">d</a>
            <a href="../../files/my_lib-extras-4.0.tar.gz">e</a>
            <a href="file:///nowhere/my_lib-5.0.tar.gz">f</a>
            <a href="../../files/my_lib-1.5.tar.gz" data-requires-python="&gt;=4">g</a>
        """
        body = {"/simple/my-lib/": page.encode()}.get(self.path, ARCHIVE * self.path.startswith("/files/"))
        known = self.headers["Authorization"] == "Basic " + base64.b64encode(b"user:secret").decode()
        if known and self.path == "/moved/twice/deeper/my-lib/":
            self.send_response(301)
            self.send_header("Location", f"{here}/simple/my-lib/")
        else:
            self.send_response(401 if not known else 200 if body else 404)
        if self.path.endswith(".gz"):
            self.send_header("Content-Encoding", "gzip")  # As some servers label every such file.
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def use_pip_settings(patch, folder, settings):
    for name in list(os.environ):
        if name.startswith("PIP_") or name.lower().endswith("_proxy"):
            patch.delenv(name)
    (folder / "pip.conf").write_text(f"[global]\nextra-index-url =\n{settings}\n")
    patch.setenv("PIP_CONFIG_FILE", str(folder / "pip.conf"))


@pytest.fixture(scope="module")
def index_settings(tmp_path_factory):
    """Asked of pip once, since starting it is slow."""
    with HTTPServer(("127.0.0.1", 0), Index) as server, pytest.MonkeyPatch.context() as patch:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://user:secret@127.0.0.1:{server.server_port}/simple"
        try:
            use_pip_settings(patch, tmp_path_factory.mktemp("pip"), f"index-url = {url}")
            settings = pypi._pip_settings()
            assert settings.indexes == [url]
            yield settings
        finally:
            server.shutdown()


@pytest.fixture
def fetcher(index_settings, monkeypatch):
    monkeypatch.setattr(pypi, "_pip_settings", lambda: index_settings)
    return pypi.PyPIFetcher()


@pytest.mark.parametrize("requirement", ["my-lib==1.0", "MY_LIB==1.0.0", "my.lib", "my-lib>=0.9"])
def test_a_release_is_unpacked_and_not_run(fetcher, tmp_path, monkeypatch, requirement):
    monkeypatch.chdir(tmp_path)
    assert fetcher.fetch(requirement, tmp_path) == Origin(
        "pypi", "my-lib", "1.0", "https://github.com/org/my-lib", f"sha256:{DIGEST}", "MIT License"
    )
    assert sorted(os.listdir(tmp_path)) == ["PKG-INFO", "setup.py"]


def test_links_are_relative_to_where_a_redirect_led(index_settings, tmp_path, monkeypatch):
    moved = [index_settings.indexes[0].replace("/simple", "/moved/twice/deeper")]
    settings = attrs.evolve(index_settings, indexes=moved, ignore_requires_python=True)
    monkeypatch.setattr(pypi, "_pip_settings", lambda: settings)
    assert pypi.PyPIFetcher().fetch("my-lib", tmp_path).version == "1.5"


def test_a_yanked_release_can_be_pinned(fetcher, tmp_path):
    assert fetcher.fetch("my-lib==2.0", tmp_path).version == "2.0"


@pytest.mark.parametrize(
    ("requirement", "kind", "message"),
    [
        ("other==1.0", InputError, "no source of a package other"),
        ("my-lib==7", InputError, "such as 1.5, 2.0, 3.0rc1"),
        ("my-lib==1.5", InputError, "is for Python >=4"),
        ("--index-url=x", InputError, "names no package"),
        ("my-lib @ file:///x", InputError, "names no package"),
        ("my-lib==0.9", TraceEvalError, "does not match the sha256 checksum"),
    ],
)
def test_errors_name_the_cause(fetcher, tmp_path, requirement, kind, message):
    with pytest.raises(kind, match=message) as caught:
        fetcher.fetch(requirement, tmp_path)
    assert "secret" not in str(caught.value)
    assert os.listdir(tmp_path) == []


def test_a_pure_wheel_in_a_local_folder_stands_in_for_a_source_archive(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "my_lib-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("my_lib.py", "")
        wheel.writestr("my_lib-1.0.dist-info/METADATA", "License-Expression: Apache-2.0\n")
    use_pip_settings(monkeypatch, tmp_path, f"no-index = true\nfind-links = {tmp_path}")
    assert pypi.PyPIFetcher().fetch("my-lib==1.0", tmp_path / "out").declared_licence == "Apache-2.0"
    assert (tmp_path / "out" / "my_lib.py").is_file()
