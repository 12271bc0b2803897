"""The commands' wording. tests/install runs them."""

import shlex
import sys
import tomllib
from pathlib import Path

import pytest

from traceeval import __version__
from traceeval.common import installing
from traceeval.common.installing import how_to_add_backend, how_to_add_extra

JS_WHEEL = f"traceeval_js-{__version__}-py3-none-any.whl"
CORE_WHEEL = f"traceeval-{__version__}-py3-none-any.whl"
PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]


def words(message):
    return shlex.split(message.split("`")[1])


def arguments(message):
    assert words(message)[:4] == [sys.executable, "-m", "pip", "install"]
    return words(message)[4:]


@pytest.mark.parametrize("extra", ["hf", "openai", "parquet"])
def test_an_extra_is_added_by_the_names_of_its_packages(extra):
    assert arguments(how_to_add_extra(extra)) == PROJECT["optional-dependencies"][extra]


@pytest.mark.parametrize(
    ("origin", "expected"),
    [
        ({"url": "file:///a%20b", "dir_info": {}}, "file:///a%20b file:///a%20b/src/traceeval_js"),
        ({"url": "file:///a", "dir_info": {"editable": True}}, "-e file:///a -e file:///a/src/traceeval_js"),
        (
            {"url": "file:///a", "vcs_info": {"vcs": "git", "commit_id": "abc"}},
            "git+file:///a@abc git+file:///a@abc#subdirectory=src/traceeval_js",
        ),
        (
            {"url": f"file:///a/{CORE_WHEEL}", "archive_info": {}},
            f"file:///a/{CORE_WHEEL} file:///a/{JS_WHEEL}",
        ),
    ],
)
def test_a_backend_comes_from_where_the_core_did(monkeypatch, origin, expected):
    monkeypatch.setattr(installing, "_origin", lambda: origin)
    assert arguments(how_to_add_backend("traceeval-js")) == expected.split()


@pytest.mark.parametrize("origin", [{}, {"url": "file:///main.zip", "archive_info": {}}])
def test_any_other_origin_sends_no_name_to_an_index_until_it_is_ours(monkeypatch, origin):
    monkeypatch.setattr(installing, "_origin", lambda: origin)
    monkeypatch.setattr(installing, "PUBLISHED", False)
    message = how_to_add_backend("traceeval-js")
    assert arguments(message) == [f"FOLDER/{CORE_WHEEL}", f"FOLDER/{JS_WHEEL}"]
    assert message.endswith("`, where FOLDER holds the wheels from `make dist`")
    monkeypatch.setattr(installing, "PUBLISHED", True)
    assert arguments(how_to_add_backend("traceeval-js")) == [f"traceeval-js=={__version__}"]


def test_an_environment_that_uv_made_has_no_pip(monkeypatch):
    monkeypatch.setitem(sys.modules, "pip", None)
    assert words(how_to_add_extra("hf"))[:5] == ["uv", "pip", "install", "--python", sys.executable]
