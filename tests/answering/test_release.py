"""The paper's release, on a small archive made to its layout."""

import json
import re
import zipfile
from pathlib import Path

import pytest

import traceeval
from tests.support import library, write
from traceeval.answering.release import load_runs
from traceeval.models import Ending, Reply

PYTHON = {"main.f": ["pkg.C.__init__", "os.getcwd"], "main": ["main.f"], "pkg": []}
JAVA = {"p.Main:main(String[])": ["p.Main:f()"], "p.Main": [], "p.Main:f()": ["p.Main:g()"]}
GOLD = {
    **{f"python/r_000{number}": PYTHON for number in range(4)},
    "python/s_0000": PYTHON,
    "java/r_0000": JAVA,
}


@pytest.fixture
def release(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    splits = tmp_path / "data" / "traceeval_split"
    splits.mkdir(parents=True)
    test_ids = {"python": [f"r_000{number}" for number in range(4)], "java": ["r_0000"]}
    (splits / "test_ids.json").write_text(json.dumps(test_ids))
    (splits / "train_ids.json").write_text(json.dumps({"python": ["s_0000"]}))
    with zipfile.ZipFile(tmp_path / "data" / "traceeval.zip", "w") as archive:
        for key, gold in GOLD.items():
            sources = ["main.py", "pkg/__init__.py", "z.py"] if gold is PYTHON else ["p/Main.java"]
            for path in sources:
                archive.writestr(f"benchmark/{key}/{path}", f"<{key}>\n")
            archive.writestr(f"benchmark/{key}/callgraph.json", json.dumps(gold))
            archive.writestr(f"benchmark/{key}/README.md", "Source: owner/name\n")
    return tmp_path / "data" / "traceeval.zip"


def counts(figures):
    return figures["tp"], figures["fp"], figures["fn"]


def write_results(folder, language, records, run=0):
    folder.mkdir(exist_ok=True)
    metadata = {"model": "openai/gpt-5.4", "language": language, "temperature": 0.0, "run_id": run}
    path = folder / f"gpt-5_4_{language}_t0.0_r{run}.json"
    path.write_text(json.dumps({"metadata": metadata, "results": records}))
    return path


def test_the_papers_protocol_keeps_its_order_its_faults_and_both_denominators(release):
    right = "1. pkg.C\n2. main.f\n3."
    replies = {
        "python/r_0000": right,
        "python/r_0001": Reply(right, Ending.TRUNCATED),
        "python/r_0002": "",
        "python/r_0003": "Who knows?",
        "java/r_0000": "1. p.Main:f()\n2. p.Main:g()",
    }
    prompts = {}

    def model(messages):
        key = re.search(r"<(\w+/\w+)>", messages[1]["content"])[1]
        prompts[key] = messages[1]["content"].partition("## Program")[2]
        return replies[key]

    run = traceeval.evaluate(release, model, protocol="paper")
    assert re.findall(r"File (\S+)", prompts["python/r_0000"]) == ["main.py", "z.py", "pkg/__init__.py"]
    assert re.findall(r"\d\. Which calls does (.*) make", prompts["python/r_0000"]) == [
        "the function main.f in main.py",
        "the top-level code of main.py",
        "the top-level code of pkg/__init__.py",
    ]
    assert "2. Which calls does p.Main:f() in the class p.Main make?" in prompts["java/r_0000"]
    summary = run.summary()
    assert counts(summary.languages["python"]) == (2, 0, 6)
    assert counts(summary.release_denominator["languages"]["python"]) == (4, 0, 2)
    assert counts(summary.languages["java"]) == (1, 1, 1)
    assert run.info.settings["max_tokens"] == 4096
    for words in ("wording is ours", "release's denominator", "labels:unverified", "profile:paper"):
        assert words in str(summary)


def test_results_files_give_the_papers_counts_and_the_instances_without_a_record(release, tmp_path):
    records = {
        "r_0000": {"prediction": {"main": ["main.f", None], "main.f": "pkg.C"}, "ground_truth": {}},
        "r_0001": {"prediction": None},
        "gone_0000": {"prediction": PYTHON},
    }
    write_results(tmp_path / "results", "python", records)
    write_results(tmp_path / "results", "java", {"r_0000": {"prediction": JAVA}}, run=1)
    other, run = load_runs([tmp_path / "results"], corpus=release)
    summary = run.summary()
    assert (other.info.model, summary.model) == ("openai/gpt-5.4 t0.0 r1", "openai/gpt-5.4")
    assert (summary.instances, summary.failures) == (5, {"missing": 3})
    assert counts(summary.release_denominator["languages"]["python"]) == (1, 1, 3)
    assert summary.release_denominator["average"]["precision"] == 0.25
    assert "the corpus lacks them: 1" in summary.notes[-1]


def test_results_files_match_the_releases_scorer_on_its_vectors(tmp_path):
    lines = (Path(__file__).parents[1] / "data" / "paper-scores.jsonl").read_text().splitlines()
    vectors = [json.loads(line) for line in lines]
    for language in ("python", "javascript", "java"):
        mine = [vector for vector in vectors if vector["language"] == language]
        records = {
            f"r_{n}": {"prediction": each["pred"], "ground_truth": each["gold"]}
            for n, each in enumerate(mine)
        }
        (run,) = load_runs([write_results(tmp_path, language, records)])
        assert counts(run.summary().languages[language]) == tuple(
            map(sum, zip(*map(counts, mine), strict=True))
        )


def test_another_json_file_is_not_taken_for_results(tmp_path):
    (tmp_path / "graph.json").write_text('{"main": []}')
    with pytest.raises(traceeval.InputError, match="not a results file"):
        load_runs([tmp_path / "graph.json"])


def test_a_built_corpus_does_not_take_the_split_of_a_release_beside_it(release, tmp_path):
    corpus = traceeval.build(write(tmp_path / "sums", library("sums", 1)), tmp_path / "corpus", jobs=1)
    assert corpus.splits == {}
    assert traceeval.load(release).splits.keys() == {"train", "test"}
