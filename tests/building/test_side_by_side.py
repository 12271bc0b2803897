"""Sharing the work between processes and sources changes nothing but the time."""

import json
import os
import signal
import threading
from itertools import islice
from pathlib import Path

import pytest

import traceeval
from tests.support import command, library, snapshot, spawn, wait_until, write
from traceeval.backend import HarnessOptions, Skipped
from traceeval.backend.registry import installed
from traceeval.backend.sources import open_source
from traceeval.backend.turns import in_turns
from traceeval.building.workers import generating
from traceeval.building.workers.generating import Generators, Share
from traceeval.building.workers.side_by_side import side_by_side
from traceeval.building.workers.workers import Workers

EXAMPLES = Path(__file__).parents[2] / "examples" / "libraries"
OPTIONS = HarnessOptions(max_lines=800)


@pytest.fixture(scope="module")
def generators():
    pool = Generators()
    yield pool
    pool.close()


def shared(generators, generator, source, count):
    shares = [Share(generator, source, OPTIONS, number, count) for number in range(count)]
    return generators.outputs(shares, 32, lambda: None)


def uneven(action=lambda part, turn: None):
    class Uneven:
        def strands(self, source, options):
            return [self.part(number, size) for number, size in enumerate((3, 0, 40, 8, 1, 16))]

        def part(self, number, size):
            for turn in range(size):
                action(number, turn)
                yield Skipped(reason="none", file=str(number), test=str(turn))

    return Uneven()


UNEVEN = list(in_turns(uneven().strands(None, OPTIONS)))


@pytest.mark.parametrize("count", [1, 2])
def test_shares_merge_into_the_generators_own_order(generators, count):
    assert list(shared(generators, uneven(), None, count)) == UNEVEN


@pytest.mark.parametrize("language", ["python", "javascript", "java"])
def test_each_backend_generates_the_same_when_shared(generators, language):
    (generator,) = (one for one in installed().generators if one.language == language)
    with open_source(EXAMPLES / language) as source:
        alone = list(generator.generate(source, OPTIONS))
        assert len({output.file for output in alone}) > 1
        assert list(shared(generators, generator, source, 2)) == alone


def test_a_source_that_was_left_halfway_does_not_leak_into_the_next(generators):
    abandoned = shared(generators, uneven(), None, 2)
    assert list(islice(abandoned, 5)) == UNEVEN[:5]
    abandoned.close()
    assert list(shared(generators, uneven(), None, 2)) == UNEVEN


@pytest.mark.parametrize(
    "lose_the_share",
    [lambda: os.kill(os.getpid(), signal.SIGKILL), lambda: setattr(generating, "_outputs", None)],
    ids=["killed", "silently replaced"],
)
def test_a_lost_process_is_an_error_and_the_next_source_gets_another(generators, lose_the_share):
    def midway(part, turn):
        if (part, turn) == (2, 10):
            lose_the_share()

    with pytest.raises(traceeval.TraceEvalError, match="build again to go on"):
        list(shared(generators, uneven(midway), None, 2))
    assert list(shared(generators, uneven(), None, 2)) == UNEVEN


def test_a_generators_error_reaches_the_caller(generators):
    def refuse(part, turn):
        if turn == 20:
            raise traceeval.UnavailableError("No runtime.")

    with pytest.raises(traceeval.UnavailableError, match="No runtime"):
        list(shared(generators, uneven(refuse), None, 1))


def test_sources_overlap_but_versions_of_one_library_wait():
    other_is_done, log = threading.Event(), []

    def build(item, wait_for_earlier_versions):
        name, version = item
        if name is None:
            return "not found"
        wait_for_earlier_versions(name)
        if item == ("lib", 1):
            assert other_is_done.wait(60)
        log.append(item)
        if name == "other":
            other_is_done.set()
        return version

    items = [("lib", 1), (None, 0), ("Lib", 2), ("other", 3)]
    assert side_by_side(build, items, Workers(4)) == [1, "not found", 2, 3]
    assert log == [("other", 3), ("lib", 1), ("Lib", 2)]


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    return [write(folder / name, library(name, size)) for name, size in (("one", 6), ("two", 2), ("six", 5))]


@pytest.fixture(scope="module")
def in_turn(sources, tmp_path_factory):
    return snapshot(traceeval.build(sources, tmp_path_factory.mktemp("in-turn"), jobs=1).path)


def test_several_sources_give_the_same_bytes_and_summary(sources, in_turn, tmp_path):
    result = command(
        "build", sources[0], tmp_path / "absent", *sources[1:], "-o", tmp_path, "-j", 2, "--json"
    )
    summary = json.loads(result.stdout)
    assert [(one["name"], one["accepted"]) for one in summary["sources"]] == [
        ("one", 6),
        ("two", 2),
        ("six", 5),
    ]
    assert (summary["added"], len(summary["failures"]), result.exit_code) == (13, 1, 1)
    assert snapshot(tmp_path) == in_turn


def test_ctrl_c_stops_every_source(sources, in_turn, tmp_path):
    with spawn("build", *sources, "-o", tmp_path, "--jobs", 2) as process:
        wait_until(lambda: list(tmp_path.glob("python/*")))
        os.killpg(process.pid, signal.SIGINT)
        _, stderr = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in stderr) == (130, False)
    assert len(traceeval.load(tmp_path)) < 13
    traceeval.build(sources, tmp_path, jobs=1)
    assert snapshot(tmp_path) == in_turn
