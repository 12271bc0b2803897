"""Outlines a library for programs that run alone, where all that a part needs to load must exist."""

import ast
import collections.abc
import copy
import numbers
from collections.abc import Sequence

import attrs

from traceeval.backend import Candidate, Part, Program, Span, Stub
from traceeval_python.cutting.cutter import Outliner, PythonCutter
from traceeval_python.cutting.mending import Mender
from traceeval_python.cutting.symbols import Symbols, imported
from traceeval_python.parsing.modules import Module, parse_program, parse_strictly
from traceeval_python.parsing.usage import Function, chain_of, in_scope, parameters
from traceeval_python.tracing.shim.naming import STUB_BODY

_ABSTRACT_IN_PYTHON = frozenset(
    name
    for module in (collections.abc, numbers)
    for base in vars(module).values()
    for name in getattr(base, "__abstractmethods__", ())
    if isinstance(base, type) and not name.startswith("__")
)


class PythonProgramCutter(PythonCutter):
    """Outlines a Python library so that programs can be cut from it. It implements `ProgramCutter`."""

    def outline_library(self, library: Program) -> "PythonOutline":
        return PythonOutline(library)


class PythonOutline:
    """A library's parts, with the means to link a driver to them and to mend the cut programs' imports."""

    def __init__(self, library: Program) -> None:
        modules = parse_program(library)
        self._symbols, self._mender = Symbols(modules), Mender(modules)
        abstract = _ABSTRACT_IN_PYTHON.union(
            found.syntax.name
            for module in modules
            for found in module.definitions
            if isinstance(found.syntax, Function)
            and any("abstract" in (chain_of(one) or ("",))[-1] for one in found.syntax.decorator_list)
        )
        self.parts = {one.path: _ProgramOutliner(one, self._symbols, abstract).top_level() for one in modules}

    def used_by(self, driver: Program) -> frozenset[str]:
        found: set[str] = set()
        for module in parse_program(driver):
            # To the library's symbols a driver is a function, whose imports are all its own.
            found |= self._symbols.used_by(module, [module.tree]) | _members_in_strings(module.tree)
            nodes = list(ast.walk(module.tree))
            names = {node.id for node in nodes if isinstance(node, ast.Name)}
            stars = [origin for node in nodes for name, origin, _ in imported(module, node) if name == "*"]
            wanted = [ast.ImportFrom(origin, [ast.alias(name) for name in names], 0) for origin in stars]
            found |= self._symbols.used_by(module, [*wanted, *_patched(nodes)])
        return frozenset(found)

    def finish(self, family: Sequence[Candidate]) -> Sequence[Candidate]:
        return self._mender.mend(family)


class _ProgramOutliner(Outliner):
    def __init__(self, module: Module, symbols: Symbols, abstract: frozenset[str]) -> None:
        super().__init__(module, symbols)
        self._abstract = abstract
        self._evaluates_annotations = not any(
            isinstance(node, ast.ImportFrom) and node.module == "__future__" and alias.name == "annotations"
            for node in module.tree.body
            for alias in getattr(node, "names", ())
        )
        self._only_statements = {
            found.syntax.body[0].end_lineno
            for found in module.definitions
            if not isinstance(found.syntax, ast.Lambda) and len(found.syntax.body) == 1
        }

    def _part(self, group: list[ast.stmt], lines: Span, owner: frozenset[str] | None) -> Part:
        part, first = super()._part(group, lines, owner), group[0]
        if part.children:
            return part
        uses = part.uses.union(*map(_members_in_strings, group))
        prose = tuple(span for span in part.prose if span.last not in self._only_statements)
        part = attrs.evolve(part, uses=uses, prose=prose)
        return self._with_stub(part, first, owner is not None) if isinstance(first, Function) else part

    def _with_stub(self, part: Part, node: Function, is_method: bool) -> Part:
        annotations = [
            one for one in (node.returns, *(arg.annotation for arg in parameters(node.args))) if one
        ]
        needed = part.uses_on_loading
        if self._evaluates_annotations or node.decorator_list:
            needed |= self._symbols.used_by(self._module, annotations)
            names = (one for top in annotations for one in ast.walk(top) if isinstance(one, ast.Name))
            needed |= {f".{one.id}" for one in names if is_method}
        header = copy.copy(node)
        header.body = parse_strictly("...").body
        # A generator that is made and never advanced does not run.
        yields = any(isinstance(one, ast.Yield | ast.YieldFrom) for one in in_scope(node.body))
        text = ast.unparse(header).removesuffix("...").strip() + f" {STUB_BODY}" + "; yield" * yields
        indentation = self._lines[node.lineno - 1][: node.col_offset]
        encoded = text.encode(self._module.encoding, "backslashreplace")
        ending = b"\r\n" if b"\r\n" in self._module.source else b"\n"
        stub = Stub(
            text=b"".join(indentation + line + ending for line in encoded.splitlines()),
            uses=needed,
            is_required=is_method and node.name in self._abstract,
        )
        return attrs.evolve(part, uses=part.uses | needed, stub=stub)


def _members_in_strings(node: ast.AST) -> set[str]:
    """The members that `hasattr(thing, "name")` and its like ask for."""
    return {
        f".{argument.value}"
        for call in ast.walk(node)
        if isinstance(call, ast.Call) and (chain_of(call.func) or ("",))[-1].endswith(("attr", "object"))
        for argument in call.args
        if isinstance(argument, ast.Constant) and isinstance(argument.value, str)
    }


def _patched(nodes: list[ast.AST]) -> list[ast.ImportFrom]:
    """Makes up an import for each name that a string such as `"pkg.mod.name"` may stand for."""
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    chains = [parts for text in texts if all(map(str.isidentifier, parts := text.split(".")))]
    return [
        ast.ImportFrom(".".join(parts[:end]), [ast.alias(parts[end])], 0)
        for parts in chains
        for end in range(1, len(parts))
    ]
