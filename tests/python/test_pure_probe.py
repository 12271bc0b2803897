"""The probe written in Python, which the other tests use only where the compiled one was not built."""

import pytest

from tests.python.helpers import CONFORMANCE, edges_of, run
from tests.python.test_outcomes import BLINDING
from tests.python.test_spec import CASES
from traceeval import CallGraph


@pytest.fixture(autouse=True)
def _pure_probe(monkeypatch):
    monkeypatch.setenv("TRACEEVAL_PURE_PROBE", "1")


def test_the_setting_picks_it():
    trace = run("def f(): pass\nprint(type(f.__code__.co_consts[-1]).__module__)")
    assert trace.stdout.endswith(".marks\n")


def test_it_gets_the_conformance_suite_right():
    for case in CONFORMANCE:
        assert run(case).graph == CallGraph.load(case / "callgraph.json"), case.name


def test_it_gets_the_corners_right():
    for name, (program, expected) in (CASES | BLINDING).items():
        assert run(program).graph.edges == (edges_of(expected) if isinstance(expected, str) else expected), (
            name
        )
