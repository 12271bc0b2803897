"""Items of programs that are really traced."""

import json
import shutil

import pytest

import traceeval
from tests.recording.conftest import python  # noqa: F401
from tests.support import command, snapshot, write
from traceeval.backend import hookimpl
from traceeval.backend.registry import Registry
from traceeval.questions import Item, ItemKind
from traceeval.sandbox import Limits, Outcome
from traceeval.training import export

SOURCE = {
    "hail.py": """
        def halve(n):
            return n // 2

        def grow(n):
            return 3 * n + 1

        def step(n):
            return halve(grow(n)) if n % 2 else halve(n)

        def steps(n):
            return 0 if n == 1 else 1 + steps(step(n))

        def first(word):
            return word[0]

        def second(word):
            return word[1]

        def letters(words):
            return sorted(first(word) if word < "d" else second(word) for word in words)
    """,
    "tests/test_steps.py": "import hail\n\ndef test_seven():\n    assert hail.steps(7) == 11\n",
    "tests/test_letters.py": """
        import hail

        def test_set():
            assert len(hail.letters({"ax", "bx", "cx", "dx", "ex", "fx"})) == 6
    """,
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("questions")
    corpus = traceeval.build(write(folder / "hail", SOURCE), folder / "corpus", jobs=1, limit=2)
    (corpus.path / "splits.json").write_text(json.dumps({"train": {"python": [one.id for one in corpus]}}))
    return corpus.path


@pytest.fixture
def corpus(built, tmp_path):
    return shutil.copytree(built, tmp_path / "corpus")


def instance(corpus, test):
    return next(one for one in traceeval.load(corpus) if test in one.record.origin.test)


def forget_items(corpus):
    for path in corpus.glob("**/instance.json"):
        stored = json.loads(path.read_text())
        path.write_text(
            json.dumps({name: stored[name] for name in stored if name not in ("questions", "call_count")})
        )


def test_a_build_stores_items_unless_the_order_of_calls_varies(built):
    seven, unordered = instance(built, "test_seven"), instance(built, "test_set")
    # 7, 11, 17, 26, 13, 20, 10, 5, 8, 4, 2, 1: eleven steps, five of them from an odd number.
    counts = {item.node: item.answer for item in seven.items["count"]}
    assert counts.items() > {"hail.steps": 12, "hail.grow": 5}.items()
    assert seven.call_count == len(traceeval.trace(seven.program, calls=True).calls)
    assert all(seven.items.values())
    assert (unordered.call_count, unordered.items) == (None, {"count": (), "order": (), "chain": ()})


def test_the_command_gives_an_older_corpus_the_same_items(built, corpus):
    forget_items(corpus)
    result = json.loads(command("questions", corpus, "--jobs", 1, "--json").stdout)
    assert (result["added"], result["passed_over"]) == (1, {"its calls are not the same in every run": 1})
    for ours, theirs in zip(traceeval.load(corpus), traceeval.load(built), strict=True):
        assert (ours.items, ours.record) == (theirs.items, theirs.record)
    before = snapshot(corpus)
    assert json.loads(command("questions", corpus, "--jobs", 1, "--json").stdout)["added"] == 0
    assert snapshot(corpus) == before


def test_verify_finds_an_item_with_a_wrong_answer(corpus):
    assert traceeval.verify(corpus, jobs=1).differences == ()
    path = instance(corpus, "test_seven").folder / "instance.json"
    path.write_text(path.read_text().replace('"answer": 12', '"answer": 13'))
    (found,) = traceeval.verify(corpus, jobs=1).differences
    assert found.problem == "Its count item about hail.steps has the answer 13, and the run gave 12."


def test_a_run_that_fails_is_reported_and_tried_again(corpus, monkeypatch):
    forget_items(corpus)
    timed_out = traceeval.Trace(outcome=Outcome.TIMEOUT)
    monkeypatch.setattr("traceeval.building.gate.logs.witness_in_full", lambda *_: (timed_out, None))
    result = command("questions", corpus, "--jobs", 1)
    assert (result.exit_code, "tries again" in result.stderr) == (1, True)
    assert instance(corpus, "test_seven").items == {}


def test_a_log_that_is_too_long_costs_a_program_only_its_items(built, tmp_path):
    limits = Limits(calls=20)
    corpus = traceeval.build(built.parent / "hail", tmp_path, jobs=1, limit=2, limits=limits)
    assert corpus.hash == traceeval.load(built).hash
    assert not any(instance(tmp_path, "test_seven").items.values())


def test_a_renamed_copy_is_asked_its_originals_questions(corpus):
    assert command("vary", corpus, "--kind", "renamed", "--jobs", 1).exit_code == 0
    assert command("questions", corpus, "--jobs", 1).exit_code == 0
    original = instance(corpus, "test_seven")
    copy = traceeval.load(corpus)[f"{original.key}--renamed"]
    names = copy.record.variant.node_map
    assert copy.items["chain"] == tuple(
        Item(names[item.node], item.call, [names[node] for node in item.answer])
        for item in original.items["chain"]
    )


@pytest.mark.parametrize("question", ["count", "order", "chain"])
def test_a_walk_ends_in_the_right_answer(built, tmp_path, question):
    result = command("export", built, "--question", question, "--walk", "--jobs", 1, "-o", tmp_path / "out")
    assert result.exit_code == 0, result.output
    reply = json.loads((tmp_path / "out").read_text())["messages"][-1]["content"]
    assert "calls of hail." in reply.partition("Answer:")[0]
    assert traceeval.evaluate(built, lambda _: reply, question=question).summary().accuracy == 1


def test_a_test_in_place_gets_items_and_a_walk(built, python, tmp_path):  # noqa: F811
    corpus = traceeval.build(
        built.parent / "hail", tmp_path / "corpus", in_place=True, environments=python, jobs=1
    )
    seven = instance(corpus.path, "test_seven")
    assert seven.items["count"] == instance(built, "test_seven").items["count"]
    assert {item.answer[0] for item in seven.items["chain"]} == {"test_steps.test_seven"}
    assert instance(corpus.path, "test_set").call_count is None
    write(corpus.path, {"splits.json": json.dumps({"train": {"python": [seven.id]}})})
    export(corpus.path, tmp_path / "out", question="chain", walk=True, environments=python, jobs=1)
    reply = json.loads((tmp_path / "out").read_text())["messages"][-1]["content"]
    assert "The chain begins with call 1 of test_steps.test_seven." in reply


def test_items_survive_parquet(built, tmp_path):
    traceeval.load(built).to_parquet(tmp_path / "data")
    restored = traceeval.from_parquet(tmp_path / "data", tmp_path / "restored")
    assert instance(restored.path, "test_seven").items == instance(built, "test_seven").items


class Depth(ItemKind):
    name = "depth"
    layout = "one JSON object."

    def answer(self, calls, node, call):
        return max(len(calls.log.chain(position)) for position in calls.of(node))

    def choose(self, family, library):
        return [[Item("hail.grow", None, self.answer(calls, "hail.grow", None))] for calls in family]

    def question(self, item):
        return f"How deep does {item.node} get?"

    def read(self, written, names):
        return int(written) if str(written).isdecimal() else None

    def explain(self, calls, item):
        return "Count the frames."


class Plugin:
    TRACEEVAL_HOOK_VERSION = 1

    @hookimpl
    def traceeval_question_kind(self):
        return Depth()


def test_a_plug_in_adds_a_kind_to_every_command(corpus, tmp_path, monkeypatch):
    registry = Registry()
    registry.register("depth", Plugin())
    before = instance(corpus, "test_seven").items
    with monkeypatch.context() as patch:
        patch.setattr("traceeval.questions.registry.installed", lambda: registry)
        assert command("questions", corpus, "--jobs", 1).exit_code == 0
        after = instance(corpus, "test_seven").items
        assert after.pop("depth")[0].node == "hail.grow"
        assert after == before
        assert command("export", corpus, "--question", "depth", "-o", tmp_path / "out").exit_code == 0
        reply = json.loads((tmp_path / "out").read_text())["messages"][-1]["content"]
        run = traceeval.evaluate(corpus, lambda _: reply, tmp_path / "run", question="depth")
        assert run.summary().accuracy == 1
        assert "Accuracy on depth" in command("report", tmp_path / "run").stdout
    assert "install the plug-in" in command("report", tmp_path / "run").stderr
