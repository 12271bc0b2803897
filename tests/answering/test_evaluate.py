import asyncio
import json
import os
import signal
import subprocess
import sys
import threading

import pytest

import traceeval
from tests.answering.helpers import (
    HALF,
    PERFECT,
    add_instance,
    asked_name,
    make_corpus,
    run_eval,
    write_splits,
)
from tests.models.server import completion, in_turn, refusal, serving
from traceeval.answering.evaluation import Evaluation
from traceeval.answering.options import Options
from traceeval.models import Reply


def counts(figures):
    return figures["tp"], figures["fp"], figures["fn"]


def names(run):
    return [answered.id for answered in run]


def test_every_instance_stays_in_the_denominator_and_only_failed_requests_are_repeated(tmp_path):
    corpus = make_corpus(tmp_path / "corpus", 6)
    responses = {
        "a_0": completion(PERFECT),
        "a_1": completion(None),
        "a_2": completion("I would rather not."),
        "a_3": completion(PERFECT, "length"),
        "a_4": refusal(400, "This model's maximum context length is 8 tokens."),
        "a_5": refusal(500, "Down"),
    }
    with serving(lambda body: responses[asked_name(body["messages"])]) as server:
        arguments = (
            corpus,
            "--model",
            "openai:m",
            "--base-url",
            server.url,
            "-o",
            tmp_path / "run",
            "--json",
        )
        first = run_eval(*arguments)
        responses.update(dict.fromkeys(responses, completion(PERFECT)))
        server.bodies.clear()
        second = run_eval(*arguments)
    summary = json.loads(first.stdout)
    assert (first.exit_code, summary["instances"], summary["failed"]) == (1, 6, 5)
    assert summary["failures"] == dict.fromkeys(("empty", "unreadable", "truncated", "too_long", "error"), 1)
    assert counts(summary["languages"]["toy"]) == (2, 0, 10)
    assert sorted(asked_name(body["messages"]) for body in server.bodies) == ["a_4", "a_5"]
    assert (second.exit_code, counts(json.loads(second.stdout)["languages"]["toy"])) == (0, (6, 0, 6))


def test_after_a_kill_only_the_missing_replies_are_asked_for(tmp_path):
    corpus = make_corpus(tmp_path / "corpus", 8)
    killed = threading.Event()

    def script(body):
        if asked_name(body["messages"]) == "a_5" and not killed.is_set():
            killed.set()
            os.kill(process.pid, signal.SIGKILL)
        return completion(PERFECT)

    with serving(script) as server:
        arguments = [
            corpus,
            "--model",
            "openai:m",
            "--base-url",
            server.url,
            "-o",
            tmp_path / "run",
            "-j",
            "1",
        ]
        process = subprocess.Popen(
            [sys.executable, "-m", "traceeval", "eval", *arguments], stderr=subprocess.DEVNULL
        )
        assert process.wait(120) == -signal.SIGKILL
        with pytest.raises(traceeval.InputError, match="no finished run"):
            traceeval.Run.load(tmp_path / "run")
        server.bodies.clear()
        assert run_eval(*arguments).exit_code == 0
    assert [asked_name(body["messages"]) for body in server.bodies] == ["a_5", "a_6", "a_7"]
    assert traceeval.Run.load(tmp_path / "run").summary().f1 == 1


def test_a_wrong_key_leaves_an_earlier_run_as_it_was(tmp_path):
    corpus = make_corpus(tmp_path / "corpus", 2)
    traceeval.evaluate(corpus, "baseline:names", tmp_path / "run")
    with serving(in_turn(refusal(401, "No"))) as server:
        result = run_eval(corpus, "--model", "openai:m", "--base-url", server.url, "-o", tmp_path / "run")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "check OPENAI_API_KEY" in result.stderr
    assert names(traceeval.Run.load(tmp_path / "run")) == ["a_0", "a_1"]


def test_the_run_records_what_was_really_sent(tmp_path):
    def script(body):
        if "temperature" in body:
            return refusal(400, "temperature is not supported")
        return completion(PERFECT, usage={"prompt_tokens": 20, "completion_tokens": 4})

    with serving(script) as server:
        flags = (
            "--base-url",
            server.url,
            "--extra",
            "top_p=0.5",
            "--extra",
            "user=me",
            "-o",
            tmp_path / "run",
        )
        result = run_eval(make_corpus(tmp_path / "corpus", 2), "--model", "openai:m", *flags)
    (sent,) = traceeval.Run.load(tmp_path / "run").info.sent
    assert "temperature" not in sent
    assert (sent["top_p"], sent["user"]) == (0.5, "me")
    for sentence in ("without the temperature", "may have shortened the prompt", "Tokens: 40 in, 8 out"):
        assert sentence in result.stdout


def test_a_changed_prompt_is_asked_again_and_a_changed_profile_is_not(tmp_path):
    corpus, asked = make_corpus(tmp_path / "corpus", 2), []

    def model(messages):
        asked.append(messages)
        return '{"main": ["f"], "f": ["g"]}'

    def f1(**options):
        return traceeval.evaluate(corpus, model, tmp_path / "run", name="mine", **options).summary().f1

    assert (f1(), f1(profile="exact"), len(asked)) == (1, 0, 2)
    assert (f1(step_by_step=True), len(asked)) == (1, 4)


def test_a_run_scores_after_its_corpus_has_moved(tmp_path):
    traceeval.evaluate(make_corpus(tmp_path / "corpus", 2), lambda _: HALF, tmp_path / "run")
    (tmp_path / "corpus").rename(tmp_path / "moved")
    run = traceeval.Run.load(tmp_path / "run")
    assert counts(run.summary("exact").languages["toy"]) == (2, 0, 2)
    assert [run.instance(answered) for answered in run] == [None, None]
    found = traceeval.Run.load(tmp_path / "run", corpus=tmp_path / "moved")
    assert [found.instance(answered).id for answered in found] == ["a_0", "a_1"]


def test_a_run_that_lost_a_line_is_refused(tmp_path):
    run = traceeval.evaluate(make_corpus(tmp_path / "corpus", 2), lambda _: HALF, tmp_path / "run")
    path = run.folder / "answers.jsonl"
    path.write_text(path.read_text().splitlines()[0])
    with pytest.raises(traceeval.InputError, match="holds 1 instances"):
        traceeval.Run.load(run.folder).summary()


def test_samples_give_a_mean_and_a_spread_inside_a_running_loop(tmp_path):
    replies = iter([PERFECT, "{}"] * 2)

    async def notebook():
        return traceeval.evaluate(make_corpus(tmp_path, 2), lambda _: next(replies), samples=2, temperature=1)

    figures = asyncio.run(notebook()).summary().languages["toy"]
    assert (figures["f1"], figures["f1_by_sample"]) == (0.5, [1, 0])
    assert figures["f1_spread"] == pytest.approx(0.5**0.5)


def test_the_budget_stops_a_run_and_the_next_goes_on(tmp_path):
    corpus = make_corpus(tmp_path / "corpus", 5)

    def model(_):
        return Reply(PERFECT, input_tokens=90, output_tokens=10)

    def failures():
        return (
            traceeval.evaluate(corpus, model, tmp_path / "run", name="m", token_budget=200).summary().failures
        )

    assert failures() == {"missing": 3}
    estimate = Evaluation(corpus, model, Options(name="m", max_tokens=16_384)).estimate(tmp_path / "run")
    assert (estimate["stored"], estimate["requests"], estimate["max_output_tokens"]) == (2, 3, 3 * 16_384)
    assert [failures(), failures()] == [{"missing": 1}, {}]


def test_a_dry_run_asks_and_writes_nothing(tmp_path):
    with serving(in_turn(None)) as server:
        flags = ("--base-url", server.url, "-o", tmp_path / "run", "--samples", 2, "--dry-run", "--json")
        estimate = json.loads(run_eval(make_corpus(tmp_path / "c", 3), "--model", "openai:m", *flags).stdout)
    assert (estimate["requests"], estimate["input_tokens"]) == (6, 6 * estimate["longest_prompt"])
    assert estimate["longest_prompt"] > 100
    assert not server.bodies
    assert not (tmp_path / "run").exists()


def test_which_instances_are_asked_about(tmp_path):
    for name, details in {
        "a_0": {},
        "b_0": {"hardness": 0.5},
        "b_1": {"licence": "ISC"},
        "new_0": {},
    }.items():
        add_instance(tmp_path, name, **details)
    add_instance(tmp_path, "b_0", variant="twin")

    def chosen(corpus=tmp_path, **options):
        return names(traceeval.evaluate(corpus, "baseline:names", **options))

    assert chosen() == ["a_0", "b_0", "b_1", "new_0"]
    assert chosen(limit=2, seed=1) == chosen(limit=2, seed=1)
    assert len({tuple(chosen(limit=2, seed=seed)) for seed in range(4)}) > 1
    write_splits(tmp_path, train=["a_0"], test=["b_0", "b_1"])
    assert chosen() == ["b_0", "b_1"]
    assert chosen(traceeval.load(tmp_path).select(split="train")) == ["a_0"]
    assert (chosen(min_hardness=0.5), chosen(licences="ISC"), len(chosen(split="all"))) == (
        ["b_0"],
        ["b_1"],
        4,
    )
    summary = traceeval.evaluate(tmp_path, "baseline:names", variants="twin").summary()
    assert (
        summary.languages["toy"]["instances"],
        summary.variants["twin"]["languages"]["toy"]["instances"],
    ) == (2, 1)
    assert "in no split: 1" in summary.notes[0]


def test_a_model_trained_on_a_tested_repository_is_called_out(tmp_path):
    corpus, model = make_corpus(tmp_path / "corpus", 1), tmp_path / "model"
    model.mkdir()
    (model / "config.json").write_text("{}")
    warned = []
    for repositories in (["other"], ["other", "a"]):
        (model / "traceeval-training.json").write_text(
            json.dumps({"format": 1, "repositories": repositories})
        )
        warned.append(
            "flatters it: a." in run_eval(corpus, "-m", f"hf:{model}", "--request-budget", 0).stdout
        )
    assert warned == [False, True]


def openai_line(text):
    return {"response": {"status_code": 200, "body": completion(text)}, "error": None}


def anthropic_line(text):
    return {"result": {"type": "succeeded", "message": {"content": [{"type": "text", "text": text}]}}}


@pytest.mark.parametrize(
    ("model", "field", "good", "bad", "encoding"),
    [
        ((), "messages", {"reply": PERFECT}, {"error": "Down"}, "utf-16"),
        (
            ("-m", "openai:m"),
            "body",
            openai_line(PERFECT),
            {"response": None, "error": {"message": "x"}},
            "utf-8-sig",
        ),
        (("-m", "anthropic:m"), "params", anthropic_line(PERFECT), {"result": {"type": "expired"}}, "utf-8"),
    ],
)
def test_prompts_go_out_and_replies_come_back(tmp_path, model, field, good, bad, encoding):
    corpus, prompts, replies = make_corpus(tmp_path / "corpus", 3), tmp_path / "p.jsonl", tmp_path / "r.jsonl"
    assert run_eval(corpus, *model, "--export-prompts", prompts).exit_code == 0
    lines = [json.loads(line) for line in prompts.read_text().splitlines()]
    assert "# a_2" in json.dumps(lines[2][field])
    answered = [bad | {"custom_id": lines[2]["custom_id"]}, good | {"custom_id": lines[0]["custom_id"]}]
    replies.write_text("\r\n\r\n".join(map(json.dumps, answered)), encoding=encoding, newline="")
    summary = json.loads(run_eval(corpus, *model, "--import-replies", replies, "--json").stdout)
    assert (summary["failures"], counts(summary["languages"]["toy"])) == (
        {"error": 1, "missing": 1},
        (2, 0, 4),
    )
    other_prompt = run_eval(corpus, *model, "--import-replies", replies, "--step-by-step")
    assert other_prompt.exit_code == 2
    assert "No reply in" in other_prompt.stderr
    for repeated, status in ((lines[2], 1), (lines[0], 2)):
        replies.write_text(
            "\n".join(map(json.dumps, [*answered, good | {"custom_id": repeated["custom_id"]}]))
        )
        assert run_eval(corpus, *model, "--import-replies", replies).exit_code == status


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ((), "No model is named"),
        (("-m", "gpt-5"), "names no model"),
        (("-m", "baseline:best"), "use baseline:static"),
        (("-m", "hf:./nowhere"), "is not a folder"),
        (("-m", "openai:m", "--base-url", "nowhere", "--dry-run"), "not an HTTP address"),
        (("-m", "openai:m", "--extra", "top_p", "--dry-run"), "FIELD=VALUE"),
        (("-m", "baseline:names", "--split", "test"), "has no split"),
        (("-m", "baseline:names", "--limit", 0), "give 1 or more"),
        (("-m", "baseline:names", "--min-hardness", 0.9), "widen the selection"),
        (("--import-replies", "nowhere.jsonl"), "does not exist"),
    ],
)
def test_wrong_usage_gets_a_sentence(tmp_path, flags, cause):
    result = run_eval(make_corpus(tmp_path, 1), *flags)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
