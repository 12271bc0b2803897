"""What one traced run witnessed."""

from typing import TYPE_CHECKING

import attrs

from traceeval.common.text import printable_lines
from traceeval.errors import TraceEvalError
from traceeval.graph import CallGraph, Edge
from traceeval.sandbox import Outcome

if TYPE_CHECKING:
    from traceeval.call_log import CallLog

_WHAT_HAPPENED = {
    Outcome.OK: "ran to its end",
    Outcome.INVALID_PROGRAM: "is not one that can be run",
    Outcome.SYNTAX_ERROR: "has a syntax error",
    Outcome.COMPILE_ERROR: "does not compile",
    Outcome.CRASH: "crashed",
    Outcome.SIGNAL: "was killed by a signal",
    Outcome.TIMEOUT: "timed out",
    Outcome.OUT_OF_MEMORY: "ran out of memory",
    Outcome.TOO_MUCH_OUTPUT: "wrote too much",
    Outcome.TOO_MANY_CALLS: "made too many calls to log",
    Outcome.TRACER_ERROR: "could not be traced",
}


@attrs.frozen(kw_only=True, repr=False)
class Trace:
    """The result of running a program under the tracer: how it ended, what it printed, and its
    graph if ok.
    """

    outcome: Outcome
    evidence: str = ""
    """Why the outcome is not `ok`."""
    graph: CallGraph | None = None
    """None unless the outcome is `ok`: a partial graph is never handed out."""
    edges: tuple[Edge, ...] = ()
    """The graph's edges in first-seen order."""
    calls: "CallLog | None" = None
    """The call log, if it was asked for with `calls=True` and the outcome is `ok`."""
    stdout: str = ""
    stderr: str = ""
    exit_code: int | None = None
    started_process: bool = False
    """Whether it started another process or a worker, whose calls are not in the graph."""
    language: str | None = None
    engine: str | None = None
    runtime: str | None = None
    confinement: str | None = None

    @property
    def ok(self) -> bool:
        return self.outcome is Outcome.OK

    def describe(self) -> str:
        happened = f"The program {_WHAT_HAPPENED[self.outcome]}"
        return f"{happened}: {printable_lines(self.evidence)}" if self.evidence else f"{happened}."

    def _repr_html_(self) -> str:
        from traceeval.drawing.notebook import card, graph_html

        return card(
            f"The program {_WHAT_HAPPENED[self.outcome]}.",
            graph_html(self.graph.nodes, self.graph.edges) if self.graph else "",
            texts={"evidence": self.evidence, "stdout": self.stdout, "stderr": self.stderr},
            footer=f"{self.engine} on {self.runtime}; confinement: {self.confinement}" if self.engine else "",
        )

    def __repr__(self) -> str:
        detail = f"{len(self.edges)} edges" if self.ok else repr(self.evidence[:80])
        return f"<Trace {self.outcome}: {detail}; {self.engine} on {self.runtime}>"


if TYPE_CHECKING:

    class OkTrace(Trace):
        """Tells a type checker that what `trace` returns has a graph."""

        graph: CallGraph

else:
    OkTrace = Trace


class TraceError(TraceEvalError):
    """A run did not end well. `trace` has the outcome and its evidence."""

    def __init__(self, trace: Trace) -> None:
        super().__init__(trace)
        self.trace = trace
        if trace.outcome is Outcome.INVALID_PROGRAM:
            self.exit_status = 2

    def __str__(self) -> str:
        return self.trace.describe()
