"""Renamed copies, twins and longer runs of a Python program."""

import contextlib
from collections.abc import Iterator, Sequence

from traceeval.backend import Input, Inputs, Program, Renamed
from traceeval_python.rewriting.inputs import inputs_of
from traceeval_python.rewriting.loops import loop_of
from traceeval_python.rewriting.renaming import renamed_copies
from traceeval_python.rewriting.twins import twins


class PythonRewriter:
    """A program that is nested too deeply to be written out again gets no copy."""

    language = "python"

    def rename(self, program: Program) -> Iterator[Renamed]:
        with contextlib.suppress(RecursionError):
            yield from renamed_copies(program)

    def vary_inputs(self, program: Program, driver_files: frozenset[str]) -> Iterator[Program]:
        with contextlib.suppress(RecursionError):
            yield from twins(program, driver_files)

    def inputs(self, driver: Program) -> Inputs:
        try:
            return inputs_of(driver)
        except RecursionError:
            return Inputs(driver, (), lambda _, old: old)

    def loop(self, driver: Program, state: str) -> Inputs:
        try:
            return loop_of(driver, state)
        except RecursionError:
            return Inputs(driver, (), lambda _, old: old)

    def state_in(self, driver: Program, file: str, state: str) -> str:
        return state

    def computed(self, literal: Input, old: str, number: str) -> str | None:
        return f"*[{old}][:{number}]" if isinstance(literal.value, tuple) else f"({number})"

    def picked(self, literal: Input, options: Sequence[str], number: str) -> str:
        return f"[{', '.join(options)}][{number}]"
