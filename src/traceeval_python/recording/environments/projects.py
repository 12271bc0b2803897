"""Finds the Python projects of a source that have tests."""

import fnmatch
import posixpath
import re
from collections.abc import Iterator, Mapping

import attrs

from traceeval.backend import Source
from traceeval_python.recording.environments.arguments import pytest_arguments
from traceeval_python.recording.environments.folders import Folder, at, strings
from traceeval_python.recording.environments.manifest import has_setup_script
from traceeval_python.recording.environments.runners import substitute, tasks_of

_USUAL_NAMES = ("test_*.py", "*_test.py")
_OTHER_NAMES = ("test*.py", "*_tests.py", "*Test.py", "*Tests.py", "Test*.py")
_TEST_FOLDER = re.compile(r"(\w+[_-])?tests?([_-]\w+)?|testing|(test)?_?data|fixtures?", re.IGNORECASE)
_NOT_ITS_OWN = re.compile(
    r"_?vendor(ed)?|third[_-]?party|3rd[_-]?party|site-packages|\..+|.*\{[{%].*", re.IGNORECASE
)
_ASIDE = re.compile(
    r"docs?(_src)?|examples?|samples?|demos?|tutorials?|templates?|cookbook|benchmarks?|extern(al)?|build|dist",
    re.IGNORECASE,
)
_FIXTURE_PROJECT = re.compile(r"(.*/)?(fixtures?|(test)?_?data)/.+/(pyproject\.toml|setup\.py)")
_WEAK_SIGNS = ("requirements.txt", "Pipfile", "pytest.ini", "tox.ini", "manage.py")
_OUR_VARIABLES = re.compile(
    r"PATH|HOME|TMPDIR|PYTHON(PATH|HOME|HASHSEED)|PYTEST_ADDOPTS|(LD|COV|COVERAGE|PIP|UV)_.*"
)


@attrs.frozen
class Project:
    """A Python project with tests, and how its own configuration runs them."""

    folder: str
    """From the source's root, which is itself the empty string."""
    pytest_arguments: tuple[str, ...] = ()
    """Options, then the paths to collect from, for a pytest that starts in its folder."""
    variables: Mapping[str, str] = attrs.Factory(dict)
    test_patterns: tuple[str, ...] = attrs.field(default=_USUAL_NAMES, eq=False)
    """The names of its test files."""
    imports_by_path: bool = attrs.field(default=False, eq=False)
    """Whether pytest imports a test module under its path, as with `--import-mode=importlib`."""


def find_projects(source: Source) -> list[Project]:
    """The projects that have tests, outermost first. Each leaves out the tests of those nested in it."""
    folders = project_folders(source)
    found = (_project(folder, [other.path for other in folders]) for folder in folders)
    return [project for project in found if project]


def project_folders(source: Source) -> list[Folder]:
    """The root, and every folder that is a project of its own, with tests or without."""
    root = Folder(source, "")
    declared: dict[str, Folder] = {"": root} if _is_declared(root) else {}
    found = {"": root}
    signs = ("pyproject.toml", "setup.py", "setup.cfg", *_WEAK_SIGNS)
    for path in sorted(
        {posixpath.dirname(path) for path in source.paths if posixpath.basename(path) in signs}
    ):
        if not path or _set_aside(root, f"{path}/") or any(map(_TEST_FOLDER.fullmatch, path.split("/"))):
            continue
        folder = Folder(source, path)
        if _is_declared(folder):
            declared[path] = found[path] = folder
        elif not any(_is_below(path, outer) for outer in declared) and not folder.has("__init__.py"):
            found |= {path: folder} if any(map(folder.has, _WEAK_SIGNS)) else {}
    return list(found.values())


def is_test_support(path: str) -> bool:
    """Whether a file belongs to the tests: a test, a conftest.py or anything in a folder of tests."""
    *parents, name = path.split("/")
    return _matches(name, (*_USUAL_NAMES, *_OTHER_NAMES, "conftest.py")) or any(
        map(_TEST_FOLDER.fullmatch, parents)
    )


def own_modules(folder: Folder, others: list[str]) -> Iterator[str]:
    """The Python files of a project, without examples, vendored code and the projects nested in it."""
    nested = tuple(f"{path}/" for path in _nested(folder, others))
    for path in folder.files:
        if path.endswith(".py") and not path.startswith(nested) and not _set_aside(folder, path):
            yield path


def _is_declared(folder: Folder) -> bool:
    pyproject = folder.toml()
    named = (
        at(pyproject, "project")
        or at(pyproject, "tool", "poetry")
        or at(folder.ini("setup.cfg"), "metadata", "name")
    )
    return bool(named) or (has_setup_script(folder) and not (folder.path and folder.has("__init__.py")))


def _is_below(path: str, outer: str) -> bool:
    return path != outer and (not outer or path.startswith(f"{outer}/"))


def _nested(folder: Folder, others: list[str]) -> list[str]:
    return [posixpath.relpath(path, folder.path or ".") for path in others if _is_below(path, folder.path)]


def _set_aside(folder: Folder, path: str) -> str | None:
    """The folder of examples, templates or other people's code that a path lies in, if it lies in one."""
    parents = path.split("/")[:-1]
    for depth, name in enumerate(parents):
        above, here = "/".join(parents[:depth]), "/".join(parents[: depth + 1])
        # Within a package or the tests, `templates` and `examples` are ordinary names.
        is_ordinary = depth > 0 and (folder.has(f"{above}/__init__.py") or is_test_support(f"{above}/"))
        if _NOT_ITS_OWN.fullmatch(name) or (_ASIDE.fullmatch(name) and not is_ordinary):
            return here
    return None


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)


def pytest_settings(folder: Folder) -> dict[str, object]:
    """The settings in the project's pytest configuration."""
    tool = at(folder.toml(), "tool", "pytest")
    places = [
        at(folder.toml("pytest.toml"), "pytest"),
        at(folder.ini("pytest.ini"), "pytest"),
        at(tool, "ini_options"),
        tool,
    ]
    places += [at(folder.ini("tox.ini"), "pytest"), at(folder.ini("setup.cfg"), "tool:pytest")]
    return next((place for place in places if isinstance(place, dict)), {})


def _project(folder: Folder, others: list[str]) -> Project | None:
    task = tasks_of(folder)[0]
    arguments = pytest_arguments(folder, task)
    settings = pytest_settings(folder)
    named = [word.removeprefix("python_files=") for word in arguments if word.startswith("python_files=")]
    patterns = tuple(" ".join(named or strings(settings, "python_files")).split())
    modules = list(own_modules(folder, others))

    def has_tests(patterns: tuple[str, ...]) -> bool:
        patterns = tuple(map(posixpath.basename, patterns))
        files = (path for path in modules if _matches(posixpath.basename(path), patterns))
        return any(re.search(r"def (test|it_|should_|check_)|TestCase", folder.text(path)) for path in files)

    if not has_tests(patterns or _USUAL_NAMES):
        if patterns or not has_tests(_OTHER_NAMES):
            return None
        arguments = ["-o", f"python_files={' '.join(_OTHER_NAMES)}", *arguments]
        patterns = _OTHER_NAMES
    tests = [
        path
        for path in folder.files
        if _matches(posixpath.basename(path), (*patterns, *_USUAL_NAMES, "conftest.py"))
    ]
    aside = {path for test in tests if (path := _set_aside(folder, test)) and "/." not in f"/{path}"}
    asked_for = {*arguments, *" ".join(strings(settings, "testpaths")).split()}
    # A project that is kept among the tests' data has tests that are meant for something else to run.
    aside |= {
        posixpath.dirname(path)
        for path in folder.files
        if _FIXTURE_PROJECT.fullmatch(path) and not _set_aside(folder, path)
        if any(test.startswith(f"{posixpath.dirname(path)}/") for test in tests)
    }
    ignored = sorted((aside - asked_for).union(_nested(folder, others)))
    values = {name: substitute(value) for name, value in task.variables.items()}
    variables = {
        name: value
        for name, value in values.items()
        if name.isidentifier()
        and not _OUR_VARIABLES.fullmatch(name)
        and value
        and not re.search(r"[{\0]", value)
    }
    options = " ".join([*strings(settings, "addopts"), *arguments])
    return Project(
        folder.path,
        (*(f"--ignore={path}" for path in ignored), *arguments),
        variables,
        patterns or _USUAL_NAMES,
        bool(re.search(r"--import-mode[= ]+\W?importlib", options)),
    )
