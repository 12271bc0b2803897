"""What `eval` tells of replies that were not made as asked."""

import json

import pytest

import traceeval
from tests.answering.helpers import GOLD, PERFECT, make_corpus
from traceeval.answering.evaluation import Evaluation
from traceeval.answering.notes import ReplyWatch
from traceeval.answering.options import Options
from traceeval.models import Reply


@pytest.mark.parametrize(
    ("counted", "estimated", "affected"),
    [
        ([2050], [5000], 1),
        ([2050], [3700], 1),
        ([900, 4096, 4096, 4096, 4096], [1000, 4500, 5000, 5500, 20_000], 4),
        ([2050, 3600, 4096], [2400, 5000, 4000], 0),
        ([4096] * 5, [4500] * 5, 0),
        ([2000, 2000, 2000, 3000], [1900, 2100, 2300, 3100], 0),
    ],
)
def test_a_server_that_shortens_prompts_is_noticed(counted, estimated, affected):
    watch = ReplyWatch()
    for count, estimate in zip(counted, estimated, strict=True):
        watch.see(Reply("hi", input_tokens=count), estimate)
    assert [each.rpartition(" ")[2] for each in watch.notes] == ([f"{affected}."] if affected else [])


@pytest.mark.parametrize(
    ("result", "cause"), [(GOLD, "returned dict, not text"), (Reply(GOLD), "where text")]
)
def test_a_callable_that_returns_no_text_is_told_so_once(tmp_path, capsys, result, cause):
    run = traceeval.evaluate(make_corpus(tmp_path, 2), lambda _: result)
    assert (run.summary().failures, capsys.readouterr().err.count(cause)) == ({"error": 2}, 1)


def test_a_reply_of_countless_brackets_is_unreadable(tmp_path):
    run = traceeval.evaluate(make_corpus(tmp_path, 1), lambda _: "[" * 100_000)
    assert run.summary().failures == {"unreadable": 1}


def test_imported_replies_end_as_those_of_a_server_do(tmp_path):
    corpus, file = make_corpus(tmp_path / "corpus", 3), tmp_path / "batch.jsonl"
    Evaluation(corpus, None, Options()).export_prompts(file)
    ran_out = "Could not finish the message because max_tokens or model output limit was reached."
    results = [
        {"response": {"status_code": 400, "body": {"error": {"message": ran_out}}}},
        {"reply": PERFECT, "finish_reason": "aborted"},
        {"reply": PERFECT, "finish_reason": float("nan"), "input_tokens": ""},
    ]
    asked = map(json.loads, file.read_text().splitlines())
    file.write_text("\n".join(json.dumps(line | result) for line, result in zip(asked, results, strict=True)))
    assert traceeval.evaluate(corpus, replies=file).summary().failures == {"truncated": 1, "error": 1}
