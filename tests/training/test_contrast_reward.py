"""The reward for contested edges, and what the adapters share. tests/frameworks has the real frameworks."""

import json

import pyarrow.parquet
import pytest

import traceeval
from tests.answering.helpers import add_instance, make_corpus, write_splits
from tests.training.families import calling, write_families
from traceeval import InputError
from traceeval.adapters import lm_eval, verl
from traceeval.training import contrast_reward, contrast_rows, graph_reward, reward_rows


@pytest.fixture
def corpus(tmp_path):
    return write_families(tmp_path / "corpus")


def test_only_following_the_input_pays(corpus):
    rows = list(contrast_rows(corpus))
    assert [row["id"] for row in rows] == ["a_0", "a_1"]  # a_2 lacks no edge, and b_0 has no family.

    def rewards(reply):
        text = reply if isinstance(reply, str) else json.dumps(reply)
        return contrast_reward([text] * 2, [row["gold"] for row in rows], prompts=None)

    assert rewards(calling("g")) == [1, -1]
    assert rewards({"f": ["h()"]}) == [-1, 1]
    for blind in (
        calling("g", "h"),
        calling(),
        {"main": ["lib.f"]},
        "I cannot say.",
        '{"lib.f": ["lib.g"], "ma',
    ):
        assert rewards(blind) == [0, 0]
    assert graph_reward([json.dumps(calling("g"))], [rows[0]["gold"]]) == [1]


def test_the_edge_that_most_members_have_earns_the_family_nothing(tmp_path):
    golds = [calling("g", "h"), calling("g", "f"), calling("g"), calling("f", "h")]
    for number, gold in enumerate(golds):
        add_instance(tmp_path, f"a_{number}", gold=gold, family="a")
    write_splits(tmp_path, train=[f"a_{number}" for number in range(4)], test=[])
    column = [row["gold"] for row in contrast_rows(tmp_path)]
    assert contrast_reward(list(map(json.dumps, golds)), column) == [1] * 4
    # With equal weights, g would earn 0.5 + 0.5 + 1 - 1.
    assert sum(contrast_reward([json.dumps(calling("g"))] * 4, column)) == pytest.approx(0, abs=0.05)


def test_rows_that_cannot_be_scored_are_refused(corpus, tmp_path):
    with pytest.raises(InputError, match="make them with contrast_rows"):
        contrast_reward(["{}"], [next(reward_rows(corpus))["gold"]])
    with pytest.raises(InputError, match="accuracy_reward"):
        next(contrast_rows(corpus, question="count"))
    write_splits(make_corpus(tmp_path / "lone", 1), train=["a_0"], test=[])
    with pytest.raises(InputError, match="build more families"):
        verl.write_rows(tmp_path / "lone", tmp_path / "rows.parquet")
    assert not (tmp_path / "rows.parquet").exists()


@pytest.mark.parametrize(
    ("options", "reply", "rewards"),
    [
        ({}, calling("g"), [1, -1]),
        ({"contrast": False}, {"main": ["lib.f"]}, [2 / 3, 2 / 3, 1 / 2, 2 / 3]),
        ({"question": "count"}, {"1": 3, "2": 4}, [0.5] * 4),
    ],
)
def test_a_row_for_verl_gets_the_reward_that_it_was_made_for(corpus, tmp_path, options, reply, rewards):
    assert verl.write_rows(corpus, tmp_path / "new" / "rows.parquet", **options) == len(rewards)
    rows = pyarrow.parquet.read_table(tmp_path / "new" / "rows.parquet").to_pylist()
    earned = [verl.compute_score("", json.dumps(reply), row["reward_model"]["ground_truth"]) for row in rows]
    assert earned == pytest.approx(rewards)


def test_the_harnesss_task_refuses_what_it_would_ignore(corpus, tmp_path):
    with pytest.raises(InputError, match="no option 'examples'"):
        lm_eval.write_task(corpus, tmp_path, examples=2)


def test_the_parser_is_public():
    assert traceeval.parse_reply('Answer:\n```json\n{"main": ["f"]}\n```') == (("main", "f"),)
    assert traceeval.parse_reply("I cannot say.", ["main"]) is None
