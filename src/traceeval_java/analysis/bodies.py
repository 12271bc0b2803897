"""Reads a whole program, class by class, into the bodies that the flow analysis works on."""

import contextlib
import functools

from tree_sitter import Node

from traceeval_java.analysis import statements  # noqa: F401  (It registers its readers.)
from traceeval_java.analysis.calls import call, create
from traceeval_java.analysis.declarations import SourceClass, SourceMethod
from traceeval_java.analysis.facts import Body, Call, Cell, RunInitializers, Value
from traceeval_java.analysis.jdk_api import jdk_type
from traceeval_java.analysis.model import OBJECT, UNKNOWN, Method, Type
from traceeval_java.analysis.outline import Definitions
from traceeval_java.analysis.place import Place, Reading, reads
from traceeval_java.analysis.scopes import raw
from traceeval_java.parsing import syntax
from traceeval_java.parsing.signatures import CONSTRUCTOR, arguments_of, delegates_to_this, parameter_name


def read_program(outline: Definitions) -> Reading:
    """Reads a program's classes, and makes a body for each of their methods.

    The methods' code is left for `Body.read`, since most of a slice is never reached.
    """
    reading = Reading(outline)
    for cls in outline.classes:
        if cls.parent is None:
            _read_class(cls, reading, None)
    return reading


def read_every_method(reading: Reading) -> None:
    """Reads the code of all the methods that are still unread, reached or not."""
    # Reading a method adds those of the classes that are written in it.
    while unread := [body for body in reading.bodies.values() if body.unread]:
        for body in unread:
            body.read()


@reads(*syntax.TYPE_DECLARATIONS, "class_body")
def _local_class(node: Node, at: Place, expected: Type) -> None:
    cls = at.reading.outline.scopes.get(node.parent or node if node.type == "class_body" else node)
    if isinstance(cls, SourceClass):
        _read_class(cls, at.reading, at.block())


def _read_class(cls: SourceClass, reading: Reading, outer: Place | None) -> None:
    for static, bodies in ((True, reading.static_initializers), (False, reading.instance_initializers)):
        bodies[cls] = Body(cls.initializer_name if static else None)
        at = Place(reading, cls, outer, cls, bodies[cls])
        for member in cls.initializers(static=static):
            # What nests too deeply to read costs the rest of that member only.
            with contextlib.suppress(RecursionError):
                _read_initializer(member, at)
    for written in cls.written_methods:
        if written.body:
            body = reading.bodies[written.method] = Body(None if written.is_stub else written.name)
            body.unread = functools.partial(_read_method, written, Place(reading, cls, outer, written, body))
    for method in cls.made_up_methods:
        reading.bodies[method] = Body(parameters=[Cell() for _ in method.parameters])
        _make_up(method, Place(reading, cls, outer, cls, reading.bodies[method]))
    for nested in cls.member_classes.values():
        _read_class(nested, reading, Place(reading, cls, outer, cls, Body()))


def _field(name: str, at: Place) -> Value:
    field = at.cls.fields[name]
    return Value(field.type, (at.reading.fields[field],))


def _read_initializer(member: Node, at: Place) -> None:
    if member.type == "enum_constant":
        at.assign(
            _field(syntax.name(member), at), create(raw(at.cls), member, arguments_of(member), at, UNKNOWN)
        )
    elif member.type in syntax.FIELDS:
        for declarator in member.children_by_field_name("declarator"):
            field = _field(syntax.name(declarator), at)
            at.assign(field, at.read(declarator.child_by_field_name("value"), field.type))
    else:
        at.read(member)


def _read_method(written: SourceMethod, at: Place) -> None:
    at.result_type = written.method.result
    for parameter, type_ in zip(written.parameters, written.method.parameters, strict=True):
        at.body.parameters.append(at.declare(parameter_name(parameter), type_))
    with contextlib.suppress(RecursionError):
        if written.is_constructor and written.delegation is None and not written.is_stub:
            _construct(at.cls.bases[0], at)
        if written.runs_initializers:
            at.note(RunInitializers(at.cls, at.this))
        if written.node.type == "compact_constructor_declaration":
            _store_components(at)
        at.read(written.body)
        for returned in at.returned:
            at.assign(Value(cells=(at.body.result,)), returned)


@reads("explicit_constructor_invocation")
def _delegation(node: Node, at: Place, expected: Type) -> None:
    at.read(node.child_by_field_name("object"))
    _construct(at.cls.type if delegates_to_this(node) else at.cls.bases[0], at, node)


def _construct(type_: Type, at: Place, written: Node | None = None) -> None:
    constructors = type_.cls.methods_named(CONSTRUCTOR) if type_.cls else []
    call(
        CONSTRUCTOR,
        constructors,
        at.this.typed(type_),
        arguments_of(written) if written else [],
        at,
        node=written,
    )


def _store_components(at: Place) -> None:
    for name, cell in zip(at.cls.components, at.body.parameters, strict=False):
        at.assign(_field(name, at), Value(cells=(cell,)))


def _make_up(method: Method, at: Place) -> None:
    result = Value(cells=(at.body.result,))
    if method.name == CONSTRUCTOR:
        _construct(at.cls.bases[0], at)
        at.note(RunInitializers(at.cls, at.this))
        _store_components(at)
    elif "static" in method.flags:
        at.assign(result, Value(at.cls.type, (at.reading.instances,)))
    elif method.name in at.cls.components:
        at.assign(result, _field(method.name, at))
    elif root := jdk_type(OBJECT).cls:
        # A record's toString, hashCode or equals calls that of each component.
        inherited = root.methods[method.name][0]
        for component in (_field(name, at) for name in at.cls.components):
            others = (component,) * len(inherited.parameters)
            at.note(Call(method.name, inherited, component, others, inherited.parameters))
