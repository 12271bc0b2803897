import itertools
import json
from collections import defaultdict

import numpy as np
import pytest

import traceeval
from tests.curation.helpers import add, code
from tests.support import command
from traceeval.curation import near_duplicates
from traceeval.curation.balance import balance


def split(corpus, *flags):
    result = command("split", corpus, "--json", *flags)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def sides(corpus):
    loaded = traceeval.load(corpus)
    return {instance.key: loaded.split_of(instance) for instance in loaded}


def sides_by_package(corpus):
    found = defaultdict(set)
    for key, side in sides(corpus).items():
        found[key.partition("/")[2].partition("_")[0]].add(side)
    return found


def test_shares_are_reached_in_each_language(tmp_path):
    for name, count in zip("abcd", (9, 6, 3, 2), strict=True):
        add(tmp_path, name, count)
        add(tmp_path, f"j{name}", count, language="java")
    counts = split(tmp_path, "--test", 0.25, "--val", 0.3)["counts"]
    assert counts == {side: {"java": n, "python": n} for side, n in {"train": 9, "test": 5, "val": 6}.items()}


@pytest.mark.parametrize("seed", range(5))
def test_a_repository_stays_whole(tmp_path, seed):
    add(tmp_path, "a", 2, repository="example.org/team/mono")
    add(tmp_path, "a", 2, version="2")
    add(tmp_path, "b", 2, language="java", repository="example.org/team/mono")
    for name in "cde":
        add(tmp_path, name, 2)
    split(tmp_path, "--test", 0.5, "--seed", seed, "--repository", "c=https://example.org/team/mono.git")
    found = sides_by_package(tmp_path)
    assert len(found["a"] | found["b"] | found["c"]) == 1
    assert found["a"] != found["d"]


def test_adding_a_source_moves_nothing(tmp_path):
    for name in "abcde":
        add(tmp_path, name, 2)
    split(tmp_path, "--seed", 3)
    for name, count in (("f", 7), ("g", 1), ("a", 3)):
        before = sides(tmp_path)
        add(tmp_path, name, count, version="2")
        assert len(traceeval.load(tmp_path).unassigned) == count
        split(tmp_path)
        assert before.items() <= sides(tmp_path).items()
    assert all(len(found) == 1 and None not in found for found in sides_by_package(tmp_path).values())


def test_other_shares_split_afresh_and_keep_the_old_file(tmp_path):
    for name in "abcde":
        add(tmp_path, name, 1)
    split(tmp_path)
    old = (tmp_path / "splits.json").read_bytes()
    assert split(tmp_path, "--test", 0.6)["counts"]["test"] == {"python": 3}
    assert (tmp_path / ".traceeval/splits.previous.json").read_bytes() == old


def test_near_duplicates_never_straddle(tmp_path):
    add(tmp_path, "a", [code(1), code(2), code(3)])
    add(tmp_path, "b", ["# vendored\n" + code(1, prefix="renamed") + "extra = 1\n", code(4), code(5)])
    (left_out,) = split(tmp_path, "--test", 0.5)["left_out"].items()
    assert set(left_out) == {"python/a_1-0", "python/b_1-0"}
    before = sides(tmp_path)
    assert [key for key, side in before.items() if side is None] == [left_out[0]]
    add(tmp_path, "c", [code(2), code(4), code(6), code(7), code(8)])
    assert len(split(tmp_path)["left_out"]) == 2
    assert before.items() <= sides(tmp_path).items()


@pytest.mark.parametrize("seed", range(4))
def test_a_fork_follows_its_original(tmp_path, seed):
    add(tmp_path, "a", [code(1), code(2)])
    add(tmp_path, "fork", [code(1, prefix="w"), code(2, prefix="w")])
    add(tmp_path, "b", 2)
    add(tmp_path, "c", 2)
    assert split(tmp_path, "--test", 0.5, "--seed", seed)["left_out"] == {}
    found = sides_by_package(tmp_path)
    assert found["a"] == found["fork"] != found["b"]


def test_only_planted_copies_are_found_among_many():
    texts = [code(number) for number in range(300)] + [code(7, prefix="w")] + [code(9)] * 200
    sketches = np.array([near_duplicates.sketch([text]) for text in texts])
    assert near_duplicates.clusters(sketches, np.arange(len(texts))) == [[7, 300], [9, *range(301, 501)]]


@pytest.mark.parametrize("seed", range(3))
def test_many_repositories_come_within_two_instances(seed):
    chance = np.random.default_rng(seed)
    groups = np.zeros((60, 3))
    for row, language in zip(groups, itertools.cycle(range(3))):
        row[language] = chance.integers(1, 200)
    chosen = balance(groups, np.zeros((3, 3)), np.array([0.2, 0, 0.8]), seed)
    assert 1 not in chosen
    assert np.abs(groups[chosen == 0].sum(axis=0) - 0.2 * groups.sum(axis=0)).max() <= 2


@pytest.mark.parametrize(
    "flags", [("--test", 20), ("--test", -0.1), ("--test", "nan"), ("--repository", "z=y")]
)
def test_bad_usage(tmp_path, flags):
    add(tmp_path, "a", 1)
    assert command("split", tmp_path, *flags).exit_code == 2
    assert not (tmp_path / "splits.json").exists()


def test_no_side_with_a_share_is_left_empty(tmp_path):
    for name, language in zip("abcd", ("python", "python", "java", "javascript"), strict=True):
        add(tmp_path, name, 3, language=language)
    counts = split(tmp_path, "--val", 0.1)["counts"]
    assert [sum(counts[side].values()) for side in ("train", "test", "val")] == [6, 3, 3]


def test_one_repository_cannot_be_split(tmp_path):
    add(tmp_path, "a", 3)
    result = command("split", tmp_path)
    assert (result.exit_code, "nothing for test" in result.stderr) == (2, True)
    assert not (tmp_path / "splits.json").exists()
