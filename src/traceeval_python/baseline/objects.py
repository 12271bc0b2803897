"""Models Python's objects for the analysis: calling, attribute lookup and instantiation."""

import builtins

from traceeval_python.baseline.binding import invoke
from traceeval_python.baseline.values import (
    TEXT,
    UNKNOWN,
    Arguments,
    Cells,
    Class,
    Closure,
    External,
    Instance,
    Method,
    Namespace,
    Primitive,
    Scalar,
    Super,
    Suspended,
    Value,
    Values,
    constant,
    given,
    union,
)
from traceeval_python.baseline.world import Frame

# Their members are in the model under their bare names. Those of other modules are there as `json_dumps`.
_SHARED_NAMESPACE = frozenset(
    {"abc", "builtins", "collections", "concurrent", "contextlib", "dataclasses", "enum", "functools"}
    | {"itertools", "threading", "types", "typing"}
)
_NO_ARGUMENTS = Arguments()


def call(frame: Frame, callees: Values, arguments: Arguments = _NO_ARGUMENTS) -> Values:
    """Calls each possible callee, and returns everything that they can return."""
    return union(*[_call(frame, callee, arguments, None) for callee in callees])


def _call(frame: Frame, callee: Value, arguments: Arguments, receiver: Value | None) -> Values:
    world = frame.world
    if not world.step():
        return UNKNOWN
    world.depth += 1
    result: Values = ()
    if type(callee) is Closure:
        result = invoke(frame, callee, arguments, receiver)
    elif type(callee) is Method:
        result = _call(frame, callee.function, arguments.after((callee.receiver,)), callee.receiver)
    elif type(callee) is Primitive:
        result = callee.apply(frame, arguments)
    elif type(callee) is External:
        result = _call_outside(frame, arguments)
    elif type(callee) is Class or type(callee) is Instance:
        if methods := special(frame, callee, "__call__"):
            result = call(frame, methods, arguments)
        elif type(callee) is Class:
            result = instantiate(frame, callee, arguments)
    world.depth -= 1
    return result


def _call_outside(frame: Frame, arguments: Arguments) -> Values:
    """Code that has no model is taken to call the functions that it is given."""
    for values in (*arguments.positional, *[values for _, values in arguments.keywords]):
        for value in values:
            if type(value) is Closure or (type(value) is Method and type(value.function) is Closure):
                _call(frame, value, Arguments(more=UNKNOWN), None)
    return UNKNOWN


def instantiate(frame: Frame, cls: Class, arguments: Arguments) -> Values:
    """Makes an instance through `__new__` and `__init__`, and also analyses its finalizer."""
    makers = bind(frame, lookup(frame, cls.ancestors, "__new__"), None, cls)
    made = call(frame, makers, arguments.after((cls,))) or (frame.world.allocate(frame, cls),)
    for instance in made:
        if type(instance) is Instance and cls in instance.of.ancestors:
            call(frame, special(frame, instance, "__init__"), arguments)
            if not cls.is_model:
                # Who drops the last reference is not known, but what the finalizer calls is.
                call_under(None, frame, special(frame, instance, "__del__"))
    return made


def call_under(
    node: str | None, frame: Frame, callees: Values, arguments: Arguments = _NO_ARGUMENTS
) -> Values:
    """Calls like `call`, but with `node` as the caller in the graph."""
    own, frame.node = frame.node, node
    result = call(frame, callees, arguments)
    frame.node = own
    return result


def class_of(frame: Frame, value: Value) -> Class | None:
    """Returns a value's class, or None if the analysis keeps none for it."""
    if type(value) is Instance:
        return value.of
    if type(value) is Scalar:
        return frame.world.model_class(value.kind)
    if type(value) is Class:
        return value.metaclass
    if type(value) is Suspended:
        return frame.world.model_class("GeneratorType")
    return None


def lookup(frame: Frame, ancestors: list[Class], name: str) -> Values:
    """Returns an attribute from the first of these classes that has it, without binding it."""
    for ancestor in ancestors:
        if found := ancestor.attributes[name].read(frame):
            return found
    return ()


def special(frame: Frame, value: Value, name: str) -> Values:
    """Finds a special method as the interpreter does, on the value's class alone, and binds it."""
    cls = class_of(frame, value)
    if cls is None or (type(value) is Class and name == "__call__" and not _defines(cls, name)):
        return ()
    return bind(frame, lookup(frame, cls.ancestors, name), value, cls)


def _defines(cls: Class, name: str) -> bool:
    return any(ancestor.attributes[name].values for ancestor in cls.ancestors if ancestor.name != "type")


def bind(frame: Frame, found: Values, receiver: Value | None, cls: Class) -> Values:
    """Applies the descriptor protocol to what was found on a class."""
    bound: list[Values] = []
    for value in found:
        if type(value) is Closure or (type(value) is Primitive and value.apply.__name__.endswith("_method")):
            bound.append((value if receiver is None else Method(value, receiver),))
        elif type(value) is Instance and (getters := lookup(frame, value.of.ancestors, "__get__")):
            site, frame.site = frame.site, (frame.site, receiver, cls)
            arguments = given(constant(None) if receiver is None else (receiver,), (cls,))
            bound.append(call(frame, tuple(Method(getter, value) for getter in getters), arguments))
            frame.site = site
        else:
            bound.append((value,))
    return union(*bound)


def attribute(frame: Frame, owners: Values, name: str) -> Values:
    """Returns what reading `owner.name` can give, for all the possible owners."""
    return union(*[_attribute(frame, owner, name) for owner in owners])


def _attribute(frame: Frame, owner: Value, name: str) -> Values:
    world = frame.world
    if type(owner) is Instance:
        if not owner.of.is_model and _defines_own(frame, owner.of, "__getattribute__"):
            found = call(frame, special(frame, owner, "__getattribute__"), given(constant(name)))
        else:
            found = plain_attribute(frame, owner, name)
        return found or call(frame, special(frame, owner, "__getattr__"), given(constant(name)))
    if type(owner) is Class:
        return _class_attribute(frame, owner, name)
    if type(owner) is Namespace:
        variables = owner.frame.variables
        return variables[name].read(frame) or call(
            frame, variables["__getattr__"].values, given(constant(name))
        )
    if type(owner) is Super:
        return _inherited(frame, owner, name)
    if type(owner) is External:
        return _outside(frame, owner, name)
    if type(owner) is Method:
        parts = {"__self__": (owner.receiver,), "__func__": (owner.function,)}
        return parts.get(name) or _attribute(frame, owner.function, name)
    if type(owner) is Closure:
        if name == "__name__":
            return constant(getattr(owner.syntax, "name", "<lambda>"))
        if name in ("__call__", "__get__"):
            return (owner,) if name == "__call__" else (Method(world.modelled("_bind_function")[0], owner),)
        return attributes_of(frame, owner)[name].read(frame) or (UNKNOWN if hasattr(call, name) else ())
    cls = class_of(frame, owner)
    return special(frame, owner, name) or (UNKNOWN if cls is None or _may_inherit(cls, name) else ())


def plain_attribute(frame: Frame, owner: Instance, name: str) -> Values:
    """Reads an instance's attribute as `object.__getattribute__` does."""
    on_class = lookup(frame, owner.of.ancestors, name)
    if any(type(value) is Instance and lookup(frame, value.of.ancestors, "__set__") for value in on_class):
        return bind(frame, on_class, owner, owner.of)
    own = owner.attributes[name].read(frame)
    if own or on_class:
        return union(own, bind(frame, on_class, owner, owner.of))
    if name == "__class__":
        return (owner.of,)
    if name == "__dict__":
        view = frame.world.allocate(frame, "_Variables", tag=owner)
        view.attributes["owner"].add((owner,))
        return (view,)
    return UNKNOWN if _may_inherit(owner.of, name) else owner.attributes[None].read(frame)


def _defines_own(frame: Frame, cls: Class, name: str) -> bool:
    return bool(lookup(frame, [ancestor for ancestor in cls.ancestors if not ancestor.is_model], name))


def _may_inherit(cls: Class, name: str) -> bool:
    """Whether the real classes behind the model may have an attribute that the model lacks."""
    if cls.is_open:
        return True
    return any(
        hasattr(getattr(builtins, ancestor.name, object), name)
        for ancestor in cls.ancestors
        if ancestor.is_model
    )


def _class_attribute(frame: Frame, cls: Class, name: str) -> Values:
    if name in ("__name__", "__qualname__"):
        return TEXT if cls.is_model else constant(cls.name)
    if found := lookup(frame, cls.ancestors, name):
        return bind(frame, found, None, cls)
    return (
        special(frame, cls, name)
        or call(frame, special(frame, cls, "__getattr__"), given(constant(name)))
        or (UNKNOWN if _may_inherit(cls, name) or hasattr(type, name) else cls.attributes[None].read(frame))
    )


def _inherited(frame: Frame, proxy: Super, name: str) -> Values:
    receiver = proxy.receiver
    on_class = type(receiver) is Class and proxy.after in receiver.ancestors
    cls = receiver if type(receiver) is Class and on_class else class_of(frame, receiver)
    if cls is None or proxy.after not in cls.ancestors:
        return ()
    found = lookup(frame, cls.ancestors[cls.ancestors.index(proxy.after) + 1 :], name)
    return bind(frame, found, None if on_class or name == "__new__" else receiver, cls) or UNKNOWN


def _outside(frame: Frame, owner: External, name: str) -> Values:
    world = frame.world
    if owner.name:
        top = owner.name.partition(".")[0]
        found = world.modelled(f"{top}_{name}") or (world.modelled(name) if top in _SHARED_NAMESPACE else ())
        return found or (External(f"{owner.name}.{name}" if owner.name.count(".") < 2 else ""),)
    return UNKNOWN


def attributes_of(frame: Frame, owner: Value) -> Cells:
    if type(owner) is Instance or type(owner) is Class:
        return owner.attributes
    if type(owner) is Namespace:
        return owner.frame.variables
    cells: Cells = frame.world.memory.setdefault(("attributes", owner), Cells())
    return cells


def set_attribute(frame: Frame, owners: Values, name: str, values: Values) -> None:
    """Assigns to an attribute of each owner, through its own `__setattr__` if it has one."""
    for owner in owners:
        if type(owner) is Instance and not owner.of.is_model and _defines_own(frame, owner.of, "__setattr__"):
            call(frame, special(frame, owner, "__setattr__"), given(constant(name), values))
        else:
            set_plain_attribute(frame, owner, name, values)


def set_plain_attribute(frame: Frame, owner: Value, name: str, values: Values) -> None:
    """Assigns to an attribute as `object.__setattr__` does: through a descriptor, or else directly."""
    if setters := descriptor_methods(frame, owner, name, "__set__"):
        call(frame, setters, given((owner,), values))
    elif type(owner) is not Class or not owner.is_model:
        attributes_of(frame, owner)[name].add(values)


def descriptor_methods(frame: Frame, owner: Value, name: str, method: str) -> Values:
    """Returns a bound method, such as `__set__`, of the descriptors behind an instance's attribute."""
    if type(owner) is not Instance:
        return ()
    found = lookup(frame, owner.of.ancestors, name)
    return union(*[special(frame, value, method) for value in found if type(value) is Instance])
