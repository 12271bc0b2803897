"""Writes the kept parts of a file: each byte for byte, without the comments between them."""

from collections.abc import Container, Iterator

from traceeval_java.library.declarations import File, Member, Part, TypeDeclaration
from traceeval_java.parsing import syntax


def render(file: File, kept: Container[Part]) -> bytes:
    """Returns the text of a file with only its kept imports, types and members."""
    lines = [_package(file), b""] if file.package else []
    lines += [_text(line) for line in file.import_parts if line in kept]
    for declared in file.types:
        if declared in kept:
            lines += [b""] if lines and lines[-1] else []
            lines += _type_lines(declared, kept)
    newline = b"\r\n" if b"\r\n" in file.source else b"\n"
    return b"".join(line + newline for line in lines)


def _type_lines(declared: TypeDeclaration, kept: Container[Part]) -> Iterator[bytes]:
    yield _text(declared)
    contents = [part for part in declared.contents if part in kept]
    constants = [part for part in contents if isinstance(part, Member) and part.is_constant]
    for constant in constants:
        yield _text(constant) + (b";" if constant is constants[-1] else b",")
    if declared.kind == "enum" and not constants:
        yield _indent(declared) + b"    ;"
    for index, part in enumerate(contents[len(constants) :], len(constants)):
        if index and _stands_apart(part):
            yield b""
        yield from _type_lines(part, kept) if isinstance(part, TypeDeclaration) else [_text(part)]
    yield _indent(declared) + b"}"


def _stands_apart(part: Part) -> bool:
    """Whether a blank line goes before it."""
    return isinstance(part, TypeDeclaration) or (
        isinstance(part, Member) and not (part.is_field or part.is_constant)
    )


def _package(file: File) -> bytes:
    node = syntax.child_of_type(file.root, "package_declaration")
    return file.source[node.start_byte : node.end_byte] if node else b""


def _indent(part: Part) -> bytes:
    before = part.file.source[part.start - part.node.start_point[1] : part.start]
    return before if not before.strip() else b"    " * (part.parent is not None)


def _text(part: Part) -> bytes:
    """Returns a part's source with its indentation. For a type, that is only up to its opening brace."""
    end = part.cls.body.start_byte + 1 if isinstance(part, TypeDeclaration) else part.node.end_byte
    return _indent(part) + part.file.source[part.start : end]
