"""The one reader of what probes write."""

import pytest

from traceeval.backend import Execution, Outcome, Workspace, read_report
from traceeval.backend.conditions import FEWEST_SEEDS, SEEDS_FOR_HASH_ORDER, SEEDS_FOR_THE_CLOCK

NAMES = (None, "main", "main.f")


@pytest.fixture
def observe(tmp_path):
    workspace = Workspace(tmp_path / "run")

    def observe(records, outcome=Outcome.OK, stderr="", **options):
        """A `|` in the records stands for the zero byte."""
        if records is not None:
            (workspace.root / "report").write_bytes(records.replace(b"|", b"\0"))
        execution = Execution(
            outcome=outcome,
            exit_code=int(outcome is not Outcome.OK),
            stdout="",
            stderr=stderr,
            started_process=False,
            confinement="",
        )
        return read_report(workspace, NAMES, "main{}".format).observation(execution, **options)

    return observe


def test_nodes_that_the_probe_names_follow_those_of_the_tracer(observe):
    seen = observe(b"o|fa.py|na|na.g h|w|e1 2|e2 4|e1 2|p|k3|k7|||||")
    assert seen.failure is None
    assert seen.nodes == ("main", "main.f", "a", "a.g h")
    assert seen.edges == (("main", "main.f"), ("main.f", "a.g h"))
    assert seen.node_files == {"a": "a.py", "a.g h": "a.py"}
    assert (seen.started_process, seen.calls, seen.call_log) == (True, 7, None)


def test_calls_give_the_edges_the_count_and_the_log_however_they_interleave(observe):
    seen = observe(b"o|bx  |by x .f|bz x .f|bu y .g|w|", logs_calls=True)
    assert seen.edges == (("main", "main.f"), ("main.f", "main.g"))
    assert seen.calls == 4
    assert seen.call_log == [("main", None), ("main.f", 0), ("main.f", 0), ("main.g", 1)]


@pytest.mark.parametrize(
    ("notes", "seeds"), [(b"", FEWEST_SEEDS), (b"r|", SEEDS_FOR_HASH_ORDER), (b"c|r|", SEEDS_FOR_THE_CLOCK)]
)
def test_what_a_run_consulted_sets_its_seeds(observe, notes, seeds):
    assert observe(b"o|w|" + notes).seeds == seeds


@pytest.mark.parametrize(
    ("records", "evidence"),
    [
        (None, "missing"),
        (b"", "missing"),
        (b"!|w|e1 2|", "--max-file"),
        (b"w|e1 2|", "damaged"),
        (b"o|w|e1 2", "damaged"),
        (b"o|w||e1 2|", "damaged"),
        *(
            (b"o|w|%s|" % bad, "damaged")
            for bad in (b"e0 1", b"e1 3", b"e1 -1", b"e1", b"?", b"kx", b"n\xff")
        ),
        (b"o|w|by x .f|", "damaged"),
        (b"o|e1 2|", "could confirm"),
        (b"o|w|e1 2|lit hid|llater|", "it hid"),
    ],
)
def test_a_report_that_cannot_be_trusted_gives_no_edges(observe, records, evidence):
    seen = observe(records)
    assert (seen.failure.outcome, seen.edges) == (Outcome.TRACER_ERROR, ())
    assert evidence in seen.failure.evidence


def test_notes_explain_only_a_run_that_failed(observe):
    assert observe(b"o|w|sline 1|mMemoryError|").failure is None
    assert observe(b"o|sline 1|", Outcome.CRASH).failure.outcome is Outcome.SYNTAX_ERROR
    assert observe(b"o|mMemoryError|", Outcome.CRASH).failure.outcome is Outcome.OUT_OF_MEMORY
    assert observe(b"o|e1 2|", Outcome.CRASH).failure is None


def test_a_runtime_that_left_no_report_is_quoted(observe):
    evidence = observe(None, Outcome.CRASH, f"first{'.' * 9000}last").failure.evidence
    assert "first" in evidence
    assert evidence.endswith("last")
    assert len(evidence) < 600
