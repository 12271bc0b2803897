"""A finished run is recognized without reading it, and only while nothing has changed."""

import json
import os
import shutil

import pytest

import traceeval
from tests.answering.helpers import HALF, PERFECT, add_instance, asked_name, make_corpus, write_splits
from traceeval.answering import evaluation, receipt
from traceeval.answering.prompts import default
from traceeval.corpus import changes


class Asking:
    """Evaluates into one folder, and notes what the model was asked and how many replies were read."""

    def __init__(self, folder, monkeypatch):
        self.corpus, self.output = make_corpus(folder / "corpus", 3), folder / "run"
        self.reply, self.read = PERFECT, []
        read_answer = evaluation.read_answer
        monkeypatch.setattr(
            evaluation, "read_answer", lambda *given: self.read.append(given) or read_answer(*given)
        )

    def __call__(self, **options):
        self.asked = []
        self.read.clear()

        def model(messages):
            self.asked.append(asked_name(messages))
            return self.reply

        return traceeval.evaluate(self.corpus, model, self.output, **{"name": "m", **options})


@pytest.fixture(params=["old files", "new files"])
def ask(request, tmp_path, monkeypatch):
    if request.param == "old files":
        monkeypatch.setattr(receipt, "settled_before", lambda: 2**63)
    return Asking(tmp_path, monkeypatch)


def replace_in(path, old, new):
    """Keeps the size, and sets the time back."""
    before, text = path.stat(), path.read_text()
    assert old in text
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_text(text.replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_finished_run_is_not_read_again_and_has_the_scores_of_its_answers(ask):
    other = {"main": ["lib.f"], "lib.f": ["lib.h"]}
    add_instance(ask.corpus, "b_0", family="f")
    add_instance(ask.corpus, "b_1", family="f", gold=other)
    first = ask(samples=2).summary()
    again = ask(samples=2)
    assert (ask.asked, ask.read) == ([], [])
    assert first.contrast == 0
    assert again.summary() == first == traceeval.Run.load(ask.output).summary()
    assert again.info.corpus_hash == traceeval.load(ask.corpus).hash


@pytest.mark.parametrize(
    "options", [{"name": "other"}, {"temperature": 0.5}, {"step_by_step": True}, {"template": "$sources"}]
)
def test_another_model_or_prompt_is_asked_again(ask, options):
    ask()
    ask.reply = HALF
    assert ask(**options).summary().f1 == pytest.approx(2 / 3)
    assert len(ask.asked) == 3


def test_other_wording_is_asked_again(ask, monkeypatch):
    ask()
    monkeypatch.setattr(default, "_AT_ONCE", "Give ")
    ask()
    assert len(ask.asked) == 3


def test_other_code_scores_again(ask, tmp_path, monkeypatch):
    monkeypatch.setattr(receipt, "_OUR_CODE", tmp_path / "code")
    (tmp_path / "code").mkdir()
    ask()
    (tmp_path / "code" / "parser.py").touch()
    ask()
    assert (ask.asked, len(ask.read)) == ([], 3)


@pytest.mark.parametrize(
    ("name", "old", "new"), [("lib.toy", "pass", "fail"), ("callgraph.json", ".g", ".x")]
)
def test_an_edited_instance_is_refused(ask, name, old, new):
    ask()
    replace_in(ask.corpus / "toy" / "a_2" / name, old, new)
    with pytest.raises(traceeval.InputError, match="content hash"):
        ask()


def test_changed_rules_and_instances_are_noticed(ask):
    ask()
    replace_in(ask.corpus / "toy" / "a_2" / "instance.json", "dotted", "dashed")
    ask()
    assert ask.asked == ["a_2"]
    shutil.rmtree(ask.corpus / "toy" / "a_1")
    add_instance(ask.corpus, "a_3")
    assert [one.id for one in ask()] == ["a_0", "a_2", "a_3"]


def test_a_changed_example_is_noticed(ask):
    add_instance(ask.corpus, "b_0", library="def f(): g()\n")
    add_instance(ask.corpus, "c_0")
    write_splits(ask.corpus, test=["a_0", "b_0"], train=["a_1", "c_0"])
    ask(examples=1)
    shutil.rmtree(ask.corpus / "toy" / "a_1")
    add_instance(ask.corpus, "a_1", library="def f(): 0\n")
    ask(examples=1)
    assert ask.asked == ["b_0"]


def test_a_failed_request_is_made_again(ask):
    ask.reply = 5
    assert not ask().summary().complete
    ask.reply = PERFECT
    assert ask().summary().f1 == 1


@pytest.mark.parametrize("name", ["answers.jsonl", "replies.jsonl", receipt.RECEIPT_FILE])
def test_a_damaged_run_is_mended(ask, name):
    ask()
    path = ask.output / name
    path.write_text("".join(path.read_text().splitlines(keepends=True)[1:]))
    assert len(list(ask())) == len(ask.read) == 3


def test_an_edited_receipt_gives_no_score(ask):
    ask.reply = HALF
    ask()
    path = ask.output / receipt.RECEIPT_FILE
    stored = json.loads(path.read_text())
    stored["summary"]["average"]["f1"] = 1.0
    path.write_text(json.dumps(stored))
    assert ask().summary().f1 == pytest.approx(2 / 3)


def test_only_a_file_that_could_keep_its_times_is_read(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    states = {}
    for content in (b"one", b"two"):
        monkeypatch.setattr(changes, "read_bytes", lambda path, content=content: content)
        states[content] = [changes.state_of([tmp_path], time) for time in (changes.settled_before(), 2**63)]
    assert [one == two for one, two in zip(*states.values(), strict=True)] == [False, True]
