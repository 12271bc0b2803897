"""Renamed copies and twins of Java programs."""

from collections.abc import Iterator

from traceeval.backend import Program, Renamed
from traceeval_java.rewriting.renaming import renamed_copies
from traceeval_java.rewriting.twins import twins


class JavaRewriter:
    language = "java"

    def rename(self, program: Program) -> Iterator[Renamed]:
        return iter(renamed_copies(program))

    def vary_inputs(self, program: Program, driver_files: frozenset[str]) -> Iterator[Program]:
        return twins(program, driver_files)
