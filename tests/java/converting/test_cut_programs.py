"""Drivers run against the whole library, and what is cut from it afterwards still compiles and runs."""

import shutil

import pytest

import traceeval
from tests.java.converting.support import MAIN, TEST, generate, needs_jdk, run_all, text_of
from tests.java.converting.test_library import CHECKS, driver, read
from tests.java.helpers import edges, main_with, program
from tests.support import FAULTS
from traceeval.backend import Candidate, Program, RunOptions, reasons
from traceeval.backend.conditions import FEWEST_SEEDS, SEEDS_FOR_THE_CLOCK
from traceeval.backend.edits import edited
from traceeval.cutting.runnable import DriverRun, ProgramScissors, WholeLibrary
from traceeval.sandbox import Limits, pool
from traceeval_java.analysis.indexer import JavaIndexer
from traceeval_java.baseline import JavaBaseline
from traceeval_java.cutting import JavaCutter
from traceeval_java.library.pruning import LOMBOK
from traceeval_java.rewriting import JavaRewriter
from traceeval_java.tracing.tracer import JavaTracer

pytestmark = needs_jdk
START = "Main:main(java.lang.String[])"


def observe(code, engine="probe", **options):
    with pool.borrow(Limits(timeout=120), confine=False) as sandbox:
        seen = JavaTracer().run(code, RunOptions(engine=engine, **options), sandbox)
    assert seen.failure is None
    assert seen.execution.exit_code == 0, seen.execution.stderr
    return seen


@pytest.mark.heavy
def test_whatever_function_is_shown_the_cut_compiles(tmp_path):
    library = Program(read(tmp_path / "source").slice(driver("true")).files)
    nodes, cutter = JavaIndexer().index(library).nodes, JavaCutter()
    outline = cutter.outline_library(library)
    scissors = ProgramScissors(WholeLibrary(library, nodes, cutter, outline))
    cases = {check: (check, ()) for check in CHECKS} | {node.name: ("true", [node.name]) for node in nodes}
    programs = {}
    for name, (check, ran) in cases.items():
        uses = outline.used_by(Program(driver(check)))
        run = DriverRun(name=name, edges=frozenset(), entered=frozenset(ran), uses=uses)
        shown = scissors.least([run])
        cut = Candidate(
            program=Program(shown | driver(check)), library_files=frozenset(shown), file="", test=name
        )
        programs[name] = outline.finish([cut])[0].program
    assert "unusedMap()" not in text_of(programs["Shapes.pick(1) == 1"].files)
    outcomes = run_all(tmp_path / "run", programs)
    assert {name: said for name, said in outcomes.items() if "error:" in said or " " in said} == {}
    assert outcomes["Shapes.pick(1) == 1"] == "Error"


def test_a_stub_is_no_node():
    stubs = """
        static int run(boolean far) { return far ? far() : 0; }
        static int far() { throw new Error("left out"); }
        Main(int size) { this("" + far()); throw new java.lang.Error("left out"); }
        Main(String text) { throw new Error("left in"); }
    """
    code = main_with("run(false);", stubs)
    nodes = {START, "Main:run(boolean)", "Main:<init>(java.lang.String)"}
    assert set(observe(code).nodes) == set(observe(code, "stackwalk").nodes) == nodes
    index = JavaIndexer().index(code)
    assert {node.name for node in index.nodes} == nodes
    assert {site.caller for site in index.call_sites} <= nodes
    assert JavaBaseline().predict(code).edges == {(START, "Main:run(boolean)")}
    assert len(JavaIndexer().index(next(JavaRewriter().rename(code)).program).nodes) == len(nodes)


def test_scouting_passes_over_what_does_not_compile():
    library = {
        "p/Lib.java": """package p; // 😀 é
            public class Lib {
                public static int outer(Runnable back) { back.run(); return inner(); }
                static int inner() { return 1; }
                static Generated made() { return new Generated(); }
                static int size() { return made().size; }
            }""",
    }
    code = program(
        "public class Main { public static void main(String[] a) { p.Lib.outer(() -> { }); } }", library
    )
    assert set(observe(code, is_scouting=True, library_files=frozenset(library)).edges) == edges(f"""
        {START} -> p.Lib:outer(java.lang.Runnable)
        p.Lib:outer(java.lang.Runnable) -> p.Lib:inner() {START}.<lambda1>
    """)


def test_the_seed_sets_the_clock_the_locale_and_the_zone():
    code = main_with("""
        LongSupplier millis = System::currentTimeMillis;
        System.out.print(List.of(java.time.YearMonth.now(), new Date().getMonth(),
            Calendar.getInstance().get(Calendar.MONTH), new GregorianCalendar().get(Calendar.MONTH),
            new Date(millis.getAsLong()).getMonth(), java.time.Year.now(java.time.Clock.systemUTC()),
            Locale.getDefault(), TimeZone.getDefault().getID()));
    """)
    seen = observe(code, seed=2)
    assert seen.execution.stdout == "[2026-06, 5, 5, 5, 5, 2026, de_DE, America/Los_Angeles]"
    assert seen.seeds == SEEDS_FOR_THE_CLOCK


def test_under_a_seed_the_clocks_show_that_a_sleep_ended_late():
    code = main_with("""
        long millis = System.currentTimeMillis(), nanos = System.nanoTime();
        try {
            for (int i = 0; i < 200; i++) {
                Thread.sleep(0);
                java.util.concurrent.TimeUnit.NANOSECONDS.sleep(1);
            }
        } catch (InterruptedException e) { }
        System.out.print((System.currentTimeMillis() - millis >= 100_000) + " "
            + (System.nanoTime() - nanos >= 1e11));
    """)
    assert [observe(code, seed=seed).execution.stdout for seed in (0, 1)] == ["false false", "true true"]


def test_calls_are_counted():
    seen = observe(main_with("for (int i = 0; i < 7; i++) f();", "static void f() { }"), counts_calls=True)
    assert (seen.calls, seen.seeds) == (8, FEWEST_SEEDS)


def test_inputs_keep_their_types_and_lose_their_checks():
    call = r"""f("a\n\"", '\'', -2L, 1.5f, new int[] {1, 2})"""
    body = f'if (!Objects.equals("x", {call})) throw new AssertionError();'
    member = "static Object f(String s, char c, long n, float x, int[] all) { return all[5]; }"
    inputs = JavaRewriter().inputs(main_with(body, member))
    assert [one.value for one in inputs.literals] == ['a\n"', "'", -2, 1.5, 1, 2, ("1", "2")]
    source = inputs.driver.files["Main.java"]
    changes = zip(inputs.literals, ("\\é\r", "", 3, -0.5), strict=False)
    edits = [
        (one.start, one.end, inputs.spell(new, source[one.start : one.end].decode())) for one, new in changes
    ]
    changed = edited(source, edits)
    assert rb"""f("\\\u00e9\r", ' ', 3L, -0.5f, """ in changed
    assert b"AssertionError" not in changed
    observe(Program({"Main.java": changed}))


def test_a_renamed_copy_loses_its_messages():
    code = main_with('if (args.length > 0) throw new Exception(String.format("Unknown option %s\\n", "-x"));')
    first, second = (text_of(copy.program.files) for copy in list(JavaRewriter().rename(code))[:2])
    assert '"text %s\\n", "-x"' in first
    assert "Unknown option" in second


@pytest.mark.heavy
def test_the_library_does_without_what_needs_a_missing_package_or_lombok(tmp_path):
    tests = {"plain": "Lib.plain();", "gone": "Lib.gone();", "bean": "Lib.bean();"}
    members = " ".join(f"@org.junit.Test public void {name}() {{ {body} }}" for name, body in tests.items())
    files = {
        MAIN + "Bean.java": "package lib; import lombok.Getter; class Bean { @Getter int size; }",
        MAIN + "Lib.java": """package lib;
            import org.absent.Gone;
            class Lib {
                static Gone kept;
                static int plain() { return 1; }
                static void take(Gone gone) { }
                static void gone() { take(kept); }
                static int bean() { return new Bean().getSize(); }
            }""",
        TEST + "A.java": f"package lib; class A {{ {members} }}",
    }
    made = generate(tmp_path / "source", files)
    assert (made["A.gone"].reason, made["A.bean"].reason) == (reasons.THIRD_PARTY, LOMBOK)
    assert run_all(tmp_path / "run", {"plain": made["A.plain"].program}) == {"plain": "ok"}


@pytest.mark.heavy
def test_what_only_serialization_calls_is_shown_among_many_unused_members(tmp_path):
    source = shutil.copytree(FAULTS / "java-externalizable", tmp_path / "source")
    spare = "".join(f"    public int spare{number}() {{ return {number}; }}\n" for number in range(850))
    for path in source.glob("src/main/**/*.java"):
        path.write_text(path.read_text().rstrip().removesuffix("}") + spare + "}\n")
    corpus = traceeval.build(source, tmp_path / "corpus", jobs=1)
    assert {one.record.origin.test.partition(" ")[0] for one in corpus} == {
        f"CopierTest.{name}" for name in ("resolves", "restores", "external")
    }
    called = {callee for one in corpus for _, callee in one.graph.edges}
    hooks = {"Nothing:readResolve()", "Cached:readObject(java.io.ObjectInputStream)", "Wire:<init>()"}
    assert {f"vault.{hook}" for hook in hooks} <= called
