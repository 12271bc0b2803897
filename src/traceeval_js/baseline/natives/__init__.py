"""Models what the standard library does with the functions and objects that it is given."""

from traceeval_js.baseline.heap import Heap
from traceeval_js.baseline.natives import collections, functions, objects  # noqa: F401 (they register)
from traceeval_js.baseline.natives.registry import MODELS
from traceeval_js.baseline.values import ANY, Call, Cell, Native, Object

_ONLY_LOOKS = ("require:assert", "require:util", "require:path")
_DEFERS = ("require:fs", "require:stream", "require:zlib", "require:crypto")


def call_native(heap: Heap, function: Native, call: Call) -> None:
    """Analyses a call of a built-in or of a package's function, with its model if it has one."""
    path = function.path.removeprefix("globalThis.").removeprefix("global.")
    model = MODELS.get(path) or MODELS.get(f".{function.name}")
    if model is None and call.is_new:
        result: Cell | None = heap.cell(Object("native"))
    elif model is None and path.startswith("require:") and not path.startswith(_ONLY_LOOKS):
        result = _unknown_package(heap, call, is_deferred=path.startswith(_DEFERS))
    else:
        result = model(heap, call) if model else heap.cell(ANY)
    if result is not None:
        heap.flow(result, call.result)


def _unknown_package(heap: Heap, call: Call, *, is_deferred: bool) -> Cell:
    """Models a function of an unknown package, which is taken to call every function that it is given."""
    unknown = heap.cell(ANY)
    for argument in call.arguments_from(0):
        heap.invoke(argument, Call(None if is_deferred else call.caller, Cell(), (), Cell(), unknown))
    return unknown
