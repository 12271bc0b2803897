"""A module is named as it is imported, and a test module that shares its name by its path."""

import pytest

from traceeval_python.recording.environments import Project
from traceeval_python.recording.layout import Layout


def layout(files, roots=("",), **settings):
    return Layout({path: text.encode() for path, text in files.items()}, "", roots, Project("", **settings))


@pytest.mark.parametrize(
    ("files", "roots", "moved"),
    [
        ({"src/a/__init__.py": "", "tests/test_a.py": "import a"}, ["src/"], {"a/__init__.py", "test_a.py"}),
        ({"src/ns/a/__init__.py": "", "test_a.py": "from ns.a import b"}, ["src/"], {"ns/a/__init__.py"}),
        ({"src/a.py": "", "test_a.py": "from src import a"}, ["src/", ""], set()),
        ({"tests/__init__.py": "", "tests/test_a.py": ""}, [""], set()),
        ({"one/test_a.py": "", "two/test_a.py": ""}, [""], set()),
        ({"tests/aid.py": "", "tests/test_a.py": "import aid"}, [""], {"aid.py", "test_a.py"}),
        ({"tests/aid.py": "", "tests/test_a.py": "import tests.aid"}, [""], {"test_a.py"}),
        ({"a/__init__.py": "import json", "a/bare/json.py": "", "tools/a.py": "import a"}, [""], set()),
    ],
)
def test_paths_spell_import_names(files, roots, moved):
    shown = layout(files, roots).shown_paths(())
    assert {name for path, name in shown.items() if name != path} == moved


def test_importlib_mode_names_tests_by_their_path_and_data_stays_beside_code():
    files = {"tests/test_a.py": ""}
    assert layout(files).shown_paths(["tests/data/a.csv"])["tests/data/a.csv"] == "data/a.csv"
    assert layout(files, imports_by_path=True).shown_paths(())["tests/test_a.py"] == "tests/test_a.py"


def test_a_library_may_have_a_package_called_test():
    paths = ["web/test/client.py", "web/testing.py", "web/tests/aid.py", "web/tests/test_a.py", "conftest.py"]
    assert layout(dict.fromkeys(paths, "")).tests == set(paths[2:])


def test_the_projects_own_names_for_test_files_hold():
    paths = ["web/app.py", "checks/app_checks.py", "checks/aid.py"]
    assert layout(dict.fromkeys(paths, ""), test_patterns=["*_checks.py"]).tests == {paths[1]}
