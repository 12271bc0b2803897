"""Finds the tests of a file, and the fixtures that each can ask for."""

import ast
from collections.abc import Iterator

import attrs

from traceeval_python.converting.marks import Mark, is_fixture, keyword, read_marks
from traceeval_python.converting.suite import TEST_CASES, Found, SuiteFile, definitions, members
from traceeval_python.parsing.usage import Function, chain_of


@attrs.frozen
class Callee:
    """A function that the test framework calls: a test or a fixture."""

    name: str
    file: SuiteFile
    node: Function
    owner: ast.ClassDef | None

    def wanted(self, patches: int = 0) -> list[str]:
        """The parameters that the framework fills in. `patches` counts those that its class's mocks do."""
        arguments = self.node.args
        positional = [*arguments.posonlyargs, *arguments.args]
        names = [arg.arg for arg in positional[: len(positional) - len(arguments.defaults)]]
        is_static = any(chain_of(item) == ("staticmethod",) for item in self.node.decorator_list)
        given = (self.owner is not None and not is_static) + patches + count_patches(self.file, self.node)
        keywords = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
        return names[given:] + [arg.arg for arg, default in keywords if default is None]


@attrs.frozen
class Fixture:
    """One definition of a pytest fixture, with the options of its decorator."""

    callee: Callee
    autouse: bool
    params: ast.expr | None


@attrs.frozen(kw_only=True)
class Case:
    """One test with its marks and fixtures: a function, or a method as one class defines or inherits it."""

    callee: Callee
    file: SuiteFile
    classes: tuple[str, ...]
    lineage: list[Found | str]
    members: dict[str, Found]
    marks: list[Mark]
    fixtures: dict[str, list[Fixture]]
    """By name, the nearest definition first."""

    @property
    def name(self) -> str:
        return ".".join((*self.classes, self.callee.name))


def count_patches(file: SuiteFile, node: ast.AST) -> int:
    """Counts the mocks that `mock.patch` decorators pass to a function, or to a class's methods."""
    replacement_place = {"unittest.mock.patch": 1, "unittest.mock.patch.object": 2}
    return sum(
        isinstance(item, ast.Call)
        and len(item.args) <= replacement_place.get(file.dotted(item), -1)
        and not keyword(item, "new")
        for item in getattr(node, "decorator_list", ())
    )


def collect(file: SuiteFile) -> Iterator[Case]:
    """Yields the tests of a file, each with the fixtures of the file and of its conftest.py files."""
    fixtures: dict[str, list[Fixture]] = {}
    for provider in [file, *file.conftests]:
        for name, fixture in _fixtures(provider.visible):
            fixtures.setdefault(name, []).append(fixture)
    marks = list(read_marks(file, [file.definitions.get("pytestmark")]))
    own = {name: Found(file, node) for name, node in file.definitions.items()}
    yield from _cases(file, (), [], own, marks, fixtures)


def _cases(
    file: SuiteFile,
    classes: tuple[str, ...],
    lineage: list[Found | str],
    inside: dict[str, Found],
    marks: list[Mark],
    fixtures: dict[str, list[Fixture]],
) -> Iterator[Case]:
    disabled = inside.get("__test__")
    if disabled and isinstance(disabled.node, ast.Constant) and not disabled.node.value:
        return
    for name, found in inside.items():
        node = found.node
        if isinstance(node, Function) and (name.startswith("test") or name == "runTest"):
            if not any(is_fixture(found.file, item) for item in node.decorator_list):
                yield Case(
                    callee=Callee(name, found.file, node, found.owner),
                    file=file,
                    classes=classes,
                    lineage=lineage,
                    members=inside if classes else {},
                    marks=[*read_marks(found.file, reversed(node.decorator_list), found.owner), *marks],
                    fixtures=fixtures,
                )
        elif isinstance(node, ast.ClassDef) and len(classes) < 3:
            bases = found.file.lineage(node)
            inner = members(bases)
            is_case = any(
                base in TEST_CASES or str(base).endswith("TestCase")
                for base in bases
                if isinstance(base, str)
            )
            if is_case or (name.startswith("Test") and "__init__" not in inner):
                nearer = {key: [fixture, *fixtures.get(key, ())] for key, fixture in _fixtures(inner)}
                yield from _cases(
                    file, (*classes, name), bases, inner, [*_class_marks(bases), *marks], fixtures | nearer
                )


def _class_marks(lineage: list[Found | str]) -> Iterator[Mark]:
    for base in lineage:
        if isinstance(base, Found) and isinstance(base.node, ast.ClassDef):
            yield from read_marks(base.file, reversed(base.node.decorator_list))
            yield from read_marks(base.file, [definitions(base.node.body).get("pytestmark")], base.node)


def _fixtures(candidates: dict[str, Found]) -> Iterator[tuple[str, Fixture]]:
    for name, found in candidates.items():
        if isinstance(node := found.node, Function):
            for decorator in node.decorator_list:
                if is_fixture(found.file, decorator):
                    given_name, autouse = keyword(decorator, "name"), keyword(decorator, "autouse")
                    # One that fills `doctest_namespace` is there for doctests alone.
                    if [arg.arg for arg in node.args.args] == ["doctest_namespace"]:
                        autouse = None
                    yield (
                        str(given_name.value) if isinstance(given_name, ast.Constant) else name,
                        Fixture(
                            Callee(node.name, found.file, node, found.owner),
                            autouse is not None and getattr(autouse, "value", True) is not False,
                            keyword(decorator, "params"),
                        ),
                    )
