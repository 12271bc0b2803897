"""Reads and writes the graph formats of other tools. A file's content tells which one it is in."""

from collections.abc import Iterable

from traceeval.common.textfiles.json_text import parse_json
from traceeval.graph_formats import code2flow, dot, jcg, jelly
from traceeval.index import Node

DOT_SUFFIXES = (".dot", ".gv")


def read(text: str, place: str, nodes: Iterable[Node] = ()) -> object:
    """A graph file's text in our own layout, for `CallGraph.from_dict` to check.

    `place` names the file in errors. `nodes` are the program's, and are read only for a format that does
    not name functions as the source does.
    """
    if dot.is_dot(text):
        return dot.read_dot(text, place)
    parsed = parse_json(text, place)
    if code2flow.is_code2flow(parsed):
        return code2flow.read_code2flow(parsed, place)
    if jelly.is_jelly(parsed):
        return jelly.read_jelly(parsed, place, list(nodes))
    if jcg.is_jcg(parsed):
        return jcg.read_jcg(parsed, place, list(nodes))
    return parsed
