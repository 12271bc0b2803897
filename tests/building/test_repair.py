"""What the machine or a person did to a corpus is never taken for a fact about a program."""

import json
import resource
import shutil

import attrs
import pytest

import traceeval
from tests.building.helpers import build_from, candidate
from tests.support import command, files_up_to, library, snapshot, spawn, write
from traceeval.backend.reasons import skipped_after
from traceeval.backend.registry import installed
from traceeval.building.gate import gate
from traceeval.sandbox import Outcome


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    home = tmp_path_factory.mktemp("built")
    traceeval.build(write(home / "sums", library("sums", 2)), home / "corpus", jobs=1)
    return home


@pytest.fixture
def corpus(built, tmp_path):
    return shutil.copytree(built / "corpus", tmp_path / "corpus")


def build(*sources, into):
    result = command("build", *sources, "-o", into, "--jobs", 1, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_a_run_with_no_room_for_its_report_is_no_verdict(tmp_path):
    files = library("sums", 1)
    # The report names every node, so it is larger than the sources and is the first write to fail.
    files["sums.py"] += "class " + "Long" * 20 + ":\n" + "".join(f" def __m{n}__(): 0\n" for n in range(60))
    files["sums.py"] = files["sums.py"].replace("x + 0", f"x + 0 * len(vars({'Long' * 20}))")
    source = write(tmp_path / "sums", files)

    small_files = files_up_to(2500)
    with spawn("build", source, "-o", tmp_path / "corpus", "--jobs", 1, preexec_fn=small_files) as process:
        assert "no room" in process.communicate()[1]
    assert build(source, into=tmp_path / "corpus")["accepted"] == 1


@pytest.mark.parametrize("failure", ["killed", "ulimit"])
def test_a_rejection_that_may_be_the_machines_is_tried_again(tmp_path, monkeypatch, capsys, failure):
    outputs, real = [candidate("lib.trunk()")], gate.witness_in_full

    def failing(*arguments):
        trace, seen = real(*arguments)
        outcome, code = (Outcome.SIGNAL, -9) if failure == "killed" else (Outcome.CRASH, 1)
        return attrs.evolve(trace, outcome=outcome, exit_code=code), seen

    with monkeypatch.context() as broken:
        broken.setattr(gate, "witness_in_full", failing)
        if failure == "ulimit":
            broken.setattr(resource, "getrlimit", lambda _: (1 << 30, 1 << 30))
        assert build_from(outputs, tmp_path, monkeypatch).accepted == 0
    assert "tries them again" in capsys.readouterr().err
    assert build_from(outputs, tmp_path, monkeypatch).accepted == 1


@pytest.mark.parametrize("error", [MemoryError(), OSError(28, "No space left on device")])
def test_a_generator_does_not_blame_a_test_for_the_machine(error):
    with pytest.raises(type(error)):
        skipped_after(error, "test_a.py", "test_a", if_unforeseen="odd")


@pytest.mark.parametrize(
    ("pattern", "content"),
    [
        ("python/*/callgraph.json", None),
        ("python/*/instance.json", None),
        ("python/*/instance.json", b'{"format": 1'),
        ("python/*/main.py", b"# My own notes."),
        (".traceeval/sources/*", b'{"format": 1, "languages": [{}]}'),
        (".traceeval/sources/*", b""),
    ],
)
def test_build_repairs_what_is_damaged_and_keeps_the_remains(built, corpus, pattern, content):
    path = min(corpus.glob(pattern))
    path.unlink() if content is None else path.write_bytes(content)
    assert build(built / "sums", into=corpus)["accepted"] == 2
    assert snapshot(corpus / "python") == snapshot(built / "corpus" / "python")
    assert content is None or content in snapshot(corpus / ".traceeval" / "damaged").values()


@pytest.mark.parametrize("name", ["{} copy", "backup", "other_{digest}"])
def test_a_copied_instance_counts_once(built, corpus, name):
    original = min(corpus.glob("python/*"))
    copy = original.with_name(name.format(original.name, digest=original.name[-12:]))
    shutil.copytree(original, copy)
    assert traceeval.load(corpus).hash == traceeval.load(built / "corpus").hash
    assert build(built / "sums", "--limit", 2, into=corpus)["accepted"] == 2
    assert [one.instance for one in traceeval.verify(corpus, jobs=1).differences] == [f"python/{copy.name}"]


def test_a_copy_of_an_unverified_instance_counts_once(tmp_path):
    files = {"main.py": "", "callgraph.json": '{"main": []}'}
    for name in ("a_1", "a_1 (2)", "a_1 - Copy", "a_10"):
        write(tmp_path / "python" / name, files)
    assert [one.id for one in traceeval.load(tmp_path)] == ["a_1", "a_10"]


def test_an_instance_that_only_the_split_has_is_reported(corpus, tmp_path):
    ids = [*(one.id for one in traceeval.load(corpus)), "gone_1"]
    for split, arguments in (
        ("test", ("eval", corpus, "-m", "baseline:names", "-o", tmp_path / "run")),
        ("train", ("export", corpus, "-o", tmp_path / "train.jsonl")),
        ("test", ("verify", corpus, "--jobs", 1)),
    ):
        (corpus / "splits.json").write_text(json.dumps({split: {"python": ids}}))
        result = command(*arguments)
        assert f"python/gone_1: The {split} split lists it" in result.output
        assert result.exit_code == (arguments[0] == "verify")


def test_another_version_of_the_backend_builds_again(built, corpus, monkeypatch):
    assert installed().releases["python"]
    monkeypatch.setitem(installed().releases, "python", "99")
    build(built / "sums", into=corpus)
    assert snapshot(corpus / ".traceeval") != snapshot(built / "corpus" / ".traceeval")


def test_folders_of_one_name_are_different_sources(tmp_path):
    folders = [write(tmp_path / name / "src", library(name, 1)) for name in "abc"]

    def names(*sources):
        return [
            (one["name"], one["accepted"]) for one in build(*sources, into=tmp_path / "corpus")["sources"]
        ]

    assert names(folders[0]) + names(folders[1]) == [("src", 1), ("b/src", 1)]
    write(folders[1], library("b", 2))
    assert names(*folders) == [("src", 1), ("b/src", 2), ("c/src", 1)]
    assert {one.repository for one in traceeval.load(tmp_path / "corpus")} == {"src", "b/src", "c/src"}
