"""The commands' wording. tests/install runs them."""

import shlex
import sys

import pytest

from traceeval import __version__
from traceeval.common import installing
from traceeval.common.installing import how_to_add_backend, install_command

JS_WHEEL = f"traceeval_js-{__version__}-py3-none-any.whl"
CORE_WHEEL = f"traceeval-{__version__}-py3-none-any.whl"


@pytest.fixture(autouse=True)
def _unpublished_and_no_links(monkeypatch):
    monkeypatch.delenv("PIP_FIND_LINKS", raising=False)
    monkeypatch.setattr(installing, "PUBLISHED", False)


def arguments(origin, **wanted):
    words = shlex.split(install_command(origin, **wanted))
    assert words[:4] == [sys.executable, "-m", "pip", "install"]
    return words[4:]


def archive(url):
    return {"url": url, "archive_info": {}}


def test_an_unknown_or_vanished_origin_never_sends_a_backends_name_to_an_index(tmp_path, monkeypatch):
    gone = tmp_path / "gone"
    for origin in ({}, {"url": gone.as_uri(), "dir_info": {}}, archive((gone / CORE_WHEEL).as_uri())):
        assert arguments(origin, extra="hf") == ["traceeval[hf]"]
        assert arguments(origin, backend="traceeval-js") == ["--find-links", "FOLDER", f"FOLDER/{JS_WHEEL}"]
    monkeypatch.setattr(installing, "_origin", dict)
    assert how_to_add_backend("traceeval-js").endswith("`, where FOLDER holds the wheels from `make dist`")


def test_once_published_the_name_is_enough(monkeypatch):
    monkeypatch.setattr(installing, "PUBLISHED", True)
    assert arguments({}, backend="traceeval-js") == [f"traceeval-js=={__version__}"]


def test_an_editable_clone_stays_editable(tmp_path):
    clone = tmp_path / "my clôné"
    (clone / "src/traceeval_js").mkdir(parents=True)
    (clone / "pyproject.toml").touch()
    origin = {"url": clone.as_uri(), "dir_info": {"editable": True}}
    assert arguments(origin, extra="hf") == ["-e", f"{clone}[hf]"]
    assert arguments(origin, backend="traceeval-js") == ["-e", str(clone), "-e", f"{clone}/src/traceeval_js"]


@pytest.mark.parametrize(
    ("origin", "expected"),
    [
        (
            {"url": "file:///repo", "vcs_info": {"vcs": "git", "commit_id": "abc"}},
            "git+file:///repo@abc#subdirectory=src/traceeval_js",
        ),
        (
            archive("https://example.org/main.zip") | {"subdirectory": "vendor"},
            "https://example.org/main.zip#subdirectory=vendor/src/traceeval_js",
        ),
        (archive(f"https://example.org/v1/{CORE_WHEEL}"), f"https://example.org/v1/{JS_WHEEL}"),
    ],
)
def test_a_backend_comes_from_the_cores_url(origin, expected):
    assert arguments(origin, backend="traceeval-js") == [expected]


def test_a_wheel_is_found_beside_the_cores_file_or_in_pips_links(tmp_path, monkeypatch):
    (tmp_path / JS_WHEEL).touch()
    (tmp_path / f"traceeval_js-{__version__}-cp27-cp27-manylinux1_x86_64.whl").touch()
    expected = ["--find-links", str(tmp_path), str(tmp_path / JS_WHEEL)]
    for core in (CORE_WHEEL, f"traceeval-{__version__}.tar.gz"):
        assert arguments(archive((tmp_path / core).as_uri()), backend="traceeval-js") == expected
    monkeypatch.setenv("PIP_FIND_LINKS", f"{tmp_path / 'other'} {tmp_path.as_uri()}")
    assert arguments({}, backend="traceeval-js") == expected


def test_an_environment_that_uv_made_has_no_pip(monkeypatch):
    monkeypatch.setitem(sys.modules, "pip", None)
    monkeypatch.setattr(installing, "_core_file", {"INSTALLER": "uv"}.get)
    uv = ["uv", "pip", "install", "--python", sys.executable]
    assert shlex.split(install_command({}, extra="hf")) == [*uv, "traceeval[hf]"]
    core, backend = (f"https://example.org/{wheel}" for wheel in (CORE_WHEEL, JS_WHEEL))
    assert shlex.split(install_command(archive(core), extra="hf")) == [*uv, f"traceeval[hf] @ {core}"]
    added = shlex.split(install_command(archive(core), backend="traceeval-js"))
    assert added == [*uv, backend, f"traceeval @ {core}"]
