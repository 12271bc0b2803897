"""Spells `({ equal, end }) => ...` as `(t) => ...`, so that the rest of the rewriting meets one form."""

from collections.abc import Iterator

from tree_sitter import Node

from traceeval_js.converting.registrations import WITH_CONTEXT, Registration
from traceeval_js.converting.testfile import ParsedFile
from traceeval_js.parsing.shapes import parameters
from traceeval_js.parsing.syntax import parts, text


def with_whole_contexts(file: ParsedFile, depth: int = 0) -> ParsedFile:
    """Returns the file with each destructured test context replaced by a named parameter.

    Subtests come to light only once their parent is rewritten, so each round handles one depth.
    """
    name = file.name("t" * (depth + 1))
    edits = [edit for registration in file.callbacks.values() for edit in _edits(file, registration, name)]
    if not edits:
        return file
    chunks, position = [], 0
    for node, replacement in sorted(edits, key=lambda edit: edit[0].start_byte):
        chunks += [file.content[position : node.start_byte], replacement.encode()]
        position = node.end_byte
    edited = b"".join(chunks) + file.content[position:]
    return with_whole_contexts(ParsedFile(file.path, file.modules, edited=edited), depth + 1)


def _edits(file: ParsedFile, registration: Registration, name: str) -> Iterator[tuple[Node, str]]:
    function = registration.function
    listed = parameters(function) if function else []
    if function is None or not listed or listed[0].type != "object_pattern" or registration.table:
        return
    members = parts(listed[0])
    if any(member.type != "shorthand_property_identifier_pattern" for member in members):
        return
    if registration.framework in WITH_CONTEXT:
        yield listed[0], name
        for member in map(text, members):
            for use in file.variables.references(function, member):
                yield use, f"{name}.{member}" if use.type == "identifier" else f"{member}: {name}.{member}"
    elif len(listed) == 1 and [text(member) for member in members] == ["expect"]:
        yield listed[0], ""
