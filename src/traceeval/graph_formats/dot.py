"""Reads Graphviz DOT, with what pyan and code2flow do their own way."""

import contextlib
import io
import re
from collections.abc import Iterator
from typing import Any

from traceeval.errors import InputError
from traceeval.graph_formats.code2flow import dotted_name
from traceeval.graph_formats.edges import by_caller

_DOT_START = re.compile(
    r"\A(?:\s|(?://|#)[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*(?:strict\s+)?(?:di)?graph\b", re.I
)
_QUOTED_OR_PLAIN = re.compile(r'"((?:\\.|[^"\\])*)"|<.*|[^:]*', re.DOTALL)
_NAME_ATTRIBUTE = re.compile(r'("(?:\\.|[^"\\])*")|\bname(?=\s*=)', re.DOTALL)
_PYAN_SEPARATOR = re.compile(r"(?<=[^_])__(?=.)")
_PYAN_KEYWORD = re.compile(r"(graph|cluster|node)X+")


def is_dot(text: str) -> bool:
    """Whether a file's text starts as DOT does."""
    return bool(_DOT_START.match(text))


def read_dot(text: str, place: str) -> dict[str, list[str]]:
    """Each caller's callees. `place` names the file in errors."""
    import pydot

    # pydot fails on an attribute called `name`, which code2flow writes.
    text = _NAME_ATTRIBUTE.sub(lambda found: found[1] or "full_name", text)
    with contextlib.redirect_stdout(io.StringIO()) as complaint:  # pydot prints its errors.
        graphs = pydot.graph_from_dot_data(text)
    if not graphs:
        cause = complaint.getvalue().strip().rpartition("\n")[2]
        raise InputError(f"{place} is not valid DOT ({cause:.200}); write it again.")
    if len(graphs) > 1 or graphs[0].get_type() != "digraph":
        raise InputError(
            f"{place} is not one directed graph, so it does not say who calls; give one digraph."
        )
    parts = list(_parts(graphs[0].obj_dict))
    is_pyan = any(_unquoted(name) == "cluster_G" for name in graphs[0].obj_dict["subgraphs"])
    nodes = _nodes(parts)
    edges = [
        (caller, callee)
        for part in parts
        for edge in _statements(part, "edges")
        # pyan's dashed edges say where a function is defined.
        if not (is_pyan and _unquoted(edge["attributes"].get("style", "")) == "dashed")
        for caller in _ends(edge["points"][0])
        for callee in _ends(edge["points"][1])
    ]
    nodes = {id: {} for edge in edges for id in edge} | nodes
    return by_caller(_names(nodes, is_pyan), edges)


def _names(nodes: dict[str, dict[str, str]], is_pyan: bool) -> dict[str, str]:
    """Each node's name by its id. Labels stand for ids only if they tell all the nodes apart."""
    if is_pyan:
        return {
            id: each.get("tooltip", "").partition("\\n")[0] or _pyan_name(id) for id, each in nodes.items()
        }
    if any("::" in each.get("full_name", "") for each in nodes.values()):
        return {id: dotted_name(each.get("full_name", id)) for id, each in nodes.items() if id != "Legend"}
    labels = {id: each.get("label") or id for id, each in nodes.items()}
    return labels if len(set(labels.values())) == len(labels) else {id: id for id in nodes}


def _pyan_name(id: str) -> str:
    return _PYAN_KEYWORD.sub(r"\1", _PYAN_SEPARATOR.sub(".", id))


def _statements(graph: Any, kind: str) -> Iterator[Any]:
    return (statement for named in graph[kind].values() for statement in named)


def _parts(graph: Any) -> Iterator[Any]:
    yield graph
    for subgraph in _statements(graph, "subgraphs"):
        yield from _parts(subgraph)


def _nodes(parts: list[Any]) -> dict[str, dict[str, str]]:
    nodes: dict[str, dict[str, str]] = {}
    for part in parts:
        for node in _statements(part, "nodes"):
            if node["name"] not in ("graph", "node", "edge"):
                attributes = {name: _unquoted(value or "") for name, value in node["attributes"].items()}
                nodes.setdefault(_ends(node["name"])[0], {}).update(attributes)
    return nodes


def _ends(end: Any) -> list[str]:
    """The ids at one end of an edge, which is a node, perhaps with a port, or a group of nodes in braces."""
    if not isinstance(end, str):
        return list(_nodes(list(_parts(end))))
    found = _QUOTED_OR_PLAIN.match(end)
    return [_unquoted(found[0] if found else end)]


def _unquoted(text: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", text[1:-1]) if text.startswith('"') else text
