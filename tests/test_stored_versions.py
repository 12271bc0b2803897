"""Everything that the first release stored still opens whole. See tests/data/version-1/README.md."""

import json
import shutil
from pathlib import Path

import pytest

import traceeval
from tests.support import command, snapshot
from traceeval.building.manifest import read_manifest
from traceeval.building.summary import read_summaries
from traceeval.training.folder import read_record

STORED = Path(__file__).parent / "data" / "version-1"
F1 = 1 / 6
PYTHON, SCRIPT = "python/python_19c3e21b052d", "javascript/javascript_d9ac9fc22a85"


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored")


def test_the_corpus():
    corpus = traceeval.load(STORED / "corpus")
    everything = corpus.select(variants="renamed")
    assert [(one.key, corpus.split_of(one), one.variant) for one in everything] == [
        (SCRIPT, "test", None),
        (f"{SCRIPT}--renamed", "test", "renamed"),
        (PYTHON, "train", None),
    ]
    assert everything.hash == json.loads((STORED / "run" / "run.json").read_text())["corpus_hash"]
    for instance in everything:
        written = json.loads((instance.folder / "instance.json").read_text())
        assert instance.content_hash == written["content_hash"]
        assert instance.graph.to_dict() == json.loads((instance.folder / "callgraph.json").read_text())
        assert list(instance.nodes) == written["nodes"] == sorted(node.name for node in instance.index.nodes)
        assert instance.static_baseline.edges == set(map(tuple, written["static_baseline"]))
        assert (instance.hardness, len(instance.record.witnesses)) == (written["hardness"], 5)
        assert instance.prompt_rules
    assert [len(summary.ids) for summary in read_summaries(corpus.path)] == [1, 1]


def test_the_run_and_its_replies(stored):
    run = traceeval.Run.load(stored / "run", corpus=stored / "corpus")
    assert [run.instance(answered).key for answered in run] == [SCRIPT, f"{SCRIPT}--renamed", PYTHON]
    assert run.summary().f1 == pytest.approx(F1)
    assert command("report", stored / "run", "--corpus", stored / "corpus").exit_code == 0

    def scripted(messages):
        raise AssertionError("A stored reply was paid for again.")

    options = {"split": "all", "variants": "renamed", "name": "scripted"}
    again = traceeval.evaluate(stored / "corpus", scripted, stored / "run", **options)
    assert again.summary().f1 == pytest.approx(F1)


def test_the_manifest():
    manifest = read_manifest(STORED / "manifest.json")
    assert manifest.split == {"test": 0.5, "val": 0, "seed": 0}
    assert [(one.source, one.limit, one.max_lines, one.instances) for one in manifest.sources] == [
        ("libraries/python", 1, 45, 1),
        ("libraries/javascript", 1, 45, 1),
    ]


def test_the_training_record():
    written = json.loads((STORED / "model" / "traceeval-training.json").read_text())
    assert written.items() <= read_record(STORED / "model").items()


def test_the_parquet_export(tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")

    def type_of(written):
        if isinstance(written, list):
            return arrow.list_(type_of(written[0]))
        if isinstance(written, dict):
            return arrow.struct([(name, type_of(part)) for name, part in written.items()])
        return arrow.type_for_alias(written)

    export = json.loads((STORED / "parquet.json").read_text())
    schema = arrow.schema(type_of(export["schema"]))
    (tmp_path / "export" / "data").mkdir(parents=True)
    for path, rows in export["files"].items():
        parquet.write_table(arrow.Table.from_pylist(rows, schema), tmp_path / "export" / path)
    restored = traceeval.from_parquet(tmp_path / "export", tmp_path / "corpus")
    assert snapshot(STORED / "corpus").items() <= snapshot(restored.path).items()
