"""Projects' own tests, recorded in place. These run Maven or Gradle, or fetch test runners."""

import os
import re
import shutil
from pathlib import Path

import pytest

import traceeval
from tests.java.helpers import CORNERS, SUITE, edges, gold_edges, needs_java
from tests.support import log_of
from traceeval.backend import SuiteTest
from traceeval.backend.sources import open_source
from traceeval.recording.log import SuiteLog
from traceeval.recording.running import SUITE_LIMITS, log_alone, run_alone, run_together, suites_of
from traceeval.tracing.settings import RunSettings
from traceeval_java.fetching.fetch import released_file

pytestmark = [pytest.mark.heavy, needs_java]
needs_maven = pytest.mark.skipif(not shutil.which("mvn"), reason="needs Maven")

TILL = Path(__file__).parent / "projects" / "till"
SETTINGS = RunSettings.of(300, SUITE_LIMITS, True, None)
STALE = "checks/src/test/java/till/StaleTest.java"
TOTAL = "core:till.TillTest#total(int, java.lang.String)"


@pytest.fixture(scope="module")
def till():
    """The project's suites and unbuilt modules, by folder."""
    with open_source(TILL) as source, suites_of(source, "java", SETTINGS) as suites:
        yield {each.facts.name if hasattr(each, "facts") else each.file: each for each in suites}


@pytest.fixture(scope="module")
def together(till, tmp_path_factory):
    tests = {}
    for name in ("core", "checks"):
        log = SuiteLog(tmp_path_factory.mktemp("logs") / "log", till[name].nodes)
        run_together(till[name], None, SETTINGS, log)
        tests |= {test.id: seen for test, seen in log.tests.items()}
    return tests


def alone(till, *ids, engine="probe"):
    module, name = re.match(r"(\w+):till\.(\w+)", ids[0]).groups()
    tests = [SuiteTest(each, f"{module}/src/test/java/till/{name}.java") for each in ids]
    results = run_alone(till[module], tests, SETTINGS, engine=engine)
    return [results[test].witnessed for test in tests]


def short(seen):
    return {(caller.removeprefix("till."), callee.removeprefix("till.")) for caller, callee in seen.edges}


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


@pytest.fixture(scope="module")
def junit():
    jars = ("junit:junit:4.13.2", "org.hamcrest:hamcrest-core:1.3")
    return {"java": os.pathsep.join(str(released_file(each, ".jar")) for each in jars)}


@needs_maven
class TestMaven:
    def test_a_module_that_does_not_build_is_reported_and_the_others_go_on(self, till):
        assert set(till) == {"broken", "core", "checks", STALE}
        assert "broken/src/main/java/till/Broken.java" in till["broken"].detail
        assert till["checks"].facts.runner == "JUnit 4.13.2, TestNG 7.5.1"
        assert "mockito-core 5.20.0" in till["core"].facts.dependencies

    def test_a_test_with_several_errors_is_left_out_and_told_each(self, till):
        assert "halved()" in till[STALE].detail
        assert "rounded()" in till[STALE].detail

    def test_every_framework_gives_its_own_results(self, together):
        by_verdict = {}
        for name, seen in together.items():
            by_verdict.setdefault(seen.verdict, set()).add(name.partition("till.")[2])
        assert by_verdict == {
            "passed": {
                *(f"TillTest#total(int, java.lang.String)[{number}]" for number in (1, 2, 3)),
                *("TillTest#mocks", "TillTest#made[1]", "TillTest#made[2]", "TillTest$Printing#item"),
                *(f"SettingsTest#{name}" for name in ("property", "coverage", "line", "random", "process")),
                *("PriceTest#doubles[0]", "OldTestCase#testCents", "OldTestCase#testText"),
                *("TaxTest#fifth[0]", "TaxTest#fifth[1]"),
            },
            "failed": {"PriceTest#doubles[1]"},
            "skipped": {"TillTest#disabled"},
            "crashed": {"OldTestCase#testExits"},
        }

    def test_lombok_is_see_through(self, together):
        assert short(together["core:till.TillTest$Printing#item"]) >= edges("""
            TillTest.Printing:item() -> Price:<init>(int) Price:toString()
            Price:toString() -> Price:cents()
        """)

    def test_an_isolated_case_has_its_set_up_and_a_cold_cache_but_not_its_provider(self, till, together):
        test = "TillTest:total(int,java.lang.String)"
        expected = edges(f"""
            TillTest:open() -> Price:<init>(int)
            TillTest:close() -> Till:line()
            {test} -> Till:add(int) Till:total()
            Till:add(int) -> Price:<init>(int)
            Till:total() -> Till:total().<lambda1> Till:total().<lambda2> Tax:on(int)
            Till:total().<lambda2> -> Price:cents()
            Tax:on(int) -> Tax:load()
        """)
        first, third = alone(till, f"{TOTAL}[1]", f"{TOTAL}[3]")
        assert short(first) == short(third) == expected
        assert ("Tax:on(int)", "Tax:load()") not in short(together[f"{TOTAL}[3]"])
        assert (third.parameters, third.reads) == ('50, "60"', ("core/src/main/resources/rate.txt",))
        assert "till.TillTest:empty()" in third.entered

    @pytest.mark.parametrize("engine", ["probe", "stackwalk"])
    def test_a_mocked_method_never_starts(self, till, engine):
        [seen] = alone(till, "core:till.TillTest#mocks", engine=engine)
        assert (seen.verdict, seen.influences) == ("passed", ())
        assert short(seen) == edges("""
            TillTest:open() -> Price:<init>(int)
            TillTest:close() -> Till:line()
            TillTest:mocks() -> TillTest:mocks().<lambda1> Price:<init>(int) Price:doubled()
            Price:doubled() -> Price:cents()
        """)

    def test_an_isolated_case_has_a_call_log_without_its_provider(self, till):
        file = "core/src/test/java/till/TillTest.java"
        tests = [SuiteTest(name, file) for name in (f"{TOTAL}[3]", "core:till.TillTest#mocks")]
        probed, walked = (
            log_alone(till["core"], tests, SETTINGS, engine=one) for one in till["core"].engines
        )
        assert probed == walked
        set_up = ".TillTest:open() .Price:<init>(int):0 .TillTest:empty()"
        total = (
            ".TillTest:total(int,java.lang.String) .Till:add(int):3 .Price:<init>(int):4 .Till:total():3"
            " .Till:total().<lambda1>:6 .Till:total().<lambda2>:6 .Price:cents():8"
            " .Tax:on(int):6 .Tax:load():10"
        )
        mocks = (
            ".TillTest:mocks() .TillTest:mocks().<lambda1>:3 .Price:<init>(int):3"
            " .Price:doubled():3 .Price:cents():6"
        )
        assert probed == {
            tests[0]: log_of(f"{set_up} {total} .TillTest:close() .Till:line():12", "till."),
            tests[1]: log_of(f"{set_up} {mocks} .TillTest:close() .Till:line():8", "till."),
        }

    def test_a_dynamic_test_runs_alone_with_its_factory(self, till):
        [seen] = alone(till, "core:till.TillTest#made[2]")
        assert seen.verdict == "passed"
        assert ("TillTest:made().<lambda1>.<lambda1>", "Till:add(int)") in short(seen)
        assert "till.TillTest:empty()" in seen.entered

    def test_what_no_excerpt_can_show_is_noticed(self, till):
        seen = alone(till, "core:till.SettingsTest#random", "core:till.SettingsTest#process")
        assert [each.influences for each in seen] == [("random data",), ("subprocess",)]

    def test_cases_of_junit_4_and_testng_run_alone(self, till):
        [case] = alone(till, "checks:till.PriceTest#doubles[0]")
        assert (case.verdict, case.parameters) == ("passed", "2")
        [case] = alone(till, "checks:till.TaxTest#fifth[1]")
        assert (case.verdict, case.parameters) == ("passed", "200")
        assert short(case) == edges("""
            TaxTest:fifth(int) -> Tax:on(int)
            Tax:on(int) -> Tax:load()
            TaxTest:tidy() -> Till:line()
        """)


# These end the JVM, start another, or cannot be moved into a package.
_NEEDS_ITS_OWN_JVM = re.compile(
    r"System\.exit|addShutdownHook|\.halt\(|ProcessBuilder|^package |forName", re.M
)


def test_names_and_edges_are_those_of_trace(tmp_path, junit):
    gold = {}
    for number, case in enumerate([*SUITE, *CORNERS]):
        sources = {path.name: path.read_bytes() for path in case.rglob("*.java")}
        is_plain = all(
            text.isascii() and not _NEEDS_ITS_OWN_JVM.search(text.decode()) for text in sources.values()
        )
        if is_plain and "Main.java" in sources:
            package = f"case{number}x"
            test = """public class RunTest {
                @org.junit.Test public void run() throws Throwable { Main.main(new String[0]); } }"""
            write(tmp_path / "src/test/java" / package, {"RunTest.java": f"package {package}; {test}"})
            write(
                tmp_path / "src/main/java" / package,
                {name: f"package {package}; {text.decode()}" for name, text in sources.items()},
            )
            gold[f"{package}.RunTest#run"] = case.name, gold_edges(case)
    recording = traceeval.record(tmp_path, environments=junit, timeout=300)
    assert len(gold) > 20
    wrong = {}
    for test, (name, expected) in gold.items():
        seen = recording.tests[test]
        found = {
            tuple(re.sub(r"case\d+x\.", "", end) for end in edge)
            for edge in seen.edges
            if "RunTest" not in edge[0]
        }
        if not seen.passed or found != expected:
            wrong[name] = seen.verdict, seen.detail, found ^ expected
    assert wrong == {}


def test_state_in_the_jdk_sends_each_test_to_a_new_jvm(tmp_path, junit):
    source = """
        import java.util.logging.*;
        public class LevelTest {
          static void first() {}
          static void once() {
            Logger root = Logger.getLogger("");
            if (root.getLevel() != Level.OFF) first();
            root.setLevel(Level.OFF);
          }
          @org.junit.Test public void a() { once(); }
          @org.junit.Test public void b() { once(); }
        }"""
    write(tmp_path, {"LevelTest.java": source})
    recording = traceeval.record(tmp_path, isolate=True, environments=junit, timeout=300)
    assert [("LevelTest:once()", "LevelTest:first()") in each.edges for each in recording.tests.values()] == [
        True,
        True,
    ]


def test_a_method_too_large_for_the_probe_leaves_its_test_untraced(tmp_path, junit):
    body = "".join(f"if (n == {i}) return {i};\n" for i in range(200, 5600))
    files = {
        "Table.java": f"class Table {{ static int of(int n) {{\n{body} return 0; }} }}",
        "TableTest.java": """public class TableTest {
            @org.junit.Test public void large() { Table.of(1); }
            @org.junit.Test public void other() {}
        }""",
    }
    tests = traceeval.record(write(tmp_path, files), environments=junit, timeout=300).tests
    assert {name: each.verdict for name, each in tests.items()} == {
        "TableTest#large": "untraced",
        "TableTest#other": "passed",
    }


@pytest.mark.skipif(not shutil.which("gradle"), reason="needs Gradle")
def test_gradle_projects_see_each_others_code(tmp_path):
    files = {
        "settings.gradle": "include 'sums', 'checks'",
        "build.gradle": "subprojects { apply plugin: 'java'; repositories { mavenCentral() } }",
        "checks/build.gradle": """
            java.toolchain.languageVersion = JavaLanguageVersion.of(11)
            dependencies {
              implementation project(':sums')
              testImplementation 'org.junit.jupiter:junit-jupiter:6.0.1'
            }
            test { useJUnitPlatform(); systemProperty 'two', '2' }""",
        "sums/src/main/java/Sums.java": "public class Sums { static int twice(int n) { return 2 * n; } }",
        "checks/src/test/java/SumsCheck.java": """class SumsCheck {
            @org.junit.jupiter.api.Test void four() { assert Sums.twice(Integer.getInteger("two")) == 4; }
        }""",
    }
    [test] = traceeval.record(write(tmp_path, files), timeout=300).tests.values()
    assert (test.id, test.verdict) == ("checks:SumsCheck#four", "passed")
    assert test.edges == (("SumsCheck:four()", "Sums:twice(int)"),)
