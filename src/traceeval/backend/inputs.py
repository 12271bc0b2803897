"""A driver's inputs. The backend lists them, and the core searches for other values to give them."""

from collections.abc import Callable, Sequence
from typing import Protocol, runtime_checkable

import attrs

from traceeval.program import Program

Scalar = bool | int | float | str


@attrs.frozen
class Input:
    """A literal that a driver passes or stores. One may lie inside another."""

    file: str
    start: int
    end: int
    """In bytes, of the whole literal, or of a list's items without its brackets."""
    value: Scalar | tuple[str, ...]
    """For a list, the source text of each item. The core joins those with commas."""


@attrs.frozen
class Inputs:
    """A driver that is ready to be given other inputs."""

    driver: Program
    """Its files, changed so that it checks no result, and ends well even if the library raises."""
    literals: Sequence[Input]
    """Their places are in `driver`."""
    spell: Callable[[Scalar, str], str]
    """The source text of a value, given the text of the literal that it replaces, which has its type."""


@runtime_checkable
class InputLister(Protocol):
    """What a `Rewriter` adds so that one test can become a family."""

    def inputs(self, driver: Program) -> Inputs:
        """Readies a driver for other inputs, and lists its literals. `driver` has none of the library's
        files.
        """
