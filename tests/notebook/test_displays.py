import re
import sys
from xml.etree import ElementTree

import pytest

import traceeval
from tests.answering.helpers import HALF, PERFECT, add_instance, asked_name, write_splits
from tests.support import write
from traceeval import Corpus, UnavailableError

MARKUP = "<img src=x>&"


@pytest.fixture
def corpus(tmp_path):
    for name in ("a_0", "a_1", "b_0", "c_0"):
        add_instance(tmp_path, name, hardness=0.25)
    add_instance(tmp_path, "b_0", variant="twin")
    write(tmp_path, {"other/bare/main.x": "one\ntwo\n", "other/bare/callgraph.json": '{"main": ["f"]}'})
    write_splits(tmp_path, train=["a_0", "a_1"], test=["b_0"])
    return traceeval.load(tmp_path)


def parsed(thing):
    return ElementTree.fromstring(thing._repr_html_())


def rows(thing):
    return [[cell.text for cell in row] for row in parsed(thing).iter("tr")]


def words(thing):
    return " ".join(parsed(thing).itertext())


def test_a_corpus_counts_each_language_by_split(corpus):
    assert rows(corpus) == [
        ["language", "instances", "train", "test", "in no split"],
        ["other", "1", "0", "0", "1"],
        ["toy", "4", "2", "1", "1"],
    ]
    assert rows(corpus.select(split="test", variants="twin"))[1:] == [["toy", "2", "2"]]
    assert "0 instances" in words(corpus[:0])


def test_a_large_corpus_displays_without_reading_an_instance(corpus):
    absent = Corpus(corpus.path, corpus.layout, [("toy", f"n{number}") for number in range(100_000)])
    assert rows(absent)[1] == ["toy", "100,000", "100,000"]
    assert len(absent._repr_html_()) < 2000


def test_damage_is_shown_in_place_of_what_it_hides(corpus):
    write(corpus.path, {"splits.json": "[]", "toy/a_0/lib.toy": "changed"})
    assert "splits.json should look like" in words(corpus)
    assert "no longer has the content hash" in words(corpus["a_0"])


def test_an_instance_shows_its_origin_graph_and_sources(corpus):
    instance = corpus["b_0--twin"]
    assert "From b, t; licence MIT; hardness 0.00; twin variant of b_0." in words(instance)
    assert instance.graph._repr_html_() in instance._repr_html_()
    assert [(fold[0].text, fold[1].text) for fold in parsed(instance).iter("details")] == [
        ("main.toy (driver)", instance.texts["main.toy"].strip()),
        ("lib.toy (library)", instance.texts["lib.toy"].strip()),
    ]
    assert "Unverified" in words(corpus["bare"])


def test_a_large_instance_is_summarized(tmp_path):
    files = {f"toy/big/{number:02}.x": "x" * 50_000 for number in range(25)}
    instance = traceeval.load(write(tmp_path, files | {"toy/big/callgraph.json": "{}"}))[0]
    assert "30,000 more characters" in words(instance)
    assert "Not shown: 5 more files." in words(instance)


def test_a_run_shows_its_scores_and_what_failed(corpus):
    replies = {"a_0": PERFECT, "a_1": HALF}
    run = traceeval.evaluate(
        corpus.select(languages="toy"),
        lambda messages: replies.get(asked_name(messages), "no idea"),
        split="all",
        variants="twin",
    )
    header = ["language", "instances", "precision", "recall", "F1"]
    originals, twins = ["toy", "4", "100.0", "37.5", "54.5"], ["toy", "1", "0.0", "0.0", "0.0"]
    assert rows(run) == [header, originals, header, twins]
    assert "Scored as no edges, unreadable: 3" in words(run)
    assert run.summary().signature in words(run)


def test_text_stays_text_and_takes_the_colours_of_the_theme(tmp_path):
    def fail(messages):
        raise ValueError(MARKUP)

    add_instance(tmp_path / MARKUP, MARKUP, language=MARKUP, library=MARKUP, licence=MARKUP)
    corpus = traceeval.load(tmp_path / MARKUP)
    for thing in (corpus, corpus[0], traceeval.evaluate(corpus, fail, name=MARKUP)):
        assert MARKUP in words(thing)
        outside_pictures = re.sub("<svg.*</svg>", "", thing._repr_html_())
        assert not re.search("<img|color|background", outside_pictures)


def test_a_corpus_and_its_run_join_in_pandas(corpus):
    instances = corpus.select(variants="twin").to_pandas().set_index("id")
    assert instances.loc["b_0--twin"].to_dict() == {
        "language": "toy",
        "split": "test",
        "repository": "b",
        "variant": "twin",
        "licence": "MIT",
        "verified": True,
        "hardness": 0.0,
        "files": 2,
        "lines": 5,
        "nodes": 5,
        "edges": 2,
        "family": None,
        "in_place": False,
    }
    assert list(instances.index[instances.split.isna()]) == ["bare", "c_0"]
    assert list(instances.index[instances.hardness.isna() & ~instances.verified]) == ["bare"]
    assert list(corpus[:0].to_pandas().columns) == list(corpus.to_pandas().columns)

    replies = iter([PERFECT, '{"main": ["f"]}', "", HALF])
    run = traceeval.evaluate(corpus, lambda messages: next(replies), split="train", samples=2)
    answers = run.to_pandas().merge(corpus.to_pandas(), on=["language", "id"])
    assert answers[["id", "sample", "tp", "fn", "hardness"]].to_numpy().tolist() == [
        ["a_0", 0, 2, 0, 0.25],
        ["a_0", 1, 1, 1, 0.25],
        ["a_1", 0, 0, 2, 0.25],
        ["a_1", 1, 1, 1, 0.25],
    ]
    assert answers.failure.dropna().to_dict() == {2: "empty"}
    assert run.to_pandas("exact").tp.tolist() == [2, 0, 0, 1]


def test_without_pandas_the_error_says_how_to_add_it(corpus, monkeypatch):
    run = traceeval.evaluate(corpus, "baseline:static")
    monkeypatch.setitem(sys.modules, "pandas", None)
    for thing in (corpus, run):
        with pytest.raises(UnavailableError, match=r"add traceeval\[pandas\] with `.*pip install"):
            thing.to_pandas()
