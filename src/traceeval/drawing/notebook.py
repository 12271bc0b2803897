"""HTML fragments for notebooks."""

from collections.abc import Mapping, Set

from traceeval.drawing.svg import Picture, draw_comparison, draw_graph, legend
from traceeval.drawing.text import counted, escaped
from traceeval.graph import CallGraph, Edge

_MOST_CHARACTERS = 4000


def graph_html(graph: CallGraph) -> str:
    summary = f"{counted(len(graph.nodes), 'node')}, {counted(len(graph.edges), 'edge')}."
    if idle := len(graph.nodes) - len(set().union(*graph.edges)):
        summary += f" Not drawn: {counted(idle, 'node')} with no edge."
    return _figure(summary, draw_graph(graph.edges))


def comparison_html(matched: Set[Edge], missed: Set[Edge], invented: Set[Edge]) -> str:
    kinds = {"matched": matched, "missed": missed, "invented": invented}
    key = " &nbsp; ".join(f"{legend(kind)} {len(edges):,} {kind}" for kind, edges in kinds.items())
    return _figure(key, draw_comparison(matched, missed, invented))


def card(heading: str, body: str = "", *, texts: Mapping[str, str] | None = None, footer: str = "") -> str:
    """`body` is HTML, and all else is text. Each of `texts` folds away under its name."""
    folded = "".join(
        f"<details><summary>{escaped(name)}</summary><pre>{_excerpt(text)}</pre></details>"
        for name, text in (texts or {}).items()
        if text
    )
    return _inert(
        f"<div><b>{escaped(heading)}</b>{body}{folded}<div><small>{escaped(footer)}</small></div></div>"
    )


def _figure(caption: str, picture: Picture) -> str:
    return _inert(f"<div><div>{caption} {picture.caption}</div>{picture.svg if picture.shown else ''}</div>")


def _inert(fragment: str) -> str:
    """Keeps a notebook from typesetting what stands between two dollar signs."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{fragment}</div>'


def _excerpt(text: str) -> str:
    shown = text if len(text) <= _MOST_CHARACTERS else "\u2026" + text[-_MOST_CHARACTERS:]
    return "\n".join(map(escaped, shown.expandtabs().splitlines()))
