"""Sets environments up from an index on loopback, which has a password and packages that are made here."""

import base64
import contextlib
import inspect
import io
import os
import shutil
import sys
import tarfile
import threading
import venv
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

from traceeval.backend import Access, Command, Origin, Program, Sandbox, Source, copy_source
from traceeval.errors import InputError, TraceEvalError, UnavailableError
from traceeval_python.fetching import pypi
from traceeval_python.recording.environments import Project, interpreters, set_up
from traceeval_python.recording.environments.installer import Installer

PASSWORD = "pass-word-7"


def wheel_of(name, version, files, requires=(), entry_points=""):
    stem, stream = f"{name.replace('-', '_')}-{version}", io.BytesIO()
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    about = {
        "METADATA": "\n".join([*lines, *(f"Requires-Dist: {one}" for one in requires)]) + "\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": entry_points,
        "RECORD": "",
    }
    files = files | {f"{stem}.dist-info/{path}": text for path, text in about.items()}
    files[f"{stem}.dist-info/RECORD"] = "".join(f"{path},,\n" for path in files)
    with zipfile.ZipFile(stream, "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)
    return f"{stem}-py3-none-any.whl", stream.getvalue()


# A build backend that also writes down, in the package, what it could see.
BACKEND = f"""
import io, os, pathlib, tomllib, zipfile
{inspect.getsource(wheel_of)}
def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    project = tomllib.loads(pathlib.Path("pyproject.toml").read_text())["project"]
    exec(project.get("description", ""))
    version = project.get("version") or os.environ["SETUPTOOLS_SCM_PRETEND_VERSION"]
    files = {{str(path.relative_to("src")): path.read_text() for path in pathlib.Path("src").rglob("*.py")}}
    files[project["name"] + "/_built.py"] = f"VERSION = {{version!r}}\\nSAW = {{dict(os.environ)!r}}"
    files[project["name"] + "/__init__.cpython-311-x86_64-linux-gnu.so"] = "compiled from __init__.py"
    scripts = "".join(f"{{name}} = {{target}}\\n" for name, target in project.get("scripts", {{}}).items())
    name, data = wheel_of(
        project["name"], version, files, project.get("dependencies", ()), "[console_scripts]\\n" + scripts
    )
    pathlib.Path(wheel_directory, name).write_bytes(data)
    return name
"""


def project_files(name, more="version = '1.0'"):
    system = '[build-system]\nrequires = ["maker"]\nbuild-backend = "maker"\n'
    return {"pyproject.toml": f'{system}[project]\nname = "{name}"\n{more}\n', f"src/{name}/__init__.py": ""}


def sdist_of(name, more=""):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        for path, text in project_files(name, f"version = '1.0'\n{more}").items():
            member = tarfile.TarInfo(f"{name}-1.0/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return f"{name}-1.0.tar.gz", stream.getvalue()


FILES = dict(
    [
        *(wheel_of("pytest", version, {"pytest.py": ""}) for version in ("7.4", "8.0")),
        wheel_of("maker", "1.0", {"maker.py": BACKEND}),
        *(wheel_of("helper", version, {"helper.py": ""}) for version in ("1.0", "2.0")),
        wheel_of("lib", "5.0", {"lib/__init__.py": "raise SystemExit('from the index')"}),
        wheel_of("plugin", "1.0", {"plugin.py": "import lib"}, ["lib>=5"]),
        wheel_of("needy", "1.0", {}, ["absent"]),
        wheel_of("wrapper", "1.0", {}, ["unbuilt"]),
        (
            "damaged-1.0-py3-none-any.whl",
            wheel_of("damaged", "1.0", {"x.py": "x" * 99})[1].replace(b"xxx", b"yyy"),
        ),
        wheel_of("lately", "0.1", {}),
        sdist_of("lately"),
        sdist_of("unbuilt"),
        sdist_of("unbuildable", "description = '1 / 0'"),
    ]
)


class Index(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        name = self.path.strip("/").rpartition("/")[2]
        links = "".join(
            f'<a href="/files/{file}">{file}</a>' for file in FILES if file.startswith(f"{name}-")
        )
        body = FILES.get(name, links.encode())
        known = (
            self.headers["Authorization"] == "Basic " + base64.b64encode(f"user:{PASSWORD}".encode()).decode()
        )
        self.send_response(401 if not known else 200 if body else 404)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(body if known and self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


def point_pip_at(patch, server, password):
    for name in list(os.environ):
        if name.startswith("PIP_") or name.lower().endswith("_proxy"):
            patch.delenv(name)
    patch.setenv("PIP_CONFIG_FILE", os.devnull)
    patch.setenv("PIP_INDEX_URL", f"http://user:{password}@127.0.0.1:{server.server_port}/simple")


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    with ThreadingHTTPServer(("127.0.0.1", 0), Index) as server, pytest.MonkeyPatch.context() as patch:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            point_pip_at(patch, server, PASSWORD)
            patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
            server.ask_pip, settings = pypi._pip_settings, pypi._pip_settings()
            patch.setattr(pypi, "_pip_settings", lambda: settings)  # Starting pip is slow.
            yield server
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def sandbox(index):
    with contextlib.closing(Sandbox()) as sandbox:
        yield sandbox


@pytest.fixture
def source_of(tmp_path):
    def write(files):
        for path, text in files.items():
            (tmp_path / "source" / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "source" / path).write_text(text)
        return Source(tmp_path / "source", tuple(sorted(files)), Origin("folder", "lib"))

    return write


def printed(sandbox, source, environment, code, *, with_source=True):
    """Runs code as a test run would."""
    with sandbox.workspace(Program({})) as workspace:
        copy_source(source, workspace.program)
        if environment.generated:
            shutil.copytree(environment.generated, workspace.program, dirs_exist_ok=True)
        python = environment.interpreter
        roots = [str(workspace.program / root) for root in environment.import_roots if with_source]
        env = {"PYTHONPATH": ":".join(roots), "PATH": str(Path(python.executable).parent)}
        command = Command((python.executable, "-P", "-uc", code), env, python.readable, access=Access.SUITE)
        execution = sandbox.run(command, workspace)
    return workspace.scrub(execution.stdout + execution.stderr).strip()


@pytest.mark.heavy
def test_a_project_gets_its_dependencies_and_metadata_but_its_modules_stay_in_the_source(
    sandbox, source_of, index
):
    declared = """dynamic = ["version"]
        dependencies = ["helper"]
        scripts.greet = "lib:greet"
        [dependency-groups]
        test = ["plugin"]"""
    files = project_files("lib", declared) | {"src/lib/__init__.py": "def greet(): print('hello')"}
    source = source_of(files | {"uv.lock": '[[package]]\nname = "helper"\nversion = "1.0"'})
    environment = set_up(source, Project(""), sandbox)
    assert environment.packages == ("helper==1.0", "plugin==1.0", "pytest==8.0")
    assert (environment.missing, environment.import_roots) == ((), ("src",))
    assert [path.name for path in environment.generated.rglob("*.*")] == ["_built.py"]
    code = """if True:
        import importlib.metadata, subprocess, plugin, lib._built
        print(lib.__file__, importlib.metadata.version("lib") == lib._built.VERSION)
        subprocess.run("greet")"""
    assert printed(sandbox, source, environment, code) == "src/lib/__init__.py True\nhello"
    assert "No module named 'lib'" in printed(sandbox, source, environment, "import lib", with_source=False)

    index.asked.clear()
    assert set_up(source, Project(""), sandbox) == environment
    assert index.asked == []


@pytest.mark.heavy
def test_stored_versions_give_the_same_environment_again(sandbox, source_of):
    source = source_of({"requirements.txt": "helper"})
    newest = set_up(source, Project(""), sandbox)
    assert newest.packages == ("helper==2.0", "pytest==8.0")
    runtime = newest.interpreter.runtime
    assert set_up(source, Project(""), sandbox, pins=newest.packages, runtime=runtime) == newest
    older = set_up(source, Project(""), sandbox, pins=["helper==1.0", "pytest==8.0", "unbuilt==1.0"])
    assert older.packages == ("helper==1.0", "pytest==8.0", "unbuilt==1.0")
    gone = set_up(source, Project(""), sandbox, pins=["helper==1.5", "pytest==8.0"])
    assert (gone.packages, gone.missing) == (
        ("pytest==8.0",),
        ("helper==1.5: the index does not have that version",),
    )
    with pytest.raises(InputError, match="should read like"):
        set_up(source, Project(""), sandbox, pins=["--index-url=http://127.0.0.1:9"])


@pytest.mark.heavy
def test_what_cannot_be_had_is_listed_and_the_rest_is_installed(sandbox, source_of):
    wanted = "absent\nhelper==1.5\nneedy\nunbuildable\nwrapper\ndamaged\npytest<7\nfar @ http://127.0.0.1:9/far.zip"
    environment = set_up(source_of({"requirements.txt": wanted}), Project(""), sandbox)
    assert environment.packages == ("helper==2.0", "pytest==7.4", "unbuilt==1.0", "wrapper==1.0")
    assert environment.missing == (
        "absent: the index does not have it",
        "damaged: its wheel could not be downloaded or unpacked",
        "far: it is given by an address, and only releases are installed",
        "helper==1.5: the index does not have that version; 2.0 is used instead",
        "needy: it needs absent, but the index does not have it",
        "pytest<7: it conflicts with the other requirements; 7.4 is used instead",
        "unbuildable: it has no wheel, and does not build: ZeroDivisionError: division by zero",
    )


@pytest.mark.heavy
def test_a_release_without_a_wheel_is_not_passed_over_for_an_older_one(sandbox, source_of):
    environment = set_up(source_of({"requirements.txt": "lately"}), Project(""), sandbox)
    assert (environment.packages, environment.missing) == (("lately==1.0", "pytest==8.0"), ())


@pytest.mark.heavy
def test_build_code_gets_no_credentials_no_home_and_no_network(sandbox, source_of, index, tmp_path):
    (secret := tmp_path / "secret").write_text("mine")
    attempts = {
        f"open({str(secret)!r})": ("FileNotFoundError", "PermissionError"),
        f"import socket; socket.create_connection({index.server_address})": (
            "ConnectionRefused",
            "PermissionError",
        ),
    }
    for attempt, refusals in attempts.items():
        source = source_of(project_files("lib", f"version = '1'\ndescription = \"{attempt}\""))
        (fault,) = set_up(source, Project(""), sandbox).missing
        assert fault.removeprefix("the build of lib: ").startswith(refusals)
    source = source_of(project_files("lib", "version = '1'\ndependencies = ['unbuilt']"))
    environment = set_up(source, Project(""), sandbox)
    seen = [
        *environment.generated.rglob("*"),
        *Path(environment.interpreter.executable).parents[1].rglob("*"),
    ]
    assert sum(path.name == "_built.py" for path in seen) == 2
    assert not [path for path in seen if path.is_file() and PASSWORD.encode() in path.read_bytes()]


@pytest.mark.heavy
def test_a_project_that_does_not_build_runs_from_its_source(sandbox, source_of):
    declared = "version = '3.1'\ndependencies = ['helper']\ndescription = 'raise OSError(\"no compiler\")'"
    source = source_of(project_files("lib", declared))
    environment = set_up(source, Project(""), sandbox)
    assert environment.missing == ("the build of lib: OSError: no compiler",)
    code = "import lib, helper, importlib.metadata as m; print(m.version('lib'))"
    assert printed(sandbox, source, environment, code) == "3.1"


@pytest.mark.heavy
def test_siblings_are_built_too(sandbox, source_of):
    files = {
        f"app/{path}": text
        for path, text in project_files("app", "version = '1'\ndependencies = ['lib']").items()
    }
    files |= {f"core/{path}": text for path, text in project_files("lib").items()}
    environment = set_up(source := source_of(files), Project("app"), sandbox)
    assert (environment.packages, environment.import_roots) == (("pytest==8.0",), ("app/src", "core/src"))
    code = "import app._built, lib._built; print(lib._built.VERSION)"
    assert printed(sandbox, source, environment, code) == "1.0"


@pytest.mark.heavy
def test_an_interrupted_set_up_is_made_again_and_two_at_once_share_one(sandbox, source_of, monkeypatch):
    source, installs, install = source_of({"requirements.txt": "helper<2\nplugin"}), [], Installer.install

    def interrupted(self, folder, *arguments):
        (folder / "half").mkdir(parents=True)
        raise KeyboardInterrupt

    monkeypatch.setattr(Installer, "install", interrupted)
    with pytest.raises(KeyboardInterrupt):
        set_up(source, Project(""), sandbox)
    monkeypatch.setattr(Installer, "install", lambda *arguments: installs.append(install(*arguments)))

    def alone(_):
        with contextlib.closing(Sandbox()) as own:
            return set_up(source, Project(""), own)

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(alone, range(2))
    assert (first, len(installs)) == (second, 1)
    assert printed(sandbox, source, first, "import helper, pytest; print('whole')") == "whole"


@pytest.mark.heavy
def test_a_wrong_password_is_an_error_that_does_not_show_it(sandbox, source_of, index, monkeypatch, tmp_path):
    point_pip_at(monkeypatch, index, "wrong-word")
    monkeypatch.setattr(pypi, "_pip_settings", index.ask_pip)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with pytest.raises(TraceEvalError, match="its password") as raised:
        set_up(source_of({"a.py": ""}), Project(""), sandbox)
    assert "wrong-word" not in str(raised.value)
    point_pip_at(monkeypatch, index, PASSWORD)
    assert set_up(source_of({"a.py": ""}), Project(""), sandbox).packages == ("pytest==8.0",)


@pytest.mark.heavy
def test_a_folder_of_wheels_serves_as_the_index(sandbox, source_of, index, monkeypatch, tmp_path):
    (wheels := tmp_path / "my wheels, old").mkdir()
    name, data = wheel_of("pytest", "7.1", {"pytest.py": ""})
    (wheels / name).write_bytes(data)
    monkeypatch.setattr(pypi, "_pip_settings", index.ask_pip)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", f"{wheels.as_uri()} {tmp_path / 'gone'}")
    assert set_up(source_of({"a.py": ""}), Project(""), sandbox).packages == ("pytest==7.1",)


def test_the_users_own_environment_is_used_as_it_is(source_of, tmp_path):
    source = source_of(project_files("lib"))
    environment = set_up(source, Project(""), None, given=sys.executable)
    assert f"pytest=={pytest.__version__}" in environment.packages
    assert (environment.import_roots[0], environment.generated) == ("src", None)
    venv.create(tmp_path / "bare", symlinks=True)
    with pytest.raises(InputError, match="has no pytest"):
        set_up(source, Project(""), None, given=str(tmp_path / "bare"))


def test_the_interpreter_is_our_own_or_one_that_the_project_supports(monkeypatch):
    own = interpreters.choose_interpreter(SpecifierSet(">=3.8"), None)
    assert Path(own.executable).samefile(sys.executable)
    with pytest.raises(UnavailableError, match=r"only Python <3\.10"):
        interpreters.choose_interpreter(SpecifierSet("<3.10"), None)
    monkeypatch.setattr(interpreters, "_uv_python", lambda *arguments, **variables: "")
    with pytest.raises(UnavailableError, match=r"install CPython 3\.19"):
        interpreters.choose_interpreter(SpecifierSet(">=3.19"), None)
    with pytest.raises(UnavailableError, match=r"install CPython 3\.19"):
        interpreters.choose_interpreter(SpecifierSet(), "CPython 3.19.2")
