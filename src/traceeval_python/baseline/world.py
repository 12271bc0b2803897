"""Keeps the state of one analysis: modules, calling contexts, and what is left to analyse again."""

from __future__ import annotations

import ast
import functools
import sys
from collections.abc import Callable, Hashable, Mapping
from importlib import resources
from typing import Any

from traceeval.backend import Edge
from traceeval_python.baseline.values import (
    UNKNOWN,
    Cell,
    Cells,
    Class,
    Closure,
    External,
    Instance,
    Namespace,
    Value,
    Values,
    constant,
    is_generator,
)
from traceeval_python.parsing.modules import ENTRY, Module, parse_strictly
from traceeval_python.tracing.shim.naming import Function

_MOST_STEPS = 60_000
"""Counted in expressions and calls, not seconds, so that the answer is the same on any machine."""
_MOST_DEPTH = 110
_MOST_CONTEXTS = 6
"""For each function. After that, calls from one place share a context."""
_MOST_REPEATS = 1
"""Of one function along a chain of calls."""


class OutOfStepsError(Exception):
    """Stops an analysis that has used up its budget of steps."""


class Frame:
    """A module, a class body, or a function in one calling context."""

    def __init__(self, world: World, module: Module | None, syntax: ast.AST, outer: Frame | None) -> None:
        self.world = world
        self.module = module
        """None in the model of the standard library."""
        self.syntax = syntax
        self.outer = outer
        self.top: Frame = outer.top if outer else self
        self.caller: Frame | None = None
        self.node: str | None = None
        """Whose calls its calls are."""
        self.site: Hashable = None
        self.owner: Class | None = outer.owner if outer else None
        """The class that `super()` starts after."""
        self.locals: dict[str, Values] = {}
        """At the point being analysed."""
        self.variables = Cells()
        """At any time, as inner functions and importers see them."""
        self.parameters = Cells()
        self.declared: dict[str, Frame] = {}
        """The homes of its `global` and `nonlocal` names."""
        self.jumps: list[dict[str, Values]] = []
        """The variables at each `break` and `continue` of the innermost loop."""
        self.returns, self.yields, self.sent = Cell(), Cell(), Cell()
        self.has_started = self.is_running = False


@functools.cache
def _model() -> dict[str, ast.stmt]:
    tree = parse_strictly(resources.files(__package__).joinpath("stdlib.model").read_bytes())
    statements: dict[str, ast.stmt] = {}
    for statement in tree.body:
        if isinstance(statement, ast.Assign):
            statements |= {
                target.id: statement for target in statement.targets if isinstance(target, ast.Name)
            }
        elif isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            statements[statement.name] = statement
    return statements


_model_suspends = functools.cache(is_generator)


class World:
    """Runs the analysis of one program, and holds its frames, its objects and the calls found so far."""

    def __init__(
        self, modules: list[Module], execute: Callable[[Frame], None], primitives: Mapping[str, Values]
    ) -> None:
        self._modules = {module.name: module for module in modules}
        self._packages = {name[:end] for name in self._modules for end, dot in enumerate(name) if dot == "."}
        self._execute = execute
        self.names: dict[ast.AST, str] = {
            found.syntax: found.name
            for module in modules
            for found in module.definitions
            if not isinstance(found.syntax, ast.ClassDef)
        }
        self.nodes = [*self._modules, *self.names.values()]
        self.edges: set[Edge] = set()
        self.stale: dict[Frame, None] = {}
        self.raised = Cell()
        self.rebound = {
            name
            for module in modules
            if b"global" in module.source or b"nonlocal" in module.source
            for node in ast.walk(module.tree)
            if isinstance(node, ast.Global | ast.Nonlocal)
            for name in node.names
        }
        """Variables that a call can change."""
        self.memory: dict[Hashable, Any] = {}
        self.depth = 0
        self._steps = 0
        self._loaded: dict[str, Frame] = {}
        self._contexts: dict[Hashable, Frame] = {}
        self._context_counts: dict[Function, int] = {}
        self._suspends: dict[Function, bool] = {}
        self._model_top = Frame(self, None, ast.Module([], []), None)
        self._modelled = dict(primitives)

    def solve(self, start: str | None = None) -> None:
        """Analyses the module `start`, or else the program's entry."""
        try:
            if start:
                self._load(start, start)
            elif (entry := self._modules.get("main")) and entry.path == ENTRY:
                self._load("main", "__main__")
            while self.stale:
                self.run(next(iter(self.stale)))
        except (OutOfStepsError, RecursionError):
            pass  # What was found so far is the answer.

    def step(self) -> bool:
        """Counts one step against the budget. Returns False if the analysis is nested too deeply to go on."""
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise OutOfStepsError
        return self.depth < _MOST_DEPTH

    def run(self, frame: Frame) -> None:
        """Analyses the frame now if it can, which follows the program's own order, and else later."""
        frame.has_started = True
        if frame.is_running or self.depth > _MOST_DEPTH // 2:
            self.stale[frame] = None
            return
        self.stale.pop(frame, None)
        frame.is_running = True
        self.depth += 2
        self._execute(frame)
        self.depth -= 2
        frame.is_running = False

    def context(self, caller: Frame, function: Closure, receiver: Value | None) -> Frame:
        key: Hashable = (function, caller, caller.site, caller.node, receiver)
        if key in self._contexts:
            return self._contexts[key]
        syntax, is_model = function.syntax, function.outer.module is None
        count = self._context_counts[syntax] = self._context_counts.get(syntax, 0) + 1
        shared = key
        if _repeats(caller, syntax) >= _MOST_REPEATS or count > _MOST_CONTEXTS * (8 if is_model else 1):
            shared = (function, caller.site, caller.node if is_model else None)
        if shared not in self._contexts:
            frame = self._contexts[shared] = Frame(self, function.outer.module, syntax, function.outer)
            frame.caller, frame.node = caller, self.names.get(syntax, caller.node)
        self._contexts[key] = self._contexts[shared]
        return self._contexts[key]

    def suspends(self, syntax: Function) -> bool:
        if syntax not in self._suspends:
            yields = is_generator(syntax) if syntax in self.names else _model_suspends(syntax)
            self._suspends[syntax] = yields or isinstance(syntax, ast.AsyncFunctionDef)
        return self._suspends[syntax]

    def allocate(
        self, frame: Frame, of: Class | str, length: int | None = None, tag: Hashable = None
    ) -> Instance:
        key = (frame, tag or frame.site, of, length)
        if key not in self.memory:
            self.memory[key] = Instance(self.model_class(of) if isinstance(of, str) else of, length)
        found: Instance = self.memory[key]
        return found

    def modelled(self, name: str) -> Values:
        """The model's definition of a name, read when it is first needed. Empty if it has none."""
        if name not in self._modelled:
            self._modelled[name] = ()
            if statement := _model().get(name):
                frame = Frame(self, None, ast.Module([statement], []), self._model_top)
                depth, self.depth = self.depth, 0
                self._execute(frame)
                self.depth = depth
                self._modelled[name] = frame.locals[name]
        return self._modelled[name]

    def model_class(self, name: str) -> Class:
        found = self.modelled(name) or self.modelled("object")
        return found[0] if type(found[0]) is Class else self.model_class("object")

    def has_module(self, name: str) -> bool:
        return name in self._modules or name in self._packages

    def import_module(self, name: str) -> Values:
        if not self.has_module(name):
            if name == "__main__":
                return self.import_module("main")
            if name.partition(".")[0] in sys.stdlib_module_names:
                return (External(name),)
            # The program may have put one of its folders on the import path.
            nested = [known for known in self._modules if known.endswith(f".{name}")]
            return self.import_module(nested[0]) if nested else UNKNOWN
        parent, _, last = name.rpartition(".")
        if parent and name not in self._loaded:
            self.import_module(parent)
        if name not in self._loaded:
            self._load(name, name)
            if parent and not (cell := self._loaded[parent].variables[last]).values:
                cell.add((Namespace(self._loaded[name]),))
        return (Namespace(self._loaded[name]),)

    def _load(self, name: str, run_as: str) -> None:
        module = self._modules.get(name) or Module(name, "", b"", ast.Module([], []), True, [])
        frame = self._loaded[name] = Frame(self, module, module.tree, None)
        frame.node = name
        frame.variables["__name__"].add(constant(run_as))
        self.run(frame)


def _repeats(frame: Frame | None, syntax: Function) -> int:
    count = 0
    while frame is not None:
        count += frame.syntax is syntax
        frame = frame.caller
    return count
