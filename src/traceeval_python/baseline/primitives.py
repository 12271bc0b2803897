"""Implements the built-ins that the Python model of the standard library relies on or cannot express."""

import ast
from collections.abc import Callable

from traceeval_python.baseline import objects, protocols
from traceeval_python.baseline.binding import advance
from traceeval_python.baseline.values import (
    EITHER,
    NONE,
    NUMBER,
    TEXT,
    UNKNOWN,
    Arguments,
    Class,
    Closure,
    External,
    Instance,
    Method,
    Primitive,
    Scalar,
    Super,
    Suspended,
    Value,
    Values,
    booleans,
    constant,
    names_among,
    strings,
    union,
)
from traceeval_python.baseline.world import Frame

PRIMITIVES: dict[str, Values] = {
    "UNKNOWN": UNKNOWN,
    "EITHER": EITHER,
    "TEXT": TEXT,
    "NUMBER": NUMBER,
    "NotImplemented": constant(NotImplemented),
}
_Apply = Callable[[Frame, Arguments], Values]


def _primitive(apply: _Apply) -> _Apply:
    """Registers a function under its name. One that ends in `_method` binds like a method."""
    PRIMITIVES[apply.__name__.removesuffix("_")] = (Primitive(apply),)
    return apply


def _instances(values: Values) -> list[Instance]:
    return [value for value in values if type(value) is Instance]


@_primitive
def isinstance_(frame: Frame, arguments: Arguments) -> Values:
    return booleans(protocols.is_instance(frame, value, arguments.at(1)) for value in arguments.at(0))


@_primitive
def callable_(frame: Frame, arguments: Arguments) -> Values:
    def answer(value: Value) -> bool | None:
        if type(value) is Instance:
            return bool(objects.lookup(frame, value.of.ancestors, "__call__"))
        return None if type(value) is External else type(value) in (Closure, Method, Class, Primitive)

    return booleans(map(answer, arguments.at(0)))


@_primitive
def hasattr_(frame: Frame, arguments: Arguments) -> Values:
    def answer(owner: Value, name: str) -> bool | None:
        found = objects.attribute(frame, (owner,), name)
        if type(owner) is External or (type(owner) is Instance and owner.attributes[name].values):
            return None
        return None if found == UNKNOWN else bool(found)

    names = strings(arguments.at(1))
    return booleans(answer(owner, name) for owner in arguments.at(0) for name in names) if names else EITHER


@_primitive
def getattr_(frame: Frame, arguments: Arguments) -> Values:
    results = []
    for owner in arguments.at(0):
        for name in names_among(arguments.at(1)):
            found = UNKNOWN if name is None else objects.attribute(frame, (owner,), name)
            if name is None:
                protocols.send(frame, (owner,), "__getattr__", TEXT)
            is_sure = (
                found
                and found != UNKNOWN
                and (type(owner) is not Instance or not owner.attributes[name].values)
            )
            results += [found] if is_sure else [found, arguments.at(2)]
    return union(*results)


@_primitive
def setattr_(frame: Frame, arguments: Arguments) -> Values:
    names = strings(arguments.at(1))
    for name in names or ():
        objects.set_attribute(frame, arguments.at(0), name, arguments.at(2))
    if names is None:
        protocols.send(frame, arguments.at(0), "__setattr__", TEXT, arguments.at(2))
    return NONE


@_primitive
def _get_method(frame: Frame, arguments: Arguments) -> Values:
    names = strings(arguments.at(1))
    if names is None:
        return UNKNOWN
    return union(
        *[objects.plain_attribute(frame, o, name) for o in _instances(arguments.at(0)) for name in names]
    )


@_primitive
def _set_method(frame: Frame, arguments: Arguments) -> Values:
    for owner in arguments.at(0):
        for name in arguments.at(1):
            if known := strings((name,)):
                objects.set_plain_attribute(frame, owner, known[0], arguments.at(2))
            elif type(owner) is Instance or type(owner) is Class:
                owner.attributes[None].add(arguments.at(2))
    return NONE


@_primitive
def _own(frame: Frame, arguments: Arguments) -> Values:
    """An instance's own variable, set first if there is a third argument."""
    names = names_among(arguments.at(1))
    cells = [owner.attributes[name] for owner in _instances(arguments.at(0)) for name in names]
    for cell in cells:
        cell.add(arguments.at(2))
    return union(*[cell.read(frame) for cell in cells]) or UNKNOWN


@_primitive
def super_(frame: Frame, arguments: Arguments) -> Values:
    classes, receivers = arguments.at(0), arguments.at(1)
    if not arguments.positional and frame.owner is not None:
        signature: ast.arguments | None = getattr(frame.syntax, "args", None)
        first = [*signature.posonlyargs, *signature.args][:1] if signature else []
        classes, receivers = (frame.owner,), union(*[frame.parameters[p.arg].read(frame) for p in first])
    return tuple(Super(cls, receiver) for cls in classes if type(cls) is Class for receiver in receivers)


@_primitive
def _class_of(frame: Frame, arguments: Arguments) -> Values:
    classes = [objects.class_of(frame, value) for value in arguments.at(0)]
    return union(*[UNKNOWN if cls is None else (cls,) for cls in classes])


@_primitive
def _allocate(frame: Frame, arguments: Arguments) -> Values:
    return tuple(frame.world.allocate(frame, cls) for cls in arguments.at(0) if type(cls) is Class)


@_primitive
def _instantiate_method(frame: Frame, arguments: Arguments) -> Values:
    classes = [cls for cls in arguments.at(0) if type(cls) is Class]
    return union(*[objects.instantiate(frame, cls, arguments.rest()) for cls in classes])


@_primitive
def _send(frame: Frame, arguments: Arguments) -> Values:
    """Calls a special method on the program's own objects."""
    own = tuple(value for value in _instances(arguments.at(0)) if not value.of.is_model)
    names = strings(arguments.at(1)) or []
    return union(*[protocols.send(frame, own, name, *arguments.positional[2:]) for name in names])


@_primitive
def _special(frame: Frame, arguments: Arguments) -> Values:
    """The same for any object."""
    names = strings(arguments.at(1)) or []
    return union(*[protocols.send(frame, arguments.at(0), name, *arguments.positional[2:]) for name in names])


@_primitive
def _bound(frame: Frame, arguments: Arguments) -> Values:
    functions = [value for value in arguments.at(0) if type(value) is not Method]
    return tuple(Method(function, receiver) for function in functions for receiver in arguments.at(1))


@_primitive
def _any(frame: Frame, arguments: Arguments) -> Values:
    return union(*arguments.positional)


@_primitive
def _each(frame: Frame, arguments: Arguments) -> Values:
    return protocols.iterate(frame, arguments.at(0))


@_primitive
def _next(frame: Frame, arguments: Arguments) -> Values:
    return protocols.next_of(frame, arguments.at(0))


@_primitive
def _await(frame: Frame, arguments: Arguments) -> Values:
    return protocols.wait_for(frame, arguments.at(0))


@_primitive
def _resume_method(frame: Frame, arguments: Arguments) -> Values:
    frames = [advance(frame, value) for value in arguments.at(0) if type(value) is Suspended]
    for resumed in frames:
        resumed.sent.add(arguments.at(1))
    return union(*[resumed.yields.read(frame) for resumed in frames])


@_primitive
def _items(frame: Frame, arguments: Arguments) -> Values:
    return union(*[container.items.read(frame) for container in _instances(arguments.at(0))])


@_primitive
def _keys(frame: Frame, arguments: Arguments) -> Values:
    return union(*[container.keys.read(frame) for container in _instances(arguments.at(0))])


@_primitive
def _item_method(frame: Frame, arguments: Arguments) -> Values:
    return union(*[container.get(frame, arguments.at(1)) for container in _instances(arguments.at(0))])


@_primitive
def _put_method(frame: Frame, arguments: Arguments) -> Values:
    for container in _instances(arguments.at(0)):
        container.put(arguments.at(1), arguments.at(2))
    return NONE


@_primitive
def _add_method(frame: Frame, arguments: Arguments) -> Values:
    for container in _instances(arguments.at(0)):
        container.put(NUMBER, union(*arguments.positional[-1:]) if arguments.positional[1:] else ())
    return NONE


@_primitive
def _length_method(frame: Frame, arguments: Arguments) -> Values:
    lengths = [value.length if value.of.name == "tuple" else None for value in _instances(arguments.at(0))]
    return union(*[NUMBER if length is None else constant(length) for length in lengths]) or NUMBER


@_primitive
def _text(frame: Frame, arguments: Arguments) -> Values:
    return protocols.to_text(frame, arguments.at(0), (strings(arguments.at(1)) or ["str"])[0])


@_primitive
def _scalar(frame: Frame, arguments: Arguments) -> Values:
    return tuple(Scalar(kind) for kind in strings(arguments.at(0)) or ())


@_primitive
def _detached(frame: Frame, arguments: Arguments) -> Values:
    """Calls with no node beneath, as a new thread or an exit hook does."""
    return objects.call_under(None, frame, arguments.at(0), arguments.rest())


@_primitive
def _remember_loop(frame: Frame, arguments: Arguments) -> Values:
    frame.world.memory["loop"] = frame.node
    return NONE


@_primitive
def _on_loop(frame: Frame, arguments: Arguments) -> Values:
    """Calls under the node that runs the event loop."""
    return objects.call_under(
        frame.world.memory.get("loop", frame.node), frame, arguments.at(0), arguments.rest()
    )


@_primitive
def _import(frame: Frame, arguments: Arguments) -> Values:
    return union(*[frame.world.import_module(name) for name in strings(arguments.at(0)) or ()]) or UNKNOWN


@_primitive
def _fill(frame: Frame, arguments: Arguments) -> Values:
    """Sets a record's annotated fields from its constructor's arguments."""
    keywords = dict(arguments.keywords)
    for record in _instances(arguments.at(0)):
        names = dict.fromkeys(name for cls in reversed(record.of.ancestors) for name in cls.fields)
        for position, name in enumerate(names):
            values = keywords.get(name) or arguments.at(position + 1)
            if not values:
                defaults = objects.lookup(frame, record.of.ancestors, name)
                values = protocols.send(frame, tuple(_instances(defaults)), "_make_default")
            record.attributes[name].add(values)
            record.put(constant(position), values)
    return NONE
