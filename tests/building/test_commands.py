import json
import os
import shutil
import signal
from pathlib import Path

import pytest

import traceeval
from tests.support import command, library, write
from traceeval.building.workers.workers import Workers


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    licence = {"LICENSE": (Path(__file__).parents[2] / "LICENSE").read_text()}
    result = command(
        "run", write(folder / "sums", library("sums", 3) | licence), "-o", folder / "out", "--jobs", 1
    )
    assert result.exit_code == 0, result.output
    return folder, result


@pytest.fixture
def corpus(built, tmp_path):
    return shutil.copytree(built[0] / "out" / "corpus", tmp_path / "corpus")


def test_run_builds_answers_and_reports(built):
    folder, result = built
    assert "Accepted 3" in result.stdout
    assert "baseline:static" in result.stdout
    assert result.stdout.strip().endswith(str(folder / "out" / "report.html"))
    assert (folder / "out" / "report.html").exists()


def test_the_licence_travels(corpus):
    licence = traceeval.load(corpus)[0].record.licence
    assert licence.spdx == "MIT"
    assert (corpus / licence.notices[0]).read_text().startswith("MIT License")
    assert len(traceeval.load(corpus).select(licences="mit")) == 3
    assert not traceeval.load(corpus).select(licences=["Apache-2.0"])


def test_bad_sources(tmp_path):
    write(tmp_path / "untested", {"lib.py": "def f(): pass"})
    missing = command("build", tmp_path / "missing", "-o", tmp_path / "corpus")
    assert (missing.exit_code, "does not exist" in missing.stderr) == (2, True)
    assert not (tmp_path / "corpus").exists()
    untested = command("build", tmp_path / "untested", "-o", tmp_path / "corpus", "--json")
    assert (untested.exit_code, "has no tests" in untested.stderr) == (1, True)
    assert json.loads(untested.stdout)["accepted"] == 0


def test_one_bad_source_does_not_stop_the_others(built, tmp_path):
    result = command(
        "build", tmp_path / "missing", built[0] / "sums", "-o", tmp_path / "corpus", "--limit", 1, "-j", 1
    )
    assert result.exit_code == 1
    assert len(traceeval.load(tmp_path / "corpus")) == 1


def test_verify_lists_what_differs(corpus):
    assert json.loads(command("verify", corpus, "--json", "-j", 1).stdout)["differing"] == []
    edited, mislabelled, _ = traceeval.load(corpus)
    with (edited.folder / "main.py").open("a") as driver:
        driver.write("# changed\n")
    true_edge = min(mislabelled.graph.edges)
    wrong = mislabelled.graph.to_dict() | {true_edge[0]: ["sums.nothing"]}
    (mislabelled.folder / "instance.json").unlink()
    (mislabelled.folder / "callgraph.json").write_text(json.dumps(wrong))
    result = command("verify", corpus, "--json", "-j", 1)
    report = json.loads(result.stdout)
    assert (result.exit_code, report["instances"], report["differing"]) == (
        1,
        3,
        [edited.key, mislabelled.key],
    )
    assert "content hash" in report["differences"][0]["problem"]
    assert report["differences"][1]["only_stored"] == [[true_edge[0], "sums.nothing"]]
    assert report["differences"][1]["only_traced"] == [list(true_edge)]


def test_a_manifest_rebuilds_and_notices_a_change(built, tmp_path):
    shutil.copytree(built[0] / "sums", tmp_path / "sums")
    manifest = tmp_path / "manifest.json"
    manifest.write_text(json.dumps({"format": 1, "sources": [{"source": " sums ", "limit": 2}]}), "utf-16")
    first = command("rebuild", manifest, "-o", tmp_path / "a", "-j", 1, "--update")
    assert (first.exit_code, first.stdout) == (0, "2 instances from 1 sources; 0 differ.\n")
    assert json.loads(manifest.read_text())["sources"][0]["instances"] == 2
    assert command("rebuild", manifest, "-o", tmp_path / "b", "-j", 1).exit_code == 0
    library_file = tmp_path / "sums" / "sums.py"
    library_file.write_text(library_file.read_text().replace("* 2", "*  2"))
    changed = command("rebuild", manifest, "-o", tmp_path / "c", "-j", 1, "--json")
    assert changed.exit_code == 1
    assert "other content" in json.loads(changed.stdout)["differing"]["sums"]
    replaced = command("rebuild", manifest, "-o", tmp_path / "c", "-j", 1, "--update", "--json")
    assert (replaced.exit_code, list(json.loads(replaced.stdout)["differing"])) == (0, ["sums"])
    assert command("rebuild", manifest, "-o", tmp_path / "c", "-j", 1).exit_code == 0


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        ([{"source": "sums", "checksum": "sha256:0"}], "was not built"),
        ("sums", "needs a list"),
        (["sums"], "in source 1"),
        ([{"source": "sums", "limt": 3}], "unknown field 'limt'"),
        ([{"source": "sums", "limit": "3"}], "as its limit"),
    ],
)
def test_a_bad_manifest(tmp_path, entries, words):
    write(tmp_path, {"manifest.json": json.dumps({"format": 1, "sources": entries}), "sums/a.py": ""})
    result = command("rebuild", tmp_path / "manifest.json", "-o", tmp_path / "corpus")
    assert result.exit_code in (1, 2)
    assert words in result.output
    assert not list(tmp_path.glob("corpus/python/*"))


def test_doctor():
    lines = dict(line.split(maxsplit=1) for line in command("doctor").stdout.splitlines())
    assert "probe, settrace" in lines["python"]
    assert {"confinement", "javascript", "java"} <= lines.keys()


def test_a_killed_worker_is_replaced(tmp_path):
    def square(number):
        if number == 5 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return number * number

    with Workers(2) as workers:
        assert list(workers.map(square, range(40))) == [number * number for number in range(40)]
    assert (tmp_path / "died").exists()
