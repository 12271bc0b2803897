"""The causes of missed edges, and the kinds that need the source, on programs that are really traced."""

import pytest

import traceeval
from tests.reporting.helpers import command, write_instance, write_run
from traceeval.answering.records import Failure
from traceeval.backend.registry import installed
from traceeval.program import Program
from traceeval.reporting import report
from traceeval.reporting.kinds import Classifier

PYTHON = """
class Base:
    def area(self): ...
class Square(Base):
    def area(self): ...
    def __len__(self): return 1
    @property
    def side(self): ...
    def by_name(self): ...
def key(x): return x
def spare(x): ...
def never(): ...
def direct(): ...
def reflect(shape): getattr(shape, "by_name")()
def main(shape, unused=spare):
    direct(), shape.area(), len(shape), shape.side, sorted([1], key=key), reflect(shape)
main(Square())
"""
JAVASCRIPT = """
class Base { area() {} }
class Square extends Base {
  area() {}
  *[Symbol.iterator]() {}
  get side() {}
  byName() {}
}
function key(x) {}
function spare(x) {}
function never() {}
function direct() {}
function reflect(shape) { shape["by" + "Name"](); }
function main(shape, unused = spare) {
  direct(), shape.area(), [...shape], shape.side, [1].map(key), reflect(shape);
}
main(new Square());
"""
JAVA = """
public class Main {
    static class Base { void area() {} }
    static class Square extends Base {
        void area() {}
        public String toString() { return ""; }
        public int hashCode() { return 1; }
        public void byName() {}
    }
    static void key(int x) {}
    static void spare() {}
    static void never() {}
    static void direct() {}
    static void reflect(Object shape) throws Exception { shape.getClass().getMethod("byName").invoke(shape); }
    public static void main(String[] words) throws Exception {
        Base shape = new Square();
        Runnable unused = Main::spare;
        direct(); shape.area(); String.valueOf(shape); java.util.Objects.hash(shape);
        java.util.List.of(1).forEach(Main::key); reflect(shape);
    }
}
"""


@pytest.mark.parametrize(
    ("language", "file", "source"),
    [("python", "main.py", PYTHON), ("javascript", "main.js", JAVASCRIPT), ("java", "Main.java", JAVA)],
    ids=["python", "javascript", "java"],
)
def test_each_way_of_calling_is_told_from_the_others(language, file, source):
    program = Program({file: source.encode()})
    gold = traceeval.trace(program).graph
    classifier = Classifier(
        gold.edges, gold.nodes, installed().indexers[language].index(program), str, {file: source}
    )

    def node(word):
        return max((name for name in gold.nodes if word in name.replace("_n", "N")), key=len)

    def cause(word):
        (found,) = classifier.causes([edge for edge in gold.edges if edge[1] == node(word)])
        return found

    assert [cause(word) for word in ("key", "area", "byName")] == ["callback", "dispatch", "reflection"]
    assert cause("direct") == "direct_call"
    assert classifier.causes(gold.edges)["implicit_call"] == 2
    spare, never = ((node("reflect"), node(word)) for word in ("spare", "never"))
    assert classifier.classify(set(), {spare, never}) == {spare: "callback_not_called", never: "other"}


def test_the_report_counts_the_causes_of_usable_answers(tmp_path):
    for key in ("python/a", "python/b"):
        write_instance(tmp_path / "corpus", key)
    replies = {"python/a": {"main": ["lib.f"]}, "python/b": Failure.ERROR}
    run = write_run(tmp_path / "corpus", tmp_path / "run", replies)
    (entry,) = report(run, baselines=False).entries
    assert {cause: count for cause, count in entry.causes.items() if count} == {"callback": 2}
    table = command("report", run.folder, "--no-baselines").stdout.partition("Missed edges by cause")[2]
    assert ["Callback", "2", "(100.0%)"] in map(str.split, table.splitlines())
