"""Names resolve against the nodes that the prompt lists, not only those that the gold has."""

import json

import pytest

import traceeval
from tests.answering.helpers import add_instance
from traceeval.corpus.record import content_hash
from traceeval.training import graph_reward, reward_rows

GOLD = {"A:<clinit>()": ["A:f()"], "A:f()": []}


@pytest.fixture
def corpus(tmp_path):
    add_instance(tmp_path, "a_0", language="java")
    folder = tmp_path / "java" / "a_0"
    record = json.loads((folder / "instance.json").read_text())
    record["content_hash"] = content_hash(
        traceeval.load(tmp_path)[0].program.files, traceeval.CallGraph.from_dict(GOLD)
    )
    record["nodes"] = [*GOLD, "B:<clinit>()"]
    (folder / "instance.json").write_text(json.dumps(record))
    (folder / "callgraph.json").write_text(json.dumps(GOLD))
    (tmp_path / "splits.json").write_text('{"train": {"java": ["a_0"]}}')
    return traceeval.load(tmp_path)


@pytest.mark.parametrize(("caller", "f1"), [("<clinit>", 0), ("B.<clinit>", 0), ("A.<clinit>", 1)])
def test_an_initializer_that_made_no_call_still_makes_a_name_ambiguous(corpus, caller, f1):
    reply = json.dumps({caller: ["A:f()"]})
    assert traceeval.score(json.loads(reply), corpus[0].graph).f1 == f1
    assert traceeval.evaluate(corpus, lambda messages: reply).summary().f1 == f1
    assert graph_reward([reply], gold=[row["gold"] for row in reward_rows(corpus)]) == [f1]
    assert corpus[0].graph.to_dict() == GOLD
