"""A run whose calls can be worked out by hand, and corpora that have items without being traced."""

import json
import re

from tests.answering.helpers import add_instance
from traceeval.call_log import CallLog
from traceeval.corpus.record import Item, with_items

ITEMS = {
    "count": [Item("lib.f", None, 3), Item("lib.g", None, 1200)],
    "order": [Item("lib.f", 2, ["lib.g", "lib.h", "lib.g"])],
    "chain": [Item("lib.g", 4, ["main", "lib.f", "lib.g"]), Item("lib.g", 5, ["main", "lib.h", "lib.g"])],
}


def log_of(tree):
    """The log of nested lists: a node, and then each of its calls."""
    calls = []

    def add(call, parent):
        node, *made = [call] if isinstance(call, str) else call
        calls.append((node, parent))
        position = len(calls) - 1
        for each in made:
            add(each, position)

    add(tree, None)
    return CallLog(calls)


def add_asked(corpus, name, items=ITEMS, *, rung=None, variant=None, **options):
    """A toy instance with these items. A rung is as long as it is meant to be."""
    variant = f"longer-{rung}" if rung else variant
    add_instance(corpus, name, variant=variant, **options)
    (path,) = corpus.glob(f"**/{name}--{variant}/instance.json" if variant else f"*/{name}/instance.json")
    stored = json.loads(path.read_text())
    if rung:
        stored["variant"] |= {"kind": "longer", "rung": rung}
    path.write_bytes(with_items(stored, rung or 10, items))
    return corpus


def reply_with(*answers):
    return json.dumps({f"Q{number}": answer for number, answer in enumerate(answers, 1)})


def asked_rung(messages):
    found = re.search(r"--longer-(\d+)", messages[-1]["content"])
    return int(found[1]) if found else 0
