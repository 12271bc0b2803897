import json

import pytest

from tests.reporting.helpers import GOLD, command, write_instance, write_run
from traceeval import score
from traceeval.reporting import report

TEXT = '{\n  "main": ["main.caf\u00e9", "main.x"]\n}\n'


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return path


@pytest.fixture
def gold(tmp_path):
    return write(tmp_path / "gold.json", {"main": ["main.caf\u00e9", "main.g"]})


@pytest.mark.parametrize("profile", ["exact", "paper", "resolved"])
def test_files_as_people_save_them(gold, tmp_path, profile):
    spaced = TEXT.replace('"main"', '" main "').replace('\u00e9"', '\u00e9\u00a0"').replace("\n", "\r\n\r\n")
    for content in (
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-le"),
        spaced.encode(),
    ):
        pred = write(tmp_path / "my pr\u00e9d.json", content)
        shown = json.loads(
            command("score", pred, gold, "--json", "--profile", profile, "--language", "PY").stdout
        )
        assert (shown["tp"], shown["f1"], shown["invented"]) == (1, 0.5, [["main", "main.x"]])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"main": "main.g"}', "under 'main'"),
        (b'{"main": [], "main": ["main.g"]}', "'main' twice"),
        (b'{"main": ["main.g"', "cut short at line 1"),
        (b"[]", "not a call graph"),
    ],
)
def test_an_ambiguous_file_is_named_with_the_place(gold, tmp_path, content, cause):
    result = command("score", write(tmp_path / "pred.json", content), gold)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "pred.json" in result.stderr
    assert cause in result.stderr


def test_the_plain_output_lists_wrong_edges(gold, tmp_path):
    shown = command("score", write(tmp_path / "pred.json", TEXT.encode()), gold).stdout
    assert "F1 0.500" in shown
    assert "missed     main -> main.g" in shown


@pytest.fixture
def corpus(tmp_path):
    for key in ("python/a", "python/b", "python/c", "javascript/a"):
        write_instance(tmp_path / "corpus", key)
    return tmp_path / "corpus"


def test_a_folder_of_predictions_is_scored_and_reported(corpus, tmp_path):
    pred = tmp_path / "pycg"
    write(pred / "Python" / "a.json", GOLD | {"lib.g": ["<builtin>.len"]})
    write(pred / "b" / "callgraph.json", {"main": ["lib.f", "lib.g"]})
    write(pred / "Python" / "typo.json", GOLD)
    write(pred / "Python" / "._a.json", b"\0")
    result = command("score", pred, corpus, "--json", "-o", tmp_path / "run")
    shown = json.loads(result.stdout)
    assert (shown["tp"], shown["fp"], shown["fn"], shown["missing"]) == (4, 1, 8, 2)
    assert shown["languages"]["javascript"]["fn"] == 3
    assert "1, such as Python/typo.json" in result.stderr
    assert score(pred, corpus).f1 == shown["f1"]
    assert score(pred, corpus, language="js").tp == 0
    (entry,) = report(tmp_path / "run", baselines=False).entries
    assert (entry.name, entry.macro.tp, entry.failed) == ("pycg", 4, {"missing": 2})
    assert command("score", pred, corpus, "-o", tmp_path / "run").exit_code == 0


def test_a_corpus_scores_one_against_itself(corpus):
    assert (score(corpus, corpus).tp, score(corpus, corpus).f1) == (12, 1)


def test_the_language_can_be_given_for_a_plain_folder_of_programs(tmp_path):
    write(tmp_path / "gold" / "a" / "callgraph.json", {"main": ["main.C.__init__"]})
    write(tmp_path / "gold" / "a" / "main.py", b"pass\n")
    write(tmp_path / "pred" / "a.json", {"main": ["C"]})
    assert score(tmp_path / "pred", tmp_path / "gold", language="python").f1 == 1


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (["a.json"], "could be for"),
        (["b.json", "python/b.json"], "both for python/b"),
        (["out/deep/b.json"], "belongs to an instance"),
    ],
)
def test_a_folder_that_could_be_misread_is_refused(corpus, tmp_path, files, cause):
    for name in files:
        write(tmp_path / "pred" / name, GOLD)
    result = command("score", tmp_path / "pred", corpus)
    assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr


def test_a_file_and_a_folder_do_not_go_together(corpus, gold):
    assert command("score", gold, corpus).exit_code == command("score", corpus, gold).exit_code == 2


def test_a_models_run_is_never_replaced(corpus, tmp_path):
    run = write_run(corpus, tmp_path / "run", {"python/a": GOLD})
    assert command("score", corpus, corpus, "-o", run.folder).exit_code == 2
    assert list(report(run.folder).runs) == ["model"]
