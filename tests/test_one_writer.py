"""Commands that write refuse to lose their work, or another command's."""

import shutil
from pathlib import Path

import pytest

import traceeval
from tests.support import command
from traceeval.common.textfiles.whole import write_whole, writing_whole
from traceeval.corpus.parquet.new_folder import new_folder

STORED = Path(__file__).parent / "data" / "version-1"


def test_a_zipped_corpus_is_not_varied_in_the_cache(tmp_path):
    result = command("vary", shutil.make_archive(tmp_path / "corpus", "zip", STORED / "corpus"), "--jobs", 1)
    assert (result.exit_code, "unpack it" in result.stderr) == (2, True)


def test_a_second_baseline_is_told_to_wait(tmp_path):
    earlier = traceeval.Run.load(STORED / "run")

    def answers():
        result = command("eval", STORED / "corpus", "-m", "baseline:names", "-o", tmp_path)
        assert (result.exit_code, "wait" in result.stderr) == (2, True)
        yield from earlier

    assert len(list(traceeval.Run.create(earlier.info, answers(), tmp_path))) == 3


def test_drafts_left_by_a_kill_are_removed_and_those_in_use_are_not(tmp_path):
    (tmp_path / ".out[1].0123abcd.draft" / "data").mkdir(parents=True)
    (tmp_path / ".file.0123abcd.draft").touch()
    with new_folder(tmp_path / "out[1]") as draft, writing_whole(tmp_path / "file") as stream:
        with new_folder(tmp_path / "out[1]"):
            write_whole(tmp_path / "file", b"sooner")
        (draft / "mine").touch()
        stream.write(b"later")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["file", "mine", "out[1]"]
    assert (tmp_path / "file").read_bytes() == b"later"


@pytest.mark.parametrize("order", [(0, 1, 2, 2), (0, 1, 0)])
def test_a_repeated_answer_is_refused(tmp_path, order):
    answers = shutil.copytree(STORED / "run", tmp_path / "run") / "answers.jsonl"
    lines = answers.read_text().splitlines(keepends=True)
    answers.write_text("".join(lines[number] for number in order))
    result = command("report", tmp_path / "run")
    assert (result.exit_code, "repeats" in result.stderr) == (2, True)
