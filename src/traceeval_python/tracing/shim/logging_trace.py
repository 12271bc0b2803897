"""The second engine, for a run that logs its calls."""

import ast
from collections.abc import Iterable
from sys import _getframe
from types import CodeType, FrameType
from typing import Any

from . import generator_expressions
from .call_writer import NO_CALL, CallWriter
from .generator_expressions import ADOPTER, frame_of, hand_over_generators
from .report import Witness
from .settrace import NOT_A_BODY, Place, SetTrace


class LoggingTrace(SetTrace):
    """The second engine, logging every call. The code runs as written, but for its generator expressions."""

    def __init__(self, numbers: dict[str, int], report: Witness, calls: CallWriter) -> None:
        super().__init__(numbers, report)
        self._calls = calls
        self._modules: set[int] = set()
        """The ids of top-level code."""
        self._calls_by_frame: dict[int, int] = {}
        """By a frame's hash, which is its address. A new frame at that address overwrites the entry."""
        self._latest: dict[int, int] = {}
        """By node."""

    def _compile(self, tree: ast.Module, filename: str, module: int, places: dict[Place, int]) -> CodeType:
        hand_over_generators(tree)
        code = self._with_adopter(compile(tree, filename, "exec", dont_inherit=True))
        self._learn(code, module, module, places)
        self._modules.add(id(code))
        return code

    def _with_adopter(self, code: CodeType) -> CodeType:
        def bound(value: Any) -> Any:
            if type(value) is bytes and value == ADOPTER:
                return self
            return self._with_adopter(value) if type(value) is CodeType else value

        return code.replace(co_consts=tuple(map(bound, code.co_consts)))

    def adopt(self, generator: Any) -> Any:
        """Gives a new generator expression to the call that made it."""
        self._calls_by_frame[hash(frame_of(generator))] = self._nearest_call(_getframe(1))[1]
        return generator

    def forget(self, nodes: Iterable[int]) -> None:
        super().forget(nodes)
        self._calls_by_frame.clear()
        self._latest.clear()

    def _listen(self) -> None:
        known, identify, edges, report = self._known, self._identify, self._edges, self._report
        modules, nearest_call, append = self._modules, self._nearest_call, self._calls.append
        calls_by_frame, latest = self._calls_by_frame, self._latest

        def listener(frame: FrameType, event: str, argument: object) -> None:
            callee = known.get(id(frame.f_code)) or identify(frame.f_code)
            if callee is None or frame.f_lasti != callee[1]:
                return
            node, parent = callee[0], NO_CALL
            if id(callee[2]) not in modules:
                caller, parent = nearest_call(frame.f_back)
                if caller is None:
                    report.entry(node)
                elif (caller, node) not in edges:
                    report.edge(caller, node)
                    edges.add((caller, node))
            latest[node] = calls_by_frame[hash(frame)] = append(node, parent)

        self._install(listener)

    def _nearest_call(self, frame: FrameType | None) -> tuple[int | None, int]:
        """The nearest node from this frame down, and the position of its call."""
        owner = None
        while frame is not None:
            if known := self._known.get(id(frame.f_code)):
                if owner is not None and owner != known[0]:
                    break
                owner = known[0]
                if known[1] != NOT_A_BODY or known[2].co_name == generator_expressions.CODE_NAME:
                    return owner, self._calls_by_frame.get(hash(frame), NO_CALL)
            frame = frame.f_back
        return owner, NO_CALL if owner is None else self._latest.get(owner, NO_CALL)
