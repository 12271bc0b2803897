"""Reads the report that the agent writes while a program runs."""

import re
import struct

from traceeval.backend import Execution, Failure, Observation, Outcome
from traceeval.backend.conditions import FEWEST_SEEDS, SEEDS_FOR_THE_CLOCK
from traceeval_java.toolchain.compiler import Compiled

# As in Report.java.
_PAIR = struct.Struct(">ii")
_OPENED, _STARTED_PROCESS, _FAILED, _READ_CLOCK = (0, 1), (0, 2), (0, 3), (0, 4)
_AGENT_FAILED = re.compile(r"^traceeval agent failed: (.*)", re.M)


def read_report(report: bytes, compiled: Compiled, execution: Execution) -> Observation:
    """Turns the agent's numbered calls into named edges. A damaged report gives a failed observation."""
    names = dict(enumerate(compiled.nodes, 1))
    pairs = [] if len(report) % _PAIR.size else list(_PAIR.iter_unpack(report))
    calls = [pair for pair in pairs if pair not in (_OPENED, _STARTED_PROCESS, _READ_CLOCK)]
    complaint = _AGENT_FAILED.search(execution.stderr) if execution.outcome is not Outcome.OK else None
    if complaint or _FAILED in pairs:
        cause = f" ({complaint[1]})" if complaint else ""
        return _broken(execution, f"the agent could not go on{cause}.")
    if pairs[:1] != [_OPENED] or not all(caller in names and callee in names for caller, callee in calls):
        said = (execution.stderr or execution.stdout).strip()[:500] if execution.exit_code else ""
        return _broken(execution, f"the agent's report is missing or was overwritten. {said}".strip())
    edges = tuple((names[caller], names[callee]) for caller, callee in calls)
    callers = {caller for caller, _ in edges}
    return Observation(
        execution=execution,
        nodes=tuple(name for name in names.values() if name in callers or not name.endswith(":<clinit>()")),
        edges=edges,
        started_process=_STARTED_PROCESS in pairs,
        node_files=compiled.node_files,
        seeds=SEEDS_FOR_THE_CLOCK if _READ_CLOCK in pairs else FEWEST_SEEDS,
    )


def _broken(execution: Execution, evidence: str) -> Observation:
    return Observation(execution=execution, failure=Failure(Outcome.TRACER_ERROR, evidence))
