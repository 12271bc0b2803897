"""Writes a recording to a folder and reads it back. docs/formats.md describes the files."""

import json
from pathlib import Path
from typing import Any

import attrs

from traceeval.backend import Node, Origin, Skipped
from traceeval.backend.suites import Verdict
from traceeval.common.shapes import plain, structured
from traceeval.common.textfiles import read_lines
from traceeval.common.textfiles.json_text import json_bytes, parse_json
from traceeval.common.textfiles.versions import read_stored
from traceeval.common.textfiles.whole import write_whole, writing_whole
from traceeval.errors import InputError
from traceeval.graph import Edge
from traceeval.recording.log import numbered
from traceeval.recording.recording import RecordedSuite, RecordedTest, Recording

FORMAT = 1
HEAD = "recording.json"
UNFINISHED = "unfinished"
"""The folder of a recording's logs, which is there until it is complete."""

_Pairs = list[tuple[int, int]]


@attrs.frozen(kw_only=True)
class _Head:
    origin: Origin
    is_isolated: bool
    tests: int
    suites: list[RecordedSuite]
    problems: list[Skipped]
    nodes: list[Node]
    loading_edges: _Pairs


@attrs.frozen(kw_only=True)
class _Line:
    id: str
    file: str
    language: str
    verdict: Verdict
    edges: _Pairs
    entered: list[int]
    detail: str = ""


def write_recording(recording: Recording, folder: Path) -> None:
    """Stores a recording in a folder. The head file goes last, so a folder that has one is complete."""
    numbers = {name: number for number, name in enumerate(recording.nodes)}
    (folder / HEAD).unlink(missing_ok=True)
    write_whole(folder / "callgraph.json", json_bytes(recording.to_dict()))
    with writing_whole(folder / "tests.jsonl") as stream:
        for test in recording.tests.values():
            line = attrs.asdict(test, recurse=False) | {
                "edges": numbered(test.edges, numbers),
                "entered": [numbers[name] for name in test.entered],
            }
            stream.write(json_bytes(line, indent=None))
    head = _Head(
        origin=recording.origin,
        is_isolated=recording.is_isolated,
        tests=len(recording.tests),
        suites=list(recording.suites),
        problems=list(recording.problems),
        nodes=list(recording.nodes.values()),
        loading_edges=numbered(recording.loading_edges, numbers),
    )
    fields = {"format": FORMAT, **plain(head)}
    lines = ",\n".join(f'  "{name}": {json.dumps(value)}' for name, value in fields.items())
    write_whole(folder / HEAD, f"{{\n{lines}\n}}\n".encode())


def read_recording(folder: Path) -> Recording:
    """Reads a stored recording. Raises `InputError` if the folder is not one, or is unfinished or damaged."""
    if not (folder / HEAD).exists():
        if (folder / UNFINISHED).is_dir():
            raise InputError(f"{folder} is unfinished; run the same `traceeval record` again to continue.")
        raise InputError(f"{folder} is not a recording; check the path, or make one with `traceeval record`.")
    head = structured(read_stored(folder / HEAD, FORMAT), _Head, str(folder / HEAD))
    names = dict(enumerate(node.name for node in head.nodes))
    shared: dict[tuple[int, int], Edge] = {}

    def edges(pairs: _Pairs) -> tuple[Edge, ...]:
        return tuple(sorted(shared.setdefault(pair, (names[pair[0]], names[pair[1]])) for pair in pairs))

    path, tests = folder / "tests.jsonl", {}
    try:
        for number, text in read_lines(path):
            line = structured(
                parse_json(text, str(path), first_line=number), _Line, f"{path}, line {number},"
            )
            named: dict[str, Any] = {
                "edges": edges(line.edges),
                "entered": tuple(names[one] for one in line.entered),
            }
            tests[line.id] = RecordedTest(**attrs.asdict(line, recurse=False) | named)
        loading_edges = edges(head.loading_edges)
    except KeyError as error:
        raise InputError(f"{folder} refers to node {error}, which it lacks; record it again.") from None
    if len(tests) != head.tests:
        raise InputError(
            f"{path} has {len(tests):,} of its {head.tests:,} tests; restore it, or record again."
        )
    return Recording(
        origin=head.origin,
        is_isolated=head.is_isolated,
        suites=tuple(head.suites),
        nodes={node.name: node for node in head.nodes},
        tests=tests,
        loading_edges=loading_edges,
        problems=tuple(head.problems),
    )
