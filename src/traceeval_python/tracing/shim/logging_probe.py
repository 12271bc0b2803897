"""The probe for a run that logs its calls. Like the plain probe, it is inserted where each body starts."""

import ast
import sys
from collections.abc import Iterable
from sys import _getframe
from types import CodeType, FrameType
from typing import Any

from . import generator_expressions, observers
from .call_writer import NO_CALL, CallWriter
from .generator_expressions import ADOPTER, frame_of, hand_over_generators, method_call
from .naming import Definition
from .probe import is_docstring, place_of, placeholder_of, quoted_annotations
from .report import LOST, WHOLE, Witness


class Site:
    """Stands for one node, as the last constant of its code and of its generator expressions."""

    __slots__ = ("append", "callers", "calls_by_frame", "latest", "number", "report")

    def __init__(
        self, number: int, report: Witness, calls: CallWriter, calls_by_frame: dict[int, int]
    ) -> None:
        self.number, self.report, self.append = number, report, calls.append
        self.calls_by_frame = calls_by_frame
        """By a frame's hash, which is its address. A new frame at that address overwrites the entry."""
        self.callers: set[Site | None] = set()
        self.latest = NO_CALL

    def enter(self) -> None:
        """Logs the start of the body that calls this."""
        frame = _getframe(1)
        beneath = frame.f_back
        constants = beneath.f_code.co_consts if beneath else ()
        if constants and type(caller := constants[-1]) is Site:
            parent = self.calls_by_frame.get(hash(beneath), NO_CALL)
        else:
            caller, parent = _nearest_call(beneath)
        if caller not in self.callers:
            if caller is None:
                self.report.entry(self.number)
            else:
                self.report.edge(caller.number, self.number)
            self.callers.add(caller)
        self.latest = self.calls_by_frame[hash(frame)] = self.append(self.number, parent)

    def load(self) -> None:
        """Logs the start of the top-level code that calls this."""
        self.latest = self.calls_by_frame[hash(_getframe(1))] = self.append(self.number, NO_CALL)

    def adopt(self, generator: Any) -> Any:
        """Gives a new generator expression to the call that made it."""
        self.calls_by_frame[hash(frame_of(generator))] = _nearest_call(_getframe(1))[1]
        return generator


class _Part:
    """The last constant of code that is no node, such as a class body, and runs as part of one."""

    __slots__ = ("owner",)

    def __init__(self, owner: Site) -> None:
        self.owner = owner


_STARTING = (Site.enter.__code__, Site.load.__code__)


def _nearest_call(frame: FrameType | None) -> tuple[Site | None, int]:
    """The nearest node from this frame down, and the position of its call."""
    owner: Site | None = None
    while frame is not None:
        code = frame.f_code
        last = code.co_consts[-1] if code.co_consts else None
        if type(last) is Site:
            if owner is None or owner is last:
                return last, last.calls_by_frame.get(hash(frame), NO_CALL)
            break
        if type(last) is _Part:
            owner = owner or last.owner
        elif frame.f_back and (code is _STARTING[0] or code is _STARTING[1]):
            # A finalizer or signal handler has come between a call and the start of its body.
            frame = frame.f_back
        frame = frame.f_back
    # Only an annotation or type alias that is evaluated late runs away from the call that it belongs to.
    return owner, NO_CALL if owner is None else owner.latest


class LoggingProbe:
    """An engine that writes every call, as well as each new edge."""

    def __init__(self, numbers: dict[str, int], report: Witness, calls: CallWriter) -> None:
        self._report, self._calls = report, calls
        self._calls_by_frame: dict[int, int] = {}
        self._sites: dict[bytes, Site] = {}
        self.add(numbers)

    def add(self, numbers: dict[str, int]) -> None:
        """Makes more nodes known, before their file is compiled."""
        for name, number in numbers.items():
            site = Site(number, self._report, self._calls, self._calls_by_frame)
            self._sites.setdefault(placeholder_of(name), site)

    def compile(self, tree: ast.Module, filename: str, module: str, functions: list[Definition]) -> CodeType:
        return self.bind(self.instrument(tree, filename, module, functions), filename, module, [])

    @staticmethod
    def instrument(tree: ast.Module, filename: str, module: str, functions: list[Definition]) -> CodeType:
        """The code with a placeholder for each node, which can be stored."""
        hand_over_generators(tree)
        quoted = quoted_annotations(tree)
        for function in functions:
            syntax, placeholder = function.syntax, placeholder_of(function.name)
            if not isinstance(syntax, ast.Lambda):
                _insert_call(syntax.body, placeholder, "enter")
            elif syntax not in quoted:
                at = place_of(syntax.body)
                syntax.body = ast.BoolOp(
                    ast.Or(), [method_call(placeholder, "enter", [], at), syntax.body], **at
                )
        _insert_call(tree.body, placeholder_of(module), "load")
        return compile(tree, filename, "exec", dont_inherit=True)

    def bind(self, code: CodeType, filename: str, module: str, names: list[str]) -> CodeType:
        return self._bound(code, filename, self._sites[placeholder_of(module)])

    def _bound(self, code: CodeType, filename: str, around: Site) -> CodeType:
        """Swaps placeholders for their sites. Code with none of its own belongs to the code around it."""
        own = next((self._sites[c] for c in code.co_consts if type(c) is bytes and c in self._sites), None)
        site = own or around

        def bound(value: Any) -> Any:
            if type(value) is bytes and (value == ADOPTER or value in self._sites):
                return site
            return self._bound(value, filename, site) if type(value) is CodeType else value

        has_a_call = own is not None or code.co_name == generator_expressions.CODE_NAME
        constants = (*map(bound, code.co_consts), site if has_a_call else _Part(site))
        return code.replace(co_consts=constants, co_filename=filename)

    def start(self, sources: list[bytes]) -> None:
        observers.hide_shim_from(sources)

        def refuse(hook: object) -> None:
            # Looking at a frame is an audited event, so the hook would be called without end.
            self._report.note(LOST, "the calls of a program that adds an audit hook cannot be logged.")

        if any(b"addaudithook" in source for source in sources):
            sys.addaudithook = refuse
        self._report.note(WHOLE)

    def forget(self, nodes: Iterable[int]) -> None:
        """Reports edges again, and makes no earlier call a parent, as for a new log."""
        self._calls_by_frame.clear()
        for site in self._sites.values():
            site.callers.clear()
            site.latest = NO_CALL

    def finish(self) -> None:
        """Nothing can turn a probe off, so there is nothing to check."""


def _insert_call(body: list[ast.stmt], placeholder: bytes, method: str) -> None:
    """Inserts a call at the start of a body, after any docstring and imports from `__future__`."""
    position = int(bool(body) and is_docstring(body[0]))
    while position < len(body) and _is_from_future(body[position]):
        position += 1
    at = place_of(body[min(position, len(body) - 1)] if body else ast.Pass(lineno=1, col_offset=0))
    body.insert(position, ast.Expr(method_call(placeholder, method, [], at), **at))


def _is_from_future(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__" and not statement.level
