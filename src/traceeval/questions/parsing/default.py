"""The default parser: finds the final answer in a reply, whatever its layout."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

from traceeval.graph import Edge
from traceeval.models.reasoning import after_reasoning
from traceeval.questions.parsing.lines import read_lines
from traceeval.questions.parsing.names import Names
from traceeval.questions.parsing.objects import FoundObject, find_objects

_ANSWER_HEADING = re.compile(
    r"^[#*_` \t]*+(?:(?i:final answers?)|Answers?|ANSWERS?)[*_` \t]*+(?::[*_]*+|\r?$)|<answer>", re.MULTILINE
)
_LINE_END = re.compile(r"[ \t`.]*+(?:[\r\n]|\Z)")
_GAP = re.compile(r"[\s,]*+")
_LOOK_BACK = 8
_AS_PAIRS = json.JSONDecoder(object_pairs_hook=tuple)


def parse_reply(reply: str, nodes: Sequence[str] = ()) -> tuple[Edge, ...] | None:
    """The predicted edges, or None if the reply holds no answer. `nodes` are in the order asked."""
    names = Names(nodes)
    parts = final_parts(reply)
    alone = len(_ANSWER_HEADING.findall(parts[-1])) < 2
    for text in parts:
        if (edges := _read(text, names, alone)) is not None:
            return tuple(dict.fromkeys(edges))
    return None


def final_parts(reply: str) -> list[str]:
    """Where to look for the answer: after the last `Answer:`, and then in all that follows the reasoning."""
    text = after_reasoning(reply).replace("</answer>", "").lstrip("\ufeff")
    headings = list(_ANSWER_HEADING.finditer(text))
    return [text[headings[-1].end() :], text] if headings else [text]


def _read(text: str, names: Names, alone: bool) -> list[Edge] | None:
    if (plain := _as_asked(text, names)) is not None:
        return plain
    # Where each node has a heading of its own, a last `none` is about that node only.
    if alone and text.strip() and names.means_no_calls(text) and any(map(str.isalpha, text)):
        return []
    objects = list(find_objects(text))
    graphs = [found for found in objects if _is_about_the_program(found, text, names)]
    if graphs:
        last = graphs[-1]
        if last.whole:
            return _edges(_last_group(graphs, text), names)
        if not text[last.end :].strip("` \t\r\n"):
            return _edges([last], names)
        # An earlier object is a draft, even if the last one is broken.
        return read_lines(text[last.start :].partition("\n")[2], names)
    if (edges := read_lines(text, names)) is None:
        strangers = [found for found in objects if found.whole and _has_only_lists(found)]
        return _edges(strangers[-1:], names) if strangers else None
    return edges


def _as_asked(text: str, names: Names) -> list[Edge] | None:
    """The edges of the commonest answer, read in one step: only a JSON object, with only the nodes' names."""
    try:
        entries = _AS_PAIRS.decode(text)
        if type(entries) is tuple and all(key in names.nodes and type(each) is list for key, each in entries):
            edges = [(caller, callee) for caller, callees in entries for callee in callees]
            if edges and names.nodes.issuperset([callee for _, callee in edges]):
                return edges
    except (ValueError, TypeError, RecursionError):
        pass
    return None


def _is_about_the_program(found: FoundObject, text: str, names: Names) -> bool:
    if found.entries:
        return any(names.is_familiar(names.bare(key)) for key, _ in found.entries)
    # `{}` is an answer where it stands alone, and code where it does not.
    before = text[max(found.start - _LOOK_BACK, 0) : found.start].rstrip(" \t`")
    return found.whole and before[-1:] in ("", "\n", ":") and bool(_LINE_END.match(text, found.end))


def _has_only_lists(found: FoundObject) -> bool:
    return bool(found.entries) and all(isinstance(callees, list) for _, callees in found.entries)


def _last_group(graphs: list[FoundObject], text: str) -> Iterator[FoundObject]:
    """The last object, and those right before it: some models write one for each caller."""
    start = graphs[-1].end
    for found in reversed(graphs):
        if not found.whole or not _GAP.fullmatch(text, found.end, start):
            return
        yield found
        start = found.start


def _edges(objects: Iterable[FoundObject], names: Names) -> list[Edge]:
    edges: list[Edge] = []
    for found in objects:
        for key, callees in found.entries:
            caller = key if key in names.nodes else names.bare(key)
            if isinstance(callees, str):
                callees = names.listed(callees) or []
            for callee in callees:
                if callee in names.nodes:
                    edges.append((caller, callee))
                elif not names.means_no_calls(callee):
                    edges.append((caller, names.bare(callee)))
    return edges
