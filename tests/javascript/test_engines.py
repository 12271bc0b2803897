"""Both engines against the conformance suite and the corners of the definition."""

from pathlib import Path

import pytest

from tests.javascript.corners import CORNERS
from tests.javascript.helpers import edges, run
from traceeval import CallGraph
from traceeval.source.folder import read_program

SUITE = sorted((Path(__file__).parents[1] / "conformance" / "javascript").iterdir())
ENGINES = ("probe", "inspector")


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("case", SUITE, ids=lambda case: case.name)
def test_conformance(case, engine):
    trace = run(read_program(case), engine)
    assert trace.ok, trace.evidence
    assert trace.graph.to_dict() == CallGraph.load(case / "callgraph.json").to_dict()


@pytest.mark.parametrize("name", CORNERS)
def test_corner(name):
    corner = CORNERS[name]
    untraced = run(corner.files, None)
    assert untraced.ok, untraced.evidence
    for engine in ENGINES:
        trace = run(corner.files, engine)
        assert trace.ok, (engine, trace.evidence)
        assert trace.graph.edges == edges(corner.edges), engine
        assert (trace.stdout, trace.stderr) == (untraced.stdout, untraced.stderr), engine
