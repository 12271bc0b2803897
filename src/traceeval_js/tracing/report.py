"""Reads what the shim wrote: one JSON list a line, each appended as soon as it was known."""

import json

import attrs

from traceeval.backend import Edge
from traceeval_js.tracing.plan import Plan

HEADER = b"traceeval report 1\n"
"""Written before the run, so a report that was emptied or replaced shows."""

_DAMAGED = "the tracer's report was damaged or could not be written, so the graph may be partial."


@attrs.frozen
class Report:
    """What the shim recorded of one run. `trouble` says why it cannot be trusted, if it cannot."""

    edges: tuple[Edge, ...] = ()
    started_process: bool = False
    saw_entry: bool = False
    trouble: str | None = None
    consulted: frozenset[str] = frozenset()
    """`clock` and `random`, if the run was watched for them."""
    loads: int = 0
    calls: int | None = None
    """Of functions, if they were counted."""


def read_report(written: bytes | None, plan: Plan, entry: str) -> Report:
    """Parses the shim's report and names its edges. A missing or damaged one comes back as `trouble`."""
    if written is None or not written.startswith(HEADER) or not written.endswith(b"\n"):
        return Report(trouble=_DAMAGED)
    names = dict(enumerate(plan.nodes, 1))
    edges, report = [], Report()
    try:
        for line in written[len(HEADER) :].splitlines():
            match json.loads(line):
                case [int(caller), int(callee)]:
                    edges.append((names[caller], names[callee]))
                case ["loaded", path]:
                    report = attrs.evolve(
                        report, saw_entry=report.saw_entry or path == entry, loads=report.loads + 1
                    )
                case ["consulted", str(what)]:
                    report = attrs.evolve(report, consulted=report.consulted | {what})
                case ["calls", int(calls)]:
                    report = attrs.evolve(report, calls=calls)
                case ["process"]:
                    report = attrs.evolve(report, started_process=True)
                case ["lost", str(reason)]:
                    return Report(trouble=reason)
                case _:
                    return Report(trouble=_DAMAGED)
    except (ValueError, KeyError):
        return Report(trouble=_DAMAGED)
    return attrs.evolve(report, edges=tuple(edges))
