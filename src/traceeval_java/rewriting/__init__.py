"""Renamed copies and twins of Java programs."""

from collections.abc import Iterator

from traceeval.backend import Inputs, Program, Renamed
from traceeval_java.rewriting.inputs import inputs_of
from traceeval_java.rewriting.renaming import renamed_copies
from traceeval_java.rewriting.twins import twins


class JavaRewriter:
    language = "java"

    def rename(self, program: Program) -> Iterator[Renamed]:
        return iter(renamed_copies(program))

    def inputs(self, driver: Program) -> Inputs:
        return inputs_of(driver)

    def vary_inputs(self, program: Program, driver_files: frozenset[str]) -> Iterator[Program]:
        return twins(program, driver_files)
