import re

import pytest

import traceeval
from tests.java.helpers import CORNERS, MAIN, edges, main_with, needs_java, program
from traceeval.source.folder import read_program
from traceeval_java.analysis.indexer import JavaIndexer
from traceeval_java.rewriting import JavaRewriter

pytestmark = needs_java

_LIBRARY = """\
package shop.util;

import java.util.*;

/** Holds goods. */
public class Basket implements Iterable<String> {
    public static final int LIMIT = 3; // At most.
    private final List<String> goods = new ArrayList<>();
    public int length;
    public static class Entry { }
    public enum State { NEW, PAID }

    public static Basket empty() { return new Basket(); }
    public void add(String/* what */name) { goods.add(name); length = new int[LIMIT].length; }
    public int size() { return goods.size(); }
    public void take(Entry own, Map.Entry<String, String> other) { }
    @Override public Iterator<String> iterator() { return goods.iterator(); }
}
"""
_DRIVER = """\
import static shop.util.Basket.empty;

import shop.util.*;

public class Main {
    public static void main(String[] args) {
        shop.util.Basket basket = empty();
        java.util.List.of("x").forEach(basket::add);
        for (String good : basket) basket.take(new Basket.Entry(), null);
        switch (Thread.currentThread().getState()) { case NEW -> basket.size(); default -> { } }
        System.out.print(basket.size() + shop.util.Basket.LIMIT + Basket.State.NEW.ordinal());
    }
}
"""


def renamed_edges(original, copy, old_edges):
    def names(source, path):
        return [node.name for node in JavaIndexer().index(source).nodes if node.file == path]

    new = {}
    for old_path, new_path in copy.paths.items():
        new.update(zip(names(original, old_path), names(copy.program, new_path), strict=True))
    return {(new[caller], new[callee]) for caller, callee in old_edges}


def test_only_the_programs_own_names_change():
    original = program(_DRIVER, {"shop/util/Basket.java": _LIBRARY})
    copy = next(JavaRewriter().rename(original))
    text = " ".join([*copy.program.files, *(content.decode() for content in copy.program.files.values())])
    words = set(re.findall(r"\w+", text))
    assert words.isdisjoint(
        {"shop", "Basket", "LIMIT", "goods", "empty", "take", "PAID", "what", "Holds", "most"}
    )
    assert [text.count(use) for use in (".size()", ".add(", ".length", "Entry", "NEW", "iterator")] == [
        1
    ] * 5 + [2]
    before, after = traceeval.trace(original), traceeval.trace(copy.program)
    assert after.stdout == before.stdout
    assert after.graph.edges == renamed_edges(original, copy, before.edges)


@pytest.mark.parametrize(
    "case", [case for case in CORNERS if case.name != "endings"], ids=lambda case: case.name
)
def test_renaming_keeps_the_graph(case):
    original = read_program(case)
    copy = next(JavaRewriter().rename(original))
    expected = renamed_edges(original, copy, edges((case / "edges.txt").read_text()))
    assert traceeval.trace(copy.program).graph.edges == expected


def test_labels_arrays_and_constructor_references():
    original = main_with(
        "OUT: for (;;) { break OUT; } Supplier<Random> make = Random::new; args.getClass().isArray();",
        "static int Random; static void isArray() { }",
    )
    copy = next(JavaRewriter().rename(original)).program
    assert b"OUT" not in copy.files["Main.java"]
    assert traceeval.trace(copy).ok


def test_a_later_copy_keeps_names_that_are_used_as_data():
    original = main_with('Colour.valueOf("RED");', "enum Colour { RED, BLUE }")
    first, second, *_ = (copy.program.files["Main.java"] for copy in JavaRewriter().rename(original))
    assert (first.count(b"RED"), second.count(b"RED"), second.count(b"BLUE")) == (1, 2, 0)


def test_a_twin_takes_another_branch_and_still_evaluates_its_checks():
    original = program(
        """public class Main { public static void main(String[] args) {
            if (Lib.pick(true) != 1) throw new AssertionError("wrong");
        } }""",
        {
            "Lib.java": "class Lib { static int pick(boolean b) { return b ? 1 : other(7); } "
            "static int other(int n) { return n; } }"
        },
    )
    (twin,) = JavaRewriter().vary_inputs(original, frozenset({"Main.java"}))
    assert twin.files["Lib.java"] == original.files["Lib.java"]
    assert traceeval.trace(twin).edges == (
        (MAIN, "Lib:pick(boolean)"),
        ("Lib:pick(boolean)", "Lib:other(int)"),
    )


def test_every_twin_compiles():
    original = main_with(
        r"""byte[] data = {0x7f, -128}; f("a\"\u00e9\n", '\'', 9_000L, 1.5f, 1e3);
        try { g(); throw new AssertionError(); } catch (RuntimeException e) { }""",
        "static void f(String s, char c, Long n, float x, Double y) { }"
        "static int g() { if (true) throw new RuntimeException(); throw new AssertionError(); }",
    )
    twins = list(JavaRewriter().vary_inputs(original, frozenset({"Main.java"})))
    assert len(twins) > 4
    assert [trace.evidence for trace in traceeval.trace_many(twins[:3], jobs=1)] == [""] * 3
