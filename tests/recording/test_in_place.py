"""`build --in-place`, and what the rest of traceeval makes of its instances."""

import json
import os
import shutil
from pathlib import Path

import attrs
import pytest

import traceeval
from tests.recording.helpers import EXAMPLE, edges
from tests.support import command, write
from traceeval.answering.baselines import blind_answer
from traceeval.answering.prompts.prompter import Prompter
from traceeval.backend import SuiteReport, SuiteTest, WitnessedTest
from traceeval.backend.sources import open_source
from traceeval.building.gate import reasons
from traceeval.building.in_place import gate, language_build
from traceeval.building.in_place.reasons import FAILS_ALONE, LARGE_DATA, OF_INFLUENCE, OF_VERDICT
from traceeval.corpus.record import content_hash
from traceeval.recording.checking import check_recorder
from traceeval.recording.log import SuiteLog
from traceeval.recording.running import KEEPS_HANGING, SUITE_LIMITS
from traceeval.tracing.settings import RunSettings
from traceeval_python.recording.suite import PytestSuite

UNANSWERABLE = """
    import random, subprocess, sys
    from pathlib import Path
    from lib import *

    warm = []

    def test_random():
        a(random.random())

    def test_process():
        subprocess.run(["true"])
        b(1)

    def test_large_file():
        warm.append(c(Path("large.txt").read_text()))

    def test_after_another():
        assert warm and d(1)

    def test_set_order():
        [e, f][next(iter({"x", "y", "z"})) == "x"](1)

    def test_own_trace_function():
        sys.settrace(None)
        g(1)

    def test_plain():
        h(1)
"""


@pytest.fixture(scope="module")
def built(python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    project = write(shutil.copytree(EXAMPLE, folder / "parcelpost"), {".env": "KEY=a-secret"})
    corpus = traceeval.build(project, folder / "corpus", in_place=True, environments=python, jobs=1)
    shutil.rmtree(project)
    return corpus


def member(corpus, words):
    return next(one for one in corpus if words in one.record.origin.test)


def test_a_family_shows_one_library_and_each_member_has_its_isolated_graph(built):
    assert len(built) == 6
    assert all(one.in_place for one in built)
    for members in built.families.values():
        shown = [
            {path: one.texts[path] for path in one.texts if path.startswith("parcelpost/")} for one in members
        ]
        assert len(shown) > 1
        assert all(files == shown[0] for files in shown)
    glass = member(built, "glass")
    test, quote = "test_quotes.test_nothing_is_below_the_lowest_band", "parcelpost.tariff.Tariff.quote"
    assert glass.graph.edges == edges(f"""
        conftest.tariff -> parcelpost.tariff.Tariff.read
        parcelpost.tariff.Tariff.read -> parcelpost.tariff.Tariff.__init__
        {test} -> parcelpost.parcel.positive
        {test} -> {quote}
        {quote} -> parcelpost.parcel.Parcel.charged_grams
        parcelpost.parcel.Parcel.charged_grams -> parcelpost.parcel.Parcel.is_bulky
        {quote} -> parcelpost.tariff.Tariff.band
        {quote} -> parcelpost.tariff.zone_of
        parcelpost.tariff.zone_of -> parcelpost.tariff.is_offshore
        {quote} -> parcelpost.extras.padding
        parcelpost.extras.padding -> parcelpost.extras.share
    """)


def test_the_prompt_has_all_that_the_label_rests_on_and_no_other_test(built):
    prompt = "\n".join(turn["content"] for turn in Prompter().messages(member(built, "glass")))
    for needed in ("grams=1500, litres=2", "2000,550", "CPython 3.", "attrs==", "HEAVY = 20_000"):
        assert needed in prompt
    assert "SURCHARGES[contents] = rule" in prompt, "it ran at import, and built what the test reads"
    assert "def rebate" in prompt, "a decoy"
    for absent in ("def cheapest", "def test_a_ferry", "main.py"):
        assert absent not in prompt


def test_the_gold_has_full_contrast_and_the_baselines_answer(built):
    answers = {json.dumps(Prompter().messages(one)): json.dumps(one.graph.to_dict()) for one in built}
    assert traceeval.evaluate(built, lambda messages: answers[json.dumps(messages)]).summary().contrast == 1
    assert traceeval.evaluate(built, "baseline:names").summary().contrast == 0
    assert 0.5 < traceeval.evaluate(built, "baseline:static").summary().f1 < 1
    named_after_it = ("test_quotes.test_nothing_is_below_the_lowest_band", "parcelpost.tariff.Tariff.band")
    assert named_after_it in blind_answer(member(built, "glass"))


def test_verify_needs_only_the_corpus_and_finds_a_wrong_label(built, python, tmp_path):
    built.to_parquet(tmp_path / "dataset")
    corpus = traceeval.from_parquet(tmp_path / "dataset", tmp_path / "corpus")
    glass, wrong = member(corpus, "glass"), ("parcelpost.extras.padding", "parcelpost.extras.hazard")
    graph = traceeval.CallGraph({*glass.graph.edges, wrong}, glass.graph.nodes)
    record = (glass.folder / "instance.json").read_text()
    record = record.replace(glass.content_hash, content_hash(glass.program.files, graph))
    write(glass.folder, {"instance.json": record.encode(), "callgraph.json": json.dumps(graph.to_dict())})
    found = traceeval.verify(corpus.path, environments=python, jobs=1).differences
    assert [(one.instance, one.only_stored) for one in found if one.only_stored] == [(glass.key, (wrong,))]
    assert {one.instance for one in found} == {glass.key}


def test_it_is_exported_with_a_walk_from_the_test(built, tmp_path):
    splits = {"train": {"python": [one.id for one in built]}, "test": {}}
    corpus = write(shutil.copytree(built.path, tmp_path / "corpus"), {"splits.json": json.dumps(splits)})
    result = command("export", corpus, "-o", tmp_path / "out.jsonl", "--walk", "--jobs", 1)
    assert result.exit_code == 0, result.output
    examples = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert len(examples) == len(built)
    assert "1. conftest.tariff calls parcelpost.tariff.Tariff.read" in examples[0]["messages"][-1]["content"]


def test_older_readers_refuse_it_and_secrets_stay_out(built):
    assert json.loads((built[0].folder / "instance.json").read_text())["format"] == 2
    assert b".env" not in (built.path / built[0].record.in_place.project).read_bytes()


def test_tests_whose_label_would_not_follow_from_the_prompt_are_counted(python, tmp_path):
    library = "def leaf(x):\n    return x\n" + "".join(
        f"def {name}(x):\n    return leaf(x)\n" for name in "abcdefgh"
    )
    project = write(
        tmp_path / "project", {"lib.py": library, "test_lib.py": UNANSWERABLE, "large.txt": "x\n" * 500}
    )
    arguments = ("--python", python["python"], "--log", tmp_path / "log", "--jobs", 1, "--json")
    result = command("build", project, "-o", tmp_path / "corpus", "--in-place", *arguments)
    assert json.loads(result.stdout)["accepted"] == 1
    logged = map(json.loads, (tmp_path / "log").read_text().splitlines())
    assert {one["test"].partition("::test_")[2]: one["reason"] for one in logged} == {
        "random": OF_INFLUENCE["random data"],
        "process": OF_INFLUENCE["subprocess"],
        "large_file": LARGE_DATA,
        "after_another": FAILS_ALONE,
        "set_order": reasons.UNSTABLE,
        "own_trace_function": reasons.SECOND_ENGINE_FAILED,
    }


@pytest.mark.parametrize(
    ("mark", "draw"),
    [
        ("", "random.random()"),
        ("", "random.Random()"),
        ("@lambda test: setattr(test, 'is_hypothesis_test', True) or test", "0"),
    ],
)
def test_a_test_that_draws_at_random_changes_nothing_that_is_built(python, tmp_path, mark, draw):
    library = "def run(f):\n    return f()\n\ndef usual():\n    pass\n"
    steady = "import lib\ndef test_steady():\n    lib.run(lib.usual)\n"
    drawing = "import lib, random, other\n" + "".join(
        f"{mark}\ndef test_{name}():\n    {draw}\n    lib.run({module}.{name})\n"
        for module, name in (("lib", "usual"), ("other", "rare"))
    )
    files = {"lib.py": library, "other.py": "def rare():\n    pass\n", "test_steady.py": steady}
    options = {"in_place": True, "environments": python, "jobs": 1}
    without, together = (
        traceeval.build(write(tmp_path / name, files | more), tmp_path / f"{name}-corpus", **options)
        for name, more in (("without", {}), ("with", {"test_drawing.py": drawing}))
    )
    assert len(without) == 1
    assert [one.texts for one in together] == [one.texts for one in without]


def test_a_resumed_build_still_knows_which_tests_drew_at_random(tmp_path):
    seen = WitnessedTest(test=SuiteTest("a::b", "a"), verdict="passed", influences=("random data",))
    SuiteLog(tmp_path / "log", []).add(seen)
    assert SuiteLog(tmp_path / "log", []).tests == {seen.test: seen}


def test_a_test_over_the_budget_is_run_once_and_told_the_lines_that_it_needs(python, tmp_path, monkeypatch):
    library = "TABLE = [\n" + "    1,\n" * 40 + "]\ndef leaf(): return TABLE\ndef outer(): return leaf()\n"
    project = write(
        tmp_path / "project", {"lib.py": library, "test_lib.py": "import lib\ndef test_it(): lib.outer()\n"}
    )
    options = {"in_place": True, "environments": python, "jobs": 1}
    alone, run_alone = [], gate.run_alone
    monkeypatch.setattr(
        gate,
        "run_alone",
        lambda suite, tests, *rest, **how: alone.extend(tests) or run_alone(suite, tests, *rest, **how),
    )
    with pytest.raises(traceeval.TraceEvalError, match="No program"):
        traceeval.build(project, tmp_path / "corpus", max_lines=20, log=tmp_path / "log", **options)
    assert len(alone) == 1
    needed = int(json.loads((tmp_path / "log").read_text())["detail"].split()[2])
    assert len(traceeval.build(project, tmp_path / "corpus", max_lines=needed, **options)) == 1


def test_flags_that_do_not_go_together_are_refused(tmp_path):
    assert "add --in-place" in command("build", EXAMPLE, "-o", tmp_path, "--tests", "x").output
    with pytest.raises(traceeval.InputError, match="need no drivers"):
        traceeval.build(EXAMPLE, tmp_path, in_place=True, model=lambda _: "")


def test_the_recorder_check_passes_ours_and_catches_one_that_does_not_isolate(python, monkeypatch):
    def check():
        with open_source(EXAMPLE) as source:
            return list(check_recorder("python", source, RunSettings.of(None, SUITE_LIMITS, True, python)))

    def run_together(suite, request, sandbox, report: SuiteReport):
        ids = "|".join(test.id.partition("[")[0] for test in request.alone)
        run(suite, attrs.evolve(request, alone=(), pattern=ids or request.pattern), sandbox, report)

    assert check() == []
    run = PytestSuite.run
    monkeypatch.setattr(PytestSuite, "run", run_together)
    monkeypatch.setattr("traceeval.recording.checking._outline", lambda *_: ())
    assert any("is not isolated" in problem for problem in check())


@pytest.mark.heavy
def test_a_project_is_built_and_verified_in_an_environment_that_is_set_up(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    corpus = traceeval.build(EXAMPLE, tmp_path / "corpus", in_place=True, limit=3)
    assert [len(members) for members in corpus.families.values()] == [3]
    shutil.rmtree(tmp_path / "cache")
    assert traceeval.verify(corpus).differences == ()


@pytest.mark.heavy
@pytest.mark.skipif(not os.environ.get("TRACEEVAL_TEST_PYTHONS"), reason="it needs a newer Python")
def test_a_project_may_use_syntax_that_is_newer_than_our_python(tmp_path, monkeypatch):
    newest = Path(os.environ["TRACEEVAL_TEST_PYTHONS"].split(os.pathsep)[-1])
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{newest.parent}")
    library = """
        type Pair[T] = tuple[T, T]
        def first[T](pair: Pair[T]) -> T:
            return shown(pair[0]) if pair[0] else blank()
        def shown(x): return f"{"'"}{(lambda: x)()}"
        def blank(): return ""
    """
    files = {
        "pyproject.toml": '[project]\nname = "new"\nversion = "1"\nrequires-python = ">=3.12"\n',
        "new.py": library,
        "tests/test_new.py": "from new import *\ndef test_a(): first((1, 2))\ndef test_b(): first((0, 2))",
    }
    corpus = traceeval.build(write(tmp_path / "new", files), tmp_path / "corpus", in_place=True)
    assert member(corpus, "test_a").graph.edges == edges(
        "test_new.test_a -> new.first\nnew.first -> new.shown\nnew.shown -> new.shown.<lambda1>"
    )
    monkeypatch.setattr("traceeval_python.parsing.newer_syntax._trees", {})
    assert traceeval.evaluate(corpus, "baseline:static").summary().f1 > 0.5


def many_files(*bodies):
    """A library, and a test file for each body, with three tests that reach their own functions."""
    files = {"lib.py": "".join(f"def in{n}(): pass\ndef out{n}(): in{n}()\n" for n in range(3 * len(bodies)))}
    for number, body in enumerate(bodies):
        tests = (f"def test_{n}(): lib.out{n}(); {body}\n" for n in range(3 * number, 3 * number + 3))
        files[f"test_{number}.py"] = "import lib, random, time\n" + "".join(tests)
    return files


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("first", "files_run", "chosen"), [("pass", 1, "test_0.py"), ("random.random()", 2, "test_1.py")]
)
def test_under_a_cap_later_files_run_only_if_the_first_give_too_little(
    python, tmp_path, monkeypatch, first, files_run, chosen
):
    monkeypatch.setattr(language_build, "_FEWEST_TESTS", 2)
    monkeypatch.setattr(language_build, "_TESTS_PER_PLACE", 1)
    logged, add = set(), SuiteLog.add
    monkeypatch.setattr(SuiteLog, "add", lambda log, seen: logged.add(seen.test.file) or add(log, seen))
    source = write(tmp_path / "source", many_files(first, "pass"))
    [instance] = traceeval.build(
        source, tmp_path / "corpus", in_place=True, limit=1, jobs=1, environments=python
    )
    assert (len(logged), instance.record.origin.file) == (files_run, chosen)


@pytest.mark.heavy
def test_a_file_whose_tests_keep_hanging_is_passed_over(python, tmp_path):
    source = write(tmp_path / "source", many_files("time.sleep(60)", "pass"))
    flags = (
        "--in-place",
        "--limit",
        1,
        "--timeout",
        3,
        "--python",
        python["python"],
        "--log",
        tmp_path / "log",
    )
    assert command("build", source, "-o", tmp_path / "corpus", *flags).exit_code == 0
    lost = [json.loads(line)["reason"] for line in (tmp_path / "log").read_text().splitlines()]
    assert sorted(lost) == sorted([KEEPS_HANGING, *[OF_VERDICT["timeout"]] * 2])
