"""The call log as a value, its files, and what the core does with a tracer's log."""

import pickle
from array import array

import attrs
import numpy as np
import pytest

import traceeval
from tests.support import log_of
from traceeval.backend import Program, Workspace, read_call_log
from traceeval.backend.call_files import CALLS_IN_A_FILE
from traceeval.backend.registry import installed
from traceeval.call_log import CallLog
from traceeval.errors import InputError, UnavailableError

CALLS = log_of("main f:0 g:1 f:0 hook")
SOURCE = "def f(): pass\nf(), f()"


def test_a_log_is_a_sequence_of_pairs():
    log = CallLog(CALLS)
    assert (len(log), log[2], log[-1], log[1:3], list(log)) == (
        5,
        ("g", 1),
        ("hook", None),
        CALLS[1:3],
        CALLS,
    )
    assert log == CALLS == pickle.loads(pickle.dumps(log))
    assert log.counts() == {"f": 2, "g": 1, "hook": 1, "main": 1}
    assert log.edges() == {("main", "f"), ("f", "g")}
    assert log.chain(2) == ["main", "f", "g"]
    other = CallLog(log_of("main f:0 g:1 f:1 hook"))
    assert (log.first_difference(other), log.first_difference(CallLog(CALLS[:2]))) == (3, 2)
    assert log.digest() == CallLog(CALLS).digest() != other.digest()


def test_a_parent_comes_first():
    with pytest.raises(InputError, match="earlier call"):
        CallLog(log_of("main f:1"))


def test_calls_without_a_name_are_left_out_and_positions_follow():
    def columns(nodes, parents):
        return CallLog.of_columns(["a", None, "b"], np.array(nodes, np.int32), np.array(parents, np.int32))

    assert columns([1, 0, 1, 2, 0], [-1, -1, -1, 1, 3]) == log_of("a b:0 a:1")
    with pytest.raises(InputError, match="nobody's parent"):
        columns([1, 0], [-1, 0])


@pytest.mark.parametrize("length", [1, CALLS_IN_A_FILE, CALLS_IN_A_FILE + 1])
def test_files_are_read_whole_or_not_at_all(tmp_path, length):
    workspace = Workspace(tmp_path / "run")
    rows = array("i", [cell for position in range(length) for cell in (position % 2, position - 1)]).tobytes()
    saved = (length - 1) // CALLS_IN_A_FILE * CALLS_IN_A_FILE * 8
    if saved:
        (workspace.root / "calls.0").write_bytes(rows[:saved])
    (workspace.root / "calls.last").write_bytes(array("i", [length, 0]).tobytes() + rows[saved:])
    log = read_call_log(workspace, "ab", most=10**6)
    assert (len(log), log[-1][0], log.parents[-1]) == (length, "ab"[(length - 1) % 2], length - 2)
    assert len(read_call_log(workspace, "ab", most=10)) == min(length, 11)
    damaged = workspace.root / ("calls.0" if saved else "calls.last")
    damaged.write_bytes(damaged.read_bytes()[:-4])
    assert len(read_call_log(workspace, "ab", most=10**6)) == 0


def test_the_log_is_given_only_when_it_is_asked_for():
    assert traceeval.trace(source=SOURCE).calls is None
    programs = [Program({"main.py": SOURCE.encode()}), Program({"main.py": b"1 / 0"})]
    good, failed = traceeval.trace_many(programs, calls=True, jobs=1)
    assert (good.calls, failed.calls) == (log_of("main main.f:0 main.f:0"), None)


def with_log(monkeypatch, log):
    tracer = type(installed().tracer("python"))
    run = tracer.run
    monkeypatch.setattr(tracer, "run", lambda *arguments: attrs.evolve(run(*arguments), call_log=log))


def test_a_backend_without_a_log_still_gives_graphs(monkeypatch):
    with_log(monkeypatch, None)
    assert traceeval.trace(source=SOURCE).edges == (("main", "main.f"),)
    with pytest.raises(UnavailableError, match="cannot log calls"):
        traceeval.trace(source=SOURCE, calls=True)


@pytest.mark.parametrize(
    ("log", "words"), [("", "damaged"), ("main main.f", "disagree about main -> main.f")]
)
def test_a_log_that_is_not_the_graphs_fails_the_trace(monkeypatch, log, words):
    with_log(monkeypatch, CallLog(log_of(log)))
    with pytest.raises(traceeval.TraceError, match=words):
        traceeval.trace(source=SOURCE, calls=True)
