"""Narrows a call to the overloads that javac may choose. Where types do not tell, several stay."""

from collections.abc import Sequence
from enum import IntEnum

from traceeval_java.library import jdk
from traceeval_java.library.declarations import Declaration, Member
from traceeval_java.library.typenames import StaticType, lineage, outside_ancestors, parameter_types
from traceeval_java.parsing.primitives import BOXES, widens

NULL = StaticType("null")
FUNCTION = StaticType("->")
"""A lambda or method reference."""


class _Fit(IntEnum):
    NO = 0
    LATE = 1
    """At best by boxing or as variable arguments, which javac tries only when nothing else fits."""
    MAYBE = 2
    SURE = 3


def choose(
    candidates: Sequence[Member], arguments: Sequence[StaticType], caller: Declaration
) -> list[Member]:
    """Returns the overloads that fit a call's arguments, less those that another is sure to beat."""
    fits = {member: fit for member in candidates if (fit := _call_fit(member, arguments))}
    certain = [member for member, fit in fits.items() if fit is _Fit.SURE and _is_visible(member, caller)]
    return [
        member
        for member, fit in fits.items()
        if not any(fit is _Fit.LATE or _is_more_specific(other, member) for other in certain)
    ]


def _is_visible(member: Member, caller: Declaration) -> bool:
    if "private" in member.modifiers:
        return member.scopes[-1] is caller.scopes[-1]
    return (
        "public" in member.modifiers
        or member.owner.kind == "interface"
        or member.file.package == caller.file.package
    )


def _is_more_specific(one: Member, other: Member) -> bool:
    narrow, wide = parameter_types(one), parameter_types(other)
    return narrow != wide and len(narrow) == len(wide) and _all_fit(narrow, wide) is _Fit.SURE


def _all_fit(arguments: Sequence[StaticType], parameters: Sequence[StaticType]) -> _Fit:
    return min(map(_fit, arguments, parameters), default=_Fit.SURE)


def _call_fit(member: Member, arguments: Sequence[StaticType]) -> _Fit:
    if not member.takes(len(arguments)):
        return _Fit.NO
    parameters = parameter_types(member)
    fit = _all_fit(arguments, parameters) if len(arguments) == len(parameters) else _Fit.NO
    if fit or not member.is_varargs:
        return fit
    spread = [*parameters[:-1], *[parameters[-1].array(-1)] * len(arguments)]
    return min(_all_fit(arguments, spread), _Fit.LATE)


def _fit(argument: StaticType, parameter: StaticType) -> _Fit:
    if argument.is_unknown:
        return _Fit.MAYBE
    if parameter.is_primitive:
        if not widens(argument.unboxed or "", parameter.name):
            return _Fit.NO
        return _Fit.SURE if argument.is_primitive else _Fit.LATE
    if argument.is_primitive:
        return min(_fit(StaticType(BOXES[argument.name]), parameter), _Fit.LATE)
    if parameter.is_unknown:
        return _Fit.MAYBE
    if argument is FUNCTION:
        is_plain = parameter.dimensions or parameter.name in jdk.FINAL_CLASSES or parameter.name == "Object"
        return _Fit.NO if is_plain else _Fit.MAYBE
    if argument is NULL:
        return _Fit.MAYBE if parameter.name == "?" else _Fit.SURE
    if parameter == StaticType("Object"):
        return _Fit.SURE
    if parameter.dimensions:
        if not argument.dimensions:
            return _Fit.NO
        element, wanted = argument.array(-1), parameter.array(-1)
        if element.is_primitive or wanted.is_primitive:
            return _Fit.SURE if element == wanted else _Fit.NO
        return _fit(element, wanted)
    if argument.dimensions:
        return _Fit.MAYBE if parameter.name in ("Serializable", "Cloneable") else _Fit.NO
    return _class_fit(argument, parameter)


def _class_fit(argument: StaticType, parameter: StaticType) -> _Fit:
    if parameter.declared:
        return (
            _Fit.SURE if argument.declared and parameter.declared in lineage(argument.declared) else _Fit.NO
        )
    outside = outside_ancestors(argument.declared) if argument.declared else {argument.name}
    if parameter.name in outside:
        return _Fit.SURE
    if not argument.declared and argument.name in jdk.FINAL_CLASSES:
        return _Fit.SURE if parameter.name in jdk.FINAL_CLASSES[argument.name] else _Fit.NO
    is_closed = parameter.name in jdk.FINAL_CLASSES or outside <= {"Object", "Serializable", "Cloneable"}
    return _Fit.NO if is_closed else _Fit.MAYBE


def may_override(one: Member, other: Member) -> bool:
    """Whether two methods of one name may have one signature, once type variables are filled in."""
    first, second = parameter_types(one), parameter_types(other)
    return len(first) == len(second) and all(map(_may_be_same, first, second))


def _may_be_same(one: StaticType, other: StaticType) -> bool:
    return one == other or any(
        variable.name == "?"
        and filled.dimensions >= variable.dimensions
        and not filled.array(-variable.dimensions).is_primitive
        for variable, filled in ((one, other), (other, one))
    )
