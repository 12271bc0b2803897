"""Reads nodes, call sites and classes off a Python program's source."""

import ast
from collections.abc import Iterator

import attrs

from traceeval.backend import CallSite, Class, Node, NodeKind, Program, ProgramIndex, Span
from traceeval_python.analysis.hierarchy import base_classes
from traceeval_python.parsing.modules import Module, encoding_of, parse_shared
from traceeval_python.tracing.shim.naming import Definition, first_line

_CONSTRUCTORS = ("__init__", "__new__")
_EXITS = (ast.Return, ast.Raise, ast.Break, ast.Continue)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_LOOP = ("target", "body", "orelse")
_TRY = ("handlers", "orelse")
_MAY_BE_SKIPPED: dict[type, tuple[str, ...]] = {
    **dict.fromkeys((ast.If, ast.IfExp, ast.While), ("body", "orelse")),
    **dict.fromkeys((ast.For, ast.AsyncFor), _LOOP),
    **dict.fromkeys((ast.Try, ast.TryStar), _TRY),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp), ("elt",)),
    ast.DictComp: ("key", "value"),
    ast.comprehension: ("target", "ifs"),
    ast.Match: ("cases",),
    ast.Assert: ("msg",),
}
_ONLY_FIRST_IS_SURE = frozenset({"generators", "comparators"})


class PythonIndexer:
    """Reads the nodes, call sites and classes of a Python program without running it."""

    language = "python"

    def index(self, program: Program) -> ProgramIndex:
        modules = parse_shared(program)
        encodings = {module.path: encoding_of(module.source) for module in modules}
        return ProgramIndex(
            nodes_of(modules),
            tuple(site for module in modules for site in _call_sites(module)),
            tuple(Class(name, bases) for name, bases in base_classes(modules).items()),
            {path: encoding for path, encoding in encodings.items() if encoding != "utf-8"},
        )


def nodes_of(modules: list[Module]) -> tuple[Node, ...]:
    """Lists the nodes of some modules. Definitions that share a name are one node."""
    nodes: dict[str, Node] = {}
    for node in (node for module in modules for node in _nodes(module)):
        first = nodes.setdefault(node.name, node)
        if first is not node and first.file == node.file:
            nodes[node.name] = attrs.evolve(first, spans=first.spans + node.spans)
    return tuple(nodes.values())


def _nodes(module: Module) -> Iterator[Node]:
    yield Node(module.name, "top_level", module.path, (Span(1, max(1, len(module.source.splitlines()))),))
    is_class: dict[str, bool] = {}
    for definition in module.definitions:
        is_class[definition.name] = isinstance(definition.syntax, ast.ClassDef)
        if not is_class[definition.name]:
            yield _function(module, definition, definition.scope if is_class.get(definition.scope) else None)


def _function(module: Module, definition: Definition, owner: str | None) -> Node:
    syntax = definition.syntax
    spans = (Span(first_line(syntax), syntax.end_lineno or syntax.lineno),)
    if isinstance(syntax, ast.Lambda):
        return Node(definition.name, "lambda", module.path, spans)
    kind: NodeKind = "function" if owner is None else "method"
    called_as = syntax.name
    if owner is not None and syntax.name in _CONSTRUCTORS:
        kind, called_as = "constructor", owner.rpartition(".")[2]
    return Node(definition.name, kind, module.path, spans, called_as, owner)


def _call_sites(module: Module) -> list[CallSite]:
    names = {definition.syntax: definition.name for definition in module.definitions}
    sites = []
    pending: list[tuple[ast.AST, str, bool]] = [(module.tree, module.name, False)]
    while pending:
        node, caller, conditional = pending.pop()
        if isinstance(node, ast.Call):
            sites.append(CallSite(caller, _last_identifier(node.func), node.lineno, conditional))
        for field, value in ast.iter_fields(node):
            owner, skippable = caller, conditional or field in _MAY_BE_SKIPPED.get(type(node), ())
            if field == "body" and isinstance(node, _FUNCTIONS):
                if node not in names:
                    continue  # A stub.
                owner, skippable = names[node], False
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST) and child._fields:
                    if field == "decorator_list" and isinstance(child, ast.Name | ast.Attribute):
                        sites.append(CallSite(owner, _last_identifier(child), child.lineno, skippable))
                    pending.append((child, owner, skippable))
                    skippable = skippable or _guards_the_rest(node, field, child)
    return sorted(sites, key=lambda site: site.line)


def _guards_the_rest(parent: ast.AST, field: str, child: ast.AST) -> bool:
    """Whether the siblings that follow `child` may be skipped."""
    if isinstance(parent, ast.BoolOp) or field in _ONLY_FIRST_IS_SURE:
        return True
    return isinstance(child, ast.stmt) and _can_exit(child)


def _can_exit(statement: ast.stmt) -> bool:
    pending: list[tuple[ast.AST, bool]] = [(statement, False)]
    while pending:
        node, in_loop = pending.pop()
        if isinstance(node, _EXITS[:2] if in_loop else _EXITS):
            return True
        if not isinstance(node, (*_FUNCTIONS, ast.expr)):
            in_loop = in_loop or isinstance(node, ast.For | ast.AsyncFor | ast.While)
            pending += [(child, in_loop) for child in ast.iter_child_nodes(node)]
    return False


def _last_identifier(callee: ast.expr) -> str:
    if isinstance(callee, ast.Attribute):
        return callee.attr
    return callee.id if isinstance(callee, ast.Name) else ""
