import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.java.helpers import CORNERS, MAIN, SUITE, edges, main_with, needs_java, program
from traceeval.backend import Program
from traceeval.graph import CallGraph
from traceeval.source.folder import read_program
from traceeval_java.analysis.indexer import JavaIndexer
from traceeval_java.baseline import JavaBaseline

pytestmark = needs_java


def predicted(source):
    return JavaBaseline().predict(source).edges


def test_it_finds_nearly_all_of_the_suite():
    pairs = [(predicted(read_program(case)), CallGraph.load(case / "callgraph.json").edges) for case in SUITE]
    matched = sum(len(guess & gold) for guess, gold in pairs)
    assert matched / sum(len(gold) for _, gold in pairs) > 0.97
    assert matched / sum(len(guess) for guess, _ in pairs) > 0.9


@pytest.mark.parametrize(
    ("statements", "members", "expected"),
    [
        pytest.param(
            'f("a".charAt(0)); f(List.of("a").get(0)); f(1, 2);',
            "static void f(int n) {} static void f(char c) {} static void f(Object o) {}"
            "static void f(CharSequence s) {} static void f(long... all) {}",
            f"{MAIN} -> Main:f(char) Main:f(java.lang.CharSequence) Main:f(long[])",
            id="overloads, by the JDK's result types",
        ),
        pytest.param(
            "S a = new A(), b = new B(); a.m();",
            "interface S { void m(); } static class A implements S { public void m() {} }"
            "static class B implements S { public void m() {} }",
            f"{MAIN} -> Main.A:m()",
            id="only the objects that reach a call",
        ),
        pytest.param(
            "var all = new ArrayList<A>(); all.add(new A()); all.forEach(a -> a.m());",
            "static class A { void m() {} } static class B { void m() {} }",
            f"{MAIN} -> {MAIN}.<lambda1>\n{MAIN}.<lambda1> -> Main.A:m()",
            id="through a collection",
        ),
        pytest.param(
            "use(make());",
            "static Comparator<String> make() { return Comparator.comparing(Main::key); }"
            'static void use(Comparator<String> c) { c.compare("", ""); }'
            "static int key(String s) { return 0; }",
            f"{MAIN} -> Main:make() Main:use(java.util.Comparator)\n"
            "Main:use(java.util.Comparator) -> Main:key(java.lang.String)",
            id="a wrapper calls back where it is used",
        ),
        pytest.param(
            "Set<K> sorted = new TreeSet<>(); sorted.add(new K());",
            "static class K implements Comparable<K> { public int compareTo(K o) { return 0; }"
            "public int hashCode() { return 0; } }",
            f"{MAIN} -> Main.K:compareTo(Main.K)",
            id="a sorted set does not hash",
        ),
        pytest.param(
            "new Thread(Main::work).start();",
            "static void work() { step(); } static void step() {} static void unused() { step(); }",
            "Main:work() -> Main:step()",
            id="a thread has no caller",
        ),
        pytest.param(
            "assert a(); if (args == null) throw new Error(b());"
            "try { if (args == null) throw new IllegalStateException(c()); } catch (RuntimeException e) {}",
            'static boolean a() { return true; } static String b() { return ""; }'
            'static String c() { return ""; }',
            f"{MAIN} -> Main:c()",
            id="code that cannot run in a program that ends well",
        ),
    ],
)
def test_flows(statements, members, expected):
    assert predicted(main_with(statements, members)) == edges(expected)


def test_very_deep_code_costs_no_other_method():
    deep = f"static int deep() {{ return {'(' * 3000}1{')' * 3000}; }}"
    long = "static String text() { return " + '"a" + ' * 3000 + "deep(); }"
    assert predicted(main_with("text();", deep + long)) == edges(
        f"{MAIN} -> Main:text()\nMain:text() -> Main:deep()"
    )


def test_with_no_entry_even_a_class_inside_a_method_may_start():
    source = program("class A { void f() { class B { void g() { s(); } } } static void s() {} }")
    assert predicted(source) == {("A.B:g()", "A:s()")}


def test_a_cyclic_hierarchy():
    source = program(
        "class A<T extends T> extends B.C { void f() { g(); } } class B extends A { void g() {} }"
        "class D extends E { void f() { new D().g(); } } class E extends D { void g() {} }"
    )
    assert ("D:f()", "E:g()") in predicted(source)


_SOURCES = [path.read_bytes() for case in (*CORNERS, *SUITE) for path in sorted(case.rglob("*.java"))]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(_SOURCES), st.floats(0, 1), st.integers(1, 40))
def test_damaged_source_gives_only_indexed_nodes(source, where, length):
    cut = int(where * len(source))
    damaged = Program({"Main.java": source[:cut] + source[cut + length :]})
    assert JavaBaseline().predict(damaged).nodes <= {node.name for node in JavaIndexer().index(damaged).nodes}
