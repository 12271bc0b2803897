import json
import math
import subprocess
import sys
from collections import Counter

import inspect_ai
import pytest
from inspect_ai.log import list_eval_logs, read_eval_log
from inspect_ai.model import ContentReasoning, ContentText, ModelOutput, ModelUsage, get_model

import traceeval
from tests.answering.helpers import GOLD, HALF, PERFECT, add_instance, asked_name
from tests.models.server import completion, refusal, serving
from tests.questions.helpers import add_asked, reply_with
from traceeval import InputError
from traceeval.inspect_task import call_graphs
from traceeval.inspect_task.scoring import edges
from traceeval.models import Ending, Reply

NUMBERED = "1. lib.f\n3. lib.g"
REPLIES = {
    "right": Reply(PERFECT),
    "half": Reply(HALF),
    "loose": Reply('{"main": ["f", "h"], "f": ["g"]}'),
    "numbered": Reply(NUMBERED),
    "garbage": Reply("I like turtles."),
    "silent": Reply(""),
    "thinking": Reply(f"<think>{PERFECT}</think>{HALF}"),
    "cut": Reply(f"{NUMBERED}\n{PERFECT}", Ending.TRUNCATED),
    "long": Reply(ending=Ending.TOO_LONG),
    "broken": Reply(ending=Ending.ERROR),
}
STOP_REASONS = {Ending.DONE: "stop", Ending.TRUNCATED: "max_tokens", Ending.TOO_LONG: "model_length"}


@pytest.fixture(autouse=True)
def _private_folders(tmp_path, monkeypatch):
    for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME", "INSPECT_LOG_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Two languages of unequal size, and golds of unequal size, so that other averages differ."""
    folder = tmp_path_factory.mktemp("corpus")
    splits = {"train": {}, "test": {}}
    for number, name in enumerate(REPLIES):
        language = "java" if name in ("half", "right", "broken") else "python"
        add_instance(folder, name, language=language, gold=GOLD | {"lib": ["lib.g", "lib.h"][: number % 3]})
        splits["test"].setdefault(language, []).append(name)
    for language in ("java", "python"):
        add_instance(folder, "taught", language=language)
        splits["train"][language] = ["taught"]
    add_instance(folder, "half", language="java", variant="twin")
    (folder / "splits.json").write_text(json.dumps(splits))
    return folder


class Script:
    """Replies by the instance's name, and records what it was asked."""

    def __init__(self):
        self.prompts = []

    def __call__(self, messages):
        self.prompts.append(json.dumps(messages))
        return REPLIES[asked_name(messages).removesuffix("--twin")]


class SecondTryIsRight(Script):
    def __call__(self, messages):
        reply = super().__call__(messages)
        return REPLIES["right"] if Counter(self.prompts)[self.prompts[-1]] == 2 else reply


def output_of(content, stop_reason="stop", tokens=1):
    output = ModelOutput.from_content("mock", content, stop_reason)
    output.usage = ModelUsage(output_tokens=tokens)  # Or the mock downloads a tokenizer to count them.
    return output


def mock(script):
    def generate(messages, *_):
        reply = script([{"role": message.role, "content": message.text} for message in messages])
        if isinstance(reply, ModelOutput):
            return reply
        if reply.ending is Ending.ERROR:
            raise RuntimeError("The server is on fire.")
        return output_of(reply.text, STOP_REASONS[reply.ending], len(reply.text))

    return get_model("mockllm/model", custom_outputs=generate, memoize=False)


def run(task, script, **flags):
    # One at a time, so that a script's second reply is the second epoch's.
    return inspect_ai.eval(task, model=mock(script), display="none", max_samples=1, **flags)[0]


def metrics(log):
    (scores,) = log.results.scores
    return {name: metric.value for name, metric in scores.metrics.items()}


def test_contrast_is_the_first_metric_of_a_corpus_with_families(tmp_path):
    add_instance(tmp_path / "corpus", "right", family="one")
    add_instance(tmp_path / "corpus", "garbage", family="one", gold=GOLD | {"lib.f": []})
    found = metrics(run(call_graphs(tmp_path / "corpus"), Script()))
    assert (next(iter(found)), found["contrast"], found["toy_contrast"]) == ("contrast", 1, 1)


def assert_same(log, ours):
    found, summary = metrics(log), ours.summary()
    tables = {"": {"languages": summary.languages, "average": summary.average}}
    tables |= {f"{kind}_": table for kind, table in summary.variants.items()}
    tables |= {"release_": summary.release_denominator} if summary.release_denominator else {}
    expected = {"instances": len(ours), "failed": summary.failed}
    expected |= {f"failed_{kind}": count for kind, count in summary.failures.items()}
    for prefix, table in tables.items():
        for group, figures in [
            ("", table["average"]),
            *((f"{k}_", v) for k, v in table["languages"].items()),
        ]:
            rates = figures.keys() & {"precision", "recall", "f1", "f1_spread", "majority"}
            expected |= {f"{prefix}{group}pass_at_{k}": v for k, v in figures.get("pass_at", {}).items()}
            expected |= {prefix + group + rate: figures[rate] for rate in rates}
    del found["selected"]
    assert found == expected
    assert next(iter(found)) == "f1"
    assert 0 < found["f1"] < 1


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"protocol": "paper"},
        {"profile": "exact", "variants": "twin", "examples": 1, "step_by_step": True, "limit": 9, "seed": 3},
    ],
    ids=["default", "paper", "options"],
)
def test_prompts_and_scores_are_those_of_eval(corpus, options):
    ours, theirs = Script(), Script()
    expected = traceeval.evaluate(corpus, ours, **options)
    log = run(call_graphs(corpus, **options), theirs)
    assert sorted(theirs.prompts) == sorted(ours.prompts)
    assert_same(log, expected)
    assert log.eval.metadata["corpus_hash"] == expected.info.corpus_hash
    assert log.plan.config.temperature == expected.info.settings["temperature"]
    assert log.plan.config.max_tokens == expected.info.settings["max_tokens"]


def test_epochs_are_samples_and_a_log_can_be_scored_again(corpus):
    log = run(call_graphs(corpus), SecondTryIsRight(), epochs=inspect_ai.Epochs(2, "max"))
    assert_same(log, traceeval.evaluate(corpus, SecondTryIsRight(), samples=2))
    assert metrics(log)["f1_spread"] > 0
    again = inspect_ai.score(read_eval_log(log.location), edges("default", "exact"), action="overwrite")
    assert_same(again, traceeval.evaluate(corpus, SecondTryIsRight(), samples=2, profile="exact"))


def test_the_limit_of_inspect_draws_the_same_instances_as_ours(corpus):
    log = run(call_graphs(corpus, seed=1), Script(), limit=5)
    ours = traceeval.evaluate(corpus, Script(), limit=5, seed=1)
    assert {sample.id for sample in log.samples} == {answered.key for answered in ours}
    assert_same(log, ours)
    assert metrics(log)["selected"] == len(REPLIES)


def test_an_error_counts_against_the_model_and_fails_the_log(corpus):
    log = run(call_graphs(corpus, languages="java"), Script())
    assert (log.status, metrics(log)["instances"], metrics(log)["failed_error"]) == ("error", 3, 1)


def test_there_is_no_f1_when_samples_that_failed_are_dropped(corpus):
    found = metrics(run(call_graphs(corpus), Script(), score_on_error=False, fail_on_error=False))
    assert math.isnan(found.pop("f1"))
    assert all(name.startswith("partial_") for name in found)
    assert (found["partial_instances"], found["partial_selected"]) == (9, 10)


def test_reasoning_blocks_are_not_answers_and_text_blocks_join(corpus):
    draft = ContentReasoning(reasoning=PERFECT)
    outputs = {
        "right": output_of([draft]),
        "half": output_of([draft, ContentText(text=HALF[:14]), ContentText(text=HALF[14:])]),
        "broken": output_of(PERFECT, "model_length"),
    }
    log = run(call_graphs(corpus, languages="java"), lambda messages: outputs[asked_name(messages)])
    assert {sample.id: sample.scores["edges"].explanation for sample in log.samples} == {
        "java/right": "Scored as no edges: empty. 0 matched, 2 missed, 0 invented.",
        "java/half": "1 matched, 2 missed, 0 invented.",
        "java/broken": "Scored as no edges: truncated. 0 matched, 2 missed, 0 invented.",
    }


def test_the_command_agrees_with_ours_on_one_server(corpus, tmp_path, monkeypatch):
    def serve(body):
        name = asked_name(body["messages"])
        special = {
            "long": refusal(400, "Over the context length.", code="context_length_exceeded"),
            "broken": refusal(400, "That cannot be done."),
            "garbage": completion(PERFECT, "content_filter"),
            "thinking": completion(f"<think>\n{NUMBERED}\n</think>\n3. lib.h"),
            "cut": completion(NUMBERED, "length"),
        }
        return special.get(name) or completion(REPLIES[name].text)

    with serving(serve) as server:
        ours = traceeval.evaluate(corpus, "openai:m", base_url=server.url, protocol="paper")
        monkeypatch.setenv("LOCAL_API_KEY", "none")
        flags = f"--model openai-api/local/m --model-base-url {server.url} --display none"
        task = [
            "traceeval/call_graphs",
            "-T",
            f"corpus={corpus}",
            "-Tprotocol=paper",
            "-Tlanguages=java,python",
        ]
        command = [sys.executable, "-m", "inspect_ai", "eval", *task, *flags.split()]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    logs = list_eval_logs(str(tmp_path / "INSPECT_LOG_DIR"))
    assert logs, done.stdout + done.stderr
    assert_same(read_eval_log(logs[0]), ours)
    assert set(Counter(json.dumps(body["messages"], sort_keys=True) for body in server.bodies).values()) == {
        2
    }


def test_a_template_is_a_file(corpus, tmp_path):
    (tmp_path / "prompt.md").write_text("Mine, in $language: $sources $nodes")
    sample = call_graphs(corpus, languages="java", template=str(tmp_path / "prompt.md")).dataset[0]
    assert sample.input[0].text.startswith("Mine, in Toy")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"corpus": None}, "add -T corpus=FOLDER"),
        ({"language": "java"}, "no option 'language'; use examples, languages"),
        ({"samples": 3}, "Inspect's own flags"),
        ({"step_by_step": "no"}, "step_by_step is 'no'; give a value of type bool"),
        ({"split": "val"}, "has no split 'val'"),
    ],
)
def test_wrong_options_are_refused(corpus, options, message):
    with pytest.raises(InputError, match=message):
        call_graphs(**{"corpus": corpus} | options)


def test_the_command_refuses_without_a_traceback(tmp_path):
    argv = [sys.executable, "-m", "inspect_ai", "eval", "traceeval/call_graphs", "--model", "mockllm/model"]
    done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert "add -T corpus=FOLDER" in done.stderr
    assert "Traceback" not in done.stdout + done.stderr


def test_another_question_is_scored_by_accuracy(tmp_path):
    corpus = add_asked(add_asked(tmp_path / "asked", "a_0"), "b_0")

    def script(messages):
        return reply_with(3, 1200 if asked_name(messages) == "a_0" else 1)

    found = metrics(run(call_graphs(corpus, question="count"), lambda messages: Reply(script(messages))))
    assert (
        found["accuracy"] == traceeval.evaluate(corpus, script, question="count").summary().accuracy == 0.75
    )
    assert "f1" not in found
