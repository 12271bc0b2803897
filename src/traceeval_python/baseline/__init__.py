"""`baseline:static`: interprets a program over sets of possible values, without running any of it."""

from traceeval.backend import Program
from traceeval.graph import CallGraph
from traceeval_python.baseline.primitives import PRIMITIVES
from traceeval_python.baseline.statements import execute
from traceeval_python.baseline.world import World
from traceeval_python.parsing import parse_shared


class PythonBaseline:
    language = "python"

    def predict(self, program: Program) -> CallGraph:
        world = World(parse_shared(program), execute, PRIMITIVES)
        world.solve()
        return CallGraph(world.edges, world.nodes, language=self.language)
