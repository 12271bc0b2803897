"""Turns parsed JSON, stored or received, into records, and records back into plain values.

To read a format, describe it with attrs classes and call `structured`. Fields that a class does not name are
ignored, so that a later release may add some.
"""

import contextlib
import enum
import math
from collections.abc import Callable, Mapping
from functools import partial
from types import GenericAlias
from typing import Annotated, Any, TypeVar, get_args, get_origin

import attrs
import cattrs
from cattrs.cols import list_structure_factory
from cattrs.gen import make_dict_structure_fn
from cattrs.v import format_exception

from traceeval.errors import InputError

Part = TypeVar("Part")
Hook = Callable[[Any, Any], Any]
Count = Annotated[int, "count"]
"""A whole number from 0 up that is small enough to add up and average."""
ADDED_LATER = {"added_later": True}

_LARGEST_COUNT = 2**53
_STORED_WHOLE: set[type] = set()


class _MisfitError(ValueError):
    def __init__(self, value: object, wanted: str) -> None:
        super().__init__(f"{'null' if value is None else repr(value):.40} stands where {wanted} belongs")


def structured(
    data: object, kind: type[Part], place: str, fix: str = "restore it, or build it again"
) -> Part:
    """Converts parsed JSON to a `kind`. If it does not fit, an `InputError` names `place`, the field and
    `fix`.
    """
    with contextlib.suppress(Exception):  # The other converter fails too, and says where.
        return _quick.structure(data, kind)
    try:
        return _converter.structure(data, kind)
    except (cattrs.BaseValidationError, LookupError, TypeError, ValueError, AttributeError) as error:
        cause = cattrs.transform_error(error, "", _explained)[0].replace(" @ .", " @ ").removesuffix(" @ ")
        raise InputError(f"{place} is damaged ({cause.replace(' @ ', ', at ')}); {fix}.") from None


def stored_whole(kind: type[Part]) -> type[Part]:
    """Marks a record that is stored with every field, so that a lost one is damage and not its default.

    A field that earlier releases did not store is exempt if it has `metadata=ADDED_LATER`.
    """
    _STORED_WHOLE.add(kind)
    return kind


def plain(value: object) -> Any:
    """A record as dicts, lists and scalars, without the fields that have their default."""
    return _converter.unstructure(value)


def _explained(error: BaseException, kind: type | None) -> str:
    if isinstance(error, _MisfitError | InputError):
        return str(error).rstrip(".")
    return "a field is missing" if isinstance(error, KeyError) else format_exception(error, kind)


def _text(value: object, _: type) -> str:
    if not isinstance(value, str):
        raise _MisfitError(value, "text")
    return value


def _truth(value: object, _: type) -> bool:
    if not isinstance(value, bool):
        raise _MisfitError(value, "true or false")
    return value


def _number(value: Any, _: type) -> float:
    """Spreadsheets and some servers put a number in quotes, so that is read too."""
    try:
        if not isinstance(value, bool) and math.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise _MisfitError(value, "a number")


def _whole(value: Any, kind: type) -> int:
    if type(value) is int:
        return value
    if not (number := _number(value, kind)).is_integer():
        raise _MisfitError(value, "a whole number")
    return int(number)


def _count(value: Any, kind: type) -> int:
    if not 0 <= (number := _whole(value, kind)) <= _LARGEST_COUNT:
        raise _MisfitError(value, "a count")
    return number


def _is_list(kind: Any) -> bool:
    return get_origin(kind) in (list, tuple, set, frozenset)


def _list_hook(converter: cattrs.Converter, kind: Any) -> Hook:
    container, members = get_origin(kind), get_args(kind)
    is_row = container is tuple and members[-1] is not ...
    is_of_texts = {*members} <= {str, ...}
    as_list: Any = GenericAlias(list, members[0])
    read_items = list_structure_factory(as_list, converter)

    def read(value: Any, _: type) -> Any:
        if not isinstance(value, (list, tuple)):
            raise _MisfitError(value, "a list")
        if is_row and len(value) != len(members):
            raise _MisfitError(value, f"a list of {len(members)}")
        if is_of_texts:
            try:
                "".join(value)  # The quickest check that all are text.
                return container(value)
            except TypeError:
                pass
        if is_row:
            return tuple(map(converter.structure, value, members))
        return container(read_items(value, kind))

    return read


def _record_hook(converter: cattrs.Converter, kind: Any) -> Hook:
    read_fields: Hook = make_dict_structure_fn(kind, converter)
    fields = attrs.fields(kind) if kind in _STORED_WHOLE else ()
    required = [field.name for field in fields if field.metadata != ADDED_LATER]

    def read(value: object, _: type) -> Any:
        if type(value) is kind:
            return value
        if not isinstance(value, (dict, Mapping)):
            raise _MisfitError(value, "an object")
        for name in required:
            if name not in value:
                raise InputError(f"{name!r} is missing")
        return read_fields(value, kind)

    return read


def _new_converter(*, explains: bool) -> cattrs.Converter:
    converter = cattrs.Converter(omit_if_default=True, detailed_validation=explains)
    # Left to itself, cattrs reads null as the text "None", and a text as the list of its letters.
    scalars: dict[Any, Hook] = {str: _text, bool: _truth, float: _number, int: _whole}
    for scalar, hook in scalars.items():
        converter.register_structure_hook(scalar, hook)
    converter.register_structure_hook(enum.StrEnum, lambda value, kind: kind(value))
    converter.register_structure_hook_func(lambda kind: kind == Count, _count)
    converter.register_structure_hook_factory(_is_list, partial(_list_hook, converter))
    converter.register_structure_hook_factory(attrs.has, partial(_record_hook, converter))
    return converter


_converter = _new_converter(explains=True)
_quick = _new_converter(explains=False)
"""Has the same rules, and is quicker because it does not keep track of where it is."""
