"""What sampling, splitting, the datasheet and exports do with families."""

import json
from collections import Counter

import pytest

import traceeval
from tests.curation.helpers import add, code
from tests.reporting.helpers import GOLD, command, write_instance
from traceeval.corpus.parquet import from_parquet
from traceeval.curation.split import split_corpus

SIZES = {"big": 6, "three": 3, "two": 2, None: 3}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    root = tmp_path_factory.mktemp("families") / "corpus"
    for family, size in SIZES.items():
        for number in range(size):
            gold = GOLD | {"lib.f": ["lib.idle"]} if (family, number) == ("three", 0) else GOLD
            write_instance(root, f"python/{number}-{family}", gold, family=family)
    write_instance(root, "python/0-two--twin", variant="twin")
    return traceeval.load(root)


def test_samples_hold_whole_families_and_a_larger_holds_a_smaller(corpus):
    chosen = corpus.select(variants="twin")
    for seed in range(4):
        order = [one.key for one in chosen.shuffled(seed=seed)]
        assert sorted(order) == [one.key for one in chosen]
        for count in (0, 1, 3, 7, 12, 14):
            sample = chosen.sample(count, seed=seed)
            drawn = Counter(one.family for one in sample.originals)
            assert all(drawn[family] == SIZES[family] for family in drawn if family)
            assert 0 < drawn.total() <= count or len(drawn) == min(count, 1)
            assert {one.key for one in sample} == set(order[: len(sample)])
        assert len(sample) == len(chosen)


def test_a_large_family_is_no_likelier_to_be_drawn_than_a_small(corpus):
    first = Counter(corpus.sample(1, seed=seed)[0].family for seed in range(180))
    assert all(15 <= first[family] <= 45 for family in ("big", "three", "two"))


def test_eval_says_when_its_limit_gave_way_to_a_family(corpus):
    members = corpus.filter(lambda one: one.family == "three")
    run = traceeval.evaluate(members, "baseline:blind", limit=2)
    assert run.info.notes == ["Families are kept whole, so the limit of 2 gave 3 instances."]


def test_a_split_keeps_a_family_whole_and_on_one_side_even_across_repositories(tmp_path):
    for name in "abcdef":
        add(tmp_path, name, 4)
    add(tmp_path, "a", [code("shown")] * 3, version="2", family="wide")
    add(tmp_path, "b", [code("shown")] * 2, version="2", family="wide")
    for seed in range(4):
        assert split_corpus(tmp_path, {"test": 0.5, "seed": seed}).left_out == {}
        corpus = traceeval.load(tmp_path)
        assert len({corpus.split_of(one) for one in corpus.families["python/wide"]}) == 1


def test_the_datasheet_counts_families_and_contested_edges(corpus):
    sheet = json.loads(command("datasheet", corpus.path, "--json").stdout)
    counts = {"families": 3, "contested_families": 1, "contested_instances": 3, "contested_edges": 3}
    assert counts.items() <= sheet.items()
    assert counts.items() <= sheet["languages"]["python"].items()
    assert "## Families" in command("datasheet", corpus.path).stdout


def test_tables_carry_the_family_and_an_export_without_those_columns_still_opens(corpus, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    families = [one.family for one in corpus]
    frame = corpus.to_pandas()
    assert (list(frame["family"].fillna("")), set(frame["in_place"])) == (
        [each or "" for each in families],
        {False},
    )
    corpus.to_parquet(tmp_path / "rows")
    table = parquet.read_table(tmp_path / "rows/data/unassigned-00000.parquet")
    assert (table["family"].to_pylist(), set(table["in_place"].to_pylist())) == (families, {False})
    for shard in (tmp_path / "rows/data").iterdir():
        parquet.write_table(parquet.read_table(shard).drop_columns(["family", "in_place"]), shard)
    assert [one.family for one in from_parquet(tmp_path / "rows", tmp_path / "back")] == families
