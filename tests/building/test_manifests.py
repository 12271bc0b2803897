"""What a manifest pins besides its sources: splits, variants, slow programs and packages."""

import json

import pytest

import traceeval
from tests.support import command, library, write
from traceeval.building.gate import gate

WALK = {
    "lib.py": (
        "def halve(n): return n // 2\ndef triple(n): return 3 * n + 1\n"
        "def step(n): return triple(n) if n % 2 else halve(n)\n"
        "def walk(n):\n    while n > 1: n = step(n)\n"
    ),
    "test_lib.py": "import lib\ndef test_walk(): lib.walk(5)\n",
}


def rebuild(folder, corpus, *flags, sources=None, **fields):
    manifest = folder / "manifest.json"
    if sources:
        manifest.write_text(json.dumps({"format": 2, "sources": sources, **fields}))
    result = command("rebuild", manifest, "-o", folder / corpus, "-j", 1, *flags)
    return result, json.loads(manifest.read_text())["sources"]


def test_one_split_is_built_alone_as_it_is_in_the_whole(tmp_path):
    write(tmp_path / "sums", library("sums", 2))
    write(tmp_path / "walk", WALK)
    sources = [
        {"source": "sums", "split": "train"},
        {"source": "walk", "split": "test", "limit": 1, "renamed": 1, "ladders": 1},
    ]
    assert rebuild(tmp_path, "whole", "--update", sources=sources)[0].exit_code == 0
    result, _ = rebuild(tmp_path, "part", "--split", "test")
    assert result.exit_code == 0, result.output
    whole, part = traceeval.load(tmp_path / "whole"), traceeval.load(tmp_path / "part")
    assert (len(whole), len(whole.select(split="train")), len(part)) == (3, 2, 1)
    assert part.splits["test"] == whole.splits["test"]
    varied = part.select(split="test", variants=["renamed", "longer"])
    assert sorted(one.rung or 0 for one in varied if one.variant) == [0, 100, 1_000, 10_000]
    assert "no source in val" in rebuild(tmp_path, "none", "--split", "val")[0].output


def test_a_program_that_timed_out_stays_out_on_a_faster_machine(tmp_path, monkeypatch):
    files = library("sums", 2)
    files["tests/test_sums.py"] += "    import time; time.sleep(2)\n"
    write(tmp_path / "sums", files)
    result, [entry] = rebuild(tmp_path, "a", "--update", sources=[{"source": "sums"}], timeout=0.45)
    assert (result.exit_code, entry["instances"], len(entry["slow"])) == (0, 1, 1)
    timeouts, scout = [], gate._scout
    monkeypatch.setattr(
        gate, "_scout", lambda task: timeouts.append(task.settings.limits.timeout) or scout(task)
    )
    assert rebuild(tmp_path, "b")[0].exit_code == 0
    assert timeouts == [10]


def test_tests_without_a_family_can_be_left_out(tmp_path):
    signs = {
        "signs.py": (
            "def low(): pass\ndef high(): pass\ndef zero(): pass\n"
            "def sign(n): return low() if n < 0 else high() if n else zero()\n"
        ),
        "test_signs.py": "import signs\ndef test_sign(): signs.sign(1)\n",
    }
    write(tmp_path / "mixed", library("sums", 2) | signs)
    rebuild(tmp_path, "a", "--update", sources=[{"source": "mixed", "families_only": True}])
    assert {one.family is not None for one in traceeval.load(tmp_path / "a")} == {True}


@pytest.mark.heavy
def test_a_source_in_place_is_set_up_again_with_its_packages(tmp_path):
    write(tmp_path / "sums", library("sums", 2))
    result, [entry] = rebuild(tmp_path, "a", "--update", sources=[{"source": "sums", "in_place": True}])
    assert (result.exit_code, entry["instances"]) == (0, 2), result.output
    [suite] = entry["suites"]
    assert rebuild(tmp_path, "b")[0].exit_code == 0
    suite["packages"] = ["pytest==8.3.4" if one.startswith("pytest==") else one for one in suite["packages"]]
    assert "other content" in rebuild(tmp_path, "c", sources=[entry])[0].output
    assert "pytest 8.3.4" in traceeval.load(tmp_path / "c")[0].texts["TEST.txt"]


@pytest.mark.parametrize(
    ("sources", "words"),
    [
        ([{"source": "a", "split": "dev"}], "write one of test, val, train"),
        ([{"source": "a", "split": "test"}, {"source": "b"}], "only some sources"),
        ([{"source": "a", "in_place": "yes"}], "write a bool"),
    ],
)
def test_a_wrong_field_is_named(tmp_path, sources, words):
    result, _ = rebuild(tmp_path, "a", sources=sources)
    assert (result.exit_code, words in result.output) == (2, True)
