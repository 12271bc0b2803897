"""How `finetune.py` words a program and its answer, so that a small model learns the most from a token."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence

from traceeval import Instance
from traceeval.models import Message

TEMPLATE = (
    "$sources\n\nNodes:\n$nodes\n\n"
    'Which nodes call which when the program runs? Reply with only JSON: {"caller": ["callee", "another"]}'
)

_FILE = re.compile(r"^(?P<fence>`{3,})(?P<language>\w+)\n(?P<text>.*?)^(?P=fence)$", re.MULTILINE | re.DOTALL)
_PYTHON_PROSE = re.compile(
    r"""
    ^[ \t]*(?:\#.*|\.\.\.[ ]+\#[ ]left[ ]out.*)\n
    | ^[ \t]*[rRuU]?(?P<alone>"{3}|'{3})(?:(?!(?P=alone))[\s\S])*+(?P=alone)[ \t]*\n
    | (?P<value>(?P<quotes>"{3}|'{3})[\s\S]*?(?P=quotes))
    """,
    re.MULTILINE | re.VERBOSE,
)
_OTHER_PROSE = re.compile(
    r"^[ \t]*(?://.*|/\*(?:(?!\*/)[\s\S])*+\*/[ \t]*)\n|(?P<value>`[^`\n]*\n[^`]*`|`[^`\n]*`)", re.MULTILINE
)
_BLANK_LINES = re.compile(r"^\s*\n", re.MULTILINE)


def without_prose(messages: Sequence[Message]) -> list[Message]:
    """Drops each file's blank lines, and the comments and docstrings that have lines to themselves."""

    def shorten(file: re.Match[str]) -> str:
        prose = _PYTHON_PROSE if file["language"] == "python" else _OTHER_PROSE
        code = _BLANK_LINES.sub("", prose.sub(lambda found: found["value"] or "", file["text"]))
        return f"{file['fence']}{file['language']}\n{code}{file['fence']}"

    return [{**message, "content": _FILE.sub(shorten, message["content"])} for message in messages]


def answer_from_entry(instance: Instance) -> str:
    """The gold graph, depth first from the driver, with a node's callees in the order that it names them.

    So each key is a name that the reply has already written. In sorted order, the first key would
    take the whole run to work out.
    """
    called_as = {node.name: node.called_as for node in instance.index.nodes}
    places: dict[tuple[str, str], int] = {}
    for site in instance.index.call_sites:
        places.setdefault((site.caller, site.called_as), len(places))
    callees = defaultdict(list)
    for caller, callee in sorted(instance.graph.edges):
        callees[caller].append(callee)
    for caller, names in callees.items():
        names.sort(key=lambda name: places.get((caller, called_as.get(name)), len(places)))
    called = {callee for _, callee in instance.graph.edges}
    waiting = sorted(callees, key=lambda node: (node in called, node in instance.library_nodes))
    ordered = {}
    while waiting:
        if (caller := waiting.pop(0)) in callees and caller not in ordered:
            ordered[caller] = callees[caller]
            waiting[:0] = callees[caller]
    return json.dumps(ordered, ensure_ascii=False)


def as_taught(instance: Instance, messages: list[Message]) -> list[Message]:
    """The `rewrite` that `train` is given."""
    return [*without_prose(messages[:-1]), {"role": "assistant", "content": answer_from_entry(instance)}]
