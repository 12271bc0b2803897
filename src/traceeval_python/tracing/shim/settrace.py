"""The second engine: the code runs as it was written, and the interpreter reports each start."""

import _thread
import ast
import opcode
import sys
from _weakref import ref
from collections.abc import Callable, Iterable
from types import CodeType, FrameType
from typing import Any

from .naming import Definition, first_line
from .report import CALLS, LOST, WHOLE, Witness

_RESUME, _LOAD_CONST = opcode.opmap["RESUME"], opcode.opmap["LOAD_CONST"]
_EXTENDED_ARG = opcode.EXTENDED_ARG
NOT_A_BODY = -2
_THREAD_STARTERS = ("start_new_thread", "start_new", "start_joinable_thread")
_set_trace, _get_trace = sys.settrace, sys.gettrace

Place = tuple[object, ...]
_Known = tuple[int, int, CodeType]
"""A node's number, the offset at which its body starts, and the code, kept so that its id stays its own."""


class SetTrace:
    """The second engine, which learns of calls from the interpreter's own trace hook."""

    def __init__(self, numbers: dict[str, int], report: Witness) -> None:
        self._numbers = numbers
        self._report = report
        self._known: dict[int, _Known] = {}
        self._by_content: dict[tuple[object, ...], _Known] = {}
        self._edges: set[tuple[int, int]] = set()
        self._listeners: dict[int, ref[Any]] = {}
        """For each running thread. Only the interpreter holds a listener, so one that it drops dies."""

    def add(self, numbers: dict[str, int]) -> None:
        self._numbers |= numbers

    def compile(self, tree: ast.Module, filename: str, module: str, functions: list[Definition]) -> CodeType:
        places: dict[Place, int] = {}
        for function in functions:
            syntax, number = function.syntax, self._numbers[function.name]
            place: Place = (
                (syntax.lineno, syntax.end_lineno, syntax.col_offset, syntax.end_col_offset)
                if isinstance(syntax, ast.Lambda)
                else (first_line(syntax), syntax.name)
            )
            if places.setdefault(place, number) != number:
                raise ValueError(f"this Python puts two lambdas at one place on line {syntax.lineno}")
        return self._compile(tree, filename, self._numbers[module], places)

    def _compile(self, tree: ast.Module, filename: str, module: int, places: dict[Place, int]) -> CodeType:
        code = compile(tree, filename, "exec", dont_inherit=True)
        self._learn(code, None, module, places)
        return code

    def _learn(self, code: CodeType, own: int | None, around: int, places: dict[Place, int]) -> None:
        number, start = (around, NOT_A_BODY) if own is None else (own, _start_of(code))
        self._known[id(code)] = self._by_content[_content(code)] = (number, start, code)
        lambdas = _places_of_lambdas(code)
        for index, inner in enumerate(code.co_consts):
            if type(inner) is CodeType:
                place = lambdas.get(index) or (inner.co_firstlineno, inner.co_name)
                self._learn(inner, places.get(place), number, places)

    def start(self, sources: list[bytes]) -> None:
        self._watch_for_rivals()
        for name in _THREAD_STARTERS:
            if hasattr(_thread, name):
                starter = self._listening_in_new_thread(getattr(_thread, name))
                setattr(_thread, name, starter)
                if hasattr(sys.modules.get("threading"), f"_{name}"):
                    setattr(sys.modules["threading"], f"_{name}", starter)
        self._listen()

    def forget(self, nodes: Iterable[int]) -> None:
        self._edges.clear()

    def finish(self) -> None:
        for thread in list(self._listeners):
            self._check(thread)
        self._report.note(WHOLE)

    def _listen(self) -> None:
        known, edges, identify, report = self._known, self._edges, self._identify, self._report

        def listener(frame: FrameType, event: str, argument: object) -> None:
            callee = known.get(id(frame.f_code)) or identify(frame.f_code)
            # Any other offset means that a generator resumes, or is closed before it began.
            if callee is None or frame.f_lasti != callee[1]:
                return
            beneath = frame.f_back
            while beneath is not None:
                if caller := known.get(id(beneath.f_code)):
                    if (edge := (caller[0], callee[0])) not in edges:
                        report.edge(*edge)
                        edges.add(edge)
                    return
                beneath = beneath.f_back
            report.entry(callee[0])

        self._install(listener)

    def _install(self, listener: Callable[[FrameType, str, object], None]) -> None:
        self._listeners[_thread.get_ident()] = ref(listener)
        _set_trace(listener)

    def _identify(self, code: CodeType) -> _Known | None:
        """Recognizes a copy of the program's code, such as `types.coroutine` makes."""
        original = self._by_content.get(_content(code))
        if original is None:
            return None
        self._known[id(code)] = known = (original[0], original[1], code)
        return known

    def _check(self, thread: int) -> None:
        listener = self._listeners.get(thread)
        if listener is None:
            return
        if listener() is None or (thread == _thread.get_ident() and _get_trace() is None):
            self._lose("Python turned the trace function off, as it does after a RecursionError")

    def _lose(self, reason: str) -> None:
        self._report.note(LOST, f"the settrace engine lost track: {reason}; use the probe engine.")

    def _listening_in_new_thread(self, start: Callable[..., Any]) -> Callable[..., Any]:
        def starter(function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
            def listen_and_run(*arguments: Any, **keywords: Any) -> None:
                self._listen()
                try:
                    function(*arguments, **keywords)
                finally:
                    self._check(_thread.get_ident())
                    del self._listeners[_thread.get_ident()]

            return start(listen_and_run if callable(function) else function, *arguments, **options)

        return starter

    def _watch_for_rivals(self) -> None:
        """Each of these replaces the listener, or installs code that runs while it is suspended."""
        rivals = [(sys, "settrace"), (sys, "setprofile"), (sys, "addaudithook")]
        rivals += [(sys, "_settraceallthreads"), (sys, "_setprofileallthreads")]
        rivals += [(getattr(sys, "monitoring", sys), "register_callback")]
        for module, name in rivals:
            if hasattr(module, name):
                setattr(module, name, self._losing(f"{module.__name__}.{name}", getattr(module, name)))
        sys.gettrace = lambda: None if _get_trace() is self._own_listener() else _get_trace()

    def _own_listener(self) -> object:
        listener = self._listeners.get(_thread.get_ident())
        return listener and listener()

    def _losing(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def rival(*arguments: Any, **keywords: Any) -> Any:
            self._lose(f"the program called {name}")
            return function(*arguments, **keywords)

        return rival


class CountingTrace(SetTrace):
    """The second engine, which here also counts the bodies that start."""

    _calls = 0

    def _listen(self) -> None:
        super()._listen()
        inner: Any = _get_trace()

        def listener(frame: FrameType, event: str, argument: object) -> None:
            inner(frame, event, argument)
            known = self._known.get(id(frame.f_code))
            self._calls += known is not None and frame.f_lasti == known[1]

        self._install(listener)

    def finish(self) -> None:
        self._report.note(CALLS, str(self._calls))
        super().finish()


def _content(code: CodeType) -> tuple[object, ...]:
    """What a copy shares with its original, and other code, even from the same text, does not."""
    return id(code.co_linetable), id(code.co_consts), code.co_firstlineno


def _start_of(code: CodeType) -> int:
    return code.co_code[::2].index(_RESUME) * 2


def _places_of_lambdas(code: CodeType) -> dict[int, Place]:
    """Finds each lambda's place, by its index among the constants.

    Only its load instruction has the column.
    """
    wanted = {i for i, c in enumerate(code.co_consts) if type(c) is CodeType and c.co_name == "<lambda>"}
    places: dict[int, Place] = {}
    if wanted:
        argument = 0
        for operation, low, place in zip(
            code.co_code[::2], code.co_code[1::2], code.co_positions(), strict=False
        ):
            argument |= low
            if operation == _LOAD_CONST and argument in wanted:
                places[argument] = place
            argument = argument << 8 if operation == _EXTENDED_ARG else 0
    return places
