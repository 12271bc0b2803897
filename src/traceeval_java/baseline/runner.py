"""Starts the analysis of an excerpt where a test runner would: at the test, and all that sets it up."""

import re

from traceeval_java.analysis.declarations import SourceClass, SourceMethod
from traceeval_java.analysis.facts import Body, Call, Value
from traceeval_java.analysis.jdk_api import jdk_type
from traceeval_java.analysis.model import Type
from traceeval_java.analysis.place import Reading
from traceeval_java.analysis.scopes import Scope
from traceeval_java.baseline.solver import Solver
from traceeval_java.parsing import syntax
from traceeval_java.parsing.signatures import CONSTRUCTOR

_STATED = re.compile(r"^Test: (?:[^#\n]*:)?([^#\[\n]+)(?:\[\d+\])*#?([^(\[\n]*)", re.M)
_LIFE_CYCLE = re.compile(r"(Before|After)(Each|All|Class|Method|Test|Suite|Groups)?")
_INJECTED = frozenset({"Autowired", "Inject", "InjectMocks", "Spy", "SpyBean", "MockitoSpyBean", "Resource"})


def start_at_test(statement: str, reading: Reading, solver: Solver) -> None:
    """Marks a test and its set-up as reached. `statement` is the text of the file that names the test."""
    stated = _STATED.search(statement)
    name, test = (stated[1].replace("$", "."), stated[2]) if stated else ("", "")
    # A test may expect an exception, so code that ends in one can have run.
    solver.catch(jdk_type("java.lang.Throwable"))
    scope: Scope | None = next((cls for cls in reading.outline.classes if cls.name == name), None)
    while isinstance(scope, SourceClass):
        _create(scope, reading, solver)
        for ancestor in scope.ancestors:
            if isinstance(ancestor, SourceClass):
                _inject(ancestor, reading, solver)
                for written in ancestor.written_methods:
                    if written.body and _is_started(written, test):
                        _start(written, scope, reading, solver)
        scope, test = (None if scope.is_static_member(scope.node) else scope.parent), ""


def _is_started(method: SourceMethod, test: str) -> bool:
    names = syntax.annotation_names(method.node)
    return method.method.name in (test, "setUp", "tearDown") or any(map(_LIFE_CYCLE.fullmatch, names))


def _start(method: SourceMethod, instance: SourceClass, reading: Reading, solver: Solver) -> None:
    """An overridden method is not run. The runner may pass any object of a parameter's type."""
    if instance.implementation(method.method) in (method.method, None):
        _enter(reading.bodies[method.method], instance, method.method.parameters, reading, solver)


def _create(cls: SourceClass, reading: Reading, solver: Solver) -> None:
    solver.add(reading.instances, [cls])
    for constructor in cls.methods_named(CONSTRUCTOR):
        if constructor in reading.bodies:
            solver.start_at(constructor)
            _enter(reading.bodies[constructor], cls, constructor.parameters, reading, solver)


def _enter(body: Body, this: SourceClass, types: tuple[Type, ...], reading: Reading, solver: Solver) -> None:
    arguments = tuple(
        Value.of(type_.cls) if type_.cls and type_.cls.is_in_program else Value() for type_ in types
    )
    solver.enter(body, [this], Call("", None, Value(), arguments), None)


def _inject(cls: SourceClass, reading: Reading, solver: Solver) -> None:
    """Fills the fields that a framework is asked to, with each shown class that fits."""
    for member in cls.members:
        if member.type in syntax.FIELDS and not _INJECTED.isdisjoint(syntax.annotation_names(member)):
            for declarator in member.children_by_field_name("declarator"):
                field = cls.fields[syntax.name(declarator)]
                for fitting in reading.outline.classes:
                    if field.type.cls in fitting.ancestors and not fitting.is_interface:
                        _create(fitting, reading, solver)
                        solver.add(reading.fields[field], [fitting])
