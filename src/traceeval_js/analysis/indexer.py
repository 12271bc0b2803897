"""Reads nodes, call sites and classes off a JavaScript program."""

from collections.abc import Iterable, Iterator

import attrs
from tree_sitter import Node as Syntax

from traceeval.backend import CallSite, Class, Node, NodeKind, Program, ProgramIndex, Span
from traceeval_js.parsing import syntax
from traceeval_js.parsing.dialects import dialect_of
from traceeval_js.parsing.outline import Definition, Module, outline
from traceeval_js.parsing.syntax import field

_CALLS = frozenset({"call_expression", "new_expression"})
_ALWAYS_RUN = {
    "if_statement": ("condition",),
    "ternary_expression": ("condition",),
    "while_statement": ("condition",),
    "for_statement": ("initializer", "condition"),
    "for_in_statement": ("right",),
    "switch_statement": ("value",),
    "catch_clause": (),
    "assignment_pattern": (),
    "object_assignment_pattern": (),
    "required_parameter": ("decorator",),
}
_SHORT_CIRCUITS = frozenset({"&&", "||", "??", "&&=", "||=", "??="})
_EXITS = frozenset({"return_statement", "throw_statement"})


class JavaScriptIndexer:
    """Reads the nodes, call sites and classes of a JavaScript or TypeScript program without running it."""

    language = "javascript"

    def index(self, program: Program) -> ProgramIndex:
        modules = outline(program).modules
        return ProgramIndex(
            nodes_of(modules),
            tuple(site for module in modules for site in _call_sites(module)),
            _classes(modules),
            {
                path: "latin-1"
                for path, code in program.sources(syntax.SUFFIXES).items()
                if not _is_utf8(code)
            },
            dialect_of(modules),
        )


def nodes_of(modules: Iterable[Module]) -> tuple[Node, ...]:
    """The nodes of some modules. Definitions that share a name are one."""
    nodes: dict[str, Node] = {}
    for node in (node for module in modules for node in _nodes(module)):
        if known := nodes.get(node.name):
            node = attrs.evolve(known, spans=known.spans + node.spans, aliases=known.aliases + node.aliases)
        nodes[node.name] = node
    return tuple(nodes.values())


def _is_utf8(content: bytes) -> bool:
    return content.decode(errors="replace").encode() == content


def _nodes(module: Module) -> Iterator[Node]:
    yield Node(module.name, "top_level", module.path, (Span(1, max(len(module.source.splitlines()), 1)),))
    for function in module.functions:
        holder = function.node.parent
        is_member = holder is not None and (holder.type == "class_body" or holder.type in syntax.FIELDS)
        owner = function.parent if is_member else None
        kind: NodeKind = "function" if function.key else "lambda"
        called_as = function.key
        if owner is not None and owner.constructor is function:
            kind, called_as = "constructor", owner.key
        elif owner is not None or function.node.type == "method_definition":
            kind = "method"
        yield Node(
            function.name,
            kind,
            module.path,
            (Span(syntax.line(function.node), syntax.last_line(function.node)),),
            called_as if called_as and not called_as.startswith("[") else None,
            owner.name if owner else None,
            (function.alias,) if function.alias else (),
        )


def _last_identifier(expression: Syntax) -> str:
    expression = syntax.unparenthesized(expression)
    if expression.type == "member_expression":
        expression = field(expression, "property")
    is_name = expression.type.endswith("identifier") or expression.type == "super"
    return syntax.unescape(syntax.text(expression)) if is_name else ""


def _call_sites(module: Module) -> Iterator[CallSite]:
    if module.root.has_error:
        return
    first_exits: dict[Definition | None, int] = {}
    calls = syntax.find_all(module.root, _CALLS, module.path)
    in_stubs = {node.id for stub in module.stubs for node in syntax.walk(stub)}
    for call in sorted((call for call in calls if call.id not in in_stubs), key=lambda node: node.byte_range):
        caller = _caller(module, call)
        code = caller.body if caller else module.root
        if caller not in first_exits:
            first_exits[caller] = _first_exit(code)
        callee = field(call, "constructor" if call.type == "new_expression" else "function")
        is_optional = any(
            part.child_by_field_name("optional_chain") or syntax.has_token(part, "?.")
            for part in (call, callee)
        )
        may_be_skipped = is_optional or call.start_byte >= first_exits[caller] or _is_in_branch(call)
        yield CallSite((caller or module).name, _last_identifier(callee), syntax.line(call), may_be_skipped)


def _caller(module: Module, call: Syntax) -> Definition | None:
    for definition in module.around(call):
        if not definition.is_class:
            return definition
        if definition.constructor is not None and any(
            value.start_byte <= call.start_byte < value.end_byte for value in definition.instance_initializers
        ):
            return definition.constructor
    return None


def _first_exit(code: Syntax) -> int:
    """The offset after which the function may have been left."""
    pending = [code]
    while pending:
        node = pending.pop()
        if node.type in _EXITS:
            return node.end_byte
        if node.type not in syntax.FUNCTIONS and node.type != "expression_statement":
            pending.extend(reversed(node.named_children))
    return code.end_byte


def _is_in_branch(node: Syntax) -> bool:
    while (holder := node.parent) is not None and holder.type not in syntax.FUNCTIONS:
        operator = holder.child_by_field_name("operator")
        short_circuits = operator is not None and operator.type in _SHORT_CIRCUITS
        always_run = ("left",) if short_circuits else _ALWAYS_RUN.get(holder.type)
        if always_run is not None and all(holder.child_by_field_name(name) != node for name in always_run):
            return True
        node = holder
    return False


def _classes(modules: tuple[Module, ...]) -> tuple[Class, ...]:
    """A base is found by its name, in the same file before any other."""
    found = [(module, each) for module in modules for each in module.definitions if each.is_class]
    by_key: dict[str, list[tuple[Module, Definition]]] = {}
    for module, definition in found:
        by_key.setdefault(definition.key, []).append((module, definition))
    classes = {}
    for module, definition in found:
        key = _last_identifier(heritage) if (heritage := definition.heritage) else ""
        others = [(home, base) for home, base in by_key.get(key, ()) if key and base is not definition]
        nearest = min(others, key=lambda other: other[0] is not module, default=None)
        classes[definition.name] = Class(definition.name, (nearest[1].name,) if nearest else ())
    return tuple(classes.values())
