"""Writes the `main` that does for one test what JUnit would."""

from collections.abc import Iterator

from traceeval_java.analysis.model import Type
from traceeval_java.converting import discovery, frameworks
from traceeval_java.converting.discovery import Test, methods_of
from traceeval_java.converting.frameworks import UnsupportedError, marks
from traceeval_java.converting.parameters import Case, Cases, spelled
from traceeval_java.library.declarations import Member, TypeDeclaration, remembered
from traceeval_java.parsing import syntax

_TEMPORARY_FOLDER = 'java.nio.file.Files.createTempDirectory("test")'


def cases_of(test: Test) -> list[Case]:
    """Lists the sets of arguments that a test runs with. A plain test has one case."""
    declared = test.classes[-1]
    if "ParameterizedTest" in marks(test.method):
        found = list(Cases(declared, test.method.parameter_types).of_method(test.method))
        if not found or any(len(case.arguments) != len(test.method.parameters) for case in found):
            raise UnsupportedError("parameters that no source of arguments fills")
        return found
    if not _has_parameterized_runner(declared):
        return [Case()]
    provider = next((method for method in methods_of(declared) if "Parameters" in marks(method)), None)
    if provider is None:
        raise UnsupportedError("the Parameterized runner without @Parameters")
    injected = [field.result_type for field in _injected_fields(declared)]
    types = injected or [kind for member in declared.constructors[:1] for kind in member.parameter_types]
    return [Cases(declared, types).of_provider(provider)]


def _has_parameterized_runner(declared: TypeDeclaration) -> bool:
    return any(discovery.runner(ancestor) == "Parameterized" for ancestor in declared.lineage)


def _marked_fields(declared: TypeDeclaration, mark: str) -> list[Member]:
    fields = (member for ancestor in declared.lineage for member in ancestor.members if member.is_field)
    return [field for field in fields if mark in marks(field)]


def _injected_fields(declared: TypeDeclaration) -> list[Member]:
    def position(field: Member) -> int:
        written = frameworks.settings(marks(field)["Parameter"]).get("value")
        return int(syntax.text(written[0])) if written else 0

    return sorted(_marked_fields(declared, "Parameter"), key=position)


def write_main(test: Test, case: Case, class_name: str) -> bytes:
    """Returns the source of the class whose `main` sets up, runs and tears down one case of a test."""
    return _Main(test, case).text(class_name).encode()


class _Main:
    def __init__(self, test: Test, case: Case) -> None:
        self._test = test
        self._case = case
        self._package = test.classes[0].file.package
        outer = [f"outer{number}" for number in range(1, len(test.classes))]
        self._instances = list(zip([*outer, "test"], test.classes, strict=True))

    def text(self, class_name: str) -> str:
        each = [
            *self._creation(),
            *self._hooks(("BeforeAll",), static=False),
            *self._hooks(("Before", "BeforeEach"), "setUp"),
            *self._call(),
            *reversed(list(self._hooks(("After", "AfterEach"), "tearDown"))),
            *reversed(list(self._hooks(("AfterAll",), static=False))),
        ]
        body = [
            *self._temporary_folders(static=True),
            *self._hooks(("BeforeClass", "BeforeAll"), static=True),
            *([f"{self._case.loop} {{", *(f"    {line}" for line in each), "}"] if self._case.loop else each),
            *reversed(list(self._hooks(("AfterClass", "AfterAll"), static=True))),
        ]
        lines = [
            *([f"package {self._package};", ""] if self._package else []),
            f"public class {class_name} {{",
            "    public static void main(String[] args) throws Throwable {",
            *(f"        {line}" for line in body),
            "    }",
            "}",
        ]
        return "\n".join(lines) + "\n"

    def _name(self, declared: TypeDeclaration) -> str:
        return spelled(declared.type, self._package)

    def _creation(self) -> Iterator[str]:
        outer = ""
        for variable, declared in self._instances:
            from_runner = variable == "test" and _has_parameterized_runner(declared)
            fields = _injected_fields(declared) if from_runner else []
            arguments = (
                self._case.arguments if from_runner and not fields else self._constructor_arguments(declared)
            )
            created = f"{outer}.new {declared.name}" if outer else f"new {self._name(declared)}"
            yield f"{self._name(declared)} {variable} = {created}({', '.join(arguments)});"
            for field, argument in zip(fields, self._case.arguments, strict=False):
                yield f"{variable}.{next(iter(field.declarators))} = {argument};"
            outer = variable
        yield from self._temporary_folders(static=False)

    def _constructor_arguments(self, declared: TypeDeclaration) -> list[str]:
        signatures = [member.parameter_types for member in declared.constructors]
        if not signatures or () in signatures:
            return []
        takes_name = any(len(types) == 1 and types[0].is_string for types in signatures)
        if takes_name and discovery.is_junit3(declared):
            return [f'"{self._test.method.name}"']
        raise UnsupportedError("a test class whose constructor takes arguments")

    def _temporary_folders(self, *, static: bool) -> Iterator[str]:
        for variable, declared in self._instances:
            for field in _marked_fields(declared, "TempDir"):
                if field.is_static == static:
                    holder = self._name(declared) if static else variable
                    folder = _temporary_folder(field.result_type)
                    yield from (f"{holder}.{name} = {folder};" for name in field.declarators)

    def _hooks(self, names: tuple[str, ...], junit3_name: str = "", *, static: bool = False) -> Iterator[str]:
        """Outer classes and superclasses first."""
        for variable, declared in self._instances:
            depth = {ancestor: index for index, ancestor in enumerate(declared.lineage)}
            for method in sorted(
                _hooks_of(declared, names, junit3_name), key=lambda hook: -depth[hook.owner]
            ):
                if method.is_static == static:
                    holder = self._name(method.owner if method.owner.kind == "interface" else declared)
                    yield f"{holder if static else variable}.{method.name}({_supplied(method)});"

    def _call(self) -> Iterator[str]:
        method = self._test.method
        found = marks(method)
        arguments = ", ".join(self._case.arguments) if "ParameterizedTest" in found else _supplied(method)
        call = f"test.{method.name}({arguments});"
        expected = frameworks.settings(found["Test"]).get("expected") if "Test" in found else None
        if not expected:
            yield call
            return
        wanted = Cases(self._test.classes[0], ()).portable(expected[0], method).removesuffix(".class")
        yield "Throwable thrown = null;"
        yield f"try {{ {call} }} catch (Throwable caught) {{ thrown = caught; }}"
        yield f"if (!(thrown instanceof {wanted})) throw new AssertionError(thrown);"


@remembered
def _possible_hooks(declared: TypeDeclaration) -> list[Member]:
    """Spares each test of a class from going through all the others."""
    names = {"setUp", "tearDown"}.union(
        method.name
        for known in declared.lineage
        for method in known.members
        if any(mark.startswith(("Before", "After")) for mark in marks(method))
    )
    return [method for method in methods_of(declared) if method.name in names]


def _hooks_of(declared: TypeDeclaration, names: tuple[str, ...], junit3_name: str) -> Iterator[Member]:
    for method in _possible_hooks(declared):
        found = marks(method)
        # JUnit 4 runs a hook through its override, marked or not.
        overridden = (other for known in declared.lineage for other in known.callables.get(method.name, ()))
        if (
            not found.keys().isdisjoint(names)
            or any(names[0] in marks(other) for other in overridden if junit3_name and not method.parameters)
            or (method.name == junit3_name and not method.parameters and discovery.is_junit3(declared))
        ):
            yield method


def _supplied(method: Member) -> str:
    """The arguments that JUnit 5 would supply."""
    if not all("TempDir" in frameworks.marks_on(parameter, method) for parameter in method.parameters):
        raise UnsupportedError(f"injected parameters of {method.name}")
    return ", ".join(map(_temporary_folder, method.parameter_types))


def _temporary_folder(wanted: Type) -> str:
    return _TEMPORARY_FOLDER + (".toFile()" if wanted.simple_name == "File" else "")
