"""Draws a graph, or a prediction over its gold, as SVG."""

import heapq
import re
from collections.abc import Mapping, Set
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from traceeval.common.text import escaped, printable
from traceeval.drawing.layout import NODE_HEIGHT, Box, depths, lay_out
from traceeval.index import Edge

MOST_NODES = 50
MOST_EDGES = 100


class Room(NamedTuple):
    """How much a picture may hold."""

    nodes: int
    edges: int
    label: int
    """Characters in each of a label's two lines."""


AT_A_GLANCE = Room(MOST_NODES, MOST_EDGES, 26)
WITH_ZOOM = Room(300, 500, 120)


class Style(NamedTuple):
    """The colour and dash pattern of one kind of edge."""

    colour: str
    dashes: str = "none"


# The dashes tell the kinds apart without colour.
STYLES = {
    "matched": Style("#6b7785"),
    "missed": Style("#0b63c5", "6 3"),
    "invented": Style("#d1410c", "2 3"),
}
_QUALIFIER = re.compile(r"[\w$]+\.(?=[\w$])")


class Picture(NamedTuple):
    """A drawn graph, with how many of its edges are shown."""

    svg: str
    shown: int
    total: int

    @property
    def caption(self) -> str:
        return f"Showing {self.shown:,} of {self.total:,} edges." if self.shown < self.total else ""


def draw_graph(edges: Set[Edge]) -> Picture:
    """Draws a graph. Of a large one, it shows the part nearest to where the graph starts."""
    return draw_comparison(edges, frozenset(), frozenset())


def draw_comparison(
    matched: Set[Edge], missed: Set[Edge], invented: Set[Edge], room: Room = AT_A_GLANCE
) -> Picture:
    """Draws matched, missed and invented edges together. If not all fit, the wrong ones come first."""
    kinds = (
        dict.fromkeys(matched, "matched")
        | dict.fromkeys(invented, "invented")
        | dict.fromkeys(missed, "missed")
    )
    edges = _summary(kinds, room)
    labels = {node: _label(node, room.label) for edge in edges for node in edge}
    widths = {
        node: round(max(len(scope) * 5.5, len(own) * 6.7)) + 14 for node, (scope, own) in labels.items()
    }
    layout = lay_out(edges, widths)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="Call graph" width="{layout.width}" '
        f'viewBox="0 0 {layout.width} {layout.height}" font-family="ui-monospace,Menlo,Consolas,monospace" '
        'font-size="11" text-anchor="middle" style="background:#fff;max-width:100%;height:auto">'
    ]
    for edge in edges:
        parts.append(_edge(edge, kinds[edge], layout.routes.get(edge), layout.boxes[edge[1]]))
    parts.extend(_node(node, labels[node], box) for node, box in layout.boxes.items())
    return Picture("".join(parts) + "</svg>", len(edges), len(kinds))


def legend(kind: str) -> str:
    """Draws a short sample of the line for one kind of edge, for use in a key."""
    colour, dashes = STYLES[kind]
    return (
        f'<svg width="26" height="8" aria-hidden="true"><path d="M0 4H24" stroke="{colour}" '
        f'stroke-width="2" stroke-dasharray="{dashes}"/></svg>'
    )


def _summary(kinds: Mapping[Edge, str], room: Room) -> list[Edge]:
    if len(kinds) <= room.edges and len(set().union(*kinds)) <= room.nodes:
        return sorted(kinds)
    depth = depths(kinds)
    nodes: set[str] = set()
    chosen: list[Edge] = []
    ranks = ((kind == "matched", depth[edge[0]], edge) for edge, kind in kinds.items())
    for _, _, edge in heapq.nsmallest(10 * room.edges, ranks):
        if len(chosen) < room.edges and len(nodes.union(edge)) <= room.nodes:
            nodes.update(edge)
            chosen.append(edge)
    return sorted(chosen)


@lru_cache(maxsize=4096)  # A report draws many programs of one library.
def _label(node: str, longest: int) -> tuple[str, str]:
    """Two short lines, the scope and the node's own name. The whole name shows on hovering."""
    name, opening, parameters = printable(node).partition("(")
    name += opening + _QUALIFIER.sub("", parameters[:400])
    cut = max(name.rfind("."), name.rfind(":"))
    scope, own = name[: max(cut, 0)], name[cut + 1 :]
    if len(scope) > longest:
        scope = "\u2026" + scope[1 - longest :]
    if len(own) > longest:
        own = own[: longest - 1] + "\u2026"
    return scope, own


def _node(node: str, label: tuple[str, str], box: Box) -> str:
    scope, own = label
    x, y = (box.left + box.right) // 2, box.middle
    text = f'<text x="{x}" y="{y + (10 if scope else 4)}" fill="#17202a">{escaped(own)}</text>'
    if scope:
        text += f'<text x="{x}" y="{y - 4}" font-size="9" fill="#5b6673">{escaped(scope)}</text>'
    return (
        f'<g class="node"><title>{escaped(node)}</title><rect x="{box.left}" y="{y - NODE_HEIGHT // 2}" '
        f'width="{box.right - box.left}" height="{NODE_HEIGHT}" rx="5" fill="#f4f6f8" stroke="#b8c0c9"/>'
        f"{text}</g>"
    )


def _edge(edge: Edge, kind: str, route: list[Box] | None, callee: Box) -> str:
    if route is None:
        x, y = callee.right, callee.middle - NODE_HEIGHT // 2
        line, head = f"M{x - 18} {y}c0 -11 28 -11 26 2q-1 6 -3 6", f"M{x} {y + 8}l7 -3.5v7z"
    else:
        # A call against the flow runs a little lower, clear of the call that it answers.
        drop = 0 if route[-1] == callee else 7
        line = f"M{route[0].right} {route[0].middle + drop}"
        for left, right in pairwise(route):
            bend, start, end = (left.right + right.left) // 2, left.middle + drop, right.middle + drop
            line += f"H{left.right}C{bend} {start} {bend - 4} {end} {right.left - 6} {end}h6"
        head = f"M{callee.right} {callee.middle + drop}l7" if drop else f"M{callee.left} {callee.middle}l-7"
        head += " -3.5v7z"
    colour, dashes = STYLES[kind]
    return (
        f'<g class="{kind}"><title>{escaped(edge[0])} \u2192 {escaped(edge[1])}</title>'
        f'<path d="{line}" fill="none" stroke="{colour}" stroke-width="{1.1 if kind == "matched" else 1.8}" '
        f'stroke-dasharray="{dashes}"/><path d="{head}" fill="{colour}"/></g>'
    )
