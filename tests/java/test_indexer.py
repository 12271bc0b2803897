import pytest

from tests.java.helpers import SUITE, needs_java, program
from traceeval.backend import CallSite, Class, Node, Program, Span
from traceeval.graph import CallGraph
from traceeval.source.folder import read_program
from traceeval_java.analysis.indexer import JavaIndexer

pytestmark = needs_java

_SOURCE = """\
package p;
interface Shape { int area(); }
class Box implements Shape, Runnable {
    static int count = first();
    int size = second();
    Box() { this(1); }
    Box(int n) { super(); }
    public int area() {
        always();
        if (size > 0 && test()) return new Box().size;
        Runnable r = () -> inside();
        return later();
    }
    static { third(); }
}
"""


@pytest.mark.parametrize("case", SUITE, ids=lambda case: case.name)
def test_names_are_the_tracers(case):
    gold = CallGraph.load(case / "callgraph.json").nodes
    nodes = JavaIndexer().index(read_program(case)).nodes
    assert {node.name for node in nodes if node.kind != "top_level" or node.name in gold} == gold


def test_nodes_call_sites_and_classes():
    index = JavaIndexer().index(program(_SOURCE))
    assert index.nodes == (
        Node("p.Box:<clinit>()", "top_level", "Main.java", (Span(4, 4), Span(14, 14))),
        Node("p.Box:<init>()", "constructor", "Main.java", (Span(6, 6),), "Box", "p.Box"),
        Node("p.Box:<init>(int)", "constructor", "Main.java", (Span(7, 7),), "Box", "p.Box"),
        Node("p.Box:area()", "method", "Main.java", (Span(8, 13),), "area", "p.Box"),
        Node("p.Box:area().<lambda1>", "lambda", "Main.java", (Span(11, 11),)),
    )
    assert index.call_sites == (
        CallSite("p.Box:<clinit>()", "first", 4),
        CallSite("p.Box:<init>(int)", "second", 5),
        CallSite("p.Box:<init>()", "Box", 6),
        CallSite("p.Box:<init>(int)", "Object", 7),
        CallSite("p.Box:area()", "always", 9),
        CallSite("p.Box:area()", "test", 10, conditional=True),
        CallSite("p.Box:area()", "Box", 10, conditional=True),
        CallSite("p.Box:area().<lambda1>", "inside", 11),
        CallSite("p.Box:area()", "later", 12, conditional=True),
        CallSite("p.Box:<clinit>()", "third", 14),
    )
    assert index.classes == (Class("p.Shape"), Class("p.Box", ("p.Shape",)))


def test_encodings_are_recorded():
    files = {"A.java": "class A { void é() {} }".encode("latin-1"), "B.java": b"class B {}"}
    index = JavaIndexer().index(Program(files))
    assert ([node.name for node in index.nodes], index.encodings) == (["A:é()"], {"A.java": "latin-1"})
