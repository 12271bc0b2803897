"""`baseline:static` for Java: a points-to analysis from the entry, with the JDK's callbacks modelled."""

from traceeval.backend import STATEMENT, CallGraph, InputError, Program
from traceeval_java.analysis import jdk_api
from traceeval_java.analysis.bodies import read_every_method, read_program
from traceeval_java.analysis.outline import Outline
from traceeval_java.baseline.runner import start_at_test
from traceeval_java.baseline.solver import Solver
from traceeval_java.parsing.entry import find_entry


class JavaBaseline:
    """Predicts a Java program's call graph from its source alone, for `baseline:static`."""

    language = "java"

    def predict(self, program: Program) -> CallGraph:
        if STATEMENT in program.files:
            with jdk_api.LOCK:
                reading = read_program(Outline(program))
                solver = Solver(reading)
                start_at_test(program.files[STATEMENT].decode(errors="replace"), reading, solver)
                return CallGraph(solver.solve(), language=self.language)
        try:
            entry: str | None = find_entry(program).name
        except InputError:
            entry = None
        with jdk_api.LOCK:
            reading = read_program(Outline(program))
            if entry is None:
                read_every_method(reading)
            solver = Solver(reading)
            for method, body in list(reading.bodies.items()):
                # With no entry, any method may be the first.
                if entry is None or body.node == f"{entry}:main(java.lang.String[])":
                    solver.start_at(method)
            return CallGraph(solver.solve(), language=self.language)
