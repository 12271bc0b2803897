"""Follows a program from its entry, evaluating each function's code once it is found to be called."""

import posixpath
from functools import partial

import attrs

from traceeval.backend import Program
from traceeval.errors import InputError
from traceeval.graph import CallGraph, Edge
from traceeval_js import syntax
from traceeval_js.baseline.heap import Heap
from traceeval_js.baseline.natives import call_native
from traceeval_js.baseline.statements import Statements
from traceeval_js.baseline.unit import Frame, Unit
from traceeval_js.baseline.values import ANY, ELEMENT, Call, Cell, Native, Object, Opaque, Value
from traceeval_js.outline import Definition, Outline, find_entry, outline

_MOST_STEPS = 400_000
_ENDINGS = ("", *syntax.SUFFIXES, *(f"/index{suffix}" for suffix in syntax.SUFFIXES))


class JavaScriptBaseline:
    language = "javascript"

    def predict(self, program: Program) -> CallGraph:
        parsed = outline(program)
        analysis = Analysis(parsed)
        try:
            analysis.load(f"./{find_entry(program)}", "")
        except InputError:
            return CallGraph((), parsed.nodes, language=self.language)
        analysis.heap.solve(_MOST_STEPS)
        return CallGraph(analysis.edges, parsed.nodes, language=self.language)


class Analysis:
    def __init__(self, parsed: Outline) -> None:
        self.heap = Heap(self._call, self._start_generator)
        self.edges: set[Edge] = set()
        self.thrown = Cell()
        self.globals = Object()
        self._modules = {module.path: module for module in parsed.modules if not module.root.has_error}
        self._units: dict[str, Unit] = {}
        self._frames: dict[Definition, Frame] = {}
        self._done: set[object] = set()

    def _first_time(self, *what: object) -> bool:
        is_new = what not in self._done
        self._done.add(what)
        return is_new

    def load(self, specifier: Value, importer: str) -> Cell:
        """What importing gives. A specifier of which only the start is known names every file that fits."""
        start = specifier.prefix if isinstance(specifier, Opaque) else specifier
        if not isinstance(start, str) or not start:
            return self.heap.cell(ANY)
        if not start.startswith("."):
            return self.heap.cell(Native("require:" + start.removeprefix("node:").partition("/")[0]))
        base = posixpath.join(posixpath.dirname(importer), start)
        if isinstance(specifier, Opaque):
            prefix = posixpath.normpath(base + "x")[:-1]
            paths = [path for path in self._modules if path.startswith(prefix)]
        else:
            paths = [p for end in _ENDINGS if (p := posixpath.normpath(base + end)) in self._modules][:1]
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
        if isinstance(callee, Native):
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
        for position, (pattern, cell) in enumerate(zip(definition.parameters, frame.parameters, strict=True)):
            if pattern.type == "rest_pattern":
                heap.flow(heap.union(call.arguments_from(position)), cell)
                continue
            heap.flow(given := call.argument(position), cell)
            if pattern.type == "assignment_pattern":
                heap.when_settled(partial(self._default_unless, given, frame, position))
        if definition.is_generator or definition.is_async:
            heap.add(call.result, frame.made)
        else:
            heap.flow(frame.returned, call.result)
        if not definition.is_generator:
            self._run(definition, call.caller)

    def _default_unless(self, given: Cell, frame: Frame, position: int) -> None:
        if not given.values and frame.definition and self._first_time(frame.definition, "default", position):
            default = syntax.field(frame.definition.parameters[position], "right")
            self.heap.flow(Statements(self, frame).value(default), frame.parameters[position])

    def _start_generator(self, generator: Object, caller: str | None) -> None:
        if generator.definition is not None:
            self._run(generator.definition, caller)

    def _run(self, definition: Definition, caller: str | None) -> None:
        if caller is not None:
            self.edges.add((caller, definition.name))
        if self._first_time(definition, "body"):
            self.heap.soon(lambda: Statements(self, self._frames[definition]).body(definition))
