"""Hooks, inheritance, parameters and expected exceptions, and the reasons for skipping."""

import textwrap
import zipfile

import pytest

from tests.java.converting.support import MAIN, TEST, generate, needs_jdk, outcomes, text_of
from traceeval.backend import Candidate, reasons
from traceeval_java.converting.cleaning import NEEDS_DATA
from traceeval_java.converting.generator import OTHER_ENTRY

LOG = {
    MAIN + "Log.java": """
        package lib;
        public class Log {
            public enum Level { LOW, HIGH }
            static String text = "";
            public static void add(Object word) { text += word + " "; }
            public static String text() { return text.trim(); }
            public static void boom() { throw new IllegalStateException("boom"); }
        }
    """
}
FIVE = """
    package lib;
    import static org.junit.jupiter.api.Assertions.*;
    import java.util.stream.*;
    import org.junit.jupiter.api.*;
    import org.junit.jupiter.api.io.TempDir;
    import org.junit.jupiter.params.ParameterizedTest;
    import org.junit.jupiter.params.provider.*;
"""
FOUR = "package lib; import static org.junit.Assert.*; import org.junit.*;"
STYLES = {
    "src/test/java/base/Base.java": """
        package base;
        import lib.Log;
        import org.junit.jupiter.api.*;
        public abstract class Base {
            protected abstract String name();
            @BeforeAll static void first() { Log.add("all"); }
            @BeforeEach protected void baseBefore() { Log.add("base"); }
            @AfterEach void baseAfter() { Log.add("/base"); }
            @Test void inherited() { Log.add(name()); }
        }
    """,
    TEST + "Order.java": FIVE
    + """
        class Order extends base.Base {
            @Override protected String name() { return "test"; }
            @BeforeEach void before() { Log.add("own"); }
            @AfterEach void after() { Log.add("/own"); }
            @AfterAll static void last() { assertEquals("all base own test /own /base", Log.text()); }
            @Test void wrongAfterwards() { Log.add("other"); }
            @Nested class Inner {
                @Test void nested() { Log.add(name()); }
            }
        }
    """,
    TEST + "Params.java": FIVE
    + """
        class Params {
            @TempDir private java.io.File folder;
            @Test void temporary(@TempDir java.nio.file.Path other) {
                Log.add(other);
                assertTrue(folder.isDirectory() && other.toFile().isDirectory());
            }
            @ParameterizedTest @ValueSource(longs = {1, -Integer.MAX_VALUE}) void values(Long number) {
                Log.add(number);
                assertEquals("1", Log.text());
            }
            @ParameterizedTest @CsvSource({"'a, b', , HIGH, 0x10", "a, '', HIGH, 16"})
            void csv(String text, String none, Log.Level level, int number) {
                Log.add(text + none + level + number);
                assertEquals("a, bnullHIGH16", Log.text());
            }
            @ParameterizedTest @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "LOW")
            void levels(Log.Level level) { assertSame(Log.Level.HIGH, level); }
            @ParameterizedTest @NullAndEmptySource void blank(String text) { Log.add(text.length()); }
            private static Stream<Arguments> rows() {
                return Stream.of(Arguments.of("a", 1), Arguments.of("bb", 2));
            }
            @ParameterizedTest @MethodSource("rows") void provided(String text, long size) {
                Log.add(text);
                assertEquals(size, text.length());
            }
            static IntStream lastRowWrong() { return IntStream.of(1, 2); }
            @ParameterizedTest @MethodSource void lastRowWrong(int number) {
                Log.add(number);
                assertEquals(1, number);
            }
        }
    """,
    TEST + "Four.java": FOUR
    + """
        import org.junit.rules.ExpectedException;
        public class Four {
            @Rule public ExpectedException rule = ExpectedException.none();
            @Test(expected = IllegalStateException.class) public void throwing() { Log.boom(); }
            @Test(expected = IllegalStateException.class) public void notThrowing() { Log.add(1); }
            @Test public void ruled() { rule.expect(RuntimeException.class); Log.boom(); }
            @Test public void ruledWrongly() { rule.expectMessage("bang"); Log.boom(); }
        }
    """,
    TEST + "Rows.java": FOUR
    + """
        import org.junit.runner.RunWith;
        import org.junit.runners.Parameterized;
        @RunWith(Parameterized.class)
        public class Rows {
            private final int number;
            public Rows(String text, int number) { this.number = number; }
            @Parameterized.Parameters public static Object[][] data() {
                return new Object[][] {{"a", 1}, {"b", 2}};
            }
            @Test public void each() { Log.add(number); }
            @AfterClass public static void last() { assertEquals("1 2", Log.text()); }
        }
    """,
    TEST + "Three.java": """
        package lib;
        import junit.framework.TestCase;
        public class Three extends TestCase {
            public Three(String name) { super(name); }
            @Override protected void setUp() throws Exception { super.setUp(); Log.add("up"); }
            @Override protected void tearDown() { assertEquals("message", "up test", Log.text()); }
            private void assertEquals(Log one, Log other) { }
            public void testRight() { Log.add("test"); }
            public void testWrong() { Log.add("test"); assertEquals(1, 2); }
            public void helper() { }
        }
    """,
}


@needs_jdk
def test_each_style_runs_as_junit_would_run_it(tmp_path):
    assert outcomes(tmp_path / "run", generate(tmp_path / "source", LOG | STYLES)) == {
        "Order.inherited": "ok",
        "Order.wrongAfterwards": "AssertionError",
        "Order.Inner.nested": "ok",
        "Params.temporary": "ok",
        "Params.values[1]": "ok",
        "Params.values[2]": "AssertionError",
        "Params.csv[1]": "ok",
        "Params.csv[2]": "AssertionError",
        "Params.levels": "ok",
        "Params.blank[1]": "NullPointerException",
        "Params.blank[2]": "ok",
        "Params.provided": "ok",
        "Params.lastRowWrong": "AssertionError",
        "Four.throwing": "ok",
        "Four.notThrowing": "AssertionError",
        "Four.ruled": "ok",
        "Four.ruledWrongly": "AssertionError",
        "Rows.each": "ok",
        "Three.testRight": "ok",
        "Three.testWrong": "AssertionError",
    }


@pytest.mark.parametrize(
    ("member", "reason"),
    [
        ("@Test @Ignore public void it() { Log.add(1); }", reasons.MARKED_SKIP),
        ("@Test(timeout = 5) public void it() { Log.add(1); }", reasons.UNSUPPORTED),
        ("@Rule public Checks checks; @Test public void it() { Log.add(1); }", reasons.UNSUPPORTED),
        ("@Test @interface Mine { } @Mine public void it() { Log.add(1); }", reasons.UNSUPPORTED),
        ("@Test public void it() { assertTrue(true); }", reasons.NO_LIBRARY_CODE),
        ("@Test public void it() { Log.add(org.other.Tool.make()); }", reasons.THIRD_PARTY),
        ("@Test public void it() { Log.add(new Broken()); }", reasons.DOES_NOT_PARSE),
        ('@Test public void it() { Log.add(getClass().getResource("a.txt")); }', NEEDS_DATA),
        ("@Test public void it() { Main.main(null); }", OTHER_ENTRY),
    ],
)
def test_reasons_for_skipping(tmp_path, member, reason):
    files = LOG | {
        MAIN + "Broken.java": "package lib; class Broken { void f( { }",
        MAIN + "Main.java": "package lib; class Main { public static void main(String[] args) { } }",
        TEST + "Odd.java": f"{FOUR} public class Odd {{ {member} }}",
        TEST + "Plain.java": f"{FOUR} public class Plain {{ @Test public void it() {{ Log.add(1); }} }}",
    }
    made = generate(tmp_path, files)
    assert made["Odd.it"].reason == reason
    assert isinstance(made["Plain.it"], Candidate)


def test_files_take_turns_and_helpers_are_driver_files(tmp_path):
    tests = "@Test public void a() { Helper.add(); } @Test public void b() { Helper.add(); }"
    files = LOG | {f"{TEST}{name}.java": f"{FOUR} public class {name} {{ {tests} }}" for name in "AB"}
    files[TEST + "Helper.java"] = "package lib; class Helper { static void add() { Log.add(1); } }"
    files[TEST + "Cut.java"] = f"{FOUR} class Cut {{ @Test void"
    made = generate(tmp_path, files)
    assert list(made) == ["A.a", "B.a", TEST + "Cut.java", "A.b", "B.b"]
    assert made[TEST + "Cut.java"].reason == reasons.DOES_NOT_PARSE
    assert sorted(made["A.a"].program.files) == [
        "lib/A.java",
        "lib/Helper.java",
        "lib/Log.java",
        "lib/Main.java",
    ]
    assert made["A.a"].library_files == {"lib/Log.java"}


@pytest.mark.parametrize(
    ("library", "tests"),
    [("core/src/main/java/lib/", "app/src/integrationTest/java/lib/"), ("src/", "test/"), ("", "")],
)
def test_layouts(tmp_path, library, tests):
    files = {
        library + "Log.java": LOG[MAIN + "Log.java"],
        tests + "A.java": "package lib;\nimport org.junit.Test;\nclass A { @Test void a() { Log.add(1); } }",
    }
    assert generate(tmp_path, files)["A.a"].library_files == {"lib/Log.java"}


def test_imports_that_the_classpath_has_become_requirements(tmp_path):
    jar = tmp_path / "any name.jar"
    with zipfile.ZipFile(jar, "w") as archive:
        archive.writestr("org/other/Tool.class", b"")
        archive.writestr(
            "META-INF/maven/g/a/pom.properties", "groupId=org.other\nartifactId=tool\nversion=1.2\n"
        )
    files = {
        MAIN + "Log.java": """
            package lib;
            import java.util.*;
            import org.other.*;
            import org.absent.Gone;
            class Log { static void tool() { Tool.use(); } static void gone() { Gone.use(); } }
        """,
        TEST
        + "A.java": f"{FOUR} class A {{ @Test void a() {{ Log.tool(); }} @Test void b() {{ Log.gone(); }} }}",
    }
    made = generate(tmp_path / "source", files, environment=str(jar))
    assert made["A.a"].requirements == ("org.other:tool==1.2",)
    assert b"Gone" not in made["A.a"].program.files["lib/Log.java"]
    assert (made["A.b"].reason, made["A.b"].detail) == (reasons.THIRD_PARTY, "org.absent.Gone")


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_other_line_ends_give_the_same_programs(tmp_path, newline):
    def programs(folder, files):
        made = generate(tmp_path / folder, files).items()
        return {name: text_of(one.program.files).replace("\r\n", "\n") for name, one in made}

    files = {path: "// note" + textwrap.dedent("\n" + text) for path, text in (LOG | STYLES).items()}
    saved = {path: text.replace("\n", newline).encode("utf-8-sig") for path, text in files.items()}
    assert programs("saved", saved) == programs("clean", files)
