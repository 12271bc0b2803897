"""Takes the test framework out of a test file, leaving plain classes that a `main` can call."""

import re
from collections.abc import Iterator

import attrs
from tree_sitter import Node

from traceeval.backend.reasons import SkipError
from traceeval_java.converting import frameworks
from traceeval_java.converting.frameworks import UnsupportedError
from traceeval_java.converting.rewriting import Rewriter
from traceeval_java.library.catalog import Catalog
from traceeval_java.library.declarations import Declaration, File, Member, Part, TypeDeclaration
from traceeval_java.parsing import syntax

NEEDS_DATA = "reads a data file, and programs hold only sources"
_READS_DATA = re.compile(r'\bgetResource(AsStream)?\s*\(|"(\./)?(src/test|target/test-classes)/')
_CALLED_BY_MAIN = frozenset(
    {"Test", "ParameterizedTest", "Before", "BeforeEach", "BeforeClass", "BeforeAll", "TempDir"}
    | {"After", "AfterEach", "AfterClass", "AfterAll"}
)
_Edit = tuple[int, int, str]


@attrs.frozen
class Cleaned:
    """A test file with its framework taken out, as far as that was possible."""

    file: File
    obstacles: dict[Part, SkipError]
    """The members that could not be cleaned, and so cost every test that needs them."""


def clean(file: File, catalog: Catalog) -> Cleaned:
    """Rewrites a test file without its framework, and notes the members for which that failed."""
    if file.problem:
        stub = File(file.path, file.source, catalog)
        stub.problem = file.problem
        return Cleaned(stub, {})
    edits: list[_Edit] = [
        (line.start, line.node.end_byte, "")
        for line in file.import_parts
        if line.is_static and line.is_wildcard and frameworks.is_framework(line.imported)
    ]
    failures: dict[int, SkipError] = {}
    for number, declaration in enumerate(_declarations(file)):
        try:
            edits += list(_edits(declaration))
        except SkipError as error:
            failures[number] = error
        except (RecursionError, IndexError, ValueError, TypeError):  # Calls that no framework has, mostly.
            failures[number] = UnsupportedError(f"an unusual form in {declaration.name}")
    cleaned = File(file.path, _applied(file.source, edits), catalog)
    parts = list(_declarations(cleaned))
    return Cleaned(
        cleaned, {} if cleaned.problem else {parts[number]: why for number, why in failures.items()}
    )


def _declarations(file: File) -> Iterator[Declaration]:
    for top in file.types:
        for declared in top.with_nested():
            yield declared
            yield from declared.members


def _applied(source: bytes, edits: list[_Edit]) -> bytes:
    pieces, position = [], 0
    for start, end, text in sorted(edits):
        pieces += [source[position:start], text.encode()]
        position = end
    return b"".join([*pieces, source[position:]]).replace(b"\r\n", b"\n")


def _edits(declaration: Declaration) -> Iterator[_Edit]:
    if isinstance(declaration, TypeDeclaration):
        yield from _without_marks(declaration, declaration.node)
        extends = declaration.node.child_by_field_name("superclass")
        if extends and frameworks.framework_base(declaration):
            yield _removal(extends, declaration.file)
    elif isinstance(declaration, Member):
        if found := _READS_DATA.search(syntax.text(declaration.node)):
            raise SkipError(NEEDS_DATA, f"{found[0].strip('( ')} in {declaration.file.path}")
        yield from _member_edits(declaration)


def _member_edits(member: Member) -> Iterator[_Edit]:
    yield from _without_marks(member, member.node)
    for parameter in member.parameters:
        yield from _without_marks(member, parameter)
    is_junit3_hook = member.name in ("setUp", "tearDown") and not member.parameters
    for annotation in syntax.annotations(member.node):
        if is_junit3_hook and syntax.name(annotation) == "Override":
            yield _removal(annotation, member.file)
    if is_junit3_hook or not _CALLED_BY_MAIN.isdisjoint(frameworks.marks(member)) or _is_provider(member):
        yield from _made_public(member)
    rewriter = Rewriter(member)
    has_marked_parameter = any(frameworks.marks_on(parameter, member) for parameter in member.parameters)
    for child in member.node.named_children:
        if child.type != "modifiers" and not (child.type == "formal_parameters" and has_marked_parameter):
            text = rewriter.text(child)
            if text != syntax.text(child):
                yield child.start_byte, child.end_byte, text


def _is_provider(member: Member) -> bool:
    is_hidden = member.is_static and "private" in member.modifiers and not member.parameters
    if not member.is_method or not is_hidden or b"MethodSource" not in member.file.source:
        return False
    return f'{member.name}"'.encode() in member.file.source or len(member.owner.callables[member.name]) > 1


def _made_public(member: Member) -> Iterator[_Edit]:
    """A framework calls it by reflection, wherever it is; `main` may be in another package."""
    if "public" in member.modifiers or member.owner.kind == "interface":
        return
    written = syntax.child_of_type(member.node, "modifiers")
    keywords = [node for node in written.children if not node.is_named] if written else []
    if access := next((node for node in keywords if node.type in ("private", "protected")), None):
        yield access.start_byte, access.end_byte, "public"
    else:
        first = (
            keywords[0] if keywords else next(node for node in syntax.parts(member.node) if node != written)
        )
        yield first.start_byte, first.start_byte, "public "


def _without_marks(declaration: Declaration, node: Node) -> Iterator[_Edit]:
    for name, annotation in frameworks.annotations(declaration, node):
        if frameworks.is_framework(name):
            yield _removal(annotation, declaration.file)


def _removal(node: Node, file: File) -> _Edit:
    end = node.end_byte
    while file.source[end : end + 1].isspace():
        end += 1
    return node.start_byte, end, ""
