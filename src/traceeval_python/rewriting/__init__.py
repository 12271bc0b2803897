"""Renamed copies and twins of a Python program."""

import contextlib
from collections.abc import Iterator

from traceeval.backend import Inputs, Program, Renamed
from traceeval_python.rewriting.inputs import inputs_of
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
