"""The file in which a probe reports what it saw of a program's run, and its one reader.

The file is `report` in the workspace's root. It is a series of records, each a letter, a text in UTF-8
and a zero byte. A probe writes each record at once, since the program may end at any time. It may also map
the file into memory, so zero bytes after the last record mean nothing. docs/backends.md lists the records.
"""

import enum
from collections.abc import Callable, Mapping, Sequence
from typing import Self

import attrs

from traceeval.backend.conditions import FEWEST_SEEDS, SEEDS_FOR_HASH_ORDER, SEEDS_FOR_THE_CLOCK
from traceeval.backend.records import Failure, Observation
from traceeval.graph import Edge
from traceeval.sandbox import Execution, Outcome, Workspace

REPORT_FILE = "report"
REPORT_HEADER = b"o\0"
"""The first record, by which a report that was emptied or replaced shows."""
_FULL = b"!"
"""What a probe whose file has a fixed size writes over the first byte, when a record does not fit."""

_MISSING = "the tracer's report is missing."
_DAMAGED = "the tracer's report was damaged or could not be written, so the graph may be partial."
_TOO_LARGE = "the graph does not fit in its file; --max-file allows more."
_UNCONFIRMED = "it ended before the engine could confirm that it saw every call."


class Note(enum.StrEnum):
    """The letters of the records that tell of a run as a whole."""

    WHOLE = "w"
    """The probe vouches that it misses no call."""
    LOST = "l"
    """It takes that back, and says why."""
    SYNTAX_ERROR = "s"
    OUT_OF_MEMORY = "m"
    STARTED_PROCESS = "p"
    READ_THE_CLOCK = "c"
    USED_RANDOM_NUMBERS = "r"
    LOADED = "i"
    """The path of a file whose top-level code is about to run."""
    CALLS = "k"
    """How many bodies have started."""


@attrs.frozen(kw_only=True)
class ProbeReport:
    """What a probe wrote of one run. `read_report` gives it, and `observation` is what a tracer returns."""

    damage: str | None = None
    """Why the file could not be read. The rest is then empty."""
    nodes: tuple[str, ...] = ()
    node_files: Mapping[str, str] = attrs.Factory(dict)
    """For the nodes that the probe named itself."""
    edges: tuple[Edge, ...] = ()
    calls: Sequence[tuple[str, int | None]] = ()
    """If the probe wrote every call: its node, and the position of its parent."""
    notes: Mapping[Note, Sequence[str]] = attrs.Factory(dict)
    """The texts of each kind of note that was written, in order."""

    def without(self, note: Note) -> Self:
        """Returns the report as if the probe had written no note of this kind."""
        return attrs.evolve(self, notes={kind: texts for kind, texts in self.notes.items() if kind != note})

    def observation(self, execution: Execution, *, logs_calls: bool = False) -> Observation:
        """Returns the run's graph, or the failure that the report shows.

        With `logs_calls`, the calls that the probe wrote become the call log.
        """
        log = None
        if logs_calls:
            from traceeval.call_log import CallLog  # Only a run that logs its calls pays for numpy.

            log = CallLog(self.calls)
        if failure := self._failure(execution):
            return Observation(execution=execution, failure=failure, call_log=log)
        counts = self.notes.get(Note.CALLS)
        return Observation(
            execution=execution,
            nodes=self.nodes,
            edges=self.edges,
            node_files=self.node_files or None,
            started_process=Note.STARTED_PROCESS in self.notes,
            seeds=self._seeds(),
            calls=int(counts[-1]) if counts else len(self.calls) or None,
            call_log=log,
        )

    def _failure(self, execution: Execution) -> Failure | None:
        ended_well = execution.outcome is Outcome.OK
        if self.damage:
            # A runtime that cannot start, or cannot load the probe, says why.
            said = "" if ended_well else (execution.stderr or execution.stdout).strip()
            return Failure(Outcome.TRACER_ERROR, f"{self.damage} {_ends_of(said)}".strip())
        if not ended_well and Note.SYNTAX_ERROR in self.notes:
            return Failure(Outcome.SYNTAX_ERROR, self.notes[Note.SYNTAX_ERROR][0])
        if not ended_well and Note.OUT_OF_MEMORY in self.notes:
            evidence = f"{self.notes[Note.OUT_OF_MEMORY][0]}; --max-memory allows more."
            return Failure(Outcome.OUT_OF_MEMORY, evidence)
        if Note.LOST in self.notes:
            return Failure(Outcome.TRACER_ERROR, self.notes[Note.LOST][0])
        if ended_well and Note.WHOLE not in self.notes:
            return Failure(Outcome.TRACER_ERROR, _UNCONFIRMED)
        return None

    def _seeds(self) -> int:
        if Note.READ_THE_CLOCK in self.notes:
            return SEEDS_FOR_THE_CLOCK
        return SEEDS_FOR_HASH_ORDER if Note.USED_RANDOM_NUMBERS in self.notes else FEWEST_SEEDS


def read_report(
    workspace: Workspace, names: Sequence[str | None] = (), node_of: Callable[[str], str] = str
) -> ProbeReport:
    """Reads the report that a run left in the workspace's root. A bad one comes back with its `damage`.

    `names` has the node of each number, or None for a number that is not used. Nodes that the probe names
    itself get the numbers after those. `node_of` gives the node for a function as a `b` record spells it.
    """
    written = workspace.read(REPORT_FILE)
    if not written:
        return ProbeReport(damage=_MISSING)
    if written.startswith(_FULL):
        return ProbeReport(damage=_TOO_LARGE)
    if not written.startswith(REPORT_HEADER) or not written.endswith(b"\0"):
        return ProbeReport(damage=_DAMAGED)
    try:
        records = written.rstrip(b"\0").decode("utf-8", "surrogatepass").split("\0")
        return _parse(records[1:], names, node_of)
    except (ValueError, LookupError):
        return ProbeReport(damage=_DAMAGED)


def _parse(records: list[str], names: Sequence[str | None], node_of: Callable[[str], str]) -> ProbeReport:
    nodes = {number: name for number, name in enumerate(names) if name is not None}
    node_files: dict[str, str] = {}
    edges: dict[Edge, None] = {}
    calls: list[tuple[str, int | None]] = []
    positions: dict[str, int] = {}
    notes: dict[Note, list[str]] = {}
    file, next_number = "", len(names)
    for record in records:
        kind, text = record[0], record[1:]
        if kind == "n":
            nodes[next_number], node_files[text] = text, file
            next_number += 1
        elif kind == "e":
            caller, callee = text.split(" ")
            edges[nodes[int(caller)], nodes[int(callee)]] = None
        elif kind == "f":
            file = text
        elif kind == "b":
            own_id, parent_id, spelling = text.split(" ", 2)
            node, parent = node_of(spelling), positions[parent_id] if parent_id else None
            if parent is not None:
                edges[calls[parent][0], node] = None
            positions[own_id] = len(calls)
            calls.append((node, parent))
        else:
            notes.setdefault(Note(kind), []).append(text)
    if not all(count.isdecimal() for count in notes.get(Note.CALLS, ())):
        raise ValueError("A count of calls is no number.")
    return ProbeReport(
        nodes=tuple(nodes.values()), node_files=node_files, edges=tuple(edges), calls=calls, notes=notes
    )


def _ends_of(message: str, most: int = 500) -> str:
    """Shortens a message in its middle, since some runtimes put the cause first and some last."""
    return message if len(message) <= most else f"{message[: most // 2]} ... {message[-most // 2 :]}"
