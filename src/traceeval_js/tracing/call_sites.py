"""What each engine inserts for a run that logs its calls. shim/logging.cjs is the run-time half."""

from collections.abc import Mapping

from tree_sitter import Node

from traceeval_js.parsing.outline import Definition, Module
from traceeval_js.parsing.syntax import parts
from traceeval_js.tracing import hazards
from traceeval_js.tracing.insertions import Insertions
from traceeval_js.tracing.probe import Probe, check_scope, directives_in, surround_body


class LoggingProbe(Probe):
    """The probe for a run that logs its calls.

    It also keeps `latest` at the innermost call of each node, so that the register leads to a call.
    """

    def is_tracked(self, function: Definition) -> bool:
        """Whether its calls end in the reverse order of their starts, and inserted code sees them end."""
        return function not in self._unguarded and not function.is_async and not function.is_generator

    def _top_level(self) -> None:
        _log_top_level(self.insertions, self._module, self._number(None))
        super()._top_level()

    def _entry(self, function: Definition, number: int) -> str:
        method = "beginChecked" if function in self._early else "begin"
        shim = self._shim
        return f"let {shim}outer={shim}.latest[{number}],{self._saved}={shim}.{method}({number});"

    def _exit(self, number: int) -> str:
        return f"{super()._exit(number)};{self._shim}.latest[{number}]={self._shim}outer"

    def _run_within(self, function: Definition, expression: Node) -> None:
        """Only the stack can tell which call this code belongs to, since that may not be logged yet."""
        if hazards.may_call(expression):
            self.insertions.wrap(expression, f"{self._shim}.restore({self._shim}.release(),(", "))")


def stack_readings(module: Module, numbers: Mapping[str, int], handle: str) -> Insertions:
    """For the second engine: a call at the start of each body, which reads the real stack.

    It takes the place of the breakpoint, which could not tell a new call from the next turn of a loop that a
    body begins with.
    """
    insertions = Insertions(handle)
    _log_top_level(insertions, module, numbers[module.name])
    for function in module.functions:
        surround_body(insertions, function, f"{handle}.begin({numbers[function.name]});", "")
    for node in module.flow:
        if node.type == "with_statement":
            check_scope(insertions, node, numbers[module.name])
    return insertions


def _log_top_level(insertions: Insertions, module: Module, number: int) -> None:
    statements = [node for node in parts(module.root) if node.type != "hash_bang_line"]
    directives = directives_in(statements)
    if code := statements[len(directives) :]:
        start, end = code[0].start_byte, code[-1].end_byte
    elif directives:
        start = end = directives[-1].end_byte
    elif module.source.startswith(b"#!"):
        start = end = module.source.find(b"\n") + 1
        if not start:
            return  # The file is one comment, to which nothing can be added.
    else:
        start = end = 0
    insertions.surround(start, end, f";{insertions.handle}.beginModule({number});", "")
