"""A driver that repeats its calls. The backend writes the loop, and the core chooses what varies in it."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from traceeval.backend.inputs import Input, Inputs
from traceeval.program import Program

TURNS = "__TURNS__"
"""Stands for how many turns the loop takes. Like the next two, it is an identifier in any language."""
FIRST_STATE = "__FIRST_STATE__"
NEXT_STATE = "__NEXT_STATE__"
"""Stands for an expression of `*` and `%` on the state, whose product needs 47 bits."""
MULTIPLIER, MODULUS = 48271, 2147483647
"""Of that expression. It is Park and Miller's generator, whose period is longer than any run."""


@runtime_checkable
class LoopWriter(Protocol):
    """What a `Rewriter` adds so that a program can become a ladder of longer runs."""

    def loop(self, driver: Program, state: str) -> Inputs:
        """The driver without its checks, repeating its calls `TURNS` times, and the literals that may vary.

        A variable named `state` starts at `FIRST_STATE`, and each turn begins by setting it to `NEXT_STATE`.
        An error of the library ends only its turn. One that says that code is missing ends the program.
        """

    def state_in(self, driver: Program, file: str, state: str) -> str:
        """How one of the driver's files refers to that variable."""

    def computed(self, literal: Input, old: str, number: str) -> str | None:
        """Text for the place of a literal, whose text is `old`, given an expression for a whole number.

        For a whole number that is the number, and for a list, so many of its first items. None if this
        literal cannot be given that way.
        """

    def picked(self, literal: Input, options: Sequence[str], number: str) -> str:
        """An expression for one of these literals of the same type, given an expression for its position."""
