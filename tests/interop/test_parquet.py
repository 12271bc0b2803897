import json
import shutil
import sys
from pathlib import Path

import pyarrow
import pytest
from pyarrow import parquet

import traceeval
from tests.answering.helpers import LIBRARY, add_instance
from tests.support import command, snapshot, write
from traceeval import InputError, UnavailableError, from_parquet
from traceeval.corpus.layout import keep_line_ends
from traceeval.corpus.parquet import corpus_files, shards

CONFORMANCE = Path(__file__).parent.parent / "conformance"
LATIN = "caf\u00e9\r\n".encode("latin-1")
NOTICE = "_licences/a_1/LICENSE"


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus_files, "PIECE_BYTES", 64)
    root = tmp_path / "corpus"
    for name in ("a_0", "a_1", "b_0", "c_0"):
        add_instance(root, name, licence="MIT OR WTFPL" if name == "b_0" else "MIT")
    for name, kind in (("a_0", "renamed"), ("b_0", "twin"), ("gone_0", "twin")):
        add_instance(root, name, variant=kind)
    record = root / "toy/a_0/instance.json"
    record.write_text(record.read_text().replace('"MIT"', f'"MIT", "notices": ["{NOTICE}"]'))
    (root / "JS/bare/empty").mkdir(parents=True)
    files = {
        "JS/bare/main.js": LATIN,
        "JS/bare/\u6a21/marked.js": b"\xef\xbb\xbf\0\r",
        "JS/bare/nothing.js": b"",
        "JS/bare/picture.png": bytes(range(256)),
        "JS/bare/README.md": "Source: someone/something",
        "JS/bare/callgraph.json": '{"main": ["main.f"]}'.encode("utf-16"),
        "splits.json": '{"train": {"toy": ["a_1", "a_0"]},\r\n"test": {"toy": ["b_0"]}, "val": {}}',
        NOTICE: LATIN,
        "_licences/unused_1/NOTICE": "Nothing refers to this.",
        ".traceeval/corpus.json": '{"format": 1}',
        ".traceeval/lock": "",
        ".traceeval/sources/a.json": '{"format": 1, "languages": []}',
        ".traceeval/replies.jsonl": bytes(range(256)) * 8,
    }
    keep_line_ends(root)
    return write(root, files)


@pytest.fixture
def dataset(corpus, tmp_path):
    traceeval.load(corpus).to_parquet(tmp_path / "dataset")
    return tmp_path / "dataset"


def rows_of(dataset):
    return {
        row["id"]: row for path in dataset.rglob("*.parquet") for row in parquet.read_table(path).to_pylist()
    }


def rewritten(rows, folder):
    parquet.write_table(pyarrow.Table.from_pylist(list(rows)), folder / "rows.parquet")
    return folder / "rows.parquet"


def test_the_commands_bring_a_corpus_back_byte_for_byte(corpus, tmp_path):
    written = command("to-parquet", corpus, "-o", tmp_path / "dataset", "--json")
    assert json.loads(written.stdout) == {
        "rows": 8,
        "splits": {
            "train": 2,
            "test": 1,
            "unassigned": 2,
            "train_renamed": 1,
            "test_twin": 1,
            "unassigned_twin": 1,
        },
    }
    assert (
        "Restored 5 instances"
        in command("from-parquet", tmp_path / "dataset", "-o", tmp_path / "back").stdout
    )
    assert snapshot(tmp_path / "back") == snapshot(corpus)
    assert "traceeval from-parquet" in command("eval", tmp_path / "dataset", "--dry-run").stderr


def test_it_comes_back_through_datasets(corpus, dataset, tmp_path, monkeypatch):
    datasets = pytest.importorskip("datasets")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    loaded = datasets.load_dataset(str(dataset), cache_dir=tmp_path / "cache")
    assert {name: list(split["id"]) for name, split in loaded.items() if "_" not in name} == {
        "train": ["a_0", "a_1"],
        "test": ["b_0"],
        "unassigned": ["bare", "c_0"],
    }
    row = loaded["test"][0]
    assert row["sources"][0] == {"path": "lib.toy", "role": "library", "text": LIBRARY, "raw": None}
    assert row["nodes"] == ["lib", "lib.f", "lib.g", "lib.h", "main"]
    assert row["edges"] == [{"caller": "lib.f", "callee": "lib.g"}, {"caller": "main", "callee": "lib.f"}]
    assert loaded["unassigned"][0]["sources"][0]["text"] == "caf\u00e9\n"
    for name, split in loaded.items():
        split.to_parquet(tmp_path / "splits" / f"{name}.parquet")
    together = datasets.concatenate_datasets(list(loaded.values())).shuffle(seed=0)
    together.add_column("mine", list(range(len(together)))).to_parquet(tmp_path / "one.parquet")
    for name in ("splits", "one.parquet"):
        assert snapshot(from_parquet(tmp_path / name, tmp_path / f"back-{name}").path) == snapshot(corpus)


def test_an_unverified_corpus_comes_back_from_several_files(tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "GROUP_BYTES", 1)
    monkeypatch.setattr(shards, "GROUPS_PER_FILE", 2)
    shutil.copytree(CONFORMANCE, tmp_path / "corpus", ignore=shutil.ignore_patterns("__pycache__"))
    corpus = traceeval.load(tmp_path / "corpus")
    assert corpus.to_parquet(tmp_path / "dataset") == {"unassigned": len(corpus)}
    assert parquet.ParquetFile(tmp_path / "dataset/data/unassigned-00001.parquet").num_row_groups == 2
    assert snapshot(from_parquet(tmp_path / "dataset", tmp_path / "back").path) == snapshot(corpus.path)


def test_the_card_states_hash_format_licences_and_columns(corpus, dataset):
    card = (dataset / "README.md").read_text().replace("\\_", "_")
    assert 'license: ["mit", "other", "unknown"]' in card
    assert f"Corpus hash: `{traceeval.load(corpus).hash}`" in card
    assert "Format version 1" in card
    assert "| MIT OR WTFPL | 1 |" in card
    assert "1 of the rows" in card
    assert all(f"| {column} |" in card for column in rows_of(dataset)["a_0"])


def test_a_selection_takes_its_variants_and_notices_and_nothing_of_the_rest(corpus, tmp_path):
    command("to-parquet", corpus, "-o", tmp_path / "dataset", "--licence", "ISC,MIT", "--split", "train")
    back = from_parquet(tmp_path / "dataset", tmp_path / "back")
    assert [one.id for one in back.select(variants="renamed")] == ["a_0", "a_0--renamed", "a_1"]
    assert back.splits == {"train": {("toy", "a_0"), ("toy", "a_1")}}
    others = {path for path, content in snapshot(back.path).items() if content and "toy/" not in path}
    assert others == {NOTICE, "splits.json", ".traceeval/corpus.json", ".gitattributes"}


def test_missing_rows_are_refused_unless_a_part_is_asked_for(corpus, dataset, tmp_path):
    next(dataset.glob("data/test-*")).unlink()
    with pytest.raises(InputError, match=r"has 7 of the 8 rows .* --partial"):
        from_parquet(dataset, tmp_path / "back")
    back = from_parquet(rewritten([rows_of(dataset)["a_0"]], tmp_path), tmp_path / "back", partial=True)
    assert back.splits == {"train": {("toy", "a_0")}}
    assert (back.path / NOTICE).read_bytes() == LATIN
    assert not (back.path / ".traceeval").exists()


def test_splits_of_any_name_and_those_of_the_release_are_kept(corpus, tmp_path):
    write(
        corpus,
        {"splits.json": '{"all": {"toy": ["a_1"]}, "../x": {"toy": ["c_0"]}, "___x": {"js": ["bare"]}}'},
    )
    assert list(traceeval.load(corpus).to_parquet(tmp_path / "odd"))[:3] == ["all_", "___x", "___x_"]
    assert snapshot(from_parquet(tmp_path / "odd", tmp_path / "back").path) == snapshot(corpus)

    release = {
        "benchmark/python/p/callgraph.json": "{}",
        "traceeval_split/test_ids.json": '{"python": ["p"]}',
    }
    traceeval.load(write(tmp_path / "release", release)).to_parquet(tmp_path / "paper")
    assert from_parquet(tmp_path / "paper", tmp_path / "ours").splits == {"test": {("python", "p")}}


def test_what_is_no_part_of_a_corpus_is_not_published(corpus, tmp_path):
    before = snapshot(corpus)
    write(corpus, {"notes.txt": "mine", ".traceeval/work/a.jsonl": "{}", "toy/a_0/.git/config": "mine"})
    (corpus / "_licences/link").symlink_to(write(tmp_path, {"private": "mine"}) / "private")
    said = command("to-parquet", corpus, "-o", tmp_path / "dataset").stderr
    assert "notes.txt" in said
    assert "unfinished" in said
    assert snapshot(from_parquet(tmp_path / "dataset", tmp_path / "back").path) == before


def cell(column, **changes):
    return lambda row: row[column][0].update(changes)


def cells(**changes):
    return lambda row: row.update(changes)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (cell("sources", text="changed"), "toy/a_0 no longer has the content hash"),
        (cell("other_files", text='{"main": []}'), "toy/a_0 no longer has the content hash"),
        (cells(content_hash="sha256:0"), "disagree with its content hash"),
        (cell("edges", callee="lib.h"), "disagree with its edges"),
        (cells(split="test"), "toy/a_0 in another split"),
        (cell("sources", path="../../../outside"), "leaves its folder"),
        (cell("sources", path="/outside"), "leaves its folder"),
        (cell("sources", path=".git/config"), "no part of a program"),
        (cell("notices", path="_licences/../../outside"), "where none belongs"),
        (cell("corpus_files", path="../outside"), "which no corpus has"),
        (cell("corpus_files", path="toy/a_1/lib.toy"), "which no corpus has"),
        (cell("corpus_files", raw=b"changed"), "as it was exported"),
        (cells(folder="../a_0", language=".."), "not the place of"),
        (cells(folder="toy/..", id=".."), "not the place of"),
        (cells(folder="toy/a_1", id="a_1"), "repeats toy/a_1"),
        (cells(folder="toy/new", id="new"), "do not add up to their corpus hash"),
        (cells(corpus_hash="sha256:0"), "from another export"),
        (cells(sources=None), "damaged cell"),
        (cell("sources", path="main.toy"), "damaged cell"),
        (cells(format=2), "format version 2"),
    ],
)
def test_a_changed_row_is_refused_and_nothing_is_written(dataset, tmp_path, change, message):
    rows = rows_of(dataset)
    change(rows["a_0"])
    path = rewritten(rows.values(), tmp_path)
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match=message):
        from_parquet(path, tmp_path / "back")
    assert snapshot(tmp_path) == before


def test_files_that_are_not_ours_or_are_damaged_are_refused(corpus, dataset, tmp_path):
    def refusal(place):
        result = command("from-parquet", place, "-o", tmp_path / "back")
        assert result.exit_code == 2
        return result.stderr

    assert "does not exist" in refusal(tmp_path / "absent")
    assert "has no .parquet file" in refusal(corpus)
    assert "traceeval did not write it" in refusal(rewritten([{"text": "a"}], tmp_path))
    row = rows_of(dataset)["a_0"]
    del row["other_files"]
    assert "no column 'other_files'" in refusal(rewritten([row], tmp_path))
    shard = next(dataset.glob("data/train-*"))
    content = shard.read_bytes()
    for damaged in (content[:-100], content.replace(b"a_1", b"a_2", 1)):
        shard.write_bytes(damaged)
        assert f"{shard} is damaged" in refusal(dataset)


def test_nothing_is_overwritten(corpus, dataset, tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    before = snapshot(tmp_path)
    for name, given in (("to-parquet", corpus), ("from-parquet", dataset)):
        for taken in (corpus, dataset, dataset / "README.md"):
            assert "is already there" in command(name, given, "-o", taken).stderr
        assert "name a new folder inside it" in command(name, given, "-o", ".").stderr
    assert snapshot(tmp_path) == before
    monkeypatch.chdir(tmp_path)
    assert len(from_parquet(dataset, "empty")) == 5


@pytest.mark.parametrize(
    ("files", "flags", "message"),
    [
        ({"toy/c_0/lib.toy": "changed"}, [], "no longer has the content hash"),
        ({"JS/bare/\udce9.js": ""}, [], "not valid Unicode"),
        ({}, ["--split", "val"], "No original instance"),
    ],
)
def test_an_export_that_fails_leaves_nothing(corpus, tmp_path, files, flags, message):
    result = command("to-parquet", write(corpus, files), "-o", tmp_path / "dataset", *flags)
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [corpus])
    assert message in result.stderr


def test_without_pyarrow_the_error_says_how_to_add_it(corpus, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(UnavailableError, match=r"add traceeval\[parquet\] with `.*pip install"):
        traceeval.load(corpus).to_parquet(tmp_path / "dataset")
    assert "traceeval[parquet]" in command("from-parquet", corpus, "-o", tmp_path / "back").stderr
