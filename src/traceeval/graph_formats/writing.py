"""Writes a call graph as DOT, Mermaid or GraphML. Every node is included, and everything is sorted."""

import re
from collections.abc import Set

from traceeval.common.text import escaped, printable
from traceeval.index import Edge

_MERMAID_SPECIAL = re.compile(r"[^\w.]|_(?![^\W_])|(?<![^\W_])_")


def to_dot(nodes: Set[str], edges: Set[Edge]) -> str:
    """Writes a graph in Graphviz's DOT language, with callers to the left."""

    def quoted(name: str) -> str:
        return '"' + printable(name).replace("\\", "\\\\").replace('"', '\\"') + '"'

    lines = ["digraph calls {", "  rankdir=LR;", "  node [shape=box];"]
    lines += (f"  {quoted(node)};" for node in sorted(nodes))
    lines += (f"  {quoted(caller)} -> {quoted(callee)};" for caller, callee in sorted(edges))
    return "\n".join([*lines, "}\n"])


def to_mermaid(nodes: Set[str], edges: Set[Edge]) -> str:
    """Writes a graph as a Mermaid flowchart.

    Mermaid reads labels as HTML and Markdown, so their punctuation is written as entity codes.
    """
    ids = {node: f"n{number}" for number, node in enumerate(sorted(nodes))}
    lines = ["flowchart LR"]
    for node, id in ids.items():
        label = _MERMAID_SPECIAL.sub(lambda special: f"#{ord(special[0])};", printable(node))
        lines.append(f'  {id}["{label}"]')
    lines += (f"  {ids[caller]} --> {ids[callee]}" for caller, callee in sorted(edges))
    return "\n".join(lines) + "\n"


def to_graphml(nodes: Set[str], edges: Set[Edge]) -> str:
    """Writes a graph as directed GraphML, with the nodes' names as their ids."""
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        '  <graph edgedefault="directed">',
        *(f'    <node id="{escaped(node)}"/>' for node in sorted(nodes)),
        *(f'    <edge source="{escaped(a)}" target="{escaped(b)}"/>' for a, b in sorted(edges)),
    ]
    return "\n".join([*lines, "  </graph>", "</graphml>\n"])
