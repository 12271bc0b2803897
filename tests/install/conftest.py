"""Fresh environments outside the clone, whose only index is on loopback. `make test-install` runs these."""

import functools
import os
import shutil
import subprocess
import sys
import threading
import tomllib
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename

from tests.install.environment import EXTRA, ROOT, Environment


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    assert (ROOT / "dist").is_dir(), "There is no dist/; run these tests with `make test-install`."
    return shutil.copytree(ROOT / "dist", tmp_path_factory.mktemp("built") / "my wheels")


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """The working tree as one commit, so that what is not yet committed is tested too."""
    folder = tmp_path_factory.mktemp("repository")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", ":!tests"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for step in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message=Everything"]):
        subprocess.run([*git, *step], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="session")
def third_party(tmp_path_factory):
    """Wheels of all that our packages need. Only this asks the user's index, and never for our names."""
    wanted = set()
    for path in (ROOT / "pyproject.toml", *ROOT.glob("src/*/pyproject.toml")):
        settings = tomllib.loads(path.read_text())
        wanted.update(settings["build-system"]["requires"], settings["project"]["dependencies"])
        wanted.update(settings["project"].get("optional-dependencies", {}).get(EXTRA, ()))
    others = sorted(line for line in wanted if not Requirement(line).name.startswith("traceeval"))
    folder = tmp_path_factory.mktemp("third-party")
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", "-w", folder, *others], check=True)
    return folder


@pytest.fixture(scope="session")
def index(third_party, tmp_path_factory):
    """Serves those wheels as an index does, and notes what it is asked."""
    pages = tmp_path_factory.mktemp("index")
    for wheel in third_party.iterdir():
        project = pages / parse_wheel_filename(wheel.name)[0]
        project.mkdir(exist_ok=True)
        os.link(wheel, project / wheel.name)

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            server.asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=pages)) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def fresh(index, tmp_path):
    index.asked.clear()
    yield Environment(tmp_path, f"http://127.0.0.1:{index.server_port}/")
    assert [path for path in index.asked if "traceeval" in path] == [], "The index was asked for our names."
