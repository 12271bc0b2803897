"""Every kind of file that people hand over, as their editors and systems save it."""

import json
import shutil
from unicodedata import normalize

import pytest

import traceeval
from tests.support import command, library, write
from traceeval import CallGraph, InputError, Run
from traceeval.building.manifest import read_manifest

GOLD = {"main": ["main.解析"], "main.解析": ["main.разбор"], "main.разбор": []}

SAVINGS = {
    "mark": lambda text: text.encode("utf-8-sig"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-be"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
}
LAYOUTS = SAVINGS | {"blank lines": lambda text: ("\n" + text.replace("\n", "\n \n\n")).encode()}


def save(path, how):
    path.write_bytes(LAYOUTS[how](path.read_text("utf-8")))


def as_json(value):
    return json.dumps(value, indent=1, ensure_ascii=False)


@pytest.fixture
def corpus(tmp_path):
    files = {"splits.json": as_json({"train": {"python": ["a"]}, "test": {"python": ["b"]}})}
    for id in "ab":
        files |= {f"python/{id}/main.py": f"# {id}\n", f"python/{id}/callgraph.json": as_json(GOLD)}
    return write(tmp_path / "corpus", files)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    return traceeval.build(
        write(folder / "lib", library("lib", 1)), folder / "corpus", languages=" PY ", jobs=1
    )


def reply_line(corpus, **fields):
    prompts = corpus.parent / "prompts.jsonl"
    assert command("eval", corpus, "--export-prompts", prompts).exit_code == 0
    line = {"custom_id": f" {json.loads(prompts.read_bytes())['custom_id']} ", "reply": as_json(GOLD)}
    return json.dumps(line | fields, ensure_ascii=False) + "\n"


def import_replies(corpus, content):
    write(corpus.parent, {"replies.jsonl": content})
    return command("eval", corpus, "--import-replies", corpus.parent / "replies.jsonl", "--json")


@pytest.mark.parametrize("how", LAYOUTS)
def test_graphs_splits_and_predictions(corpus, tmp_path, how):
    padded = {" main\u00a0": ["\tmain.解析 "]}
    predictions = write(tmp_path / "pred", {"PY/b.json": as_json(padded)})
    for path in (*corpus.rglob("*.json"), predictions / "PY/b.json"):
        save(path, how)
    (tested,) = traceeval.load(corpus).select(split="test")
    assert (tested.id, tested.graph.to_dict()) == ("b", GOLD)
    result = traceeval.score(predictions, corpus, profile="exact")
    assert (result.tp, result.fp, result.fn) == (1, 0, 3)


@pytest.mark.parametrize("how", LAYOUTS)
def test_an_instances_record_and_a_manifest(built, tmp_path, how):
    copy = shutil.copytree(built.path, tmp_path / "corpus")
    for path in copy.rglob("*.json"):
        save(path, how)
    (instance,) = traceeval.load(copy)
    assert (instance.record, instance.graph) == (built[0].record, built[0].graph)

    write(tmp_path, {"manifest.json": as_json({"format": 1, "sources": [{"source": " код ", "limit": 2}]})})
    save(tmp_path / "manifest.json", how)
    (entry,) = read_manifest(tmp_path / "manifest.json").sources
    assert (entry.source, entry.limit) == ("код", 2)


@pytest.mark.parametrize("how", LAYOUTS)
def test_imported_replies(corpus, how):
    result = import_replies(corpus, LAYOUTS[how](reply_line(corpus)))
    assert json.loads(result.stdout)["languages"]["python"]["f1"] == 1


@pytest.mark.parametrize("how", LAYOUTS)
def test_a_run(corpus, tmp_path, how):
    made = traceeval.evaluate(corpus, lambda _: as_json(GOLD), tmp_path / "run", split="all")
    answers = list(made)
    for name in ("run.json", "answers.jsonl"):
        save(tmp_path / "run" / name, how)
    assert list(Run.load(tmp_path / "run")) == answers
    assert Run.load(tmp_path / "run").summary().f1 == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (SAVINGS["utf-16 with no mark"], "save it as UTF-8"),
        (lambda text: SAVINGS["old mac"](text + text), "CR alone"),
        (lambda text: text.replace('"text": "{}"', '"text": null').encode(), "is damaged"),
        (lambda text: text.replace('"done"', '"finished"').encode(), "is damaged"),
    ],
)
def test_stored_replies_that_cannot_be_used_are_refused(corpus, tmp_path, change, message):
    traceeval.evaluate(corpus, lambda _: "{}", tmp_path / "run", name="mine")
    stored = tmp_path / "run/replies.jsonl"
    stored.write_bytes(change(stored.read_text("utf-8")))
    with pytest.raises(InputError, match=message):
        traceeval.evaluate(corpus, lambda _: "{}", tmp_path / "run", name="mine")


def test_an_answer_without_text_is_refused(corpus, tmp_path):
    answers = traceeval.evaluate(corpus, lambda _: "{}", tmp_path / "run").folder / "answers.jsonl"
    answers.write_text(answers.read_text("utf-8").replace('"text": "{}"', '"text": null'), "utf-8")
    with pytest.raises(InputError, match="line 1, is damaged"):
        Run.load(tmp_path / "run").summary()


def test_stored_replies_in_another_encoding_are_not_paid_for_again(corpus, tmp_path):
    asked = []

    def model(messages):
        asked.append(messages)
        return as_json(GOLD)

    traceeval.evaluate(corpus, model, tmp_path / "run", name="mine")
    save(tmp_path / "run/replies.jsonl", "mark")
    assert traceeval.evaluate(corpus, model, tmp_path / "run", name="mine").summary().f1 == 1
    save(tmp_path / "run/replies.jsonl", "windows")
    with pytest.raises(InputError, match=r"replies\.jsonl .*save it as UTF-8"):
        traceeval.evaluate(corpus, model, tmp_path / "run", name="mine")
    assert len(asked) == 1


@pytest.mark.parametrize("how", SAVINGS)
def test_a_template(corpus, tmp_path, how):
    write(tmp_path, {"template.txt": SAVINGS[how]("# Читай:\n\n$nodes\n")})
    command("eval", corpus, "--template", tmp_path / "template.txt", "--export-prompts", tmp_path / "out")
    (message,) = json.loads((tmp_path / "out").read_bytes())["messages"]
    assert message["content"].startswith("# Читай:\n\n")
    assert "\r" not in message["content"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"a": ["}", "\\"a\\":"],\n "b": [],\n "\\u0061": []}', "key 'a' twice, at line 3, column 2"),
        (b'{"a": {"b": 1}, "b": 1,\n"c": {"d": 1, "d": 2}}', "key 'd' twice, at line 2, column 15"),
        (b'{"a": "b"}', "'b' under 'a', where a list of callees belongs"),
        (b'{"a":\n ["b"', "cut short at line 2, column 6"),
        ('{"a":\r\n ["b"]}'.encode("utf-16")[:-1], "cut short at line 2"),
        ('{"a":\n\n ["é'.encode()[:-1], "cut short at line 3"),
        ('{"a":\n ["é"]}'.encode("latin-1"), "line 2, is not valid utf-8"),
        (b'\xef\xbb\xbf{"a": [\n"\xe9"]}', "line 2, is not valid utf-8"),
        (b'```json\n{"a": []}\n```', "(a Markdown code fence) at line 1"),
        (b'// mine\n{"a": []}', "(a comment) at line 1"),
        (b"{'a': []}", "(a single quote where a double one belongs) at line 1, column 2"),
        (b'{"a": ["b",]}', "(a comma after the last item) at line 1"),
    ],
)
def test_an_unclear_graph_names_the_file_the_cause_and_the_place(tmp_path, content, message):
    write(tmp_path, {"graph.json": content})
    with pytest.raises(InputError, match=r"graph\.json") as caught:
        CallGraph.load(tmp_path / "graph.json")
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (b'{"custom_id": "x", "reply": "', "replies.jsonl is cut short at line 3, column 29"),
        (b'{"custom_id": "x", "reply": "\xe9"}', "replies.jsonl, line 3, is not valid utf-8"),
        (b'{"reply": "", "reply": ""}', "replies.jsonl has the key 'reply' twice, at line 3"),
        (b'[{"custom_id": "x", "reply": ""}]', "line 3, starts a JSON array"),
        (b'{"custom_id": "x", "reply": "", "input_tokens": Infinity}', "a number belongs, at input_tokens"),
    ],
)
def test_an_unclear_reply_names_its_line(corpus, second, message):
    result = import_replies(corpus, reply_line(corpus).encode() + b"\n" + second)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_cut_off_reply_is_known_in_any_case(corpus):
    result = import_replies(corpus, reply_line(corpus, finish_reason=" MAX_TOKENS").encode())
    assert json.loads(result.stdout)["failed"] == 1


def test_a_repeated_key_in_a_runs_answers_is_refused(corpus, tmp_path):
    run = traceeval.evaluate(corpus, "baseline:names", tmp_path / "run")
    path = tmp_path / "run/answers.jsonl"
    path.write_bytes(path.read_bytes().replace(b'"gold": {', b'"gold": {"main": [], '))
    with pytest.raises(InputError, match=r"answers\.jsonl, line 1"):
        list(run)


def test_a_string_where_a_record_has_a_list_is_refused(built, tmp_path):
    (instance,) = traceeval.load(shutil.copytree(built.path, tmp_path / "corpus"))
    path = instance.folder / "instance.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"nodes": "main"}))
    with pytest.raises(InputError, match=r"instance\.json .*'main' stands where a list belongs"):
        instance.nodes  # noqa: B018


def test_a_format_version_in_quotes_is_named(tmp_path):
    write(tmp_path, {"manifest.json": '{"format": "1"}'})
    with pytest.raises(InputError, match="""'1' as its format version; write "format": 2"""):
        read_manifest(tmp_path / "manifest.json")


@pytest.mark.parametrize(("on_disk", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_ids_match_however_their_accents_are_saved(corpus, tmp_path, on_disk, typed):
    (corpus / "python/b").rename(corpus / "python" / normalize(on_disk, "café"))
    id = normalize(typed, "café")
    write(corpus, {"splits.json": as_json({" Test ": {"Py": [f" {id} "]}})})
    assert len(traceeval.load(corpus).select(split="test")) == 1
    assert traceeval.score(write(tmp_path / "pred", {f"{id} .JSON": as_json(GOLD)}), corpus).tp == 2


def test_clutter_is_ignored_inside_a_folder_but_not_above_it(corpus, tmp_path):
    predictions = write(tmp_path / ".tox/pred", {"python/a.json": as_json(GOLD)})
    junk = [".DS_Store", "._a.json", "__MACOSX/b/callgraph.json", ".ipynb_checkpoints/callgraph.json"]
    for folder in (predictions, predictions / "python", corpus, corpus / "python", corpus / "python/a"):
        write(folder, dict.fromkeys(junk, b"\0\5\26\7"))
    result = command("score", predictions, corpus, "--json")
    figures = json.loads(result.stdout)
    assert (figures["instances"], figures["tp"], figures["fn"], result.stderr) == (2, 2, 2, "")
    assert list(traceeval.load(corpus)["a"].program.files) == ["main.py"]


def test_clutter_beside_the_releases_results_is_ignored(tmp_path):
    record = {"prediction": GOLD, "ground_truth": GOLD}
    results = {"metadata": {"model": "their-model", "language": "Python"}, "results": {"a": record}}
    write(tmp_path, {"m_t0_r0.json": as_json(results), "._m_t0_r0.json": b"\0\5\26\7"})
    assert "their-model" in command("report", tmp_path).stdout


def test_the_home_folder_may_be_a_tilde(corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write(tmp_path, {"pred/a.json": as_json(GOLD)})
    assert traceeval.score("~/pred/a.json", "~/corpus/python/a").f1 == 1
    assert json.loads(command("score", "~/pred", "~/corpus", "--json").stdout)["tp"] == 2
    assert traceeval.score("~/pred", "~/corpus").tp == 2


@pytest.mark.parametrize("language", ["PYTHON", " Py "])
def test_a_language_in_any_case_or_short_form(built, tmp_path, language):
    (instance,) = built
    folder, flag = instance.folder, ("--language", language)
    assert built[f"{language}/{instance.id}"] == instance
    assert list(built.select(languages=[language])) == [instance]
    assert len(traceeval.evaluate(built, "baseline:names", languages=language)) == 1
    assert traceeval.trace(source="pass", language=language).language == "python"
    for profile in ("resolved", "paper"):
        assert "language:python(" in traceeval.score(GOLD, GOLD, language=language, profile=profile).signature
    assert "language:python(" in command("score", folder, folder, *flag).stdout
    assert json.loads(command("trace", folder, *flag).stdout) == instance.graph.to_dict()
    for arguments in (("verify", built.path, "--jobs=1"), ("eval", built.path, "--model=baseline:names")):
        assert json.loads(command(*arguments, *flag, "--json").stdout)["instances"] == 1
