"""Small corpora and runs, written without any backend."""

from pathlib import Path

from click.testing import CliRunner

from traceeval import CallGraph, load
from traceeval.answering.records import Answer, Answered, Failure, RunInfo
from traceeval.answering.run import Run
from traceeval.cli import cli
from traceeval.common.textfiles.json_text import json_bytes
from traceeval.corpus import record
from traceeval.index import Node, ProgramIndex, Span

GOLD = {"main": ["lib.f"], "lib.f": ["lib.g", "lib.h"], "lib.g": [], "lib.h": [], "lib.idle": []}


def write_instance(
    corpus: Path,
    key,
    gold=GOLD,
    *,
    repository="repo",
    source="print()\n",
    variant=None,
    static=(),
    family=None,
):
    language, _, id = key.partition("/")
    graph, files = CallGraph.from_dict(gold), {"main.txt": source.encode()}
    stored = record.InstanceRecord(
        language=language,
        content_hash=record.content_hash(files, graph),
        origin=record.InstanceOrigin(kind="folder", name="lib", repository=repository, file="t", test="t"),
        licence=record.Licence("MIT"),
        harness=record.Harness("tests"),
        files={"main.txt": "driver"},
        witnesses=(record.Witness(engine="probe", seed=0, runtime="CPython", confinement="none"),),
        variant=variant and record.Variant(variant, id.removesuffix(f"--{variant}")),
        family=family,
        nodes=tuple(sorted(graph.nodes)),
        library_nodes=tuple(sorted(node for node in graph.nodes if node.startswith("lib."))),
    )

    def spans(name):
        """A node is defined on each line that is just its name."""
        return tuple(Span(at, at) for at, line in enumerate(source.splitlines(), 1) if line == name)

    nodes = (
        Node(name, "function", "main.txt", spans(name), name.rpartition(".")[2]) for name in stored.nodes
    )
    folder = corpus / ("_variants" if variant else "") / key
    folder.mkdir(parents=True)
    (folder / "main.txt").write_bytes(files["main.txt"])
    (folder / "callgraph.json").write_bytes(json_bytes(graph.to_dict()))
    (folder / "instance.json").write_bytes(
        record.instance_json(stored, ProgramIndex(tuple(nodes)), None, CallGraph(static))
    )


def write_run(corpus: Path, folder: Path, replies, *, model="model", text="", **info) -> Run:
    """`replies` has, for each instance asked about, a graph or a Failure, or a list with one a sample."""

    def answer(sample, reply):
        if isinstance(reply, Failure):
            return Answer(sample=sample, failure=reply)
        return Answer(sample=sample, parsed=tuple((a, b) for a in reply for b in reply[a]), text=text)

    def answered(instance):
        samples = replies[instance.key]
        samples = samples if isinstance(samples, list) else [samples]
        return Answered.of(instance, tuple(answer(*each) for each in enumerate(samples)))

    chosen = load(corpus).select(variants=("renamed", "twin")).filter(lambda each: each.key in replies)
    about = RunInfo(model=model, corpus=str(corpus), corpus_hash=chosen.hash, **info)
    return Run.create(about, map(answered, chosen), folder)


def command(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
