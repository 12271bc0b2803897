from itertools import combinations
from xml.etree import ElementTree

import networkx
from hypothesis import given, settings
from hypothesis import strategies as st

from traceeval import CallGraph, Trace, score
from traceeval.drawing.layout import NODE_HEIGHT, depths, lay_out
from traceeval.drawing.svg import MOST_EDGES, draw_comparison
from traceeval.sandbox import Outcome

ODD = 'm.o["<img>&\\'
GRAPH = CallGraph([("m", ODD), (ODD, ODD), (ODD, "m")], ["m.__idle__"])


def titles(svg, kind):
    return [group[0].text for group in ElementTree.fromstring(svg) if group.get("class") == kind]


def test_a_score_shows_all_three_kinds_of_edge_in_one_picture():
    html = score({"m": ["m.f", ODD + "\x00"]}, {"m": ["m.f", "m.g"]})._repr_html_()
    svg = html[html.index("<svg xmlns") : html.rindex("</svg>") + len("</svg>")]
    assert titles(svg, "matched") == ["m \u2192 m.f"]
    assert titles(svg, "missed") == ["m \u2192 m.g"]
    assert titles(svg, "invented") == [f"m \u2192 {ODD}\\x00"]


def test_a_sum_of_scores_draws_no_mixture_of_programs():
    html = (score(GRAPH, GRAPH) + score({}, GRAPH))._repr_html_()
    assert "<svg" not in html
    assert "3 matched, 3 missed" in html


def test_graphs_and_traces_keep_text_as_text():
    shown = Trace(outcome=Outcome.OK, graph=GRAPH, stdout="<img>\n")._repr_html_()
    assert GRAPH._repr_html_() in shown
    assert "Not drawn: 1 node" in shown
    failed = Trace(outcome=Outcome.CRASH, evidence="<img>")._repr_html_()
    assert "&lt;img&gt;" in failed
    assert "<img>" not in shown + failed


def test_a_large_graph_is_summarized_with_its_wrong_edges_first():
    chain = {(f"n{number}", f"n{number + 1}") for number in range(5000)}
    picture = draw_comparison(chain, {("n4000", "lost")}, set())
    assert picture.shown <= MOST_EDGES
    assert picture.caption == f"Showing {picture.shown} of 5,001 edges."
    assert titles(picture.svg, "missed") == ["n4000 \u2192 lost"]
    assert "n0 \u2192 n1" in titles(picture.svg, "matched")


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.sets(st.tuples(*[st.sampled_from("abcdefgh")] * 2), max_size=20))
def test_boxes_stay_in_the_picture_and_never_overlap(edges):
    layout = lay_out(sorted(edges), dict.fromkeys(set().union(*edges), 40))
    for box in layout.boxes.values():
        assert box.right < layout.width
        assert NODE_HEIGHT / 2 < box.middle < layout.height - NODE_HEIGHT / 2
    for one, other in combinations(layout.boxes.values(), 2):
        assert one.left != other.left or abs(one.middle - other.middle) > NODE_HEIGHT
    for edge, route in layout.routes.items():
        assert {route[0], route[-1]} == {layout.boxes[end] for end in edge}


def test_depth_is_the_shortest_chain_and_survives_cycles():
    assert depths(["ab", "bc", "ac", "xy", "yx"]) == {"a": 0, "b": 1, "c": 1, "x": 0, "y": 1}


def test_graphml_comes_back_unchanged():
    read = networkx.parse_graphml(GRAPH.to_graphml())
    assert CallGraph(read.edges, read.nodes) == GRAPH


def test_dot_and_mermaid_quote_names():
    assert '  "m" -> "m.o[\\"<img>&\\\\";\n' in GRAPH.to_dot()
    assert GRAPH.to_mermaid().splitlines()[2:5] == [
        '  n1["m.#95;#95;idle#95;#95;"]',
        '  n2["m.o#91;#34;#60;img#62;#38;#92;"]',
        "  n0 --> n2",
    ]
