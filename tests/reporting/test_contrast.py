"""Contrast, from a corpus with families to every place that shows it."""

import csv
import io
import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import traceeval
from tests.reporting.helpers import command, write_instance, write_run
from traceeval import CallGraph
from traceeval.answering.records import Answer, Answered, Failure, RunInfo
from traceeval.answering.run import Run
from traceeval.answering.summary import summarize
from traceeval.reporting import render, report
from traceeval.scoring import PROFILES


def calls(*callees):
    return {"test.t": ["lib.f"], "lib.f": [f"lib.{name}" for name in callees]} | {
        f"lib.{name}": [] for name in "ghk"
    }


GOLDS = {
    "python/a1": calls("g"),
    "python/b1": calls("g", "k"),
    "python/b2": calls("k"),
    "python/lone": calls("g"),
    "python/same1": calls("g"),
    "python/same2": calls("g"),
    "python/z2": calls("h"),
    "python/z3": calls("h"),
    "javascript/a1": calls("g"),
    "javascript/a2": calls(),
    "java/lone": calls("g"),
}
FAMILIES = {"a": "a", "z": "a", "b": "b", "s": "same"}
# In family a, f -> g gives 1 - 1/2 and f -> h gives 1/2 - 0. Family b gives -1, and JavaScript's gives 1.
MIXED = GOLDS | {"python/z3": calls("g"), "python/b1": calls("k"), "python/b2": calls("g", "k")}
PYTHON = (1 / 2 - 1) / 2
OVERALL = (PYTHON + 1) / 2


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    root = tmp_path_factory.mktemp("families") / "corpus"
    for key, gold in GOLDS.items():
        family = FAMILIES.get(key.partition("/")[2][0])
        write_instance(
            root, key, gold, family=family, repository=family or "lone", static=[("lib.f", "lib.g")]
        )
    return root


def own(made):
    return next(each for each in made.entries if each.role == "run")


def test_contrast_is_a_mean_over_edges_then_families_then_languages(corpus, tmp_path):
    run = write_run(corpus, tmp_path / "run", MIXED)
    summary, entry = run.summary(), own(report(run))
    expected = {"java": None, "javascript": 1, "python": PYTHON}
    assert {name: each["contrast"] for name, each in summary.languages.items()} == expected
    assert {name: each.contrast for name, each in entry.languages.items()} == expected
    assert summary.contrast == summary.to_dict()["contrast"] == entry.macro.contrast == OVERALL
    assert (summary.average["families"], summary.average["contested_edges"]) == (3, 4)
    assert (entry.macro.families, entry.macro.contested_edges) == (3, 4)
    assert entry.breakdowns["repository"]["b"].contrast == -1


def test_contrast_is_the_first_figure_wherever_a_run_is_shown(corpus, tmp_path):
    run = write_run(corpus, tmp_path / "run", MIXED)
    made = report(run)
    shown = [repr(run), repr(run.summary()), run._repr_html_()]
    shown += [render(made, format) for format in ("text", "markdown", "latex")]
    shown.append(render(made, "html").partition("</style>")[2])
    for text in map(str.lower, shown):
        assert text.index("contrast") < text.index("f1")
        assert "37.5" in text or "0.375" in text
    rows = csv.DictReader(io.StringIO(render(made, "csv")))
    assert {row["model"]: float(row["contrast"]) for row in rows if row["group"] == "macro"} == {
        "model": OVERALL,
        **dict.fromkeys(("baseline:static", "baseline:names", "baseline:reachable", "baseline:blind"), 0),
    }
    assert set(run.to_pandas()["family"].dropna()) == {"a", "b", "same"}


def test_eval_and_score_print_it(corpus, tmp_path):
    assert json.loads(command("eval", corpus, "-m", "baseline:blind", "--json").stdout)["contrast"] == 0
    alone = command("eval", corpus, "-m", "baseline:blind", "--language", "java", "--json")
    assert json.loads(alone.stdout)["contrast"] is None
    for key, graph in MIXED.items():
        (tmp_path / key).parent.mkdir(exist_ok=True)
        (tmp_path / f"{key}.json").write_text(json.dumps(graph))
    shown = json.loads(command("score", tmp_path, corpus, "--json").stdout)
    assert (shown["contrast"], shown["languages"]["python"]["contrast"]) == (OVERALL, PYTHON)
    assert "all (micro) contrast  0.375" in command("score", tmp_path, corpus).stdout


def test_a_member_with_no_usable_reply_has_no_edges_and_samples_are_averaged(corpus, tmp_path):
    replies = {"python/b1": [GOLDS["python/b1"], Failure.ERROR], "python/b2": [GOLDS["python/b2"]] * 2}
    run = write_run(corpus, tmp_path / "run", replies, samples=2)
    assert run.summary().contrast == own(report(run)).macro.contrast == 1 / 2
    assert run.summary().average["contrast_spread"] == pytest.approx(0.5**0.5)


def test_part_of_a_family_is_scored_among_itself_and_said_to_be_a_part(corpus, tmp_path):
    def part(*keys):
        return write_run(
            corpus, tmp_path / "-".join(keys), {f"python/{key}": MIXED[f"python/{key}"] for key in keys}
        )

    assert [part(*keys).summary().contrast for keys in (["a1", "z2"], ["z2", "z3"], ["a1"])] == [
        1,
        None,
        None,
    ]
    assert report([part("a1", "z2"), part("a1", "z2", "z3")]).comparisons[0].contrast is None
    some = traceeval.load(corpus).filter(lambda one: one.id != "z3")
    assert "only some members are selected: 1." in repr(traceeval.evaluate(some, "baseline:blind").summary())
    assert not traceeval.evaluate(corpus, "baseline:blind", languages="python").info.notes


def test_variants_have_no_part_in_it_even_if_they_name_the_family(corpus, tmp_path):
    copy = shutil.copytree(corpus, tmp_path / "corpus")
    variants = {"python/b1--twin": calls("h"), "python/b2--renamed": calls("x")}
    for key, gold in variants.items():
        write_instance(copy, key, gold, family="b", variant=key.partition("--")[2])
    run = write_run(copy, tmp_path / "run", MIXED | variants)
    assert run.summary().contrast == own(report(run)).macro.contrast == OVERALL


def test_a_run_needs_no_corpus_for_it_and_one_stored_before_families_has_none(corpus, tmp_path):
    copy = shutil.copytree(corpus, tmp_path / "corpus")
    folder = write_run(copy, tmp_path / "run", MIXED).folder
    shutil.rmtree(copy)
    assert own(report(folder)).macro.contrast == OVERALL
    records = [json.loads(line) for line in (folder / "answers.jsonl").read_text().splitlines()]
    earlier = ({name: one[name] for name in one.keys() - {"family", "library_nodes"}} for one in records)
    (folder / "answers.jsonl").write_text("".join(json.dumps(one) + "\n" for one in earlier))
    assert Run.load(folder).summary().contrast is None
    assert "contrast" not in render(report(folder)).lower().replace(str(tmp_path).lower(), "")


def test_runs_are_ranked_and_tested_by_contrast(tmp_path):
    golds = {f"python/{number}-{side}": calls(side, "k") for number in range(8) for side in "gh"}
    for key, gold in golds.items():
        write_instance(tmp_path / "corpus", key, gold, family=key[7], repository=key[7])
    answers = {
        "constant": dict.fromkeys(golds, calls("g", "h", "k")),
        "sparse": {key: {"lib.f": [f"lib.{key[-1]}"] if key[7] != "0" else []} for key in golds},
        "gold": golds,
    }
    made = report(
        [write_run(tmp_path / "corpus", tmp_path / name, each, model=name) for name, each in answers.items()],
        baselines=False,
    )
    gold, sparse, constant = made.entries
    assert (gold.name, sparse.name, sparse.macro.contrast) == ("gold", "sparse", 7 / 8)
    assert sparse.macro.f1 < constant.macro.f1
    assert 0 < sparse.macro.intervals["contrast"][0] < 7 / 8 < sparse.macro.intervals["contrast"][1] < 1
    tests = [
        (each.contrast.difference, each.contrast.p_value, each.contrast.p_corrected)
        for each in made.comparisons
    ]
    assert tests == [(1 / 8, 1, 1), (1, 2 / 256, 6 / 256), (7 / 8, 4 / 256, 8 / 256)]
    assert "Paired differences in contrast" in render(made)
    assert "versus_contrast" in render(made, "csv")


# Some names fit a library node in one member and a driver's too in another, and `paper` merges or drops some.
LIBRARY = ["pkg.lib.f", "pkg.lib.g", "pkg.lib.C.__init__", "pkg.lib.C.__new__", "pkg.lib.C.m", "json.dumps"]
DRIVERS = ["test.t", "test.f", "lib.g", "test.C.__init__", "test.m"]
SPELLINGS = [*LIBRARY, *DRIVERS, "f", "g", "`g()`", "lib.f", "C", "pkg.lib.C", "m", "C.m", "print"]


def edges_among(names):
    return st.frozensets(st.tuples(st.sampled_from(names), st.sampled_from(names)), max_size=25)


MEMBERS = st.lists(
    st.sets(st.sampled_from(DRIVERS)).flatmap(
        lambda own: edges_among(LIBRARY + sorted(own)).map(
            lambda edges: CallGraph(edges, [*LIBRARY, *own], language="python")
        )
    ),
    min_size=2,
    max_size=7,
)


def contrast(golds, answers, profile):
    about = {"language": "python", "content_hash": "", "repository": "r", "verified": True, "family": "one"}
    records = [
        Answered(
            id=str(id),
            library_nodes=tuple(LIBRARY),
            gold=gold,
            answers=(Answer(parsed=tuple(edges)),),
            **about,
        )
        for id, (gold, edges) in enumerate(zip(golds, answers, strict=True))
    ]
    return summarize(RunInfo(model="m"), records, profile).contrast


@settings(max_examples=25, derandomize=True, deadline=None)
@given(MEMBERS, edges_among(SPELLINGS))
def test_the_gold_scores_exactly_one_and_any_constant_answer_exactly_zero(golds, constant):
    every = [(caller, callee) for caller in SPELLINGS[len(LIBRARY) :] for callee in SPELLINGS]
    for profile in PROFILES:
        found = [
            contrast(golds, answers, profile)
            for answers in ([gold.edges for gold in golds], [constant] * len(golds), [every] * len(golds))
        ]
        assert found in ([1, 0, 0], [None] * 3)


def test_names_are_matched_under_the_profile_and_alike_in_every_member():
    edge = ("pkg.lib.f", "pkg.lib.g")
    golds = [
        CallGraph([("test.t", edge[0]), edge], LIBRARY, language="python"),
        CallGraph([("test.t", edge[0])], [*LIBRARY, "test.g"], language="python"),
    ]
    short = [[("f", "lib.g")], []]
    assert [contrast(golds, short, profile) for profile in ("resolved", "exact")] == [1, 0]
    assert contrast(golds, [[("f", "g")]] * 2, "resolved") == 0
    golds[0] = CallGraph([(edge[0], "pkg.lib.C.__init__")], LIBRARY, language="python")
    assert [contrast(golds, [[(edge[0], "pkg.lib.C")], []], each) for each in ("paper", "exact")] == [1, 0]
