import json

import pytest

import traceeval
from tests.answering.helpers import GOLD
from tests.support import command, snapshot, write
from tests.training.helpers import add_instance, write_splits
from traceeval.questions.graph import Graph
from traceeval.questions.kind import Witnessed
from traceeval.questions.parsing import parse_reply
from traceeval.training import export
from traceeval.training.walk import narrate


def exported(corpus, *flags):
    target = corpus.parent / "out" / "train.jsonl"
    result = command("export", corpus, "-o", target, *flags)
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in target.read_bytes().splitlines()], result


@pytest.mark.parametrize(
    "flags",
    [(), ("--step-by-step",), ("--protocol", "paper"), ("--examples", 1, "--seed", 3), ("--template",)],
)
def test_the_prompt_is_evals_and_the_answer_scores_one(corpus, tmp_path, flags):
    if flags == ("--template",):
        (template := tmp_path / "prompt.txt").write_bytes("\ufeffÉ $sources\r\n$nodes".encode())
        flags += (template,)
    lines, _ = exported(corpus, *flags)
    assert [(list(line), line["language"]) for line in lines] == [
        (["messages", "language", "id"], "python")
    ] * 3
    assert {line["messages"][-1]["role"] for line in lines} == {"assistant"}

    command("eval", corpus, "--split", "train", "--export-prompts", tmp_path / "prompts.jsonl", *flags)
    prompts = [json.loads(line) for line in (tmp_path / "prompts.jsonl").read_bytes().splitlines()]
    assert [line["messages"][:-1] for line in lines] == [prompt["messages"] for prompt in prompts]

    replies = (
        json.dumps({"custom_id": prompt["custom_id"], "reply": line["messages"][-1]["content"]})
        for prompt, line in zip(prompts, lines, strict=True)
    )
    (tmp_path / "replies.jsonl").write_text("\n".join(replies))
    scored = command(
        "eval", corpus, "--split", "train", "--import-replies", tmp_path / "replies.jsonl", "--json", *flags
    )
    assert json.loads(scored.stdout)["languages"]["python"]["f1"] == 1


@pytest.mark.parametrize(
    ("flags", "ids"),
    [
        ((), ["a_0", "a_1", "b_0"]),
        (("--split", " Test"), ["t_0"]),
        (("--variants", "renamed"), ["a_0", "a_0--renamed", "a_1", "b_0"]),
        (("--licence", "Apache-2.0"), ["b_0"]),
    ],
)
def test_only_what_is_asked_for_is_exported(corpus, flags, ids):
    lines, result = exported(corpus, *flags)
    assert [line["id"] for line in lines] == ids
    assert "in no split: 1" in result.stderr


def test_a_strict_service_gets_only_messages(corpus):
    lines, result = exported(corpus, "--messages-only", "--limit", 2, "--json")
    assert [list(line) for line in lines] == [["messages"]] * 2
    assert json.loads(result.stdout)["languages"] == {"python": 2}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--split", "all"), "by name"),
        (("--split", "tran"), "no split 'tran'"),
        (("--walk", "--teacher", "openai:x"), "one of the two"),
        (("--walk", "--protocol", "paper"), "no room for reasoning"),
        (("--teacher", "baseline:static"), "no reasoning"),
        (("--teacher", "openai:x", "--min-f1", 90), "from 0 to 1"),
        (("-o", "."), "not a plain file"),
    ],
)
def test_wrong_usage_is_refused(corpus, tmp_path, flags, cause):
    before = snapshot(tmp_path)
    result = command("export", corpus, "-o", tmp_path / "out.jsonl", *flags)
    assert (result.exit_code, snapshot(tmp_path)) == (2, before)
    assert cause in result.stderr


def test_a_corpus_with_no_split_is_refused(corpus, tmp_path):
    (corpus / "splits.json").unlink()
    for flags in ((), ("--split", "all")):
        result = command("export", corpus, "-o", tmp_path / "out.jsonl", *flags)
        assert result.exit_code == 2
        assert "traceeval split" in result.stderr


def test_a_damaged_instance_leaves_the_earlier_file_as_it_was(corpus, tmp_path):
    exported(corpus)
    before = snapshot(tmp_path / "out")
    (corpus / "python" / "b_0" / "lib.toy").write_text("changed")
    assert command("export", corpus, "-o", tmp_path / "out" / "train.jsonl").exit_code == 2
    assert snapshot(tmp_path / "out") == before


def test_an_answer_that_would_not_score_one_is_left_out(corpus, tmp_path):
    add_instance(corpus, "c_0", gold=GOLD | {"lib.h": ["lib.[a,b]"]})
    write_splits(corpus, train=["a_0", "c_0"])
    result = export(corpus, tmp_path / "paper.jsonl", protocol="paper")
    assert (result.examples, list(result.left_out.values())) == (1, [1])
    assert export(corpus, tmp_path / "ours.jsonl").examples == 2


@pytest.fixture
def runnable(tmp_path):
    source = "def a(n):\n    n and a(0)\ndef b():\n    a(1)\ndef z():\n    b()\nz()\na(0)\n"
    gold = {"main": ["main.a", "main.z"], "main.a": ["main.a"], "main.b": ["main.a"], "main.z": ["main.b"]}
    files = {"python/p/main.py": source, "python/p/callgraph.json": json.dumps(gold)}
    return write(tmp_path / "corpus", files | {"splits.json": '{"train": {"python": ["p"]}}'})


def test_the_walk_follows_the_run_and_not_the_alphabet(runnable):
    [line], _ = exported(runnable, "--walk", "--jobs", 1)
    system, _, reply = (message["content"] for message in line["messages"])
    assert "step by step" in system
    assert reply.splitlines()[1:6] == [
        "1. main calls main.z",
        "2. main.z calls main.b",
        "3. main.b calls main.a",
        "4. main.a calls itself",
        "5. main calls main.a",
    ]
    assert traceeval.evaluate(runnable, lambda _: reply).summary().to_dict()["languages"]["python"]["f1"] == 1


@pytest.mark.parametrize(("ending", "cause"), [("b()", "other calls"), ("1 / 0", "ZeroDivisionError")])
def test_a_walk_that_would_contradict_the_answer_is_refused(runnable, tmp_path, ending, cause):
    with (runnable / "python/p/main.py").open("a") as source:
        source.write(ending)
    result = command("export", runnable, "-o", tmp_path / "out.jsonl", "--walk", "--jobs", 1)
    assert result.exit_code == 1
    assert cause in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["corpus"]


def test_a_name_cannot_open_reasoning_that_hides_the_answer():
    reply = narrate(Graph(), None, Witnessed([("main", "main.<think>")])) + '\nAnswer:\n{"main": ["f"]}'
    assert parse_reply(reply, ["f", "main"]) == (("main", "f"),)
