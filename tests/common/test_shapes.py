"""JSON of the wrong shape gets a sentence, whichever file it is in."""

import copy
import json

import attrs
import pytest

import traceeval
from tests.answering.helpers import PERFECT, make_corpus
from tests.support import command, write
from traceeval import InputError
from traceeval.common.shapes import Count, structured


@attrs.frozen
class Part:
    name: str = ""
    count: Count = 0
    share: float = 0.0
    done: bool = False
    edges: tuple[tuple[str, str], ...] = ()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([], "[] stands where an object belongs"),
        ({"name": None}, "null stands where text belongs, at [0].name"),
        ({"count": float("inf")}, "inf stands where a number belongs"),
        ({"count": 1.5}, "a whole number"),
        ({"count": -1}, "a count"),
        ({"count": 10**400}, "a count"),
        ({"share": float("nan")}, "a number"),
        ({"done": "false"}, "true or false"),
        ({"edges": ["ab"]}, "'ab' stands where a list belongs, at [0].edges[0]"),
        ({"edges": [["a"]]}, "a list of 2"),
    ],
)
def test_a_misfit_is_named_with_its_place(data, cause):
    with pytest.raises(InputError) as raised:
        structured([data], list[Part], "parts.json", "mend it")
    assert cause in str(raised.value)
    assert str(raised.value).startswith("parts.json is damaged (")


def test_numbers_as_other_tools_write_them_and_unknown_fields_are_read():
    assert structured({"count": 7.0, "share": "0.5", "later": 1}, Part, "") == Part(count=7, share=0.5)


def test_a_number_too_long_for_python_is_refused(tmp_path):
    graph = write(tmp_path, {"graph.json": '{"main": [' + "9" * 5000 + "]}"}) / "graph.json"
    result = command("score", graph, graph)
    assert (result.exit_code, "thousands of digits" in result.stderr) == (2, True)


def spoilt(value):
    """Copies of a JSON value, in each of which one field or first item is lost, or is of another kind."""
    for key in list(value) if isinstance(value, dict) else range(len(value[:1])):
        for other in (None, "text", [[]]):
            (changed := copy.copy(value))[key] = other
            yield changed
        del (changed := copy.copy(value))[key]
        yield changed
        for inner in spoilt(value[key]) if isinstance(value[key], dict | list) else ():
            (changed := copy.copy(value))[key] = inner
            yield changed


def use_instance(corpus, run):
    [each] = traceeval.load(corpus)
    return each.texts, each.graph, each.index, each.static_baseline, each.prompt_rules


def use_run(corpus, run):
    return str(traceeval.Run.load(run).summary())


def use_replies(corpus, run):
    return traceeval.evaluate(corpus, lambda _: PERFECT, run, name="mine").summary()


@pytest.mark.parametrize(
    ("file", "use"),
    [
        ("corpus/toy/a_0/instance.json", use_instance),
        ("run/run.json", use_run),
        ("run/answers.jsonl", use_run),
        ("run/replies.jsonl", use_replies),
    ],
)
def test_no_damage_to_a_stored_file_ends_in_a_traceback(tmp_path, file, use):
    corpus, run, path = make_corpus(tmp_path / "corpus", 1), tmp_path / "run", tmp_path / file
    use_replies(corpus, run)
    refusals = []
    for changed in spoilt(json.loads(path.read_bytes())):
        path.write_text(json.dumps(changed) + "\n")
        try:
            use(corpus, run)
        except InputError as error:
            refusals.append(str(error))
    assert sum(path.name in each for each in refusals) > 20


def test_a_lost_failure_is_not_read_as_none(tmp_path):
    run = traceeval.evaluate(make_corpus(tmp_path / "corpus", 1), lambda _: PERFECT, tmp_path / "run")
    answers = run.folder / "answers.jsonl"
    answers.write_text(answers.read_text().replace('"failure": null, ', ""))
    with pytest.raises(InputError, match="'failure' is missing"):
        list(run)


def test_a_split_file_with_no_settings_is_refused(tmp_path):
    write(make_corpus(tmp_path, 2), {".traceeval/split.json": '{"format": 1}'})
    for name in ("split", "datasheet"):
        assert "split.json is damaged (a field is missing, at settings)" in command(name, tmp_path).stderr
