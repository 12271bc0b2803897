"""Follows a program from its entry, evaluating each function's code once it is found to be called."""

import contextlib
import posixpath
from collections.abc import Iterable
from functools import partial

import attrs
from tree_sitter import Node

from traceeval.backend import CallGraph, Edge, InputError, Program
from traceeval_js.analysis.packages import Packages
from traceeval_js.analysis.resolution import Resolver
from traceeval_js.baseline.heap import Heap
from traceeval_js.baseline.natives import call_native
from traceeval_js.baseline.statements import Statements
from traceeval_js.baseline.unit import Frame, Unit
from traceeval_js.baseline.values import ANY, ELEMENT, Call, Cell, Native, Object, Opaque, Value
from traceeval_js.parsing import syntax
from traceeval_js.parsing.outline import Definition, Outline, find_entry, outline
from traceeval_js.parsing.testcalls import registrations_in

_MOST_STEPS = 400_000
_COLLECTING = "<collecting>"
"""The caller of what groups tests, which runs before any test does."""


class JavaScriptBaseline:
    """Predicts a JavaScript program's call graph from its source alone, for `baseline:static`."""

    language = "javascript"

    def predict(self, program: Program) -> CallGraph:
        parsed, resolver = outline(program), Resolver(Packages.of(program))
        with_tests = {module.path for module in parsed.modules if registrations_in(module)}
        with contextlib.suppress(InputError):
            analysis = Analysis(parsed, resolver, runs_tests=False)
            analysis.follow([find_entry(program)])
            if with_tests <= analysis.loaded:
                return CallGraph(analysis.edges, parsed.nodes, language=self.language)
        # It is an excerpt of a project, whose runner loads the files and starts the tests.
        analysis = Analysis(parsed, resolver, runs_tests=True)
        analysis.follow(module.path for module in parsed.modules)
        edges = _reached(analysis.edges, analysis.entered) if with_tests else analysis.edges
        return CallGraph(edges, parsed.nodes, language=self.language)


def _reached(edges: set[Edge], starts: set[str]) -> set[Edge]:
    """The edges that tests lead to, which leaves out those made while files are loaded."""
    callers = set(starts)
    while more := {callee for caller, callee in edges if caller in callers} - callers:
        callers |= more
    return {edge for edge in edges if edge[0] in callers}


class Analysis:
    """Finds the calls that a program can make.

    With `runs_tests`, the tests that it registers count as run.
    """

    def __init__(self, parsed: Outline, resolver: Resolver, *, runs_tests: bool) -> None:
        self._resolver, self._runs_tests = resolver, runs_tests
        self.entered: set[str] = set()
        """The functions that start with no node beneath, as a test does."""
        self.heap = Heap(self._call, self._start_generator)
        self.edges: set[Edge] = set()
        self.thrown = Cell()
        self.globals = Object()
        self._context = self.heap.cell(Object())
        """The `this` that a runner gives to tests and hooks."""
        self._modules = {module.path: module for module in parsed.modules if not module.root.has_error}
        self._units: dict[str, Unit] = {}
        self._frames: dict[Definition, Frame] = {}
        self._done: set[object] = set()

    @property
    def loaded(self) -> set[str]:
        return set(self._units)

    def follow(self, paths: Iterable[str]) -> None:
        """Runs the top-level code of these files, and all that it leads to."""
        for path in paths:
            if path in self._modules:
                self._unit(path)
        self.heap.solve(_MOST_STEPS)

    def _first_time(self, *what: object) -> bool:
        is_new = what not in self._done
        self._done.add(what)
        return is_new

    def load(self, specifier: Value, importer: str) -> Cell:
        """Returns what an import gives. A specifier of which only the start is known names every file that
        fits.
        """
        start = specifier.prefix if isinstance(specifier, Opaque) else specifier
        if not isinstance(start, str) or not start:
            return self.heap.cell(ANY)
        if isinstance(specifier, Opaque) and start.startswith("."):
            prefix = posixpath.normpath(posixpath.join(posixpath.dirname(importer), start) + "x")[:-1]
            paths = [path for path in self._modules if path.startswith(prefix)]
        else:
            found = self._resolver.resolve(importer, start, is_esm=False)
            if found.kind in ("built_in", "package"):
                return self.heap.cell(Native("require:" + start.removeprefix("node:").partition("/")[0]))
            paths = [found.name] if found.name in self._modules else []
        return self.heap.union(self._unit(path).exports for path in paths) if paths else self.heap.cell(ANY)

    def _unit(self, path: str) -> Unit:
        if path not in self._units:
            unit = self._units[path] = Unit(self._modules[path], self.heap)
            frame = Frame(unit, unit.module.name, unit.exports)
            self.heap.soon(lambda: Statements(self, frame).block(unit.module.root))
        return self._units[path]

    def define(self, definition: Definition, around: Frame, home: Cell | None) -> Object:
        """The function or class object. `home` holds what `super` means in it."""
        if definition not in self._frames:
            is_arrow = definition.node.type == "arrow_function"
            frame = attrs.evolve(around, returned=Cell(), caller=definition.name, definition=definition)
            if not is_arrow:
                frame = attrs.evolve(frame, this=Cell(), arguments=Object("array"), home=home or Cell())
            frame.function = function = Object("function", definition)
            frame.parameters = [] if definition.is_class else [Cell() for _ in definition.parameters]
            frame.made = Object("generator" if definition.is_generator else "promise", definition)
            self._frames[definition] = frame
            if not is_arrow and definition.node.type != "method_definition":
                prototype = Object(properties={"constructor": self.heap.cell(function)})
                self.heap.add(self.heap.slot(function, "prototype"), prototype)
        return self._frames[definition].function

    def _call(self, callee: Value, call: Call) -> None:
        if not self._first_time(
            callee, call.result, call.caller, call.this, len(call.arguments), call.is_new
        ):
            return
        if self._runs_tests and call.role is not None and not isinstance(callee, Object):
            self._register(call)
        elif isinstance(callee, Native):
            call_native(self.heap, callee, call)
        elif not isinstance(callee, Object):
            self.heap.add(call.result, ANY)
        elif callee.on_call is not None:
            callee.on_call(call)
        elif callee.definition is not None and callee.kind == "function":
            if call.is_new:
                prototypes = self.heap.union([self.heap.slot(callee, "prototype")])
                call = attrs.evolve(call, this=self.heap.cell(Object(prototypes=prototypes)), is_new=False)
                self.heap.flow(call.this, call.result)
            (self._construct if callee.definition.is_class else self._enter)(callee.definition, call)

    def _register(self, call: Call) -> None:
        unknown = self.heap.cell(ANY)
        start = Call(_COLLECTING if call.role == "group" else None, self._context, (), Cell(), unknown)
        self.heap.each_object(self.heap.union(call.arguments), lambda given: self._call(given, start))

    def _construct(self, definition: Definition, call: Call) -> None:
        frame = self._frames[definition]
        self.heap.flow(call.this, frame.this)
        caller = definition.constructor.name if definition.constructor else call.caller
        if self._first_time(definition, caller):
            Statements(self, attrs.evolve(frame, caller=caller)).fields(definition)
        if definition.constructor in self._frames:
            self._enter(definition.constructor, call)
        else:
            self.heap.each_object(frame.function.prototypes, lambda base: self._call(base, call))

    def _enter(self, definition: Definition, call: Call) -> None:
        heap, frame = self.heap, self._frames[definition]
        if self._first_time(definition, "parameters"):
            Statements(self, frame).parameters(definition)
        if definition.node.type != "arrow_function":
            heap.flow(call.this, frame.this)
            if frame.mentions_arguments:
                heap.flow(heap.union(call.arguments_from(0)), heap.slot(frame.arguments, ELEMENT))
        for position, (written, cell) in enumerate(zip(definition.parameters, frame.parameters, strict=True)):
            pattern, default = syntax.with_default(written)
            if pattern.type == "rest_pattern":
                heap.flow(heap.union(call.arguments_from(position)), cell)
                continue
            heap.flow(given := call.argument(position), cell)
            if default is not None:
                heap.when_settled(partial(self._default_unless, given, frame, position, default))
        if definition.is_generator or definition.is_async:
            heap.add(call.result, frame.made)
        else:
            heap.flow(frame.returned, call.result)
        if not definition.is_generator:
            self._run(definition, call.caller)

    def _default_unless(self, given: Cell, frame: Frame, position: int, default: Node) -> None:
        if not given.values and frame.definition and self._first_time(frame.definition, "default", position):
            self.heap.flow(Statements(self, frame).value(default), frame.parameters[position])

    def _start_generator(self, generator: Object, caller: str | None) -> None:
        if generator.definition is not None:
            self._run(generator.definition, caller)

    def _run(self, definition: Definition, caller: str | None) -> None:
        if caller is None:
            self.entered.add(definition.name)
        elif caller != _COLLECTING:
            self.edges.add((caller, definition.name))
        if self._first_time(definition, "body"):
            self.heap.soon(lambda: Statements(self, self._frames[definition]).body(definition))
