"""Writes a test's parameters for a reader, without running any of the project's code."""

import enum
from types import BuiltinFunctionType, FunctionType
from typing import Any

_MOST_DEPTH = 12
_PLAIN = (str, bytes, bytearray, int, float, complex, bool, type(None), range, type(...))
_PLAIN_MODULES = frozenset({"datetime", "decimal", "fractions", "pathlib", "re", "uuid", "ipaddress"})


def written(value: Any, depth: int = 0) -> str:
    """A `__repr__` of the project's would be a call, so its objects are only named. Their source is shown."""
    kind = type(value)
    if kind in _PLAIN or (
        kind.__module__.partition(".")[0] in _PLAIN_MODULES
        and "__repr__" in {name for base in kind.__mro__[:-1] for name in vars(base)}
    ):
        try:
            return repr(value)
        except ValueError:
            return "<a very large number>"
    if depth > _MOST_DEPTH:
        return "..."
    if kind is dict:
        pairs = (f"{written(key, depth + 1)}: {written(item, depth + 1)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if kind in (list, tuple, set, frozenset):
        items = [written(item, depth + 1) for item in value]
        if kind in (list, tuple):
            return (
                f"[{', '.join(items)}]" if kind is list else f"({', '.join(items)}{',' * (len(items) == 1)})"
            )
        return "{" + ", ".join(sorted(items)) + "}" if items else "set()"
    if issubclass(kind, enum.Enum):
        return f"{kind.__qualname__}.{value._name_}"
    if issubclass(kind, type | FunctionType | BuiltinFunctionType):
        return str(value.__qualname__)
    return f"<a {kind.__qualname__}>"
