"""`make dist` must fail for each of these faults."""

import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.install.environment import ROOT


@pytest.fixture
def folder(dist, tmp_path):
    return shutil.copytree(dist, tmp_path / "dist")


def complaints(folder):
    done = subprocess.run([sys.executable, ROOT / "scripts/check_dist.py", folder], capture_output=True)
    assert bool(done.returncode) == bool(done.stderr)
    return done.stderr.decode().splitlines()


def rewrite(folder, package, change):
    (path,) = folder.glob(f"{package}-*-any.whl")
    with zipfile.ZipFile(path) as wheel:
        files = {name: wheel.read(name) for name in wheel.namelist()}
    with zipfile.ZipFile(path, "w") as wheel:
        for name, content in change(files).items():
            wheel.writestr(name, content)


@pytest.mark.parametrize(
    ("package", "lost"),
    [
        ("traceeval_java", "agent.jar"),
        ("traceeval_java", "jdk-api.zip"),
        ("traceeval_java", "pom.xml"),
        ("traceeval_js", "py.typed"),
        ("traceeval_js", "typescript.cjs"),
        ("traceeval_js", "tracing/shim/package.json"),
        ("traceeval_python", "stdlib.model"),
        ("traceeval", "stdlib-java.txt"),
        ("traceeval", "LICENSE"),
    ],
)
def test_a_lost_file(folder, package, lost):
    rewrite(folder, package, lambda files: {name: files[name] for name in files if not name.endswith(lost)})
    (complaint,) = complaints(folder)
    assert " lacks " in complaint
    assert lost in complaint


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (b"traceeval==", b"traceeval>=", "does not require traceeval=="),
        (b"`docs/install.md`", b"[this](docs/install.md)", "links to docs/install.md"),
        (b"text/markdown", b"text/plain", "no description in Markdown"),
    ],
)
def test_wrong_metadata(folder, old, new, expected):
    rewrite(folder, "traceeval_js", lambda files: {name: files[name].replace(old, new) for name in files})
    (complaint,) = complaints(folder)
    assert expected in complaint


def test_a_binary_in_the_wheel_for_every_platform(folder):
    rewrite(folder, "traceeval_python", lambda files: files | {"traceeval_python/tracing/shim/mark.so": b"x"})
    (complaint,) = complaints(folder)
    assert "holds traceeval_python/tracing/shim/mark.so" in complaint


def test_a_bare_linux_tag_and_no_wheel_for_other_platforms(folder):
    (wheel,) = folder.glob("traceeval_python-*-any.whl")
    wheel.rename(wheel.with_name(wheel.name.replace("py3-none-any", "cp311-cp311-linux_x86_64")))
    said = "\n".join(complaints(folder))
    assert f"{wheel.name} was not built" in said
    assert "a platform tag that an index refuses" in said
