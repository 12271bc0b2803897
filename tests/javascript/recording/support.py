"""One small library with one set of tests, spelt for each runner, and the graphs that they must give."""

import json
import tempfile
from pathlib import Path

from tests.support import write
from traceeval.backend import SuiteTest
from traceeval.backend.sources import open_source
from traceeval.building.in_place.gate import confirm_alone
from traceeval.recording.log import SuiteLog, is_left_to_chance
from traceeval.recording.running import SUITE_LIMITS, run_together, suites_of
from traceeval.tracing.settings import RunSettings

LIBRARY = """
    let table;
    function build() { return { a: 1 }; }
    function lookup(key) { table = table || build(); return table[key]; }
    function one() { return 1; }
    function scale(x, by = one()) { return [x].map((n) => n * by)[0]; }
    function* count() { yield one(); }
    function* twice() { yield* count(); yield* count(); }
    async function later() { await null; return scale(2, 2); }
    class Box {
      constructor() { this.held = 0; }
      get value() { return lookup('a'); }
      set value(x) { this.held = scale(x, 1); }
    }
    function open() {}
    function shut() {}
    function use(box) { box.value = box.value; return Array.from(twice()).length; }
    function draw() { return Math.random(); }
"""
NAMES = "{ Box, draw, later, lookup, open, scale, shut, use }"
TESTS = """
    describe('box', () => {
      BEFORE(function prepare() { open(); });
      AFTER(function finish() { shut(); });
      it('looks up', function first() { assert.equal(lookup('a'), 1); });
      it('is used', function second() { assert.equal(use(new Box()), 2); });
    });
    it('same', function third() { assert.equal(scale(3), 3); });
    it('same', async function fourth() { assert.equal(await later(), 4); });
    it('fails', function fifth() { assert.equal(scale(3, 2), 0); });
    it.skip('is left out', function sixth() { open(); });
    it('draws', function seventh() { draw(); });
"""
VERDICTS = {
    "box > looks up": "passed",
    "box > is used": "passed",
    "same": "passed",
    "same #2": "passed",
    "fails": "failed",
    "is left out": "skipped",
    "draws": "passed",
}
_USE = (
    "second: constructor use; use: value twice; value: lookup scale; scale: <arrow1>;"
    " twice: count; count: one"
)
TOGETHER = {
    "box > looks up": "prepare: open; first: lookup; lookup: build",
    "box > is used": f"prepare: open; finish: shut; {_USE}",
    "same": "third: scale; scale: one <arrow1>",
    "same #2": "fourth: later; later: scale; scale: <arrow1>",
    "fails": "fifth: scale; scale: <arrow1>",
}
ALONE = {
    "box > looks up": "prepare: open; finish: shut; first: lookup; lookup: build",
    "box > is used": f"prepare: open; finish: shut; lookup: build; {_USE}",
    "same #2": TOGETHER["same #2"],
}


def project(folder, files, script, dependencies=None, **settings):
    manifest = {"name": "toy", "scripts": {"test": script}, "devDependencies": dependencies or {}, **settings}
    return write(folder, {"package.json": json.dumps(manifest), **files})


def scenario(*, head="", hooks=("before", "after"), is_esm=False, suffix="js"):
    tests = TESTS.replace("BEFORE", hooks[0]).replace("AFTER", hooks[1])
    if is_esm:
        export, imports = (
            f"export {NAMES};",
            f"import assert from 'assert'; import {NAMES} from '../src/toy';",
        )
    else:
        export = f"module.exports = {NAMES};"
        imports = f"const assert = require('assert'); const {NAMES} = require('../src/toy');"
    return {f"src/toy.{suffix}": LIBRARY + export, f"test/toy.test.{suffix}": f"{head}\n{imports}\n{tests}"}


def spelt(spelling):
    """`a: b c; b: c` as edges."""
    groups = (group.split(":") for group in spelling.split(";") if group.strip())
    return {(caller.strip(), callee) for caller, callees in groups for callee in callees.split()}


def brief(edges):
    """Edges between the last parts of their nodes' names."""
    return {tuple(name.rpartition(".")[2] for name in edge) for edge in edges}


def by_title(recording):
    return {id.partition("::")[2] or id: test for id, test in recording.tests.items()}


def check_together(recording):
    tests = by_title(recording)
    assert {title: test.verdict for title, test in tests.items()} == VERDICTS, str(recording)
    wrong = {title: brief(tests[title].edges) ^ spelt(edges) for title, edges in TOGETHER.items()}
    assert not any(wrong.values()), wrong
    assert not recording.problems


def through_gate(folder, tests, command=None):
    """What the gate makes of some tests of one file: the edges of each, or why it has none."""
    settings = RunSettings.of(None, SUITE_LIMITS, True, None)
    with open_source(folder) as source, suites_of(source, "javascript", settings, command=command) as suites:
        (suite,) = suites
        results = confirm_alone(suite, tests, lambda _: None, settings, jobs=1)
    return [getattr(results[test], "witnessed", results[test]) for test in tests]


def check_chance(folder):
    """The run of the whole suite already tells which tests draw at random."""
    settings = RunSettings.of(None, SUITE_LIMITS, True, None)
    with open_source(folder) as source, suites_of(source, "javascript", settings) as suites:
        (suite,) = suites
        with tempfile.TemporaryDirectory() as work:
            log = SuiteLog(Path(work, "log"), suite.nodes)
            run_together(suite, None, settings, log)
    drawing = [test.id for test, seen in log.tests.items() if is_left_to_chance(seen)]
    assert [id.rpartition("::")[2] for id in drawing] == ["draws"]


def check_alone(folder, recording, titles=tuple(ALONE)):
    tests = by_title(recording)
    *labelled, drawn = through_gate(
        folder, [SuiteTest(tests[t].id, tests[t].file) for t in (*titles, "draws")]
    )
    assert [brief(one.edges) if hasattr(one, "edges") else one for one in labelled] == [
        spelt(ALONE[title]) for title in titles
    ], labelled
    assert drawn.reason == "rests on random data"
