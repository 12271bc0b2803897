"""Both engines against the conformance suite and the corners of the definition."""

from pathlib import Path

import pytest

from tests.javascript.corners import CORNERS
from tests.javascript.helpers import edges, run
from tests.support import FAULTS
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


@pytest.mark.parametrize("name", ["js-trailing-comment", "js-other-realm"])
def test_programs_that_once_noticed_an_engine(name):
    program = read_program(FAULTS / name)
    untraced = run(program, None)
    for engine in ENGINES:
        trace = run(program, engine)
        assert trace.ok, (engine, trace.evidence)
        assert trace.graph.to_dict() == CallGraph.load(FAULTS / name / "callgraph.json").to_dict(), engine
        assert trace.stdout == untraced.stdout, engine
