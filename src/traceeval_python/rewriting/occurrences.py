"""Finds each identifier in a program, and what kind of thing it names there."""

import ast
import builtins
import enum
from collections.abc import Iterator
from typing import NamedTuple

import attrs

from traceeval_python.analysis.hierarchy import dotted_name, imported_module
from traceeval_python.parsing.modules import Module

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_REFLECTION = frozenset({"getattr", "setattr", "hasattr", "delattr", "__setattr__", "__getattribute__"})
_LISTS_OF_NAMES = frozenset({"__all__", "__slots__", "__match_args__"})


class Role(enum.Enum):
    """What an identifier names, which decides whether it can be renamed.

    A foreign one is not the program's.
    """

    VARIABLE = enum.auto()
    """A module, a global or a local. Every use can be found, so it can be renamed whatever it is called."""
    MEMBER = enum.auto()
    """An attribute, a parameter or a keyword. All that are spelt alike are renamed together, or none."""
    FOREIGN = enum.auto()


class Occurrence(NamedTuple):
    """One place in a syntax tree where an identifier is written."""

    node: ast.AST
    field: str
    """Holds a name, a dotted name or a list of names."""
    role: Role


@attrs.define
class _Scope:
    outer: "_Scope | None"
    is_class: bool
    roles: dict[str, Role] = attrs.Factory(dict)
    imports: dict[str, str | None] = attrs.Factory(dict)
    """The dotted name that each imported name stands for; None if that is outside the program."""

    def home_of(self, name: str) -> "_Scope | None":
        scope: _Scope | None = self
        while scope is not None and (name not in scope.roles or (scope.is_class and scope is not self)):
            scope = scope.outer
        return scope


class Survey:
    """Walks a program's modules, and collects every occurrence of an identifier with its role."""

    def __init__(self, modules: list[Module]) -> None:
        self._modules = {module.name for module in modules}
        self._modules |= {
            name.rsplit(".", cut)[0] for name in self._modules for cut in range(name.count(".") + 1)
        }
        self.occurrences: list[Occurrence] = []
        self.variables = {part for name in self._modules for part in name.split(".") if part.isidentifier()}
        self.members: set[str] = set()
        """Those that the program defines."""
        self.attributes: set[str] = set()
        """Used after a dot, or defined in a class."""
        self.borrowed: set[str] = set()
        """Imported from outside the program, or built in."""
        self.packages: set[str] = set()
        self.keywords: list[tuple[str, str | None]] = []
        """Each with the attribute that it is passed to, or None if the callee is surely foreign."""
        self.strings: list[ast.Constant] = []
        self._reflective: set[ast.AST] = set()
        for module in modules:
            self._package = module.package
            self._has_star = any(
                isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(module.tree)
            )
            self._visit(module.tree, self._scope_of(module.tree, None))

    def _scope_of(self, owner: ast.AST, outer: _Scope | None) -> _Scope:
        scope = _Scope(outer, isinstance(owner, ast.ClassDef))
        role = Role.MEMBER if scope.is_class else Role.VARIABLE
        nodes = list(_nodes_in_scope(owner))
        for node in nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                scope.imports |= self._imports(node)
            elif (name := _bound_by(node)) is not None:
                scope.roles[name] = role
            elif outer is None and isinstance(node, ast.Name) and hasattr(builtins, node.id):
                self.borrowed.add(node.id)  # It may be read here before the module's own is defined.
        scope.roles |= dict.fromkeys(scope.imports, role)
        if isinstance(signature := getattr(owner, "args", None), ast.arguments):
            scope.roles |= {parameter.arg: Role.MEMBER for parameter in _parameters(signature)}
        for node in nodes:
            for name in node.names if isinstance(node, ast.Nonlocal) else ():
                scope.roles.pop(name, None)
            scope.roles |= dict.fromkeys(node.names if isinstance(node, ast.Global) else (), Role.VARIABLE)
        for name, found in scope.roles.items():
            (self.variables if found is Role.VARIABLE else self.members).add(name)
        self.attributes.update(scope.roles if scope.is_class else ())
        self.borrowed.update(name for name, meaning in scope.imports.items() if meaning is None)
        return scope

    def _imports(self, node: ast.Import | ast.ImportFrom) -> dict[str, str | None]:
        found: dict[str, str | None] = {}
        for alias in node.names:
            if isinstance(node, ast.Import):
                meaning = alias.name if alias.asname else alias.name.partition(".")[0]
                name = alias.asname or meaning
            else:
                name, meaning = (
                    alias.asname or alias.name,
                    f"{imported_module(node, self._package)}.{alias.name}",
                )
            self.packages.add(top := meaning.partition(".")[0])
            found[name] = meaning if top in self._modules else None
        found.pop("*", None)
        return found

    def _role_of(self, name: str, scope: _Scope) -> Role:
        if home := scope.home_of(name):
            return home.roles[name]
        return Role.VARIABLE if self._has_star and not hasattr(builtins, name) else Role.FOREIGN

    def _role_after(self, owner: ast.expr, scope: _Scope) -> Role:
        """Returns the role of an attribute that is read from `owner`."""
        first, *rest = (dotted_name(owner) or "").split(".")
        home = scope.home_of(first)
        if home is None or first not in home.imports:
            return Role.MEMBER
        meaning = home.imports[first]
        if meaning is None:
            return Role.FOREIGN
        return Role.VARIABLE if ".".join([meaning, *rest]) in self._modules else Role.MEMBER

    def _visit(self, node: ast.AST, scope: _Scope) -> None:
        self._note(node, scope)
        inner = self._scope_of(node, scope) if isinstance(node, _SCOPES + _COMPREHENSIONS) else scope
        for field, value in ast.iter_fields(node):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.comprehension):
                    is_first = child is value[0]
                    self._visit(child.iter, scope if is_first else inner)
                    for part in (child.target, *child.ifs):
                        self._visit(part, inner)
                elif isinstance(child, ast.AST):
                    self._visit(child, inner if field in ("body", "elt", "key", "value") else scope)

    def _note(self, node: ast.AST, scope: _Scope) -> None:
        def found(field: str, role: Role, at: ast.AST = node) -> None:
            self.occurrences.append(Occurrence(at, field, role))

        match node:
            case ast.Name(id=name):
                found("id", self._role_of(name, scope))
            case ast.Attribute(value=owner, attr=name):
                found("attr", role := self._role_after(owner, scope))
                if role is Role.MEMBER:
                    self.attributes.add(name)
                    self.members.update([name] if isinstance(node.ctx, ast.Store) else ())
            case ast.arg():
                found("arg", Role.MEMBER)
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                found("names", self._role_of(names[0], scope))
            case ast.Import(names=aliases):
                for alias in aliases:
                    found("name", self._role_of_module(alias.name), alias)
                    found("asname", self._role_of(alias.asname or "", scope), alias)
            case ast.ImportFrom(names=aliases):
                found("module", role := self._role_of_module(imported_module(node, self._package)))
                for alias in aliases:
                    found("name", role, alias)
                    found("asname", self._role_of(alias.asname or "", scope), alias)
            case ast.Call():
                self._note_call(node, scope)
            case ast.keyword():
                found("arg", Role.MEMBER)
            case ast.MatchClass():
                found("kwd_attrs", Role.MEMBER)
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AugAssign(target=ast.Name(id=name)):
                for part in ast.walk(node.value) if name in _LISTS_OF_NAMES else ():
                    self._note_name_in_text(part, Role.VARIABLE if name == "__all__" else Role.MEMBER)
            case ast.Constant(value=str()) if node not in self._reflective:
                self.strings.append(node)
            case _ if name := _bound_by(node) or "":
                found("rest" if isinstance(node, ast.MatchMapping) else "name", self._role_of(name, scope))

    def _role_of_module(self, name: str) -> Role:
        return Role.VARIABLE if name.partition(".")[0] in self._modules else Role.FOREIGN

    def _note_call(self, node: ast.Call, scope: _Scope) -> None:
        callee = node.func
        last = callee.attr if isinstance(callee, ast.Attribute) else getattr(callee, "id", "")
        if last in _REFLECTION and len(node.args) > 1:
            self._note_name_in_text(node.args[1], self._role_after(node.args[0], scope))
        receiver: str | None = ""
        if isinstance(callee, ast.Attribute):
            role = self._role_after(callee.value, scope)
            receiver = {Role.MEMBER: last, Role.VARIABLE: "", Role.FOREIGN: None}[role]
        elif isinstance(callee, ast.Name) and (
            last in self.borrowed or self._role_of(last, scope) is Role.FOREIGN
        ):
            receiver = None
        self.keywords += [(keyword.arg, receiver) for keyword in node.keywords if keyword.arg]

    def _note_name_in_text(self, node: ast.AST, role: Role) -> None:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            self._reflective.add(node)
            self.occurrences.append(Occurrence(node, "value", role))


def _parameters(signature: ast.arguments) -> list[ast.arg]:
    return [node for node in ast.iter_child_nodes(signature) if isinstance(node, ast.arg)]


def _bound_by(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return None if isinstance(node.ctx, ast.Load) else node.id
    name = getattr(node, "rest" if isinstance(node, ast.MatchMapping) else "name", None)
    is_type_parameter = type(node).__name__ in ("TypeVar", "ParamSpec", "TypeVarTuple")
    return (
        name if isinstance(name, str) and not isinstance(node, ast.alias) and not is_type_parameter else None
    )


def _nodes_in_scope(owner: ast.AST) -> Iterator[ast.AST]:
    if isinstance(owner, _COMPREHENSIONS):
        yield from (node for loop in owner.generators for node in ast.walk(loop.target))
        return
    body = getattr(owner, "body", [])
    pending: list[ast.AST] = list(body) if isinstance(body, list) else [body]
    for node in pending:
        yield node
        if isinstance(node, _COMPREHENSIONS):
            yield from (inner.target for inner in ast.walk(node) if isinstance(inner, ast.NamedExpr))
        elif not isinstance(node, _SCOPES):
            pending += ast.iter_child_nodes(node)
