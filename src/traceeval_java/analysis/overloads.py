"""Picks the overload that a call means, and infers its type variables, much as javac does."""

from collections.abc import Sequence

import attrs

from traceeval_java.analysis.jdk_api import jdk_type
from traceeval_java.analysis.model import NULL, OBJECT, UNKNOWN, Method, Type
from traceeval_java.parsing.primitives import BOXES, widens

_ARRAYS_ARE = frozenset({OBJECT, "java.lang.Cloneable", "java.io.Serializable"})


@attrs.frozen
class FunctionShape:
    """What a lambda or method reference shows before its target is known. None where it does not."""

    arity: int | None = None
    has_result: bool | None = None


Argument = Type | FunctionShape


_PHASES = ((False, False), (True, False), (True, True))
"""Whether javac allows boxing, and variable arguments, in each of its attempts."""


@attrs.frozen
class Overloads:
    """The methods that take as many arguments as one call has, and those arguments."""

    candidates: Sequence[Method]
    arguments: Sequence[Argument]

    def fitting(self) -> list[Method]:
        """The candidates that the arguments' types do not rule out."""
        return [
            method
            for method in self.candidates
            if any(_applies(method, self.arguments, *phase) for phase in _PHASES)
        ]

    def meant(self) -> Sequence[Method]:
        """The one that javac picks or, where the types do not tell for certain, all that it may."""
        if len(self.candidates) < 2:
            return self.candidates
        fitting = self.fitting()
        chosen = choose(fitting, self.arguments)
        if chosen is None or not all(map(_is_certain, self.arguments)):
            return fitting or self.candidates
        # `choose` does not know whether the caller may see it.
        is_open = "public" in chosen.flags or not chosen.owner.is_in_program
        return [chosen] if is_open or all(method.flags == chosen.flags for method in fitting) else fitting


def _is_certain(argument: Argument) -> bool:
    if not isinstance(argument, Type) or argument.variable:
        return False
    if argument.cls:
        return not argument.cls.has_unknown_ancestor
    return argument is NULL or argument.name in BOXES


def boxed(type_: Type) -> Type:
    """Returns the wrapper class of a primitive type, and any other type unchanged."""
    return jdk_type(f"java.lang.{BOXES[type_.name]}") if type_.is_primitive else type_


def choose(candidates: Sequence[Method], arguments: Sequence[Argument]) -> Method | None:
    """Picks the overload that a call means, in javac's phases: exact, with boxing, then with varargs.

    If none fits the types, it gives the first that takes this many arguments, or None.
    """
    possible = [method for method in candidates if method.takes(len(arguments))]
    if len(possible) > 1:
        for boxing, spreading in _PHASES:
            fitting = [method for method in possible if _applies(method, arguments, boxing, spreading)]
            if fitting:
                return min(fitting, key=lambda method: _rivals(method, fitting, len(arguments), spreading))
    return possible[0] if possible else None


def parameters_for(method: Method, arguments: Sequence[Argument]) -> Sequence[Type]:
    """The type that each argument is passed as."""
    if "varargs" not in method.flags or _applies(method, arguments, boxing=True, spreading=False):
        return method.parameters
    return _spread(method, len(arguments))


def _spread(method: Method, count: int) -> Sequence[Type]:
    return [
        *method.parameters[:-1],
        *[method.parameters[-1].array(-1)] * (count + 1 - len(method.parameters)),
    ]


def _applies(method: Method, arguments: Sequence[Argument], boxing: bool, spreading: bool) -> bool:
    if spreading and "varargs" not in method.flags:
        return False
    parameters = _spread(method, len(arguments)) if spreading else method.parameters
    return len(parameters) == len(arguments) and all(
        _accepts(parameter, argument, boxing)
        for parameter, argument in zip(parameters, arguments, strict=True)
    )


def _rivals(method: Method, fitting: Sequence[Method], count: int, spreading: bool) -> tuple[int, int]:
    """How many of the others it is not as specific as. Of two functional types, one with a result wins."""

    def parameters(of: Method) -> Sequence[Type]:
        return (
            _spread(of, max(count, *(len(each.parameters) for each in fitting)))
            if spreading
            else of.parameters
        )

    wider = sum(not all(map(is_subtype, parameters(method), parameters(other))) for other in fitting)
    functions = [parameter.cls.functional_method for parameter in method.parameters if parameter.cls]
    return wider, sum(function.result.name == "void" for function in functions if function)


def _accepts(parameter: Type, argument: Argument, boxing: bool) -> bool:
    if isinstance(argument, FunctionShape):
        if parameter.is_primitive or parameter.dimensions:
            return False
        if parameter.cls is None or parameter.variable:
            return True
        function = parameter.cls.functional_method
        return (
            function is not None
            and argument.arity in (None, len(function.parameters))
            and argument.has_result in (None, function.result.name != "void")
        )
    if argument is UNKNOWN or parameter.is_primitive == argument.is_primitive:
        return is_subtype(argument, parameter)
    if argument.is_primitive:
        return boxing and is_subtype(boxed(argument), parameter)
    return boxing and is_subtype(Type(argument.unboxed or "void"), parameter)


def is_subtype(narrow: Type, wide: Type) -> bool:
    """Says whether one erased type can be used as another, counting the widening of primitives.

    It says yes wherever a third party's class could make it so.
    """
    if narrow is UNKNOWN or narrow.erased == wide.erased:
        return True
    if narrow.is_primitive or wide.is_primitive:
        return widens(narrow.erased, wide.erased)
    if narrow is NULL or wide.erased == OBJECT:
        return True
    if narrow.dimensions and wide.dimensions:
        element, wanted = narrow.array(-1), wide.array(-1)
        return not element.is_primitive and not wanted.is_primitive and is_subtype(element, wanted)
    if narrow.dimensions or wide.dimensions:
        return wide.erased in _ARRAYS_ARE
    if narrow.cls is None:
        return wide.cls is None or (wide.cls.is_interface and not wide.cls.is_in_program)
    return wide.cls in narrow.cls.ancestors if wide.cls else narrow.cls.has_unknown_ancestor


def unify(pattern: Type, actual: Type, bindings: dict[str, Type]) -> None:
    """Fills in those of `bindings` that are still unknown, from where they stand in `pattern`."""
    if actual is UNKNOWN or actual is NULL:
        return
    if pattern.variable:
        if bindings.get(pattern.variable) is UNKNOWN and actual.dimensions >= pattern.dimensions:
            bindings[pattern.variable] = boxed(actual.array(-pattern.dimensions))
    elif pattern.arguments and pattern.cls and actual.cls:
        if pattern.cls in actual.cls.ancestors:
            pairs = zip(pattern.arguments, actual.bindings_for(pattern.cls).values(), strict=False)
        else:
            pairs = zip(pattern.bindings_for(actual.cls).values(), actual.arguments, strict=False)
        for inner, found in pairs:
            unify(inner, found, bindings)
