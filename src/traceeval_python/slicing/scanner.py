"""Reads code, scope by scope, into the `Usage` that says what it refers to."""

import ast
import re
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager

import attrs

from traceeval_python.slicing import implicit
from traceeval_python.slicing.usage import (
    Chain,
    Function,
    Import,
    Need,
    Reference,
    Usage,
    bound_by,
    chain_of,
    imports_of,
    in_scope,
    parameters,
)

_DOTTED = re.compile(r"[A-Za-z_]\w*(?:[.:][A-Za-z_]\w*)+")
_PREFIX = re.compile(r"([A-Za-z_]\w*)(?:%s|\{\w*\}|$)")
_DEEPEST = 60
_MUTATORS = frozenset({"add", "append", "extend", "insert", "register", "setdefault", "update"})
_CONTAINERS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp, ast.JoinedStr)


@attrs.define
class _Scope:
    names: dict[str, list[Import]] = attrs.Factory(dict)
    containers: set[str] = attrs.Factory(set)
    """Locals that only ever hold built-in literals, so that their methods are not the library's."""
    declared_global: set[str] = attrs.Factory(set)


class Scanner(ast.NodeVisitor):
    def __init__(
        self, package: str, *, lazy_annotations: bool, need: Need, built_in_names: Container[str] = ()
    ) -> None:
        self._built_in_names = built_in_names
        self.usage = Usage()
        self._package = package
        self._lazy_annotations = lazy_annotations
        self._need = need
        self._scopes: list[_Scope] = []
        self._guarded = False
        self._depth = 0
        self._put_off: list[tuple[ast.AST, Need, list[_Scope], bool]] = []

    def visit(self, node: ast.AST) -> None:
        """Puts off what lies very deep, such as the start of a long sum, so that the stack suffices."""
        if self._depth == _DEEPEST:
            self._put_off.append((node, self._need, list(self._scopes), self._guarded))
            return
        self._depth += 1
        super().visit(node)
        while self._depth == 1 and self._put_off:
            state = self._need, self._scopes, self._guarded
            node, self._need, self._scopes, self._guarded = self._put_off.pop()
            super().visit(node)
            self._need, self._scopes, self._guarded = state
        self._depth -= 1

    def scan(self, nodes: Iterable[ast.AST | None], need: Need | None = None) -> None:
        outer = self._need
        self._need = outer if need is None else need
        for node in nodes:
            if node is not None:
                self.visit(node)
        self._need = outer

    def head(self, node: Function | ast.ClassDef) -> None:
        """What runs when the definition does, a class's body aside."""
        self.scan(node.decorator_list, Need.USED)
        self.usage.calls += filter(None, map(chain_of, node.decorator_list))
        if isinstance(node, ast.ClassDef):
            self.scan(node.bases)
            self.scan((keyword.value for keyword in node.keywords), Need.USED)
            return
        self.scan([*node.args.defaults, *node.args.kw_defaults])
        dispatches = any((chain_of(item) or ("",))[-1] == "register" for item in node.decorator_list)
        if dispatches or not self._lazy_annotations:
            self.scan([node.returns, *(arg.annotation for arg in parameters(node.args))], Need.EXISTS)

    def body(self, body: Iterable[ast.AST], arguments: ast.arguments | None = None) -> None:
        """Code with a scope of its own."""
        body = list(body)
        with self._scope(body, [arg.arg for arg in parameters(arguments)] if arguments else []):
            self.scan(body)

    @contextmanager
    def _scope(self, body: list[ast.AST], given: list[str]) -> Iterator[None]:
        scope = _Scope({name: [] for name in given})
        literal_targets: set[ast.AST] = set()
        others = set(given)
        for node in in_scope(body):
            if isinstance(node, ast.Assign) and isinstance(node.value, _CONTAINERS):
                literal_targets.update(node.targets)
            elif isinstance(node, ast.Global):
                scope.declared_global.update(node.names)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                for name, origin in imports_of(node, self._package, guarded=True):
                    scope.names.setdefault(name, []).append(origin)
            elif bound := bound_by(node):
                scope.names.setdefault(bound, [])
                (scope.containers if node in literal_targets else others).add(bound)
        scope.containers -= others
        self._scopes.append(scope)
        yield
        self._scopes.pop()

    def _owner(self, name: str) -> _Scope | None:
        for scope in reversed(self._scopes):
            if name in scope.declared_global:
                return None
            if name in scope.names:
                return scope
        return None

    def _refer(self, chain: Chain) -> None:
        for name in chain:
            self.usage.attributes.update(implicit.BY_NAME.get(name, ()))
        owner = self._owner(chain[0])
        if owner is None:
            references = [Reference(None, chain)]
            for scope in self._scopes:
                references += [
                    Reference(attrs.evolve(star, name=chain[0]), chain[1:])
                    for star in scope.names.get("*", ())
                ]
        else:
            references = [Reference(origin, chain[1:]) for origin in owner.names[chain[0]]]
            if not references and chain[0] not in owner.containers:
                self.usage.attributes.update(chain[1:])
        need = Need.USED if len(chain) > 1 and self._need is Need.HELD else self._need
        for reference in references:
            self.usage.references[reference] = max(need, self.usage.references.get(reference, Need.EXISTS))

    def _change(self, node: ast.AST) -> None:
        while isinstance(node, ast.Subscript):
            node = node.value
        if (chain := chain_of(node)) and self._owner(chain[0]) is None:
            self.usage.changed.append(chain)

    def generic_visit(self, node: ast.AST) -> None:
        self._operate(node, [])
        super().generic_visit(node)

    def _operate(self, operator: ast.AST, operands: list[ast.expr]) -> None:
        methods = implicit.BY_SYNTAX.get(type(operator), ())
        if methods and not (operands and all(map(_is_built_in_value, operands))):
            self.usage.operators.update(methods)
            is_certain = type(operator) in (ast.With, ast.FormattedValue, ast.Delete)
            if is_certain or any(chain_of(operand) == ("self",) for operand in operands):
                self.usage.attributes.update(methods)

    def visit_Compare(self, node: ast.Compare) -> None:
        operands = [node.left, *node.comparators]
        for operator in node.ops:
            self._operate(operator, operands)
        self.scan(operands)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> None:
        self._operate(node.op, [node.operand])
        self.visit(node.operand)

    def visit_Name(self, node: ast.Name) -> None:
        if not isinstance(node.ctx, ast.Store):
            self._refer((node.id,))
        elif self._scopes:
            self._change(node)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        if not isinstance(node.ctx, ast.Load):
            self._change(node)
            self.usage.attributes.add(implicit.setter_of(node.attr))
        if chain := chain_of(node):
            self._refer(chain[:-1] if chain[-2] in self._built_in_names else chain)
            return
        self.usage.attributes.update(implicit.BY_NAME.get(node.attr, ()))
        if not isinstance(node.value, (ast.Constant, *_CONTAINERS)):
            self.usage.attributes.add(node.attr)
        self.visit(node.value)

    def visit_Subscript(self, node: ast.Subscript) -> None:
        if isinstance(node.ctx, ast.Store):
            self._change(node)
            chain = chain_of(node.value)
            owner = self._owner(chain[0]) if chain else None
            if not (chain and owner and chain[0] in owner.containers):
                self.usage.attributes.add("__setitem__")
        if self._need is not Need.EXISTS:
            self._operate(node, [node.value])
        self.scan([node.value, node.slice])

    def visit_Constant(self, node: ast.Constant) -> None:
        if isinstance(node.value, str) and self._need is not Need.EXISTS:
            if node.value.isidentifier():
                self.usage.attributes.update((node.value, implicit.setter_of(node.value)))
            elif _DOTTED.fullmatch(node.value):
                self.usage.dotted.append(node.value.replace(":", "."))

    def visit_Expr(self, node: ast.Expr) -> None:
        if not isinstance(node.value, ast.Constant):
            self.visit(node.value)

    def visit_Call(self, node: ast.Call) -> None:
        chain = chain_of(node.func) or ("",)
        self.usage.calls.append(chain)
        if isinstance(node.func, ast.Attribute) and node.func.attr in _MUTATORS:
            self._change(node.func.value)
        elif chain == ("setattr",) and node.args:
            self._change(node.args[0])
        if chain in (("isinstance",), ("issubclass",)) and len(node.args) == 2:
            self.scan([node.func, node.args[0]], Need.USED)
            self.scan(node.args[1:], Need.EXISTS)
        else:
            self.scan(ast.iter_child_nodes(node), Need.USED)

    def visit_BinOp(self, node: ast.BinOp) -> None:
        if isinstance(node.op, ast.Add | ast.Mod):
            self._prefix(node.left)
        self._operate(node.op, [node.left, node.right])
        self.scan([node.left, node.right])

    def visit_JoinedStr(self, node: ast.JoinedStr) -> None:
        if node.values:
            self._prefix(node.values[0])
        self.generic_visit(node)

    def _prefix(self, node: ast.AST) -> None:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            match = _PREFIX.match(node.value)
            if match and len(match[1].strip("_")) > 1:
                self.usage.prefixes.add(match[1])

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Name):
            self._refer((node.target.id,))
        self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        self.scan([node.target, node.value])
        annotation = node.annotation
        if self._lazy_annotations:
            # Dataclasses look up these names even in an annotation that is never evaluated.
            annotation = annotation.value if isinstance(annotation, ast.Subscript) else annotation
            if (chain_of(annotation) or ("",))[-1] not in ("ClassVar", "InitVar", "KW_ONLY"):
                return
        self.scan([annotation], Need.EXISTS)

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> None:
        self.scan([node.type], Need.EXISTS)
        self.scan(node.body)

    def visit_MatchClass(self, node: ast.MatchClass) -> None:
        self.usage.attributes.update(node.kwd_attrs)
        self.generic_visit(node)

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> None:
        self.usage.imports += [origin for _, origin in imports_of(node, self._package, self._guarded)]

    visit_ImportFrom = visit_Import

    def visit_If(self, node: ast.If | ast.Try) -> None:
        outer = self._guarded
        self._guarded = outer or not (isinstance(node, ast.If) and is_main_check(node.test))
        self.generic_visit(node)
        self._guarded = outer

    visit_Try = visit_If

    def visit_FunctionDef(self, node: Function) -> None:
        self.head(node)
        self.body(node.body, node.args)

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_Lambda(self, node: ast.Lambda) -> None:
        self.scan([*node.args.defaults, *node.args.kw_defaults])
        self.body([node.body], node.args)

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        self.head(node)
        self.scan(node.body)

    def visit_ListComp(self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp) -> None:
        self.scan([node.generators[0].iter], Need.USED)
        with self._scope([generator.target for generator in node.generators], []):
            self.scan(ast.iter_child_nodes(node), Need.USED)

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp


def _is_built_in_value(node: ast.expr) -> bool:
    """Whether the value is surely text or a number, whose operators are not the library's."""
    if isinstance(node, ast.Call):
        return (chain_of(node.func) or ("",))[-1] in ("str", "repr", "len", "int", "bool", "getvalue")
    return isinstance(node, ast.Constant | ast.JoinedStr)


def compiled_patterns(tree: ast.Module) -> set[str]:
    """Globals and class attributes that hold a regular expression, whose `match` is nobody else's."""
    nodes = list(in_scope(tree.body))
    nodes += [inner for node in nodes if isinstance(node, ast.ClassDef) for inner in node.body]
    found = set()
    for node in nodes:
        match node:
            case ast.Assign([ast.Name(name)], ast.Call(maker)) | ast.AnnAssign(
                ast.Name(name), _, ast.Call(maker)
            ):
                if chain_of(maker) == ("re", "compile"):
                    found.add(name)
    return found


def is_main_check(test: ast.expr) -> bool:
    match test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return True
    return False


def usage_of_script(statements: list[ast.stmt]) -> Usage:
    """What code that is kept whole refers to."""
    scanner = Scanner("", lazy_annotations=False, need=Need.USED)
    scanner.body(statements)
    return scanner.usage
