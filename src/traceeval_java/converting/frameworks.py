"""Tells which names in a test file belong to JUnit, Hamcrest or AssertJ."""

from collections.abc import Iterator

from tree_sitter import Node

from traceeval.backend import reasons
from traceeval_java.analysis import jdk_api
from traceeval_java.library.declarations import Declaration, TypeDeclaration, remembered
from traceeval_java.library.imports import is_class_name
from traceeval_java.parsing import syntax
from traceeval_java.parsing.signatures import arguments_of

JUNIT5 = "org.junit.jupiter."
ASSERTJ = "org.assertj."
_PREFIXES = ("org.junit.", "junit.", "org.hamcrest.", ASSERTJ, "org.opentest4j.", "org.testng.")
_BASE_CLASSES = frozenset({"TestCase", "Assert", "Assertions"})
_HOMES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("Assert", "Assume", "TestCase"), ("org.junit.", "junit.framework.", "org.testng.")),
    **dict.fromkeys(("Assertions", "Assumptions", "Arguments"), (JUNIT5, ASSERTJ)),
    **dict.fromkeys(("MatcherAssert", "Matchers", "CoreMatchers"), ("org.hamcrest.",)),
}
_ASSERTING = ("assert", "assume", "fail")


class UnsupportedError(reasons.SkipError):
    """Skips a test because it uses a feature of its framework that has no translation."""

    def __init__(self, feature: str) -> None:
        super().__init__(reasons.UNSUPPORTED, feature)


def is_framework(qualified: str) -> bool:
    """Says whether a qualified name lies in the packages of a known test framework."""
    return qualified.startswith(_PREFIXES)


def outside_class(node: Node, scope: Declaration) -> str:
    """The qualified name of a class from outside the source and the JDK; else empty."""
    names = syntax.dotted(node)
    found = scope.scope.named_type(names, node.start_byte)
    if found.cls or found.is_unknown:
        return ""
    imported = [line.names[:-1] for line in scope.file.imports_named(names[0])]
    written = ".".join([*imported[0], *names] if imported else names)
    if written[0].islower():
        return "" if jdk_api.provides(written) else written
    # A wildcard import does not say what it brings.
    is_annotation = node.parent is not None and node.parent.type in syntax.ANNOTATIONS
    homes = _PREFIXES if is_annotation else _HOMES.get(names[0], ())
    lines = scope.file.imports_named("*")
    packages = [line.imported[:-1] for line in lines if not line.is_static]
    return next((package + written for package in packages if package.startswith(homes)), "")


def annotations(declaration: Declaration, node: Node | None = None) -> Iterator[tuple[str, Node]]:
    """The third-party annotations on a declaration, or on `node` within it, by qualified name."""
    for annotation in syntax.annotations(node or declaration.node):
        if qualified := outside_class(syntax.parts(annotation)[0], declaration):
            yield qualified, annotation


@remembered
def marks(declaration: Declaration) -> dict[str, Node]:
    """A test framework's annotations, by simple name."""
    return marks_on(declaration.node, declaration)


def marks_on(node: Node, scope: Declaration) -> dict[str, Node]:
    """Returns the test framework's annotations on any node within `scope`, by simple name."""
    return {name.rpartition(".")[2]: mark for name, mark in annotations(scope, node) if is_framework(name)}


def settings(annotation: Node) -> dict[str, list[Node]]:
    """An annotation's elements, each as a list."""
    found = {}
    for node in arguments_of(annotation):
        is_pair = node.type == "element_value_pair"
        value = syntax.parts(node)[-1] if is_pair else node
        key = syntax.text(node.child_by_field_name("key")) if is_pair else "value"
        found[key] = syntax.parts(value) if value.type == "element_value_array_initializer" else [value]
    return found


@remembered
def framework_base(declared: TypeDeclaration) -> str:
    """The framework's class that a type extends directly, to inherit its assertions."""
    written = declared.superclass_node
    name = outside_class(written, declared) if written else ""
    return name if is_framework(name) and name.rpartition(".")[2] in _BASE_CLASSES else ""


@remembered
def inherited_base(declared: TypeDeclaration) -> str:
    """Names the framework's class that a type extends, directly or not, or returns an empty string."""
    return next(filter(None, map(framework_base, declared.lineage)), "")


def owner_of(call: Node, scope: Declaration) -> str:
    """The framework's class whose method the call calls; else empty."""
    if call.type != "method_invocation":
        return ""
    name, before, meanings = syntax.name(call), call.child_by_field_name("object"), scope.file.meanings
    if before and before.type not in ("this", "super"):
        is_class = meanings.qualified_class(before) or (
            before.type == "identifier" and is_class_name(syntax.text(before))
        )
        owner = outside_class(before, scope) if is_class else ""
        return owner if is_framework(owner) else ""
    base = next(filter(None, map(inherited_base, scope.enclosing)), "")
    if (own := meanings.overloads.get(call)) and own.candidates:
        # Only inherited assertions can overload the tests' own.
        return base if name.startswith(_ASSERTING) and not own.fitting() else ""
    if base and (name.startswith(_ASSERTING) or name in ("setUp", "tearDown", "getName")):
        return base
    return "" if before else _imported_owner(call, scope)


def _imported_owner(call: Node, scope: Declaration) -> str:
    name = syntax.name(call)
    for line in scope.file.imports_named(name):
        if line.is_static:
            return line.imported if is_framework(line.imported) else ""
    if name == "assertThat":
        wanted: tuple[str, ...] = (
            (ASSERTJ,) if len(arguments_of(call)) == 1 else ("org.hamcrest.", "org.junit.")
        )
    elif name.startswith(("assertThat", "catchThrowable")):
        wanted = (ASSERTJ,)
    elif name.startswith(_ASSERTING) or name == "arguments":
        wanted = ("org.junit.", "junit.", *_PREFIXES)
    else:
        return ""
    kind = "Assum" if name.startswith("assume") else "Arguments" if name == "arguments" else "Assert|TestCase"
    classes = [
        line.imported
        for line in scope.file.imports_named("*")
        if line.is_static and any(word in line.names[-1] for word in kind.split("|"))
    ]
    return next((found for prefix in wanted for found in classes if found.startswith(prefix)), "")
