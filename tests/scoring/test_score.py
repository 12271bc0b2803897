import pickle
import subprocess
import sys

import networkx
import pytest

from traceeval import CallGraph, InputError, score
from traceeval.scoring import PROFILES

GOLD = {"main": ["main.f", "main.g"], "main.idle": []}
PAIRS = [("main", "main.f"), ("main", "main.h")]


@pytest.mark.parametrize("profile", PROFILES)
def test_every_form_of_a_graph_scores_alike(profile, tmp_path):
    file = tmp_path / "callgraph.json"
    file.write_text('{"main": ["main.f", "main.h"]}')
    forms = [PAIRS, iter(PAIRS), [*map(list, PAIRS)], CallGraph(PAIRS), networkx.MultiDiGraph(PAIRS)]
    for pred in (*forms, {"main": ("main.f", "main.h")}, file, str(file), tmp_path):
        result = score(pred, GOLD, language="Py", profile=profile)
        assert (result.precision, result.recall, result.f1) == (0.5, 0.5, 0.5)
        assert (result.missed, result.invented) == ({("main", "main.g")}, {("main", "main.h")})


def test_exact_forgives_nothing():
    result = score({"main": ["f", "main.g()", "print"]}, GOLD, profile="exact")
    assert (result.tp, result.fp, result.set_aside) == (0, 3, set())


def test_saying_nothing_is_right_only_where_there_are_no_edges():
    assert (score({}, GOLD).precision, score({}, GOLD).f1, score({}, {"main": []}).f1) == (0, 0, 1)


def test_a_sum_is_the_micro_average():
    total = sum([score(GOLD, GOLD), *[score({"main": ["x"]}, GOLD, language="java")] * 2999])
    assert (total.tp, total.fp, total.fn, total.precision) == (2, 2999, 5998, 2 / 3001)
    assert "language:java(argument)+python-or-javascript(shape)" in total.signature
    copy = pickle.loads(pickle.dumps(total))
    assert (copy, copy.invented) == (total, {("main", "x")})
    with pytest.raises(InputError, match="do not add up"):
        total + score(GOLD, GOLD, profile="exact")


@pytest.mark.parametrize(
    ("gold", "language", "expected"),
    [
        (CallGraph(PAIRS, language="python"), "JS", "language:javascript(argument)|nodes:listed"),
        (CallGraph(PAIRS, language="python"), None, "language:python(gold)|nodes:listed"),
        ([("A:f()", "A:<init>(int)")], None, "language:java(shape)|nodes:edges-only"),
        ({"m": ["m.C.constructor"]}, None, "language:javascript(shape)"),
        ({"m": ["m.<lambda1>"]}, None, "language:python(shape)"),
    ],
)
def test_the_signature_says_where_the_rules_came_from(gold, language, expected):
    assert expected in score({"X:f()": ["x.__init__"]}, gold, language=language).signature


@pytest.mark.parametrize(
    ("pred", "cause"),
    [
        ({"main": "main.f"}, "where a list of callees belongs"),
        ({"main": [None]}, "not text"),
        ({"main": [["main.f"]]}, "not text"),
        (["ab"], "no .caller, callee. pair"),
        (None, "no graph"),
        (networkx.Graph(PAIRS), "undirected"),
        ("nowhere.json", "does not exist"),
    ],
)
def test_what_is_no_graph_is_refused(pred, cause):
    with pytest.raises(InputError, match=cause):
        score(pred, GOLD)


def test_an_unknown_profile_is_refused():
    with pytest.raises(InputError, match="resolved, exact, paper"):
        score(GOLD, GOLD, profile="fuzzy")


def test_scoring_loads_nothing_heavy():
    script = "import sys, traceeval; traceeval.score({'m': ['len']}, {'m': []}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    heavy = ("numpy", "networkx", "pluggy", "click", "traceeval_", "traceeval.corpus", "traceeval.backend")
    assert [name for name in loaded.split() if name.startswith(heavy)] == []
