"""Scoring analysers that do not name functions as the source does.

Jelly 0.13.0 wrote jelly.json and jelly-one-line.json, and OPAL 5.0.0 (CHA, on classes from javac 17) wrote
opal.json, each for the program that lies beside them.
"""

import json
import shutil
from pathlib import Path

import pytest

import traceeval
from traceeval import CallGraph, InputError, score
from traceeval.graph_formats.edges import seen_through
from traceeval.graph_formats.jvm_methods import Method, source_names
from traceeval.index import Node, Span

DATA = Path(__file__).parents[1] / "data" / "analysers"
MAIN = "Main:main(java.lang.String[])"


def test_jellys_places_become_names():
    """Among them a constructor at its class's place, a class without one, and arrows on one line."""
    result = score(DATA / "jelly.json", DATA / "javascript")
    assert (result.tp, result.missed, result.invented) == (12, set(), {("main.unused", "main.run")})


def test_classes_on_one_line_are_told_from_their_members():
    result = score(DATA / "jelly-one-line.json", DATA / "one-line")
    assert (result.tp, result.missed, result.invented) == (7, set(), set())


def test_jellys_paths_may_start_above_the_program(tmp_path):
    stored = json.loads((DATA / "jelly.json").read_text())
    stored["files"] = [f"work\\{file}" for file in stored["files"]]
    (tmp_path / "jelly.json").write_text(json.dumps(stored), "utf-16")
    assert score(tmp_path / "jelly.json", DATA / "javascript" / "callgraph.json").tp == 12


def test_jellys_file_is_refused_without_the_sources_that_it_is_about(tmp_path):
    with pytest.raises(InputError, match="gives places and no names"):
        CallGraph.load(DATA / "jelly.json")
    with pytest.raises(InputError, match="none of the gold's files"):
        score(DATA / "jelly.json", DATA / "java")
    moved = shutil.copytree(DATA / "javascript", tmp_path / "moved")
    (moved / "main.js").write_text("\n" * 20 + (moved / "main.js").read_text())
    with pytest.raises(InputError, match="on other lines"):
        score(DATA / "jelly.json", moved)


def test_a_recording_is_a_gold_that_knows_its_places(tmp_path):
    project = shutil.copytree(DATA / "javascript", tmp_path / "project")
    (project / "package.json").write_text('{"name": "cart", "scripts": {"test": "node --test"}}')
    (project / "cart.test.js").write_text(
        'const { Cart } = require("./lib/cart");\n'
        'require("node:test")("total", () => { const c = new Cart(); c.add(1); c.total; });\n'
    )
    recording = traceeval.record(project, tmp_path / "recording")
    found = {
        ("lib.cart.Cart.constructor", "lib.cart.start"),
        ("lib.cart.Cart.total", "lib.cart.Cart.total.<function1>"),
    }
    for gold in (recording, recording.graph, tmp_path / "recording"):
        result = score(DATA / "jelly.json", gold, callers="ran")
        assert (result.matched, result.fp) == (found, 0)


def test_jvm_methods_become_names():
    """Among them lambdas, a bridge, an enum constant's body, and constructors with added parameters."""
    result = score(DATA / "opal.json", DATA / "java")
    assert result.tp == 15
    # Both are OPAL's own: it does not reach the enum's initializer, and CHA takes every override.
    assert result.missed == {("shop.Cart.Tax:<clinit>()", "shop.Cart.Tax:<init>(int)")}
    assert result.invented == {(f"{MAIN}.<lambda2>", "shop.Cart.Tax:of(int)")}


def test_without_nodes_the_descriptors_are_spelt_out():
    edges = CallGraph.load(DATA / "opal.json").edges
    assert {(MAIN, "Main.<anon1>:run()"), (MAIN, "Main:lambda$main$1()")} <= edges
    assert not [edge for edge in edges if edge[1].startswith("java.")]


def test_a_lambda_is_found_by_its_lines_and_else_by_its_number():
    nodes = [Node(f"C:m().<lambda{n}>", "lambda", "C.java", (Span(n, n),)) for n in (1, 2)]
    first, second, stray = (Method("C", f"lambda$m${n}", (), "V") for n in (1, 2, 7))
    assert source_names({first: {1}, second: set(), stray: set()}, nodes) == {
        first: "C:m().<lambda1>",
        second: "C:m().<lambda2>",
        stray: "C:lambda$m$7()",
    }


def test_what_is_not_the_programs_is_see_through_even_in_a_cycle():
    edges = [(1, 8), (8, 9), (9, 8), (9, 2), (2, 3), (7, 1)]
    assert seen_through({1: "f", 2: "g", 3: "h"}, edges) == {"f": ["g"], "g": ["h"], "h": []}


@pytest.mark.parametrize(
    "stored",
    [
        {"reachableMethods": [{"method": {"name": "m"}, "callSites": []}]},
        {"files": [], "functions": {"0": "0:1:1:2:1"}, "fun2fun": []},
    ],
)
def test_a_damaged_file_is_named(stored, tmp_path):
    (tmp_path / "out.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match=r"out\.json .* damaged"):
        score(tmp_path / "out.json", DATA / "java")
