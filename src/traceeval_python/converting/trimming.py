"""Keeps, of a test's file and the helpers beside it, only the statements that one test names."""

import ast
import functools
from collections.abc import Iterator

import attrs

from traceeval_python.converting.writing import import_as, unparse
from traceeval_python.cutting.symbols import bound_names
from traceeval_python.library.project import Project
from traceeval_python.library.units import Module
from traceeval_python.parsing import conditions
from traceeval_python.parsing.usage import Function, Import, chain_of, imports_of, parameters
from traceeval_python.tracing.shim.naming import first_line


@attrs.define(eq=False)
class Piece:
    """The smallest unit that trimming keeps or drops: a statement, or one name of an import statement."""

    text: str
    binds: frozenset[str] = frozenset()
    names: set[str] = attrs.Factory(set)
    attributes: set[str] = attrs.Factory(set)
    imports: list[tuple[Import, bool]] = attrs.Factory(list)
    """Each with whether it is certain to be tried, and to matter if it fails."""
    alters: frozenset[str] = frozenset()
    """The names of what it is there to change, such as the registry in a decorator."""
    members: list["Piece"] = attrs.Factory(list)
    """Of a class of tests."""


class Trimmer:
    """Cuts the test files down for each test of a project, reading each file only once."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.pieces = functools.cache(_pieces)

    def trim(self, main: Module, script: list[ast.stmt]) -> "Trimmed":
        """Keeps what `script` needs, which is the code that will end the module `main`."""
        return Trimmed(self, main, script)


class Trimmed:
    """The parts of the test files that one test needs."""

    def __init__(self, trimmer: Trimmer, main: Module, script: list[ast.stmt]) -> None:
        self._project, self._pieces = trimmer.project, trimmer.pieces
        self._wanted: dict[Module, set[str]] = {main: set()}
        self._attributes: set[str] = set()
        self._kept: dict[Piece, Module] = {}
        self._keep(main, _read("", script, ""))
        state = None
        while state != (state := (len(self._kept), sum(map(len, self._wanted.values())))):
            for piece, module in list(self._kept.items()):
                self._follow(module, piece)
            for module, wanted in list(self._wanted.items()):
                for piece in self._pieces(module):
                    if "*" in piece.binds or not wanted.isdisjoint(piece.binds | piece.alters):
                        self._keep(module, piece)

    @property
    def imports(self) -> list[tuple[Import, bool]]:
        return [found for piece in self._kept for found in piece.imports]

    def texts(self) -> Iterator[tuple[Module, str]]:
        for module in self._wanted:
            kept = [self._text(piece) for piece in self._pieces(module) if piece in self._kept]
            yield module, "".join(kept).lstrip("\n")

    def _text(self, piece: Piece) -> str:
        members = "".join(one.text for one in piece.members if one in self._kept)
        return piece.text + (members or "    pass\n" * bool(piece.members))

    def _keep(self, module: Module, piece: Piece) -> None:
        if piece not in self._kept:
            self._kept[piece] = module
            self._wanted[module] |= piece.names
            self._attributes |= piece.attributes
        for member in piece.members:
            is_named = not member.binds.isdisjoint(self._attributes | self._wanted[module])
            if is_named or all(name.startswith("__") for name in member.binds):
                self._keep(module, member)

    def _follow(self, module: Module, piece: Piece) -> None:
        """Opens the other test files that a piece imports."""
        for origin, _ in piece.imports:
            parts = f"{origin.module}.{origin.name or ''}".rstrip(".").split(".")
            for end in range(1, len(parts) + 1):
                helper = self._project.module(".".join(parts[:end]))
                if helper and not helper.is_library:
                    wanted = self._wanted.setdefault(helper, set())
                    if end == len(parts):
                        wanted |= self._attributes
                    elif end == len(parts) - 1 and origin.name:
                        wanted |= self._wanted[module] if origin.name == "*" else {origin.name}


def _pieces(module: Module) -> list[Piece]:
    lines = module.content.decode().split("\n")
    own = {name for name, origins in module.bindings.items() if None in origins}

    def text_of(node: ast.stmt, last: int | None = None) -> str:
        is_definition = isinstance(node, Function | ast.ClassDef)
        first = first_line(node) if isinstance(node, Function | ast.ClassDef) else node.lineno
        return "\n" * is_definition + "".join(
            f"{line}\n" for line in lines[first - 1 : last or node.end_lineno]
        )

    pieces = []
    for node in module.tree.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias, (name, origin) in zip(node.names, imports_of(node, module.package), strict=True):
                text = unparse([import_as(origin.module, origin.name, alias.asname or alias.name)])
                binds = frozenset({"*" if origin.module == "__future__" else name})
                pieces.append(Piece(text, binds, imports=[(origin, name != "*")]))
        elif isinstance(node, ast.ClassDef) and any(_is_test(member) for member in node.body):
            header: list[ast.AST] = [*node.decorator_list, *node.bases, *node.keywords]
            pieces.append(piece := _read(text_of(node, node.lineno), header, module.package))
            piece.binds = frozenset({node.name})
            piece.members = [
                _read(text_of(one), [one], module.package) for one in node.body if not _is_prose(one)
            ]
        elif not (_is_prose(node) or (isinstance(node, ast.If) and conditions.is_main_check(node.test))):
            pieces.append(piece := _read(text_of(node), [node], module.package))
            if isinstance(node, Function | ast.ClassDef):
                called = (one.func if isinstance(one, ast.Call) else one for one in node.decorator_list)
                roots = {(chain_of(one) or ("",))[0] for one in called if isinstance(one, ast.Attribute)}
                piece.alters = frozenset(own & roots)
            elif not piece.binds or isinstance(node, ast.For):
                piece.alters = frozenset(piece.names.intersection(module.bindings) - piece.binds)
    return pieces


def _read(text: str, nodes: "list[ast.AST] | list[ast.stmt]", package: str) -> Piece:
    piece = Piece(text, frozenset(bound_names(nodes)))
    guarded: set[ast.AST] = set()
    for top in nodes:
        local: set[str] = set()
        if isinstance(top, Function):
            local = {one.arg for one in parameters(top.args)}
            outside = [*top.decorator_list, *top.args.defaults, *filter(None, top.args.kw_defaults)]
            local -= {one.id for part in outside for one in ast.walk(part) if isinstance(one, ast.Name)}
        for node in ast.walk(top):
            if isinstance(node, ast.Name) and node.id not in local:
                piece.names.add(node.id)
            elif isinstance(node, ast.Attribute):
                piece.attributes.add(node.attr)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value.isidentifier():
                piece.attributes.add(node.value)
            elif isinstance(node, ast.Try | ast.If):
                guarded.update(node.body, node.orelse, *(one.body for one in getattr(node, "handlers", ())))
            elif isinstance(node, ast.Import | ast.ImportFrom):
                piece.imports += [(origin, node not in guarded) for _, origin in imports_of(node, package)]
    return piece


def _is_test(node: ast.stmt) -> bool:
    return isinstance(node, Function) and node.name.startswith("test")


def _is_prose(node: ast.stmt) -> bool:
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
