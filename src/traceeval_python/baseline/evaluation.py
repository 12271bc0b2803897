"""Evaluates an expression, reads a variable and assigns to a target."""

import ast
import builtins
from collections.abc import Callable
from typing import Any

from traceeval_python.baseline import objects, protocols
from traceeval_python.baseline.values import (
    NUMBER,
    UNKNOWN,
    External,
    Instance,
    Values,
    constant,
    union,
)
from traceeval_python.baseline.world import Frame

Locals = dict[str, Values]

RULES: dict[type, Callable[[Frame, Any], Values]] = {}
"""For each kind of expression. `expressions` fills it, since the rules need this module."""


def evaluate(frame: Frame, node: ast.expr) -> Values:
    """Returns the values that an expression can have, and records the calls that it makes.

    The result is unknown if there is no rule for the expression, or if the analysis is nested too deeply.
    """
    world = frame.world
    if not world.step() or (rule := RULES.get(type(node))) is None:
        return UNKNOWN
    world.depth += 1
    values = rule(frame, node)
    world.depth -= 1
    return values


def variable(frame: Frame, node: ast.Name) -> Values:
    """Looks a name up in the local scope, then in the enclosing ones, then among the built-ins."""
    name, world = node.id, frame.world
    if name in frame.locals and (name not in world.rebound or isinstance(frame.syntax, ast.ClassDef)):
        return frame.locals[name]
    scope: Frame | None = frame.declared.get(name, frame)
    while scope is not None:
        is_visible = not isinstance(scope.syntax, ast.ClassDef)
        if is_visible and (found := scope.variables[name].read(frame)):
            return found
        scope = scope.outer
    if frame.module is None or hasattr(builtins, name):
        return world.modelled(name) or (External(f"builtins.{name}"),)
    return UNKNOWN if name.startswith("__") else ()


def set_variable(frame: Frame, name: str, values: Values) -> None:
    """Binds a name from here on, and adds the values to what other scopes can see of it."""
    frame.locals[name] = values
    frame.declared.get(name, frame).variables[name].add(values)


def assign(frame: Frame, target: ast.expr, values: Values) -> None:
    """Assigns to a name, attribute, subscript or tuple of targets, calling any setter on the way."""
    if isinstance(target, ast.Name):
        set_variable(frame, target.id, values)
    elif isinstance(target, ast.Attribute):
        owners = evaluate(frame, target.value)
        frame.site = target
        objects.set_attribute(frame, owners, target.attr, values)
    elif isinstance(target, ast.Subscript):
        owners, keys = evaluate(frame, target.value), evaluate(frame, target.slice)
        frame.site = target
        protocols.send(frame, owners, "__setitem__", keys, values)
    elif isinstance(target, ast.Tuple | ast.List):
        _unpack(frame, target, values)


def _unpack(frame: Frame, target: ast.Tuple | ast.List, values: Values) -> None:
    frame.site = target
    has_star = any(isinstance(part, ast.Starred) for part in target.elts)
    rows = [v for v in values if type(v) is Instance and v.of.name in ("tuple", "list") and not has_star]
    items = protocols.iterate(frame, tuple(value for value in values if value not in rows))
    for position, part in enumerate(target.elts):
        if isinstance(part, ast.Starred):
            assign(frame, part.value, container(frame, part, "list", items))
        else:
            assign(frame, part, union(items, *[row.get(frame, constant(position)) for row in rows]))


def container(frame: Frame, site: ast.AST, kind: str, items: Values) -> Values:
    """Returns the built-in container of this kind that is made at `site`, with `items` added to it."""
    made = frame.world.allocate(frame, kind, tag=site)
    made.put(NUMBER, items)
    return (made,)


def joined(first: Locals, second: Locals) -> Locals:
    """Merges the variables of two paths of control where they meet."""
    merged = first | second
    for name, values in first.items():
        if merged[name] is not values:
            merged[name] = union(values, merged[name])
    return merged
