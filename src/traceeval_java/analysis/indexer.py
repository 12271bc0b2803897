"""Lists a program's nodes, call sites and classes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import attrs
import tree_sitter

from traceeval.backend import CallSite, Class, Node, NodeKind, Program, ProgramIndex, Span
from traceeval_java.analysis import jdk_api
from traceeval_java.analysis.declarations import Lambda, SourceClass, SourceMethod, class_around
from traceeval_java.analysis.outline import Outline
from traceeval_java.analysis.scopes import Scope
from traceeval_java.parsing import syntax
from traceeval_java.parsing.signatures import delegates_to_this
from traceeval_java.parsing.sources import encoding_of

_SKIPPABLE_FIELDS = {
    "if_statement": ("consequence", "alternative"),
    "ternary_expression": ("consequence", "alternative"),
    "while_statement": ("body",),
    "for_statement": ("body", "update"),
    "enhanced_for_statement": ("body",),
}
_SKIPPABLE = frozenset({"switch_block", "catch_clause", "assert_statement"})
_EXITS = frozenset({"return_statement", "throw_statement"})


class JavaIndexer:
    """Reads the nodes, call sites and classes of a Java program without compiling it."""

    language = "java"

    def index(self, program: Program) -> ProgramIndex:
        return index_program(program)


def index_program(
    program: Program, hints: Iterable[str] = (), hints_by_file: Mapping[str, Sequence[str]] = {}
) -> ProgramIndex:
    """Indexes a program. `hints` are the full names of classes from outside both it and Java 17."""
    encodings = {path: encoding_of(content) for path, content in program.sources(syntax.SUFFIXES).items()}
    with jdk_api.LOCK:
        outline = Outline(program, hints, hints_by_file)
        return ProgramIndex(
            nodes_in(outline),
            tuple(_call_sites(outline)),
            _classes(outline),
            {path: encoding for path, encoding in encodings.items() if encoding != "utf-8"},
        )


def nodes_in(outline: Outline) -> tuple[Node, ...]:
    """Every node that is written in the program."""
    return _merged(node for scope in outline.scopes.values() if (node := _node(scope)))


def _node(scope: Scope) -> Node | None:
    path, spans = scope.file.path, (_span(scope.node),)
    if isinstance(scope, Lambda):
        return Node(scope.name, "lambda", path, spans)
    if isinstance(scope, SourceMethod) and scope.body and not scope.is_stub:
        kind: NodeKind = "constructor" if scope.is_constructor else "method"
        return Node(scope.name, kind, path, spans, syntax.name(scope.node), scope.owner.name)
    if isinstance(scope, SourceClass) and (parts := scope.initializers(static=True)):
        return Node(scope.initializer_name, "top_level", path, tuple(map(_span, parts)))
    return None


def _span(node: tree_sitter.Node) -> Span:
    return Span(syntax.first_line(node), syntax.last_line(node))


def _merged(nodes: Iterable[Node]) -> tuple[Node, ...]:
    named: dict[str, Node] = {}
    for node in nodes:
        first = named.get(node.name)
        named[node.name] = attrs.evolve(first, spans=first.spans + node.spans) if first else node
    return tuple(named.values())


def _classes(outline: Outline) -> tuple[Class, ...]:
    bases: dict[str, dict[str, None]] = {}
    for cls in outline.classes:
        own = (base.name for base in cls.bases if base.cls and base.cls.is_in_program)
        bases.setdefault(cls.name, {}).update(dict.fromkeys(own))
    return tuple(Class(name, tuple(extended)) for name, extended in bases.items())


def _call_sites(outline: Outline) -> Iterator[CallSite]:
    first_exits: dict[Scope, int] = {}
    for call, scope in outline.calls:
        if isinstance(scope, SourceMethod) and scope.is_stub:
            continue
        if scope not in first_exits:
            first_exits[scope] = _first_exit(scope, outline)
        conditional = call.start_byte >= first_exits[scope] or _is_in_branch(call, scope)
        line = syntax.first_line(call.child_by_field_name("name") or call)
        for caller in _callers(call, scope):
            yield CallSite(caller, _called_as(call, scope), line, conditional)


def _callers(call: tree_sitter.Node, scope: Scope) -> list[str]:
    if isinstance(scope, SourceMethod | Lambda):
        return [scope.name]
    cls = class_around(scope)
    member = call
    while member.parent and member.parent != cls.body and member.parent.type != "enum_body_declarations":
        member = member.parent
    if cls.is_static_member(member):
        return [cls.initializer_name]
    return [method.name for method in cls.written_methods if method.runs_initializers]


def _called_as(call: tree_sitter.Node, scope: Scope) -> str:
    if call.type == "method_invocation":
        return syntax.name(call)
    if written := call.child_by_field_name("type"):
        return "".join(syntax.dotted(written)[-1:])
    cls = class_around(scope)
    return (cls.name if delegates_to_this(call) else cls.bases[0].name).rpartition(".")[2]


def _first_exit(scope: Scope, outline: Outline) -> int:
    """Where the scope's first `return` or `throw` ends."""
    pending = scope.node.named_children[::-1]
    while pending:
        node = pending.pop()
        if node.type in _EXITS:
            return node.end_byte
        if node not in outline.scopes:
            pending.extend(reversed(node.named_children))
    return scope.node.end_byte


def _is_in_branch(node: tree_sitter.Node, scope: Scope) -> bool:
    while (parent := node.parent) and node != scope.node:
        fields = _SKIPPABLE_FIELDS.get(parent.type, ())
        if parent.type == "binary_expression" and syntax.text(parent.child_by_field_name("operator")) in (
            "&&",
            "||",
        ):
            fields = ("right",)
        if parent.type in _SKIPPABLE:
            return True
        if any(node in parent.children_by_field_name(field) for field in fields):
            return True
        node = parent
    return False
