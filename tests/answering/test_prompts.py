import json
import re
from pathlib import Path

import pytest

import traceeval
from tests.answering.helpers import GOLD, add_instance, asked_name, write_splits
from traceeval.answering.prompts import Prompter
from traceeval.answering.prompts.examples import Examples
from traceeval.backend.registry import installed

CONFORMANCE = Path(__file__).parents[1] / "conformance"


def only_instance(folder, **details):
    return traceeval.load(add_instance(folder, "a_0", **details))[0]


@pytest.mark.parametrize("options", [{}, {"step_by_step": True}, {"template": "$rules $sources $nodes"}])
def test_the_prompt_does_not_depend_on_what_ran(tmp_path, options):
    other_gold = {"lib.h": ["lib.h", "lib.f"], "main": []}
    one, other = only_instance(tmp_path / "1"), only_instance(tmp_path / "2", gold=other_gold, hardness=1.0)
    messages = Prompter(**options).messages(one)
    assert messages == Prompter(**options).messages(other)
    assert re.findall(r"\d+\. (\S+)", messages[-1]["content"]) == sorted(GOLD)
    assert "Toy names are dotted." in messages[0]["content"]


def test_source_with_fences_and_placeholders_stays_whole(tmp_path):
    library = 'doc = """\n```python\n$nodes {x}\n```\n````\n"""'
    content = Prompter().messages(only_instance(tmp_path, library=library))[-1]["content"]
    assert f"`````toy\n{library}\n`````\n" in content


@pytest.mark.parametrize("prompter", [Prompter(), Prompter(step_by_step=True), Prompter(protocol="paper")])
def test_every_ideal_answer_scores_one(prompter):
    for instance in traceeval.load(CONFORMANCE):
        reply = prompter.ideal_answer(instance, reasoning='1. main\n{"main": ["main"]}')
        assert set(prompter.parse(reply, prompter.asked_about(instance))) == instance.graph.edges


def test_an_unverified_instance_gets_the_installed_backends_rules():
    instance = traceeval.load(CONFORMANCE).select(languages="python")[0]
    assert installed().prompt_rules["python"].rules in Prompter().messages(instance)[0]["content"]


def test_examples_come_from_other_repositories_of_the_train_split(tmp_path):
    for name in ("a_0", "a_1", "b_0", "b_1", "c_0", "d_0"):
        add_instance(tmp_path, name)
    write_splits(tmp_path, train=["a_0", "a_1", "b_0", "b_1"], test=["c_0", "d_0"])
    corpus = traceeval.load(tmp_path)
    messages = Prompter(examples=Examples(corpus.select(split="test"), 2, 0)).messages(corpus["a_0"])
    assert [message["role"] for message in messages] == ["system", *["user", "assistant"] * 2, "user"]
    assert [asked_name([message]) for message in messages[1::2]] == ["b_0", "b_1", "a_0"]
    assert json.loads(messages[2]["content"]) == {"lib.f": ["lib.g"], "main": ["lib.f"]}
    with pytest.raises(traceeval.InputError, match="too few for 3"):
        Prompter(examples=Examples(corpus, 3, 0)).messages(corpus["a_0"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"template": "$source"}, r"has \$source;"),
        ({"template": "$sources cost 5$"}, "starts no placeholder"),
        ({"template": "{sources}"}, "shows nothing"),
        ({"protocol": "paper", "step_by_step": True}, "fixes the prompt"),
    ],
)
def test_a_prompt_that_cannot_work_is_refused(options, cause):
    with pytest.raises(traceeval.InputError, match=cause):
        Prompter(**options)
