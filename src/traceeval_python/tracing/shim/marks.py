"""What the probe calls where a body starts. compiled_mark.c is the same in C."""

from sys import _getframe
from types import CodeType
from typing import Any

from .report import Witness


class Mark:
    """Stands for one node, as the last constant of each code object that belongs to it.

    So a copy of the code, such as `types.coroutine` makes, still belongs to the node.
    """

    __slots__ = ("callers", "has_entered", "number", "report", "settled")

    def __init__(self, number: int, report: Witness) -> None:
        self.number = number
        self.report = report
        self.callers: set[int] = set()
        self.has_entered = False
        self.settled: dict[int, CodeType] = {}
        """By identity, the code whose direct calls can show nothing new."""

    def enter(self) -> None:
        """Records the edge into the body that calls this.

        Near the recursion limit this may raise, and then the body does not start, as if its call had.
        """
        try:
            frame: Any = _getframe(2)
        except ValueError:
            return
        if id(frame.f_code) in self.settled:
            return
        direct = frame
        while frame is not None:
            constants = frame.f_code.co_consts
            if constants and type(mark := constants[-1]) is Mark:
                if mark.number not in self.callers:
                    self.report.edge(mark.number, self.number)
                    self.callers.add(mark.number)
                if frame is direct:
                    self.settled[id(frame.f_code)] = frame.f_code
                return
            frame = frame.f_back
        if not self.has_entered:
            self.has_entered = True
            self.report.entry(self.number)

    def forget(self) -> None:
        """Makes it report again what it has reported before, for the next test."""
        self.callers.clear()
        self.settled.clear()
        self.has_entered = False
