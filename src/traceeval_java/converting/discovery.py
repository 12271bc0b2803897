"""Finds the tests of a file, as JUnit 3, 4 and 5 would."""

import itertools
from collections.abc import Iterator

import attrs

from traceeval.backend import reasons
from traceeval.backend.reasons import SkipError
from traceeval_java.converting import frameworks
from traceeval_java.converting.frameworks import UnsupportedError, marks
from traceeval_java.library.declarations import (
    Declaration,
    File,
    Member,
    TypeDeclaration,
    declaration_of,
    remembered,
)
from traceeval_java.parsing import syntax

_TEST_MARKS = frozenset(
    {"Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Theory"}
)
_UNDERSTOOD = frozenset(
    {"Test", "ParameterizedTest", "Nested", "DisplayName", "DisplayNameGeneration", "Tag", "Tags", "Category"}
    | {"Order", "TestMethodOrder", "FixMethodOrder", "TestInstance", "ResourceLock", "Execution", "Isolated"}
    | {"ValueSource", "CsvSource", "EnumSource", "MethodSource", "NullSource", "EmptySource"}
    | {"NullAndEmptySource", "RunWith"}
)
_RUNNERS = ("JUnit4", "BlockJUnit4ClassRunner", "Parameterized", "Enclosed")
_PASSIVE_RULES = ("ExpectedException", "TemporaryFolder", "TestName")


@attrs.frozen
class Test:
    """One test method, as one class defines or inherits it."""

    classes: tuple[TypeDeclaration, ...]
    """The class to instantiate, after those that a `@Nested` one needs an instance of."""
    method: Member

    @property
    def name(self) -> str:
        return f"{self.classes[-1].nested_name}.{self.method.name}"

    @property
    def lacks(self) -> str:
        """What JUnit reaches by reflection, and a driver in the test's package may be unable to name."""
        packages = {ancestor.file.package for declared in self.classes for ancestor in declared.lineage}
        if any(inner.parent is not outer for outer, inner in itertools.pairwise(self.classes)):
            return "a way into a nested class that it inherits"
        return "access to a base class in another package" if len(packages) > 1 else ""


def tests_in(file: File) -> Iterator[Test]:
    """Yields the tests of a file's classes, inherited and nested ones included."""
    for declared in file.types:
        yield from _tests_of((declared,))


def _tests_of(classes: tuple[TypeDeclaration, ...]) -> Iterator[Test]:
    declared = classes[-1]
    is_concrete = declared.kind == "class" and "abstract" not in declared.modifiers
    if is_concrete:
        yield from (Test(classes, method) for method in methods_of(declared) if _is_test(method, declared))
    for nested in declared.nested.values():
        if "static" in nested.modifiers:
            yield from _tests_of((nested,))
    for ancestor in declared.lineage if is_concrete else ():
        for nested in ancestor.nested.values():
            if "static" not in nested.modifiers and "Nested" in marks(nested) and nested not in classes:
                yield from _tests_of((*classes, nested))


@remembered
def methods_of(declared: TypeDeclaration) -> list[Member]:
    """Returns a type's own methods, and then those that it inherits and does not override."""
    found: dict[object, Member] = {}
    for ancestor in declared.lineage:
        for member in ancestor.members:
            if member.is_method:
                found.setdefault((member.name, *(each.erased for each in member.parameter_types)), member)
    return list(found.values())


def is_junit3(declared: TypeDeclaration) -> bool:
    """Says whether a class descends from JUnit 3's `TestCase`."""
    return frameworks.inherited_base(declared).endswith(".TestCase")


def _is_test(method: Member, declared: TypeDeclaration) -> bool:
    if method.is_static or "private" in method.modifiers:
        return False
    if any(not _TEST_MARKS.isdisjoint(marks(marked)) for marked in (method, *_composed_annotations(method))):
        return True
    looks_like_one = method.name.startswith("test") and "public" in method.modifiers and not method.parameters
    return looks_like_one and is_junit3(declared)


def check_supported(test: Test) -> None:
    """Raises `SkipError` if an annotation or class around the test would change how it runs or passes."""
    _check_annotations(test.method)
    for declared in test.classes:
        for ancestor in declared.lineage:
            if problem := _problem_of_class(ancestor):
                raise SkipError(problem.reason, problem.detail)


@remembered
def _problem_of_class(declared: TypeDeclaration) -> SkipError | None:
    try:
        _check_annotations(declared)
        base = declared.superclass_node and frameworks.outside_class(declared.superclass_node, declared)
        if base and not frameworks.framework_base(declared):
            raise UnsupportedError(f"the base class {base}, whose hooks cannot be seen")
        for member in declared.members:
            is_rule = not marks(member).keys().isdisjoint(("Rule", "ClassRule", "RegisterExtension"))
            kind = syntax.text(member.node.child_by_field_name("type"))
            if is_rule and kind not in _PASSIVE_RULES:
                raise UnsupportedError(f"the rule or extension {kind}")
            if member.name in ("runTest", "runBare") and not member.parameters and is_junit3(declared):
                raise UnsupportedError(f"an override of {member.name}")
    except SkipError as error:
        return error
    return None


def _check_annotations(declaration: Declaration) -> None:
    found = list(frameworks.annotations(declaration))
    if any(name.endswith((".Disabled", ".Ignore")) for name, _ in found):
        raise SkipError(reasons.MARKED_SKIP)
    if composed := _composed_annotations(declaration):
        raise UnsupportedError(f"@{composed[0].name}")
    for qualified, annotation in found:
        name, settings = qualified.rpartition(".")[2], frameworks.settings(annotation)
        if qualified.startswith("org.testng."):
            raise UnsupportedError("TestNG")
        if not frameworks.is_framework(qualified) or name not in _UNDERSTOOD:
            raise UnsupportedError(f"@{name}")
        if name == "Test" and "timeout" in settings:
            raise UnsupportedError("a time limit")
        if name == "RunWith" and runner(declaration) not in _RUNNERS:
            raise UnsupportedError(f"the runner {runner(declaration)}")


def _composed_annotations(declaration: Declaration) -> list[TypeDeclaration]:
    """The tests' own annotations that stand for a framework's."""
    names = (syntax.dotted(syntax.parts(node)[0]) for node in syntax.annotations(declaration.node))
    declared = (declaration_of(declaration.scope.named_type(name, declaration.start).cls) for name in names)
    return [found for found in declared if found and marks(found)]


def runner(declaration: Declaration) -> str:
    """Returns the simple name of the class in a `@RunWith` annotation, or an empty string."""
    annotation = marks(declaration).get("RunWith")
    return syntax.dotted(frameworks.settings(annotation)["value"][0])[-1] if annotation else ""
