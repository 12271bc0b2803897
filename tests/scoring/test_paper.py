import json
from pathlib import Path

import pytest

from traceeval import CallGraph, InputError, score

VECTORS = Path(__file__).parents[1] / "data" / "paper-scores.jsonl"


def test_every_vector_of_the_release_matches():
    vectors = [json.loads(line) for line in VECTORS.read_text(encoding="utf-8").splitlines()]
    assert len(vectors) == 252
    for vector in vectors:
        result = score(vector["pred"], vector["gold"], language=vector["language"], profile="paper")
        assert (result.tp, result.fp, result.fn) == (vector["tp"], vector["fp"], vector["fn"]), vector


def test_the_language_is_never_guessed():
    graph = {"main": ["main.C.__init__"]}
    with pytest.raises(InputError, match="needs a language"):
        score(graph, graph, profile="paper")
    with pytest.raises(InputError, match="no rules for 'go'"):
        score(graph, graph, profile="paper", language="go")
    gold = CallGraph([("main", "main.C.__init__")], language="python")
    assert score({"main": ["main.C"]}, gold, profile="paper").tp == 1


def test_no_edges_at_all_score_zero_as_in_the_table():
    assert score({}, {}, profile="paper", language="py").f1 == 0
