import json

import pytest

from tests.answering.helpers import HALF, PERFECT, asked_name
from traceeval import TraceEvalError
from traceeval.models import Ending, Model, Reply, Settings
from traceeval.training import export
from traceeval.training.teacher import FAILED, steps_of

ANSWER = '\n\nAnswer:\n{"lib.f": ["lib.g"], "main": ["lib.f"]}'


class Scripted(Model):
    def __init__(self, **replies):
        super().__init__("scripted", Settings())
        self.replies = replies
        self.asked = []

    def complete(self, request):
        self.asked.append(name := asked_name(request.messages))
        assert "step by step" in request.messages[0]["content"]
        reply = self.replies[name][request.sample]
        return reply if isinstance(reply, Reply) else Reply(reply)


def taught(corpus, teacher, **options):
    target = corpus.parent / "train.jsonl"
    result = export(corpus, target, teacher=teacher, **options)
    lines = map(json.loads, target.read_bytes().splitlines())
    return {line["id"]: line["messages"][-1]["content"] for line in lines}, result.left_out


def test_only_good_replies_are_kept_and_they_end_in_the_gold(corpus):
    teacher = Scripted(a_0=[f"Right.\nAnswer: {PERFECT}"], a_1=[f"Half.\nAnswer: {HALF}"], b_0=[PERFECT])
    assert taught(corpus, teacher) == (
        {"a_0": "Right." + ANSWER},
        {"the teacher's F1 is below 0.9": 1, "the teacher gave no reasoning": 1},
    )
    assert taught(corpus, teacher, min_f1=0.6)[0] == {"a_0": "Right." + ANSWER, "a_1": "Half." + ANSWER}
    assert len(teacher.asked) == 3


def test_the_best_whole_sample_is_kept(corpus):
    cut_off = Reply(f"Cut. {PERFECT}", Ending.TRUNCATED)
    teacher = Scripted(a_0=[f"Half. {HALF}", f"Best. {PERFECT}"], a_1=[cut_off] * 2, b_0=["No idea."] * 2)
    assert taught(corpus, teacher, samples=2, min_f1=0) == (
        {"a_0": "Best." + ANSWER},
        {"the teacher's reply was cut off": 1, "the teacher's reply holds no answer": 1},
    )


def test_running_again_asks_only_for_what_failed_or_was_not_asked(corpus):
    good = [f"Right. {PERFECT}"]
    teacher = Scripted(a_0=good, a_1=[Reply(ending=Ending.ERROR)], b_0=good)
    assert taught(corpus, teacher, request_budget=2, jobs=1)[1] == {FAILED: 1, "the budget ran out": 1}
    teacher = Scripted(a_1=good, b_0=good)
    assert len(taught(corpus, teacher)[0]) == 3
    assert sorted(teacher.asked) == ["a_1", "b_0"]


def test_no_good_reply_is_an_error_and_no_file(corpus, tmp_path):
    with pytest.raises(TraceEvalError, match=r"3 left out.*--min-f1"):
        taught(corpus, lambda _: f"Half. {HALF}")
    assert not (tmp_path / "train.jsonl").exists()


@pytest.mark.parametrize(
    ("reply", "steps"),
    [
        (Reply(f"One.\n\n**Final answer:**\n```json\n{PERFECT}\n```\nDone."), "One."),
        (Reply(f"One.\n```json\n{PERFECT}\n```"), "One."),
        (Reply(f"```\nf()\n```\n{PERFECT}"), "```\nf()\n```"),
        (Reply(f"<think>One. {HALF}</think>Two.\nAnswer:\n{PERFECT}"), f"One. {HALF}\n\nTwo."),
        (Reply(PERFECT, reasoning="Hidden."), "Hidden."),
        (Reply("One.\n<answer>main -> lib.f</answer>"), "One."),
        (Reply("main -> lib.f"), ""),
    ],
)
def test_the_steps_are_what_comes_before_the_answer(reply, steps):
    assert steps_of(reply) == steps
