import pytest

from tests.python.helpers import CONFORMANCE, ENGINES, PYTHONS, run
from traceeval import CallGraph


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("engine", ENGINES)
def test_every_case_is_exactly_right(engine, python):
    assert len(CONFORMANCE) > 30
    for case in CONFORMANCE:
        trace = run(case, engine, python)
        assert trace.ok, f"{case.name}: {trace.evidence}"
        assert trace.graph.to_dict() == CallGraph.load(case / "callgraph.json").to_dict(), case.name
