"""The call log under both engines, against logs that were derived from docs/call-graphs.md."""

import pytest

import traceeval
from tests.java.helpers import CORNERS, MAIN, SUITE, gold_edges, main_with, needs_java
from tests.support import has_threads, log_of
from traceeval.backend.call_files import CALLS_IN_A_FILE
from traceeval.sandbox import Limits, Outcome
from traceeval_java.tracing.tracer import JavaTracer

pytestmark = needs_java
ENGINES = JavaTracer.engines

LOGS = {
    "recursion, callbacks and errors": (
        main_with(
            "walk(1); Runtime.getRuntime().halt(0);",
            """
            static void leaf(Object item) { }
            static void walk(int n) {
                try { if (n >= 0) walk(n - 1); } catch (IllegalStateException e) { }
                if (n < 1) { List.of(1).forEach(Main::leaf); throw new IllegalStateException(); }
                leaf(n);
            }
            """,
        ),
        f"{MAIN} .walk(int):0 .walk(int):1 .walk(int):2"
        " .leaf(java.lang.Object):3 .leaf(java.lang.Object):2 .leaf(java.lang.Object):1",
    ),
    "static initializers and threads have no parent": (
        main_with(
            "int n = Quiet.n + Loud.n; Thread t = new Thread(Main::job); t.start(); t.join(); job();",
            """
            static class Quiet { static int n = 1; }
            static class Loud { static int n = Inner.n + one(); }
            static class Inner { static int n = one(); }
            static int one() { return 1; }
            static void job() { one(); }
            """,
        ),
        f"{MAIN} Main.Loud:<clinit>() Main.Inner:<clinit>() .one():2 .one():1"
        " .job() .one():5 .job():0 .one():7",
    ),
    "a library's constructor calls back, and a library catches what a constructor throws": (
        main_with(
            "new Failure(1); java.util.concurrent.CompletableFuture.completedFuture(1)"
            ".thenApply(Broken::new).exceptionally(e -> { leaf(); return null; });",
            """
            static void leaf() { }
            static class Failure extends Exception {
                Failure(int n) { if (n > 0) new Failure(n - 1); leaf(); }
                public Throwable fillInStackTrace() { return this; }
            }
            static class Broken { Broken(int n) { throw new IllegalStateException(); } }
            """,
        ),
        f"{MAIN} Main.Failure:<init>(int):0 Main.Failure:fillInStackTrace():1 Main.Failure:<init>(int):1"
        f" Main.Failure:fillInStackTrace():3 .leaf():3 .leaf():1 Main.Broken:<init>(int):0"
        f" {MAIN}.<lambda1>:0 .leaf():8",
    ),
}


@pytest.mark.parametrize("case", LOGS)
def test_logs_follow_the_definition(case):
    program, expected = LOGS[case]
    for engine in ENGINES:
        assert list(traceeval.trace(program, engine=engine, calls=True).calls) == log_of(expected, "Main:")


@pytest.mark.heavy
@pytest.mark.parametrize("case", [*SUITE, *CORNERS], ids=lambda case: case.name)
def test_the_engines_agree_on_the_conformance_suite(case):
    probed = traceeval.trace(case, calls=True).calls
    assert probed.edges() == gold_edges(case)
    if case.name != "endings":  # It overflows the stack, at a depth that differs from run to run.
        walked = traceeval.trace(case, engine="stackwalk", calls=True).calls
        assert walked.edges() == probed.edges()
        assert walked == probed or has_threads(case)


def test_threads_share_a_log_that_spans_files():
    turns = CALLS_IN_A_FILE // 3
    program = main_with(
        "for (int n = 0; n < 4; n++) new Thread(Main::job).start();",
        f"static void job() {{ for (int n = 0; n < {turns}; n++) step(); }}"
        "static void step() { leaf(); } static void leaf() { }",
    )
    log = traceeval.trace(program, calls=True).calls
    assert log.counts() == {MAIN: 1, "Main:job()": 4, "Main:step()": 4 * turns, "Main:leaf()": 4 * turns}
    assert len({parent for node, parent in log if node == "Main:leaf()"}) == 4 * turns


def test_a_program_is_stopped_at_its_first_call_past_the_limit():
    endless = main_with("while (true) try { f(); } catch (Throwable e) { }", "static void f() { }")
    for engine in ENGINES:
        (refused,) = traceeval.trace_many([endless], engine=engine, calls=True, limits=Limits(calls=100))
        assert refused.outcome is Outcome.TOO_MANY_CALLS
