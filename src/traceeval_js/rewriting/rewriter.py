"""Gathers the ways of rewriting JavaScript into the one object that the core is given."""

from collections.abc import Iterator, Sequence

from traceeval.backend import Input, Inputs, Program, Renamed
from traceeval_js.rewriting.inputs import inputs_of
from traceeval_js.rewriting.loops import loop_of
from traceeval_js.rewriting.renaming import renamed_copies
from traceeval_js.rewriting.twins import twins


class JavaScriptRewriter:
    """Rewrites JavaScript programs into renamed copies and twins, and their drivers into loops."""

    language = "javascript"

    def rename(self, program: Program) -> Iterator[Renamed]:
        return renamed_copies(program)

    def inputs(self, driver: Program) -> Inputs:
        return inputs_of(driver)

    def vary_inputs(self, program: Program, driver_files: frozenset[str]) -> Iterator[Program]:
        return twins(program, driver_files)

    def loop(self, driver: Program, state: str) -> Inputs:
        return loop_of(driver, state)

    def state_in(self, driver: Program, file: str, state: str) -> str:
        return state

    def computed(self, literal: Input, old: str, number: str) -> str | None:
        if isinstance(literal.value, tuple):
            return f"...[{old}].slice(0, {number})"
        return None if old.endswith("n") else f"({number})"

    def picked(self, literal: Input, options: Sequence[str], number: str) -> str:
        return f"[{', '.join(options)}][{number}]"
