"""Parses valid code that the grammars stumble over, by showing them other text of the same length."""

import functools
import itertools
import re
from collections.abc import Iterator

from tree_sitter import Node, Range

from traceeval.backend.edits import blanked
from traceeval_js.parsing import syntax
from traceeval_js.parsing.jsx_repairs import with_readable_jsx

# The grammar knows attributes only after `import`, and only in their newer spelling.
_ATTRIBUTES = re.compile(rb"""(?<=["'])[ \t]*(?:assert|with)\s*\{\s*["']?type\b[^{}]*\}""")
# It also misses the semicolon that is understood after an arrow's body or a field, before such a line.
_CONTINUING_LINE = re.compile(rb"\n[ \t]*[ \t](?=[\[(*`<])")
# TypeScript's grammar lacks these words and type arguments, none of which shapes the code that runs.
_UNKNOWN_TO_TYPESCRIPT = re.compile(
    rb"(?<=\bexport )type(?=\s*\*)|(?<=\bdefault )abstract(?=\s+class\b)|(?<=\s)accessor(?= +[\w#$\[])"
    rb"|(?:(?<=[<,])\s*(?:in\s+out|in|out)(?= +[A-Z]))|(?<=\w)<[^<>`]*(?:<[^<>`]*>[^<>`]*)*>(?=`)"
)
# It reads some words as keywords even where they are names, and `import()` in a type as a call.
_NAME_TO_TYPESCRIPT = re.compile(
    rb"\b(?:abstract|using|accessor|satisfies|unique|keyof|infer|asserts)(?=\s*(?:[=:;,.()]|\?:))"
    rb"""|\bimport\(\s*["'][^"'\n]*["']\s*\)(?=\.(?!then\b|catch\b|finally\b))"""
)
# It runs the signatures of an interface together where no semicolon parts them.
_INTERFACE = re.compile(
    rb"^(([ \t]*)(?:export |declare )*interface\b[^{};]*\{\r?\n)(.*?)(?=^\2\})", re.M | re.S
)
_TYPE_OF_MODULE = re.compile(rb"""(?<=\btypeof )import\(\s*["'][^"'\n]*["']\s*\)""")
_TYPES = frozenset({"type_annotation", "type_arguments", "type_parameters", "interface_body", "object_type"})
_SUFFIXED = frozenset({"call_expression", "non_null_expression", "instantiation_expression"})
_OPERATIONS = frozenset({"await_expression", "unary_expression", "binary_expression", "yield_expression"})
_KEYWORD_AT_LINE_END = re.compile(
    rb"""(\b(?:get|set|static|export|let)|\}(?=\s*from\s*["']))([ \t\r]*\n\s*)(?=[^\s;}=])"""
)
_MOST_REPAIRS = 50


# The programs of one build share most of their files, and each is read many times.
@functools.lru_cache(256)
def parse_without_comments(source: bytes, path: str = "") -> tuple[Node, list[Node]]:
    """The tree of a file's code alone, at the offsets and lines of `source`, and the comments left out.

    The grammars count a comment after a closing brace or a statement as part of it. In this tree, every
    node ends with its last token.
    """
    root = parse_leniently(source, path)
    comments = syntax.find_all(root, syntax.COMMENTS, path)
    return parse_leniently(blanked(source, comments), path) if comments else root, comments


def parse_leniently(source: bytes, path: str = "") -> Node:
    """The tree of a file, which may still hold errors. Offsets and lines are those of `source`."""
    is_typed = syntax.is_typescript(path)
    if is_typed:
        source = _TYPE_OF_MODULE.sub(lambda found: _as_name(found[0]), source)
    root = syntax.parse(source, path)
    if root.has_error:
        source = _ATTRIBUTES.sub(lambda found: _blank(found[0]), source)
        source = _INTERFACE.sub(lambda found: found[1] + _blank(found[3]), source) if is_typed else source
        source = with_readable_jsx(source, path)
        root = syntax.parse(source, path)
    for _ in range(_MOST_REPAIRS):
        if (error := syntax.first_error(root)) is None:
            break
        for attempt in _attempts(source, error, is_typed):
            repaired = syntax.parse(attempt, path)
            if (later := syntax.first_error(repaired)) is None or later.start_byte > error.start_byte:
                source, root = attempt, repaired
                break
        else:
            break
    while is_typed and (misread := list(_misread_suffixes(root, path))):
        for start, end in misread:
            source = source[:start] + _blank(source[start:end]) + source[end:]
        root = syntax.parse(source, path)
    return _with_keywords_joined(root, source, path)


def _with_keywords_joined(root: Node, source: bytes, path: str) -> Node:
    """The grammars take some keywords at the end of a line for names, and end a statement or field there."""
    joined, starts = bytearray(source), [(0, (0, 0))]
    for found in _KEYWORD_AT_LINE_END.finditer(source):
        word = root.descendant_for_byte_range(*found.span(1))
        if (
            word is not None
            and word.byte_range == found.span(1)
            and _is_misread(word, source[found.end() :][:1])
        ):
            joined[word.end_byte : found.end()] = b" " * len(found[2])
            # A range says on which line it starts, which makes up for the line breaks that are gone.
            # It starts inside a word, since the grammars allow a semicolon where one starts between tokens.
            inside = (found.end() if word.text == b"}" else word.start_byte) + 1
            starts.append((inside, (word.start_point[0] + found[2].count(b"\n"), 0)))
    if len(starts) == 1:
        return root
    bounds = itertools.pairwise([*starts, (len(source), (source.count(b"\n") + 1, 0))])
    ranges = [Range(point, end_point, start, end) for (start, point), (end, end_point) in bounds]
    repaired = syntax.parse(bytes(joined), path, ranges)
    return root if repaired.has_error else repaired


def _is_misread(word: Node, following: bytes) -> bool:
    holder = word.parent.type if word.parent else ""
    if word.text == b"}":
        return word.type == "}"  # Of an export's list, before `from`.
    if word.text == b"export":
        return word.type == "identifier"
    if word.text == b"let":
        return word.type == "identifier" and holder in ("expression_statement", "ERROR")
    return (
        holder in syntax.FIELDS
        and word.type != "identifier"
        and (following != b"*" or word.text == b"static")
    )


def _blank(code: bytes) -> bytes:
    return re.sub(rb"[^\n]", b" ", code)


def _as_name(code: bytes) -> bytes:
    first_line, *rest = code.partition(b"\n")
    return b"_" * len(first_line) + _blank(b"".join(rest))


def _with_semicolon(code: bytes) -> bytes:
    return code[:-1] + b";"


def _attempts(source: bytes, error: Node, is_typed: bool) -> Iterator[bytes]:
    """Texts that may be free of one error, the likeliest first."""
    changes = [(_CONTINUING_LINE, _with_semicolon)]
    if is_typed:
        changes += [(_UNKNOWN_TO_TYPESCRIPT, _blank), (_NAME_TO_TYPESCRIPT, _as_name)]

    def distance(found: re.Match[bytes]) -> int:
        return abs(found.end() - error.start_byte)

    nearest = [(min(pattern.finditer(source), key=distance, default=None), new) for pattern, new in changes]
    for found, new in sorted(((f, new) for f, new in nearest if f), key=lambda pair: distance(pair[0])):
        yield source[: found.start()] + new(found[0]) + source[found.end() :]
    holder = error.parent
    while holder is not None:
        if holder.type in _TYPES:
            start, end = holder.byte_range
            margin = 1 if source[start] == ord("{") else 0
            yield (
                source[: start + margin]
                + _blank(source[start + margin : end - margin])
                + source[end - margin :]
            )
        holder = holder.parent


def _misread_suffixes(root: Node, path: str) -> Iterator[tuple[int, int]]:
    """The grammar reads `await f<T>()` as `(await f)<T>()`, and `await a!.b` alike. These are the types."""
    for node in syntax.find_all(root, _SUFFIXED | {"binary_expression"}, path):
        first, last = node.children[0], node.children[-1]
        if node.type == "binary_expression":
            is_tag = last.type == "template_string" and syntax.has_token(node, ">")
            if is_tag and syntax.has_token(first, "<") and node.children[-2].end_byte == last.start_byte:
                yield syntax.field(first, "operator").start_byte, last.start_byte
        elif first.type in _OPERATIONS:
            suffix = (
                last if node.type == "non_null_expression" else node.child_by_field_name("type_arguments")
            )
            if suffix is not None:
                yield suffix.byte_range
