"""`vary --kind longer`. Most tests stop at the rung of 10,000 calls, by the limit on calls."""

import json
import shutil

import attrs
import pytest

import traceeval
from tests.building.helpers import build_from, candidate
from tests.support import command, log_of
from traceeval.backend import Program
from traceeval.backend.registry import installed
from traceeval.building.gate.logs import NOT_REPEATABLE
from traceeval.building.ladders import climbing
from traceeval.building.ladders.drafts import Drafts, with_turns
from traceeval.building.ladders.scaling import Run, repeats_itself, unscalable
from traceeval.building.variants import MADE, OTHER_RUNGS, add_variants
from traceeval.building.workers.workers import Workers
from traceeval.call_log import CallLog
from traceeval.models import open_model
from traceeval.sandbox import Limits
from traceeval.tracing.settings import RunSettings

LIBRARY = """
def halve(n): return n // 2
def triple(n): return 3 * n + 1
def step(n): return triple(n) if n % 2 else halve(n)
def walk(n):
    while n > 1: n = step(n)
def fixed(n): return halve(n) + triple(n)
def unused(): return step(27)
"""
SHORT = ("--kind", "longer", "--max-calls", 20_000, "--json", "-j", 1)


def rungs_of(folder):
    longer = traceeval.load(folder).select(variants="longer").filter(lambda one: one.variant)
    return sorted(longer, key=lambda one: one.rung)


def corpus_of(tmp_path, monkeypatch, *drivers):
    build_from([candidate(text, LIBRARY, f"t{n}") for n, text in enumerate(drivers)], tmp_path, monkeypatch)
    return tmp_path / "corpus"


def test_a_ladder_is_made_where_the_inputs_decide_the_calls(tmp_path, monkeypatch):
    folder = corpus_of(tmp_path, monkeypatch, "lib.walk(5)", "assert lib.fixed(4) == 15", "lib.unused()")
    made = json.loads(command("vary", folder, *SHORT).stdout)["longer"]
    assert made == {"made": 1, "rejected": {climbing.SCALABLE: 1, climbing.NO_INPUTS: 1}}
    rungs = rungs_of(folder)
    assert [one.rung for one in rungs] == [100, 1_000, 10_000]
    original = traceeval.load(folder)[rungs[0].ladder]
    for one in rungs:
        assert one.texts["lib.py"] == original.texts["lib.py"]
        assert "state = state * 48271 % 2147483647" in one.texts["main.py"]
        assert len(one.texts["main.py"]) < 300
        log = traceeval.trace(one.program, engine="settrace", calls=True).calls
        assert one.rung / 2 <= len(log) == one.call_count <= one.rung * 2
        assert one.items["count"]
        # `walk` is called once in each turn, which a shorter run tells.
        assert all(item.node != "lib.walk" for item in one.items["count"])
        assert all(item.answer == log.counts()[item.node] for item in one.items["count"])
    assert len(traceeval.load(folder)) == 3
    assert traceeval.verify(folder, jobs=1).to_dict()["differing"] == []


def test_a_ladder_is_completed_and_never_mixed_with_another(tmp_path, monkeypatch):
    folder = corpus_of(tmp_path, monkeypatch, "lib.walk(5)")
    command("vary", folder, *SHORT)
    hashes = [one.record.content_hash for one in rungs_of(folder)]
    lowest, middle, top = (one.folder for one in rungs_of(folder))
    shutil.rmtree(top)
    assert command("vary", folder, *SHORT).exit_code == 0
    assert [one.record.content_hash for one in rungs_of(folder)] == hashes
    shutil.rmtree(lowest)
    top.rename(lowest)
    assert json.loads(command("vary", folder, *SHORT).stdout)["longer"]["rejected"] == {OTHER_RUNGS: 1}
    assert (middle.exists(), top.exists()) == (True, False)


def test_the_engines_must_agree_on_the_log_of_every_rung(tmp_path, monkeypatch):
    folder = corpus_of(tmp_path, monkeypatch, "lib.walk(5)")
    tracer = type(installed().tracer("python"))
    run = tracer.run

    def with_a_call_twice(self, program, options, sandbox):
        seen = run(self, program, options, sandbox)
        if options.engine == "settrace" and len(seen.call_log or ()) > 5000:
            return attrs.evolve(seen, call_log=CallLog([*seen.call_log, seen.call_log[-1]]))
        return seen

    monkeypatch.setattr(tracer, "run", with_a_call_twice)
    assert json.loads(command("vary", folder, *SHORT).stdout)["longer"]["rejected"] == {NOT_REPEATABLE: 1}
    assert rungs_of(folder) == []


@pytest.mark.heavy
def test_the_top_rung_has_a_million_calls(tmp_path, monkeypatch):
    folder = corpus_of(tmp_path, monkeypatch, "lib.walk(5)")
    assert command("vary", folder, "--kind", "longer", "-j", 1).exit_code == 0
    assert [round(one.call_count / one.rung) for one in rungs_of(folder)] == [1] * 5


def test_wrong_usage(tmp_path, monkeypatch):
    folder = corpus_of(tmp_path, monkeypatch, "lib.walk(5)")
    refused = command("vary", folder, "--kind", "longer", "--max-calls", 5000)
    assert (refused.exit_code, "--max-calls 20000" in refused.stderr) == (2, True)
    with Workers(1) as workers, pytest.raises(traceeval.InputError, match="add --kind longer"):
        add_variants(traceeval.load(folder), ["twin"], RunSettings(), workers, open_model(str))


@pytest.mark.parametrize(
    ("inputs", "reason"),
    [("state % 9", MADE), ("_ % 2 + 5", climbing.SCALABLE), ("nothing", "fails when run")],
)
def test_a_model_is_asked_where_the_tests_own_driver_gives_no_ladder(tmp_path, monkeypatch, inputs, reason):
    folder, prompts = corpus_of(tmp_path, monkeypatch, "lib.unused()"), []
    loop = f"for _ in range(__TURNS__):\n    state = state * 48271 % 2147483647\n    lib.walk({inputs})"

    def model(messages):
        prompts.append(messages[0]["content"])
        return f"File: main.py\n```\nimport lib\nstate = 1\n{loop}\n```\nFile: lib.py\n```\nwalk = id\n```"

    with Workers(1) as workers:
        settings = RunSettings(Limits(calls=20_000))
        counts = add_variants(traceeval.load(folder), ["longer"], settings, workers, open_model(model))
    assert [found[: len(reason)] for found in counts["longer"].elements()] == [reason]
    assert len(prompts) == 1
    assert "def walk" in prompts[0]
    rungs = rungs_of(folder)
    assert [one.record.harness.model_written for one in rungs] == [("main.py",)] * (
        3 if reason == MADE else 0
    )


def test_counts_that_arithmetic_gives_are_found():
    def run(turns, **counts):
        return Run(turns, CallLog((node, None) for node, count in counts.items() for _ in range(count)))

    shorter = [run(2, each=4, loading=7, once=3, odd=1), run(10, each=20, loading=15, once=3, odd=8)]
    assert unscalable(run(100, each=200, loading=105, once=3, odd=61), shorter) == {"odd"}
    assert repeats_itself(CallLog(log_of("main load " + "a b b " * 9)))
    assert not repeats_itself(CallLog(log_of("main a b b a b a a b b b a a a")))


DRIVERS = {
    "javascript": (
        {
            "main.js": "'use strict';\nconst assert = require('node:assert');\n"
            "const { walk } = require('./lib.js');\nconst state = 5;\n"
            "assert.equal(walk(state, ['a', 'b'], 'text', { deep: true }, 7n), 1);\n"
        },
        {"lib.js": "function step() {}\nexports.walk = (n, items) => { while (n--) items.map(step); };"},
    ),
    "java": (
        {
            "app/Main.java": "package app;\npublic class Main {\n"
            "public static void main(String[] args) throws Throwable { new check.Case().run(); } }",
            "check/Case.java": "package check;\npublic class Case { static final int SIZE = 3;\n"
            "public void run() { byte[] bytes = {1, 2};\n"
            "if (lib.Lib.walk(5, 'c', \"text\", 2.5f, 900L, true) != 1) throw new AssertionError(); } }",
        },
        {
            "lib/Lib.java": "package lib;\npublic class Lib { static void step() { }\n"
            "public static int walk(int n, char c, String s, float f, long l, boolean b) {"
            " while (n-- > 0) step(); return 0; } }"
        },
    ),
}


@pytest.mark.parametrize("language", DRIVERS)
def test_every_kind_of_literal_can_come_from_the_generator(language):
    driver, library = ({path: text.encode() for path, text in files.items()} for files in DRIVERS[language])
    draft = next(iter(Drafts(installed().rewriters[language], Program(driver))))
    assert b">> 12" in b"".join(draft.files.values())
    log = traceeval.trace(with_turns(Program({**library, **draft.files}), 40), calls=True).calls
    assert [count for node, count in log.counts().items() if "walk" in node] == [40]
    assert not repeats_itself(log)


@pytest.mark.parametrize(
    ("language", "driver"),
    [
        ("python", "import os\nos.left_out(1)"),
        ("javascript", "const os = require('os');\nos.leftOut(1);"),
        (
            "java",
            "class Main { public static void main(String[] a) { f(1); }"
            ' static void f(int n) { throw new Error("left out"); } }',
        ),
    ],
)
def test_reaching_code_that_was_left_out_ends_the_program(language, driver):
    entry = installed().tracer(language).default_entry
    draft = next(iter(Drafts(installed().rewriters[language], Program({entry: driver.encode()}))))
    (trace,) = traceeval.trace_many([with_turns(draft, 2)], jobs=1)
    assert trace.outcome == "crash"
