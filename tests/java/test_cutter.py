"""Excerpts of Java code, and the static baseline on them."""

from tests.java.helpers import CORNERS, SUITE, edges, gold_edges, needs_java
from traceeval.backend import STATEMENT, Program
from traceeval.cutting.codebase import Codebase
from traceeval.cutting.excerpt import write_excerpt
from traceeval.cutting.needs import Loading, Needs
from traceeval.cutting.runs import Run
from traceeval.source.folder import read_program
from traceeval_java.analysis.indexer import index_program
from traceeval_java.baseline import JavaBaseline
from traceeval_java.cutting import JavaCutter
from traceeval_java.parsing import syntax

pytestmark = needs_java

SHOP = {
    "shop/Cart.java": """\
package shop;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Holds prices.
 */
public class Cart implements Priced {
  static final int FEE = 3;
  static final int UNUSED = 4;
  static int limit;

  static {
    limit = 100;
  }

  private final List<Integer> prices = new ArrayList<>();

  public Cart add(int price) {
    prices.add(Math.min(price, limit));
    return this;
  }

  public int total() {
    return prices.size() * FEE + Kind.FOOD.tax();
  }

  Map<String, Integer> never() {
    return null;
  }
}
""",
    "shop/Priced.java": "package shop;\ninterface Priced {\n  int total();\n  default void other() {}\n}\n",
    "shop/Kind.java": """\
package shop;

enum Kind {
  FOOD {
    int tax() {
      return 0;
    }

    int unusedInConstant() {
      return 1;
    }
  },
  OTHER;

  int tax() {
    return 2;
  }
}
""",
    "shop/Apart.java": "package shop;\n\nclass Apart {\n  int prices;\n}\n",
    "CartTest.java": """\
import static org.assertj.core.api.Assertions.*;
import java.util.stream.IntStream;
import org.junit.jupiter.api.*;
import shop.Cart;

class CartTest extends org.example.Unknown {
  private Cart cart;

  @BeforeEach
  void fill() {
    cart = new Cart().add(1);
  }

  static IntStream prices() {
    return IntStream.of(1, 2);
  }

  @ParameterizedTest
  @MethodSource("prices")
  void totals(int price) {
    assertThatCode(() -> cart.total()).doesNotThrowAnyException();
  }

  @Test
  void another() {
    cart.add(2);
  }
}
""",
}
CODE = Program({path: text.encode() for path, text in SHOP.items()})
CALLS = edges("""
    CartTest:fill() -> shop.Cart:add(int)
    CartTest:totals(int) -> CartTest:totals(int).<lambda1>
    CartTest:totals(int).<lambda1> -> shop.Cart:total()
    shop.Cart:total() -> shop.Kind.FOOD:tax()
""")


def excerpt(code, calls, *, with_prose=False):
    codebase = Codebase(code, index_program(code).nodes, (), JavaCutter())
    needs = Needs(codebase, Loading(codebase, ())).add_run(Run(name="", edges=frozenset(calls)))
    return write_excerpt(codebase, needs.parts, with_prose=with_prose)


def test_an_excerpt_has_what_ran_and_what_that_rests_on():
    files = excerpt(CODE, CALLS).files
    assert (
        files["shop/Cart.java"].decode()
        == """\
package shop;

import java.util.ArrayList;
import java.util.List;
// ... left out

// ... text left out
public class Cart implements Priced {
  static final int FEE = 3;
  // ... left out: UNUSED
  static int limit;

  static {
    limit = 100;
  }

  private final List<Integer> prices = new ArrayList<>();

  public Cart add(int price) {
    prices.add(Math.min(price, limit));
    return this;
  }

  public int total() {
    return prices.size() * FEE + Kind.FOOD.tax();
  }

  // ... left out: never
}
"""
    )
    assert b"int total();" in files["shop/Priced.java"]
    assert b"OTHER;" in files["shop/Kind.java"]
    assert b"return 1" not in files["shop/Kind.java"]
    assert b"IntStream.of(1, 2)" in files["CartTest.java"]
    assert b"void another" not in files["CartTest.java"]
    assert "shop/Apart.java" not in files


def test_every_excerpt_parses_and_keeps_the_nodes_that_ran():
    for case in (*SUITE, *CORNERS):
        code = read_program(case)
        written = index_program(code).nodes
        names = {node.name for node in written}
        calls = {edge for edge in gold_edges(case) if names.issuperset(edge)}
        cut = excerpt(code, calls)
        assert not any(syntax.parse(text).has_error for text in cut.files.values()), case.name
        shown = cut.names_in_project(index_program(cut.program).nodes, written)
        assert {name for edge in calls for name in edge} <= set(shown.values()), case.name


def test_a_file_that_does_not_parse_is_one_part():
    [part] = JavaCutter().outline(Program({"A.java": b"class A {\n  void f( {\n}\n"}))["A.java"]
    assert (part.lines.first, part.lines.last, part.children) == (1, 3, ())


def test_the_baseline_starts_at_the_stated_test_and_its_set_up():
    statement = b"Test: app:CartTest#totals(int)[2]\nIts file: CartTest.java\n"
    predicted = set(JavaBaseline().predict(Program({**CODE.files, STATEMENT: statement})).edges)
    assert predicted >= CALLS
    assert {caller for caller, _ in predicted} == {caller for caller, _ in CALLS}
