import json

import pytest

import traceeval
from tests.answering.helpers import GOLD, add_instance, write_splits
from tests.building.helpers import build_from, candidate
from tests.curation.helpers import add
from tests.questions.helpers import add_asked
from tests.support import command
from traceeval.building.gate import reasons


def test_it_is_counted_from_the_data(tmp_path, monkeypatch):
    build_from([candidate("lib.trunk()"), candidate("lib.leaf()")], tmp_path, monkeypatch)
    corpus = tmp_path / "corpus"
    add(corpus, "a|b<i>", 3, language="java")
    sheet = json.loads(command("datasheet", corpus, "--json").stdout)
    assert (sheet["instances"], sheet["hash"]) == (4, traceeval.load(corpus).hash)
    assert sheet["licences"] == {"MIT": 3, "NOASSERTION": 1}
    assert sheet["languages"]["python"]["rejected"] == {reasons.TOO_FEW_EDGES: 1}
    assert sheet["languages"]["java"]["sizes"]["lines"] == {"least": 41, "median": 41, "most": 41}
    page = command("datasheet", corpus).stdout
    assert "| tried | 3 | 2 |" in page
    assert "3 probe, 1 untraced, 1 settrace" in page
    assert r"a\|b&lt;i&gt;" in page
    assert "not witnessed on this input" in page


def sheet_of(corpus, *options):
    return json.loads(command("datasheet", corpus, "--json", *options).stdout)


def test_a_family_and_those_with_its_library_edges_are_one_problem(tmp_path):
    other = GOLD | {"lib.f": ["lib.h"]}
    add_instance(tmp_path, "a_0", family="f")
    add_instance(tmp_path, "a_1", family="f", gold=other)
    add_instance(tmp_path, "a_2", gold=other | {"main": ["lib.f", "lib.g"]})
    add_instance(tmp_path, "b_0", gold={"main": ["lib.g"]})
    add_instance(tmp_path, "b_1", gold={"main": ["lib.h"]})
    add_instance(tmp_path, "c_0", language="other", family="f")
    write_splits(tmp_path, train=["a_0", "a_1", "a_2"], test=["b_0", "b_1"])
    sheet = sheet_of(tmp_path)
    assert sheet["problems"] == {"instances": 6, "distinct": 4, "effective": 36 / 12, "largest": 3}
    assert sheet["languages"]["toy"]["problems"]["effective"] == round(25 / 11, 1)
    assert {name: one["effective"] for name, one in sheet["problems_by_split"].items()} == {
        "test": 2,
        "train": 1,
    }
    assert "| all | 6 | 4 | 3.0 | 3 |" in command("datasheet", tmp_path).stdout


def test_the_lengths_of_runs_and_rungs(tmp_path):
    add_instance(tmp_path, "b_0")
    for name, rungs in {"a_0": [None, 100, 1_000_000], "a_1": [None, 100]}.items():
        for rung in rungs:
            add_asked(tmp_path, name, rung=rung)
    page = command("datasheet", tmp_path).stdout
    assert "| toy | 10 (10 to 10) | 0 | 2 | 0 | 0 | 0 | 1 |" in page
    assert "| toy | 100 | 2 | 100 (100 to 100) |" in page
    assert "| toy | 1,000,000 | 1 | 1,000,000 (1,000,000 to 1,000,000) |" in page


def test_every_baseline_is_scored_on_every_kind_of_question(tmp_path):
    add_asked(tmp_path, "a_0", family="f")
    add_asked(tmp_path, "a_1", family="f", gold={"main": ["lib.f"], "lib.g": []})
    add_instance(tmp_path, "b_0")
    write_splits(tmp_path, test=["a_0", "a_1"], train=["b_0"])
    assert "baselines" not in sheet_of(tmp_path)
    scores = sheet_of(tmp_path, "--baselines")["baselines"]
    rows = {(row["split"], row["question"], row["baseline"].partition(":")[2]): row for row in scores}
    assert len(rows) == 2 * 4 * 4
    # The stored answer is the one edge from main, which is all of one graph and half of each of the others.
    static = rows["test", "graph", "static"]
    assert (static["contrast"], static["f1"], static["accuracy"]) == (0, pytest.approx(4 / 5), 0.5)
    assert rows["all", "graph", "static"]["f1"] == pytest.approx(6 / 8)
    assert (rows["all", "count", "blind"]["instances"], rows["all", "count", "blind"]["accuracy"]) == (2, 0.5)
    page = command("datasheet", tmp_path, "--baselines").stdout
    assert "| test | graph | baseline:static | 2 | 0.0 | 80.0 | 50.0 |" in page
