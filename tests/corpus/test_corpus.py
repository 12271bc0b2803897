import json
import shutil

import pytest

import traceeval
from tests.support import write
from traceeval import InputError

GOLD = json.dumps({"main.f": [], "main": ["main.f"]})


def plain_instances(*keys):
    return {
        f"{key}/{name}": text
        for key in keys
        for name, text in {"main.py": "", "callgraph.json": GOLD}.items()
    }


@pytest.fixture
def corpus(tmp_path):
    keys = [f"python/lib_{number:04}" for number in range(6)] + ["JS/lib_0000"]
    clutter = [
        ".DS_Store",
        "python/.DS_Store",
        "__MACOSX/python/x/callgraph.json",
        "python/.ipynb_checkpoints/x",
    ]
    return write(tmp_path, plain_instances(*keys) | dict.fromkeys(clutter, ""))


def test_indexing_filtering_and_sampling(corpus):
    loaded = traceeval.load(corpus)
    assert loaded.languages == {"javascript": 1, "python": 6}
    assert loaded[1] == loaded["py/lib_0000"] != loaded["lib_0001"]
    assert len(loaded[2:4]) == 2
    assert len(loaded.select(languages="Python").filter(lambda one: one.id > "lib_0003")) == 2
    assert set(loaded.sample(2)) < set(loaded.sample(4))
    assert list(loaded.sample(3, seed=1)) != list(loaded.sample(3, seed=2))
    for absent in ("lib_0000", "nothing", "python/..", "python/"):
        with pytest.raises(KeyError):
            loaded[absent]


def test_a_folder_without_a_record_is_an_unverified_instance(corpus):
    instance = traceeval.load(corpus / "python")[0]
    assert (instance.verified, instance.repository, instance.library_nodes) == (False, "lib", None)
    assert (instance.nodes, instance.gold_keys) == (("main", "main.f"), ("main.f", "main"))
    assert list(instance.program.files) == ["main.py"]


def test_the_hash_follows_content_not_layout(corpus):
    before = traceeval.load(corpus).hash
    (corpus / "python/lib_0001/callgraph.json").write_text(json.dumps(json.loads(GOLD), indent=4), "utf-16")
    assert traceeval.load(corpus).hash == before
    (corpus / "python/lib_0001/main.py").write_text("pass")
    assert traceeval.load(corpus).hash != before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_split_files_as_people_save_them(corpus, encoding):
    text = '\r\n{"Test ": {"PY": [" lib_0001 "]},\r\n\r\n"train": {"js": ["lib_0000"]}}\r\n'
    (corpus / "splits.json").write_bytes(text.encode(encoding))
    loaded = traceeval.load(corpus)
    assert [one.key for one in loaded.select(split="test")] == ["python/lib_0001"]
    assert len(loaded.unassigned) == 5


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"test": {"python": "lib_0001"}}', "write a list of ids"),
        ('{"test": {}, "test": {}}', "twice"),
        ('{"test": {"python": ["lib_0001"', "cut short at line 1"),
        ('{"test": {"python": ["lib_0001"]}, "train": {"py": ["lib_0001"]}}', "in two splits"),
    ],
)
def test_ambiguous_split_files(corpus, text, words):
    (corpus / "splits.json").write_text(text)
    with pytest.raises(InputError, match=rf"splits\.json.*{words}"):
        traceeval.load(corpus).select(split="test")


def test_the_release_as_a_folder_and_as_a_zip(tmp_path):
    readme = {"benchmark/python/a_0001/README.md": "# a\nSource: https://github.com/Team/A \n"}
    unpacked = write(
        tmp_path / "x", plain_instances("benchmark/python/a_0001", "benchmark/python/b_0001") | readme
    )
    data = write(tmp_path / "data", {"traceeval_split/test_ids.json": '{"python": ["a_0001"]}'})
    shutil.make_archive(data / "traceeval", "zip", unpacked)
    shutil.copytree(unpacked, tmp_path / "data2")
    shutil.copytree(data / "traceeval_split", tmp_path / "data2" / "traceeval_split")
    for place in (
        data / "traceeval.zip",
        data,
        tmp_path,
        tmp_path / "data2",
        tmp_path / "data2" / "benchmark",
    ):
        (instance,) = traceeval.load(place).select(split="test")
        assert (instance.id, instance.repository, list(instance.texts)) == (
            "a_0001",
            "github.com/team/a",
            ["main.py"],
        )


def test_what_is_no_corpus(tmp_path):
    with pytest.raises(InputError, match="is not a corpus"):
        traceeval.load(tmp_path)
    with pytest.raises(InputError, match="does not exist"):
        traceeval.load(tmp_path / "missing")
