"""The `Rewriter` for JavaScript."""

from collections.abc import Iterator

from traceeval.backend import Inputs, Program, Renamed
from traceeval_js.rewriting.inputs import inputs_of
from traceeval_js.rewriting.renaming import renamed_copies
from traceeval_js.rewriting.twins import twins


class JavaScriptRewriter:
    language = "javascript"

    def rename(self, program: Program) -> Iterator[Renamed]:
        return renamed_copies(program)

    def inputs(self, driver: Program) -> Inputs:
        return inputs_of(driver)

    def vary_inputs(self, program: Program, driver_files: frozenset[str]) -> Iterator[Program]:
        return twins(program, driver_files)
