"""Both engines against graphs that were derived from the spec."""

import pytest

import traceeval
from tests.java.helpers import CORNERS, JDKS, MAIN, SUITE, edges, main_with, needs_java
from traceeval.backend import RunOptions, Sandbox
from traceeval.graph import CallGraph
from traceeval.source.folder import read_program
from traceeval_java.indexer import JavaIndexer
from traceeval_java.tracer import JavaTracer

pytestmark = needs_java
ENGINES = JavaTracer.engines


@pytest.fixture(params=JDKS, ids=lambda home: home.rpartition("/")[2] if home else "default")
def jdk(request, monkeypatch):
    if request.param:
        monkeypatch.setenv("JAVA_HOME", request.param)


@pytest.mark.parametrize("case", SUITE, ids=lambda case: case.name)
def test_conformance(case, jdk):
    probed, walked = (traceeval.trace(case, engine=engine) for engine in ENGINES)
    assert probed.graph == CallGraph.load(case / "callgraph.json")
    assert walked.graph == probed.graph
    assert walked.stdout == probed.stdout


@pytest.mark.parametrize("case", CORNERS, ids=lambda case: case.name)
def test_corners(case, jdk):
    for engine in ENGINES:
        graph = traceeval.trace(case, engine=engine).graph
        assert graph.edges == edges((case / "edges.txt").read_text())
    indexed = JavaIndexer().index(read_program(case)).nodes
    assert {
        node.name for node in indexed if node.kind != "top_level" or node.name in graph.nodes
    } == graph.nodes


def test_error_messages_and_line_numbers_are_those_of_a_plain_run():
    case = next(case for case in CORNERS if case.name == "lambdas")
    assert traceeval.trace(case).stdout == (
        'Cannot invoke "String.length()" because "<local0>" is null 43 Main.messages(Main.java:43)\n'
    )


def test_edges_come_in_first_seen_order():
    traced = traceeval.trace(main_with("z(); a(); z();", "static void a() {} static void z() {}"))
    assert traced.edges == ((MAIN, "Main:z()"), (MAIN, "Main:a()"))


def test_no_edge_is_lost_among_many():
    count = 400
    methods = "".join(
        f"static void m{n}(boolean go) "
        f"{{ if (go) {{ m{n * 7 % count}(false); m{(n + 91) % count}(false); }} }}"
        for n in range(count)
    )
    graph = traceeval.trace(main_with("".join(f"m{n}(true);" for n in range(count)), methods)).graph
    name = "Main:m{}(boolean)".format
    inner = {(name(n), name(m % count)) for n in range(count) for m in (n * 7, n + 91)}
    assert graph.edges == inner | {(MAIN, name(n)) for n in range(count)}


def test_seeds_vary_identity_hashes_and_an_untraced_run_has_no_agent():
    source = main_with(
        "System.out.println(new Object().hashCode());"
        "System.err.print(java.lang.management.ManagementFactory.getRuntimeMXBean().getInputArguments());"
    )
    sandbox = Sandbox()
    try:
        runs = [
            JavaTracer().run(source, RunOptions(engine=engine, seed=seed), sandbox).execution
            for engine, seed in [("probe", 0), ("probe", 1), (None, 0)]
        ]
    finally:
        sandbox.close()
    assert runs[0].stdout != runs[1].stdout
    assert ["agentlib" in run.stderr for run in runs] == [True, True, False]


def test_a_program_may_have_its_own_asm():
    source = main_with("org.objectweb.asm.Type.of();")
    library = b"package org.objectweb.asm; public class Type { public static void of() {} }"
    traced = traceeval.trace(files={**source.files, "Type.java": library})
    assert traced.edges == ((MAIN, "org.objectweb.asm.Type:of()"),)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_files_as_people_save_them(encoding):
    text = 'public class Main {\r\n static void é() { System.out.print("ü"); }\r\n'
    text += " public static void main(String[] a) { Runnable r =\r() -> é(); r.run(); } }\r\n"
    traced = traceeval.trace(files={"mes données #1/Main.java": text.encode(encoding)})
    assert traced.stdout == "ü"
    assert traced.edges == ((MAIN, f"{MAIN}.<lambda1>"), (f"{MAIN}.<lambda1>", "Main:é()"))


@pytest.mark.parametrize("confine", [True, False])
def test_a_child_jvm_runs_untraced_and_is_recorded(confine):
    source = main_with(
        """if (args.length > 0) { child(); return; }
        String java = System.getProperty("java.home") + "/bin/java";
        String path = System.getProperty("java.class.path");
        new ProcessBuilder(java, "-Xmx32m", "-XX:-UsePerfData", "-cp", path, "Main", "x")
            .inheritIO().start().waitFor();""",
        'static void child() { System.out.print("child"); }',
    )
    traced = traceeval.trace(source, confine=confine)
    assert (traced.stdout, traced.started_process, traced.edges) == ("child", True, ())
