import json

import traceeval
from tests.building.helpers import build_from, candidate
from tests.support import command

LIBRARY = '''
def describe(amount):
    """Says how much."""
    return plenty() if amount == 5 else scarce()  # The only branch.
def plenty(): return "much"
def scarce(): return "little"
def fixed(): return plenty()
'''


def test_renamed_copies_and_twins(tmp_path, monkeypatch):
    outputs = [
        candidate("assert lib.describe(5) == 'much'", LIBRARY, "branching"),
        candidate("assert lib.fixed() == 'much'", LIBRARY, "straight"),
    ]
    build_from(outputs, tmp_path, monkeypatch)
    folder = tmp_path / "corpus"
    made = json.loads(command("vary", folder, "--json", "-j", 1).stdout)
    assert (made["renamed"]["made"], made["twin"]["made"]) == (2, 1)
    assert command("split", folder, "--test", 1).exit_code == 0
    corpus = traceeval.load(folder)
    assert len(corpus) == len(traceeval.evaluate(corpus, "baseline:static")) == 2
    variants = corpus.select(split="test", variants=["renamed", "twin"]).filter(lambda one: one.variant)
    assert len(variants) == 3
    for variant in variants:
        original, names = corpus[variant.record.variant.original], variant.record.variant.node_map
        if variant.variant == "twin":
            assert variant.texts["lib.py"] == original.texts["lib.py"]
            assert ("lib.describe", "lib.scarce") in variant.graph.edges - original.graph.edges
        else:
            assert variant.graph.edges == {
                (names[caller], names[callee]) for caller, callee in original.graph.edges
            }
            shown = json.dumps(variant.texts)
            assert not any(word in shown for word in ("describe", "amount", "lib.py", "Says", "branch"))
    verified = json.loads(command("verify", folder, "--json", "-j", 1).stdout)
    assert (verified["instances"], verified["variants"], verified["differing"]) == (2, 3, [])
