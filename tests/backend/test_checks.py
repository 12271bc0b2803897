from pathlib import Path

import attrs
import pytest

from tests.building.helpers import Scripted, candidate
from traceeval.backend import Execution, Observation, Outcome
from traceeval.backend.registry import Registry, installed
from traceeval.call_log import CallLog
from traceeval.checks import check_backend

ROOT = Path(__file__).parents[2]


def check(language, limit):
    return check_backend(
        language, ROOT / "tests/conformance", ROOT / "examples/libraries" / language, limit=limit
    )


@pytest.mark.parametrize("language", ["python", "javascript", "java"])
def test_our_backends_pass(language):
    assert check(language, limit=3) == []


def test_a_tracer_that_loses_an_edge_is_caught(monkeypatch):
    tracer = type(installed().tracer("python"))
    run = tracer.run
    monkeypatch.setattr(tracer, "run", lambda *args: attrs.evolve(seen := run(*args), edges=seen.edges[1:]))
    problems = " ".join(check("python", limit=1))
    assert "the graph is wrong: -main" in problems
    assert "settrace gets under 90%" in problems


def test_a_call_log_is_checked_where_there_is_one(monkeypatch):
    tracer = type(installed().tracer("python"))
    run = tracer.run

    def with_a_call_twice(self, program, options, sandbox):
        seen = run(self, program, options, sandbox)
        if options.logs_calls and options.engine == "settrace":
            return attrs.evolve(seen, call_log=CallLog([*seen.call_log, seen.call_log[-1]]))
        return seen

    monkeypatch.setattr(tracer, "run", with_a_call_twice)
    assert "call logs differ" in " ".join(check("python", limit=1))
    monkeypatch.setattr(tracer, "run", lambda *args: attrs.evolve(run(*args), call_log=None))
    assert check("python", limit=1) == []


def test_a_tracer_that_runs_nothing_and_a_generator_that_edits_are_caught(monkeypatch):
    made_up = Observation(execution=Execution(Outcome.OK, 0, "", "", False, "none"), nodes=("main",))
    monkeypatch.setattr(type(installed().tracer("python")), "run", lambda *_: made_up)
    monkeypatch.setattr(Registry, "generators", [Scripted([candidate("lib.trunk()")])])
    problems = " ".join(check("python", limit=1))
    for words in (
        "nonsense counts as ok",
        "outside the sandbox",
        "not the library's own text",
        "passes the gate",
    ):
        assert words in problems
