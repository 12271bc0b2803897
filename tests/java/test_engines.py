"""Both engines against graphs that were derived from the spec."""

import pytest

import traceeval
from tests.java.helpers import CORNERS, JDKS, MAIN, SUITE, edges, main_with, needs_java
from traceeval.backend import Program, RunOptions, Sandbox
from traceeval.graph import CallGraph
from traceeval.sandbox import Limits, pool
from traceeval.source.folder import read_program
from traceeval_java.analysis.indexer import JavaIndexer
from traceeval_java.toolchain import jvm
from traceeval_java.tracing.tracer import JavaTracer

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


def observed(source, *engines):
    with pool.borrow(Limits(), confine=True) as sandbox:
        return [JavaTracer().run(source, RunOptions(engine=engine), sandbox) for engine in engines]


def test_the_compiler_and_the_index_put_nodes_in_the_same_files(jdk):
    kinds = """
        interface Constants { int ONE = 1; } @interface Mark { int TWO = 2; int value() default 3; }
        enum Empty { } enum One { A { void f() {} }; void f() {} }
        record Pair(int left) { static Runnable none = () -> {}; Pair { } }
        class Blocks { static { } } class Plain { static int unset; int set = 1; { } }"""
    source = main_with("new Object() { static int inner = 1; };")
    for each in [*map(read_program, CORNERS), Program({**source.files, "é/Kinds.java": kinds.encode()})]:
        (seen,) = observed(each, "probe")
        assert seen.node_files == {node.name: node.file for node in JavaIndexer().index(each).nodes}


def test_concatenation_gives_what_it_does_untraced(jdk):
    source = main_with(
        r"""
        byte b = -1; short s = 2; char c = 'c'; long l = 1L << 40; float f = .1f; double d = 1e-9;
        String none = null, empty = "", text = "t"; Integer boxed = null; Character letter = 'x';
        System.out.println(b + "|" + s + c + l + f + d + (l > 0) + none + boxed + letter + "é" + null);
        System.out.println(text + "\1" + s + "\2");
        System.out.println((empty + empty == empty) + " " + (text + empty == text));
        for (int i = 0; i < 3; i++) text += i > 1 ? d + "," + l : text + (i + 1);
        System.out.println(new Failure(l, d).getMessage() + text);
        StringBuilder changing = new StringBuilder("a");
        System.out.println(changing + "-" + changing.append("b") + new Main());
        try { none.concat(text + l); } catch (NullPointerException e) { System.out.println(e); }
        """,
        'static class Failure extends Error { Failure(long l, double d) { super(l + ":" + d); } }'
        "public String toString() { return new Throwable().getStackTrace()[1].getMethodName(); }",
    )
    probed, untraced = (seen.execution for seen in observed(source, "probe", None))
    assert probed.stdout.startswith("-1|2c10995116277760.11.0E-9truenullnullxénull\n"), probed.stderr
    assert (probed.stdout, probed.exit_code) == (untraced.stdout, 0)


def test_classes_in_a_loader_of_the_programs_own_reach_the_agent(jdk, tmp_path, monkeypatch):
    jar = tmp_path / "mes données, #1=%20" / "agent.jar"
    jar.parent.mkdir()
    jar.write_bytes(jvm.agent_jar().read_bytes())
    monkeypatch.setattr(jvm, "agent_jar", lambda: jar)
    source = main_with(
        """java.net.URL[] path = { Main.class.getProtectionDomain().getCodeSource().getLocation() };
        new java.net.URLClassLoader(path, null).loadClass("Main").getMethod("apart").invoke(null);""",
        "public static void apart() {}",
    )
    assert traceeval.trace(source).edges == ((MAIN, "Main:apart()"),)
