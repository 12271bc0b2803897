"""Builds the HTML fragments that notebooks display."""

from collections.abc import Iterable, Mapping, Sequence, Set

from traceeval.common.text import counted, escaped
from traceeval.drawing.svg import Picture, draw_comparison, draw_graph, legend
from traceeval.index import Edge

_MOST_CHARACTERS = 4000
_MOST_SOURCE_CHARACTERS = 20_000
_MOST_OPEN_LINES = 20
_CODE = "font-family:ui-monospace,Menlo,Consolas,monospace;margin:2px 0 6px 16px"
_CELL = "padding:2px 10px"


def graph_html(nodes: Set[str], edges: Set[Edge]) -> str:
    """Draws a graph under a line that counts its nodes and edges."""
    summary = f"{counted(len(nodes), 'node')}, {counted(len(edges), 'edge')}."
    if idle := len(nodes) - len(set().union(*edges)):
        summary += f" Not drawn: {counted(idle, 'node')} with no edge."
    return _figure(summary, draw_graph(edges))


def comparison_html(matched: Set[Edge], missed: Set[Edge], invented: Set[Edge]) -> str:
    """Draws a prediction over its gold graph, with a key to the matched, missed and invented edges."""
    kinds = {"matched": matched, "missed": missed, "invented": invented}
    key = " &nbsp; ".join(f"{legend(kind)} {len(edges):,} {kind}" for kind, edges in kinds.items())
    return _figure(key, draw_comparison(matched, missed, invented))


def card(heading: str, body: str = "", *, texts: Mapping[str, str] | None = None, footer: str = "") -> str:
    """Builds a box with a heading, a body and texts that fold away.

    `body` is HTML, and all else is text. Each of `texts` folds away, but a short first one is open.
    """
    given = [(name, _ending(text)) for name, text in (texts or {}).items() if text]
    folded = "".join(
        _folded(name, text, is_open=number == 0 and text.count("\n") <= _MOST_OPEN_LINES)
        for number, (name, text) in enumerate(given)
    )
    return _inert(
        f"<div><b>{escaped(heading)}</b>{body}{folded}<div><small>{escaped(footer)}</small></div></div>"
    )


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Builds a table with names in the first column and figures in the rest, in the notebook's
    own colours.
    """

    def row(tag: str, cells: Sequence[str]) -> str:
        return "".join(
            f'<{tag} style="{_CELL};text-align:{"right" if column else "left"}">{escaped(cell)}</{tag}>'
            for column, cell in enumerate(cells)
        )

    body = "".join(f"<tr>{row('td', cells)}</tr>" for cells in rows)
    head = f"<tr>{row('th', header)}</tr>"
    return f'<table style="margin:4px 0"><thead>{head}</thead><tbody>{body}</tbody></table>'


def lines(sentences: Iterable[str]) -> str:
    """Puts each sentence that is not empty on a line of its own, escaped."""
    return "".join(f"<div>{escaped(sentence)}</div>" for sentence in sentences if sentence)


def listing(name: str, source: str) -> str:
    """Shows a source file, folded away. A long one is cut short."""
    left_out = len(source) - _MOST_SOURCE_CHARACTERS
    ending = f"\n\u2026 and {counted(left_out, 'more character')}" if left_out > 0 else ""
    return _folded(name, source[:_MOST_SOURCE_CHARACTERS] + ending)


def _folded(name: str, text: str, *, is_open: bool = False) -> str:
    shown = "\n".join(map(escaped, text.expandtabs().splitlines()))
    opening = '<details open="">' if is_open else "<details>"
    return f'{opening}<summary>{escaped(name)}</summary><pre style="{_CODE}">{shown}</pre></details>'


def _figure(caption: str, picture: Picture) -> str:
    return _inert(f"<div><div>{caption} {picture.caption}</div>{picture.svg if picture.shown else ''}</div>")


def _inert(fragment: str) -> str:
    """Keeps a notebook from typesetting what stands between two dollar signs."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{fragment}</div>'


def _ending(text: str) -> str:
    return text if len(text) <= _MOST_CHARACTERS else "\u2026" + text[-_MOST_CHARACTERS:]
