"""`baseline:static`: interprets a program over sets of possible values, without running any of it."""

from traceeval.backend import STATEMENT, CallGraph, Program
from traceeval_python.baseline.primitives import PRIMITIVES
from traceeval_python.baseline.pytest_driver import DRIVER, with_driver
from traceeval_python.baseline.statements import execute
from traceeval_python.baseline.world import World
from traceeval_python.parsing.modules import parse_shared


class PythonBaseline:
    """Predicts a Python program's call graph from its source alone, for `baseline:static`."""

    language = "python"

    def predict(self, program: Program) -> CallGraph:
        if STATEMENT in program.files:
            return self._predict_test(program)
        world = World(parse_shared(program), execute, PRIMITIVES)
        world.solve()
        return CallGraph(world.edges, world.nodes, language=self.language)

    def _predict_test(self, excerpt: Program) -> CallGraph:
        """The calls that lead on from the runner's. Those made only while loading are no part of a test."""
        import networkx

        world = World(with_driver(excerpt), execute, PRIMITIVES)
        world.solve(DRIVER)
        reached = networkx.descendants(CallGraph(world.edges, world.nodes).to_networkx(), DRIVER)
        edges = (edge for edge in world.edges if edge[0] in reached)
        return CallGraph(edges, set(world.nodes) - {DRIVER}, language=self.language)
