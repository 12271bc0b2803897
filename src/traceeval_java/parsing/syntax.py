"""Parses Java with tree-sitter, and reads the commonest things off its trees."""

import threading
from collections.abc import Iterator

import tree_sitter_java
from tree_sitter import Language, Node, Parser

LANGUAGE = Language(tree_sitter_java.language())
SUFFIXES = (".java",)

COMMENTS = frozenset({"line_comment", "block_comment"})
ANNOTATIONS = frozenset({"annotation", "marker_annotation"})
TYPE_DECLARATIONS = frozenset(
    {
        "class_declaration",
        "interface_declaration",
        "enum_declaration",
        "record_declaration",
        "annotation_type_declaration",
    }
)
METHODS = frozenset({"method_declaration", "annotation_type_element_declaration"})
CONSTRUCTORS = frozenset({"constructor_declaration", "compact_constructor_declaration"})
PRIMITIVE_TYPES = frozenset({"integral_type", "floating_point_type", "boolean_type"})
FIELDS = frozenset({"field_declaration", "constant_declaration"})

_per_thread = threading.local()


def parse(source: bytes) -> Node:
    """The root of the file's tree, which may have errors: see `first_error`. Safe in any thread."""
    parser: Parser | None = getattr(_per_thread, "parser", None)
    if parser is None:
        parser = _per_thread.parser = Parser(LANGUAGE)
    return parser.parse(source).root_node


def text(node: Node | None) -> str:
    """Returns a node's source text, or an empty string for None."""
    return "" if node is None else (node.text or b"").decode(errors="replace")


def name(node: Node) -> str:
    """The identifier that a declaration declares, or that a call calls. Empty if there is none."""
    return text(node.child_by_field_name("name"))


def first_line(node: Node) -> int:
    """Returns the line on which a node starts, counted from 1."""
    return node.start_point[0] + 1


def last_line(node: Node) -> int:
    """Returns the line on which a node ends, counted from 1."""
    return node.end_point[0] + 1


def parts(node: Node | None) -> list[Node]:
    """The named children, without the comments that may stand between any two tokens."""
    return [] if node is None else [child for child in node.named_children if child.type not in COMMENTS]


def child_of_type(node: Node, *types: str) -> Node | None:
    """Returns the first direct child of any of these types, keywords included, or None."""
    return next((child for child in node.children if child.type in types), None)


def walk(node: Node) -> Iterator[Node]:
    """The node and every named node below it, in source order, however deep."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        pending.extend(reversed(current.named_children))


def first_error(root: Node) -> Node | None:
    """The first place that does not parse."""
    if not root.has_error:
        return None
    node = root
    while not node.is_error and (broken := next((part for part in node.children if part.has_error), None)):
        node = broken
    return node


def modifiers(declaration: Node) -> frozenset[str]:
    """The keywords as written, such as `static`; not those that an interface implies."""
    written = child_of_type(declaration, "modifiers")
    return (
        frozenset(child.type for child in written.children if not child.is_named) if written else frozenset()
    )


def annotations(declaration: Node) -> list[Node]:
    """Returns the annotations among a declaration's modifiers."""
    return [child for child in parts(child_of_type(declaration, "modifiers")) if child.type in ANNOTATIONS]


def annotation_names(declaration: Node) -> set[str]:
    """The simple names of its annotations."""
    return {name(each).rpartition(".")[2] for each in annotations(declaration)}


def members(body: Node | None) -> list[Node]:
    """What the body of a class, interface, enum or record declares, an enum's constants included."""
    found: list[Node] = []
    for child in parts(body):
        found.extend(parts(child) if child.type == "enum_body_declarations" else [child])
    return found


def dotted(node: Node) -> list[str]:
    """The identifiers of a name or class type: `a.B<T>.C` gives a, B and C."""
    if node.type in ("identifier", "type_identifier"):
        return [text(node)]
    skipped = {"type_arguments", "dimensions", *ANNOTATIONS}
    return [segment for child in parts(node) if child.type not in skipped for segment in dotted(child)]


def package(root: Node) -> str:
    """Returns the package that a file declares, or an empty string for the unnamed package."""
    declaration = child_of_type(root, "package_declaration")
    return ".".join(dotted(declaration)) if declaration else ""
