"""Passes arguments to parameters, and enters a function."""

from traceeval_python.baseline.values import (
    NUMBER,
    TEXT,
    Arguments,
    Closure,
    Suspended,
    Value,
    Values,
    constant,
    union,
)
from traceeval_python.baseline.world import Frame


def invoke(caller: Frame, function: Closure, arguments: Arguments, receiver: Value | None) -> Values:
    """Analyses a call of one of the program's functions, and returns what it can return.

    A generator or coroutine is only made here. Its body is analysed by `advance`.
    """
    world = caller.world
    frame = world.context(caller, function, receiver)
    bound = _bind(caller, frame, function, arguments)
    if bound is None:
        return ()
    for name, values in bound.items():
        frame.parameters[name].add(values)
    if world.suspends(function.syntax):
        return (Suspended(frame),)
    _enter(caller, frame)
    return frame.returns.read(caller)


def advance(caller: Frame, suspended: Suspended) -> Frame:
    """Starts or resumes a generator or coroutine, and returns its frame.

    Only the first function to advance it counts as its caller. The analysis meets them in the program's
    order.
    """
    frame = suspended.frame
    if frame.module is None:
        frame.node = frame.node if frame.has_started else caller.node
    if not frame.has_started:
        _enter(caller, frame)
    elif frame in frame.world.stale:
        frame.world.run(frame)
    return frame


def _enter(caller: Frame, frame: Frame) -> None:
    world = caller.world
    if caller.node is not None and frame.module is not None and frame.node is not None:
        world.edges.add((caller.node, frame.node))
    if not frame.has_started or frame in world.stale:
        world.run(frame)


def _bind(caller: Frame, frame: Frame, function: Closure, arguments: Arguments) -> dict[str, Values] | None:
    """Matches arguments with parameters, or returns None if the call would raise `TypeError`."""
    signature = function.syntax.args
    ordered = [parameter.arg for parameter in signature.posonlyargs + signature.args]
    names = ordered + [parameter.arg for parameter in signature.kwonlyargs]
    by_keyword = names[len(signature.posonlyargs) :]
    bound = dict(zip(ordered, arguments.positional, strict=False))
    surplus = arguments.positional[len(ordered) :]
    unclaimed = [(name, values) for name, values in arguments.keywords if name not in by_keyword]
    if (surplus and not signature.vararg) or (unclaimed and not signature.kwarg):
        return None
    bound.update((name, values) for name, values in arguments.keywords if name in by_keyword)
    for name in names:
        if name not in bound:
            default = function.outer.variables[function.syntax, name].read(caller)
            offered = [values for key, values in arguments.maybe if key in (name, None)]
            bound[name] = union(default, arguments.more if name in ordered else (), *offered)
            if not bound[name] and not arguments.more and not arguments.maybe:
                return None
    world = caller.world
    if signature.vararg:
        extra = world.allocate(frame, "tuple", None if arguments.more else len(surplus), "*")
        for position, values in enumerate(surplus):
            extra.put(constant(position), values)
        if arguments.more:
            extra.put(NUMBER, arguments.more)
        bound[signature.vararg.arg] = (extra,)
    if signature.kwarg:
        tag = ("**", *[name for name, _ in unclaimed])
        options = world.allocate(frame, "dict", None if arguments.maybe else len(unclaimed), tag)
        for key, values in (*unclaimed, *arguments.maybe):
            if key not in by_keyword:
                options.put(TEXT if key is None else constant(key), values)
        bound[signature.kwarg.arg] = (options,)
    return bound
