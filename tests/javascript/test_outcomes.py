"""Each way for a run to go wrong is told apart, and none leaves a partial graph."""

import os

import pytest

from tests.javascript.helpers import edges, program_of, run
from traceeval.errors import InputError, UnavailableError
from traceeval.sandbox import Limits, Outcome
from traceeval_js.tracing.tracer import JavaScriptTracer

CALL = "function f() {} f();\n"


@pytest.mark.parametrize("engine", ["probe", "inspector", None])
@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"main.js": "require('./a b.js');", "a b.js": "\n\nfunction f( {"}, "a b.js:3"),
        ({"main.mjs": "function f() {}\nconst a = 1; const a = () => 2;"}, "main.mjs:2"),
    ],
)
def test_a_syntax_error_names_the_users_line(files, place, engine):
    trace = run(files, engine)
    assert trace.outcome is Outcome.SYNTAX_ERROR
    assert trace.evidence.startswith(f"{place}: SyntaxError")


def test_a_crash_reads_as_it_does_untraced():
    source = "\nconst parse = (text) => { throw new SyntaxError(text); };\nconst go = () => parse('x'); go();"
    traced, untraced = run(source), run(source, None)
    assert (traced.outcome, traced.graph) == (Outcome.CRASH, None)
    assert "at parse (main.js:2:33)" in traced.stderr
    assert traced.stderr.splitlines()[:8] == untraced.stderr.splitlines()[:8]


@pytest.mark.parametrize(
    ("source", "outcome"),
    [
        ("process.exitCode = 3;", Outcome.CRASH),
        ("Promise.reject(new Error('late'));", Outcome.CRASH),
        ("JSON.parse('{');", Outcome.CRASH),
        ("process.kill(process.pid, 'SIGKILL');", Outcome.SIGNAL),
        ("const all = []; for (;;) all.push(new ArrayBuffer(1 << 28));", Outcome.OUT_OF_MEMORY),
        ("const all = [new ArrayBuffer(4e8)]; for (;;) all.push(Array(1 << 24));", Outcome.OUT_OF_MEMORY),
        ("require('fs').truncateSync('../report');", Outcome.TRACER_ERROR),
        ("require('fs').unlinkSync('../report'); (() => {})();", Outcome.TRACER_ERROR),
    ],
)
def test_failures_are_told_apart(source, outcome):
    trace = run(f"{CALL}console.log('started'); {source}", limits=Limits(memory_mib=700))
    assert trace.stdout == "started\n"
    assert (trace.outcome, trace.graph) == (outcome, None), trace.evidence


def test_an_edge_that_cannot_be_written_fails_the_trace():
    source = """
        const fs = require('fs');
        fs.renameSync('../report', '../kept'); (() => {})(); fs.renameSync('../kept', '../report');"""
    assert run(source).outcome is Outcome.TRACER_ERROR


def test_an_endless_program_times_out():
    assert run("setInterval(() => {}, 10);", limits=Limits(timeout=0.3)).outcome is Outcome.TIMEOUT


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"main.js": "\nvar static = 1, using = 2; using(static);"}, "main.js:2"),
        ({"main.js": "\n\nwith (new Proxy({}, {})) { (() => 1)(); }"}, "main.js:3"),
        ({"main.js": "require('fs').writeFileSync('a.js', '1'); require('./a');", "a.js": CALL}, "a.js"),
    ],
)
def test_what_cannot_be_instrumented_fails_the_trace_and_names_the_place(files, place):
    trace = run(files)
    assert trace.outcome is Outcome.TRACER_ERROR
    assert trace.evidence.startswith(place)


@pytest.mark.parametrize("engine", ["probe", "inspector"])
def test_a_worker_is_recorded_and_not_traced(engine):
    source = """
        import { Worker, isMainThread } from 'node:worker_threads';
        function here() {} function there() { console.log('there'); }
        if (isMainThread) { new Worker(new URL(import.meta.url)); here(); } else there();"""
    trace = run({"main.mjs": source}, engine)
    assert (trace.started_process, trace.stdout, trace.graph.edges) == (True, "there\n", edges("@: here"))


def test_a_child_process_is_recorded_without_confinement():
    assert run("require('child_process').execFileSync('true');", confine=False).started_process
    assert not run("require('child_process');", confine=False).started_process


def test_the_seed_decides_random_numbers():
    first, again, other = (run("console.log(Math.random())", seed=seed).stdout for seed in (0, 0, 1))
    assert first == again != other


@pytest.mark.parametrize("files", [{"lib.js": ""}, {"main.js": "", "main.mjs": ""}])
def test_there_must_be_one_entry(files):
    with pytest.raises(InputError, match=r"main\.mjs"):
        JavaScriptTracer().entry(program_of(files))


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (None, "none on the PATH"),
        ("echo v18.19.0; echo /bin/sh", "v18.19.0, which is too old"),
        ("exit 1", "does not run"),
    ],
)
def test_a_missing_or_old_node_says_what_to_install(script, cause, tmp_path, monkeypatch):
    if script:
        (tmp_path / "node").write_text(f"#!/bin/sh\n{script}\n")
        os.chmod(tmp_path / "node", 0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UnavailableError, match=rf"{cause}.*install Node\.js 20 or later"):
        JavaScriptTracer().runtime(None)


@pytest.mark.parametrize("engine", ["probe", "inspector"])
def test_the_users_packages_are_see_through_and_read_only(engine, tmp_path):
    package = tmp_path / "my projét" / "node_modules" / "each"
    package.mkdir(parents=True)
    (package / "index.js").write_text(
        "exports.each = (f) => f();"
        "try { require('fs').writeFileSync(__dirname + '/new', ''); } catch (e) { console.log(e.code); }"
    )
    trace = run("require('each').each(function f() {});", engine, environment=str(package.parents[1]))
    assert (trace.graph.edges, trace.stdout) == (edges("@: f"), "EACCES\n")
    assert [path.name for path in package.iterdir()] == ["index.js"]


def test_a_folder_without_packages_is_refused(tmp_path):
    with pytest.raises(InputError, match="npm install"):
        JavaScriptTracer().runtime(str(tmp_path))
