"""`eval`, `export`, the reward and `report` under a question that has items."""

import csv
import io
import json

import pytest

import traceeval
from tests.answering.helpers import HALF, PERFECT, add_instance, asked_name, write_splits
from tests.questions.helpers import ITEMS, add_asked, asked_rung, reply_with
from tests.support import command
from traceeval import InputError
from traceeval.answering.prompts import Prompter
from traceeval.questions import Item
from traceeval.questions.registry import kind_named
from traceeval.reporting import FORMATS, render, report
from traceeval.training import accuracy_reward, export, graph_reward, reward_rows

RIGHT, WRONG = reply_with(3, 1200), reply_with(4, 4)
RUNGS = (100, 1000, 10_000)


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "corpus"
    for name in ("a_0", "a_1", "b_0"):
        add_asked(path, name)
    add_asked(path, "c_0", dict.fromkeys(ITEMS, ()))
    return add_instance(path, "d_0")


@pytest.fixture
def ladders(tmp_path):
    for name in "abcdefgh":
        for rung in (None, *RUNGS):
            add_asked(tmp_path / "ladders", f"{name}_0", rung=rung)
    return tmp_path / "ladders"


def ask(corpus, model, output=None, **options):
    return traceeval.evaluate(corpus, model, output, **{"question": "count"} | options)


def test_every_item_counts_whatever_the_reply(corpus, tmp_path):
    replies = {"a_0": RIGHT, "a_1": reply_with(3), "b_0": "I cannot say."}
    ask(corpus, lambda messages: replies[asked_name(messages)], tmp_path / "run")
    run = traceeval.Run.load(tmp_path / "run")
    summary = run.summary()
    assert (summary.accuracy, summary.failures, summary.contrast) == (0.5, {"unreadable": 1}, None)
    assert summary.languages == {"toy": {"instances": 3, "items": 6, "right": 3, "accuracy": 0.5}}
    assert "no count items: 2. `traceeval questions` may find some for 1" in summary.notes[0]
    assert list(run.to_pandas()["accuracy"]) == [1, 0.5, 0]
    assert "50.0" in repr(summary)
    assert json.loads((tmp_path / "run" / "run.json").read_text())["format"] == 2
    with pytest.raises(InputError, match="has no F1"):
        summary.f1  # noqa: B018


@pytest.mark.parametrize("name", ITEMS)
def test_the_prompt_does_not_depend_on_the_answers(tmp_path, name):
    others = {name: [Item(item.node, item.call, item.answer * 2) for item in ITEMS[name]]}
    one, other = (
        traceeval.load(add_asked(tmp_path / str(n), "a_0", own))[0] for n, own in enumerate((ITEMS, others))
    )
    prompter = Prompter(kind=kind_named(name))
    assert prompter.messages(one) == prompter.messages(other)
    assert f"`{ITEMS[name][0].node}`" in prompter.messages(one)[-1]["content"].partition("Questions:")[2]


@pytest.mark.parametrize("name", ITEMS)
@pytest.mark.parametrize("options", [{}, {"step_by_step": True, "template": "$sources $questions $layout"}])
def test_what_is_exported_is_what_is_asked_and_scores_one(corpus, tmp_path, name, options):
    write_splits(corpus, train=["a_0", "b_0", "c_0"])
    options = options | {"question": name, "split": "train", "examples": 1}
    assert export(corpus, tmp_path / "train.jsonl", **options).examples == 2
    lines = [json.loads(line)["messages"] for line in (tmp_path / "train.jsonl").read_text().splitlines()]
    replies = {json.dumps(messages[:-1]): messages[-1]["content"] for messages in lines}
    assert ask(corpus, lambda messages: replies[json.dumps(messages)], **options).summary().accuracy == 1
    gold = [row["gold"] for row in reward_rows(corpus, **options)]
    assert accuracy_reward(list(replies.values()), gold) == [1, 1]


def test_the_reward_is_the_share_of_items_and_refuses_the_other_rewards_rows(corpus):
    write_splits(corpus, train=["a_0"])
    (row,), (of_graph,) = reward_rows(corpus, question="count"), reward_rows(corpus)
    replies = [reply_with(3, 7), "no", '{\n"Q1": 3,\n"Q2": 1200', [{"role": "assistant", "content": RIGHT}]]
    assert accuracy_reward(replies, [row["gold"]] * 4) == [0.5, 0, 0, 1]
    with pytest.raises(InputError, match="use accuracy_reward"):
        graph_reward([RIGHT], [row["gold"]])
    with pytest.raises(InputError, match="use graph_reward"):
        accuracy_reward([RIGHT], [of_graph["gold"]])


def test_a_teacher_is_judged_by_accuracy(corpus, tmp_path):
    write_splits(corpus, train=["a_0", "b_0"])

    def teacher(messages):
        return f"I counted.\nAnswer:\n{RIGHT if asked_name(messages) == 'a_0' else reply_with(3, 1)}"

    made = export(corpus, tmp_path / "train.jsonl", question="count", teacher=teacher)
    assert (made.examples, made.left_out) == (1, {"the teacher's accuracy is below 0.9": 1})


def test_the_baselines_read_the_source_or_give_the_commonest_answer(tmp_path):
    add_asked(tmp_path, "a_0", {"count": [Item("lib.f", None, 1), Item("lib.g", None, 5)]})
    add_asked(tmp_path, "b_0", {"count": [Item("lib.f", None, 5), Item("lib.g", None, 9)]})
    result = command("eval", tmp_path, "--model", "baseline:blind", "--question", "count", "--json")
    assert json.loads(result.stdout)["accuracy"] == 0.5
    run = ask(tmp_path, "baseline:reachable")
    assert [answered.answers[0].given for answered in run] == [(1, 1), (1, 1)]
    assert run.summary().accuracy == 0.25


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--question", "depth"), "use graph, count, order, chain"),
        (("--question", "count", "--protocol", "paper"), "only for graphs"),
        (("--question", "count", "--profile", "paper"), "only for graphs"),
        (("--question", "count", "--model", "command:true"), "only the graph"),
        (("--question", "count", "--split", "val"), "`traceeval questions`"),
        (("--question", "count", "--split", "test"), "--min-calls"),
    ],
)
def test_wrong_usage_is_refused(corpus, flags, cause):
    write_splits(corpus, train=["a_0"], test=["c_0"], val=["d_0"])
    result = command("eval", corpus, "--model", "baseline:blind", "--split", "train", *flags)
    assert (result.exit_code, cause in result.stderr) == (2, True), result.output


@pytest.mark.parametrize(
    ("name", "item"),
    [("count", Item("lib.f", None, "3")), ("order", Item("lib.f", 0, [])), ("chain", Item("lib.f", 1, 3))],
)
def test_a_damaged_item_is_refused(tmp_path, name, item):
    with pytest.raises(InputError, match=f"damaged {name} item"):
        ask(add_asked(tmp_path, "a_0", {name: [item]}), lambda _: RIGHT, question=name)


def test_samples_give_pass_at_k_and_the_majority(tmp_path):
    replies = iter([reply_with(3, 7), "no", reply_with(3, 1200), reply_with(4, 7)])
    run = ask(add_asked(tmp_path, "a_0"), lambda _: next(replies), samples=4, temperature=1)
    # The first item is right in two samples of four, and the second in one.
    expected = {"1": 3 / 8, "2": (5 / 6 + 1 / 2) / 2, "3": (1 + 3 / 4) / 2, "4": 1}
    average, macro = run.summary().average, report(run, baselines=False).questions[0].entries[0].macro
    assert average["pass_at"] == macro.pass_at == pytest.approx(expected)
    assert average["majority"] == macro.majority == 0.5
    assert "pass@4" in repr(run.summary())


def test_the_majority_of_graphs_is_taken_edge_by_edge(tmp_path):
    replies = iter([PERFECT, HALF, '{"main": ["f", "lib.h"]}'])
    run = traceeval.evaluate(add_instance(tmp_path, "a_0"), lambda _: next(replies), samples=3, temperature=1)
    assert run.summary().average["pass_at"] == pytest.approx({"1": 1 / 3, "2": 2 / 3, "3": 1})
    (entry,) = report(run, baselines=False).entries
    assert run.summary().average["majority"] == entry.majority_f1 == pytest.approx(2 / 3)
    assert "Several samples" in render(report(run))


def up_to(calls):
    return lambda messages: RIGHT if asked_rung(messages) <= calls else WRONG


def horizon_of(run):
    made = json.loads(render(report(run, baselines=False), "json"))
    return made["questions"][0]["entries"][0]["horizon"]


def test_the_horizon_lies_between_the_last_rung_that_is_right_and_the_first_that_is_not(ladders):
    found = horizon_of(ask(ladders, up_to(1000), variants="longer"))
    assert (found["calls"], found["outside"]) == (pytest.approx(10**3.5), None)
    assert 1000 < found["interval"][0] < found["calls"] < found["interval"][1] < 10_000


def test_a_horizon_outside_the_rungs_is_not_guessed(ladders):
    above, below = (horizon_of(ask(ladders, up_to(calls), variants="longer")) for calls in (10**6, 0))
    assert (above["calls"], above["outside"], above["interval"]) == (
        None,
        "above",
        [pytest.approx(10_000), None],
    )
    assert (below["calls"], below["outside"], below["interval"]) == (
        None,
        "below",
        [None, pytest.approx(100)],
    )


def test_few_repositories_do_not_bound_the_horizon(ladders):
    assert horizon_of(ask(ladders, up_to(1000), variants="longer", limit=3))["interval"] == [None, None]
    assert horizon_of(ask(ladders, up_to(1000), variants="longer", limit=1))["interval"] is None


def test_a_rung_that_rises_again_is_pooled_with_its_neighbour(ladders):
    def model(messages):
        return {0: RIGHT, 100: RIGHT, 1000: WRONG, 10_000: reply_with(3, 0)}[asked_rung(messages)]

    assert horizon_of(ask(ladders, model, variants="longer"))["calls"] == pytest.approx(100 * 10 ** (2 / 3))


def test_a_report_has_each_question_in_every_format(ladders):
    hostile = "<script>x</script>"
    runs = [
        ask(ladders, up_to(1000), variants="longer", name=hostile),
        ask(ladders, lambda _: reply_with(3, 1), variants="longer", name="half", tools=True),
        ask(ladders, lambda _: reply_with([hostile]), question="order", name="half"),
    ]
    made = report([*runs, traceeval.evaluate(ladders, lambda _: PERFECT, name="graphs")])
    (pair,) = made.questions[0].comparisons
    assert (pair.paired.difference, pair.paired.p_value) == (0.5, 2 / 2**8)
    assert pair.not_comparable == ["only half could use tools"]
    shown = {format: render(made, format) for format in FORMATS}
    for format in ("text", "markdown", "latex", "html"):
        assert all(
            part in shown[format] for part in ("Horizon on count", "3,160", "Tokens out", "on order", "F1")
        )
    assert hostile not in shown["html"]
    assert "Wrong items of half" in shown["html"]
    assert "Wrong items" not in render(report(runs), "html", programs=0)
    rows = [row for row in csv.DictReader(io.StringIO(shown["csv"])) if row["group"] == "rung"]
    assert [float(row["accuracy"]) for row in rows if row["model"] == hostile] == [1, 1, 0]


def test_runs_on_other_items_are_not_paired_and_get_no_baselines_of_these(tmp_path):
    first = ask(add_asked(tmp_path / "one", "a_0"), lambda _: RIGHT, tmp_path / "run", name="first")
    other = add_asked(tmp_path / "other", "a_0", {"count": [Item("lib.f", None, 3)]})
    (pair,) = report([first, ask(other, lambda _: RIGHT)]).questions[0].comparisons
    assert (pair.paired, pair.not_comparable) == (None, ["they have no instance in common"])
    assert [entry.name for entry in report(tmp_path / "run", corpus=other).questions[0].entries] == ["first"]


def test_renamed_copies_are_paired_with_their_originals(tmp_path):
    for name in ("a_0", "b_0"):
        add_asked(add_asked(tmp_path, name), name, variant="renamed")
    run = ask(tmp_path, lambda messages: WRONG if "--" in asked_name(messages) else RIGHT, variants="renamed")
    entry = report(run).questions[0].entries[0]
    assert (entry.macro.accuracy, entry.variants["renamed"].accuracy, entry.renamed.difference) == (1, 0, 1)
