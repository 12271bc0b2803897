"""What reaches a terminal or a log, and what an error says of its cause."""

import errno
import io
import os
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

import traceeval
from tests.answering.helpers import make_corpus
from tests.models.isolation import isolated  # noqa: F401
from tests.models.server import in_turn, refusal, serving
from tests.support import command, files_up_to, spawn, write
from traceeval.cli import cli
from traceeval.common.progress import note, progress
from traceeval.common.textfiles.whole import write_whole
from traceeval.corpus.writer import writing

ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b"


def test_a_log_gets_a_line_at_the_start_and_one_at_the_end(capsys):
    for _ in progress(range(3), "outer", total=3):
        note("A note.")
    with progress(None, "inner", unit="reply") as bar:
        bar.update(500)
    lines = [line.partition(" in ")[0] for line in capsys.readouterr().err.split("\n")]
    outer = ["outer: 0 of 3 programs", *["A note."] * 3, "outer: 3 of 3 programs"]
    assert lines == [*outer, "inner: 0 replies", "inner: 500 replies", ""]


def test_a_terminal_gets_a_bar_with_its_label_spelt_out(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", Terminal())
    list(progress(range(3), ESCAPES))
    assert sys.stderr.getvalue().startswith("\r\\x1b]0;title\\x07")


def test_resumed_work_is_not_shown_as_starting_over(capsys):
    progress(None, "train", total=9, done=4, unit="step").close()
    assert capsys.readouterr().err.startswith("train: 4 of 9 steps")


def on_a_terminal(*arguments):
    """Elsewhere click strips some escapes itself."""
    return CliRunner().invoke(cli, list(map(str, arguments)), color=True, catch_exceptions=False).output


@pytest.mark.parametrize("status", [400, 401])
def test_a_name_and_a_servers_words_hold_no_escapes(tmp_path, status):
    with serving(in_turn(refusal(status, f"Said {ESCAPES}"))) as server:
        model = ("-m", "openai:m", "--base-url", server.url, "--name", f"Named {ESCAPES}")
        shown = on_a_terminal("eval", make_corpus(tmp_path, 1), *model)
    assert "Said \\x1b]0;title\\x07" in shown
    assert not set(shown) & set("\x1b\x07\x9b\r")


def test_a_programs_stderr_holds_no_escapes(tmp_path):
    shown = on_a_terminal("trace", write(tmp_path, {"main.py": f"raise ValueError({ESCAPES!r})"}))
    assert "ValueError: \\x1b]0;title\\x07" in shown
    assert not set(shown) & set("\x1b\x07\x9b")


def close_stderr():
    os.close(2)


def leave_stderr_unread():
    reading, writing = os.pipe()
    os.dup2(writing, 2)
    os.close(reading)


@pytest.mark.parametrize("spoil", [close_stderr, leave_stderr_unread])
def test_work_goes_on_without_stderr(tmp_path, spoil):
    process = spawn("eval", make_corpus(tmp_path, 2), "-m", "baseline:names", "--json", preexec_fn=spoil)
    assert ('"instances": 2' in process.communicate()[0], process.returncode) == (True, 0)


little_room = files_up_to(500)


def test_no_room_names_the_file(tmp_path):
    corpus, run = make_corpus(tmp_path / "corpus", 9), tmp_path / "run"
    process = spawn("eval", corpus, "-m", "baseline:names", "-o", run, preexec_fn=little_room)
    assert f"no room to write {run / 'answers.jsonl'};" in process.communicate()[1]


def test_no_room_for_a_reply_names_the_file(tmp_path):
    script = "import sys, traceeval; traceeval.evaluate(sys.argv[1], lambda _: 'x' * 999, sys.argv[2])"
    arguments = [sys.executable, "-c", script, make_corpus(tmp_path / "corpus", 1), tmp_path / "run"]
    ended = subprocess.run(arguments, preexec_fn=little_room, capture_output=True, text=True)
    assert "replies.jsonl cannot be written" in ended.stderr.splitlines()[-1]


def test_a_failed_write_names_the_file_and_not_its_draft(tmp_path, monkeypatch):
    with pytest.raises(FileNotFoundError) as raised:
        write_whole(tmp_path / "absent" / "page.html", b"")
    assert raised.value.filename == str(tmp_path / "absent" / "page.html")

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with writing(tmp_path) as writer:
        monkeypatch.setattr(os, "fsync", full)
        with pytest.raises(OSError, match=r"splits\.json"):
            writer.replace_file("splits.json", b"{}")


def test_converted_line_ends_are_named_as_the_cause(tmp_path):
    library = make_corpus(tmp_path, 1) / "toy" / "a_0" / "lib.toy"
    original = library.read_bytes()
    library.write_bytes(original.replace(b"\n", b"\r\n"))
    assert "line ends" in command("datasheet", tmp_path).stderr
    library.write_bytes(original + b"\r\n")
    assert "sources or graph were changed" in command("datasheet", tmp_path).stderr


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_leaves_a_corpuss_line_ends_alone(tmp_path):
    with writing(tmp_path / "corpus"):
        make_corpus(tmp_path / "corpus", 1)
    git = ["git", "-C", tmp_path, "-c", "core.autocrlf=true"]
    for step in (["init", "-q"], ["add", "."], ["checkout-index", "-a", "--prefix=copy/"]):
        subprocess.run([*git, *step], check=True)
    [instance] = traceeval.load(tmp_path / "copy" / "corpus")
    assert instance.content_hash == instance.claimed_hash
