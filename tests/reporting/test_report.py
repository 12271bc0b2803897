import json
import shutil

import pytest

import traceeval
from tests.reporting.helpers import GOLD, command, write_instance, write_run
from traceeval.answering.records import Failure
from traceeval.reporting import publish, render, report

HALF = {"main": ["lib.f"], "lib.f": ["idle"]}


@pytest.fixture
def corpus(tmp_path):
    root = tmp_path / "corpus"
    write_instance(root, "python/a", static=[("main", "lib.f")])
    write_instance(root, "python/b", repository="other", source="x\n" * 120)
    write_instance(root, "javascript/a", {"main": ["lib.f"]})
    return root


def entry(made, name="model"):
    (found,) = (each for each in made.entries if each.name == name)
    return found


def test_figures_are_micro_within_a_language_and_macro_across(corpus, tmp_path):
    replies = {"python/a": GOLD, "python/b": HALF, "javascript/a": Failure.TRUNCATED}
    made = report(write_run(corpus, tmp_path / "run", replies))
    model = entry(made)
    python = model.languages["python"]
    assert (python.tp, python.fp, python.fn) == (4, 1, 2)
    assert (python.precision, python.f1, python.exact_match) == pytest.approx((4 / 5, 8 / 11, 1 / 2))
    assert python.library_f1 == pytest.approx(4 / 7)
    assert model.languages["javascript"].f1 == 0
    assert model.languages["javascript"].library_f1 is None
    assert (model.macro.f1, model.macro.instances) == (pytest.approx(4 / 11), 3)
    assert model.failed == {"truncated": 1}
    assert model.kinds["no_reply"] == {"missed": 1, "invented": 0}
    assert sum(sum(counts.values()) for counts in model.kinds.values()) == 4
    assert {name: each.tp for name, each in model.breakdowns["size"].items()} == {"1-50": 3, "101-200": 1}
    assert {name: each.instances for name, each in model.breakdowns["depth"].items()} == {"1": 1, "2": 2}
    assert model.breakdowns["repository"]["other"].f1 == pytest.approx(2 / 5)
    assert entry(made, "baseline:static").languages["python"].tp == 1


def test_a_failure_is_no_exact_match_even_where_the_gold_is_empty(tmp_path):
    write_instance(tmp_path / "corpus", "python/a", {"main": []})
    macro = entry(report(write_run(tmp_path / "corpus", tmp_path / "run", {"python/a": Failure.ERROR}))).macro
    assert (macro.exact_match, macro.f1, macro.intervals) == (0, 0, {})


def test_samples_give_a_mean_and_a_spread(corpus, tmp_path):
    macro = entry(report(write_run(corpus, tmp_path / "run", {"python/a": [GOLD, HALF]}, samples=2))).macro
    assert (macro.f1, macro.f1_spread) == pytest.approx((0.7, 0.6 / 2**0.5))


def test_stored_answers_are_scored_again_under_another_profile(corpus, tmp_path):
    run = write_run(corpus, tmp_path / "run", {"python/a": {"main": ["f"]}})
    assert entry(report(run)).macro.tp == 1
    exact = entry(report(run.folder, profile="exact"))
    assert exact.macro.tp == 0
    assert exact.signature.startswith("profile:exact|")


@pytest.mark.parametrize("repositories", [1, 3])
def test_an_interval_and_a_test_need_several_repositories_however_many_programs(tmp_path, repositories):
    keys = [f"python/p{number}" for number in range(10)]
    for number, key in enumerate(keys):
        write_instance(tmp_path / "corpus", key, repository=str(number % repositories))
    replies = {key: HALF if number % 2 else GOLD for number, key in enumerate(keys)}
    runs = [
        write_run(tmp_path / "corpus", tmp_path / "run", replies),
        write_run(tmp_path / "corpus", tmp_path / "other", dict.fromkeys(keys, HALF), model="other"),
    ]
    made = report(runs, baselines=False)
    macro, paired = entry(made).macro, made.comparisons[0].paired
    if repositories == 1:
        assert (macro.intervals, paired.interval, paired.p_value) == ({}, None, None)
        assert "interval:none" in entry(made).signature
        assert "needs two or more repositories" in render(made)
    else:
        assert macro.intervals["f1"][0] < macro.f1 < macro.intervals["f1"][1]
        assert paired.p_value == 2 / 2**3
        assert "interval:jackknife(repositories)" in entry(made).signature
        assert "p cannot fall below 0.05" in render(made)


def test_runs_that_are_not_comparable_are_flagged_in_every_format(corpus, tmp_path):
    both, prompt = {"python/a": GOLD, "python/b": GOLD}, {"version": 1}
    one = write_run(corpus, tmp_path / "one", both, model="one", prompt=prompt)

    def objections(name, replies, **info):
        made = report([one, write_run(corpus, tmp_path / name, replies, **{"prompt": prompt} | info)])
        (comparison,) = made.comparisons
        for format in ("text", "json", "csv", "markdown", "latex", "html"):
            assert all(objection in render(made, format) for objection in comparison.not_comparable)
        return " ".join(comparison.not_comparable)

    assert objections("same", both) == ""
    assert objections("analyser", both, prompt={}) == ""
    assert "different instances" in objections("fewer", {"python/a": GOLD})
    assert "no instance in common" in objections("apart", {"javascript/a": {}})
    assert "protocols differ" in objections("paper", both, protocol="paper")
    assert "prompts differ in version" in objections("prompt", both, prompt={"version": 2})
    assert "settings differ in temperature" in objections("hot", both, settings={"temperature": 1})


def test_the_same_id_with_other_content_is_not_paired(corpus, tmp_path):
    write_instance(tmp_path / "changed", "python/a", source="other\n")
    runs = [
        write_run(root, tmp_path / f"{root.name}-run", {"python/a": GOLD})
        for root in (corpus, tmp_path / "changed")
    ]
    made = report(runs, baselines=False)
    assert made.comparisons[0].paired is None
    assert list(made.runs) == ["model (corpus-run)", "model (changed-run)"]


def test_variants_have_their_own_figures_and_stay_out_of_the_score(corpus, tmp_path):
    renamed = {"main": ["lib.x"], "lib.x": ["lib.y", "lib.z"]}
    twin = GOLD | {"main": ["lib.f", "main.extra"], "lib.f": ["lib.g", "lib.idle"]}
    write_instance(corpus, "python/a--renamed", renamed, variant="renamed")
    write_instance(corpus, "python/a--twin", twin, variant="twin")
    write_instance(corpus, "python/a (2)", source="other\n")
    replies = {"python/a": GOLD, "python/a (2)": GOLD, "python/a--renamed": {"main": ["lib.x"]}}
    guessing = write_run(corpus, tmp_path / "guessing", replies | {"python/a--twin": GOLD})
    model = entry(report(guessing))
    assert (model.macro.instances, model.macro.f1) == (2, 1)
    assert (model.renamed.instances, model.renamed.second_f1, model.renamed.difference) == (1, 0.5, 0.5)
    assert (model.twins.tp, model.twins.fp, model.twins.fn) == (1, 1, 1)
    assert (
        entry(report(write_run(corpus, tmp_path / "right", replies | {"python/a--twin": twin}))).twins.f1 == 1
    )
    assert "Renamed copies" in render(report(guessing))
    blind = traceeval.evaluate(corpus, "baseline:blind", variants="renamed")
    (named_by_eval,) = (part for part in blind.summary().signature.split("|") if part.startswith("corpus:"))
    assert named_by_eval in entry(report(blind), "baseline:blind").signature

    shutil.rmtree(corpus)
    without_corpus = entry(report(guessing.folder))
    assert (without_corpus.renamed, without_corpus.twins) == (model.renamed, model.twins)


def test_a_moved_corpus_costs_only_what_needs_the_source(corpus, tmp_path):
    write_run(corpus, tmp_path / "run", {"python/a": HALF})
    corpus.rename(tmp_path / "moved")
    made = report(tmp_path / "run")
    assert [(each.name, each.macro.tp, each.macro.library_f1) for each in made.entries] == [
        ("model", 1, None)
    ]
    assert "--corpus" in render(made)
    assert entry(report(tmp_path / "run", corpus=tmp_path / "moved")).macro.library_f1 == 0


def test_results_files_of_the_release_give_its_counts_and_ours(tmp_path):
    gold = {"main": ["main.C.__init__", "main.f"]}
    for id in ("repo_0001", "repo_0002"):
        folder = tmp_path / "benchmark" / "python" / id
        folder.mkdir(parents=True)
        (folder / "main.py").write_text("pass\n")
        (folder / "callgraph.json").write_text(json.dumps(gold))
    record = {"prediction": {"main": ["main.C", "f", "print", None]}, "ground_truth": gold}
    results = tmp_path / "m_python_t0.0_r0.json"
    results.write_text(
        json.dumps({"metadata": {"model": "m", "language": "python"}, "results": {"repo_0001": record}})
    )
    shown = json.loads(command("report", results, "--corpus", tmp_path, "--json").stdout)
    entries = {each["role"]: each for each in shown["entries"]}
    counts = {
        role: [entries[role]["macro"][name] for name in ("tp", "fp", "fn")] for role in ("release", "run")
    }
    assert counts == {"release": [1, 2, 1], "run": [1, 2, 3]}
    assert any("1 of 2 instances have no record" in note for note in entries["run"]["notes"])
    assert report(results).entries[0].macro.fn == 1
    assert command("report", results, "-o", results).exit_code == 2


def test_publish_prints_the_scores_and_writes_the_page(corpus, tmp_path, capsys):
    publish(write_run(corpus, tmp_path / "run", {"python/a": HALF}), tmp_path / "new" / "report.html")
    assert "40.0" in capsys.readouterr().out
    assert "Leaderboard" in (tmp_path / "new" / "report.html").read_text(encoding="utf-8")


def test_wrong_usage_gets_a_sentence_and_loses_nothing(corpus, tmp_path):
    run = write_run(corpus, tmp_path / "run", {"python/a": HALF}).folder
    for arguments, cause in [
        ((tmp_path / "nowhere",), "does not exist"),
        ((corpus,), "holds no finished run"),
        ((run, "-o", tmp_path / "report.pdf"), "names no format"),
        ((run, "-o", run / "run.json"), "would replace"),
    ]:
        result = command("report", *arguments)
        assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr
    assert command("report", run).exit_code == 0
