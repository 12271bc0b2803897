"""Divides a module into units: runs of whole lines that are kept or dropped together."""

from __future__ import annotations

import ast
import codecs
import functools
import re
from collections.abc import Container, Iterator

import attrs

from traceeval_python import parsing
from traceeval_python.slicing import conditions
from traceeval_python.slicing.implicit import setter_of
from traceeval_python.slicing.scanner import Scanner, compiled_patterns, is_main_check
from traceeval_python.slicing.usage import (
    Function,
    Import,
    Need,
    Usage,
    bound_by,
    chain_of,
    imports_of,
    in_scope,
)

PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)
_CODING = re.compile(rb"[ \t\f]*#.*?coding[:=]")
_COMPOUND = (ast.If, ast.Try, ast.With, ast.For, ast.While)


def parse(content: bytes | str, path: str = "<driver>") -> ast.Module:
    """Raises one of `PARSE_ERRORS`, which says where, if it is not Python."""
    return parsing.parse_strictly(content, path)


@attrs.define(eq=False, repr=False)
class Unit:
    module: Module
    parent: Unit | None
    owner: Unit | None
    """The class whose member it is."""
    node: ast.AST
    lines: list[int]
    """Its own lines, counted from 0, without those of the units inside it."""
    spacing: list[int] = attrs.Factory(list)
    """A blank line above it."""
    head: Usage = attrs.Factory(Usage)
    """What executing the statement needs."""
    names: list[str] = attrs.Factory(list)
    choices: list[list[Unit]] = attrs.Factory(list)
    """Blocks that would be empty, and so not parse, unless one of these units is kept."""
    members: dict[str, list[Unit]] = attrs.Factory(dict)
    _body: Usage | None = None

    @property
    def is_function(self) -> bool:
        return isinstance(self.node, Function)

    @property
    def is_class(self) -> bool:
        return isinstance(self.node, ast.ClassDef)

    @property
    def body(self) -> Usage:
        """What calling it needs. Read on demand, since most of a library is never reached."""
        if self._body is None:
            scanner = self.module.scanner(Need.USED)
            if isinstance(self.node, Function):
                scanner.body(self.node.body, self.node.args)
            self._body = scanner.usage
        return self._body


Binding = tuple[Unit, Import | None]


class Module:
    """One file. Raises one of `PARSE_ERRORS` if it is not Python."""

    def __init__(self, name: str, path: str, content: bytes, *, is_library: bool) -> None:
        self.name = name
        self.path = path
        self.is_library = is_library
        self.is_package = path.rpartition("/")[2] == "__init__.py"
        self.package = name if self.is_package else name.rpartition(".")[0]
        self.tree = parse(content, path)
        self.units: list[Unit] = []
        self.bindings: dict[str, list[Binding]] = {}
        self.stars: list[tuple[Unit, Import]] = []
        self.preamble: list[Unit] = []
        """What changes how the rest is read: the coding line and `__future__` imports."""
        self._patterns = compiled_patterns(self.tree)
        self._mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
        self._lines = content.removeprefix(self._mark).splitlines(keepends=True)
        self._lazy_annotations = any(
            _is_future(node) and any(alias.name == "annotations" for alias in node.names)
            for node in self.tree.body
            if isinstance(node, ast.ImportFrom)
        )
        for number, line in enumerate(self._lines[:2]):
            if _CODING.match(line):
                self.preamble.append(self._add(ast.Pass(), [number], None, None))
        floor = 0
        for group in _by_line(self.tree.body):
            unit = self._unit(group, floor, None, None, guarded=False, reachable=True)
            floor = _end(group[-1])
            if _is_future(group[0]):
                self.preamble.append(unit)
        if b"global " in content:
            self._bind_declared_globals()

    @property
    def program_path(self) -> str:
        return self.name.replace(".", "/") + ("/__init__.py" if self.is_package else ".py")

    def scanner(self, need: Need = Need.HELD) -> Scanner:
        return Scanner(
            self.package, lazy_annotations=self._lazy_annotations, need=need, built_in_names=self._patterns
        )

    def render(self, kept: Container[Unit], *, spaced: bool) -> bytes:
        units = [unit for unit in self.units if unit in kept]
        numbers = sorted(number for unit in units for number in unit.lines + unit.spacing * spaced)
        if numbers and not self._lines[numbers[0]].strip():
            del numbers[0]
        return self._mark + b"".join(self._lines[number] for number in numbers) if numbers else b""

    @functools.cached_property
    def declared_exports(self) -> frozenset[str] | None:
        """`__all__`, if there is one and it is written out."""
        names: set[str] = set()
        for unit in self.units:
            if unit.owner is None and ("__all__" in unit.names or ("__all__",) in unit.head.changed):
                nodes = list(ast.walk(unit.node))
                if any(isinstance(node, ast.Name) and node.id != "__all__" for node in nodes):
                    return None
                for node in nodes:
                    if isinstance(node, ast.Constant) and isinstance(node.value, str):
                        names.update(node.value.replace(",", " ").split())
        return frozenset(names) if "__all__" in self.bindings else None

    def _add(self, node: ast.AST, lines: list[int], parent: Unit | None, owner: Unit | None) -> Unit:
        self.units.append(Unit(self, parent, owner, node, lines))
        return self.units[-1]

    def _first_line(self, node: ast.stmt) -> int:
        decorators = getattr(node, "decorator_list", None)
        first: int = (decorators[0] if decorators else node).lineno - 1
        while decorators and first and not self._lines[first].lstrip().startswith(b"@"):
            first -= 1
        return first

    def _gap(self, first: int, floor: int) -> range:
        """The blank and comment lines above a statement."""
        top = first
        while top > floor and self._lines[top - 1].lstrip()[:1] in (b"", b"#"):
            top -= 1
        return range(top, first)

    def _unit(
        self,
        group: list[ast.stmt],
        floor: int,
        parent: Unit | None,
        owner: Unit | None,
        *,
        guarded: bool,
        reachable: bool,
    ) -> Unit:
        node = group[0]
        first = self._first_line(node)
        gap = self._gap(first, floor)
        spacing = [number for number in gap if not self._lines[number].strip()][-1:]
        unit = self._add(node, list(range(first, _end(group[-1]))), parent, owner)
        if parent:
            _give_up(parent, range(gap.start, _end(group[-1])))
        scanner = self.scanner()
        unit.head = scanner.usage
        if isinstance(node, Function | ast.ClassDef):
            scanner.head(node)
            unit.spacing = spacing
            roles = {(chain_of(item) or ("",))[-1] for item in node.decorator_list}
            if owner and roles.intersection(("setter", "deleter")):
                unit.names.append(node.name)
                owner.members.setdefault(setter_of(node.name), []).append(unit)
            elif reachable and "overload" not in roles:
                self._bind(unit, owner, node.name, None)
            if isinstance(node, ast.ClassDef):
                self._block(unit, scanner, node.body, unit, guarded=guarded, reachable=True)
        elif not (len(group) == 1 and owner is None and self._split_import(unit, guarded)):
            for statement in group:
                self._statement(unit, scanner, statement, owner, guarded=guarded, reachable=reachable)
        return unit

    def _statement(
        self,
        unit: Unit,
        scanner: Scanner,
        node: ast.stmt,
        owner: Unit | None,
        *,
        guarded: bool,
        reachable: bool,
    ) -> None:
        """Reads a statement that stays whenever `unit` does."""
        if isinstance(node, _COMPOUND):
            handlers = getattr(node, "handlers", [])
            heads = [
                item
                for item in ast.iter_child_nodes(node)
                if not isinstance(item, ast.stmt | ast.ExceptHandler)
            ]
            dead = _dead_branch(node)
            if reachable:
                scanner.scan([*heads, *(handler.type for handler in handlers)], Need.USED)
                self._bind_stores(unit, owner, heads)
            blocks = [node.body, *(handler.body for handler in handlers)]
            for block in [*blocks, getattr(node, "orelse", []), getattr(node, "finalbody", [])]:
                runs = reachable and block is not dead
                self._block(unit, scanner, block, owner, guarded=True, reachable=runs)
        elif reachable and isinstance(node, ast.Import | ast.ImportFrom):
            self._bind_imports(unit, owner, imports_of(node, self.package, guarded))
        elif reachable:
            scanner.scan([node])
            self._bind_stores(unit, owner, [node])

    def _block(
        self,
        unit: Unit,
        scanner: Scanner,
        body: list[ast.stmt],
        owner: Unit | None,
        *,
        guarded: bool,
        reachable: bool,
    ) -> None:
        groups = list(_by_line(body))
        children = []
        floor = 0
        for group in groups:
            node = group[0]
            starts_line = not self._lines[node.lineno - 1][: node.col_offset].strip()
            in_class_body = isinstance(unit.node, ast.ClassDef) and body is unit.node.body
            is_member = in_class_body and len(group) == 1 and _is_plain_member(node)
            if starts_line and (is_member or isinstance(node, Function | ast.ClassDef)):
                children.append(self._unit(group, floor, unit, owner, guarded=guarded, reachable=reachable))
            else:
                for statement in group:
                    self._statement(unit, scanner, statement, owner, guarded=guarded, reachable=reachable)
            floor = _end(group[-1])
        if children and len(children) == len(groups):
            unit.choices.append(children)

    def _split_import(self, unit: Unit, guarded: bool) -> bool:
        """Makes a unit of each inner line of a bracketed import, so that unneeded names can go."""
        node = unit.node
        if not isinstance(node, ast.ImportFrom) or _is_future(node) or _end(node) - node.lineno < 2:
            return False
        written = self._lines[node.lineno - 1 : _end(node)]
        if any(line.lstrip()[:1] == b"," or line.rstrip().endswith(b"\\") for line in written):
            return False
        if any(alias.lineno != alias.end_lineno for alias in node.names):
            return False
        by_line: dict[int, list[tuple[str, Import]]] = {}
        for alias, found in zip(node.names, imports_of(node, self.package, guarded), strict=True):
            by_line.setdefault(alias.lineno, []).append(found)
        _give_up(unit, range(node.lineno, _end(node) - 1))
        for line, imports in by_line.items():
            is_edge = line in (node.lineno, node.end_lineno)
            self._bind_imports(unit if is_edge else self._add(node, [line - 1], unit, None), None, imports)
        return True

    def _bind_declared_globals(self) -> None:
        """A name that only a `global` statement makes is taken to be defined by its function."""
        plain = set(self.bindings)
        for unit in self.units:
            if unit.is_function and any(b"global " in self._lines[number] for number in unit.lines):
                for name in sorted({chain[0] for chain in unit.body.changed if len(chain) == 1} - plain):
                    self.bindings.setdefault(name, []).append((unit, None))

    def _bind_imports(self, unit: Unit, owner: Unit | None, imports: list[tuple[str, Import]]) -> None:
        for name, origin in imports:
            unit.head.imports.append(origin)
            if name == "*":
                self.stars.append((unit, origin))
            else:
                self._bind(unit, owner, name, origin)

    def _bind_stores(self, unit: Unit, owner: Unit | None, nodes: list[ast.AST]) -> None:
        for node in in_scope(nodes):
            if name := bound_by(node):
                self._bind(unit, owner, name, None)

    def _bind(self, unit: Unit, owner: Unit | None, name: str, origin: Import | None) -> None:
        unit.names.append(name)
        if owner:
            owner.members.setdefault(name, []).append(unit)
        else:
            self.bindings.setdefault(name, []).append((unit, origin))


def _end(node: ast.stmt) -> int:
    return node.end_lineno or node.lineno


def _by_line(body: list[ast.stmt]) -> Iterator[list[ast.stmt]]:
    """Statements, with those that share a line together."""
    group: list[ast.stmt] = []
    for node in body:
        if group and node.lineno > _end(group[-1]):
            yield group
            group = []
        group.append(node)
    if group:
        yield group


def _give_up(unit: Unit, lines: range) -> None:
    unit.lines = [number for number in unit.lines if number not in lines]


def _is_future(node: ast.AST) -> bool:
    return isinstance(node, ast.ImportFrom) and node.module == "__future__"


def _dead_branch(node: ast.stmt) -> list[ast.stmt] | None:
    if not isinstance(node, ast.If):
        return None
    outcome = False if is_main_check(node.test) else conditions.outcome(node.test)
    return None if outcome is None else node.orelse if outcome else node.body


def _is_plain_member(node: ast.stmt) -> bool:
    match node:
        case ast.Assign(targets):
            return all(isinstance(target, ast.Name) for target in targets)
        case ast.AnnAssign(ast.Name()) | ast.Expr(ast.Constant()):
            return True
    return False
