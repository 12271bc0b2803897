"""Small corpora, written by hand so that no tracer is needed."""

import json
import re

from click.testing import CliRunner

from traceeval import CallGraph
from traceeval.backend import CallSite, Node, ProgramIndex, PromptRules, Span
from traceeval.cli import cli
from traceeval.corpus.record import (
    Harness,
    InstanceOrigin,
    InstanceRecord,
    Licence,
    Variant,
    content_hash,
    instance_json,
)

GOLD = {"main": ["lib.f"], "lib": [], "lib.f": ["lib.g"], "lib.g": [], "lib.h": []}
PERFECT = json.dumps(GOLD)
HALF = '{"main": ["lib.f"]}'
LIBRARY = "def f(): g()\ndef g(): pass\ndef h(): g()\n"
INDEX = ProgramIndex(
    nodes=tuple(Node(name, "function", "lib.py", (Span(1, 1),), name.partition(".")[2]) for name in GOLD),
    call_sites=(CallSite("main", "f", 1), CallSite("lib.f", "g", 1), CallSite("lib.h", "g", 3)),
)


def add_instance(
    corpus,
    name,
    *,
    language="toy",
    gold=GOLD,
    library=LIBRARY,
    licence="MIT",
    hardness=0.0,
    variant=None,
    family=None,
):
    """Its repository is its name up to the underscore, and its driver holds that name."""
    full_name = f"{name}--{variant}" if variant else name
    folder = (corpus / "_variants" if variant else corpus) / language / full_name
    folder.mkdir(parents=True)
    files = {"lib.toy": library.encode(), "main.toy": f"# {full_name}\nlib.f()\n".encode()}
    graph = CallGraph.from_dict(gold)
    repository = name.partition("_")[0]
    record = InstanceRecord(
        language=language,
        content_hash=content_hash(files, graph),
        origin=InstanceOrigin(kind="folder", name=repository, repository=repository, file="t", test="t"),
        licence=Licence(licence),
        harness=Harness("tests"),
        files={"lib.toy": "library", "main.toy": "driver"},
        witnesses=(),
        hardness=hardness,
        variant=Variant(variant, name) if variant else None,
        family=family,
        nodes=tuple(sorted(GOLD)),
        library_nodes=("lib", "lib.f", "lib.g", "lib.h"),
    )
    rules = PromptRules(language=language, title="Toy", rules="Toy names are dotted.")
    for path, content in files.items():
        (folder / path).write_bytes(content)
    (folder / "callgraph.json").write_text(json.dumps(gold))
    (folder / "instance.json").write_bytes(
        instance_json(record, INDEX, rules, CallGraph([("main", "lib.f")]))
    )
    return corpus


def make_corpus(corpus, count):
    for number in range(count):
        add_instance(corpus, f"a_{number}")
    return corpus


def write_splits(corpus, **names):
    (corpus / "splits.json").write_text(json.dumps({split: {"toy": ids} for split, ids in names.items()}))


def asked_name(messages):
    return re.search(r"^# (\S+)$", messages[-1]["content"], re.MULTILINE)[1]


def run_eval(*arguments):
    return CliRunner().invoke(cli, ["eval", *map(str, arguments)], catch_exceptions=False)
