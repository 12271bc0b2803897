"""Which methods can run although no code spells their name."""

import ast
import contextlib
import functools
import importlib
import sys
import types
import warnings


def _dunders(words: str) -> tuple[str, ...]:
    return tuple(f"__{word}__" for word in words.split())


_ORDER = _dunders("lt le gt ge eq")
_TEXT = _dunders("repr str format")
_COPY = _dunders("copy deepcopy reduce reduce_ex getstate setstate getnewargs getnewargs_ex")
_CONTEXT = _dunders("enter exit")
_ASYNC = _dunders("aenter aexit aiter anext await")
_BINARY = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.MatMult: "matmul", ast.Div: "truediv",
    ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.Pow: "pow", ast.LShift: "lshift", ast.RShift: "rshift",
    ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor",
}  # fmt: skip

BY_SYNTAX: dict[type[ast.AST], tuple[str, ...]] = {
    **{kind: _dunders(f"{word} r{word} i{word}") for kind, word in _BINARY.items()},
    ast.Mod: _dunders("mod rmod imod") + _TEXT,
    **dict.fromkeys((ast.Lt, ast.LtE, ast.Gt, ast.GtE), _ORDER),
    **dict.fromkeys((ast.In, ast.NotIn), _dunders("contains eq")),
    **dict.fromkeys((ast.Eq, ast.Set, ast.SetComp, ast.Dict, ast.DictComp), _dunders("eq")),
    ast.Subscript: _dunders("getitem"),
    **dict.fromkeys((ast.AsyncWith, ast.AsyncFor, ast.Await), _ASYNC),
    ast.NotEq: _dunders("ne eq"),
    ast.USub: _dunders("neg"),
    ast.UAdd: _dunders("pos"),
    ast.Invert: _dunders("invert"),
    ast.With: _CONTEXT,
    ast.FormattedValue: _TEXT,
    ast.Delete: _dunders("delitem delattr"),
}

BY_NAME: dict[str, tuple[str, ...]] = {
    **{
        name: _dunders(f"{word} r{word} i{word}")
        for word in _BINARY.values()
        for name in (word, f"i{word}", f"{word}_")
    },
    **{word: _dunders(word) for word in ("abs", "neg", "pos", "invert", "ne", "round", "trunc", "dir")},
    **{word: _dunders(word) for word in ("floor", "ceil", "bytes", "complex", "reversed", "contains")},
    **{word: _dunders(word) for word in ("setitem", "delitem", "delattr")},
    **dict.fromkeys(("lt", "le", "gt", "ge", "sorted", "sort", "min", "max", "heapq", "bisect"), _ORDER),
    **dict.fromkeys(("heappush", "heapify", "insort", "nsmallest", "nlargest", "total_ordering"), _ORDER),
    **dict.fromkeys(("str", "repr", "ascii", "format", "print", "displayhook", "pprint", "pformat"), _TEXT),
    **dict.fromkeys(("traceback", "logging", "format_map"), _TEXT),
    **dict.fromkeys(("copy", "deepcopy", "pickle", "dumps", "loads", "Pickler"), _COPY),
    **dict.fromkeys(("enter_context", "ContextDecorator"), _CONTEXT),
    **dict.fromkeys(("sum", "accumulate"), _dunders("add radd")),
    **dict.fromkeys(("dict", "update", "OrderedDict"), ("keys", "__getitem__")),
    **dict.fromkeys(("eq", "set", "frozenset", "index", "count", "remove"), _dunders("eq")),
    **dict.fromkeys(("getitem", "itemgetter"), _dunders("getitem")),
    **dict.fromkeys(("wraps", "update_wrapper", "getdoc"), _dunders("doc name qualname wrapped")),
    **dict.fromkeys(("stdout", "stderr", "redirect_stdout", "redirect_stderr"), ("write", "flush")),
    "signature": _dunders("signature wrapped"),
    "divmod": _dunders("divmod rdivmod"),
    "int": _dunders("int trunc"),
    "float": _dunders("float"),
    "getsizeof": _dunders("sizeof"),
    "asyncio": _ASYNC,
}

ON_DEFINITION = frozenset(
    _dunders("init_subclass class_getitem subclasshook slots match_args")
)  # fmt: skip
"""Members that act even where the class is only subclassed or tested against."""
DUCK_TYPED = frozenset({"read", "readline", "readinto", "write", "flush", "close", "seek", "items", "keys"})
"""Methods that the standard library calls on what it is given."""
_TRIGGERED = frozenset(name for names in (*BY_SYNTAX.values(), *BY_NAME.values()) for name in names)
_PYTHON_2 = frozenset(_dunders("cmp nonzero unicode div rdiv idiv long getslice setslice delslice hex oct"))
_ACT_ON_IMPORT = frozenset({"antigravity", "this", "idlelib", "turtledemo", "tkinter", "turtle"})


def setter_of(name: str) -> str:
    """What a property's setter and deleter are looked up as, so that reading it does not keep them."""
    return f"{name}="


def is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def always_runs(member: str, *, tight: bool) -> bool:
    """Special methods that nearly any use of an object can reach, such as `__hash__` and `__iter__`."""
    if member in ("__eq__", "__getitem__"):
        return not tight
    return is_dunder(member) and member not in _TRIGGERED and member not in _PYTHON_2


def is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names or module == "__main__"


@functools.cache
def called_by_base(dotted: str) -> tuple[frozenset[str], frozenset[str]] | None:
    """The names, and prefixes such as `visit_`, that a standard class calls on its subclasses.

    None for any other class, which might call anything.
    """
    base = _standard_object(dotted)
    if base is None:
        return None
    names: set[str] = set()
    prefixes: set[str] = set()
    for owner in getattr(base, "__mro__", ()):
        names.update(getattr(owner, "__abstractmethods__", ()))
        if owner.__module__ in ("io", "_io"):
            names.update(dir(owner), DUCK_TYPED)
        for member in vars(owner).values():
            function = getattr(member, "__func__", getattr(member, "fget", member))
            if isinstance(function, types.FunctionType):
                code = function.__code__
                texts = [text for text in code.co_consts if isinstance(text, str) and text.isidentifier()]
                names.update(code.co_names, texts)
                prefixes.update(text for text in texts if text.endswith("_") and text[0] != "_")
    return frozenset(name for name in names if not is_dunder(name) or name in dir(base)), frozenset(prefixes)


def _standard_object(dotted: str) -> object:
    top, *rest = dotted.split(".")
    if top not in sys.stdlib_module_names or top in _ACT_ON_IMPORT or "__main__" in rest:
        return None
    with contextlib.suppress(ImportError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found: object = importlib.import_module(top)
        for part in rest:
            top = f"{top}.{part}"
            found = getattr(found, part) if hasattr(found, part) else importlib.import_module(top)
        return found
    return None
