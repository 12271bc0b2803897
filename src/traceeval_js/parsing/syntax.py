"""Parses JavaScript, TypeScript and JSX with tree-sitter, and answers small questions about its trees."""

import functools
import re
from collections.abc import Iterator, Sequence

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser, Query, QueryCursor, Range

JAVASCRIPT_SUFFIXES = (".js", ".mjs", ".cjs")
TYPESCRIPT_SUFFIXES = (".ts", ".mts", ".cts", ".tsx")
SUFFIXES = (*JAVASCRIPT_SUFFIXES, *TYPESCRIPT_SUFFIXES, ".jsx")
DECLARATION_SUFFIXES = (".d.ts", ".d.mts", ".d.cts")

FUNCTION_DECLARATIONS = frozenset({"function_declaration", "generator_function_declaration"})
FUNCTION_EXPRESSIONS = frozenset({"function_expression", "generator_function"})
FUNCTIONS = FUNCTION_DECLARATIONS | FUNCTION_EXPRESSIONS | {"arrow_function", "method_definition"}
CLASSES = frozenset({"class_declaration", "abstract_class_declaration", "class"})
FIELDS = frozenset({"field_definition", "public_field_definition"})
NAMESPACES = frozenset({"internal_module", "module"})
TYPED_PARAMETERS = frozenset({"required_parameter", "optional_parameter"})
TYPES = frozenset(
    {
        "type_annotation",
        "type_arguments",
        "type_parameters",
        "type_predicate_annotation",
        "asserts_annotation",
    }
    | {"implements_clause", "interface_declaration", "type_alias_declaration", "ambient_declaration"}
    | {"function_signature", "method_signature", "abstract_method_signature", "index_signature"}
)
"""TypeScript that leaves nothing behind when the code runs. The type in a cast does not either."""
WRAPPERS = frozenset(
    {"parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression"}
    | {"type_assertion", "instantiation_expression"}
)
"""Parentheses and casts, which stand for the expression inside them."""
COMMENTS = frozenset({"comment", "html_comment"})

_ESCAPE = re.compile(r"\\(u\{[0-9a-fA-F]+\}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[0-3]?[0-7]{1,2}|\r\n|.)", re.S)
_LETTER_ESCAPES = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_JAVASCRIPT = Language(tree_sitter_javascript.language())
_TYPESCRIPT = Language(tree_sitter_typescript.language_typescript())
_TSX = Language(tree_sitter_typescript.language_tsx())


def is_code(path: str) -> bool:
    """Whether a file is a module that can run, which a file of type declarations is not."""
    return path.endswith(SUFFIXES) and not path.endswith(DECLARATION_SUFFIXES)


def is_typescript(path: str) -> bool:
    """Says whether a path has one of TypeScript's suffixes."""
    return path.endswith(TYPESCRIPT_SUFFIXES)


def _grammar(path: str) -> Language:
    return _TSX if path.endswith(".tsx") else _TYPESCRIPT if is_typescript(path) else _JAVASCRIPT


def parse(source: bytes, path: str = "", ranges: Sequence[Range] | None = None) -> Node:
    """The root of a file's tree, which may hold errors: see `first_error`.

    The path's suffix chooses the grammar. JavaScript's is the default, and includes JSX.
    """
    return Parser(_grammar(path), included_ranges=ranges).parse(source).root_node


def find_all(root: Node, kinds: frozenset[str], path: str = "") -> list[Node]:
    """The nodes of some kinds in a tree from `parse`, in source order. It is much faster than `walk`."""
    query = _query(_grammar(path), kinds)
    found = QueryCursor(query).captures(root).get("found", ()) if query else ()
    return sorted(found, key=lambda node: (node.start_byte, -node.end_byte))


@functools.cache
def _query(grammar: Language, kinds: frozenset[str]) -> Query | None:
    known = [f"({kind})" for kind in sorted(kinds) if grammar.id_for_node_kind(kind, True)]
    return Query(grammar, f"[{' '.join(known)}] @found") if known else None


def first_error(root: Node) -> Node | None:
    """The innermost node at the first place where the source did not parse."""
    if not root.has_error:
        return None
    node = root
    while (inner := next((child for child in node.children if child.has_error), None)) is not None:
        node = inner
    return node


def text(node: Node) -> str:
    """Returns a node's source text. Bytes that are not UTF-8 are replaced."""
    return (node.text or b"").decode(errors="replace")


def line(node: Node) -> int:
    """The node's first line, counted from 1."""
    return node.start_point[0] + 1


def last_line(node: Node) -> int:
    """Returns the line on which a node ends, counted from 1."""
    return node.end_point[0] + 1


def parts(node: Node) -> list[Node]:
    """The named children, without comments."""
    return [child for child in node.named_children if child.type not in COMMENTS]


def field(node: Node, name: str) -> Node:
    """A child that the grammar requires. For an optional one, use `child_by_field_name`."""
    child = node.child_by_field_name(name)
    if child is None:
        raise LookupError(f"The {node.type} on line {line(node)} has no {name}.")
    return child


def has_token(node: Node, token: str) -> bool:
    """Whether a keyword or sign, such as `async`, `static` or `*`, stands directly in the node."""
    # The grammar reads `static get` before a line break as one token.
    return any(not child.is_named and token in child.type.split() for child in node.children)


def unparenthesized(node: Node) -> Node:
    """The expression inside any parentheses and casts."""
    while node.type in WRAPPERS and (inner := parts(node)):
        node = inner[-1] if node.type == "type_assertion" else inner[0]
    return node


def member_key(member: Node) -> Node:
    """The key of a method or a field. The grammars name it differently."""
    return field(member, "property" if member.type == "field_definition" else "name")


def with_default(pattern: Node) -> tuple[Node, Node | None]:
    """What a parameter or a part of a pattern binds, without its type, and its default value."""
    if pattern.type in TYPED_PARAMETERS:
        return field(pattern, "pattern"), pattern.child_by_field_name("value")
    if pattern.type in ("assignment_pattern", "object_assignment_pattern"):
        return field(pattern, "left"), field(pattern, "right")
    return pattern, None


def is_parameter_property(parameter: Node) -> bool:
    """Whether a constructor's parameter also declares a field, as `private name: string` does."""
    return any(
        part.type in ("accessibility_modifier", "override_modifier", "readonly")
        for part in parameter.children
    )


def decorators_of(definition: Node) -> list[Node]:
    """Returns the decorators of a class or a member. The grammars put some before it, and not inside."""
    found, earlier = definition.children_by_field_name("decorator"), definition.prev_named_sibling
    while earlier is not None and earlier.type in COMMENTS | {"decorator"}:
        found[:0] = [earlier] if earlier.type == "decorator" else []
        earlier = earlier.prev_named_sibling
    return found


def heritage(definition: Node) -> Node | None:
    """What a class extends."""
    clause = next((part for part in definition.named_children if part.type == "class_heritage"), None)
    base = clause and parts(clause)[0]
    if base is None or base.type == "implements_clause":
        return None
    return field(base, "value") if base.type == "extends_clause" else base


def is_await_using(node: Node) -> bool:
    """Whether it is an `await using` declaration, which TypeScript's grammar takes for an assignment."""
    if node.type == "await_expression":
        return has_token(parts(node)[0], "using")
    return node.type == "using_declaration" and has_token(node, "await")


def walk(root: Node) -> Iterator[Node]:
    """The node and every named node below it, in source order, however deep the tree."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(node.named_children))


def string_value(node: Node) -> str | None:
    """What a string literal, or a template without substitutions, stands for. None for anything else."""
    if node.type == "string" or (
        node.type == "template_string"
        and all(child.type != "template_substitution" for child in node.named_children)
    ):
        return unescape(text(node)[1:-1])
    return None


def unescape(spelling: str) -> str:
    """Resolves the backslash escapes of a string's content or of an identifier."""
    if "\\" not in spelling:
        return spelling
    units = _ESCAPE.sub(_escaped, spelling).encode("utf-16-le", "surrogatepass")
    return units.decode("utf-16-le", "replace")


def _escaped(match: re.Match[str]) -> str:
    escape = match[1]
    if escape[0] in "ux" and len(escape) > 1:
        return chr(min(int(escape[1:].strip("{}"), 16), 0x10FFFF))
    if escape[0] in "01234567":
        return chr(int(escape, 8))
    return "" if escape[0] in "\r\n\u2028\u2029" else _LETTER_ESCAPES.get(escape, escape)
