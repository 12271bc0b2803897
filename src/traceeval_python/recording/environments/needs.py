"""Decides which packages a project's tests need, and which of them are projects of the same source."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping

import attrs
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from traceeval_python.recording.environments.folders import Folder
from traceeval_python.recording.environments.groups import read_groups
from traceeval_python.recording.environments.locks import locked_versions
from traceeval_python.recording.environments.manifest import Manifest, read_manifest
from traceeval_python.recording.environments.projects import own_modules, project_folders
from traceeval_python.recording.environments.requirements import (
    LAST_WITH_PKG_RESOURCES,
    Constraint,
    Dependency,
    Local,
    applies,
    name_of,
)
from traceeval_python.recording.environments.usage import Usage

_PYTEST = "pytest>=7"
_BEFORE_7 = re.compile(r"(==|~=|<=?)[0-6]\b|<7(\.0)*(,|$)")
_TOOLS = re.compile(
    r"""black|blacken-docs|ruff|isort|yapf|autopep8|autoflake|pyupgrade|pyflakes|pycodestyle|pydocstyle|mccabe|bandit
    |(flake8|pylint|mypy|sphinx|mkdocs|jupyter|tox|nox|pre-commit|types-|nb(sphinx|convert|stripout|qa)).*|.*-stubs
    |pyright|basedpyright|pyre-check|pytype|pyrefly|ty|prek|zizmor|codespell|vulture|interrogate|safety|pip-audit
    |furo|myst-.*|.*-sphinx.*|pdoc3?|numpydoc|zensical|mike|towncrier|notebook|ipython|ipykernel|ipdb|pudb
    |twine|build|hatch|poetry|pdm|uv|pip-tools|bump.*version|commitizen|python-semantic-release|check-manifest
    |pyinstaller""",
    re.VERBOSE,
)
_UPLOADERS = frozenset({"codecov", "coveralls", "python-coveralls"})
_GIGABYTES = re.compile(
    r"torch.*|tensorflow.*|jax(lib)?|vllm|sentence-transformers|paddlepaddle.*|mxnet|nvidia-.*"
)


@attrs.frozen
class Needs:
    """What to install for one project's tests."""

    requirements: tuple[Requirement, ...]
    """The most important first. Their markers have been applied."""
    constraints: tuple[Requirement, ...]
    projects: tuple[str, ...]
    """The folders of the project and of the siblings that it depends on."""
    own_names: frozenset[str]
    """Their names, which are never installed from the index."""


def find_needs(folder: Folder, markers: Mapping[str, str], describe: Callable[[Folder], Manifest]) -> Needs:
    """Works out what to install for the tests of the project in a folder.

    `describe` gives a project's manifest, completed by building it where that is possible.
    """
    folders = project_folders(folder.source)
    manifest = describe(folder)
    walk = _Walk(folder, manifest, folders, markers, describe)
    groups = read_groups(folder, manifest)
    usage = Usage(
        folder, own_modules(folder, [other.path for other in folders]), is_package=manifest.is_package
    )

    def is_wanted(one: Requirement) -> bool:
        return not _TOOLS.fullmatch(name_of(one)) or usage.uses(name_of(one))

    wanted = [Requirement(_PYTEST), *walk.expand([Local(folder.path)])]
    is_bare = len(wanted) == 1
    tests = walk.expand(groups.tests)
    if is_bare or not tests:
        wanted += filter(is_wanted, walk.expand(groups.main))
    wanted += tests
    if not tests:
        development = filter(is_wanted, walk.expand(groups.development))
        wanted += [one for one in development if not _GIGABYTES.fullmatch(name_of(one))]
    # The tests of a repository with several projects may use one that they do not declare.
    wanted += walk.expand([Local(other.path) for other in folders], only_if=usage.uses)
    # Projects often run their tests with more installed than their test group says.
    declared = walk.expand([*groups.main, *groups.development, *groups.others], only_if=usage.uses)
    likely = [one for one in declared if usage.uses(name_of(one)) or name_of(one) in usage.plug_ins]
    for extra in filter(usage.test_words.__contains__, manifest.extras):
        members = walk.expand([Local(folder.path, frozenset([extra]))], only_if=usage.uses)
        likely += [one for one in members if usage.uses(name_of(one), even_optionally=True)]
    plug_ins = usage.configured_plug_ins if tests else usage.plug_ins
    for one in (*likely, *map(Requirement, sorted(plug_ins | usage.well_known))):
        if not _GIGABYTES.fullmatch(name_of(one)) and name_of(one) not in map(name_of, wanted):
            wanted.append(one)
    if usage.needs_pkg_resources:
        wanted.append(Requirement(LAST_WITH_PKG_RESOURCES))
    pinned = [
        Requirement(f"{one.name}{one.specifier}")
        for one in walk.expand(groups.main, only_if=usage.uses)
        if str(one.specifier).startswith("==")
    ]
    constraints = tuple(locked_versions(folder, markers) or dict.fromkeys([*walk.constraints, *pinned]))
    if any(
        name_of(one) == "pytest" and _BEFORE_7.search(str(one.specifier)) for one in (*wanted, *constraints)
    ):
        wanted[0] = Requirement("pytest==7.*")  # The nearest to what the project asks for.
    own_names = frozenset(filter(None, (one.name for one in walk.projects.values())))
    return Needs(
        tuple(dict.fromkeys(one for one in wanted if name_of(one) not in own_names | _UPLOADERS)),
        constraints,
        tuple(walk.projects),
        own_names,
    )


class _Walk:
    """Follows dependencies through extras and sibling projects to the packages of the index."""

    def __init__(
        self,
        start: Folder,
        manifest: Manifest,
        folders: list[Folder],
        markers: Mapping[str, str],
        describe: Callable[[Folder], Manifest],
    ) -> None:
        self.projects = {start.path: manifest}
        self.constraints: list[Requirement] = []
        self._source, self._markers, self._describe = start.source, markers, describe
        self._by_name = {read_manifest(one).name: one.path for one in reversed(folders)} | {
            manifest.name: start.path
        }

    def expand(
        self, dependencies: Iterable[Dependency], only_if: Callable[[str], bool] = lambda _: True
    ) -> list[Requirement]:
        """`only_if` decides by its name whether a sibling that is not needed yet is followed."""
        return list(self._follow(dependencies, only_if, set()))

    def _follow(
        self, dependencies: Iterable[Dependency], only_if: Callable[[str], bool], seen: set[tuple[str, str]]
    ) -> Iterator[Requirement]:
        for one in dependencies:
            if isinstance(one, Local):
                yield from self._enter(one, only_if, seen)
            elif isinstance(one, Constraint):
                if applies(one.requirement, self._markers) and not one.requirement.url:
                    self.constraints.append(Requirement(f"{one.requirement.name}{one.requirement.specifier}"))
            elif applies(one, self._markers):
                if (sibling := self._by_name.get(name_of(one))) is not None:
                    yield from self._enter(Local(sibling, frozenset(one.extras)), only_if, seen)
                else:
                    plain = Requirement(str(one))
                    plain.marker = None
                    yield plain

    def _enter(
        self, local: Local, only_if: Callable[[str], bool], seen: set[tuple[str, str]]
    ) -> Iterator[Requirement]:
        if local.folder not in self.projects:
            folder = Folder(self._source, local.folder)
            if not only_if(read_manifest(folder).name):
                return
            self.projects[local.folder] = self._describe(folder)
        manifest = self.projects[local.folder]
        for extra in ("", *sorted(map(canonicalize_name, local.extras))):
            if (local.folder, extra) not in seen:
                seen.add((local.folder, extra))
                inner = manifest.extras.get(extra, []) if extra else manifest.dependencies
                yield from self._follow(inner, only_if, seen)
