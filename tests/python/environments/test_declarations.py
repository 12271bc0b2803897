"""What is read from a project's files: where its projects are, how they run pytest, and what they need."""

import textwrap

import pytest

from traceeval.backend import Origin, Source
from traceeval_python.recording.environments import Project, find_projects
from traceeval_python.recording.environments.folders import Folder
from traceeval_python.recording.environments.manifest import read_manifest
from traceeval_python.recording.environments.needs import find_needs
from traceeval_python.recording.environments.requirements import specifiers

TEST = "def test_it(): pass"
TESTS = {"tests/test_it.py": TEST}
PROJECT = '[project]\nname = "lib"\nversion = "1"\n'


@pytest.fixture
def source_of(tmp_path):
    def write(files):
        for path, text in files.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return Source(tmp_path, tuple(sorted(files)), Origin("folder", "lib"))

    return write


def needs(source, folder=""):
    return find_needs(Folder(source, folder), {}, read_manifest)


def wanted(source, folder=""):
    first, *others = map(str, needs(source, folder).requirements)
    assert first == "pytest>=7"
    return others


def test_the_projects_of_a_repository_are_told_from_what_only_looks_like_one(source_of):
    files = {"pyproject.toml": PROJECT, **TESTS, "untested/pyproject.toml": PROJECT}
    files |= {"lib/__init__.py": "", "lib/setup.py": "import setuptools", "lib/requirements.txt": ""}
    lookalikes = (
        "examples/a",
        "docs",
        "vendor/six",
        "tests/fixtures/a",
        "{{cookiecutter.name}}",
        "templates/a",
    )
    for folder in ("packages/one", "packages/two", *lookalikes):
        files |= {f"{folder}/pyproject.toml": PROJECT, f"{folder}/tests/test_it.py": TEST}
    root, *others = find_projects(source_of(files))
    assert others == [Project("packages/one"), Project("packages/two")]
    assert {word.removeprefix("--ignore=") for word in root.pytest_arguments} == {
        *("docs", "examples", "packages/one", "packages/two", "templates", "untested", "vendor"),
        *("{{cookiecutter.name}}", "tests/fixtures/a"),
    }


@pytest.mark.parametrize(
    ("files", "folders"),
    [
        ({"calc.py": "", "test_calc.py": TEST}, [""]),
        ({"api/requirements.txt": "", "api/tests/test_it.py": TEST, "web/package.json": "{}"}, ["api"]),
        ({"tests/requirements.txt": "", **TESTS}, [""]),
        ({"pyproject.toml": PROJECT, "lib.py": "", "test_connection.py": "print('no test')"}, []),
        ({"pyproject.toml": "[project", **TESTS}, [""]),
        ({"pyproject.toml": "project = 3\ntool = []", "tox.ini": "no section", **TESTS}, [""]),
    ],
)
def test_a_project_needs_tests_and_nothing_else(source_of, files, folders):
    assert [project.folder for project in find_projects(source_of(files))] == folders


def test_tests_with_names_that_pytest_does_not_know_are_asked_for(source_of):
    (project,) = find_projects(source_of({"shop/tests.py": "class A(TestCase): pass"}))
    assert project.pytest_arguments[0] == "-o"
    assert "test*.py" in project.pytest_arguments[1]


@pytest.mark.parametrize(
    ("name", "text", "arguments"),
    [
        (
            "tox.ini",
            "[testenv]\ncommands =\n"
            "  pytest -n auto --cov lib -m 'not slow' --cov-report=xml {posargs:tests}",
            ("-m", "not slow", "tests"),
        ),
        (
            "tox.ini",
            "[testenv]\ncommands =\n  lint: ruff .\n  !lint: coverage run -m pytest \\\n"
            "    -W error {posargs}",
            ("-W", "error"),
        ),
        ("tox.ini", "[testenv]\nchangedir = tests\ncommands =\n pytest -k a\n pytest -k 'not a'", ("tests",)),
        (
            "tox.toml",
            '[env_run_base]\ncommands = [["pytest", "-pno:cacheprovider", "-v"]]',
            ("-p", "no:cacheprovider"),
        ),
        (
            "pyproject.toml",
            "[tool.hatch.envs.test.scripts]\ntest = 'python -m unittest discover -s tests -p \"*_it.py\"'",
            ("-o", "python_files=*_it.py", "tests"),
        ),
        (
            "pyproject.toml",
            "[tool.pdm.scripts]\ntest = 'pytest --import-mode=importlib gone/'",
            ("--import-mode", "importlib"),
        ),
    ],
)
def test_the_arguments_that_matter_are_taken_from_the_task_runner(source_of, name, text, arguments):
    assert find_projects(source_of({name: text, **TESTS})) == [Project("", arguments)]


def test_variables_are_taken_from_tox(source_of):
    tox = """
        [testenv]
        setenv =
            MODE = {env:MODE:fast}
            DATA = {toxinidir}/data
            COVERAGE_FILE = x
            PYTHONHASHSEED = 0
            SCRATCH = {envtmpdir}
            docs: THEME = dark
    """
    assert find_projects(source_of({"tox.ini": tox, **TESTS}))[0].variables == {
        "MODE": "fast",
        "DATA": "./data",
    }


@pytest.mark.parametrize(
    "files",
    [
        {
            "pyproject.toml": '[dependency-groups]\nbase = ["helper>=2"]\n'
            'Tests = [{include-group = "base"}]\ndev = ["x"]'
        },
        {
            "pyproject.toml": PROJECT
            + 'optional-dependencies = {test = ["lib[a]"], a = ["helper>=2"], docs = ["x"]}'
        },
        {
            "pyproject.toml": "[tool.poetry.group.test.dependencies]\n"
            'helper = {version = ">=2", python = ">=3.8"}'
        },
        {
            "pyproject.toml": '[tool.poetry.dev-dependencies]\nhelper = ">=2"\nblack = "*"\n'
            'old = {version = "1", python = "<3"}'
        },
        {"pyproject.toml": '[tool.pdm.dev-dependencies]\ntest = ["helper>=2"]\nlint = ["x"]'},
        {
            "pyproject.toml": "[tool.uv]\n"
            'dev-dependencies = ["helper>=2", "mypy", "sphinx-rtd-theme", "types-six"]'
        },
        {"pyproject.toml": '[tool.hatch.envs.hatch-test]\nextra-dependencies = ["helper>=2"]'},
        {
            "pyproject.toml": '[dependency-groups]\nq = ["helper>=2"]\n[tool.tox.env_run_base]\n'
            'dependency_groups = ["q"]'
        },
        {
            "tox.ini": "[base]\ndeps = helper>=2\n[testenv]\ndeps =\n {[base]deps}\n py{27,36}: x\n"
            "[testenv:docs]\ndeps = y"
        },
        {
            "tox.ini": "[testenv]\ndeps = -r{toxinidir}/ci/pins.txt",
            "ci/pins.txt": "helper>=2 \\\n --hash=sha256:0",
        },
        {
            "setup.cfg": "[metadata]\nname = lib\n[options.extras_require]\ntesting =\n helper>=2\n"
            " x; os_name == 'nt'"
        },
        {
            "setup.py": "import setuptools\nNEEDS = ['helper>=2']\n"
            "setuptools.setup(name=f(), tests_require=NEEDS)"
        },
        {"requirements/test.txt": "-r base.txt\n-r test.txt", "requirements/base.txt": "helper>=2  # why"},
        {"tests/requirements.txt": "--index-url http://127.0.0.1:9/\n-r ../../outside.txt\nhelper>=2"},
        {"requirements-dev.txt": "-e .\nhelper>=2\nflake8\ntorch", "requirements-docs.txt": "x"},
        {"requirements.txt": "helper>=2\r\n".encode("utf-16")},
        {"Pipfile": '[dev-packages]\nhelper = ">=2"\npylint = "*"'},
    ],
)
def test_test_dependencies_are_found_wherever_they_are_declared(source_of, files):
    assert wanted(source_of(files | TESTS)) == ["helper>=2"]


def test_what_the_tests_use_is_added_to_a_narrow_test_group(source_of):
    pyproject = """
        [project.optional-dependencies]
        test = ["helper"]
        config = ["PyYAML>=6"]
        http2 = ["h2"]
        gui = ["wx"]
        learning = ["torch"]
        [tool.pytest.ini_options]
        addopts = "--cov=lib"
    """
    files = {
        "pyproject.toml": PROJECT + textwrap.dedent(pyproject),
        "lib.py": "def f():\n import h2\n import wx",
    }
    files["test_it.py"] = (
        "import yaml, os\nimport torch\nimport mock\nimport unheard_of\ndef test_http2(): pass"
    )
    assert wanted(source_of(files)) == ["helper", "PyYAML>=6", "h2", "mock", "pytest-cov"]


def test_siblings_come_from_the_source_and_not_from_the_index(source_of):
    files = {
        "app/pyproject.toml": '[project]\nname = "app"\ndependencies = ["Core[fast]>=1"]',
        "core/pyproject.toml": '[project]\nname = "core"\ndependencies = ["a"]\n'
        'optional-dependencies.fast = ["b"]',
        "other/pyproject.toml": '[project]\nname = "other"\ndependencies = ["c"]',
    }
    source = source_of(files)
    assert wanted(source, "app") == ["a", "b"]
    assert (needs(source, "app").projects, needs(source, "app").own_names) == (
        ("app", "core"),
        {"app", "core"},
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "uv.lock",
            """package = [
                {name = "helper", version = "1.5", resolution-markers = ["python_version >= '3'"]},
                {name = "helper", version = "2.0", resolution-markers = ["python_version < '3'"]},
                {name = "lib", source = {editable = "."}},
            ]""",
        ),
        ("poetry.lock", '[[package]]\nname = "helper"\nversion = "1.5+cpu"'),
        ("pdm.lock", '[[package]]\nname = "helper"\nversion = "1.5"'),
        ("pylock.toml", '[[packages]]\nname = "helper"\nversion = "1.5"'),
        ("Pipfile.lock", '{"default": {"helper": {"version": "==1.5"}}}'),
    ],
)
def test_locked_versions_are_read_from_the_nearest_lock_file(source_of, name, text):
    source = source_of({name: text, "member/pyproject.toml": PROJECT})
    assert list(map(str, needs(source, "member").constraints)) == ["helper==1.5"]


def test_the_pins_of_a_requirements_file_hold_for_a_package_too(source_of):
    files = {"pyproject.toml": PROJECT + 'dependencies = ["helper"]\noptional-dependencies.test = ["x"]'}
    source = source_of(files | {"requirements.txt": "helper==1.5\nother>=1"})
    assert list(map(str, needs(source).constraints)) == ["helper==1.5"]


@pytest.mark.parametrize(
    ("poetry", "standard"),
    [
        *(
            ("^1.2.3", ">=1.2.3,<2"),
            ("^0.2.3", ">=0.2.3,<0.3"),
            ("^0.0.3", ">=0.0.3,<0.0.4"),
            ("^0", ">=0,<1"),
        ),
        *(
            ("~1.2.3", ">=1.2.3,<1.3"),
            ("~1", ">=1,<2"),
            ("1.2.*", "==1.2.*"),
            ("*", ""),
            (">= 1, < 2", ">=1,<2"),
        ),
    ],
)
def test_poetrys_constraints_are_translated(poetry, standard):
    assert specifiers(poetry) == standard


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import pkg_resources", ["setuptools<81"]),
        ("from pkg_resources import resource_string", ["setuptools<81"]),
        ("__import__('pkg_resources').declare_namespace(__name__)", ["setuptools<81"]),
        ("try:\n    import pkg_resources\nexcept ImportError:\n    pass", []),
    ],
)
def test_code_that_needs_pkg_resources_gets_a_setuptools_that_has_it(source_of, code, expected):
    assert wanted(source_of({"pyproject.toml": PROJECT, "lib/__init__.py": code, **TESTS})) == expected
