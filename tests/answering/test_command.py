"""`command:...` as a model, and models that can act."""

import json

import pytest

from tests.answering.helpers import PERFECT, add_instance, make_corpus, run_eval
from traceeval import InputError, Run, evaluate
from traceeval.models.installations import installation_of
from traceeval.reporting import render, report

HALF = """echo '{"main": ["lib.f"]}'"""


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make_corpus(tmp_path / "corpus", 2)


def script(corpus, text):
    """A model that runs a script which lies beside the corpus."""
    (corpus.parent / "tool.sh").write_text(text)
    return "command:/bin/sh tool.sh {output} {language} {files}"


def answers(run):
    return [each.answers[0] for each in run]


def test_a_graph_is_read_from_what_is_printed_or_from_the_output_file(corpus):
    printed = evaluate(corpus, "command:echo 'digraph { main -> \"lib.f\" }'", jobs=2)
    assert [each.edges for each in answers(printed)] == [(("main", "lib.f"),)] * 2
    model = script(corpus, 'echo chatter; test -f "$3" && echo "{\\"$2\\": [\\"$3\\", \\"$4\\"]}" > "$1"')
    assert answers(evaluate(corpus, model))[0].edges == (("toy", "lib.toy"), ("toy", "main.toy"))


def test_a_crash_a_timeout_and_nonsense_count_as_no_edges(corpus):
    for name in ("a_2", "a_3", "a_4"):
        add_instance(corpus, name)
    cases = f"""case $(head -1 main.toy) in
        *0) {HALF} > "$1"; echo 'KeyError: x' >&2; exit 3;;
        *1) sleep 60;;
        *2) echo nonsense > "$1";;
        *3) ;;
        *4) {HALF} > "$1";;
    esac"""
    result = run_eval(corpus, "-m", script(corpus, cases), "--timeout", 0.5, "-o", "run", "--json")
    shown = json.loads(result.stdout)
    assert (result.exit_code, shown["failures"]) == (1, {"error": 2, "unreadable": 1, "empty": 1})
    assert [shown["languages"]["toy"][count] for count in ("tp", "fn")] == [1, 9]
    crash, timeout, *_ = answers(Run.load("run"))
    assert crash.detail == "It ended with status 3: KeyError: x"
    assert "more than 0.5 seconds" in timeout.detail


def test_a_run_goes_on_where_it_stopped_until_the_tool_changes(corpus):
    text = """echo "{\\"main\\": [\\"n$(date +%N)\\"]}" > "$1" """
    first = answers(evaluate(corpus, script(corpus, text), "run"))
    add_instance(corpus, "a_2")
    *again, added = answers(evaluate(corpus, script(corpus, text), "run"))
    assert (again, len(added.edges)) == (first, 1)
    assert answers(evaluate(corpus, script(corpus, f"{text}\n"), "run"))[0].edges != first[0].edges


def test_a_command_reads_what_it_is_given_and_never_the_gold(corpus):
    (corpus.parent / "rules").mkdir()
    (corpus.parent / "rules" / "graph").write_text(PERFECT)
    helped = script(corpus, f'cat {corpus.parent}/rules/graph > "$1"')
    assert "add --readable" in answers(evaluate(corpus, helped, limit=1))[0].detail
    assert evaluate(corpus, helped, limit=1, readable="rules").summary().f1 == 1
    peeking = script(corpus, f'cat callgraph.json > "$1" || cat {corpus}/toy/a_0/callgraph.json > "$1"')
    assert evaluate(corpus, peeking, limit=1).summary().failures == {"error": 1}
    unconfined = json.loads(run_eval(corpus, "-m", peeking, "--unconfined", "--json").stdout)
    assert (unconfined["failed"], "unconfined" in unconfined["notes"][0]) == (0, True)
    with pytest.raises(InputError, match="could read the gold"):
        evaluate(corpus, peeking, readable=".")


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("command:", "names no command"),
        ("command:no-such-analyser .", "There is no command"),
        ("command:echo 'open", "quote it"),
        ("command:echo a | cat", "no shell"),
        ("command:cat corpus/toy/a_0/callgraph.json", "could read the gold"),
    ],
)
def test_a_command_that_cannot_work_is_refused_before_anything_runs(corpus, model, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(corpus, model, "run")
    assert not (corpus.parent / "run").exists()


def test_a_script_needs_its_environment_and_that_ones_base_but_not_the_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for folder in ("bin", "venv/bin", "base/bin", "base/lib"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "venv/pyvenv.cfg").write_text(f"home = {tmp_path}/base/bin\n")
    (tmp_path / "venv/bin/python").touch(0o755)
    (tmp_path / "bin/tool").write_text(f"#!{tmp_path}/venv/bin/python\n")
    needed = {str(path.relative_to(tmp_path)) for path in installation_of(tmp_path / "bin/tool")}
    assert needed == {"bin/tool", "bin", "venv/bin/python", "venv", "base/bin", "base/lib"}


def test_a_callable_that_requires_a_key_gets_the_instances(corpus):
    seen = []
    evaluate(corpus, lambda messages, key: seen.append(key))
    evaluate(corpus, lambda messages, key="secret": seen.append(key), limit=1)
    assert seen == ["toy/a_0", "toy/a_1", "secret"]


def test_a_run_with_tools_says_so_and_is_not_comparable(corpus):
    def model(messages):
        return PERFECT

    evaluate(corpus, model, "agent", name="agent", tools=True)
    agent = evaluate(corpus, model, "agent", name="agent")  # Its stored replies were made with tools.
    reader = evaluate(corpus, model, "reader", name="reader")
    assert ["|tools:used|" in run.summary().signature for run in (agent, reader)] == [True, False]
    assert [json.loads((run.folder / "run.json").read_text())["format"] for run in (agent, reader)] == [2, 1]
    for other in (reader, evaluate(corpus, "baseline:names")):
        shown = report(["agent", other], baselines=False)
        assert shown.comparisons[0].not_comparable == ["only agent could use tools"]
        assert [each.name for each in shown.entries if "|tools:used|" in each.signature] == ["agent"]
        assert render(shown, "html").count("<em>with tools</em>") == 1
