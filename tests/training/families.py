"""A small corpus with one family, whose members take different turns in `lib.f`."""

import json

from tests.answering.helpers import add_instance, write_splits
from traceeval.corpus.record import Item, with_items


def calling(*callees):
    return {
        "main": ["lib.f"],
        "lib": [],
        "lib.f": [f"lib.{name}" for name in callees],
        "lib.g": [],
        "lib.h": [],
    }


GOLDS = {"a_0": calling("g"), "a_1": calling("h"), "a_2": calling("g", "h"), "b_0": calling("g")}


def write_families(corpus):
    for name, gold in GOLDS.items():
        add_instance(corpus, name, gold=gold, family="a" if name.startswith("a") else None)
        path = corpus / "toy" / name / "instance.json"
        items = {"count": [Item("lib.f", None, 3), Item("lib.g", None, 5)]}
        path.write_bytes(with_items(json.loads(path.read_text()), 9, items))
    write_splits(corpus, train=list(GOLDS), test=[])
    return corpus


def always_g(messages):
    """A model that is right about a_0 and b_0, and backwards about a_1."""
    return json.dumps(calling("g"))
