"""Analyses `class` statements."""

import ast
from collections.abc import Callable

from traceeval_python.baseline import objects, protocols
from traceeval_python.baseline.evaluation import (
    container,
)
from traceeval_python.baseline.expressions import arguments_of, class_methods
from traceeval_python.baseline.values import Arguments, Class, Instance, Scalar, Values, constant, given
from traceeval_python.baseline.world import Frame


def define_class(
    frame: Frame, node: ast.ClassDef, run_body: Callable[[Frame, list[ast.stmt]], object]
) -> Values:
    """Makes the class of a `class` statement, and calls hooks such as `__set_name__` and
    `__init_subclass__`.
    """
    world = frame.world
    header = arguments_of(frame, node.bases, node.keywords)
    if (frame, node) not in world.memory:
        world.memory[frame, node] = body = Frame(world, frame.module, node, frame)
        body.caller, body.node, body.owner = frame, frame.node, _new_class(frame, node, header)
    body = world.memory[frame, node]
    cls: Class = body.owner
    fill_class(body, run_body)
    if cls.is_model:
        return (cls,)
    frame.site = node
    options = tuple((name, values) for name, values in header.keywords if name != "metaclass")
    for name, values in body.locals.items():
        frame.site = (node, name)
        protocols.send(
            frame, tuple(v for v in values if type(v) is Instance), "__set_name__", (cls,), constant(name)
        )
    frame.site = node
    hooks = objects.lookup(frame, cls.ancestors[1:], "__init_subclass__")
    objects.call(frame, class_methods(frame, hooks, cls), Arguments(keywords=options))
    if cls.metaclass is not None:
        _run_metaclass(frame, body, Arguments(keywords=options))
    return (cls,)


def fill_class(body: Frame, run_body: Callable[[Frame, list[ast.stmt]], object]) -> None:
    """Analyses a class body, and stores the names that it binds as attributes or enum members."""
    cls, node = body.owner, body.syntax
    assert cls is not None
    assert isinstance(node, ast.ClassDef)
    body.locals = {}
    run_body(body, node.body)
    is_enum = any(ancestor.is_model and ancestor.name == "Enum" for ancestor in cls.ancestors[1:])
    members = {}
    for name, values in body.locals.items():
        if is_enum and not name.startswith("_") and all(map(_is_data, values)):
            members[name] = values
        else:
            cls.attributes[name].add(values)
    for name, values in members.items():
        body.site = name
        member = objects.call(
            body, body.world.modelled("_enum_member"), given((cls,), constant(name), values)
        )
        cls.attributes[name].add(member)


def _is_data(value: object) -> bool:
    return type(value) is Scalar or (type(value) is Instance and value.of.name in ("tuple", "auto"))


def _new_class(frame: Frame, node: ast.ClassDef, header: Arguments) -> Class:
    cls = Class(node.name, is_model=frame.module is None)
    known = [next((base for base in choices if type(base) is Class), None) for choices in header.positional]
    bases = [base for base in known if base is not None]
    cls.is_open = len(bases) < len(known) or any(base.is_open for base in bases)
    if not bases and not (cls.is_model and cls.name == "object"):
        bases = [frame.world.model_class("object")]
    # The last occurrence of each ancestor gives Python's order for all but contrived hierarchies.
    inherited = [ancestor for base in bases for ancestor in base.ancestors]
    cls.ancestors = [cls, *reversed(dict.fromkeys(reversed(inherited)))]
    metaclasses = [*dict(header.keywords).get("metaclass", ()), *[base.metaclass for base in bases]]
    cls.metaclass = next((found for found in metaclasses if type(found) is Class), None)
    annotated = [statement.target for statement in node.body if isinstance(statement, ast.AnnAssign)]
    cls.fields = [target.id for target in annotated if isinstance(target, ast.Name)]
    return cls


def _run_metaclass(frame: Frame, body: Frame, options: Arguments) -> None:
    cls = body.owner
    assert cls is not None
    assert cls.metaclass is not None
    namespace = frame.world.allocate(frame, "dict", tag=body)
    for name, values in body.locals.items():
        namespace.put(constant(name), values)
    namespace.attributes["_defines"].add((cls,))
    bases = container(frame, body.syntax, "tuple", tuple(cls.ancestors[1:-1]))
    arguments = Arguments((constant(cls.name), bases, (namespace,)), options.keywords)
    prepare = objects.attribute(frame, (cls.metaclass,), "__prepare__")
    objects.call(frame, prepare, Arguments(arguments.positional[:2], options.keywords))
    objects.call(
        frame, objects.attribute(frame, (cls.metaclass,), "__new__"), arguments.after((cls.metaclass,))
    )
    objects.call(frame, objects.special(frame, cls, "__init__"), arguments)
