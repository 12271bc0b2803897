"""The call log under both engines, against logs that were derived from docs/call-graphs.md."""

import pytest

from tests.python.helpers import CONFORMANCE, ENGINES, PYTHONS, edges_of, run
from tests.python.test_outcomes import BLINDING
from tests.python.test_spec import CASES
from tests.support import has_threads, log_of
from traceeval import CallGraph
from traceeval.backend.call_files import CALLS_IN_A_FILE
from traceeval.sandbox import Limits, Outcome

LOGS = {
    "recursion, callbacks and errors": (
        """
        def leaf(x=0): return x
        def fail(): raise ValueError
        def walk(n):
            if n:
                walk(n - 1)
            try: fail()
            except ValueError: sorted([1], key=leaf)
        walk(1)
        """,
        "main .walk:0 .walk:1 .fail:2 .leaf:2 .fail:1 .leaf:1",
    ),
    "a resumed generator is the call that it was": (
        """
        def work(): pass
        def steps():
            yield
            work()
            yield
        def advance(generator): next(generator)
        first, second, never = steps(), steps(), steps()
        next(second), advance(first), next(first), advance(second)
        """,
        "main .steps:0 .advance:0 .steps:2 .work:3 .advance:0 .work:1",
    ),
    "a generator expression belongs to the call that made it": (
        """
        def work(x): return x
        def make(): return ([work(x) for _ in "a"] for x in "a")
        def use(items): list(items)
        first, second = make(), make()
        use(second), use(first)
        """,
        "main .make:0 .make:0 .use:0 .work:2 .use:0 .work:1",
    ),
    "tasks take turns": (
        """
        import asyncio
        def work(): pass
        async def task(turns):
            for _ in range(turns): await asyncio.sleep(0)
            work()
        async def both(): await asyncio.gather(task(2), task(1))
        asyncio.run(both())
        """,
        "main .both:0 .task:0 .task:0 .work:3 .work:2",
    ),
    "top-level code, threads and exit hooks have no parent": (
        {
            "main.py": """
                "Documented."
                from __future__ import annotations
                import atexit, importlib, threading
                def work(): pass
                def job(): work()
                def load():
                    import pkg.lib
                    importlib.reload(pkg.lib)
                    class Local: work()
                atexit.register(job); load()
                thread = threading.Thread(target=job); thread.start(); thread.join()
                """,
            "pkg/__init__.py": "",
            "pkg/lib.py": "def f(): pass\nf()",
        },
        "main .load:0 pkg pkg.lib pkg.lib.f:3 pkg.lib pkg.lib.f:5 .work:1 .job .work:8 .job .work:10",
    ),
    "a forked child is left out, and an abrupt exit loses nothing": (
        """
        import os
        def child(): pass
        def parent(): pass
        if not os.fork():
            child(), child(), os._exit(0)
        os.wait(), parent(), os.closerange(0, 100), os._exit(0)
        """,
        "main .parent:0",
    ),
}


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("case", LOGS)
def test_logs_follow_the_definition(case, python):
    program, expected = LOGS[case]
    for engine in ENGINES:
        trace = run(program, engine, python, calls=True)
        assert trace.ok, trace.evidence
        assert list(trace.calls) == log_of(expected, "main."), engine


@pytest.mark.parametrize("python", PYTHONS)
def test_the_engines_agree_on_the_conformance_suite(python):
    for case in CONFORMANCE:
        graph = CallGraph.load(case / "callgraph.json")
        probed, second = (run(case, engine, python, calls=True) for engine in ENGINES)
        assert probed.graph == second.graph == graph, (case.name, probed.evidence, second.evidence)
        assert probed.calls.edges() == second.calls.edges() == graph.edges, case.name
        assert probed.calls == second.calls or has_threads(case), case.name


def test_logging_changes_neither_the_graph_nor_the_output():
    for name, (program, _) in CASES.items():
        plain = run(program)
        probed, second = (run(program, engine, calls=True) for engine in ENGINES)
        assert (probed.graph, probed.stdout) == (plain.graph, plain.stdout), (name, probed.evidence)
        assert (second.calls, second.stdout) == (probed.calls, plain.stdout), (name, second.evidence)
    for name, (program, expected) in BLINDING.items():
        assert run(program, calls=True).calls.edges() == edges_of(expected), name


@pytest.mark.parametrize("engine", ENGINES)
def test_threads_share_a_log_that_spans_files(engine):
    turns = CALLS_IN_A_FILE // 7
    program = f"""
        import sys, threading
        sys.setswitchinterval(1e-5)
        def leaf(): pass
        def step(): leaf()
        def job():
            for _ in range({turns}): step()
        for _ in range(4): threading.Thread(target=job).start()
        """
    log = run(program, engine, calls=True).calls
    assert log.counts() == {"main": 1, "main.job": 4, "main.step": 4 * turns, "main.leaf": 4 * turns}
    assert len({parent for node, parent in log if node == "main.leaf"}) == 4 * turns


def test_a_finalizer_may_come_between_a_call_and_its_start():
    program = """
        import gc
        gc.set_threshold(3)
        class Cycle:
            def __init__(self): self.me = self
            def __del__(self): pass
        def make(): Cycle()
        for _ in range(500): make()
        gc.collect()
        """
    assert run(program, calls=True).calls.counts()["main.Cycle.__del__"] == 500


@pytest.mark.parametrize("engine", ENGINES)
def test_a_program_is_stopped_at_its_first_call_past_the_limit(engine):
    def calling(times):
        program = f"def f(): pass\nfor _ in range({times}):\n    try: f()\n    except BaseException: pass"
        return run(program, engine, calls=True, limits=Limits(calls=100))

    assert len(calling(99).calls) == 100
    for refused in (calling(100), calling(10**12)):
        assert (refused.outcome, refused.calls) == (Outcome.TOO_MANY_CALLS, None)
        assert "after 100; --max-calls" in refused.evidence


def test_an_audit_hook_is_refused():
    trace = run("import sys\nsys.addaudithook(lambda *event: None)", calls=True)
    assert trace.outcome is Outcome.TRACER_ERROR
    assert "audit hook" in trace.evidence
