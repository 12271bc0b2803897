"""How `finetune.py` words a program and its answer, so that a small model learns the most from a token.

Each node gets a short label, which stands in brackets above its definition and starts its line of the answer.
Labels come from the source alone.
"""

import json
import re
from collections import Counter, defaultdict
from pathlib import PurePosixPath

from traceeval import Instance
from traceeval.index import Node
from traceeval.models import Message

QUESTION = "Which calls happen when this runs?"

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
_JAVA_CEREMONY = re.compile(r"^[ \t]*(?:(?:package|import) .*;|@\w+)[ \t]*\n", re.MULTILINE)
_BLANK_OR_LEFT_OUT = re.compile(r"""^(?:\s*|.*["']left out["'].*)\n""", re.MULTILINE)
_NOT_IN_A_LABEL = re.compile(r"[\s\[\]#]")
_ANSWER_LINE = re.compile(r"^\[(\S+)\](.*)", re.MULTILINE)


def only_code(text: str, language: str) -> str:
    """Drops blank lines, functions that were left out, and comments and docstrings on lines of their own.

    Java also loses its package, imports and bare annotations.
    """
    prose = _PYTHON_PROSE if language == "python" else _OTHER_PROSE
    code = prose.sub(lambda found: found["value"] or "", text)
    return _BLANK_OR_LEFT_OUT.sub("", _JAVA_CEREMONY.sub("", code) if language == "java" else code)


def files_in_order(instance: Instance) -> list[str]:
    """The driver's files come last, next to the answer that starts from them."""
    return sorted(instance.texts, key=lambda path: instance.record.files.get(path) != "library")


def nodes_in_order(instance: Instance) -> list[Node]:
    files, listed = files_in_order(instance), set(instance.nodes)
    nodes = (node for node in instance.index.nodes if node.name in listed)
    return sorted(nodes, key=lambda node: (files.index(node.file), node.spans[0].first if node.spans else 0))


def labels_of(instance: Instance) -> dict[str, str]:
    """Each node's label: the word that calls it, or its file's name. A word's second use is `word#2`."""
    labels, uses = {}, Counter()
    for node in nodes_in_order(instance):
        if node.name not in labels:
            word = PurePosixPath(node.file).name if node.kind == "top_level" else node.called_as or "lambda"
            uses[word := _NOT_IN_A_LABEL.sub("_", word)] += 1
            labels[node.name] = word if uses[word] == 1 else f"{word}#{uses[word]}"
    return labels


def prompt(instance: Instance) -> list[Message]:
    labels, above = labels_of(instance), defaultdict(str)
    for node in nodes_in_order(instance):
        for line in [span.first for span in node.spans] or [1]:
            above[node.file, line] += f"[{labels[node.name]}]\n"
    files = []
    for path in files_in_order(instance):
        lines = enumerate(instance.texts[path].split("\n"), 1)
        marked = "".join(f"{above[path, number]}{line}\n" for number, line in lines)
        files.append(only_code(marked, instance.language))
    return [{"role": "user", "content": "\n".join([*filter(None, files), QUESTION])}]


def answer(instance: Instance) -> str:
    """The gold graph, breadth first from the driver, with a node's callees in the order of its call sites.

    So each line starts with the next label that the reply has already written, until none is left.
    """
    labels = labels_of(instance)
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
    lines = {}
    for start in sorted(callees, key=lambda node: (node in called, node in instance.library_nodes)):
        waiting = [start]
        while waiting:
            if (caller := waiting.pop(0)) not in lines:
                lines[caller] = " ".join([f"[{labels[caller]}]", *map(labels.get, callees[caller])])
                waiting += callees[caller]
    return "\n".join(lines.values())


def as_taught(instance: Instance, _: list[Message]) -> list[Message]:
    """The `rewrite` that `train` is given."""
    return [*prompt(instance), {"role": "assistant", "content": answer(instance)}]


def starts_over(reply: str) -> bool:
    """Whether a label has got a second line. No gold answer has one, so the reply ends there."""
    callers = [caller for caller, _ in _ANSWER_LINE.findall(reply)]
    return len(set(callers)) < len(callers)


def in_node_names(instance: Instance, reply: str) -> str:
    """A reply as the JSON that `eval` reads. A label that no node has is kept, so that it costs precision."""
    nodes = {label: name for name, label in labels_of(instance).items()}
    graph = {}
    for caller, callees in _ANSWER_LINE.findall(reply):
        name, *called = (nodes.get(label, f"?{label}?") for label in (caller, *callees.split()))
        if name in graph:
            break
        graph[name] = called
    return json.dumps(graph) if graph else ""
