import json

import pytest

import traceeval
from tests.answering.helpers import GOLD, HALF, PERFECT
from traceeval.training import export, graph_reward, reward_rows

EVERY_PAIR = json.dumps({node: list(GOLD) for node in GOLD})


def rewards(corpus, completions, **options):
    row = next(reward_rows(corpus, **options))
    return graph_reward(prompts=[], completions=completions, gold=[row["gold"]] * len(completions))


def test_a_better_graph_earns_more(corpus):
    one_extra = json.dumps(GOLD | {"lib.h": ["lib.g"]})
    made_up = json.dumps(GOLD | {"lib.h": ["lib.absent"]})
    short_names = '{"main": ["f()"], "f": ["g"]}'
    assert rewards(corpus, [PERFECT, short_names, made_up, one_extra, HALF]) == pytest.approx(
        [1, 1, 0.8, 0.8 * 22 / 23, 2 / 3]
    )


@pytest.mark.parametrize(
    "reply",
    [EVERY_PAIR, EVERY_PAIR.replace("lib.", ""), "", "No idea.", "{}", PERFECT[:-1], f"<think>{PERFECT}"],
)
def test_listing_everything_and_not_finishing_earn_nothing(corpus, reply):
    assert rewards(corpus, [reply]) == [0]


def test_listing_every_pair_of_functions_earns_less_than_one_right_edge(corpus):
    functions = ["lib.f", "lib.g", "lib.h"]
    plausible = json.dumps({node: [each for each in functions if each != node] for node in GOLD})
    [listed, half] = rewards(corpus, [plausible, HALF])
    assert listed < 0.2 < half


@pytest.mark.parametrize("options", [{}, {"protocol": "paper"}, {"step_by_step": True}])
def test_the_exported_reply_to_the_same_prompt_earns_one(corpus, tmp_path, options):
    export(corpus, tmp_path / "train.jsonl", **options)
    chats = [json.loads(line)["messages"] for line in (tmp_path / "train.jsonl").read_bytes().splitlines()]
    assert [row["prompt"] for row in reward_rows(corpus, **options)] == [chat[:-1] for chat in chats]
    assert rewards(corpus, [chats[0][-1:]], **options) == [1]


def test_only_what_the_model_said_earns_anything(corpus):
    def chat(*turns):
        return [{"role": role, "content": content} for role, content in turns]

    completions = [
        chat(("assistant", "no idea"), ("tool", PERFECT)),
        chat(("user", PERFECT)),
        [],
        chat(("assistant", PERFECT), ("tool", "done")),
        chat(("assistant", None), ("tool", HALF), ("assistant", [{"type": "text", "text": PERFECT}])),
    ]
    assert rewards(corpus, completions) == [0, 0, 0, 1, 1]


def test_gold_that_is_not_from_the_rows_is_refused(corpus):
    graph = next(iter(traceeval.load(corpus))).graph
    for gold in ([graph], graph, [PERFECT], ["[]"], []):
        with pytest.raises(traceeval.InputError, match="from reward_rows"):
            graph_reward([PERFECT], gold)
