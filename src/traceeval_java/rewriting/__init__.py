"""Renamed copies, twins and longer runs of Java programs."""

from collections.abc import Iterator, Sequence

from traceeval.backend import Input, Inputs, Program, Renamed
from traceeval_java.rewriting import loops
from traceeval_java.rewriting.inputs import inputs_of
from traceeval_java.rewriting.renaming import renamed_copies
from traceeval_java.rewriting.twins import twins


class JavaRewriter:
    """Rewrites Java programs into renamed copies and twins, and their drivers into loops."""

    language = "java"

    def rename(self, program: Program) -> Iterator[Renamed]:
        return iter(renamed_copies(program))

    def inputs(self, driver: Program) -> Inputs:
        return inputs_of(driver)

    def vary_inputs(self, program: Program, driver_files: frozenset[str]) -> Iterator[Program]:
        return twins(program, driver_files)

    def loop(self, driver: Program, state: str) -> Inputs:
        return loops.loop_of(driver, state)

    def state_in(self, driver: Program, file: str, state: str) -> str:
        return loops.state_in(driver, file, state)

    def computed(self, literal: Input, old: str, number: str) -> str | None:
        return f"({number})" if old[-1] in "lL" else f"(int) ({number})"

    def picked(self, literal: Input, options: Sequence[str], number: str) -> str:
        return loops.picked(literal, options, number)
