"""Recording with nothing to install: node:test, plain scripts, and a command that the user gives."""

import pytest

import traceeval
from tests.javascript.recording.support import (
    brief,
    by_title,
    check_alone,
    check_chance,
    check_together,
    project,
    scenario,
    spelt,
    through_gate,
)
from tests.support import snapshot
from traceeval.backend import SuiteTest
from traceeval.errors import TraceEvalError

HEAD = "const { after, before, describe, it } = require('node:test');\n"
LIBRARY = "exports.a = function a() { return 1; }; exports.b = function b() {};"
PRELUDE = HEAD + "const assert = require('assert'), fs = require('fs'), { a, b } = require('../lib.js');\n"


def toy(folder, files, script="node --test", **settings):
    tests = {f"test/{name}.js": PRELUDE + code for name, code in files.items()}
    return project(folder, {"lib.js": LIBRARY, "data.txt": "1", **tests}, script, **settings)


def test_each_test_has_its_graph_in_the_suite_and_alone(tmp_path):
    folder = project(tmp_path, scenario(head=HEAD), "node --test")
    before = snapshot(folder)
    recording = traceeval.record(folder)
    check_together(recording)
    check_alone(folder, recording, ["box > is used"])
    check_chance(folder)
    assert recording.nodes["src.toy.Box.value"].file == "src/toy.js"
    assert snapshot(folder) == before


def test_a_test_cannot_tell_that_it_is_recorded(tmp_path):
    code = """
        before(function early() { b(); });
        describe('group', function collect() { a(); });
        it('text', () => assert.equal(String(a), 'function a() { return 1; }'));
        it('file', () => assert.match(fs.readFileSync('lib.js', 'utf8'), /^exports.a = function a.. . r/));
        it('link', () => assert.equal(require('./deep/link.js').a, a));
        it('child', () => require('child_process').execFileSync(process.execPath, ['lib.js'], { env: {} }));
        it('variable', () => assert.equal(process.env.MODE, 'a b'));
        it('timers', function timed(t) {
          t.mock.timers.enable({ apis: ['setTimeout'] });
          setTimeout(a, 1e6);
          t.mock.timers.tick(1e6);
        });
        it('context', function outer() { require('vm').runInNewContext('f()', { f: a }); });
        it('subtest', (t) => t.test('inner', async function child() { await 0; a(); }));
        it('pattern', function binds() { (function takes({ x }) {})({ get x() { return 1; } }); });
    """
    folder = toy(tmp_path, {"one": code}, "MODE='a b' node --test test/*.js")
    (folder / "test/deep").mkdir()
    (folder / "test/deep/link.js").symlink_to("../../lib.js")
    recording = traceeval.record(folder)
    tests = by_title(recording)
    assert [title for title, test in tests.items() if not test.passed] == [], str(recording)
    assert brief(tests["timers"].edges) == spelt("early: b; timed: a")
    assert brief(tests["context"].edges) == spelt("early: b; outer: a")
    assert brief(tests["subtest"].edges) >= spelt("child: a")
    assert brief(tests["pattern"].edges) == spelt("early: b; binds: takes; takes: x")
    assert ("collect", "a") in brief(recording.loading_edges)


def test_trouble_in_one_test_or_file_spares_the_rest(tmp_path):
    files = {
        "a": "it('exits', () => process.exit(0)); it('goes on', () => a());",
        "b": "require('not-installed');",
        "c": """
            const wait = () => new Promise((resolve) => setTimeout(resolve, 5));
            describe('at once', { concurrency: 2 }, () => { it('x', wait); it('y', wait); });
        """,
    }
    recording = traceeval.record(toy(tmp_path, files))
    verdicts = {title: test.verdict for title, test in by_title(recording).items()}
    assert verdicts == {
        "exits": "crashed",
        "goes on": "passed",
        "at once > x": "untraced",
        "at once > y": "untraced",
    }
    assert [(one.file, "not-installed" in one.detail) for one in recording.problems] == [("test/b.js", True)]


def test_data_files_and_processes_are_noticed(tmp_path):
    code = """
        it('reads', async () => assert.equal(await fs.promises.readFile('data.txt', 'utf8'), a()));
        it('starts', () => require('child_process').execSync('true'));
    """
    tests = [SuiteTest(f"test/one.js::{title}", "test/one.js") for title in ("reads", "starts")]
    reads, starts = through_gate(toy(tmp_path, {"one": code}), tests)
    assert reads.reads == ("data.txt",)
    assert starts.reason == "rests on another process"


@pytest.mark.parametrize("build", ["cp src/lib.js dist/lib.js", None])
def test_built_output_is_traced_to_its_source_or_counted(tmp_path, build):
    files = {
        "src/lib.js": LIBRARY,
        "dist/lib.js": LIBRARY,
        "test/one.js": HEAD + "const { a } = require('../dist/lib.js'); it('t', function t() { a(); });",
    }
    scripts = {"test": "node --test"} | ({"build": build} if build else {})
    (test,) = traceeval.record(project(tmp_path, files, "", scripts=scripts)).tests.values()
    if build:
        assert test.edges == (("test.one.t", "src.lib.a"),)
    else:
        assert (test.verdict, "built output" in test.detail) == ("untraced", True)


def test_an_unknown_runner_needs_a_command_and_gives_a_graph_for_each_file(tmp_path):
    files = {
        "lib.js": LIBRARY,
        "run.js": "new (require('worker_threads').Worker)(process.argv[2]);",
        "test/good.js": "require('../lib.js').a();",
        "test/bad.js": "require('../lib.js').b(); throw new Error('no');",
    }
    folder = project(tmp_path, files, "homemade")
    with pytest.raises(TraceEvalError, match="--test-command"):
        traceeval.record(folder)
    recording = traceeval.record(folder, test_command="node run.js {file}")
    assert {id: (test.verdict, test.edges) for id, test in recording.tests.items()} == {
        "test/good.js": ("passed", (("test.good", "lib.a"),)),
        "test/bad.js": ("failed", (("test.bad", "lib.b"),)),
    }


def test_a_project_says_which_node_it_needs(tmp_path, monkeypatch):
    folder = toy(tmp_path, {"one": "require('node:of-the-future');"}, engines={"node": ">=99"})
    with pytest.raises(TraceEvalError, match=r"Node\.js >=99.*TRACEEVAL_NODE"):
        traceeval.record(folder)
    monkeypatch.setenv("TRACEEVAL_NODE", str(tmp_path / "nothing"))
    with pytest.raises(TraceEvalError, match="TRACEEVAL_NODE is"):
        traceeval.record(folder, languages="javascript")


def test_a_long_stack_does_not_hide_why_a_file_could_not_be_loaded(tmp_path):
    code = """
        Error.stackTraceLimit = 100;
        (function down(n) { if (n) down(n - 1); else throw new Error(['no', 'settings'].join(' ')); })(80);
    """
    recording = traceeval.record(toy(tmp_path, {"broken": code, "fine": "it('a', () => a());"}))
    (problem,) = recording.problems
    assert "Error: no settings" in problem.detail
