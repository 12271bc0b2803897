"""Every form of assertion, once with a right expectation and once with a wrong one."""

import re

import pytest

from tests.java.converting.support import MAIN, TEST, generate, needs_jdk, outcomes, text_of
from traceeval.backend import Candidate, reasons

pytestmark = needs_jdk

LIBRARY = """
    package lib;
    import java.util.*;
    public class Lib {
        public static int one() { return 1; }
        public static long big() { return 1L; }
        public static double half() { return 0.5; }
        public static String word() { return "word"; }
        public static int[] ints() { return new int[] {1, 2}; }
        public static List<String> list() { return List.of("a", "b"); }
        public static Map<String, Integer> map() { return Map.of("a", 1); }
        public static int boom() { throw new IllegalStateException("boom"); }
    }
"""
IMPORTS = {
    "Five": "import org.junit.jupiter.api.*; import static org.junit.jupiter.api.Assertions.*;",
    "Four": "import org.junit.*; import static org.junit.Assert.*;",
    "Hamcrest": "import org.junit.Test; import static org.hamcrest.MatcherAssert.assertThat;"
    "import static org.hamcrest.Matchers.*;",
    "AssertJ": "import org.junit.Test; import static org.assertj.core.api.Assertions.*;",
}
# «right¦wrong» marks where the two versions differ.
FORMS = {
    "Five": [
        "assertEquals(«1¦2», Lib.big());",
        'assertEquals("«word¦sword»", Lib.word(), () -> "lazy");',
        'assertEquals(«1¦2», Lib.map().get("a"), Lib.word());',
        "assertEquals(«0.51¦0.7», Lib.half(), 0.02);",
        "assertEquals(«Double.NaN¦Lib.half()», 0.0 / 0, 0.1);",
        "assertNotEquals(«2¦1», java.time.Duration.ofMillis(Lib.one()).toMillis());",
        "assertNotEquals(Lib.list().get(0), Lib.list().get(«1¦0»));",
        "assertEquals(«1¦2», java.time.Duration.ofMillis(Lib.one()).toMillis());",
        "assertArrayEquals(new int[] {1, «2¦3»}, Lib.ints());",
        "assertArrayEquals(new double[] {«0.51¦0.7»}, new double[] {Lib.half()}, 0.02);",
        'assertIterableEquals(java.util.List.of("a", "«b¦c»"), Lib.list());',
        'assertTrue(Lib.one() > «0¦1» || false, "message");',
        "Assertions.assertFalse(Lib.one() > «1¦0»);",
        'assertNull(Lib.map().get("«b¦a»"));',
        'assertSame(Lib.word(), «"word"¦new String("word")»);',
        "assertThrows(«IllegalStateException¦java.io.IOException».class, () -> Lib.boom());",
        "assertThrows(Throwable.class, Lib::«boom¦one»);",
        "assertThrowsExactly(«IllegalState¦Runtime»Exception.class, () -> { Lib.boom(); });",
        'assertEquals("«boom¦bang»", assertThrows(Exception.class, Lib::boom).getMessage());',
        "String text = assertInstanceOf(String.class, (Object) Lib.«word¦list»());",
        "assertDoesNotThrow(() -> Lib.«one¦boom»() + 1);",
        'assertAll("both", () -> assertEquals(1, Lib.one()), () -> assertEquals(«1¦2», Lib.one()));',
        "if (Lib.one() == 2) assertTrue(true); else assertTrue(«true¦false»);",
        'Lib.list().forEach(item -> assertNotEquals("«c¦b»", item));',
        "new Runnable() { public void run() { assertEquals(«1¦2», Lib.one()); } }.run();",
        "try { Lib.«boom¦one»(); fail(); } catch (IllegalStateException expected) { }",
        'if (Lib.one() == «2¦1») { fail("no"); return; }',
        "assert Lib.one() == «1¦2» : 3;",
    ],
    "Four": [
        'assertEquals("message", "«word¦sword»", Lib.word());',
        'assertEquals("same", «1¦2», Lib.one());',
        "assertEquals(«0.51¦0.7», Lib.half(), 0.02);",
        'Assert.assertEquals("message", «0.51¦0.7», Lib.half(), 0.02);',
        'org.junit.Assert.assertNotNull("message", Lib.map().get("«a¦b»"));',
        'assertThrows("message", IllegalStateException.class, () -> Lib.«boom¦one»());',
        "Assume.assumeTrue(Lib.one() == «1¦2»);",
    ],
    "Hamcrest": [
        "assertThat(Lib.one(), is(«1¦2»));",
        'assertThat("why", Lib.ints(), not(equalTo(new int[] {1, «3¦2»})));',
        'assertThat(Lib.word(), allOf(notNullValue(), startsWith("w"), containsString("«or¦x»")));',
        "assertThat(Lib.one(), anyOf(greaterThan(5), lessThanOrEqualTo(«1¦0»)));",
        "assertThat(Lib.word(), is(instanceOf(«String¦Number».class)));",
        'assertThat(Lib.list(), allOf(hasSize(2), hasItem("a"), contains(«"a", "b"¦"b", "a"»)));',
        'assertThat(Lib.list(), containsInAnyOrder("b", "a"«¦, "a"»));',
        'assertThat(Lib.map(), hasEntry("a", «1¦2»));',
        "assertThat(Lib.half(), closeTo(«0.51¦0.7», 0.02));",
    ],
    "AssertJ": [
        'assertThat(Lib.big()).as("big").isPositive().isEqualTo(«1¦2»);',
        'assertThat(Lib.word()).hasSize(4).startsWith("w").doesNotContain("«x¦or»");',
        "assertThat(Lib.ints()).isNotEmpty().isEqualTo(new int[] {1, «2¦3»});",
        'assertThat(Lib.list()).contains("b").containsExactly(«"a", "b"¦"b", "a"»);',
        'assertThat(Lib.map()).containsKey("a").containsEntry("a", «1¦2»);',
        "assertThat(Lib.half()).isBetween(0.0, 1.0).isCloseTo(«0.51¦0.7», within(0.02));",
        'assertThatThrownBy(Lib::boom).isInstanceOf(RuntimeException.class).hasMessage("«boom¦bang»");',
        "assertThatThrownBy(() -> Lib.«boom¦one»());",
        'assertThatExceptionOfType(Exception.class).isThrownBy(Lib::boom).withMessageContaining("«oo¦x»");',
        "assertThatIllegal«State¦Argument»Exception().isThrownBy(Lib::boom);",
        "assertThatCode(Lib::«one¦boom»).doesNotThrowAnyException();",
    ],
}
UNSUPPORTED = [
    ("Five", "assertTimeout(java.time.Duration.ZERO, Lib::one);"),
    ("Five", "assertThrows(Exception.class, () -> { if (Lib.one() > 0) return; Lib.boom(); });"),
    ("Five", "Object e = Lib.one() > 1 ? assertThrows(Exception.class, Lib::boom) : null;"),
    ("Five", "java.util.List raw = Lib.list(); assertNotEquals(raw.get(0), raw.get(1));"),
    ("Five", "assertEquals();"),
    ("Hamcrest", 'assertThat(Lib.word(), not(hasProperty("empty")));'),
    ("Hamcrest", 'assertThat(Lib.list(), not(hasItem(startsWith("a"))));'),
    ("AssertJ", "assertThat(Lib.list()).isNotEmpty().isSorted();"),
]
CASES = [(style, number) for style, forms in FORMS.items() for number in range(len(forms))]


def _version(form, group):
    return re.sub("«(.*?)¦(.*?)»", lambda match: match[group], form)


def _test_class(style, bodies):
    methods = "\n".join(f"@Test public void {name}() {{\n{body}\n}}" for name, body in bodies.items())
    return f"package lib;\n{IMPORTS[style]}\npublic class {style} {{\n{methods}\n}}\n"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    files = {MAIN + "Lib.java": LIBRARY}
    for style, forms in FORMS.items():
        bodies = {f"wrong{number}": _version(form, 2) for number, form in enumerate(forms)}
        bodies["right"] = "\n".join(f"{{ {_version(form, 1)} }}" for form in forms)
        bodies |= {f"odd{number}": form for number, (used, form) in enumerate(UNSUPPORTED) if used == style}
        files[f"{TEST}{style}.java"] = _test_class(style, bodies)
    return generate(tmp_path_factory.mktemp("source"), files)


def test_right_expectations_pass_and_wrong_ones_fail(made, tmp_path):
    results = outcomes(tmp_path, {name: one for name, one in made.items() if ".odd" not in name})
    expected = {f"{style}.right": "ok" for style in FORMS}
    expected |= {f"{style}.wrong{number}": "AssertionError" for style, number in CASES}
    assert results == expected


def test_no_framework_is_left(made):
    candidates = [one for one in made.values() if isinstance(one, Candidate)]
    assert len(candidates) == len(CASES) + len(FORMS)
    for candidate in candidates:
        assert not re.search(r"junit|hamcrest|assertj|\bassert|@Test", text_of(candidate.program.files))


@pytest.mark.parametrize("number", range(len(UNSUPPORTED)))
def test_a_check_that_cannot_be_kept_skips_the_test(made, number):
    assert made[f"{UNSUPPORTED[number][0]}.odd{number}"].reason == reasons.UNSUPPORTED
