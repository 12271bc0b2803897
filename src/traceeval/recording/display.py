"""Displays a recording in a terminal or a notebook."""

from collections import Counter

from traceeval.common.text import counted
from traceeval.drawing.notebook import card, graph_html, lines, table
from traceeval.recording.recording import Recording

_MOST_LISTED = 10


def recording_text(recording: Recording) -> str:
    """Summarizes a recording for a terminal: its main figures, and whatever went wrong."""
    return "\n".join([_heading(recording), *_facts(recording), *_troubles(recording)])


def recording_html(recording: Recording) -> str:
    """Summarizes a recording for a notebook: its figures, its largest test files and its graph."""
    tests = Counter(test.file for test in recording.tests.values())
    passed = Counter(test.file for test in recording.tests.values() if test.passed)
    rows = [[file, f"{count:,}", f"{passed[file]:,}"] for file, count in tests.most_common(_MOST_LISTED)]
    more = [f"And {counted(len(tests) - len(rows), 'more file')}."] if len(tests) > len(rows) else []
    body = lines(_facts(recording)) + table(["file", "tests", "passed"], rows) + lines(more)
    return card(
        _heading(recording),
        body + graph_html(recording.graph.nodes, recording.graph.edges),
        texts={"Trouble": "\n".join(_troubles(recording))},
    )


def _heading(recording: Recording) -> str:
    verdicts = ", ".join(f"{count:,} {verdict}" for verdict, count in recording.summary()["verdicts"].items())
    how = ", each isolated" if recording.is_isolated else ""
    return f"{recording.origin.name}: {counted(len(recording.tests), 'test')}{how} ({verdicts or 'none ran'})"


def _facts(recording: Recording) -> list[str]:
    functions = {name for name, node in recording.nodes.items() if node.kind != "top_level"}
    ran = set().union(*recording.graph.edges, *(test.entered for test in recording.tests.values()))
    return [
        *(f"{suite.facts.runner} on {suite.facts.runtime}" for suite in recording.suites[:_MOST_LISTED]),
        f"{counted(len(recording.graph.edges), 'edge')}; "
        f"{len(functions & ran):,} of {counted(len(functions), 'function')} ran.",
    ]


def _troubles(recording: Recording) -> list[str]:
    failed = [test for test in recording.tests.values() if test.verdict not in ("passed", "skipped")]
    kinds = (
        [f"Not installed: {lack}" for lack in recording.summary()["missing"]],
        [f"{one.file or '.'}: {one.reason}. {_last_line(one.detail)}" for one in recording.problems],
        [f"{test.verdict}: {test.id}. {_last_line(test.detail)}" for test in failed],
    )
    return [
        line.strip()
        for kind in kinds
        for line in (
            *kind[:_MOST_LISTED],
            *([f"and {len(kind) - _MOST_LISTED:,} more"] * (len(kind) > _MOST_LISTED)),
        )
    ]


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2][:200]
