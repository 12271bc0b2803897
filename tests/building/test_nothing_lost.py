"""Builds are really killed here, and must end as if they had not been."""

import json
import os
import resource
import shutil
import signal
import subprocess

import pytest

import traceeval
from tests.support import command, library, snapshot, spawn, wait_until, write
from traceeval.building.gate import gate
from traceeval.corpus.writer import writing

PROGRAMS = 10


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    files = library("sums", PROGRAMS)
    # The last test is slow, so that a build is always still at work when it is killed.
    files["tests/test_sums.py"] += "    import time\n    time.sleep(0.15)\n"
    return write(tmp_path_factory.mktemp("source") / "sums", files)


@pytest.fixture(scope="module")
def whole(source, tmp_path_factory):
    corpus = traceeval.build(source, tmp_path_factory.mktemp("whole") / "corpus", jobs=1)
    assert len(corpus) == PROGRAMS
    return corpus.path


@pytest.fixture
def runs(monkeypatch):
    """The programs that this process runs from now on."""
    made, real = [], gate.witness_in_full
    monkeypatch.setattr(gate, "witness_in_full", lambda *args: made.append(args) or real(*args))
    return made


def instances_in(corpus):
    return list(corpus.glob("python/*"))


def assert_resumes(source, corpus, whole, runs):
    finished = [instance.graph for instance in traceeval.load(corpus)]
    assert len(finished) < PROGRAMS
    assert command("build", source, "-o", corpus, "--jobs", 1).exit_code == 0
    assert snapshot(corpus) == snapshot(whole)
    assert len(runs) <= 5 * (PROGRAMS - len(finished))


@pytest.mark.parametrize(("ending", "jobs"), [(signal.SIGKILL, 1), (signal.SIGKILL, 2), (signal.SIGINT, 2)])
def test_killed(source, whole, tmp_path, runs, ending, jobs):
    corpus = tmp_path / "corpus"
    with spawn("build", source, "-o", corpus, "--jobs", jobs) as process:
        wait_until(lambda: len(instances_in(corpus)) >= 2)
        (os.killpg if ending == signal.SIGINT else os.kill)(process.pid, ending)
        _, stderr = process.communicate(timeout=60)  # Workers hold these pipes, so they ended too.
    assert "Traceback" not in stderr
    assert process.returncode == (130 if ending == signal.SIGINT else -signal.SIGKILL)
    assert_resumes(source, corpus, whole, runs)


def test_a_full_disk(source, whole, tmp_path, runs):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=120k", "none", disk], capture_output=True
    ).returncode:
        pytest.skip("mounting a small file system takes root")
    try:
        result = command("build", source, "-o", disk / "corpus", "--jobs", 1)
        assert result.exit_code == 1
        assert "no room" in result.stderr
        assert instances_in(disk / "corpus")
        subprocess.run(["mount", "-o", "remount,size=8m", disk], check=True)
        runs.clear()
        assert_resumes(source, disk / "corpus", whole, runs)
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_write_cut_short(source, whole, tmp_path, runs):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, resource.RLIM_INFINITY))
        os.putenv("PYTHONDONTWRITEBYTECODE", "1")

    with spawn("build", source, "-o", tmp_path, "--jobs", 1, preexec_fn=small_files) as process:
        _, stderr = process.communicate()
    assert process.returncode == 1
    assert "no room" in stderr
    assert_resumes(source, tmp_path, whole, runs)


def test_the_same_bytes_from_anywhere_with_any_jobs(source, whole, tmp_path):
    moved = shutil.copytree(source, tmp_path / "un dossier accentué" / "sums")
    traceeval.build(moved, tmp_path / "corpus", jobs=3)
    assert snapshot(tmp_path / "corpus") == snapshot(whole)


def test_an_unchanged_source_traces_nothing(source, whole, tmp_path, runs):
    corpus = shutil.copytree(whole, tmp_path / "corpus")
    summary = json.loads(command("build", source, "-o", corpus, "--jobs", 1, "--json").stdout)
    assert (summary["accepted"], summary["added"], runs) == (PROGRAMS, 0, [])
    shutil.rmtree(instances_in(corpus)[0])
    assert json.loads(command("build", source, "-o", corpus, "--jobs", 1, "--json").stdout)["added"] == 1
    assert snapshot(corpus) == snapshot(whole)


def test_a_second_build_is_told_to_wait(source, tmp_path):
    with writing(tmp_path), spawn("build", source, "-o", tmp_path) as process:
        _, stderr = process.communicate()
    assert process.returncode == 1
    assert "wait for it" in stderr


def test_nothing_foreign_is_overwritten(source, whole, tmp_path):
    theirs = {f"python/{instances_in(whole)[0].name}/main.py": b"mine", "notes.txt": b"mine"}
    result = command("build", source, "-o", write(tmp_path, theirs), "--jobs", 1)
    assert result.exit_code == 2
    assert "in the way" in result.stderr
    assert theirs.items() <= snapshot(tmp_path).items()


@pytest.mark.parametrize(
    "pattern", [".traceeval/corpus.json", ".traceeval/sources/*", "python/*/instance.json"]
)
def test_a_newer_format_is_refused(source, whole, tmp_path, pattern):
    corpus = shutil.copytree(whole, tmp_path / "corpus")
    path = next(corpus.glob(pattern))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    before = snapshot(corpus)
    for arguments in (("build", source, "-o", corpus, "--limit", 50), ("datasheet", corpus)):
        result = command(*arguments)
        assert result.exit_code == 2
        assert "format version 99" in result.stderr
    assert snapshot(corpus) == before
