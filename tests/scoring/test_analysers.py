"""Scoring what static analysers write. pyan3 2.9 and code2flow 2.5 wrote the files, for one small program."""

import json
import re
from pathlib import Path

import pytest

from tests.reporting.helpers import command, write_instance
from traceeval import CallGraph, InputError, score
from traceeval.scoring import PROFILES

DATA = Path(__file__).parents[1] / "data" / "analysers"
CART = "shop.cart.Cart"
GOLD = {
    "main": ["main.run"],
    "main.run": [f"{CART}.__init__", f"{CART}.add", "main.run.<lambda1>"],
    "main.run.<lambda1>": [f"{CART}.price"],
    f"{CART}.add": [f"{CART}.add.check"],
    f"{CART}.price": ["shop.cart._round"],
    "main.unused": [],
}
FROM_RUN = ("main.run", f"{CART}.price")
FROM_UNUSED = ("main.unused", "main.run")


@pytest.mark.parametrize("name", ["code2flow.json", "code2flow.dot"])
def test_code2flows_files_are_read(name):
    result = score(DATA / name, GOLD, language="python")
    assert (result.tp, result.invented) == (4, {FROM_RUN, FROM_UNUSED})


def test_pyans_uses_are_read_and_its_definitions_are_not(tmp_path):
    result = score(DATA / "pyan.dot", GOLD)
    assert (result.tp, result.invented) == (4, {FROM_RUN, FROM_UNUSED, (f"{CART}.add", f"{CART}.__init__")})
    (tmp_path / "older.dot").write_text(re.sub(r', tooltip="[^"]*"', "", (DATA / "pyan.dot").read_text()))
    assert CallGraph.load(tmp_path / "older.dot") == CallGraph.load(DATA / "pyan.dot")


def test_dot_is_read_as_we_and_others_write_it(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "graph.gv").write_text(text, encoding)
        return CallGraph.load(tmp_path / "graph.gv")

    ours = CallGraph([("p.C:m(int)", 'o["a\\b"]'), ("node", "a__b.<lambda1>")], ["idle"])
    assert load(ours.to_dot().replace("\n", "\r\n"), "utf-16") == ours
    others = load(
        '// calls\nstrict digraph { node [shape=box]; 1 [label="f"]; 1:out -> g -> {h i} [style=dashed] }'
    )
    assert others.to_dict() == {"f": ["g"], "g": ["h", "i"], "h": [], "i": []}
    for text, cause in [("digraph { a -> ", "not valid DOT"), ("graph { a -- b }", "not one directed graph")]:
        with pytest.raises(InputError, match=cause):
            load(text)


@pytest.mark.parametrize("profile", PROFILES)
def test_only_edges_from_nodes_that_did_not_run_are_set_aside(profile):
    wrong = {FROM_RUN, ("shop.cart._round", "main.run"), ("main.nowhere", "main.run")}
    result = score([*wrong, FROM_UNUSED], GOLD, language="python", profile=profile, callers="ran")
    assert (result.invented, result.set_aside, result.fn) == (wrong, {FROM_UNUSED}, 7)
    assert "|callers:ran|" in result.signature
    with pytest.raises(InputError, match="do not add up"):
        score([], GOLD, language="python", profile=profile) + result


def test_a_folder_of_dot_files_is_scored_among_the_callers_that_ran(tmp_path):
    write_instance(tmp_path / "corpus", "python/a", GOLD)
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "a.dot").write_bytes((DATA / "code2flow.dot").read_bytes())
    arguments = ("score", tmp_path / "out", tmp_path / "corpus", "--callers", "ran")
    shown = json.loads(command(*arguments, "--json").stdout)
    assert (shown["tp"], shown["fp"], "lower bound" in shown["note"]) == (4, 1, True)
    assert score(*arguments[1:3], callers="ran").fp == 1
    assert command(*arguments, "-o", tmp_path / "run").exit_code == 2
